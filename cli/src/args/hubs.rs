//! The hubs whose logs an audit of a member reads.

use std::{ffi::OsString, path::PathBuf};

use clap::Args;
use peaklog_node::{Client, ErrorKind, Result, audit::HubSource};

#[derive(Args)]
pub struct HubArgs {
    /// For a member: its hub's address, or the hub's log file; give one for each hub
    #[arg(long = "hub", value_name = "URL|FILE")]
    hubs: Vec<OsString>,
}

impl HubArgs {
    /// A hub's log is public, so no token is sent: the one in `PEAKLOG_TOKEN` is for the member.
    pub fn sources(&self) -> Result<Vec<HubSource>> {
        let mut sources = Vec::new();
        for hub in &self.hubs {
            sources.push(match hub.to_str().filter(|text| text.contains("://")) {
                Some(url) => {
                    HubSource::Node(Client::remote(url, None).map_err(|error| error.within("--hub"))?)
                }
                None => HubSource::File(PathBuf::from(hub)),
            });
        }
        Ok(sources)
    }

    /// The same for a command that follows a log as it grows, and so must follow its hubs too.
    pub fn nodes(&self) -> Result<Vec<Client>> {
        let mut nodes = Vec::new();
        for source in self.sources()? {
            let HubSource::Node(node) = source else {
                let error =
                    ErrorKind::Usage.error("usage", "a hub's log file cannot vouch for a log that grows");
                return Err(error.hint("give --hub the address of the hub, or of a mirror of it"));
            };
            nodes.push(node);
        }
        Ok(nodes)
    }
}
