//! The manual: its `console` blocks run, its links lead somewhere, and the README lists every page.

use std::fs;

use peaklog_tests::{Anvil, Postgres, Workspace, root, run_document, run_document_in};

/// A test for each page, and the list of them.
macro_rules! pages {
    ($($test:ident: $page:literal => $run:expr,)*) => {
        const RUN: &[&str] = &[$($page),*];
        $(#[test]
        fn $test() {
            $run($page);
        })*
    };
}

pages! {
    readme: "README.md" => run_document,
    archive: "docs/operate/archive.md" => run_document,
    auditing: "docs/audit/auditing.md" => run_document,
    backups: "docs/operate/backups.md" => run_document,
    cli: "docs/reference/cli.md" => without_a_chain,
    coding_agents: "docs/record/coding-agents.md" => without_a_chain,
    containers: "docs/operate/containers.md" => in_sqlite,
    contracts: "docs/reference/contracts.md" => with_a_delivery,
    counterparty: "docs/start/counterparty.md" => with_a_delivery,
    exporting: "docs/record/exporting.md" => without_a_chain,
    forgetting: "docs/operate/forgetting.md" => without_a_chain,
    git: "docs/record/git.md" => without_a_chain,
    http_api: "docs/reference/http-api.md" => with_a_node,
    hubs: "docs/operate/hubs.md" => run_document,
    joining: "docs/operate/joining.md" => run_document,
    keys: "docs/operate/keys.md" => without_a_chain,
    mirrors: "docs/audit/mirrors.md" => run_document,
    opentelemetry: "docs/record/opentelemetry.md" => run_document,
    packs: "docs/audit/packs.md" => run_document,
    postgresql: "docs/operate/postgresql.md" => with_a_database,
    provenance: "docs/audit/provenance.md" => without_a_chain,
    quotas: "docs/operate/quotas.md" => without_a_chain,
    retention: "docs/operate/retention.md" => without_a_chain,
    runbook: "docs/operate/runbook.md" => with_a_database_and_a_chain,
    runs: "docs/record/runs.md" => run_document,
    stamping: "docs/start/stamping.md" => run_document,
}

fn without_a_chain(page: &str) {
    run_document_in(page, &Workspace::empty().env("GIT_CONFIG_NOSYSTEM", "1"));
}

fn with_a_database(page: &str) {
    let Some(server) = Postgres::start() else { return };
    run_document_in(page, &server.workspace());
}

fn in_sqlite(page: &str) {
    peaklog_tests::only_on_sqlite!();
    run_document(page);
}

fn with_a_database_and_a_chain(page: &str) {
    // It names its store itself, so a second pass would add nothing.
    peaklog_tests::only_on_sqlite!();
    let Some(database) = peaklog_tests::Postgres::start() else { return };
    let anvil = Anvil::start();
    let work = Workspace::empty().env("ETH_RPC_URL", anvil.url());
    run_document_in(page, &work.env("PEAKLOG_DATABASE_URL", database.url()));
}

fn with_a_node(page: &str) {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    run_document_in(page, &work.env("NODE", &node.url).env("TOKEN", token));
}

/// A file, its receipt and the pins, but no log.
fn with_a_delivery(page: &str) {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.write("report.pdf", "Q3 results");
    work.shell("peaklog stamp report.pdf; peaklog anchor --wait; peaklog upgrade report.pdf").ok();
    let status = work.run(&["status", "--json"]).ok().json();
    fs::remove_dir_all(work.path(".peaklog")).unwrap();
    let work = (work.env("ETH_RPC_URL", Workspace::dead_url()).env("RPC", anvil.url()))
        .env("ORIGIN", status["origin"].as_str().unwrap())
        .env("LOG_ID", status["chains"][0]["log_id"].as_str().unwrap());
    run_document_in(page, &work);
}

fn all_pages() -> Vec<String> {
    let mut pages = vec!["README.md".into(), "CHANGELOG.md".into(), "web/README.md".into()];
    add_pages("docs", &mut pages);
    pages
}

/// Adds the pages of `folder` and of all the folders in it.
fn add_pages(folder: &str, pages: &mut Vec<String>) {
    for entry in fs::read_dir(root().join(folder)).unwrap() {
        let entry = entry.unwrap();
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            add_pages(&path, pages);
        } else if path.ends_with(".md") {
            pages.push(path);
        }
    }
}

fn read(page: &str) -> String {
    fs::read_to_string(root().join(page)).unwrap()
}

#[test]
fn every_page_is_listed_and_every_transcript_runs() {
    for page in all_pages() {
        assert!(!page.starts_with("docs/") || read("README.md").contains(&format!("]({page}) |")), "{page}");
        assert_eq!(read(&page).contains("```console"), RUN.contains(&page.as_str()), "{page}");
    }
}

#[test]
fn every_link_leads_to_a_file_or_a_heading() {
    let slug = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in all_pages() {
        let path = root().join(&page);
        let text = read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            assert!(target.exists(), "{page} links to {link}");
            if !heading.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let found = text.lines().any(|line| line.starts_with('#') && slug(line) == heading);
                assert!(found, "{page} links to {link}");
            }
        }
    }
}
