//! Repairing a store, with as little waiting for writers as the damage allows.
//!
//! Each *round* checks the store on a snapshot, which holds up nobody, and chooses a *cure* for what it finds.
//! Some damage hides other damage, so rounds go on until one finds nothing to repair.
//!
//! | Damage | Cure | Writers wait |
//! |---|---|---|
//! | Some rows | Mend just those | For one short write |
//! | An index that differs from its table | Build that table's indexes again | While those are built |
//! | SQLite's pages or schema, or very many rows | Rebuild all that can be derived | Throughout |

use super::{
    Checked, Damage, Remedy,
    walk::{UNSCRUBBED, Walk},
};
use crate::{
    Result,
    log::claimed,
    store::{Db, Flaw, Mend, Stale, Store},
};

/// If damage is left after this many rounds, everything is rebuilt.
const MAX_ROUNDS: usize = 5;
/// More mends than this would not fit into a short write.
pub(super) const MAX_MENDS: usize = 10_000;

enum Cure {
    Mend(Vec<Mend>),
    /// Builds the indexes of these tables again, in SQLite.
    Reindex(Vec<String>),
    /// Makes these indexes again, in PostgreSQL.
    Redefine(Vec<Flaw>),
    Rebuild,
}

/// What came of a cure.
#[derive(Default)]
struct Applied {
    /// Damage that stood in the way. If there is any, nothing was changed.
    obstacles: Vec<Damage>,
    /// The names of the tokens that it revoked.
    revoked: Vec<String>,
}

/// What one round found.
struct Round {
    checked: Checked,
    broken_tables: Vec<Damage>,
    cure: Option<Cure>,
}

impl Round {
    fn check(db: &Db) -> Result<Self> {
        let mut walk = Walk::comparing(db);
        walk.all()?;
        let cure = walk.cure()?;
        Ok(Self { checked: walk.found, broken_tables: walk.broken_tables, cure })
    }
}

impl Walk<'_> {
    /// Chooses the cure for what this walk has found, unless there is none.
    fn cure(&mut self) -> Result<Option<Cure>> {
        if !self.found.damage.iter().any(|damage| damage.remedy == Remedy::Repair) {
            return Ok(None);
        }
        if self.is_misdefined || !self.unsound_tables.is_empty() {
            // What looks like a damaged record may then be a broken index. A rebuild tells them apart, and is
            // undone if it was the record.
            let is_only_indexes =
                !self.is_misdefined && !self.has_damaged_records() && self.db.has_sound_pages()?;
            let tables = std::mem::take(&mut self.unsound_tables);
            return Ok(Some(if is_only_indexes { Cure::Reindex(tables) } else { Cure::Rebuild }));
        }
        if self.has_damaged_records() {
            return Ok(None);
        }
        if !self.flaws.is_empty() {
            return Ok(Some(Cure::Redefine(std::mem::take(&mut self.flaws))));
        }
        if self.lacks_run {
            return self.cure_for_missing_run();
        }
        let mut mends = std::mem::take(&mut self.mends);
        if self.derived.has_wrong_table() {
            let mut again = Walk::comparing(self.db);
            again.derived = self.derived.second_pass();
            again.records()?;
            let Some(differences) = again.derived.differences() else { return Ok(Some(Cure::Rebuild)) };
            mends.extend(differences);
        }
        Ok(Some(if (1..MAX_MENDS).contains(&mends.len()) { Cure::Mend(mends) } else { Cure::Rebuild }))
    }

    /// Capsules find their run by its name, so names are mended first. If none is wrong, the run is lost.
    fn cure_for_missing_run(&mut self) -> Result<Option<Cure>> {
        let names = self.db.name_mends()?;
        if !names.is_empty() {
            return Ok(Some(Cure::Mend(names)));
        }
        for damage in self.found.damage.iter_mut().filter(|damage| damage.table == "runs") {
            damage.remedy = Remedy::Restore;
        }
        Ok(None)
    }
}

/// Checks the store, mends what can be derived, and checks it again. The caller holds the lock `upkeep`.
pub(super) fn repair_store(store: &Store) -> Result<Checked> {
    let mut found: Vec<Damage> = Vec::new();
    let mut broken_tables = Vec::new();
    let mut round = store.inspect(Round::check)?;
    let mut rounds = 1;
    let mut is_stuck = false;
    let mut revoked = Vec::new();
    while let Some(cure) = round.cure.take() {
        let cure = if is_stuck { Cure::Rebuild } else { cure };
        let is_last = matches!(cure, Cure::Rebuild);
        let doubts_tokens =
            !store.is_shared() && round.broken_tables.iter().any(|damage| damage.table == "tokens");
        let applied = cure.apply(store, doubts_tokens)?;
        revoked.extend(applied.revoked);
        let obstacles = applied.obstacles;
        if !obstacles.is_empty() {
            // The obstacles come first, in place of the findings that they repeat.
            let is_repeated = |damage: &Damage| obstacles.iter().any(|other| other.message == damage.message);
            round.checked.damage.retain(|damage| damage.remedy != Remedy::Restore && !is_repeated(damage));
            round.checked.damage.splice(..0, obstacles);
            round.checked.warnings.extend(warning_of_revoked(&revoked));
            return Ok(round.checked);
        }
        let before = std::mem::replace(&mut round, store.inspect(Round::check)?);
        rounds += 1;
        is_stuck = rounds > MAX_ROUNDS || round.checked.damage == before.checked.damage;
        add_new(&mut found, before.checked.damage);
        add_new(&mut broken_tables, before.broken_tables);
        if is_last {
            break;
        }
    }

    let mut checked = round.checked;
    if checked.damage.is_empty() {
        store.scrub()?;
        if store.read_now(Db::last_unscrubbed)?.is_none() {
            checked.warnings.retain(|warning| warning != UNSCRUBBED);
        }
    }
    checked.repaired = found.into_iter().filter(|was| !checked.damage.contains(was)).collect();
    for Damage { table, .. } in broken_tables.iter().filter(|damage| checked.repaired.contains(damage)) {
        let warning = format!(
            "the table {table} differed from an index or a checksum of it, and no hash shows which was right: \
             the table was kept"
        );
        if Store::has_unbound_columns(table)? && !checked.warnings.contains(&warning) {
            checked.warnings.push(warning);
        }
    }
    checked.warnings.extend(warning_of_revoked(&revoked));
    Ok(checked)
}

fn warning_of_revoked(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| {
        format!(
            "these tokens were revoked, since damage may have changed what they allow: {} (peaklog token create \
             NEW --replaces OLD makes another)",
            names.join(", ")
        )
    })
}

fn add_new(known: &mut Vec<Damage>, more: Vec<Damage>) {
    for damage in more {
        if !known.contains(&damage) {
            known.push(damage);
        }
    }
}

impl Cure {
    /// With `doubts_tokens`, the commit that replaces the tokens' twins also revokes those that they do not confirm.
    fn apply(self, store: &Store, doubts_tokens: bool) -> Result<Applied> {
        let mut applied = Applied::default();
        match self {
            Self::Mend(mends) => {
                store.write_alone(|db| mends.iter().try_for_each(|mend| db.mend(mend)).map(|()| true))?;
            }
            Self::Reindex(tables) => store.write_alone(|db| {
                let is_done = db.reindex(&tables)?;
                if is_done && doubts_tokens {
                    applied.revoked = revoke_unconfirmed(store, db)?;
                }
                Ok(is_done)
            })?,
            Self::Redefine(flaws) => store.write_alone(|db| db.redefine(&flaws).map(|()| true))?,
            Self::Rebuild => return rebuild(store, doubts_tokens),
        }
        Ok(applied)
    }
}

/// Revokes the tokens that differed from their twins. `db` has built those anew but not committed, so a second
/// connection still sees the old ones.
fn revoke_unconfirmed(store: &Store, db: &Db) -> Result<Vec<String>> {
    let confirmed = store.inspect(Db::confirmed_tokens)?;
    db.revoke_tokens_except(&confirmed, &claimed(db.now()))
}

/// Writes all derived tables and indexes anew, in one transaction.
fn rebuild(store: &Store, doubts_tokens: bool) -> Result<Applied> {
    let mut obstacles = Vec::new();
    let mut revoked = Vec::new();
    store.write_alone(|db| {
        // PostgreSQL needs no second connection, and would take the lock from one that is unused for long.
        obstacles = if db.is_shared() {
            Walk::rebuild(db, db)?
        } else {
            store.inspect(|reader| Walk::rebuild(db, reader))?
        };
        if obstacles.is_empty() {
            // The old B-trees stay in the file until it is scrubbed.
            db.note_stale(Stale::Anywhere)?;
            if doubts_tokens {
                revoked = revoke_unconfirmed(store, db)?;
            }
        }
        Ok(obstacles.is_empty())
    })?;
    if obstacles.is_empty() {
        store.scrub()?;
    }
    Ok(Applied { obstacles, revoked })
}
