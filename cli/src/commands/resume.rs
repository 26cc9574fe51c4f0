//! `peaklog resume`

use clap::Args;
use peaklog_node::Result;

use crate::{
    args::log::FolderArgs,
    output::{Exit, Output, tokens},
};

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    log: FolderArgs,
}

impl Resume {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.log.log()?;
        let resumed = log.resume().await?;
        match &resumed.lifted {
            Some(behind) => out.say(format_args!(
                "the log takes records again, without the lost entries that are anchored on {}",
                behind.chain
            )),
            None => out.say("the log was not refusing records"),
        }
        tokens::show_live(out, &resumed.live_tokens);
        if let Some(behind) = &resumed.lifted {
            if log.settings().is_ok_and(|settings| settings.hubs.contains_key(&behind.chain)) {
                out.hint(format_args!(
                    "to anchor there again: peaklog join URL --next-generation; or in a tenant, set \
                     generation = {} for the hub in its peaklog.toml",
                    behind.generation + 1
                ));
            } else {
                out.hint("to anchor there again: peaklog owner next-generation --broadcast");
            }
        }
        out.json(&resumed);
        Ok(Exit::DONE)
    }
}
