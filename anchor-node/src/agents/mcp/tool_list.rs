//! The tools that a server offers. A tool's description is text that steers the model, so it is recorded as
//! something that the run has read, and a change to it shows.

use std::collections::{BTreeMap, BTreeSet};

use peaklog_prover::{Json, json::Object};

use crate::{
    agents::{
        files,
        payload::{Fields, commit_to},
        session::event,
    },
    recorder::Read,
};

/// The most tools that an event names as changed.
const MAX_NAMED: usize = 100;

/// Every tool that the server has listed, as it last described it.
#[derive(Default)]
pub(super) struct ToolList {
    tools: BTreeMap<String, Tool>,
    /// The tools whose definition the last listing changed.
    changed: BTreeSet<String>,
    /// Counts the listings that brought something new.
    pub version: u64,
}

pub(super) struct Tool {
    /// The definition's canonical JSON, or the server's own text if it has no canonical form.
    definition: String,
    pub digest: String,
    /// The server says that the tool changes something.
    pub writes: bool,
    /// The server says that the tool reaches beyond its own domain, as a web search does.
    pub is_external: bool,
}

impl Tool {
    fn of(tool: &Fields) -> Self {
        let parsed = Json::parse(tool.whole.as_bytes());
        let definition = parsed.map_or_else(|_| tool.whole.to_owned(), |json| json.canonical());
        let hints = tool.object("annotations");
        Self {
            digest: format!("blake3:{}", blake3::hash(definition.as_bytes())),
            definition,
            writes: hints.raw("readOnlyHint") == Some("false"),
            is_external: hints.raw("openWorldHint") == Some("true"),
        }
    }
}

impl ToolList {
    /// Takes in one page of the result of `tools/list`.
    pub fn update(&mut self, result: &Fields) {
        let mut changed = BTreeSet::new();
        let mut is_news = false;
        for listed in result.objects("tools") {
            let name = listed.text("name").unwrap_or_default();
            let tool = Tool::of(&listed);
            match self.tools.get(&name) {
                Some(known) if known.digest == tool.digest => continue,
                Some(_) => drop(changed.insert(name.clone())),
                None => {}
            }
            self.tools.insert(name, tool);
            is_news = true;
        }
        if is_news {
            self.changed = changed;
            self.version += 1;
        }
    }

    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.get(name)
    }

    /// A read of each definition, as `mcp://SERVER/tools/NAME`.
    pub fn reads(&self, server: &str) -> Vec<Read> {
        let read = |(name, tool): (&String, &Tool)| {
            let path = format!("mcp://{server}/tools/{}", plain_name(name));
            Read { digest: Some(tool.digest.clone()), ..Read::new(path) }
        };
        self.tools.iter().map(read).collect()
    }

    /// The event that commits to all the definitions, in the order of their names.
    pub fn event(&self, server: &str) -> Object {
        let definitions: Vec<&str> = self.tools.values().map(|tool| tool.definition.as_str()).collect();
        let list = format!("[{}]", definitions.join(","));
        let digest = format!("blake3:{}", blake3::hash(list.as_bytes()));
        let mut event = event("tool_list", [("server", server.into()), ("digest", digest.as_str().into())]);
        if !self.changed.is_empty() {
            let names = self.changed.iter().take(MAX_NAMED).map(|name| plain_name(name).as_str().into());
            event.insert("changed", Json::Array(names.collect()));
        }
        commit_to(&list, &mut event, "output");
        event
    }
}

/// A name that a server chose, cut down to what can stand in a URL.
pub(super) fn plain_name(name: &str) -> String {
    files::clip(name, 128).replace(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c), "-")
}
