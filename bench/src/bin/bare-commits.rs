//! `bare-commits DATABASE COUNT` stores rows of 400 bytes in SQLite, each in its own commit and as durably
//! as Peaklog does. It is a program of its own so that it starts as fast as one can.

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let argument = |at| std::env::args().nth(at).context("usage: bare-commits DATABASE COUNT");
    let db = rusqlite::Connection::open(argument(1)?)?;
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         CREATE TABLE IF NOT EXISTS events (event TEXT)",
    )?;
    let (mut insert, row) = (db.prepare("INSERT INTO events VALUES (?)")?, "x".repeat(400));
    for _ in 0..argument(2)?.parse::<usize>()? {
        insert.execute([&row])?;
    }
    Ok(())
}
