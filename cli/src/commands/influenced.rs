//! `peaklog influenced`

use std::collections::{HashMap, HashSet};

use clap::Args;
use peaklog_node::{
    Result, agents,
    recorder::{Influence, InfluencedRun, RepositoryId, Through},
};

use crate::{
    args::{evidence::EvidenceArgs, hook, log::LogArgs},
    output::{Exit, Output, count},
};

#[derive(Args)]
pub struct Influenced {
    /// A path, a URL or a digest. A file that exists is also looked for by its content
    #[arg(value_name = "PATH|URL|DIGEST")]
    read: String,
    /// Go on to the runs that read what those runs wrote
    #[arg(long)]
    transitive: bool,
    /// Take the path to mean a file of that name in any repository, and not only in its own
    #[arg(long)]
    all_repositories: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

impl Influenced {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let replay = self.evidence.replay(None).await?;
        let influence = match &replay {
            Some(replay) => replay.influenced(&self.read, self.transitive, self.all_repositories).await?,
            None => {
                let client = hook::project_client(&self.log)?;
                agents::influenced(&client, &self.read, self.transitive, self.all_repositories).await?
            }
        };
        out.json(&influence);
        if influence.runs.is_empty() {
            let which = if replay.is_some() { " in these files" } else { "" };
            out.say(format_args!("no run{which} has recorded a read of this"));
        } else {
            let commits = influence.commits.len();
            let runs = influence.runs.len();
            out.say(format_args!("{} in {} followed the read", count(commits, "commit"), count(runs, "run")));
        }
        show_runs(out, &influence);
        if !influence.writes.is_empty() {
            let files = count(influence.writes.len(), "written file");
            out.say(format_args!(
                "{files} may have been committed by someone else (git log -- PATH shows by whom)"
            ));
        }
        let beyond = &influence.beyond;
        if !beyond.runs.is_empty() || !beyond.commits.is_empty() {
            let commits = count(beyond.commits.len(), "more commit");
            let runs = count(beyond.runs.len(), "more run");
            out.say(format_args!(
                "{commits} and {runs} followed what these runs wrote; --transitive lists them"
            ));
        }
        if !influence.elsewhere.is_empty() {
            let runs = count(influence.elsewhere.len(), "run");
            out.say(format_args!(
                "{runs} read a file of this name in another repository; --all-repositories lists them"
            ));
        }
        for gap in &influence.not_checked {
            out.note(format_args!("not checked: {}", gap.text));
        }
        Ok(Exit::DONE)
    }
}

fn show_runs(out: Output, influence: &Influence) {
    let mut lines_of = HashMap::<_, Vec<String>>::new();
    for commit in &influence.commits {
        let lines = lines_of.entry(&commit.run).or_default();
        lines.push(format!("  commit {} (event {}, sent by {})", commit.commit, commit.seq, commit.source));
        for link in &commit.rewrites {
            lines.push(format!(
                "    rewritten as {} (sent by {}){}",
                link.commit,
                link.source,
                claim_suffix(&link.claimed_by)
            ));
        }
    }
    for write in &influence.writes {
        let place = format!("event {}, sent by {}", write.seq, write.source);
        let line = format!("  wrote {} ({place}), which no commit here holds", write.path);
        lines_of.entry(&write.run).or_default().push(line);
    }
    let repositories: HashSet<_> = influence.runs.iter().filter_map(repository).collect();
    for run in &influence.runs {
        out.say(format_args!(
            "run {} {} ({}){}",
            run.run,
            how(run),
            senders(run),
            claim_suffix(&run.claimed_by)
        ));
        if let Some(repository) = repository(run).filter(|_| repositories.len() > 1) {
            out.say(format_args!("  in {repository}"));
        }
        if let Some(earlier) = &run.earlier_from_run {
            out.say(format_args!("  reached even earlier from {earlier}"));
        }
        for line in lines_of.remove(&run.run).unwrap_or_default() {
            out.say(line);
        }
    }
}

fn repository(run: &InfluencedRun) -> Option<&RepositoryId> {
    run.read.as_ref()?.repository.as_ref()
}

fn how(run: &InfluencedRun) -> String {
    let path = run.read.as_ref().map_or("it", |read| &read.path);
    let from = run.from_run.as_deref().unwrap_or_default();
    match run.through {
        Through::Write => format!("read {path}, which {from} wrote"),
        Through::Spawn => format!("was spawned by {from}"),
        Through::Subagent => format!("spawned {from}"),
        Through::Continuation => format!("continues {from}"),
        _ => format!("read {path}"),
    }
}

fn senders(run: &InfluencedRun) -> String {
    let opened = format!("opened by {}", run.source);
    let mut words = match run.read.as_ref().map(|read| &read.source) {
        Some(Some(source)) => format!("sent by {source}"),
        Some(None) => format!("sender not recorded, {opened}"),
        None => opened,
    };
    words.extend(run.ended_by.iter().map(|token| format!(", ended by {token}")));
    words
}

/// The words that end a line whose link rests on one token's word.
pub(super) fn claim_suffix(claimed_by: &Option<String>) -> String {
    claimed_by.as_ref().map(|token| format!(", only a claim by {token}")).unwrap_or_default()
}
