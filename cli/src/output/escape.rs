//! Users' text, made safe for a terminal.

use std::{
    fmt::{Display, Write as _},
    io::{self, Write},
};

use serde::Serialize;

/// Whether a character can move the cursor, start a line or reorder what is shown.
fn misleads(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces each misleading character by what `spell` writes for it.
fn spell_out(text: String, spell: impl Fn(&mut String, char) -> std::fmt::Result) -> String {
    if !text.contains(misleads) {
        return text;
    }
    let mut safe = String::new();
    for c in text.chars() {
        if misleads(c) {
            let _ = spell(&mut safe, c);
        } else {
            safe.push(c);
        }
    }
    safe
}

/// `text` on one line, with control and bidirectional characters spelled out.
pub fn escape(text: impl Display) -> String {
    spell_out(text.to_string(), |safe, c| write!(safe, "{}", c.escape_default()))
}

/// JSON on one line that is safe to show. Such characters occur only inside strings, so its value is unchanged.
pub fn json_text(value: &impl Serialize) -> String {
    json_line(serde_json::to_string(value).expect("results are objects with string keys"))
}

fn json_line(text: String) -> String {
    spell_out(text, |safe, c| write!(safe, "\\u{:04x}", c as u32))
}

/// Passes on lines of JSON, in pieces cut anywhere, as [`json_text`] would write them.
pub struct SafeJson<W> {
    to: W,
    /// The start of a character whose end has not come yet.
    pending: Vec<u8>,
}

impl<W> SafeJson<W> {
    pub fn new(to: W) -> Self {
        Self { to, pending: Vec::new() }
    }
}

impl<W: Write> Write for SafeJson<W> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(piece);
        let unfinished = self.pending.utf8_chunks().last().map_or(0, |last| last.invalid().len());
        let rest = self.pending.split_off(self.pending.len() - unfinished);
        let whole = std::mem::replace(&mut self.pending, rest);
        let lines: Vec<_> =
            String::from_utf8_lossy(&whole).split('\n').map(|line| json_line(line.into())).collect();
        self.to.write_all(lines.join("\n").as_bytes()).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// Stderr, for a logger that writes each record at once. A record stays on one line, as text or as JSON.
pub struct SafeLog;

impl Write for SafeLog {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let line = json_line(String::from_utf8_lossy(record.trim_ascii_end()).into()) + "\n";
        io::stderr().write_all(line.as_bytes()).map(|()| record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_escaped_alike_wherever_it_is_cut() {
        for size in 1..5 {
            let mut safe = SafeJson::new(Vec::new());
            let text = "\"é\u{9b}😀\u{202e}\u{7f}\"\n1\n";
            for piece in text.as_bytes().chunks(size) {
                safe.write_all(piece).unwrap();
            }
            assert_eq!(safe.to, "\"é\\u009b😀\\u202e\\u007f\"\n1\n".as_bytes());
        }
    }
}
