//! The node's modules depend on each other in one direction only. `docs/project/architecture.md` draws the order.

use std::{collections::HashMap, fs, path::Path};

use walkdir::WalkDir;

/// A module may import from itself, and from the lines above its own.
const LAYERS: &[&[&str]] = &[
    &["error"],
    &["sys"],
    &["config"],
    &["store"],
    &["log", "chain"],
    &["recorder"],
    &["anchoring", "telemetry"],
    &["hub"],
    &["maintenance"],
    &["api"],
    &["client"],
    &["evidence"],
    &["audit", "agents"],
    &["mirror", "archive"],
    &["replay"],
    &["node"],
];

/// Text that may stand in one module only.
const CONFINED: &[(&str, &str)] = &[
    ("rusqlite", "store"),
    (".sqlite", "store"),
    ("#[utoipa::path", "api"),
    ("routes!(", "api"),
    ("impl Client ", "client"),
];

/// A source file without its comments, which may link to anything.
struct Source {
    path: String,
    /// The top-level module that it belongs to.
    module: String,
    code: String,
}

impl Source {
    fn new(path: &str, text: &str) -> Self {
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        Self { path: path.into(), module: first_word(path).into(), code: lines.join("\n") }
    }
}

fn sources(folder: &str) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    files
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        .map(|file| {
            Source::new(
                file.strip_prefix(&root).unwrap().to_str().unwrap(),
                &fs::read_to_string(&file).unwrap(),
            )
        })
        .collect()
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The first names of the paths at the start of `text`: `a` for `a::b`, and `a` and `c` for `{a::{b}, c}`.
fn first_names(text: &str) -> Vec<&str> {
    if !text.starts_with('{') {
        return vec![first_word(text)];
    }
    let mut names = Vec::new();
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (c, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => names.push(first_word(&text[at + 1..])),
            _ => {}
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).collect()
}

/// The module behind each name that `lib.rs` re-exports.
fn re_exports(lib: &str) -> HashMap<&str, &str> {
    let mut modules = HashMap::new();
    for statement in lib.split("pub use ").skip(1) {
        let path = statement.split(';').next().unwrap();
        let names =
            path.split(|c: char| !c.is_alphanumeric()).filter(|name| name.starts_with(char::is_uppercase));
        modules.extend(names.map(|name| (name, first_word(path))));
    }
    modules
}

fn imports_against_the_order(source: &Source, re_exports: &HashMap<&str, &str>) -> Vec<String> {
    let layer = |module: &str| {
        let layer = LAYERS.iter().position(|layer| layer.contains(&module));
        layer.unwrap_or_else(|| panic!("{}: {module} is in no layer", source.path))
    };
    // From a file at this depth, so many `super::` lead to the crate's root.
    let depth = source.path.trim_end_matches("/mod.rs").split('/').count();
    let mut code = source.code.clone();
    code = code.replace(&format!("\nuse {}", "super::".repeat(depth)), "\nuse crate::");
    let names = code.split("crate::").skip(1).flat_map(first_names);
    names
        .map(|name| *re_exports.get(name).unwrap_or(&name))
        .filter(|module| *module != source.module && layer(module) >= layer(&source.module))
        .map(|module| format!("{} imports {module}", source.path))
        .collect()
}

#[test]
fn no_import_runs_against_the_order() {
    let (lib, modules): (Vec<_>, Vec<_>) =
        sources("anchor-node/src").into_iter().partition(|source| source.path == "lib.rs");
    let re_exports = re_exports(&lib[0].code);
    let faults: Vec<_> =
        modules.iter().flat_map(|source| imports_against_the_order(source, &re_exports)).collect();
    assert!(modules.len() > 100 && faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_wrong_import_is_found_however_it_is_written() {
    let re_exports = re_exports("pub use client::Client; pub use error::{Error, Result};");
    let faults = |path, code| imports_against_the_order(&Source::new(path, code), &re_exports).len();
    assert_eq!(faults("log/a.rs", "use crate::{Error, log::b, store::{Db, api}};\n// crate::api"), 0);
    for code in ["use crate::{store::{a, b}, api::c};", "crate::Client::new()", "use crate::chain;"] {
        assert_eq!(faults("log/a.rs", code), 1, "{code}");
    }
    assert_eq!(faults("log/mod.rs", "mod a;\nuse super::api;"), 1);
    assert_eq!(faults("log/a.rs", "mod a;\nuse super::super::api;"), 1);
}

#[test]
fn sqlite_routes_and_client_calls_each_stay_in_their_module() {
    let mut faults = Vec::new();
    for source in sources("anchor-node/src").into_iter().chain(sources("cli/src")) {
        for (text, home) in CONFINED {
            if source.module != *home && source.code.contains(text) {
                faults.push(format!("{} has {text:?}, which belongs in {home}/", source.path));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
