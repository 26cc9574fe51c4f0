//! The library's remedies, as hints that name commands and flags.

use peaklog_node::{
    Error,
    evidence::{Failure, FileRemedy},
};

use crate::output::shell_word;

/// The failure's error, with its remedy as the hint.
pub fn with_hint(failure: Failure) -> Error {
    match failure.remedy {
        Some(remedy) => failure.error.hint(hint(&remedy)),
        None => failure.error,
    }
}

fn hint(remedy: &FileRemedy) -> String {
    match remedy {
        FileRemedy::FetchReceipt(file) => {
            format!("if it was stamped, fetch the receipt with: peaklog prove {}", shell_word(file))
        }
        FileRemedy::FetchReceiptOfDigest(digest) => format!("peaklog prove --digest {digest} -o PATH"),
        FileRemedy::GetWholeCopy => {
            "get a whole copy from the sender, or from the log with peaklog prove or peaklog run export"
                .into()
        }
        FileRemedy::GiveAsEvidence(file) => format!(
            "it looks like evidence itself; if it is meant to be: peaklog verify --receipt {}",
            shell_word(file)
        ),
        FileRemedy::VerifyAlone(evidence) => {
            let alone = format!("to check it alone: peaklog verify --receipt {}", shell_word(evidence));
            alone + "; for an event, --content FILE compares a prompt or an output"
        }
        FileRemedy::RestoreFile(receipt) => {
            format!("put the file back; to check its digest alone: peaklog verify {}", shell_word(receipt))
        }
        FileRemedy::Audit(log_file) => format!("peaklog audit {}", shell_word(log_file)),
        FileRemedy::Recurse => "add -r to take every file in it".into(),
        FileRemedy::Stamp(file) => format!("peaklog stamp {}", shell_word(file)),
        FileRemedy::StampBackup => "stamp a copy from peaklog backup".into(),
        FileRemedy::StampAnew => {
            "--force stamps it anew, and keeps the old receipt under another name".into()
        }
        FileRemedy::StampInThisLog => "--force stamps it in this log, and keeps the old receipt".into(),
        FileRemedy::PutReceiptElsewhere => "stamp it alone, with -o and another place for the receipt".into(),
        FileRemedy::RenameOrReplace => "choose another name, or replace it with --force".into(),
        FileRemedy::GiveRpc => "give --rpc-url for that chain".into(),
        FileRemedy::Deploy => "peaklog deploy, or peaklog join URL".into(),
        FileRemedy::UpgradeLater => {
            "the entries are logged; run peaklog upgrade on the receipts later".into()
        }
    }
}
