//! The frozen answers for hubs and bound stamps, and the rules around them.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use peaklog_prover::{
    Code, Fault, Gap, Hash, LogLine, MemberHead, Receipt, Registration, Report, Stamp, StampKind, Subject,
    Verdict,
    json::Documents,
    member_log_id,
    tree::{Merkle, Mmr},
    verify::{self, Answer, Auditor, Facts, Period, Shown, Time, Trust},
};
use peaklog_tests::root;
use serde_json::{Value, json};

use crate::{hash, leaf, read_json};

fn answers() -> Value {
    read_json(root().join("tests/vectors/peaklog-hub.json"))
}

fn path(name: &str) -> PathBuf {
    root().join("tests/vectors/peaklog-hub").join(name)
}

fn origin_of(name: &str) -> Hash {
    hash(&answers()["files"][name]["origin"])
}

fn receipt(name: &str) -> Receipt {
    Receipt::parse(&fs::read(path(name)).unwrap()).unwrap()
}

fn log_lines(name: &str) -> Vec<LogLine> {
    let documents = Documents::of_export(File::open(path(name)).unwrap());
    documents.map(|document| LogLine::parse(&document.unwrap()).unwrap()).collect()
}

fn pinning(origin: Hash) -> Trust {
    let mut trust = Trust::default();
    trust.origin = Some(origin);
    trust
}

fn audit(lines: &[LogLine], origin: Hash) -> Result<Report, Fault> {
    let mut auditor = Auditor::new(&pinning(origin));
    for line in lines {
        auditor.push(line)?;
    }
    Ok(auditor.finish()?.conclude(Time::Unasked, Period::default()).report)
}

fn check(receipt: &Receipt, origin: Hash) -> Result<Report, Fault> {
    Ok(verify::receipt(receipt, &Shown::default(), &pinning(origin))?.conclude(Time::Unasked))
}

fn leaves_out(report: &Report, gap: Gap) -> bool {
    report.not_checked.iter().any(|item| item.code == gap)
}

#[test]
fn every_file_gets_its_listed_verdict() {
    let files = answers()["files"].take();
    assert_eq!(files.as_object().unwrap().len(), fs::read_dir(path("")).unwrap().count());
    for (name, listed) in files.as_object().unwrap() {
        let origin = hash(&listed["origin"]);
        let is_receipt = name.ends_with(".peak.json");
        let outcome =
            if is_receipt { check(&receipt(name), origin) } else { audit(&log_lines(name), origin) };
        let Report { verdict, code, message, .. } = outcome.unwrap_or_else(Report::from);
        assert_eq!(json!([verdict, code]), json!([listed["verdict"], listed["code"]]), "{name}: {message}");
    }
}

#[test]
fn the_hubs_leaves_and_the_log_ids() {
    let answers = answers();
    let entries = log_lines("hub.peaklog.jsonl").into_iter().filter_map(|line| line.entry());
    assert_eq!(json!(Vec::from_iter(entries.map(|entry| entry.leaf()))), answers["hub_leaves"]);

    let mut ids = answers["log_ids"].clone();
    ids["generation"] = json!(0);
    let registration: Registration = serde_json::from_value(ids.clone()).unwrap();
    let hub = registration.log_id(origin_of("hub.peaklog.jsonl"));
    let member = origin_of("stamp-via.peak.json");
    assert_eq!(hub, hash(&ids["hub"]));
    assert_eq!(member_log_id(hub, member, 0), hash(&ids["member"]));
    assert_eq!(member_log_id(hub, member, 1), hash(&ids["member_generation_1"]));
    assert_eq!(receipt("stamp-via.peak.json").via[0].via.log_id(member), hash(&ids["member"]));
}

#[test]
fn what_is_written_is_what_the_other_implementation_wrote() {
    let written: Value = serde_json::from_str(&receipt("stamp-via.peak.json").to_file()).unwrap();
    assert_eq!(written, read_json(path("stamp-via.peak.json")));
    let theirs = fs::read_to_string(path("hub.peaklog.jsonl")).unwrap();
    for (ours, theirs) in log_lines("hub.peaklog.jsonl").iter().zip(theirs.lines()) {
        assert_eq!(serde_json::to_string(ours).unwrap(), theirs);
    }
}

#[test]
fn a_file_of_version_1_has_no_head() {
    let mut lines = log_lines("hub.peaklog.jsonl");
    lines[0] = LogLine::Header;
    assert_eq!(audit(&lines, origin_of("hub.peaklog.jsonl")).unwrap_err().code, Code::Malformed);
}

#[test]
fn each_verdict_says_whether_a_stamp_is_bound() {
    let mut receipt = receipt("stamp-via.peak.json");
    let origin = receipt.keys.origin();
    let Subject::Stamp(stamp) = receipt.subject else { panic!("this is a stamp's receipt") };
    let nonce = stamp.nonce.unwrap();
    assert_eq!(Stamp::bound(stamp.kind, stamp.digest, origin, nonce), stamp);
    let report = check(&receipt, origin).unwrap();
    assert_eq!((report.bound, leaves_out(&report, Gap::Binding)), (Some(true), false));

    receipt.subject = Subject::Stamp(Stamp::new(stamp.kind, stamp.digest, stamp.salt));
    let report = check(&receipt, origin).unwrap();
    assert_eq!((report.bound, leaves_out(&report, Gap::Binding)), (Some(false), true));

    let report = check(&self::receipt("event-via.peak.json"), origin).unwrap();
    assert_eq!((report.bound, leaves_out(&report, Gap::Binding)), (None, true));

    let parts = Vec::from_iter((0..9).map(|at| (StampKind::Sha256, leaf(at), leaf(!at))));
    let one_by_one = parts.iter().map(|&(kind, digest, nonce)| Stamp::bound(kind, digest, origin, nonce));
    assert_eq!(Stamp::bound_all(origin, &parts), Vec::from_iter(one_by_one));
}

#[test]
fn a_via_is_asked_under_the_hubs_log_id_and_pinned_by_the_members() {
    let receipt = receipt("stamp-via.peak.json");
    let anchor = &receipt.via[0].via.anchor.anchor;
    let ids = answers()["log_ids"].take();
    let under_pin = |pin: &Value| {
        let mut trust = Trust::default();
        trust.registries.push(anchor.registry);
        trust.log_ids.push(hash(pin));
        let sound = verify::receipt(&receipt, &Shown::default(), &trust).unwrap();
        let mut facts = Facts::new();
        for lookup in sound.lookups() {
            assert_eq!((lookup.log.log_id, lookup.head), (hash(&ids["hub"]), anchor.tree()));
            facts.insert(
                lookup,
                Answer::Held { time: Some(anchor.time), previous_size: Some(1), finalized: None },
            );
        }
        sound.conclude(Time::Chains(&facts))
    };
    let report = under_pin(&ids["member"]);
    assert_eq!((report.verdict, report.time), (Some(Verdict::Proven), Some(anchor.time)));
    assert_eq!(report.anchors[0].root, receipt.via[0].via.root);
    assert!(leaves_out(&report, Gap::OnlyHistory) && !leaves_out(&report, Gap::Keeper));
    assert_eq!(under_pin(&ids["hub"]).code, Some(Code::NotAnchored));
    assert_eq!(under_pin(&ids["member_generation_1"]).code, Some(Code::NotAnchored));
}

#[test]
fn a_head_must_be_larger_than_the_last_and_extend_it() {
    let origin = leaf(0);
    let mut tree = Mmr::new(Merkle::KECCAK);
    tree.extend(&[MemberHead::start(origin).root]);
    tree.extend(&Vec::from_iter((1..9).map(leaf)));
    for size in 1..=9 {
        let root = Merkle::KECCAK.head(&mut tree, size).unwrap().root;
        let head = MemberHead { origin, generation: 0, size, root };
        for old in 1..=size {
            let last = Merkle::KECCAK.head(&mut tree, old).unwrap();
            let proof = Merkle::KECCAK.consistency(&mut tree, old, size).unwrap();
            assert_eq!(head.extends(Some(last), &proof), old < size);
            assert_eq!(head.extends(None, &proof), old == 1 && size > 1);
            assert!(!MemberHead { root: leaf(99), ..head }.extends(Some(last), &proof));
            assert!(!MemberHead { origin: leaf(99), ..head }.extends(None, &proof));
            assert!(!MemberHead { generation: 1 << 53, ..head }.extends(Some(last), &proof));
        }
    }
}
