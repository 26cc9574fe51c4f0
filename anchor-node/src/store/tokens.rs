//! API tokens, stored as hashes.

use peaklog_prover::Hash;
use rusqlite::{Row, params};

use super::Db;
use crate::{Result, Scope, Token};

fn token(row: &Row) -> Result<Token> {
    Ok(Token {
        name: row.get(0)?,
        scopes: Scope::unpack(row.get(1)?),
        created: row.get(2)?,
        revoked: row.get(3)?,
        replaces: row.get(4)?,
    })
}

impl Db {
    /// Returns false if the name is taken.
    pub fn add_token(&self, token: &Token, hash: &Hash) -> Result<bool> {
        let sql = "INSERT INTO tokens (name, hash, scopes, created, replaces) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT (name) DO NOTHING";
        let scopes = Scope::pack(&token.scopes);
        Ok(self.execute(sql, params![token.name, hash.0, scopes, token.created, token.replaces])? == 1)
    }

    /// Returns false if there is no such token.
    pub fn revoke_token(&self, name: &str, time: &str) -> Result<bool> {
        Ok(self.execute("UPDATE tokens SET revoked = coalesce(revoked, ?) WHERE name = ?", [time, name])?
            == 1)
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.all("SELECT name, scopes, created, revoked, replaces FROM tokens ORDER BY name", [], token)
    }

    /// The token of this name, revoked or not.
    pub fn token(&self, name: &str) -> Result<Option<Token>> {
        self.first(
            "SELECT name, scopes, created, revoked, replaces FROM tokens WHERE name = ?",
            [name],
            token,
        )
    }

    /// The token that `name` replaces, the one that that replaces, and so on.
    pub fn replaced_tokens(&self, name: &str) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE replaced (name) AS (
                       SELECT replaces FROM tokens WHERE name = ?
                       UNION SELECT replaces FROM tokens JOIN replaced USING (name))
                   SELECT name FROM replaced WHERE name IS NOT NULL";
        self.all(sql, [name], |row| Ok(row.get(0)?))
    }

    pub fn live_token(&self, hash: &Hash) -> Result<Option<Token>> {
        self.first(
            "SELECT name, scopes, created, revoked, replaces FROM tokens WHERE hash = ? AND revoked IS NULL",
            [hash.0],
            token,
        )
    }
}
