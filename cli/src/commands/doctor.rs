//! `peaklog doctor`

use clap::Args;
use peaklog_node::{
    Result,
    agents::{
        Agent,
        doctor::{self, Finding, State},
    },
};
use serde_json::json;

use crate::{
    args::{hook, log::LogArgs, one_of},
    output::{Exit, Output, count},
};

#[derive(Args)]
#[command(
    after_help = "Run it in the folder and the shell in which you start the agent. It records nothing, and exits \
with 2 if recording is not in place."
)]
pub struct Doctor {
    /// The agents to check [default: each that has hooks or is on the PATH]
    #[arg(value_parser = one_of(Agent::ALL, Agent::name))]
    agents: Vec<Agent>,
    #[command(flatten)]
    log: LogArgs,
}

impl Doctor {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let destination = |default_log: Option<&str>| hook::destination(&self.log, default_log);
        let findings = doctor::examine(&self.agents, &destination).await?;
        let problems = findings.iter().filter(|finding| finding.state == State::Problem).count();
        let has_hooks = |finding: &&Finding| finding.check == "hooks" && finding.state == State::Ok;
        let recorded: Vec<_> = findings.iter().filter(has_hooks).map(|finding| finding.subject).collect();
        let is_in_place = problems == 0 && !recorded.is_empty();
        out.json(&json!({"in_place": is_in_place, "findings": findings}));
        if is_in_place {
            let mut recorded = recorded;
            recorded.dedup();
            out.say(format_args!("recording is in place here for {}", recorded.join(", ")));
        } else if problems > 0 {
            out.say(format_args!("recording is NOT in place here: {}", count(problems, "problem")));
        } else {
            out.say("nothing is recorded here");
            out.hint("peaklog hook install --user AGENT");
        }
        out.table(&[], findings.iter().flat_map(rows));
        Ok(if is_in_place { Exit::DONE } else { Exit::USAGE })
    }
}

fn rows(finding: &Finding) -> Vec<Vec<String>> {
    let state = match finding.state {
        State::Ok => "ok",
        State::Warning => "warning",
        State::Unused => "unused",
        _ => "PROBLEM",
    };
    let mut rows = vec![[finding.subject, finding.check, state, finding.text.as_str()]];
    rows.extend(finding.fix.as_deref().map(|fix| ["", "", "fix:", fix]));
    rows.into_iter().map(|row| row.map(String::from).into()).collect()
}
