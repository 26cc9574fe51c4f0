//! The checks of git.

use std::fs;

use super::{Doctor, Invocation, State};
use crate::{Result, agents::GitHook};

impl Doctor<'_> {
    pub(super) async fn check_git(&mut self) -> Result<()> {
        let Some(repository) = self.repository.clone() else {
            self.add("hooks", State::Unused, "this folder is in no repository", None);
            return Ok(());
        };
        let unsent = repository.unsent_commits();
        if let Some(first) = unsent.first() {
            let more =
                if unsent.len() > 1 { format!(", and {} more", unsent.len() - 1) } else { String::new() };
            self.problem("commits", format!("the log lacks {first}{more}"), "peaklog git record --unsent");
        }
        let folder = repository.hooks()?;
        let missing: Vec<_> = repository.missing_hooks()?.into_iter().map(GitHook::name).collect();
        let scripts = [folder.join(GitHook::PostCommit.name()), repository.launcher()];
        let invocation = scripts.iter().find_map(|script| {
            let script = fs::read_to_string(script).ok()?;
            script.lines().find_map(|line| Invocation::find(line, "git"))
        });
        let Some(invocation) = invocation else {
            let text = "none are installed: commits get no trailers, and people's rewrites are not recorded";
            self.warning("hooks", text, "peaklog git install");
            return Ok(());
        };
        if missing.is_empty() {
            self.ok("hooks", self.show(&folder));
        } else {
            let text = format!("git does not call peaklog in {}", missing.join(", "));
            self.problem("hooks", text, "peaklog git install");
        }
        self.check_program(&invocation.program);
        let log = (self.destination)(invocation.default_log.as_deref());
        self.check_log(&log).await;
        if !self.agents_logs.is_empty() && !self.agents_logs.contains(&log) {
            let text =
                "git's hooks record in another log than the agents', so a commit is parted from its reads";
            self.problem("log", text, "peaklog git install, with the agents' --node or --dir");
        }
        Ok(())
    }
}
