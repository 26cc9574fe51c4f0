//! The summary that a pack holds for people. It names no origin or log id, so that nobody takes a pin from it.

use std::collections::BTreeSet;

use peaklog_prover::{KnownChain, PackPeriod, verify::AuditReport};

use super::{HUB_PREFIX, LOG_FILE, LOG_SUFFIX, MANIFEST, PAGE, RUNS};

/// How many runs a list names.
const NAMED: usize = 20;

pub(super) fn summary(
    period: PackPeriod,
    audit: &AuditReport,
    chain_ids: &BTreeSet<u64>,
    hubs: usize,
) -> String {
    let chains = Vec::from_iter(chain_ids.iter().map(|id| KnownChain::describe(*id))).join(", ");
    let entries = audit.size.unwrap_or_default();
    let runs = audit.runs;
    let open = list(&audit.open_runs);
    let abandoned = list(&audit.abandoned_runs);
    let misdated = list(&audit.misdated_runs);
    let hub_files: String = (1..=hubs)
        .map(|number| {
            format!("  {HUB_PREFIX}{number}{LOG_SUFFIX}  the log of a hub, which anchors this log\n")
        })
        .collect();
    format!(
        "\
Peaklog audit pack
==================

This folder is the record of a log for the period
{period}.

The log's keeper made this summary. It proves nothing, and no check reads it.
Only your own check of the other files shows whether the record is whole.

What the keeper says
--------------------

  Runs in the period:  {runs}
  Still open:          {open}
  Given up:            {abandoned}
  Misdated:            {misdated}
  Entries in the log:  {entries}
  Anchored on:         {chains}

A run is one piece of an agent's work. A misdated run claims a time that the
chain contradicts, and so counts in every period.

How to check it
---------------

You need two things that must not come from this folder:

  1. The log's id, from a source that you trust, such as your contract with the
     keeper. Without it, anyone could have made a pack that passes.
  2. The address of an RPC for the chain named above, from a provider that you
     choose.

In a browser, open the Peaklog page and drop this folder on it. {PAGE} is
the keeper's copy of that page, and the keeper could have changed it to show
any result. If the result matters, use a copy from a Peaklog release that you
got yourself.

Or, on a command line:

  peaklog audit THIS-FOLDER --log-id LOG-ID --rpc-url RPC

See that the verdict names the period that you asked the keeper for.

The files
---------

  {MANIFEST}    the period that this pack claims
  {LOG_FILE}    every entry and anchor of the log
{hub_files}  {RUNS}/                the events of each run in the period
  {PAGE}          the keeper's copy of the page

Prompts, replies and other private content are not here, only commitments to
them. You may rename, copy and zip the folder. Keep the files in it as they are.
"
    )
}

fn list(runs: &[String]) -> String {
    let named: Vec<_> = runs.iter().take(NAMED).map(|run| run.escape_debug().to_string()).collect();
    match runs.len() {
        0 => "none".into(),
        all if all > NAMED => format!("{all} ({}, and {} more)", named.join(", "), all - NAMED),
        all => format!("{all} ({})", named.join(", ")),
    }
}
