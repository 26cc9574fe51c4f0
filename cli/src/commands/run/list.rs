//! `peaklog run list`

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use jiff::Timestamp;
use peaklog_node::{
    Client, Result,
    recorder::{RunFilter, RunSummary},
};
use peaklog_prover::RunState;
use serde::Serialize;

use crate::{args::times::parse_time, output::Output};

#[derive(Args)]
pub struct List {
    /// Only runs that had not ended before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    from: Option<Timestamp>,
    /// Only runs opened before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    to: Option<Timestamp>,
    /// Only runs that this principal opened
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// Only runs opened on behalf of this party
    #[arg(long, value_name = "NAME")]
    on_behalf_of: Option<String>,
    /// Only runs in this state
    #[arg(long, value_parser = PossibleValuesParser::new(["open", "sealed", "abandoned"]).try_map(|name| name.parse::<RunState>()))]
    state: Option<RunState>,
}

impl List {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let mut filter = RunFilter::default();
        let mut runs = Vec::new();
        filter.from = self.from;
        filter.to = self.to;
        filter.state = self.state;
        filter.principal = self.principal;
        filter.on_behalf_of = self.on_behalf_of;
        loop {
            let page = log.runs(&filter).await?;
            let Some(last) = page.last() else { break };
            filter.after = Some(last.run.clone());
            runs.extend(page);
        }
        let row = |run: &RunSummary| {
            let principal = run.principal.clone().unwrap_or_default();
            vec![run.run.clone(), run.state.to_string(), run.count.to_string(), run.opened.clone(), principal]
        };
        if runs.is_empty() {
            out.note("no runs");
        } else {
            out.table(&["RUN", "STATE", "EVENTS", "OPENED (CLAIMED)", "PRINCIPAL"], runs.iter().map(row));
        }
        #[derive(Serialize)]
        struct Listed {
            runs: Vec<RunSummary>,
        }
        out.json(&Listed { runs });
        Ok(())
    }
}
