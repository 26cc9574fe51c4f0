//! The tokens that a restored log accepts.

use peaklog_node::{Scope, Token};

use crate::output::Output;

/// Lists the tokens of a restored log, since a restore undoes later revocations.
pub fn show_live(out: Output, tokens: &[Token]) {
    if tokens.is_empty() {
        return;
    }
    let rows = tokens.iter().map(|token| {
        let scopes: Vec<_> = token.scopes.iter().map(Scope::to_string).collect();
        vec![token.name.clone(), scopes.join(","), token.created.clone()]
    });
    out.table(&["LIVE TOKEN", "SCOPES", "CREATED"], rows);
    out.hint("a token that was revoked after the backup works again: peaklog token revoke NAME");
}
