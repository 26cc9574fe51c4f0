//! The library's one error. It crosses HTTP unchanged, so a folder and a node fail in the same words.
//!
//! - Its *kind* says who must act. It decides the exit code and the HTTP status.
//! - Its *code* is a stable name that users' programs may rely on.
//! - Its *message* and *hint* are for people. No code of ours reads them.
//! - Its *cause* is the code as a Rust value, for those failures that our own code reacts to.
//!
//! ```text
//! a module's own error ─From─► Error ─► HTTP reply ─► Error ─► kind, cause(), line(), reason()
//! ```

use std::{borrow::Cow, fmt::Display, io, num::NonZeroU32, path::Path};

use peaklog_prover::{Fault, Verdict};

/// The library's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who must act. Evidence that is wrong, evidence that is not ready, and a failure to check it are
/// always of different kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request, the input or the settings are wrong.
    Usage,
    /// What was asked for does not exist.
    NotFound,
    /// The request clashes with what is stored.
    Conflict,
    /// A stated limit was passed.
    TooLarge,
    /// No valid token was given.
    Unauthorized,
    /// The token lacks the scope.
    Forbidden,
    /// Evidence is wrong: the store is damaged, or disagrees with a chain or a receipt.
    Invalid,
    /// Sound so far, but not anchored or not final yet.
    Pending,
    /// An RPC, a node or the disk failed. Trying again may work.
    Unavailable,
}

/// Declares [`Cause`] from one list of variants and codes, so that the two directions cannot disagree.
macro_rules! causes {
    ($($(#[$doc:meta])* $variant:ident = $code:literal,)*) => {
        /// A failure that some caller reacts to. Raise it with [`ErrorKind::error`], and recognise it with
        /// [`Error::is`] or [`Error::cause`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Cause {
            $($(#[$doc])* $variant,)*
        }

        impl Cause {
            /// The code that users see.
            pub const fn code(self) -> &'static str {
                match self {
                    $(Self::$variant => $code,)*
                }
            }

            fn from_code(code: &str) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

causes! {
    /// No RPC answered for a chain.
    ChainUnreachable = "chain_unreachable",
    /// The disk that holds the log is full.
    DiskFull = "disk_full",
    /// An earlier event has the same `id` and other content.
    IdConflict = "id_conflict",
    /// Another process has taken over a lock that this one held.
    LockLost = "lock_lost",
    /// The input is not in the expected format.
    Malformed = "malformed",
    /// No chain, or no RPC for a chain, is configured.
    NoChain = "no_chain",
    /// The log has no record of a commit.
    NoCommit = "no_commit",
    /// The folder holds no log.
    NoLog = "no_log",
    /// The log has no stamp of a digest.
    NotStamped = "not_stamped",
    /// An object was removed from an archive.
    ObjectRemoved = "object_removed",
    /// The program that was reading our output closed the pipe.
    ReaderLeft = "reader_left",
    /// A signature does not verify.
    SignatureInvalid = "signature_invalid",
    /// A node shows an older checkpoint than it did before.
    StaleCheckpoint = "stale_checkpoint",
    /// Another process is in the way of one that uses the store.
    StoreBusy = "store_busy",
    /// What is stored contradicts itself.
    StoreDamaged = "store_damaged",
    /// The store failed in a way that has no cause of its own.
    StoreFailed = "store",
    /// The database cannot be reached, or the connection to it was lost.
    StoreUnreachable = "store_unreachable",
}

impl From<Cause> for Cow<'static, str> {
    fn from(cause: Cause) -> Self {
        Cow::Borrowed(cause.code())
    }
}

/// What happened, and what to do next. It never holds a key, a token or an RPC URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Who must act.
    pub kind: ErrorKind,
    /// A stable name for the cause, in snake case.
    pub code: Cow<'static, str>,
    /// What happened. It may quote users' text.
    pub message: String,
    /// The next step.
    pub hint: Option<String>,
    pub(crate) parts: Option<Box<MessageParts>>,
    /// If a token's share or quota refused the request: the seconds after which it may be sent again.
    pub(crate) retry_after: Option<NonZeroU32>,
}

/// The values from which a message was put together, so that nobody has to take it apart again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MessageParts {
    line: Option<u64>,
    reason: String,
}

impl ErrorKind {
    /// An error of this kind. `code` is in snake case.
    pub fn error(self, code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            code: code.into(),
            message: message.into(),
            hint: None,
            parts: None,
            retry_after: None,
        }
    }
}

impl Error {
    /// The cause, if it is one that callers react to.
    #[doc(hidden)]
    pub fn cause(&self) -> Option<Cause> {
        Cause::from_code(&self.code)
    }

    /// Whether the error has this cause.
    #[doc(hidden)]
    pub fn is(&self, cause: Cause) -> bool {
        self.cause() == Some(cause)
    }

    /// The line of the request on which the refused event starts, counted from 1.
    #[doc(hidden)]
    pub fn line(&self) -> Option<u64> {
        self.parts.as_ref()?.line
    }

    /// The message, without the opening words that name a refused line or say that the store is damaged.
    #[doc(hidden)]
    pub fn reason(&self) -> &str {
        self.parts.as_ref().map_or(&self.message, |parts| &parts.reason)
    }

    /// Adds the next step.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Puts a place, such as a path or a line, in front of the message.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), parts: None, ..self }
    }

    /// Says which event of a request is refused, in place of any line that was named before.
    pub(crate) fn at(self, position: Position) -> Self {
        let reason = if self.line().is_some() { self.reason() } else { &self.message }.to_owned();
        Self { message: format!("{position}: {reason}"), ..self }.with_parts(Some(position.line), reason)
    }

    /// Sets what [`Error::line`] and [`Error::reason`] return, and leaves the message as it is.
    pub(crate) fn with_parts(self, line: Option<u64>, reason: String) -> Self {
        Self { parts: Some(Box::new(MessageParts { line, reason })), ..self }
    }

    /// A failure to use `path`. It is a usage error if the path itself is at fault, and not the disk.
    pub fn io(path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (kind, code) = match error.kind() {
            NotFound | PermissionDenied | IsADirectory | NotADirectory | InvalidFilename | InvalidData => {
                (ErrorKind::Usage, "bad_path")
            }
            _ => (ErrorKind::Unavailable, "disk"),
        };
        kind.error(code, format!("{}: {error}", path.display()))
    }

    /// What is stored contradicts itself.
    pub(crate) fn damaged(what: impl Display) -> Self {
        let message = format!("the log's store is damaged: {what}");
        let error = ErrorKind::Invalid.error(Cause::StoreDamaged, message);
        error.with_parts(None, what.to_string()).hint("peaklog check")
    }
}

/// Where an event starts in its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    /// The line, counted from 1.
    pub line: u64,
    /// The place in an array, counted from 1, if the event is in one.
    pub item: Option<u64>,
}

impl Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.item {
            Some(item) => write!(f, "line {}, item {item}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}

/// The error for a request that cannot be read.
pub(crate) fn bad_request(why: impl Display) -> Error {
    ErrorKind::Usage.error("bad_request", why.to_string())
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let kind = match fault.code.verdict() {
            Some(Verdict::Invalid) => ErrorKind::Invalid,
            Some(Verdict::Pending) => ErrorKind::Pending,
            Some(_) => ErrorKind::Unavailable,
            None => ErrorKind::Usage,
        };
        kind.error(fault.code.to_string(), fault.message)
    }
}
