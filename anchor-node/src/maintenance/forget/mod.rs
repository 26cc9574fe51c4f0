//! Forgetting: destroying the salts that link content to its record. Every proof still holds.
//!
//! ```text
//! plan, on a snapshot ─► destroy and record, in short writes ─► scrub the store's files
//! ```

mod destroy;
mod plan;
mod remains;

use std::sync::Arc;

use peaklog_prover::Hash;
use serde::Serialize;

use crate::{Error, ErrorKind, Log, Result, recorder::RunFilter, sys::blocking};

/// What to forget: all that any of the fields names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Forgetting {
    /// These runs and, of one that starts a series, the rest of that series.
    pub runs: Vec<String>,
    /// The runs that pass this filter. Its `on_behalf_of` also takes single events that name that party.
    pub filter: Option<RunFilter>,
    /// Whether the runs that those spawned, or that carry them on, go too. A party's do in any case, if they pass
    /// the rest of the filter and name no other party.
    pub related: bool,
    /// Every stamp of these digests.
    pub digests: Vec<Hash>,
    /// The stamps at these positions.
    pub entries: Vec<u64>,
    /// For the `forget` event, where it stays readable.
    pub reason: Option<String>,
    /// Whether to pass over what is under a legal hold. Otherwise that makes the whole call fail.
    pub except_held: bool,
    /// Whether only to tell what would be destroyed.
    pub dry_run: bool,
}

/// What was destroyed, or would be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The runs that lost salts.
    pub runs: Vec<String>,
    /// How many of their events lost them.
    pub events: u64,
    /// The positions of the stamps that lost their digest and salt.
    pub entries: Vec<u64>,
    /// The chosen runs that are still open. What they record next gets new salts.
    pub open_runs: Vec<String>,
    /// Runs that were not chosen and have salts, though a chosen one spawned them or they carry one on.
    pub related_runs: Vec<String>,
    /// The runs whose reads name one of the digests. A read is not salted, so it stays readable.
    pub read_by: Vec<String>,
    /// The chosen runs that are kept whole, since a hold covers them or one of their events.
    pub held_runs: Vec<String>,
    /// The positions of the chosen stamps that are kept, since a held run read their digest.
    pub held_entries: Vec<u64>,
    /// The backups that still hold some of it.
    pub backups: Vec<BackupMade>,
    /// The run that has the `forget` event.
    pub recorded_in: Option<String>,
    /// Whether an earlier forgetting had been cut short. Unless this is a dry run, it is now complete.
    pub resumed: bool,
    /// On PostgreSQL: the places that may still hold what was destroyed, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_reach: Vec<String>,
}

/// A backup, as the log remembers it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BackupMade {
    /// Where it was written.
    pub path: String,
    /// When.
    pub made: String,
    /// If it is under way or was killed, the file that holds it until it gets its name.
    pub draft: Option<String>,
}

#[doc(hidden)]
impl Log {
    /// Destroys salts and digests, records that in the day's run, and leaves no copy in the store's files.
    /// Others go on writing meanwhile. If it is cut short, the next call completes it.
    pub async fn forget(&self, what: &Forgetting) -> Result<Forgotten> {
        what.check_reason()?;
        let out_of_reach = self.out_of_reach();
        let _lock = if what.dry_run { None } else { self.lock_for_upkeep().await? };
        let chosen = what.clone();
        let plan = Arc::new(self.store.read(move |db| chosen.plan(db)).await?);
        let planned = Forgotten { out_of_reach, ..plan.outcome.clone() };
        if what.dry_run {
            return Ok(planned);
        }
        // From its first commit until the end of the scrub, the store has a note that the next call and `check` see.
        let recorded_in = self.destroy(&plan, what.reason.as_deref()).await?;
        let has_unknown_remains = plan.has_unknown_remains;
        // A backup may have begun since the plan's snapshot.
        let backups = self.store.read(move |db| plan.backups(db)).await?;
        let store = self.store.clone();
        blocking(move || store.scrub()).await.map_err(|error| {
            error.within("forgotten, but not yet wiped from the files").hint("run the same command again")
        })?;
        if has_unknown_remains {
            let error = Error::damaged("the note of an earlier forget, which was cut short, cannot be read");
            return Err(error
                .within("this is forgotten, but not all else")
                .hint("run that earlier command again"));
        }
        Ok(Forgotten { recorded_in, backups, ..planned })
    }

    fn out_of_reach(&self) -> Vec<String> {
        if !self.store.is_shared() {
            return Vec::new();
        }
        let in_database = [
            "PostgreSQL's files on each server, until VACUUM FULL rewrites the tables salts and entries",
            "PostgreSQL's write-ahead log, and any archive, dump or base backup of the database",
        ];
        let old_copy = self.old_copy().map(|path| format!("{}, which store move left", path.display()));
        in_database.into_iter().map(String::from).chain(old_copy).collect()
    }
}

impl Forgetting {
    /// The party on whose behalf the chosen runs and events were, if the filter names one.
    fn party(&self) -> Option<&str> {
        self.filter.as_ref()?.on_behalf_of.as_deref()
    }

    /// Refuses a reason that holds one of the digests, or the party's name.
    fn check_reason(&self) -> Result<()> {
        let reason = self.reason.as_deref().unwrap_or_default().to_lowercase();
        let digests = self.digests.iter().map(|digest| digest.to_string().split_off(2));
        let mut secrets =
            digests.chain(self.party().map(str::to_lowercase)).filter(|secret| !secret.is_empty());
        if secrets.any(|secret| reason.contains(&secret)) {
            let message = "the reason stays readable for good, and it names what is to be forgotten";
            return Err(ErrorKind::Usage.error("bad_reason", message).hint("give a ticket's number instead"));
        }
        Ok(())
    }
}
