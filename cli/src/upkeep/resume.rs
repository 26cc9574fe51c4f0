//! `resume`

use clap::Args;
use peaklog_node::{Result, Scope, Token};

use crate::{exit::Exit, output::Output, reach::FolderArgs};

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    log: FolderArgs,
}

impl Resume {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let resumed = self.log.log()?.resume().await?;
        match &resumed.lifted {
            Some(behind) => out.say(format_args!(
                "the log takes records again, without the lost entries that are anchored on {}",
                behind.chain
            )),
            None => out.say("the log was not refusing records"),
        }
        show_live_tokens(out, &resumed.live_tokens);
        if resumed.lifted.is_some() {
            out.hint("to anchor there again: peaklog owner next-generation --broadcast");
        }
        out.json(&resumed);
        Ok(Exit::DONE)
    }
}

/// Lists the tokens of a restored log, since a restore undoes later revocations.
pub fn show_live_tokens(out: Output, tokens: &[Token]) {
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
