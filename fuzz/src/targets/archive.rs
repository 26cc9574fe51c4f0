//! An archive's segment. Whatever passes an audit has the root that the frozen first segment has.

use std::{fs, sync::LazyLock};

use crate::shared::wait;
use peaklog_node::{Result, archive::Archive, audit::Inquiry};
use peaklog_prover::Hash;

const KNOWN: &[u8] = include_bytes!("../../../tests/releases/0.1.0/archive/log/000000000000.jsonl");

async fn audited_root(segment: &[u8]) -> Result<Option<Hash>> {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    fs::create_dir(&log).and_then(|()| fs::write(log.join("000000000000.jsonl"), segment)).unwrap();
    let mut contents = Archive::at(folder.path().to_str().unwrap())?.read().await?;
    let _ = contents.run("sealed");
    Ok(contents.audit(&Inquiry::default()).await?.root)
}

pub fn run(input: &[u8]) {
    static ROOT: LazyLock<Hash> = LazyLock::new(|| wait(audited_root(KNOWN)).unwrap().unwrap());
    let known = *ROOT;
    if let Ok(Some(root)) = wait(audited_root(input)) {
        assert_eq!(root, known);
    }
}
