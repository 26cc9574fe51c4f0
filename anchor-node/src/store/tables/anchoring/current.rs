//! Which registration is current. The settings name one, but they may be an old copy, so the store has the
//! last word: a log never goes back to a generation that it has left, unless `deploy` says so.

use peaklog_prover::{Hash, Registration};
use rusqlite::params;

use super::{REGISTRATION, Stop, registration};
use crate::{ErrorKind, Result, store::Db};

impl Db {
    /// The current registration on the chain of `at`, if the log has left `at` for that later generation.
    pub fn successor_of(&self, at: Registration, origin: Hash) -> Result<Option<Registration>> {
        let sql = format!("SELECT {REGISTRATION} FROM registrations WHERE chain_id = ?1 AND is_current = 1");
        let current = self.first(&sql, params![at.chain_id], registration)?;
        let Some(current) = current.filter(|current| current.generation > at.generation) else {
            return Ok(None);
        };
        // A generation that the chain has never had came from a slip in the settings, which must be mendable.
        let state = self.anchorer_state(current.log_id(origin))?;
        let is_slip = state.stop == Some(Stop::NotRegistered) && state.writer.is_none();
        Ok((!is_slip && self.is_registered(at.log_id(origin))?).then_some(current))
    }

    /// Makes current the registration that the settings named when they were read, unless the log has left it
    /// since.
    pub fn follow_settings(&self, at: Registration, origin: Hash) -> Result<()> {
        self.expect_not_left(at, origin)?;
        self.make_current(at, origin)
    }

    /// Fails if the log has left `at` for a later generation.
    pub fn expect_not_left(&self, at: Registration, origin: Hash) -> Result<()> {
        let Some(successor) = self.successor_of(at, origin)? else { return Ok(()) };
        let message = format!("the log has meanwhile gone on as generation {}", successor.generation);
        Err(ErrorKind::Unavailable.error("generation_changed", message).hint("run the command again"))
    }
}
