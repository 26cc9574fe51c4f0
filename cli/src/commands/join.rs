//! `peaklog join` and `peaklog leave`

use clap::Args;
use peaklog_node::{Result, anchoring::member};
use peaklog_prover::{Hash, KnownChain};
use secrecy::SecretString;

use crate::{
    args::{log::FolderArgs, secrets},
    output::{Exit, Output, count},
};

#[derive(Args)]
#[command(
    after_help = "The token comes from PEAKLOG_HUB_TOKEN, and is saved in the log's folder. Joining a hub \
                        again saves its new address or token, and clears the alarm for what it did."
)]
pub struct Join {
    /// The hub's address
    url: String,
    /// The hub's name in peaklog.toml [default: hub]
    #[arg(long)]
    name: Option<String>,
    /// The origin that the hub must have
    #[arg(long, value_name = "HEX")]
    origin: Option<Hash>,
    /// Save an RPC that must confirm each of the hub's anchors; repeat it for more chains or fallbacks
    #[arg(long, value_name = "URL")]
    rpc_url: Vec<SecretString>,
    /// Start over at this hub, under new log ids, because it holds a head that is not this log's
    #[arg(long)]
    next_generation: bool,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Join {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.folder.log()?;
        let mut options = member::Join::default();
        options.url = self.url;
        options.token = secrets::HUB_TOKEN.read()?;
        options.name = self.name;
        options.origin = self.origin;
        options.rpc_urls = self.rpc_url;
        options.next_generation = self.next_generation;
        let joined = member::join(&log, &options).await?;

        out.say(format_args!("joined {} as generation {}", joined.url, joined.generation));
        let mut rows =
            vec![vec!["name".into(), joined.name.clone()], vec!["hub".into(), joined.hub.to_string()]];
        for log in &joined.logs {
            rows.push(vec![
                "log id".into(),
                format!("{} on {}", log.log_id, KnownChain::describe(log.chain_id)),
            ]);
        }
        out.table(&[], rows);
        if joined.logs.is_empty() {
            out.warn("the hub is on no chain yet, so it anchors nothing");
        }
        if joined.is_unencrypted {
            out.warn("the token travels unencrypted; use an https:// address");
        }
        out.hint("peaklog anchor --wait sends the log's head now, and peaklog serve does so as records come");
        out.json(&joined);
        Ok(Exit::DONE)
    }
}

#[derive(Args)]
pub struct Leave {
    /// The hub's name in peaklog.toml
    name: String,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Leave {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let left = member::leave(&self.folder.log()?, &self.name).await?;
        out.say(format_args!("left {}; the anchors that it gave stay in receipts", left.name));
        if left.waiting_entries > 0 {
            out.warn(format_args!("it had not anchored the last {}", count(left.waiting_entries, "entry")));
        }
        if !left.is_still_anchored {
            out.warn("the log has no hub or chain now, so nothing more is anchored");
            out.hint("peaklog join URL, or peaklog deploy --broadcast");
        }
        out.json(&left);
        Ok(Exit::DONE)
    }
}
