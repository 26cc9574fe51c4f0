//! Rows as a check reads them. A column may hold anything, so a wrong value is reported and is no error.

use std::collections::HashSet;

use peaklog_prover::{Hash, Hex, Json, RunState};
use rusqlite::{params, types::ValueRef};

use super::mends::{Mend, RunColumn};
use crate::{
    Error, Result,
    store::{
        Db, Row, TreeId,
        row::hash_of_values,
        runs::{NewRead, Opener, salts_checksum},
    },
};

/// A row of `entries`. A column of the wrong type or length counts as absent.
pub(crate) struct EntryRow<'a> {
    pub position: i64,
    pub kind: Option<u8>,
    pub commitment: Option<Hash>,
    pub digest: Option<Hash>,
    pub salt: Option<Hash>,
    pub nonce: Option<Hash>,
    pub envelope: Option<&'a str>,
    /// Whether the digest, the salt, the nonce or the envelope is there but of the wrong type or length.
    pub is_mistyped: bool,
}

/// A row of `events`.
pub(crate) struct EventRow<'a> {
    pub id: i64,
    pub seq: Option<u64>,
    pub leaf: Option<Hash>,
    pub text: Option<&'a str>,
    /// Its salts and their checksum.
    salts: Option<(Option<&'a str>, ValueRef<'a>)>,
}

/// The columns of `runs` that follow from its events and capsules.
pub(crate) struct RunFacts {
    pub name: String,
    pub state: RunState,
    pub count: u64,
    pub head: Hash,
    pub covered: u64,
    pub manifest: Option<Hash>,
    pub reason: Option<String>,
    pub opener: Opener,
}

fn hash(row: &Row, column: usize) -> Option<Hash> {
    row.get_ref(column).ok()?.as_blob().ok()?.try_into().ok().map(Hex)
}

impl EventRow<'_> {
    /// Whether its salts, if it has any, are those that were stored with this leaf.
    pub fn salts_are_sound(&self, leaf: &Hash) -> Option<bool> {
        let (salts, checksum) = self.salts?;
        let Some(salts) = salts else { return Some(false) };
        Some(checksum == ValueRef::Integer(salts_checksum(leaf, salts).into()))
    }
}

impl Db {
    pub fn each_entry(&self, mut visit: impl FnMut(EntryRow) -> Result<()>) -> Result<()> {
        let sql =
            "SELECT position, kind, commitment, digest, salt, envelope, nonce FROM entries ORDER BY position";
        self.each(sql, [], |row| {
            let digest = hash(row, 3);
            let salt = hash(row, 4);
            let envelope = row.text(5);
            let nonce = hash(row, 6);
            let is_filled = |column: usize| row.get_ref(column) != Ok(ValueRef::Null);
            let is_mistyped = (digest.is_none() && is_filled(3))
                || (salt.is_none() && is_filled(4))
                || (envelope.is_none() && is_filled(5))
                || (nonce.is_none() && is_filled(6));
            visit(EntryRow {
                position: row.get(0)?,
                kind: row.get(1).ok(),
                commitment: hash(row, 2),
                digest,
                salt,
                nonce,
                envelope,
                is_mistyped,
            })
        })
    }

    pub(super) fn mend_commitment(&self, position: u64, commitment: &Hash) -> Result<()> {
        let sql = "UPDATE entries SET commitment = ? WHERE position = ?";
        self.execute(sql, params![commitment.0, position])?;
        Ok(())
    }

    /// A tile of the log's tree, or nothing if it is missing or holds no list of hashes.
    pub fn stored_tile(&self, level: u64, number: u64) -> Result<Vec<Hash>> {
        let sql = "SELECT hashes FROM tiles WHERE tree = 0 AND level = ? AND number = ?";
        let tile = self.first(sql, [level, number], |row| {
            Ok(match row.get_ref(0)?.as_blob().map(<[u8]>::as_chunks) {
                Ok((hashes, [])) => hashes.iter().copied().map(Hex).collect(),
                _ => Vec::new(),
            })
        });
        Ok(tile?.unwrap_or_default())
    }

    pub fn run_id(&self, name: &str) -> Result<Option<TreeId>> {
        self.first("SELECT id FROM runs WHERE name = ?", [name], |row| Ok(TreeId(row.get(0)?)))
    }

    /// Gives `visit` each run's id, the id of its series' first run, and the count and head that it claims.
    pub fn each_run(
        &self,
        mut visit: impl FnMut(TreeId, TreeId, Option<u64>, Option<Hash>) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT id, coalesce((SELECT id FROM runs WHERE name = r.series), id), count, head
                   FROM runs r ORDER BY id";
        self.each(sql, [], |row| {
            visit(TreeId(row.get(0)?), TreeId(row.get(1)?), row.get(2).ok(), hash(row, 3))
        })
    }

    /// What would give a run's row these facts. It is nothing if the row has them.
    pub fn run_mends(&self, run: TreeId, facts: &RunFacts) -> Result<Vec<Mend>> {
        let RunFacts { name, state, count, head, covered, manifest, reason, opener } = facts;
        let state = state.to_string();
        let wanted: [(&'static str, ValueRef); 11] = [
            ("name", name.as_str().into()),
            ("state", state.as_str().into()),
            ("count", ValueRef::Integer(count.cast_signed())),
            ("head", head.0.as_slice().into()),
            ("covered", ValueRef::Integer(covered.cast_signed())),
            ("manifest", manifest.as_ref().map(|leaf| leaf.0.as_slice()).into()),
            ("reason", reason.as_deref().into()),
            ("principal", opener.principal.as_deref().into()),
            ("on_behalf_of", opener.on_behalf_of.as_deref().into()),
            ("parent_run", opener.parent_run.as_deref().into()),
            ("continues", opener.continues.as_deref().into()),
        ];
        let sql = format!("SELECT {} FROM runs WHERE id = ?", wanted.map(|(column, _)| column).join(", "));
        let mends = self.first(&sql, [run.0], |row| {
            let mut mends = Vec::new();
            for ((column, right), stored) in wanted.into_iter().zip(row.values()?) {
                if stored != right && hash_of_values(&[stored]) != hash_of_values(&[right]) {
                    let wrong = stored.into();
                    mends.push(Mend::RunColumn(RunColumn { run, column, wrong, right: right.into() }));
                }
            }
            Ok(mends)
        })?;
        mends.ok_or_else(|| Error::damaged("a run's row cannot be found"))
    }

    /// What would give each run the name that its first event has, unless that is taken.
    pub fn name_mends(&self) -> Result<Vec<Mend>> {
        let mut mends = Vec::new();
        let mut given = HashSet::new();
        self.each(
            "SELECT runs.id, name, event FROM runs JOIN events ON run = runs.id AND seq = 0",
            [],
            |row| {
                let opening = row.text(2).and_then(|text| Json::parse(text.as_bytes()).ok());
                if let Some(name) = opening.as_ref().and_then(|opening| opening.text("run"))
                    && row.text(1) != Some(name)
                    && self.run_id(name)?.is_none()
                    && given.insert(name.to_owned())
                {
                    let run = TreeId(row.get(0)?);
                    let wrong = row.get_ref(1)?.into();
                    let right = ValueRef::from(name).into();
                    mends.push(Mend::RunColumn(RunColumn { run, column: "name", wrong, right }));
                }
                Ok(())
            },
        )?;
        Ok(mends)
    }

    /// The count and position of each of a run's capsules, in the log's order.
    pub fn capsules_of(&self, run: TreeId) -> Result<Vec<(u64, u64)>> {
        let sql = "SELECT count, position FROM capsules WHERE run = ? ORDER BY position";
        self.all(sql, [run.0], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn each_event(&self, run: TreeId, mut visit: impl FnMut(EventRow) -> Result<()>) -> Result<()> {
        let sql = "SELECT id, seq, leaf, e.event, salts IS NOT NULL, salts, checksum
                   FROM events e LEFT JOIN salts s ON s.event = e.id WHERE run = ? ORDER BY seq";
        self.each(sql, [run.0], |row| {
            let has_salts: bool = row.get(4)?;
            let salts = if has_salts { Some((row.text(5), row.get_ref(6)?)) } else { None };
            visit(EventRow {
                id: row.get(0)?,
                seq: row.get(1).ok(),
                leaf: hash(row, 2),
                text: row.text(3),
                salts,
            })
        })
    }

    pub(super) fn mend_leaf(&self, event: i64, leaf: &Hash) -> Result<()> {
        self.execute("UPDATE events SET leaf = ? WHERE id = ?", params![leaf.0, event])?;
        Ok(())
    }

    /// How many events there are, and how many have salts.
    pub fn event_rows(&self) -> Result<(u64, u64)> {
        Ok((
            self.number("SELECT count(*) FROM events", [])?,
            self.number("SELECT count(salts) FROM salts", [])?,
        ))
    }

    /// How many of the reads that no manifest lists yet are not what `prepare` makes of their text, or
    /// belong to no run that awaits a manifest.
    pub fn unsound_unlisted_reads(&self, prepare: impl Fn(&str) -> Option<NewRead>) -> Result<u64> {
        let sql =
            "SELECT read, fingerprint, path, commit_name, digest, (SELECT unlisted FROM runs WHERE id = run)
                   FROM reads WHERE listed = 0";
        let mut unsound = 0;
        self.each(sql, [], |row| {
            let sound = row.text(0).and_then(&prepare).is_some_and(|read| {
                let wanted = [
                    read.text.as_str().into(),
                    read.fingerprint.0.as_slice().into(),
                    read.path.as_str().into(),
                    read.commit.as_deref().into(),
                    read.digest.as_deref().into(),
                    ValueRef::Integer(1),
                ];
                row.digest() == Ok(hash_of_values(&wanted))
            });
            if !sound {
                unsound += 1;
            }
            Ok(())
        })?;
        Ok(unsound)
    }
}
