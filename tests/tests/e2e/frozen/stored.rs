//! Reading the folders of `tests/releases/`, and asking their questions again.

use std::fs;

use peaklog_tests::{Anvil, Workspace, root};
use serde_json::{Value, json};

use super::copy_of;

pub fn releases() -> Vec<String> {
    let entries = fs::read_dir(root().join("tests/releases")).unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir());
    let releases: Vec<_> = folders.map(|folder| folder.file_name().into_string().unwrap()).collect();
    assert!(releases.iter().any(|release| release == env!("CARGO_PKG_VERSION")), "run script/freeze");
    releases
}

/// The releases whose folder has this file or folder.
pub fn releases_with(name: &str) -> Vec<String> {
    let mut releases = releases();
    releases.retain(|release| root().join("tests/releases").join(release).join(name).exists());
    assert!(
        releases.iter().any(|release| release == env!("CARGO_PKG_VERSION")),
        "script/freeze must write {name}"
    );
    releases
}

pub fn lines(work: &Workspace, file: &str) -> Vec<Value> {
    work.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A release's files, beside the chain that it anchored them on.
pub fn on_its_chain(release: &str) -> (Workspace, Anvil) {
    let work = copy_of(release);
    let blocks = lines(&work, "chain.jsonl");
    let anvil = Anvil::with(&["--no-mining", "--timestamp", &blocks[0]["time"].to_string()]);
    for block in &blocks[1..] {
        for transaction in block["transactions"].as_array().unwrap() {
            anvil.rpc("eth_sendRawTransaction", json!([transaction]));
        }
        anvil.rpc("evm_mine", json!([block["time"]]));
    }
    anvil.rpc("evm_setAutomine", json!([true]));
    (work.env("ETH_RPC_URL", anvil.url()), anvil)
}

/// Where `now` departs from `then`. An object may have gained fields.
fn departure(then: &Value, now: &Value) -> Option<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => then.iter().find_map(|(name, then)| {
            let rest = now.get(name).map_or(Some(" is gone".into()), |now| departure(then, now))?;
            Some(format!(".{name}{rest}"))
        }),
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            (0..then.len()).find_map(|at| Some(format!("[{at}]{}", departure(&then[at], &now[at])?)))
        }
        _ => (then != now).then(|| format!(" was {then}, and is {now}")),
    }
}

/// Asks a frozen question, and expects its exit code and all that its answer said.
#[track_caller]
pub fn expect_answer(work: &Workspace, release: &str, asked: &Value) {
    let args = asked["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
    let args: Vec<_> = args.chain(["--json"]).collect();
    let dead = Workspace::dead_url();
    let offline = args.contains(&"--block-hash").then_some(("ETH_RPC_URL", dead.as_str()));
    let now = work.run_with_env(&args, offline.as_slice()).exit(asked["exit"].as_i64().unwrap() as i32);
    assert_eq!(departure(&asked["answer"], &now.json()), None, "{release}: {args:?}");
}
