//! The tables and indexes that `schema.sql` defines, in a form that can be compared with the server's catalog.

use alloy::hex;

pub(super) const SCHEMA: &str = include_str!("schema.sql");

pub(super) struct Table {
    pub name: &'static str,
    /// As `name type, name type NOT NULL, …`.
    pub columns: String,
}

pub(super) struct Index {
    pub table: &'static str,
    pub is_unique: bool,
    /// Its columns or expressions, without the parentheses around them.
    pub keys: &'static str,
    pub condition: Option<&'static str>,
    /// The statements that make it.
    pub creation: String,
}

#[derive(Default)]
pub(super) struct Definitions {
    pub tables: Vec<Table>,
    pub indexes: Vec<Index>,
}

impl Definitions {
    /// Reads `schema.sql`, which has one column, constraint or index on each line.
    pub fn of_schema() -> Self {
        let mut all = Self::default();
        for line in SCHEMA.lines() {
            if let Some(rest) = line.strip_prefix("CREATE TABLE ") {
                all.tables.push(Table { name: rest.trim_end_matches(" ("), columns: String::new() });
            } else if line.starts_with("    ") {
                all.add_to_table(line.split("--").next().unwrap_or(line).trim().trim_end_matches(','));
            } else {
                all.indexes.extend(Index::named(line));
            }
        }
        all
    }

    /// Adds a column or a constraint to the last table.
    fn add_to_table(&mut self, line: &'static str) {
        let Some(table) = self.tables.last_mut() else { return };
        let constraint = ["PRIMARY KEY", "UNIQUE"].into_iter().find(|constraint| line.contains(constraint));
        let keys = match constraint.and_then(|constraint| line.strip_prefix(constraint)) {
            Some(keys) => keys.trim_matches([' ', '(', ')']),
            None => {
                let mut words = line.split_whitespace();
                let Some((name, kind)) = words.next().zip(words.next()) else { return };
                let is_required =
                    ["NOT NULL", "PRIMARY KEY", "IDENTITY"].iter().any(|words| line.contains(words));
                let separator = if table.columns.is_empty() { "" } else { ", " };
                let ending = if is_required { " NOT NULL" } else { "" };
                table.columns += &format!("{separator}{name} {kind}{ending}");
                name
            }
        };
        if let Some(constraint) = constraint {
            let creation = format!("ALTER TABLE {} ADD {constraint} ({keys})", table.name);
            self.indexes.push(Index { table: table.name, is_unique: true, keys, condition: None, creation });
        }
    }
}

impl Index {
    /// The index that this line creates, if it creates one.
    fn named(line: &'static str) -> Option<Self> {
        let (kind, rest) = line.strip_prefix("CREATE ")?.split_once("INDEX ")?;
        let (name, rest) = rest.trim_end_matches(';').split_once(" ON ")?;
        let (table, rest) = rest.split_once(" (")?;
        let (keys, condition) =
            rest.split_once(" WHERE ").map_or((rest, None), |(keys, condition)| (keys, Some(condition)));
        let creation = format!("DROP INDEX IF EXISTS {name}; {line}");
        Some(Self { table, is_unique: !kind.is_empty(), keys: keys.strip_suffix(')')?, condition, creation })
    }

    /// Its keys and its condition, as text.
    pub fn describe(&self) -> String {
        let condition = self.condition.map(|condition| format!(" WHERE {condition}"));
        format!("({}){}", self.keys, condition.unwrap_or_default())
    }

    /// Whether `printed`, which is what `pg_get_indexdef` gives, has these keys and this condition.
    pub fn is_printed_as(&self, printed: &str) -> bool {
        printed.split_once(" USING btree ").is_some_and(|(_, rest)| plain(rest) == plain(&self.describe()))
    }
}

/// An expression without all that PostgreSQL spells in its own way: parentheses, quotes, casts and bytes.
fn plain(expression: &str) -> String {
    let decode = |piece: &str| {
        let bytes = piece.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok());
        bytes.map_or(piece.into(), |bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let decoded: String = expression.split('\'').map(decode).collect();
    decoded.replace("::bytea", "").replace("!=", "<>").replace([' ', '(', ')', '"'], "")
}
