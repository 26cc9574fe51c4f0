//! The lines that an agent writes to the MCP proxy. The server is `cat`, so a response among them comes back
//! as the server's. No tool call reaches the server without an event for it.

use std::{future::pending, time::Duration};

use peaklog_node::{
    Client, ErrorKind,
    agents::mcp::{Proxy, Server},
    recorder::RunFilter,
};
use serde_json::Value;

use crate::shared::{on_log, without_paths};

pub fn run(input: &[u8]) {
    if without_paths(input).is_none() {
        return;
    }
    on_log(async |log| {
        let before = newest_run(log).await;
        let proxy = Proxy {
            log: log.clone(),
            server: Server::Command(vec!["cat".into()]),
            name: None,
            timeout: Duration::from_secs(60),
        };
        let mut output = Vec::new();
        let warn = |error: &peaklog_node::Error| assert_ne!(error.kind, ErrorKind::Unavailable, "{error:?}");
        proxy.run(None, input, &mut output, pending(), &warn).await?;

        // A server may end a line at a carriage return too, and takes the last of two members with one name.
        let lines = output.split(|byte| b"\r\n".contains(byte));
        let messages = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        let calls = messages.filter(|message| message["method"] == "tools/call").count();
        let mut recorded = 0;
        if let Some(run) = newest_run(log).await.filter(|run| Some(run) != before.as_ref()) {
            let events = log.events(&run, 0).await?;
            recorded =
                events.iter().filter(|event| matches!(event.kind(), "intent" | "input_response")).count();
        }
        assert!(recorded >= calls);
        Ok(())
    });
}

async fn newest_run(log: &Client) -> Option<String> {
    let mut filter = RunFilter::default();
    filter.newest_first = true;
    filter.limit = Some(1);
    Some(log.runs(&filter).await.unwrap().pop()?.run)
}
