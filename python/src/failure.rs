//! The library's failures, as JSON from which Python makes its exceptions.

use peaklog_node::{
    ErrorKind,
    evidence::{self, FileRemedy},
};
use pyo3::{PyErr, create_exception, exceptions::PyException};
use serde_json::{Value, json};

create_exception!(_native, Failure, PyException, "Its one argument describes the failure in JSON.");

pub type Result<T, E = evidence::Failure> = std::result::Result<T, E>;

pub fn usage(message: impl Into<String>) -> evidence::Failure {
    ErrorKind::Usage.error("usage", message).into()
}

pub fn system(why: impl std::fmt::Display) -> evidence::Failure {
    ErrorKind::Unavailable.error("system", format!("cannot start a thread: {why}")).into()
}

pub fn to_python(failure: evidence::Failure) -> PyErr {
    Failure::new_err(describe(&failure).to_string())
}

pub fn describe(failure: &evidence::Failure) -> Value {
    let error = &failure.error;
    let kind = match error.kind {
        ErrorKind::NotFound => "not_found",
        ErrorKind::Conflict => "conflict",
        ErrorKind::Unauthorized | ErrorKind::Forbidden => "forbidden",
        ErrorKind::Invalid => "invalid",
        ErrorKind::Pending => "pending",
        ErrorKind::Unavailable => "unavailable",
        _ => "usage",
    };
    // A request from Python has one event, so the number of its line would say nothing.
    let message = if error.line().is_some() { error.reason() } else { &error.message };
    let remedy = failure.remedy.as_ref().and_then(advice);
    json!({"kind": kind, "code": error.code, "message": message, "hint": error.hint, "remedy": remedy})
}

/// A remedy, in words that name Python's calls.
fn advice(remedy: &FileRemedy) -> Option<&'static str> {
    Some(match remedy {
        FileRemedy::FetchReceipt(_) => "if it was stamped, log.prove(path) fetches its receipt",
        FileRemedy::GetWholeCopy => {
            "get a whole copy from the sender, or with event.receipt() or run.export()"
        }
        FileRemedy::GiveAsEvidence(_) | FileRemedy::VerifyAlone(_) => {
            "to check evidence by itself, call peaklog.verify(receipt=path)"
        }
        FileRemedy::RestoreFile(_) => {
            "put the file back, or check its digest alone with peaklog.verify(receipt=path)"
        }
        FileRemedy::Audit(_) => "call peaklog.audit(path)",
        FileRemedy::Recurse => "stamp_all, upgrade_all and verify_all take every file in a folder",
        FileRemedy::Stamp(_) => "call log.stamp(path)",
        FileRemedy::StampBackup => "stamp a copy from the command peaklog backup",
        FileRemedy::StampAnew | FileRemedy::StampInThisLog => {
            "replace=True stamps it anew, and keeps the old receipt under another name"
        }
        FileRemedy::PutReceiptElsewhere => "give log.stamp another place for the receipt, as output=",
        FileRemedy::RenameOrReplace => "choose another name, or pass replace=True",
        FileRemedy::GiveRpc => "pass rpc_url= for that chain",
        FileRemedy::Deploy => {
            "put the log on a chain with the command peaklog deploy, or in a hub with peaklog join"
        }
        FileRemedy::UpgradeLater => "it is logged; call log.upgrade() on the receipt later",
        _ => return None,
    })
}
