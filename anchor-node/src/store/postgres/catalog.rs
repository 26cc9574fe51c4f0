//! Comparing a log's tables and indexes in the database with what they should be. Further ones that an
//! administrator has added are left alone.

use std::collections::HashMap;

use super::definitions::{Definitions, Index, SCHEMA};
use crate::{Result, store::Db};

const IN_SCHEMA: &str = "relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())";

/// A table or an index that is not as it should be.
pub(crate) struct Flaw {
    pub message: String,
    /// The statements that mend it. A table has none.
    cure: Option<String>,
}

impl Flaw {
    pub fn can_be_mended(&self) -> bool {
        self.cure.is_some()
    }
}

/// An index as the catalog lists it.
struct Listed {
    table: String,
    /// As SQL names it.
    name: String,
    is_unique: bool,
    is_in_use: bool,
    definition: String,
}

impl Db {
    /// The flaws of the tables, or else those of the indexes.
    pub fn flaws(&self) -> Result<Vec<Flaw>> {
        let wanted = Definitions::of_schema();
        let mut flaws = self.flaws_of_tables(&wanted)?;
        if !flaws.is_empty() {
            return Ok(flaws);
        }
        if self.number("SELECT to_regprocedure('instr(bytea, bytea)') IS NULL", [])? == 1 {
            let cure =
                SCHEMA.lines().find(|line| line.starts_with("CREATE FUNCTION instr")).map(String::from);
            flaws.push(Flaw { message: "the function instr is missing".into(), cure });
        }
        let listed = self.listed_indexes()?;
        let mut present = Vec::new();
        for index in &wanted.indexes {
            let is_it = |found: &&Listed| {
                found.table == index.table
                    && found.is_unique == index.is_unique
                    && index.is_printed_as(&found.definition)
            };
            match listed.iter().find(is_it) {
                Some(found) => present.push((index, found)),
                None => {
                    let message = format!(
                        "the index of {} on {} is missing or wrongly defined",
                        index.table,
                        index.describe()
                    );
                    flaws.push(Flaw { message, cure: Some(index.creation.clone()) });
                }
            }
        }
        let counts = self.count_both_ways(&present.iter().map(|(index, _)| *index).collect::<Vec<_>>())?;
        for ((_, found), (in_index, in_table)) in present.into_iter().zip(counts) {
            let message = if !found.is_in_use {
                format!("the index {} is marked as invalid", found.name)
            } else if in_index != in_table {
                format!("the index {} leads to {in_index} of {in_table} rows", found.name)
            } else {
                continue;
            };
            flaws.push(Flaw { message, cure: Some(format!("REINDEX INDEX {}", found.name)) });
        }
        Ok(flaws)
    }

    /// Mends those of the flaws that can be.
    pub fn redefine(&self, flaws: &[Flaw]) -> Result<()> {
        let cures: Vec<&str> = flaws.iter().filter_map(|flaw| flaw.cure.as_deref()).collect();
        self.session().map_or(Ok(()), |session| session.run_script(cures.join(";")))
    }

    fn flaws_of_tables(&self, wanted: &Definitions) -> Result<Vec<Flaw>> {
        // An unlogged table loses its rows in a crash, so it does not count.
        let sql = format!(
            "SELECT convert_to(relname, 'UTF8'), convert_to(string_agg(
                 attname || ' ' || format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN ' NOT NULL' ELSE '' END,
                 ', ' ORDER BY attnum), 'UTF8')
             FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
             WHERE {IN_SCHEMA} AND relkind = 'r' AND relpersistence = 'p' GROUP BY relname"
        );
        let found: HashMap<String, String> =
            self.all(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect();
        let wrong = wanted.tables.iter().filter(|table| found.get(table.name) != Some(&table.columns));
        let messages =
            wrong.map(|table| format!("the table {} is missing, unlogged or wrongly defined", table.name));
        Ok(messages.map(|message| Flaw { message, cure: None }).collect())
    }

    fn listed_indexes(&self) -> Result<Vec<Listed>> {
        let sql = format!(
            "SELECT convert_to(relname, 'UTF8'), convert_to(indexrelid::regclass::text, 'UTF8'), indisunique,
                    indisvalid AND indisready, convert_to(pg_get_indexdef(indexrelid), 'UTF8')
             FROM pg_class c JOIN pg_index ON indrelid = c.oid WHERE {IN_SCHEMA}"
        );
        self.all(&sql, [], |row| {
            Ok(Listed {
                table: row.get(0)?,
                name: row.get(1)?,
                is_unique: row.get(2)?,
                is_in_use: row.get(3)?,
                definition: row.get(4)?,
            })
        })
    }

    /// For each index: how many rows are found by walking it, and how many by reading its table.
    fn count_both_ways(&self, indexes: &[&Index]) -> Result<Vec<(u64, u64)>> {
        let rows =
            |index: &Index| format!("FROM {} WHERE {}", index.table, index.condition.unwrap_or("TRUE"));
        let in_order = |index: &&Index| {
            format!(
                "(SELECT count(*) FROM (SELECT {} ORDER BY {} OFFSET 0) AS walked)",
                rows(index),
                index.keys
            )
        };
        let in_any_order = |index: &&Index| format!("(SELECT count(*) {})", rows(index));
        let by_index = self.count_under(
            "SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off",
            indexes.iter().map(in_order).collect(),
        )?;
        let by_table = self.count_under(
            "SET LOCAL enable_seqscan = on; SET LOCAL enable_indexscan = off; SET LOCAL enable_indexonlyscan = off",
            indexes.iter().map(in_any_order).collect(),
        )?;
        Ok(by_index.into_iter().zip(by_table).collect())
    }

    /// Runs queries that each give a count, under settings that steer the planner.
    fn count_under(&self, settings: &str, queries: Vec<String>) -> Result<Vec<u64>> {
        let Some(session) = self.session() else { return Ok(Vec::new()) };
        session.run_script(format!("SAVEPOINT counting; {settings}"))?;
        let counts = self.first(&format!("SELECT {}", queries.join(", ")), [], |row| {
            (0..row.width()).map(|column| Ok(row.get(column)?)).collect()
        })?;
        session.run_script("ROLLBACK TO counting; RELEASE counting".into())?;
        Ok(counts.unwrap_or_default())
    }
}
