//! An error, with what its caller can do about it.

use std::path::PathBuf;

use peaklog_prover::{Fault, Hash};

use crate::Error;

pub(super) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why something could not be done with a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct Failure {
    /// What happened.
    pub error: Error,
    /// The next step, where its words depend on how the library is called.
    pub remedy: Option<FileRemedy>,
}

/// A next step, which a command line words as a flag and a library as an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileRemedy {
    /// Fetch the receipt of this file from the log.
    FetchReceipt(PathBuf),
    /// Fetch the receipt of this digest from the log.
    FetchReceiptOfDigest(Box<Hash>),
    /// Get the evidence again, from its sender or from the log.
    GetWholeCopy,
    /// This file looks like evidence but is not named like it. Give it as evidence, if that is meant.
    GiveAsEvidence(PathBuf),
    /// Verify this evidence without the file beside it.
    VerifyAlone(PathBuf),
    /// Put back the file that this receipt is for, or name the receipt to check only its digest.
    RestoreFile(PathBuf),
    /// This is a log file, so audit it.
    Audit(PathBuf),
    /// Ask for the files in folders.
    Recurse,
    /// Stamp this file.
    Stamp(PathBuf),
    /// Stamp a backup in place of a live log's files.
    StampBackup,
    /// Allow the receipt of an earlier version to be replaced.
    StampAnew,
    /// Allow a receipt that this log does not know to be replaced.
    StampInThisLog,
    /// Name another place for the receipt.
    PutReceiptElsewhere,
    /// Choose another name, or allow the file to be replaced.
    RenameOrReplace,
    /// Give an RPC for the anchor's chain.
    GiveRpc,
    /// Register the log on a chain.
    Deploy,
    /// Upgrade the receipts later.
    UpgradeLater,
}

impl Error {
    pub(super) fn remedy(self, remedy: FileRemedy) -> Failure {
        Failure { error: self, remedy: Some(remedy) }
    }
}

impl Failure {
    /// Puts a place, such as a path, in front of the message.
    pub(super) fn within(self, place: impl std::fmt::Display) -> Self {
        Self { error: self.error.within(place), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, remedy: None }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Error::from(fault).into()
    }
}
