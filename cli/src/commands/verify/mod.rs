//! `peaklog verify`

mod gaps;
mod results;

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{
    Result,
    evidence::{self, VerifyOptions},
};
use peaklog_prover::{Field, json::MAX_BYTES};

use crate::{
    args::{files, pins::VerifyArgs},
    output::{Exit, Output, bars, with_hint},
};

#[derive(Args)]
pub struct Verify {
    /// Stamped files, receipts or run files; - is stdin. A file's receipt is PATH.peak.json
    #[arg(value_name = "PATH", required_unless_present = "receipt")]
    paths: Vec<PathBuf>,
    /// Take every file in folders. One without a receipt is an error
    #[arg(short, long)]
    recursive: bool,
    /// A receipt or run file under any name; with PATH, the receipt of that file
    #[arg(long, value_name = "PATH", conflicts_with = "recursive")]
    receipt: Option<PathBuf>,
    /// Check that this file is content that the receipt discloses, and say which
    #[arg(long, value_name = "FILE", help_heading = "Content of an event")]
    content: Option<PathBuf>,
    /// Check that this file is the event's input
    #[arg(long, value_name = "FILE", help_heading = "Content of an event")]
    input: Option<PathBuf>,
    /// Check that this file is the event's output
    #[arg(long, value_name = "FILE", help_heading = "Content of an event")]
    output: Option<PathBuf>,
    /// Check that this file is the event's private field NAME; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file, help_heading = "Content of an event")]
    private: Vec<(String, PathBuf)>,
    #[command(flatten)]
    verifier: VerifyArgs,
}

fn name_and_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.into(), file.into())).ok_or("expected NAME=FILE")
}

impl Verify {
    pub async fn run(self, out: Output) -> Result<Exit> {
        files::stdin_once(
            self.paths
                .iter()
                .chain(&self.receipt)
                .chain(&self.content)
                .chain(self.content_files().map(|(_, path)| path)),
        )?;
        let trust = self.verifier.trust()?;
        let content =
            self.content_files().map(|(field, path)| Ok((field, files::read(path, 2 * MAX_BYTES)?)));
        let options = VerifyOptions {
            recursive: self.recursive,
            evidence: self.receipt.clone(),
            content: content.collect::<Result<_>>()?,
            any_content: self.content.as_ref().map(|path| files::read(path, 2 * MAX_BYTES)).transpose()?,
            trust,
            time: self.verifier.time_source(),
        };
        let verified =
            evidence::verify(&self.paths, &options, &bars::show_events(out)).await.map_err(with_hint)?;
        let several = self.paths.len() > 1 || self.recursive;
        Ok(results::show(out, verified, several))
    }

    fn content_files(&self) -> impl Iterator<Item = (Field, &PathBuf)> {
        let input = self.input.iter().map(|path| (Field::Input, path));
        let output = self.output.iter().map(|path| (Field::Output, path));
        let private = self.private.iter().map(|(name, path)| (Field::Private(name.clone()), path));
        input.chain(output).chain(private)
    }
}
