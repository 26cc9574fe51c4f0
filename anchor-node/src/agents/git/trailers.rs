//! Adding `Run:` and `Lease:` to a commit's message, without changing whether git takes that message.

use std::{fs, time::Duration};

use super::Repository;
use crate::{
    Client, Error, Result,
    agents::{
        cache,
        session::{Session, variable},
    },
    recorder::check_run_id,
};

/// A note in git's folder: the digest of the template that the message started from.
const TEMPLATE: &str = "peaklog-template";
/// Git drops this line of a message, and all below it.
const SCISSORS: &str = "------------------------ >8 ------------------------";
/// How long a commit waits to learn its lease.
const LEASE_TIMEOUT: Duration = Duration::from_secs(5);

impl Repository {
    /// Notes what the message starts from, given the arguments of `prepare-commit-msg`.
    pub(super) fn note_template(&self, file: &str, source: &str) -> Result<()> {
        let path = self.git_dir.join(TEMPLATE);
        let note =
            if source == "template" { cache::key(&self.own_lines(file)?.join("\n")) } else { String::new() };
        fs::write(&path, note).map_err(|error| Error::io(&path, &error))
    }

    /// An empty message and an unedited template abort the commit, so they must not gain trailers.
    pub(super) async fn add_trailers(
        &self,
        sessions: &[Session],
        file: &str,
        log: impl Fn() -> Result<Client>,
    ) -> Result<()> {
        let lines = self.own_lines(file)?;
        if lines.is_empty() || self.state(TEMPLATE) == Some(cache::key(&lines.join("\n"))) {
            return Ok(());
        }
        for session in sessions {
            let run = format!("Run: {}", check_run_id(session.name())?);
            // This comes first, so that it is there even if the log does not answer.
            self.add_trailer(file, &run)?;
            let lease = match variable("PEAKLOG_LEASE") {
                Some(lease) => Some(lease),
                None if lines.contains(&run) => None,
                None => lease_of(session.name(), &log).await,
            };
            if let Some(lease) = lease.filter(|lease| !lease.contains(char::is_control)) {
                self.add_trailer(file, &format!("Lease: {lease}"))?;
            }
        }
        Ok(())
    }

    fn add_trailer(&self, file: &str, trailer: &str) -> Result<()> {
        let trailer = format!("--trailer={trailer}");
        let options = ["--in-place", "--no-divider", "--if-missing=add", "--if-exists=addIfDifferent"];
        self.text(&[&["interpret-trailers"][..], &options, &[&trailer, "--", file]].concat()).map(drop)
    }

    /// The lines of the message that git counts as text.
    fn own_lines(&self, file: &str) -> Result<Vec<String>> {
        let path = self.cwd.join(file);
        let message = fs::read(&path).map_err(|error| Error::io(&path, &error))?;
        // The setting has two names, and the last value counts.
        let settings =
            self.text(&["config", "--get-regexp", r"^core\.comment(char|string)$"]).unwrap_or_default();
        let comment = settings.lines().last().and_then(|setting| Some(setting.split_once(' ')?.1));
        let comment = comment.filter(|comment| *comment != "auto");
        // Git says so when it opens no editor. Then a line that looks like a comment is kept.
        let edited = variable("GIT_EDITOR").is_none_or(|editor| editor != ":");
        let is_comment = |line: &str| edited && line.starts_with(comment.unwrap_or("#"));
        let message = String::from_utf8_lossy(&message);
        let lines = message.lines().take_while(|line| !line.ends_with(SCISSORS)).map(str::trim_end);
        let own = lines
            .filter(|line| !line.is_empty() && !is_comment(line) && !line.starts_with("Signed-off-by: "));
        Ok(own.map(Into::into).collect())
    }
}

/// A token that can only write does not learn the run's lease.
async fn lease_of(run: &str, log: impl Fn() -> Result<Client>) -> Option<String> {
    let events = tokio::time::timeout(LEASE_TIMEOUT, log().ok()?.events(run, 0)).await.ok()?.ok()?;
    events.first()?.body().text("lease").map(Into::into)
}
