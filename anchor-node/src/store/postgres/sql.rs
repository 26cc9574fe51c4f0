//! Turning the tables' SQL, which is SQLite's, into PostgreSQL's.
//!
//! | In the text | For PostgreSQL |
//! |---|---|
//! | `?` and `?1` | `$1`, or `NULL` if that is its value, since a null parameter would have no type |
//! | `INDEXED BY name`, `OR FAIL`, and the `CROSS` of `CROSS JOIN` | Nothing: they only steer SQLite |
//! | `/*postgres … */` | What is inside, which SQLite takes for a comment |

use super::value::{Statement, Value};

/// One statement with its values.
pub(super) fn single(sql: &str, values: Vec<Value>) -> Statement {
    let sql = translate(sql, |number| match values.get(number - 1) {
        Some(Value::Null) => "NULL".into(),
        _ => format!("${number}"),
    });
    Statement::new(sql, values)
}

/// One statement that does what `sql` would do for each of `rows`. It sends an array for each parameter.
pub(super) fn for_rows(sql: &str, rows: Vec<Vec<Value>>) -> Statement {
    let mut columns = vec![Vec::with_capacity(rows.len()); rows.first().map_or(0, Vec::len)];
    for row in rows {
        for (column, value) in columns.iter_mut().zip(row) {
            column.push(value);
        }
    }
    let is_null: Vec<bool> =
        columns.iter().map(|column| column.iter().all(|value| *value == Value::Null)).collect();
    let sql = translate(sql, |number| match is_null.get(number - 1) {
        Some(true) => "NULL".into(),
        _ => format!("given.c{number}"),
    });
    let list =
        |prefix: &str| (1..=columns.len()).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(", ");
    let given = format!("FROM unnest({}) AS given ({})", list("$"), list("c"));
    let sql = match sql.split_once("VALUES (").and_then(|(start, rest)| Some((start, rest.split_once(')')?)))
    {
        Some((start, (values, end))) => format!("{start}SELECT {values} {given}{end}"),
        None => sql.replacen("WHERE", &format!("{given} WHERE"), 1),
    };
    Statement::new(sql, columns.into_iter().map(Value::Array).collect())
}

/// The query, made to stop after one row. SQLite does that by itself, since its rows are read one by one.
pub(super) fn first_only(sql: &str) -> String {
    let outermost_end = sql.rsplit(')').next().unwrap_or(sql);
    let is_limited = written_table(sql).is_some() || outermost_end.contains("LIMIT");
    if is_limited { sql.into() } else { format!("{sql} LIMIT 1") }
}

/// The table that a statement writes to, if it writes.
pub(super) fn written_table(sql: &str) -> Option<&str> {
    let mut words = sql.split_whitespace();
    match words.next()? {
        "UPDATE" => words.next(),
        "INSERT" | "DELETE" => words.skip_while(|word| !matches!(*word, "INTO" | "FROM")).nth(1),
        _ => None,
    }
}

/// `parameter` gives the text for a parameter, by its number.
fn translate(sql: &str, parameter: impl Fn(usize) -> String) -> String {
    let mut sql =
        sql.replace("/*postgres", "").replace("*/", "").replace("CROSS JOIN", "JOIN").replace("OR FAIL", "");
    while let Some((before, rest)) = sql.split_once("INDEXED BY ") {
        sql = format!("{before}{}", rest.trim_start_matches(|c: char| !c.is_whitespace()));
    }
    // No text of ours has a question mark in a string.
    let mut pieces = sql.split('?');
    let mut translated = pieces.next().unwrap_or_default().to_owned();
    let mut highest = 0;
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()].parse().unwrap_or(highest + 1);
        highest = highest.max(number);
        translated += &parameter(number);
        translated += rest;
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_numbered_as_sqlite_numbers_them() {
        let values = vec![Value::Integer(1), Value::Null, Value::Integer(3)];
        let sql = "SELECT a FROM t INDEXED BY i WHERE b = ?2 AND c = ? /*postgres AND d = ?1*/";
        assert_eq!(single(sql, values).sql, "SELECT a FROM t  WHERE b = NULL AND c = $3  AND d = $1");
    }

    #[test]
    fn many_rows_become_one_statement() {
        let rows = || vec![vec![Value::Integer(1), Value::Null], vec![Value::Integer(2), Value::Null]];
        assert_eq!(
            for_rows("INSERT INTO t VALUES (?, ?) ON CONFLICT DO NOTHING", rows()).sql,
            "INSERT INTO t SELECT given.c1, NULL FROM unnest($1, $2) AS given (c1, c2) ON CONFLICT DO NOTHING"
        );
        assert_eq!(
            for_rows("UPDATE t SET a = ?2 WHERE id = ?1", rows()).sql,
            "UPDATE t SET a = NULL FROM unnest($1, $2) AS given (c1, c2) WHERE id = given.c1"
        );
    }
}
