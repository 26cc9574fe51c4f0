//! RFC 8259, less whatever RFC 8785 would silently change.

use super::{Json, Number, Object, canonical};
use crate::{Code, Fault};

/// Reads `text`, which starts after `indent` characters on `first_line` of its file, as one value.
pub(super) fn parse(text: &str, max_depth: usize, first_line: u64, indent: usize) -> Result<Json, Fault> {
    let mut parser = Parser { text, at: 0, levels_left: max_depth };
    parser.document().map_err(|Refusal { at, why }| {
        let before = &text[..text.floor_char_boundary(at)];
        let line = first_line + before.matches('\n').count() as u64;
        let indent = if line == first_line { indent } else { 0 };
        let column = 1 + indent + before.rsplit('\n').next().unwrap_or_default().chars().count();
        Code::Malformed.because(format!("line {line}, column {column}: {why}"))
    })
}

struct Refusal {
    at: usize,
    why: String,
}

type Parsed<T> = Result<T, Refusal>;

fn refuse<T>(at: usize, why: impl Into<String>) -> Parsed<T> {
    Err(Refusal { at, why: why.into() })
}

/// The start of a culprit that may be megabytes long.
fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    levels_left: usize,
}

impl Parser<'_> {
    fn document(&mut self) -> Parsed<Json> {
        let value = self.value()?;
        self.skip_space();
        match self.peek() {
            None => Ok(value),
            Some(_) => refuse(self.at, "more follows the end of the JSON document"),
        }
    }

    fn value(&mut self) -> Parsed<Json> {
        self.skip_space();
        match self.peek() {
            Some(b'{') => self.object(),
            Some(b'[') => self.sequence(b']', Self::value).map(Json::Array),
            Some(b'"') => self.string().map(Json::String),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ if self.take_word("true") => Ok(Json::Bool(true)),
            _ if self.take_word("false") => Ok(Json::Bool(false)),
            _ if self.take_word("null") => Ok(Json::Null),
            _ => self.expected("a JSON value"),
        }
    }

    fn sequence<T>(&mut self, close: u8, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.levels_left == 0 {
            return refuse(self.at, format!("nested deeper than the limit of {} levels", super::MAX_DEPTH));
        }
        self.levels_left -= 1;
        self.at += 1;
        self.skip_space();
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(b',') {
                return self.expected(&format!("',' or '{}'", char::from(close)));
            }
            items.push(item(self)?);
            self.skip_space();
        }
        self.levels_left += 1;
        items.shrink_to_fit();
        Ok(items)
    }

    fn object(&mut self) -> Parsed<Json> {
        let mut members = self.sequence(b'}', Self::member)?;
        members.sort_by(|(a, ..), (b, ..)| a.cmp(b));
        if let Some([_, (name, at, _)]) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return refuse(*at, format!("duplicate key {:?}", excerpt(name)));
        }
        Ok(Json::Object(Object(members.into_iter().map(|(name, _, value)| (name, value)).collect())))
    }

    fn member(&mut self) -> Parsed<(Box<str>, usize, Json)> {
        self.skip_space();
        let at = self.at;
        if self.peek() != Some(b'"') {
            return self.expected("a key in double quotes");
        }
        let name = self.string()?;
        self.skip_space();
        if !self.take(b':') {
            return self.expected("':'");
        }
        Ok((name, at, self.value()?))
    }

    fn string(&mut self) -> Parsed<Box<str>> {
        self.at += 1;
        let mut unescaped = String::new();
        loop {
            let start = self.at;
            self.skip_while(|byte| byte != b'"' && byte != b'\\' && byte >= b' ');
            let plain = &self.text[start..self.at];
            if self.take(b'"') {
                return Ok(if unescaped.is_empty() { plain.into() } else { (unescaped + plain).into() });
            }
            if !self.take(b'\\') {
                return self.expected("the end of the string, or an escape for this control character");
            }
            unescaped.push_str(plain);
            unescaped.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        let character = match self.peek() {
            Some(b'u') => return self.unicode_escape(),
            Some(same @ (b'"' | b'\\' | b'/')) => char::from(same),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return self.expected("an escape such as \\n or \\\\"),
        };
        self.at += 1;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Parsed<char> {
        let start = self.at - 1;
        self.at += 1;
        let first = self.code_unit()?;
        let paired = (0xd800..0xdc00).contains(&first) && self.take_word("\\u");
        let second = if paired { Some(self.code_unit()?) } else { None };
        match char::decode_utf16([first].into_iter().chain(second)).next() {
            Some(Ok(character)) => Ok(character),
            _ => refuse(start, format!("lone surrogate \\u{first:04x}, which is no character")),
        }
    }

    fn code_unit(&mut self) -> Parsed<u16> {
        let digits = self.text.get(self.at..self.at + 4).filter(|digits| !digits.starts_with('+'));
        let Some(unit) = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) else {
            return self.expected("four hex digits");
        };
        self.at += 4;
        Ok(unit)
    }

    fn number(&mut self) -> Parsed<Json> {
        let start = self.at;
        self.take(b'-');
        if !self.take(b'0') {
            self.digits()?;
        }
        let whole_end = self.at;
        if self.take(b'.') {
            self.digits()?;
        }
        if self.take(b'e') || self.take(b'E') {
            let _signed = self.take(b'+') || self.take(b'-');
            self.digits()?;
        }
        let literal = &self.text[start..self.at];
        let Some(number) = literal.parse::<f64>().ok().filter(|number| number.is_finite()) else {
            return refuse(
                start,
                format!("the number {} is too large; send it as a string", excerpt(literal)),
            );
        };
        // A double holds every integer of 15 digits.
        if self.at == whole_end && literal.len() > 15 && !same_integer(literal, &canonical(&number)) {
            let literal = excerpt(literal);
            let rounded = canonical(&number);
            return refuse(
                start,
                format!("the integer {literal} would become {rounded}; send it as a string"),
            );
        }
        Ok(Json::Number(Number(number)))
    }

    fn digits(&mut self) -> Parsed<()> {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.at == start { self.expected("a digit") } else { Ok(()) }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn take_word(&mut self, word: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn skip_while(&mut self, keep_going: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !keep_going(byte)).unwrap_or(rest.len());
    }

    fn skip_space(&mut self) {
        self.skip_while(is_space);
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.text[self.at..].chars().next() {
            None => refuse(self.at, format!("expected {what}, but the text ends here; is it cut short?")),
            Some('\0') => refuse(self.at, "found a zero byte; is this UTF-16 without a byte order mark?"),
            Some(found) => refuse(self.at, format!("expected {what}, found {found:?}")),
        }
    }
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Whether `printed`, which from 1e21 up reads like `1.5e+21`, has the value of the integer `literal`.
fn same_integer(literal: &str, printed: &str) -> bool {
    let Some((mantissa, exponent)) = printed.split_once("e+") else { return literal == printed };
    let digits = literal.trim_start_matches('-').len();
    literal.trim_end_matches('0') == mantissa.replace('.', "") && exponent.parse() == Ok(digits - 1)
}
