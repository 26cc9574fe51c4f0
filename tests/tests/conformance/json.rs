//! The strict reader and the stream splitter, on seeded random documents.

use std::io::{self, Read};

use fastrand::Rng;
use peaklog_prover::{Code, Json, json::Documents};
use serde_json::{Value, json};

const CHARACTERS: [char; 16] = [
    'a', 'b', '"', '\\', '/', '\n', '\0', '\u{7f}', '{', ']', 'é', '€', '\u{2028}', '\u{fb33}', '\u{feff}',
    '😀',
];

fn text(random: &mut Rng) -> String {
    (0..random.usize(..5)).map(|_| random.choice(CHARACTERS).unwrap()).collect()
}

/// Its numbers are whole or halves, which Rust and RFC 8785 print alike.
fn value(random: &mut Rng, depth: u32) -> Value {
    match random.u8(..if depth == 0 { 5 } else { 8 }) {
        0 => Value::Null,
        1 => random.bool().into(),
        2 => (random.i64(-(1 << 53)..=1 << 53) >> random.u8(..54)).into(),
        3 => (f64::from(random.i16(..)) + 0.5).into(),
        4 => text(random).into(),
        5 => (0..random.usize(..4)).map(|_| value(random, depth - 1)).collect(),
        _ => (0..random.usize(..5)).map(|_| (text(random), value(random, depth - 1))).collect(),
    }
}

/// The twin of the canonicaliser: members in the order of their UTF-16 code units.
fn canonical(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(name, _)| name.encode_utf16().collect::<Vec<_>>());
            let members = members.iter().map(|(name, value)| format!("{}:{}", json!(name), canonical(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string(),
    }
}

fn space(random: &mut Rng) -> &'static str {
    random.choice(["", "", " ", "\t", "\n", "\r\n", "\n\n  "]).unwrap()
}

/// Any of the texts that mean `value`.
fn spelled(value: &Value, random: &mut Rng) -> String {
    let list = |mut parts: Vec<String>, shuffle, random: &mut Rng| {
        if shuffle {
            random.shuffle(&mut parts);
        }
        parts.join(&format!("{},{}", space(random), space(random))) + space(random)
    };
    match value {
        Value::Array(items) => {
            format!("[{}]", list(items.iter().map(|item| spelled(item, random)).collect(), false, random))
        }
        Value::Object(members) => {
            let member = |(name, value)| {
                format!("{}:{}{}", spelled(&json!(name), random), space(random), spelled(value, random))
            };
            format!("{{{}}}", list(members.iter().map(member).collect(), true, random))
        }
        Value::String(text) if random.bool() => {
            format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect::<String>())
        }
        Value::Number(number) if random.bool() => format!("{:E}", number.as_f64().unwrap()),
        scalar => scalar.to_string(),
    }
}

fn saved(text: &str, random: &mut Rng) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match random.u8(..4) {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1.usize(1..8)])
    }
}

#[test]
fn every_spelling_of_a_value_has_one_canonical_form() {
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let value = value(random, 3);
        let text = spelled(&value, random);
        assert_eq!(Json::parse(&saved(&text, random)).unwrap().canonical(), canonical(&value), "{text}");
    }
}

#[test]
fn damaged_text_is_refused_whenever_serde_json_refuses_it_and_otherwise_only_for_a_stated_reason() {
    let mut accepted = 0;
    let mut refused = 0;
    for seed in 0..20_000 {
        let random = &mut Rng::with_seed(seed);
        let mut text = spelled(&value(random, 2), random).into_bytes();
        let at = random.usize(..text.len());
        let byte = *random.choice(b"\"\\{}[],:0-+.eE9ud \n\x00\xff").unwrap();
        match random.u8(..4) {
            0 => text[at] = byte,
            1 => text.insert(at, byte),
            2 => _ = text.remove(at),
            _ => text.truncate(at),
        }
        let shown = String::from_utf8_lossy(&text);
        match (Json::parse(&text), serde_json::from_slice::<Value>(&text)) {
            (Ok(ours), Ok(_)) => {
                assert_eq!(Json::parse(ours.canonical().as_bytes()).unwrap(), ours, "{shown}");
                accepted += 1;
            }
            (Ok(_), Err(error)) => panic!("accepted {shown}: {error}"),
            (Err(fault), Ok(_)) => {
                assert!(
                    ["duplicate", "as a string"].iter().any(|why| fault.message.contains(why)),
                    "{shown}: {fault}"
                );
            }
            (Err(_), Err(_)) => refused += 1,
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} and {refused}");
}

#[test]
fn what_two_readers_could_read_differently_is_refused_with_its_place() {
    let deep = |levels| "[".repeat(levels) + &"]".repeat(levels);
    let refused = [
        r#"{"a":1,"\u0061":2}"#,
        r#""\ud83d""#,
        r#""\ude00\ud83d""#,
        "1e999",
        "9007199254740993",
        "1700000000123456789",
        "NaN",
        "01",
        "[1,]",
        "{} {}",
        &deep(101),
    ];
    for text in refused {
        let fault = Json::parse(format!("\n{text}").as_bytes()).unwrap_err();
        assert!(fault.code == Code::Malformed && fault.message.contains("line 2"), "{text}: {fault}");
    }
    let raw = r#"{"$serde_json::private::RawValue":"[1, 2]"}"#;
    let accepted = [
        ("100000000000000000000", "100000000000000000000"),
        ("1E30", "1e+30"),
        ("-0", "0"),
        (raw, raw),
        (&deep(100), &deep(100)),
    ];
    for (text, canonical) in accepted {
        assert_eq!(Json::parse(text.as_bytes()).unwrap().canonical(), canonical);
    }
    assert!(Json::parse("[".repeat(1 << 20).as_bytes()).is_err());
}

#[test]
fn a_stream_gives_its_documents_and_their_lines_however_it_arrives() {
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let mut text = String::from(space(random));
        let mut expected = Vec::new();
        for _ in 0..random.usize(..6) {
            let value = value(random, 2);
            expected.push((text.matches('\n').count() as u64 + 1, canonical(&value)));
            text += &spelled(&value, random);
            text += if value.is_object() || value.is_array() { space(random) } else { "\r\n" };
        }
        let file = saved(&text, random);
        let documents = Documents::new(Trickle(&file, random.fork())).map(Result::unwrap);
        let found: Vec<_> =
            documents.map(|found| (found.line(), found.parse().unwrap().canonical())).collect();
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn a_stream_that_is_cut_inside_a_document_never_passes() {
    let first = "{\"a\":1}\n";
    let text = format!("{first}{}", json!({"b": ["€}", {"c": "\"]"}]}));
    for cut in first.len() + 1..text.len() {
        let parsed: Vec<_> = Documents::new(&text.as_bytes()[..cut]).map(|found| found?.parse()).collect();
        assert!(matches!(parsed[..], [Ok(_), Err(_)]), "cut at {cut}: {parsed:?}");
    }
}
