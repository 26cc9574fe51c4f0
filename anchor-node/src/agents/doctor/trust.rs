//! Whether Codex and Gemini CLI trust their hooks. Both skip the ones that they do not.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use peaklog_prover::{Algorithm, Json};
use serde::Deserialize;

use super::{
    Doctor,
    settings::{InstalledHandler, SettingsFile, effective},
};
use crate::{
    Result,
    agents::{
        Agent,
        session::{object, variable},
    },
};

/// The parts of Codex's `config.toml` that bear on hooks.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexConfig {
    features: Features,
    hooks: Hooks,
    projects: BTreeMap<PathBuf, Project>,
}

#[derive(Default, Deserialize)]
struct Features {
    hooks: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hooks {
    /// By `FILE:EVENT:GROUP:HANDLER`.
    state: BTreeMap<String, HookState>,
}

#[derive(Deserialize)]
struct HookState {
    enabled: Option<bool>,
    trusted_hash: Option<String>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

impl CodexConfig {
    fn trusts_handler(&self, file: &Path, handler: &InstalledHandler) -> bool {
        let event = snake_case(handler.event);
        let [group, position] = handler.position;
        let files = [Some(file.to_owned()), fs::canonicalize(file).ok()];
        let state =
            |file: &PathBuf| self.hooks.state.get(&format!("{}:{event}:{group}:{position}", file.display()));
        let mut states = files.iter().flatten().filter_map(state);
        states.any(|state| {
            state.enabled != Some(false) && state.trusted_hash == Some(codex_hash(&event, handler))
        })
    }

    /// The first of `folders` that the file has a word on decides.
    fn trusts_project<'a>(&self, mut folders: impl Iterator<Item = &'a Path>) -> bool {
        folders.find_map(|folder| self.projects.get(folder)?.trust_level.as_deref()) == Some("trusted")
    }
}

/// What Codex saves when the user trusts a handler: the SHA-256 of its event and settings, as sorted JSON.
fn codex_hash(event: &str, handler: &InstalledHandler) -> String {
    let text = |text: &Option<String>| text.as_deref().map(Json::from).unwrap_or_default();
    let settings = object([
        ("type", "command".into()),
        ("command", handler.command.as_str().into()),
        ("timeout", Json::of(&handler.timeout).unwrap_or_default()),
        ("async", Json::Bool(handler.is_async)),
        ("onFailure", text(&handler.on_failure)),
    ]);
    let hooks = Json::Array(vec![settings.into()]);
    let identity =
        object([("event_name", event.into()), ("matcher", text(&handler.matcher)), ("hooks", hooks)]);
    let hash = Algorithm::Sha256.hash(&[Json::Object(identity).canonical().as_bytes()]);
    hash.to_string().replacen("0x", "sha256:", 1)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

impl Doctor<'_> {
    pub(super) fn check_codex_trust(&mut self, installed: &[&SettingsFile]) -> Result<()> {
        let path = Agent::Codex.user_folder()?.join("config.toml");
        // The parser's message would quote the file, which may hold keys.
        let Ok(config) = toml::from_str::<CodexConfig>(&fs::read_to_string(&path).unwrap_or_default()) else {
            self.problem("trust", format!("{} is not understood", path.display()), "mend that file");
            return Ok(());
        };
        let main_top = self.repository.as_ref().and_then(|repository| repository.main_top());
        let top = self.repository.as_ref().and_then(|repository| repository.top().ok());
        let is_read = |file: &SettingsFile| {
            let project = file.path.ancestors().nth(2);
            file.is_user_wide
                || config.trusts_project([project, top.as_deref(), main_top].into_iter().flatten())
        };
        let read: Vec<&SettingsFile> = installed.iter().copied().filter(|file| is_read(file)).collect();
        let is_trusted = |file: &&SettingsFile| {
            file.handlers(Agent::Codex).iter().all(|handler| config.trusts_handler(&file.path, handler))
        };
        if config.features.hooks == Some(false) {
            self.problem(
                "trust",
                "features.hooks switches all hooks off",
                format!("take that out of {}", path.display()),
            );
        } else if read.is_empty() {
            self.problem(
                "trust",
                "Codex does not trust this project",
                "start Codex here, and trust the folder",
            );
        } else if read.iter().any(is_trusted) {
            self.ok("trust", "Codex trusts each hook as it is now");
        } else {
            let text = "Codex skips hooks that are new, changed or switched off";
            self.problem("trust", text, "start Codex, and trust them with /hooks");
        }
        Ok(())
    }

    pub(super) fn check_gemini_trust(&mut self, files: &[SettingsFile]) -> Result<()> {
        let list = variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
        let list = list.unwrap_or(Agent::GeminiCli.user_folder()?.join("trustedFolders.json"));
        let rules: BTreeMap<PathBuf, String> =
            SettingsFile::read(&list, true).and_then(|file| file.get(&[])).unwrap_or_default();
        let applies = |(folder, level): &(&PathBuf, &String)| {
            let folder = if *level == "TRUST_PARENT" { folder.parent() } else { Some(folder.as_path()) };
            folder
                .and_then(|folder| fs::canonicalize(folder).ok())
                .is_some_and(|real| self.here.starts_with(real))
        };
        let longest = rules.iter().filter(applies).max_by_key(|(folder, _)| folder.as_os_str().len());
        // A project cannot switch the question off for itself.
        let user_wide = &files[..usize::from(files.first().is_some_and(|file| file.is_user_wide))];
        let is_trusted = match variable("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
            _ if variable("GEMINI_RESTRICTED_MODE").as_deref() == Some("true") => false,
            Some("false") => false,
            Some("true") => true,
            _ if effective(user_wide, &["security", "folderTrust", "enabled"]) == Some(false) => true,
            _ => longest.is_some_and(|(_, level)| matches!(level.as_str(), "TRUST_FOLDER" | "TRUST_PARENT")),
        };
        if is_trusted {
            self.ok("trust", "Gemini CLI trusts this folder");
        } else {
            let text = "Gemini CLI does not trust this folder, and so runs no hooks in it";
            self.problem("trust", text, "start Gemini CLI here, and trust the folder");
        }
        Ok(())
    }
}
