//! `run open`, `record`, `read`, `seal` and `abandon`.

use std::path::{Path, PathBuf};

use clap::Args;
use peaklog_node::{
    Client, ErrorKind, Result,
    recorder::{Ended, Fed, Read, Reads},
};
use peaklog_prover::{Json, StampKind};
use serde_json::json;

use crate::{
    digest,
    exit::Exit,
    file,
    output::{self, Output, count},
};

#[derive(Args)]
pub struct Open {
    /// The run's id [default: a random one]
    #[arg(long)]
    id: Option<String>,
    /// Who acts
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// For whom
    #[arg(long, value_name = "NAME")]
    on_behalf_of: Option<String>,
    /// Under what authority
    #[arg(long, value_name = "ID")]
    lease: Option<String>,
    /// To what end
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,
    /// The run that spawned this one
    #[arg(long, value_name = "RUN")]
    parent_run: Option<String>,
    /// The ended run that this one carries on
    #[arg(long, value_name = "RUN")]
    continues: Option<String>,
    /// Another token that may record in the run, or * for every write token; may be repeated
    #[arg(long = "writer", value_name = "NAME", value_delimiter = ',')]
    writers: Vec<String>,
    /// A JSON object with more fields for the run's first event, or - for stdin
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
}

impl Open {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let mut body =
            match self.body.as_deref().map(|path| file::read_json(path, file::open(path)?)).transpose()? {
                None => Default::default(),
                Some(Json::Object(body)) => body,
                Some(_) => return Err(ErrorKind::Usage.error("bad_event", "--body must hold a JSON object")),
            };
        if !self.writers.is_empty() {
            body.insert("writers", Json::of(&self.writers)?);
        }
        let Self { id, principal, on_behalf_of, lease, purpose, parent_run, continues, .. } = self;
        let names = ["id", "principal", "on_behalf_of", "lease", "purpose", "parent_run", "continues"];
        for (name, value) in
            names.into_iter().zip([id, principal, on_behalf_of, lease, purpose, parent_run, continues])
        {
            value.inspect(|value| body.insert(name, value.as_str()));
        }
        let run = log.open_run(&Json::Object(body)).await?;
        out.json(&json!({"run": run}));
        out.say(run);
        Ok(())
    }
}

#[derive(Args)]
pub struct Record {
    /// The run [default: the run of this day, sealed when the day ends]
    #[arg(value_name = "ID")]
    run: Option<String>,
    /// The events
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Store events as they arrive, in place of all or none
    #[arg(long)]
    follow: bool,
}

impl Record {
    pub async fn run(self, log: &Client, out: Output) -> Result<Exit> {
        let mut fed = Fed::default();
        let outcome =
            log.record_from(self.run.as_deref(), file::open(&self.file)?, self.follow, &mut fed).await;
        if let Err(error) = outcome {
            let mut failure = output::error_json(&error);
            (failure["stored"], failure["repeated"]) = (fed.stored.into(), fed.repeated.into());
            out.error(&error);
            out.json(&failure);
            return Ok(Exit::from(&error));
        }
        let repeats =
            if fed.repeated > 0 { format!(", {} already there", fed.repeated) } else { String::new() };
        out.say(format_args!("recorded {} in {}{repeats}", count(fed.stored, "event"), fed.run));
        out.json(&fed);
        Ok(Exit::DONE)
    }
}

#[derive(Args)]
pub struct ReadPaths {
    /// The run
    #[arg(value_name = "ID")]
    run: String,
    /// Files, which are hashed, or URLs. Each stays readable, but a URL loses its password, query and tokens
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// The commit at which they were read
    #[arg(long)]
    commit: Option<String>,
    /// The bytes that were read, from START up to but not including END; may be repeated
    #[arg(long = "range", value_name = "START-END", value_parser = range)]
    ranges: Vec<[u64; 2]>,
    /// The digest of what was read, for one path, which then need not exist
    #[arg(long, value_name = "ALGORITHM:HEX")]
    digest: Option<String>,
    /// A copy of what was read, to hash in place of the one path
    #[arg(long, value_name = "FILE", conflicts_with = "digest")]
    content: Option<PathBuf>,
    /// How reads are observed; may be repeated [default: explicit]
    #[arg(long, value_name = "NAME")]
    coverage: Vec<String>,
}

fn range(typed: &str) -> Result<[u64; 2], &'static str> {
    let bounds =
        typed.split_once(['-', ':']).and_then(|(start, end)| Some([start.parse().ok()?, end.parse().ok()?]));
    bounds.ok_or("give two byte offsets, such as 0-4096")
}

impl ReadPaths {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        if self.paths.len() > 1 && (self.digest.is_some() || self.content.is_some()) {
            return Err(ErrorKind::Usage.error("usage", "--digest and --content are for one path at a time"));
        }
        let mut reads = Reads::default();
        for path in &self.paths {
            let hashed = self.content.as_deref().or((!path.contains("://")).then_some(Path::new(path)));
            let hashed = hashed
                .filter(|_| self.digest.is_none())
                .map(|file| digest::of(file, StampKind::Blake3, &digest::bar([file])));
            let hashed = hashed
                .transpose()
                .map_err(|error| error.hint("for what is not here, give --digest or --content"))?;
            let mut read = Read::new(path);
            read.digest = hashed.map(|hash| format!("blake3:{hash}")).or(self.digest.clone());
            (read.commit, read.ranges) = (self.commit.clone(), self.ranges.clone());
            reads.reads.push(read);
        }
        reads.coverage = self.coverage;
        let recorded = log.record_reads(&self.run, &reads).await?;
        out.say(format_args!(
            "noted {} in {}, {} new",
            count(self.paths.len(), "read"),
            recorded.run,
            recorded.new_reads
        ));
        out.json(&json!({"run": recorded.run, "new_reads": recorded.new_reads}));
        Ok(())
    }
}

#[derive(Args)]
pub struct End {
    /// The run
    #[arg(value_name = "ID")]
    run: String,
    /// Why it ends. Every auditor can read this
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl End {
    pub async fn seal(self, log: &Client, out: Output) -> Result<()> {
        log.seal(&self.run, self.reason.as_deref()).await.map(|ended| tell(&ended, out))
    }

    pub async fn abandon(self, log: &Client, out: Output) -> Result<()> {
        log.abandon(&self.run, self.reason.as_deref()).await.map(|ended| tell(&ended, out))
    }
}

fn tell(ended: &Ended, out: Output) {
    let Ended { run, state, index, .. } = ended;
    out.say(format_args!("{state} {run}: {}, logged as entry {index}", count(ended.count, "event")));
    out.json(ended);
}
