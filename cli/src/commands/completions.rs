//! `peaklog completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use peaklog_node::Result;
use serde_json::json;

use crate::{
    Cli,
    output::{Exit, Output},
};

#[derive(Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, out: Output) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "peaklog", &mut script);
        let script = String::from_utf8_lossy(&script);
        out.verbatim(&script);
        out.json(&json!({"script": script}));
        Ok(Exit::DONE)
    }
}
