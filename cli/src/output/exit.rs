//! Exit codes. Only wrong evidence ever gives 1.

use std::process::ExitCode;

use peaklog_node::{Error, ErrorKind};
use peaklog_prover::Verdict;

/// An exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const DONE: Self = Self(0);
    pub const INVALID: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const PENDING: Self = Self(3);
    pub const UNCHECKED: Self = Self(4);

    /// How serious the outcome is. A command with many inputs exits with the most serious one.
    pub fn gravity(self) -> u8 {
        match self {
            Self::DONE => 0,
            Self::PENDING => 1,
            Self::UNCHECKED => 2,
            Self::INVALID => 4,
            _ => 3,
        }
    }
}

impl From<Option<Verdict>> for Exit {
    fn from(verdict: Option<Verdict>) -> Self {
        match verdict {
            Some(Verdict::Proven | Verdict::Intact) => Self::DONE,
            Some(Verdict::Invalid) => Self::INVALID,
            Some(Verdict::Pending) => Self::PENDING,
            Some(Verdict::Unchecked) => Self::UNCHECKED,
            None => Self::USAGE,
        }
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error.kind {
            ErrorKind::Invalid => Self::INVALID,
            ErrorKind::Pending => Self::PENDING,
            ErrorKind::Unavailable => Self::UNCHECKED,
            _ => Self::USAGE,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.0.into()
    }
}
