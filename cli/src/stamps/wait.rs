//! Waiting for an anchor.

use std::time::{Duration, Instant};

use clap::Args;
use jiff::SignedDuration;
use peaklog_node::{Client, ErrorKind, Result};
use peaklog_prover::{KnownChain, Receipt};

use crate::output::{self, Output};

/// How long a wait lasts before it says what it depends on.
const QUIET: Duration = Duration::from_secs(5);

#[derive(Args, Clone, Copy)]
pub struct WaitArgs {
    /// Return only once there is a final anchor, which `peaklog serve` or `peaklog anchor` makes
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 90s or 1h, with exit code 3
    #[arg(long, value_name = "DURATION", requires = "wait", value_parser = duration)]
    timeout: Option<Duration>,
}

/// A wait that has begun.
pub struct Wait {
    began: Instant,
    timeout: Option<Duration>,
    explained: bool,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || text.parse::<SignedDuration>().ok()?.try_into().ok();
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(with_unit)
        .ok_or("expected a duration, such as 90s or 1h")
}

impl WaitArgs {
    /// `None` without `--wait`.
    pub fn begin(self) -> Option<Wait> {
        self.wait.then(|| Wait { began: Instant::now(), timeout: self.timeout, explained: false })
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
            let upgraded =
                client.upgrade(std::slice::from_ref(receipt)).await.and_then(|mut one| one.remove(0));
            let trouble = match upgraded {
                Ok(upgraded) if !upgraded.anchors.is_empty() => return Ok(upgraded),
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
                (waited / 10).clamp(Duration::from_millis(100), Duration::from_secs(10)).min(left),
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
