//! Moving a log from one store to the other.
//!
//! At no moment can both copies record. A move that is cut short may leave neither able to, and running it
//! again completes it.
//!
//! ```text
//! to PostgreSQL   lock SQLite ─► copy, as "arriving" ─► store.toml ─► SQLite is "moved" ─► the copy is "live"
//! to SQLite       name the move in store.toml ─► PostgreSQL has "left" ─► copy ─► empty it ─► remove store.toml
//! ```
//!
//! The old copy holds salts that `forget` cannot reach, so it goes once the new one is compared and durable.
//! After a move to PostgreSQL the caller removes it, when it has read from the new one.

use std::path::Path;

use super::{
    BackupFiles, Db, Store, StoreKind,
    copy::copy_rows,
    postgres::{Database, Mode, Place, State, StoreSecret},
    sqlite,
};
use crate::{
    Error, ErrorKind, Result,
    sys::{fs::sync_parent, random::Random},
};

pub(super) fn cut_short() -> Error {
    let message = "this log is being moved to another store, or that move was cut short";
    ErrorKind::Unavailable.error("store_moving", message).hint("peaklog store move completes it")
}

pub(super) fn moved_to(store: &str) -> Error {
    let message = format!("this copy of the log takes no requests, since the log has moved to {store}");
    let hint = "use the folder in which peaklog store move ran, and start its node again";
    ErrorKind::Unavailable.error("store_moved", message).hint(hint)
}

impl Store {
    /// The store to which the log in `dir` would move: the other one, or that of a move which was cut short.
    pub fn destination_in(dir: &Path) -> Result<StoreKind> {
        let Some(place) = Place::load(dir)? else { return Ok(StoreKind::Postgres) };
        let path = Self::path_in(dir);
        let is_arriving = match Database::at(dir, place)?.listed()?.map(|listed| listed.state) {
            Some(State::Arriving) => true,
            Some(State::Live) => path.exists() && sqlite::is_moved(&path)?,
            _ => false,
        };
        Ok(if is_arriving { StoreKind::Postgres } else { StoreKind::Sqlite })
    }

    /// Moves the log in `dir` to PostgreSQL, unless it is there. `hub_dir` is given for a tenant. `secrets`
    /// gives what is to be wrapped, and is asked while no other process can write.
    pub fn move_to_postgres(
        dir: &Path,
        hub_dir: Option<&Path>,
        secrets: impl FnOnce(&Db) -> Result<BackupFiles>,
    ) -> Result<()> {
        let path = Self::path_in(dir);
        if path.exists() && !sqlite::is_moved(&path)? {
            if Place::load(dir)?.is_some() && Self::destination_in(dir)? == StoreKind::Sqlite {
                return Err(cut_short());
            }
            Self::open(&path)?.write_alone(|old| {
                let place = Place::of_new(old.origin()?, hub_dir)?;
                Place::remove_from(dir)?;
                let database = Database::at(dir, place)?;
                database.expect_vacant()?;
                let secrets = secrets(old)?;
                StoreSecret::provide_in(hub_dir.unwrap_or(dir))?;
                database.create(State::Arriving, |new| {
                    copy_rows(old, new)?;
                    secrets.iter().try_for_each(|(name, secret)| new.put_secret(name, secret))
                })?;
                database.place.save(dir)?;
                // The commit point.
                old.mark_as_moved()?;
                Ok(true)
            })?;
        }
        let place = Place::load(dir)?.ok_or_else(|| moved_to("PostgreSQL"))?;
        let database = Database::at(dir, place)?;
        if database.listed()?.is_some_and(|listed| listed.state == State::Arriving) {
            database.set_state(Mode::Unchecked, State::Live)?;
        }
        Ok(())
    }

    /// Moves the log in `dir` to SQLite, unless it is there. `keep` must write the secrets into the folder.
    pub fn move_to_sqlite(dir: &Path, keep: impl FnOnce(&Db) -> Result<()>) -> Result<()> {
        let Some(mut place) = Place::load(dir)? else { return Ok(()) };
        let listed = Database::at(dir, place.clone())?.listed()?;
        let has_left_for_here =
            |name| listed.as_ref().is_some_and(|listed| listed.leaving.as_ref() == Some(name));
        let path = Self::path_in(dir);
        // A move is named only once the folder has no file, so one that is there is an earlier try's whole copy.
        let has_left = listed.as_ref().is_some_and(|listed| listed.state == State::Left);
        let is_copied = has_left && place.leaving.is_some() && path.exists();
        if !is_copied && !place.leaving.as_ref().is_some_and(has_left_for_here) {
            // This refuses a copy that is not live, so no second folder can complete the same move.
            Database::at(dir, place.clone())?.begin(Mode::Read)?.expect_store_secret()?;
            Self::remove_old_copy_in(dir)?;
            place.leaving = Some(Random::new()?.bytes::<16>().to_string());
            place.save(dir)?;
            // The commit point.
            Database::at(dir, place.clone())?.set_state(Mode::Write, State::Left)?;
        }
        let database = Database::at(dir, place)?;
        if !is_copied {
            let old = database.begin(Mode::Unchecked)?;
            keep(&old)?;
            Self::build_in(dir, |new| copy_rows(&old, new))?;
        }
        // An earlier try may have been killed before it synced the file's name.
        sync_parent(&path).map_err(|error| Error::io(&path, &error))?;
        Self::remove_drafts_in(dir)?;
        database.empty().map_err(|error| {
            error.within("copied, but the database's copy was not emptied").hint("run the same command again")
        })?;
        Place::remove_from(dir)
    }
}
