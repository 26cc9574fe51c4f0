//! No edit to an event, a capsule or a path still verifies.

use base64::{Engine, prelude::BASE64_STANDARD};
use peaklog_prover::{
    Receipt, Report,
    verify::{self, Shown, Time, Trust},
};
use peaklog_tests::Workspace;
use serde_json::{Value, json};

use super::{lines, origin, start};

/// Every value that differs from `value` in one place: a scalar changed, or an item or member dropped,
/// doubled, moved or added. A payload is edited inside its base64.
fn edits(value: &Value, random: &mut fastrand::Rng) -> Vec<Value> {
    let mut all = Vec::new();
    match value {
        Value::Null => all.push(json!(0)),
        Value::Bool(flag) => all.push(json!(!flag)),
        Value::Number(number) => {
            all.extend([1.0, -1.0, 256.0].map(|step| json!(number.as_f64().unwrap() + step)))
        }
        Value::String(text) => {
            let payload =
                BASE64_STANDARD.decode(text).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let inner = payload.iter().flat_map(|payload| edits(payload, random));
            all.extend(inner.map(|payload| json!(BASE64_STANDARD.encode(payload.to_string()))));
            let mut letters: Vec<char> = text.chars().collect();
            if let Some(letter) = letters.get_mut(random.usize(..text.chars().count().max(1))) {
                *letter = if *letter == '1' { '2' } else { '1' };
            }
            all.extend([json!(String::from_iter(letters)), json!(format!("{text} "))]);
        }
        Value::Array(items) => {
            let mut with = |change: &dyn Fn(&mut Vec<Value>)| {
                let mut items = items.clone();
                change(&mut items);
                all.push(items.into());
            };
            with(&|items| items.push(json!(format!("0x{:064}", 0))));
            for (at, item) in items.iter().enumerate() {
                with(&|items| drop(items.remove(at)));
                with(&|items| items.insert(at, item.clone()));
                with(&|items| items.swap(at, 0));
                edits(item, random).into_iter().for_each(|edit| with(&|items| items[at] = edit.clone()));
            }
        }
        Value::Object(members) => {
            let mut with = |name: &str, edit: Option<Value>| {
                let mut members = members.clone();
                members.remove(name);
                members.extend(edit.map(|edit| (name.to_owned(), edit)));
                all.push(members.into());
            };
            // Readers pass over unknown fields, and only hashed objects must notice one.
            if !["format", "envelope", "leaf"].iter().any(|wrapper| members.contains_key(*wrapper)) {
                with("extra", Some(json!(1)));
            }
            for (name, member) in members {
                with(name, None);
                edits(member, random).into_iter().for_each(|edit| with(name, Some(edit)));
            }
        }
    }
    all.retain(|edit| edit != value);
    all
}

#[test]
fn no_edit_to_a_run_file_or_an_events_receipt_verifies() {
    let work = Workspace::with_log();
    let call = json!({"kind": "llm_call", "input": "é", "n": [1.5, true, null], "private": {"k": 1}});
    start(&work, "r1", &["--principal", "agt"], &[call, json!({"kind": "step"}), json!({"kind": "commit"})]);
    work.run(&["run", "seal", "r1", "--reason", "done"]).ok();
    work.run(&["run", "export", "r1"]).ok();
    let mut trust = Trust::default();
    trust.origin = origin(&work).parse().ok();
    let run_holds = |file: &Value| {
        let sound = verify::run(lines(file.as_array().unwrap()).as_bytes(), &trust);
        sound.map_or_else(Report::from, |(_, sound)| sound.conclude(Time::Unasked)).holds()
    };
    let receipt_holds = |file: &Value| {
        let sound = Receipt::parse(file.to_string().as_bytes())
            .and_then(|r| verify::receipt(&r, &Shown::default(), &trust));
        sound.map_or_else(Report::from, |sound| sound.conclude(Time::Unasked)).holds()
    };

    let run: Value = work.read("r1.peak.jsonl").lines().map(|line| line.parse::<Value>().unwrap()).collect();
    let mut files = vec![(run, &run_holds as &dyn Fn(&Value) -> bool)];
    for seq in ["0", "1", "4"] {
        work.run(&["prove", "--run", "r1", "--seq", seq, "-o", "e.peak.json", "--force"]).ok();
        files.push((work.read_json("e.peak.json"), &receipt_holds));
    }
    let mut random = fastrand::Rng::with_seed(3);
    for (honest, holds) in files {
        assert!(holds(&honest));
        let edits = edits(&honest, &mut random);
        assert!(edits.len() > 200);
        edits.iter().for_each(|edit| assert!(!holds(edit), "accepted {edit}\nin place of {honest}"));
    }
}
