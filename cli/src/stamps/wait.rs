//! Waiting for an anchor.

use std::time::{Duration, Instant};

use clap::Args;
use peaklog_node::{
    Client, ErrorKind, Log, Result,
    chain::{self, Access, Period},
};
use peaklog_prover::{KnownChain, Receipt};

use crate::{
    output::{self, Output},
    reach::LogArgs,
};

/// How long a wait lasts before it says what it depends on.
const QUIET: Duration = Duration::from_secs(5);

#[derive(Args, Clone, Copy)]
pub struct WaitArgs {
    /// Return only once there is a final anchor, which `peaklog serve` or `peaklog anchor` makes
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 90s or 1h, with exit code 3
    #[arg(long, value_name = "DURATION", requires = "wait")]
    timeout: Option<Period>,
}

/// A wait that has begun.
pub struct Wait {
    log: LogArgs,
    began: Instant,
    timeout: Option<Duration>,
    explained: bool,
}

/// With no node running, nobody has noticed that an anchor became final, so this looks at the chains.
/// Returns whether anchors can come at all.
pub async fn refresh(log: &LogArgs) -> Result<bool> {
    if log.node().is_some() {
        return Ok(true);
    }
    let log = Log::open(log.dir())?;
    chain::refresh(&log, &Access::default()).await?;
    Ok(!log.settings()?.chains.is_empty())
}

impl WaitArgs {
    /// `None` without `--wait`.
    pub fn begin(self, log: &LogArgs) -> Option<Wait> {
        self.wait.then(|| Wait {
            began: Instant::now(),
            log: log.clone(),
            timeout: self.timeout.map(|period| period.0),
            explained: false,
        })
    }
}

impl Wait {
    /// `receipt` with its first anchor. A node that is down for a while is waited for, too.
    pub async fn until_anchored(
        &mut self,
        client: &Client,
        receipt: &Receipt,
        out: Output,
    ) -> Result<Receipt> {
        let spinner = output::spinner("waiting for a final anchor");
        let mut warned = false;
        loop {
            let has_chain = refresh(&self.log).await?;
            let upgraded =
                client.upgrade(std::slice::from_ref(receipt)).await.and_then(|mut one| one.remove(0));
            let trouble = match upgraded {
                Ok(upgraded) if !upgraded.anchors.is_empty() => return Ok(upgraded),
                Ok(_) if !has_chain => {
                    let error = ErrorKind::Pending
                        .error("not_anchored", "the log is on no chain, so no anchor will come");
                    return Err(error.hint("peaklog deploy"));
                }
                Ok(_) => None,
                Err(error) if error.kind == ErrorKind::Unavailable => Some(error),
                Err(error) => return Err(error),
            };
            let waited = self.began.elapsed();
            let left = self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(waited));
            if left.is_zero() {
                let error =
                    ErrorKind::Pending.error("not_anchored", "no final anchor came before the timeout");
                return Err(trouble.unwrap_or(
                    error.hint("the entries are logged; run peaklog upgrade on the receipts later"),
                ));
            }
            if let Some(error) = trouble.filter(|_| !warned) {
                warned = true;
                spinner.suspend(|| out.warn(format_args!("{error}; still waiting")));
            }
            if waited > QUIET && !std::mem::replace(&mut self.explained, true) {
                spinner
                    .suspend(|| out.note("still waiting: anchors come from peaklog serve or peaklog anchor"));
            }
            tokio::time::sleep(
                (waited / 10).clamp(Duration::from_millis(250), Duration::from_secs(10)).min(left),
            )
            .await;
        }
    }
}

/// Where a receipt says that it is anchored.
pub fn anchor_words(receipt: &Receipt) -> String {
    let mut chains: Vec<_> =
        receipt.anchors.iter().map(|proof| KnownChain::describe(proof.anchor.chain_id)).collect();
    chains.dedup();
    if chains.is_empty() {
        "not anchored yet".into()
    } else {
        format!("anchored on {}", chains.join(" and "))
    }
}
