//! A line of git's reflog. A commit counts as one, whatever its subject says.

#[allow(dead_code)]
#[path = "../../../anchor-node/src/agents/git/reflog_entry.rs"]
mod reflog_entry;

use reflog_entry::{Action, Entry};

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let message = Entry::parse(&text).map_or_else(|| text.to_string(), |entry| entry.message);
    Action::of(&message);
    assert_eq!(Action::of(&format!("commit: {message}")), Action::Commit);
    assert_eq!(Action::of(&format!("commit (amend): {message}")), Action::Amend);
    assert_eq!(Action::of(&format!("checkout: moving from {message}")), Action::Move);
}
