//! The checks of one agent.

use std::{path::Path, process::Stdio, time::Duration};

use super::{
    Doctor, State, find_program,
    settings::{SettingsFile, effective},
};
use crate::{
    Result,
    agents::{Agent, Destination, hook::settings::BLOCKING_END, session::variable},
};

/// How long a login shell may take to start.
const SHELL_TIMEOUT: Duration = Duration::from_secs(5);

impl Doctor<'_> {
    pub(super) async fn check_agent(&mut self, agent: Agent, is_named: bool) -> Result<()> {
        let files = self.settings_files(agent)?;
        if let Some(broken) = files.iter().find(|file| !file.is_json()) {
            let text = format!(
                "{} is no JSON, so it is not known what the agent makes of it",
                self.show(&broken.path)
            );
            self.problem("hooks", text, "mend that file");
        }
        let installed: Vec<_> = files.iter().filter(|file| !file.handlers(agent).is_empty()).collect();
        if installed.is_empty() {
            self.explain_absence(agent, is_named);
            return Ok(());
        }
        for file in &installed {
            self.check_handlers(agent, file, &files);
        }
        match agent {
            Agent::ClaudeCode => self.ok("trust", "it runs hooks wherever it works"),
            Agent::Codex => self.check_codex_trust(&installed)?,
            Agent::GeminiCli => self.check_gemini_trust(&files)?,
        }
        let mut programs = Vec::new();
        let mut logs = Vec::new();
        for file in installed {
            let Some(invocation) = file.invocation(agent) else {
                self.problem("path", "the hook's command is not understood", install_command(agent, file));
                continue;
            };
            if !programs.contains(&invocation.program) {
                self.check_program(&invocation.program);
                programs.push(invocation.program);
            }
            let log = (self.destination)(invocation.default_log.as_deref());
            if !logs.contains(&log) {
                self.check_agents_log(agent, file, &files, &log).await;
                logs.push(log);
            }
        }
        if agent == Agent::Codex
            && programs.iter().any(|program| program == "peaklog")
            && !login_shell_finds_peaklog().await
        {
            let text =
                "your login shell, in which Codex runs commands and so git's hooks, does not find peaklog";
            self.warning("path", text, "add its folder to the PATH in your shell's profile");
        }
        if logs.len() > 1 {
            let text =
                "the user's hooks and the project's name different logs, and a commit reaches only one";
            self.warning("log", text, "uninstall one of the two, or install both for one log");
        }
        self.agents_logs.extend(logs);
        Ok(())
    }

    /// The files that the agent reads if it is started here, from the weakest to the strongest.
    fn settings_files(&self, agent: Agent) -> Result<Vec<SettingsFile>> {
        let user_wide = agent.user_settings()?;
        let mut paths = vec![agent.settings(&self.here)];
        match agent {
            Agent::ClaudeCode => paths.push(self.here.join(".claude/settings.local.json")),
            // Only Codex looks upward, as far as the top of the repository.
            Agent::Codex => {
                let top = self.repository.as_ref().and_then(|repository| repository.top().ok());
                let above = self.here.ancestors().skip(1);
                let above =
                    above.take_while(|folder| top.as_ref().is_some_and(|top| folder.starts_with(top)));
                paths.extend(above.map(|folder| agent.settings(folder)));
            }
            Agent::GeminiCli => {}
        }
        let project = paths
            .iter()
            .filter(|path| **path != user_wide)
            .filter_map(|path| SettingsFile::read(path, false));
        Ok(SettingsFile::read(&user_wide, true).into_iter().chain(project).collect())
    }

    fn explain_absence(&mut self, agent: Agent, is_named: bool) {
        let has_hooks = |folder: &&Path| {
            SettingsFile::read(&agent.settings(folder), false)
                .is_some_and(|file| !file.handlers(agent).is_empty())
        };
        let above = self.here.ancestors().skip(1).find(has_hooks).map(|folder| folder.display().to_string());
        let program = match agent {
            Agent::ClaudeCode => "claude",
            Agent::Codex => "codex",
            Agent::GeminiCli => "gemini",
        };
        let fix = format!("peaklog hook install --user {}", agent.name());
        if let Some(above) = above {
            self.problem("hooks", format!("started here, it does not read the hooks in {above}"), fix);
        } else if is_named || find_program(program).is_some() {
            self.problem("hooks", "none are installed, so it runs unrecorded", fix);
        } else {
            self.add(
                "hooks",
                State::Unused,
                format!("none are installed, and {program} is not on the PATH"),
                None,
            );
        }
    }

    fn check_handlers(&mut self, agent: Agent, file: &SettingsFile, all: &[SettingsFile]) {
        let name = self.show(&file.path);
        let fix = install_command(agent, file);
        let mut handlers = file.handlers(agent);
        // One that is limited to some tools, or is not waited for, does not do the job.
        handlers.retain(|handler| {
            !handler.is_async && matches!(handler.matcher.as_deref(), None | Some("" | "*"))
        });
        let missing: Vec<_> =
            agent.events().filter(|event| !handlers.iter().any(|handler| handler.event == *event)).collect();
        let disabled: Vec<String> = effective(all, &["hooksConfig", "disabled"]).unwrap_or_default();
        if effective(all, &["disableAllHooks"]) == Some(true) {
            self.problem(
                "hooks",
                "disableAllHooks switches them off",
                "take that out of the agent's settings",
            );
        } else if effective(all, &["hooksConfig", "enabled"]) == Some(false)
            || handlers.iter().any(|handler| disabled.contains(&handler.command))
        {
            self.problem("hooks", "hooksConfig switches them off", "take that out of the agent's settings");
        } else if !missing.is_empty() {
            self.problem("hooks", format!("{name} does not record every {}", missing.join(", ")), fix);
        } else if !handlers[0].command.ends_with(BLOCKING_END) {
            self.problem(
                "hooks",
                format!("with the command in {name}, a tool may run if its hook is killed"),
                fix,
            );
        } else if file.is_user_wide {
            self.ok("hooks", format!("{name}, for every folder"));
        } else if agent == Agent::Codex
            || all.iter().any(|other| other.is_user_wide && !other.handlers(agent).is_empty())
        {
            self.ok("hooks", name);
        } else {
            self.ok("hooks", format!("{name}, which counts only if it is started in this very folder"));
        }
    }

    async fn check_agents_log(
        &mut self,
        agent: Agent,
        file: &SettingsFile,
        all: &[SettingsFile],
        log: &Destination,
    ) {
        let is_node = matches!(log, Destination::Node(_));
        // A file that came with a clone can name anybody's server, which must not get the token from here.
        let is_tracked =
            !file.is_user_wide && self.repository.as_ref().is_some_and(|git| git.tracks(&file.path));
        let is_known = *log == (self.destination)(None) || self.tried.iter().any(|(tried, _)| tried == log);
        if is_node && is_tracked && !is_known {
            let text = format!(
                "{} is not tried, since only a file under version control names it",
                self.show_log(log)
            );
            return self.problem("log", text, "if that node is yours: peaklog doctor --node URL");
        }
        self.check_log(log).await;
        let setting = |name| ["security", "environmentVariableRedaction", name];
        let redacts = effective(all, &setting("enabled")) == Some(true) || variable("GITHUB_SHA").is_some();
        let allowed: Vec<String> = effective(all, &setting("allowed")).unwrap_or_default();
        let is_allowed = allowed.iter().any(|name| name.eq_ignore_ascii_case("PEAKLOG_TOKEN"));
        if agent == Agent::GeminiCli && is_node && redacts && !is_allowed {
            let fix = "add it to security.environmentVariableRedaction.allowed in Gemini CLI's settings";
            self.problem("token", "Gemini CLI hides PEAKLOG_TOKEN from its hooks", fix);
        }
    }
}

fn install_command(agent: Agent, file: &SettingsFile) -> String {
    format!("peaklog hook install {}{}", if file.is_user_wide { "--user " } else { "" }, agent.name())
}

/// A login shell may set a `PATH` of its own.
async fn login_shell_finds_peaklog() -> bool {
    let mut shell = tokio::process::Command::new(variable("SHELL").unwrap_or_else(|| "sh".into()));
    shell.args(["-l", "-c", "command -v peaklog"]).kill_on_drop(true);
    let status = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    matches!(tokio::time::timeout(SHELL_TIMEOUT, status).await, Ok(Ok(status)) if status.success())
}
