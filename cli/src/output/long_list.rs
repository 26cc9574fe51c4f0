//! A result that may have millions of items. They wait outside memory until the last has come, since the widths
//! of the columns depend on all of them, and a failure must leave no half of a JSON document.

use std::{
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    path::Path,
    sync::atomic::Ordering,
};

use peaklog_node::{
    Error, Result,
    sys::fs::{Scratch, scratch},
};
use serde::Serialize;

use super::{
    Output, SCHEMA_VERSION, STDOUT_TAKEN,
    escape::{escape, json_text},
    print,
};

/// About how much is written to stdout at once.
const PIECE_BYTES: usize = 64 << 10;
/// Stands between the cells of a waiting row. No escaped text has one.
const SEPARATOR: &str = "\t";

/// A table or, under `--json`, an object with one list. It looks as [`Output::table`] would make it, provided
/// that only the last column has characters that are not one cell wide.
pub struct LongList<const COLUMNS: usize> {
    out: Output,
    /// One line for each row or item.
    waiting: BufWriter<Scratch>,
    widths: [usize; COLUMNS],
}

fn scratch_failed(error: io::Error) -> Error {
    Error::io(Path::new("a temporary file"), &error)
}

impl<const COLUMNS: usize> LongList<COLUMNS> {
    pub fn new(out: Output, header: [&str; COLUMNS]) -> Result<Self> {
        let mut list = Self { out, waiting: BufWriter::new(scratch()), widths: [0; COLUMNS] };
        if !out.json {
            list.push_row(header.map(String::from))?;
        }
        Ok(list)
    }

    /// Adds an item, whose row has these `cells`.
    pub fn push<T: Serialize>(&mut self, item: T, cells: impl FnOnce(T) -> [String; COLUMNS]) -> Result<()> {
        if self.out.json { self.push_line(&json_text(&item)) } else { self.push_row(cells(item)) }
    }

    /// Prints it all. In JSON, the list is the member `name`.
    pub fn print(self, name: &str) -> Result<()> {
        let Self { out, waiting, widths } = self;
        let mut file = waiting.into_inner().map_err(|error| scratch_failed(error.into_error()))?;
        file.rewind().map_err(scratch_failed)?;
        let mut piece = String::new();
        if out.json {
            STDOUT_TAKEN.store(true, Ordering::Relaxed);
            piece = format!(r#"{{"schema_version":{SCHEMA_VERSION},"{name}":["#);
        }
        for (position, line) in BufReader::new(file).lines().enumerate() {
            let line = line.map_err(scratch_failed)?;
            if out.json {
                piece.extend((position > 0).then_some(','));
                piece += &line;
            } else {
                let cells = line.split(SEPARATOR).zip(widths);
                let row: String = cells.map(|(cell, width)| padded(cell, width + 2)).collect();
                piece += row.trim_end();
                piece.push('\n');
            }
            if piece.len() >= PIECE_BYTES {
                print(std::mem::take(&mut piece));
            }
        }
        print(if out.json { piece + "]}\n" } else { piece });
        Ok(())
    }

    fn push_row(&mut self, cells: [String; COLUMNS]) -> Result<()> {
        let cells = cells.map(escape);
        // The last column is not padded, however long its longest cell is.
        for (width, cell) in self.widths.iter_mut().zip(&cells).take(COLUMNS - 1) {
            *width = cell.chars().count().max(*width);
        }
        self.push_line(&cells.join(SEPARATOR))
    }

    fn push_line(&mut self, line: &str) -> Result<()> {
        writeln!(self.waiting, "{line}").map_err(scratch_failed)
    }
}

fn padded(cell: &str, width: usize) -> String {
    cell.to_owned() + &" ".repeat(width.saturating_sub(cell.chars().count()))
}
