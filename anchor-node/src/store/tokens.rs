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
    })
}

impl Db {
    /// Returns false if the name is taken.
    pub fn add_token(&self, token: &Token, hash: &Hash) -> Result<bool> {
        let sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, NULL) ON CONFLICT (name) DO NOTHING";
        Ok(self.execute(sql, params![token.name, hash.0, Scope::pack(&token.scopes), token.created])? == 1)
    }

    /// Returns false if there is no such token.
    pub fn revoke_token(&self, name: &str, time: &str) -> Result<bool> {
        Ok(self.execute("UPDATE tokens SET revoked = coalesce(revoked, ?) WHERE name = ?", [time, name])?
            == 1)
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.all("SELECT name, scopes, created, revoked FROM tokens ORDER BY name", [], token)
    }

    pub fn live_token(&self, hash: &Hash) -> Result<Option<Token>> {
        self.first(
            "SELECT name, scopes, created, revoked FROM tokens WHERE hash = ? AND revoked IS NULL",
            [hash.0],
            token,
        )
    }
}
