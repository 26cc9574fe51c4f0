//! What a transaction has not sent yet.
//!
//! Rows for the same statement go as one. A savepoint is only a place in the queue until something after it
//! must be sent, so a job that is undone or completed before then costs the database no savepoint.

use std::{collections::HashMap, mem};

use super::{
    sql,
    value::{Statement, Value},
};

enum Waiting {
    /// Rows are never moved past one of these.
    Statement(Statement),
    /// Values for one of the queue's `texts`.
    Row { text: usize, values: Vec<Value> },
}

/// The SQL for some rows, and how many of their first values are the key. With none, no row replaces another.
struct Text {
    sql: String,
    key_length: usize,
}

#[derive(Default)]
pub(super) struct Queue {
    waiting: Vec<Waiting>,
    texts: Vec<Text>,
    /// The open savepoints, outermost first. One that is not sent yet has its place in `waiting`.
    savepoints: Vec<Option<usize>>,
    /// About how much memory the rows take.
    pub bytes: usize,
}

impl Queue {
    pub fn push(&mut self, statement: Statement) {
        self.waiting.push(Waiting::Statement(statement));
    }

    pub fn push_row(&mut self, sql: &str, key_length: usize, values: Vec<Value>) {
        let text = self.texts.iter().position(|text| text.sql == sql).unwrap_or_else(|| {
            self.texts.push(Text { sql: sql.into(), key_length });
            self.texts.len() - 1
        });
        self.bytes += values.iter().map(Value::bytes).sum::<usize>();
        self.waiting.push(Waiting::Row { text, values });
    }

    /// Opens a savepoint, and returns its depth.
    pub fn save(&mut self) -> usize {
        self.savepoints.push(Some(self.waiting.len()));
        self.savepoints.len() - 1
    }

    /// Closes a savepoint, and any that a panic has left open inside it.
    pub fn release(&mut self, depth: usize) {
        if self.savepoints[depth].is_none() {
            self.push(Statement::plain(format!("RELEASE s{depth}")));
        }
        self.savepoints.truncate(depth);
    }

    /// Undoes all since a savepoint. Returns false if there was nothing.
    pub fn roll_back(&mut self, depth: usize) -> bool {
        match self.savepoints[depth] {
            Some(place) => !self.waiting.split_off(place).is_empty(),
            None => {
                self.waiting.clear();
                self.push(Statement::plain(format!("ROLLBACK TO s{depth}")));
                true
            }
        }
    }

    /// Empties the queue.
    pub fn take(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        let mut waiting = mem::take(&mut self.waiting).into_iter();
        let mut taken = 0;
        for (depth, savepoint) in self.savepoints.iter_mut().enumerate() {
            if let Some(place) = savepoint.take() {
                combine(&self.texts, waiting.by_ref().take(place - taken), &mut statements);
                statements.push(Statement::plain(format!("SAVEPOINT s{depth}")));
                taken = place;
            }
        }
        combine(&self.texts, waiting, &mut statements);
        self.texts.clear();
        self.bytes = 0;
        statements
    }
}

fn combine(texts: &[Text], waiting: impl Iterator<Item = Waiting>, statements: &mut Vec<Statement>) {
    let mut rows = vec![Vec::new(); texts.len()];
    for item in waiting {
        match item {
            Waiting::Row { text, values } => rows[text].push(values),
            Waiting::Statement(statement) => {
                write_rows(texts, &mut rows, statements);
                statements.push(statement);
            }
        }
    }
    write_rows(texts, &mut rows, statements);
}

/// Adds one statement for the rows of each text. Inserts come first, since an update may be of a new row.
fn write_rows(texts: &[Text], rows: &mut [Vec<Vec<Value>>], statements: &mut Vec<Statement>) {
    let mut groups: Vec<_> = texts.iter().zip(rows).filter(|(_, rows)| !rows.is_empty()).collect();
    groups.sort_by_key(|(text, _)| text.sql.starts_with("UPDATE"));
    for (text, rows) in groups {
        let mut rows = mem::take(rows);
        if text.key_length > 0 {
            let last_of_each_key: HashMap<_, _> =
                rows.into_iter().map(|row| (row[..text.key_length].to_vec(), row)).collect();
            rows = last_of_each_key.into_values().collect();
        }
        statements.push(sql::for_rows(&text.sql, rows));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INSERT: &str = "INSERT INTO t VALUES (?)";

    /// The first word of each statement, and how many rows it has.
    fn sent(queue: &mut Queue) -> Vec<(String, usize)> {
        let describe = |statement: Statement| {
            let rows = if let Some(Value::Array(rows)) = statement.values.first() { rows.len() } else { 0 };
            (statement.sql.split(' ').next().unwrap().to_owned(), rows)
        };
        queue.take().into_iter().map(describe).collect()
    }

    #[test]
    fn jobs_that_send_nothing_share_one_statement_without_the_rows_of_one_that_failed() {
        let mut queue = Queue::default();
        for job in 0..3 {
            let depth = queue.save();
            queue.push_row("UPDATE t SET a = 1 WHERE id = ?", 1, vec![Value::Integer(7)]);
            queue.push_row(INSERT, 0, vec![Value::Integer(job)]);
            if job == 1 {
                assert!(queue.roll_back(depth));
            }
            queue.release(depth);
        }
        assert_eq!(sent(&mut queue), [("INSERT".into(), 2), ("UPDATE".into(), 1)]);
    }

    #[test]
    fn a_job_that_has_sent_rows_is_undone_in_the_database_and_spares_earlier_jobs() {
        let mut queue = Queue::default();
        queue.push_row(INSERT, 0, vec![Value::Integer(0)]);
        let depth = queue.save();
        queue.push_row(INSERT, 0, vec![Value::Integer(1)]);
        assert_eq!(sent(&mut queue), [("INSERT".into(), 1), ("SAVEPOINT".into(), 0), ("INSERT".into(), 1)]);
        queue.push_row(INSERT, 0, vec![Value::Integer(2)]);
        queue.roll_back(depth);
        queue.release(depth);
        assert_eq!(sent(&mut queue), [("ROLLBACK".into(), 0), ("RELEASE".into(), 0)]);
    }
}
