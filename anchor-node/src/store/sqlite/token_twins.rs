//! Revoking the tokens that damage may have changed. A twin index is the only second copy of a token's scopes
//! and of its revocation, and building the index again makes it agree with whatever the table says.

use std::collections::HashSet;

use rusqlite::params;

use crate::{
    Cause, ErrorKind, Result,
    store::{Db, Row},
};

/// Each twin index of the table, with its columns.
const TWINS: [(&str, &str); 3] = [
    ("tokens_twin", "created, scopes, revoked"),
    ("tokens_origin_twin", "origin, name"),
    ("tokens_replaces_twin", "name, replaces"),
];

impl Db {
    /// The row ids of the tokens that every twin confirms. There are none if a twin cannot be read.
    pub fn confirmed_tokens(&self) -> Result<HashSet<i64>> {
        match self.compare_tokens() {
            // Under a damaged schema a query fails as a mistyped one would.
            Err(error) if error.kind == ErrorKind::Invalid || error.is(Cause::StoreFailed) => {
                Ok(HashSet::new())
            }
            outcome => outcome,
        }
    }

    fn compare_tokens(&self) -> Result<HashSet<i64>> {
        let rows = |sql: String| -> Result<HashSet<(i64, u128)>> {
            let read = |row: &Row| -> Result<(i64, u128)> { Ok((row.get(0)?, row.digest()?)) };
            Ok(self.all(&sql, [], read)?.into_iter().collect())
        };
        let mut confirmed: HashSet<i64> =
            rows("SELECT rowid FROM tokens NOT INDEXED".into())?.into_iter().map(|(id, _)| id).collect();
        for (twin, columns) in TWINS {
            let in_table = rows(format!("SELECT rowid, {columns} FROM tokens NOT INDEXED"))?;
            let in_twin =
                rows(format!("SELECT rowid, {columns} FROM tokens INDEXED BY {twin} ORDER BY {columns}"))?;
            for (id, _) in in_table.difference(&in_twin) {
                confirmed.remove(id);
            }
        }
        Ok(confirmed)
    }

    /// Revokes each live token whose row id is not among `confirmed`, and returns their names. The table's
    /// indexes must be sound.
    pub fn revoke_tokens_except(&self, confirmed: &HashSet<i64>, time: &str) -> Result<Vec<String>> {
        let sql = "SELECT rowid, name FROM tokens WHERE revoked IS NULL ORDER BY name";
        let mut live: Vec<(i64, String)> =
            self.all(sql, [], |row| Ok((row.get(0)?, row.text(1).unwrap_or("(unreadable)").to_owned())))?;
        live.retain(|(id, _)| !confirmed.contains(id));
        for (id, _) in &live {
            self.execute("UPDATE tokens SET revoked = ? WHERE rowid = ?", params![time, id])?;
        }
        Ok(live.into_iter().map(|(_, name)| name).collect())
    }
}
