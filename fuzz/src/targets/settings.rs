//! `peaklog.toml`, `store.toml`, and each coding agent's settings, which a refused install must leave as they were.

use std::{fs, path::Path};

use peaklog_node::{Log, Settings, agents::Agent};

pub fn run(input: &[u8]) {
    let project = tempfile::tempdir().unwrap();
    let project = project.path();
    fs::write(project.join(Settings::FILE), input).unwrap();
    let _ = Settings::load(project);

    // The fuzzer's environment names no database.
    fs::write(project.join("store.toml"), input).unwrap();
    assert!(Log::open(project).is_err());

    for agent in Agent::ALL {
        install_and_remove(*agent, project, input);
    }
}

fn install_and_remove(agent: Agent, project: &Path, input: &[u8]) {
    let path = agent.settings(project);
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, input)).unwrap();
    if agent.install(&path, "peaklog", "").is_err() {
        return assert_eq!(fs::read(&path).unwrap(), input);
    }
    assert_eq!(agent.install(&path, "peaklog", ""), Ok(false));
    assert_eq!(agent.uninstall(&path), Ok(true));
    assert_eq!(agent.uninstall(&path), Ok(false));
}
