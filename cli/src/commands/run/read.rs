//! `peaklog run read`

use std::path::{Path, PathBuf};

use clap::Args;
use peaklog_node::{
    Client, ErrorKind, Result, agents,
    recorder::{Read, Reads},
};
use peaklog_prover::StampKind;
use serde_json::json;

use crate::{
    args::files,
    output::{Output, count},
};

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
            let mut read = Read::new(path);
            read.digest = self.digest_of(path)?;
            // With --digest or --content, the path need not be this machine's.
            if self.digest.is_none() && self.content.is_none() && !path.contains("://") {
                read.repository = agents::repository_of(Path::new(path));
            }
            read.commit = self.commit.clone();
            read.ranges = self.ranges.clone();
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

    /// The digest to record for `path`. A URL has one only through `--digest` or `--content`.
    fn digest_of(&self, path: &str) -> Result<Option<String>> {
        if self.digest.is_some() {
            return Ok(self.digest.clone());
        }
        let file = match &self.content {
            Some(copy) => copy.as_path(),
            None if path.contains("://") => return Ok(None),
            None => Path::new(path),
        };
        let hash = files::digest(file, StampKind::Blake3, &files::hashing_bar([file]))
            .map_err(|error| error.hint("for what is not here, give --digest or --content"))?;
        Ok(Some(format!("blake3:{hash}")))
    }
}
