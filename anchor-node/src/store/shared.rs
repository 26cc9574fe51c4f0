//! Making and finding a store in PostgreSQL.

use std::{path::Path, sync::Arc};

use jiff::Timestamp;
use peaklog_prover::Hash;

use super::{
    Db, Source, Store,
    postgres::{Database, Mode, Place, State, StoreSecret},
};
use crate::Result;

impl Store {
    /// Refuses the place that the environment names in PostgreSQL, if it holds a log. A copy of the log
    /// `origin` that is not in use does not count.
    pub fn expect_room_in_database(dir: &Path, origin: Hash) -> Result<()> {
        Database::at(dir, Place::of_log(origin)?)?.expect_vacant()
    }

    /// The database's time, once it is found to have room for a new log. `hub_dir` is given for a tenant.
    pub fn time_for_new_log(dir: &Path, hub_dir: Option<&Path>) -> Result<Timestamp> {
        let database = Database::at(dir, Place::of_new(Hash::ZERO, hub_dir)?)?;
        database.expect_vacant()?;
        Ok(database.begin(Mode::Unchecked)?.now())
    }

    /// Whether it is a tenant's store in PostgreSQL.
    pub fn is_shared_tenant(&self) -> bool {
        matches!(&self.source, Source::Postgres(database) if database.place.is_tenant)
    }

    /// Creates a store in PostgreSQL for the folder `dir`, whole or not at all. `hub_dir` is given for a tenant.
    pub fn create_shared(
        dir: &Path,
        origin: Hash,
        hub_dir: Option<&Path>,
        fill: impl FnOnce(&Db) -> Result<()>,
    ) -> Result<()> {
        if hub_dir.is_none() {
            StoreSecret::provide_in(dir)?;
        }
        Place::remove_from(dir)?;
        let database = Database::at(dir, Place::of_new(origin, hub_dir)?)?;
        database.create(State::Live, fill)?;
        database.place.save(dir)
    }

    /// The origin of the log in the place that the environment names in PostgreSQL, if one is there.
    pub fn origin_in_database(dir: &Path) -> Result<Option<Hash>> {
        Ok(Database::at(dir, Place::of_log(Hash::ZERO)?)?.listed()?.map(|listed| listed.origin))
    }

    /// Makes `dir` a folder of a log that is in PostgreSQL, once that is found to be there and in use.
    pub fn attach(dir: &Path, origin: Hash, hub_dir: Option<&Path>) -> Result<()> {
        let database = Database::at(dir, Place::of_new(origin, hub_dir)?)?;
        Self::of(Source::Postgres(database.clone()), Vec::new()).read_now(Db::origin)?;
        database.place.save(dir)
    }

    /// Opens the store of the folder `dir`, if that is in PostgreSQL.
    pub(super) fn open_shared(dir: &Path) -> Result<Option<Arc<Self>>> {
        let Some(place) = Place::load(dir)? else { return Ok(None) };
        Ok(Some(Self::of(Source::Postgres(Database::at(dir, place)?), Vec::new())))
    }
}
