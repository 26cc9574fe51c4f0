//! `peaklog influenced`

use clap::Args;
use peaklog_node::{
    Result, agents,
    recorder::{InfluencedRun, Through},
};

use crate::{
    exit::Exit,
    output::{Output, count},
    reach::LogArgs,
};

#[derive(Args)]
pub struct Influenced {
    /// A path, a URL or a digest. A file that exists is also looked for by its content
    #[arg(value_name = "PATH|URL|DIGEST")]
    read: String,
    /// Go on through what those runs wrote and the runs that they spawned
    #[arg(long)]
    transitive: bool,
    #[command(flatten)]
    log: LogArgs,
}

impl Influenced {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let influence =
            agents::influenced(&super::hooked::client(&self.log)?, &self.read, self.transitive).await?;
        out.json(&influence);
        if influence.runs.is_empty() {
            out.say("no run has recorded a read of this");
        } else {
            let (commits, runs) = (influence.commits.len(), influence.runs.len());
            out.say(format_args!("{} in {} followed the read", count(commits, "commit"), count(runs, "run")));
        }
        let mut commits_of = std::collections::HashMap::<_, Vec<_>>::new();
        influence.commits.iter().for_each(|commit| commits_of.entry(&commit.run).or_default().push(commit));
        for run in &influence.runs {
            out.say(format_args!("run {} {}", run.run, how(run)));
            for commit in commits_of.remove(&run.run).unwrap_or_default() {
                out.say(format_args!("  commit {} (event {})", commit.commit, commit.seq));
                commit.rewritten_as.iter().for_each(|name| out.say(format_args!("    rewritten as {name}")));
            }
        }
        out.note("not checked: reads that no run recorded, such as those made through a shell");
        Ok(Exit::DONE)
    }
}

fn how(run: &InfluencedRun) -> String {
    let path = run.read.as_ref().map_or("it", |read| &read.path);
    let from = run.from_run.as_deref().unwrap_or_default();
    match run.through {
        Through::Write => format!("read {path}, which {from} wrote"),
        Through::Spawn => format!("was spawned by {from}"),
        Through::Continuation => format!("continues {from}"),
        _ => format!("read {path}"),
    }
}
