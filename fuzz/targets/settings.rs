//! `peaklog.toml`, and a coding agent's settings, which a refused install must leave as they were.
#![no_main]

use std::fs;

use peaklog_node::{Settings, agents::Agent};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let project = tempfile::tempdir().unwrap();
    let (project, agent) = (project.path(), Agent::ClaudeCode);
    fs::write(project.join(Settings::FILE), input).unwrap();
    let _ = Settings::load(project);

    let path = agent.settings(project);
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, input)).unwrap();
    if agent.install(&path, "peaklog", "").is_err() {
        return assert_eq!(fs::read(&path).unwrap(), input);
    }
    assert_eq!(agent.install(&path, "peaklog", ""), Ok(false));
    assert_eq!(agent.uninstall(&path), Ok(true));
    assert_eq!(agent.uninstall(&path), Ok(false));
});
