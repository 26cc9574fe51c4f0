//! The library's failures, as JSON from which Python makes its exceptions.

use peaklog_node::{
    ErrorKind,
    evidence::{self, Remedy},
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
fn advice(remedy: &Remedy) -> Option<&'static str> {
    Some(match remedy {
        Remedy::FetchReceipt(_) => "if it was stamped, log.prove(path) fetches its receipt",
        Remedy::GetWholeCopy => "get a whole copy from the sender, or with event.receipt() or run.export()",
        Remedy::GiveAsEvidence(_) | Remedy::VerifyAlone(_) => {
            "to check evidence by itself, call peaklog.verify(receipt=path)"
        }
        Remedy::RestoreFile(_) => {
            "put the file back, or check its digest alone with peaklog.verify(receipt=path)"
        }
        Remedy::Audit(_) => "call peaklog.audit(path)",
        Remedy::Recurse => "stamp_all, upgrade_all and verify_all take every file in a folder",
        Remedy::Stamp(_) => "call log.stamp(path)",
        Remedy::StampBackup => "stamp a copy from the command peaklog backup",
        Remedy::StampAnew | Remedy::StampInThisLog => {
            "replace=True stamps it anew, and keeps the old receipt under another name"
        }
        Remedy::PutReceiptElsewhere => "give log.stamp another place for the receipt, as output=",
        Remedy::RenameOrReplace => "choose another name, or pass replace=True",
        Remedy::GiveRpc => "pass rpc_url= for that chain",
        Remedy::Deploy => {
            "put the log on a chain with the command peaklog deploy, or in a hub with peaklog join"
        }
        Remedy::UpgradeLater => "it is logged; call log.upgrade() on the receipt later",
        _ => return None,
    })
}
