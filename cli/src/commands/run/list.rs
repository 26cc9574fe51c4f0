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

use crate::{
    args::times::parse_time,
    output::{Output, long_list::LongList},
};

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
        filter.from = self.from;
        filter.to = self.to;
        filter.state = self.state;
        filter.principal = self.principal;
        filter.on_behalf_of = self.on_behalf_of;
        let mut list = LongList::new(out, ["RUN", "STATE", "EVENTS", "OPENED (CLAIMED)", "PRINCIPAL"])?;
        loop {
            let page = log.runs(&filter).await?;
            let Some(last) = page.last() else { break };
            filter.after = Some(last.run.clone());
            page.into_iter().try_for_each(|run| list.push(run, cells))?;
        }
        if filter.after.is_none() && !out.is_json() {
            out.note("no runs");
            return Ok(());
        }
        list.print("runs")
    }
}

fn cells(run: RunSummary) -> [String; 5] {
    [run.run, run.state.to_string(), run.count.to_string(), run.opened, run.principal.unwrap_or_default()]
}
