//! The promises of `docs/reference/compatibility.md`.

mod hubs;
mod migration;
mod newer;
mod postgres;
mod releases;
mod shapes;
mod snapshots;
mod stored;

use std::{collections::BTreeMap, env, fs, path::Path};

use peaklog_tests::{Workspace, root};

/// A copy of `tests/releases/VERSION`, with the private modes that git does not keep.
fn copy_of(release: &str) -> Workspace {
    let work = Workspace::empty().env("FROM", root().join("tests/releases").join(release));
    work.shell(r#"cp -R "$FROM/." . && chmod -R u+w,go= ."#).ok();
    if work.path("member").exists() {
        set_hub_address(&work, &Workspace::dead_url());
    }
    work
}

/// Tells the frozen member where its hub is now.
fn set_hub_address(work: &Workspace, url: &str) {
    let settings = work.read("member/peaklog.toml");
    let old = settings.lines().find(|line| line.starts_with("url = ")).unwrap();
    work.write("member/peaklog.toml", settings.replace(old, &format!("url = {url:?}")));
}

/// Compares with `tests/snapshots/NAME`, or writes that file if `script/snapshots` asks for it.
#[track_caller]
fn snapshot(name: &str, actual: &str) {
    let path = root().join("tests/snapshots").join(name);
    if env::var_os("PEAKLOG_WRITE_SNAPSHOTS").is_some() {
        return fs::write(path, actual).unwrap();
    }
    // Shown only if the comparison fails.
    println!(
        "tests/snapshots/{name} differs. If docs/reference/compatibility.md allows that, run script/snapshots"
    );
    snapbox::Assert::new().eq(actual, snapbox::Data::text(fs::read_to_string(path).unwrap()).raw());
}

/// The help text of `peaklog` and of each of its commands, such as `run open`.
fn help_texts() -> BTreeMap<String, String> {
    let work = Workspace::empty().without_env("ETH_RPC_URL");
    let mut texts = BTreeMap::new();
    let mut waiting = vec![String::new()];
    while let Some(command) = waiting.pop() {
        let text = work.run(&words(&format!("{command} --help"))).ok().stdout;
        for name in listed_commands(&text) {
            waiting.push(format!("{command} {name}").trim().to_owned());
        }
        texts.insert(command, text);
    }
    texts
}

/// The commands that a help text lists, under one heading or several.
fn listed_commands(help: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for section in help.split("\n\n").filter(|section| section.starts_with("Commands")) {
        for line in section.lines().skip(1) {
            // A wrapped summary goes on with more spaces, and so gives an empty name.
            let name = line.strip_prefix("  ").and_then(|rest| rest.split(' ').next()).unwrap_or_default();
            if !["", "help"].contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn open_store(path: impl AsRef<Path>) -> rusqlite::Connection {
    rusqlite::Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE).unwrap()
}

/// The first column of a query's rows.
fn column(store: &rusqlite::Connection, sql: &str) -> Vec<String> {
    store.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
