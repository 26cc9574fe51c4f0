//! The format's frozen answers, which come from an implementation that shares no code with this one.

use std::fs::{self, File};

use peaklog_prover::{
    Algorithm, Fault, Field, Hash, Head, Json, KeyAlgorithm, LogLine, Receipt, Registration, Report,
    SecretKey, Signed, Subject,
    json::Documents,
    tree::{Merkle, Mmr},
    verify::{self, Auditor, Period, Shown, Time, Trust},
};
use peaklog_tests::{root, vector};
use serde_json::{Value, json};

use crate::{count, hash, items, leaf, read_json};

fn answers() -> Value {
    read_json(root().join("tests/vectors/peaklog-v1.json"))
}

#[test]
fn both_verifiers_read_the_same_table_of_chains() {
    let table = read_json(root().join("prover/chains.json"));
    assert!(table == read_json(root().join("web/src/chains.json")), "copy prover/chains.json to web/src");
    for row in items(&table["chains"]) {
        let chain = peaklog_prover::KnownChain::find(count(&row["id"])).unwrap();
        assert_eq!((json!(chain.name), json!(chain.is_test)), (row["name"].clone(), row["test"].clone()));
    }
}

fn receipt(name: &str) -> Result<Receipt, Fault> {
    Receipt::parse(&fs::read(vector(name)).unwrap())
}

fn log_lines(name: &str) -> impl Iterator<Item = Result<LogLine, Fault>> {
    Documents::of_export(File::open(vector(name)).unwrap()).map(|line| LogLine::parse(&line?))
}

fn report(name: &str, shown: &Shown) -> Report {
    let mut trust = Trust::default();
    trust.origin = Some(hash(&answers()["origin"]));
    let check = || {
        if name.ends_with(".peak.json") {
            return Ok(verify::receipt(&receipt(name)?, shown, &trust)?.conclude(Time::Unasked));
        } else if name.ends_with(".peak.jsonl") {
            return Ok(verify::run(File::open(vector(name)).unwrap(), &trust)?.1.conclude(Time::Unasked));
        }
        let mut auditor = Auditor::new(&trust);
        log_lines(name).try_for_each(|line| auditor.push(&line?).map(drop))?;
        Ok(auditor.finish()?.conclude(Time::Unasked, Period::default()).report)
    };
    check().unwrap_or_else(|fault: Fault| fault.into())
}

#[test]
fn every_file_gets_its_listed_verdict() {
    let files = answers()["files"].take();
    assert_eq!(files.as_object().unwrap().len(), fs::read_dir(vector("")).unwrap().count());
    for (name, listed) in files.as_object().unwrap() {
        let Report { verdict, code, message, .. } = report(name, &Shown::default());
        assert_eq!(json!([verdict, code]), json!([listed["verdict"], listed["code"]]), "{name}: {message}");
    }
}

#[test]
fn roots_paths_and_proofs() {
    let known = answers()["tree"].take();
    let merkle = Merkle::KECCAK;
    let mut tree = Mmr::new(merkle);
    tree.extend(&(0..1000).map(leaf).collect::<Vec<_>>());
    for (size, root) in known["roots"].as_object().unwrap() {
        assert_eq!(merkle.head(&mut tree, size.parse().unwrap()).unwrap().root, hash(root));
    }
    for case in items(&known["inclusion"]) {
        assert_eq!(
            json!(merkle.path(&mut tree, count(&case["index"]), count(&case["size"])).unwrap()),
            case["path"]
        );
    }
    for case in items(&known["consistency"]) {
        let proof = merkle.consistency(&mut tree, count(&case["old"]), count(&case["size"])).unwrap();
        assert_eq!(json!(proof), case["proof"]);
    }
}

#[test]
fn digests_of_each_kind() {
    let stamped = answers()["stamped"].take();
    let document = Json::parse(stamped["document"].as_str().unwrap().as_bytes()).unwrap();
    assert_eq!(document.canonical(), stamped["canonical"]);
    let of_text = |algorithm: Algorithm| algorithm.hash(&[stamped["text"].as_str().unwrap().as_bytes()]);
    let kinds = [
        ("blake3", of_text(Algorithm::Blake3)),
        ("sha256", of_text(Algorithm::Sha256)),
        ("keccak256", of_text(Algorithm::Keccak256)),
        ("json", document.digest()),
    ];
    for (kind, digest) in kinds {
        let code = |digest: Hash| {
            let mut shown = Shown::default();
            shown.digest = Some(digest);
            json!(report(&format!("stamp-{kind}.peak.json"), &shown).code)
        };
        assert_eq!([code(digest), code(leaf(0))], [json!(null), json!("digest_mismatch")], "{kind}");
    }
}

#[test]
fn disclosed_content_opens_its_commitments() {
    let disclosed = answers()["disclosed"].take();
    let code = |input: &str| {
        let mut shown = Shown::default();
        shown.content =
            vec![(Field::Input, input.into()), (Field::Output, format!("{:#}", disclosed["output"]).into())];
        json!(report(disclosed["file"].as_str().unwrap(), &shown).code)
    };
    assert_eq!(
        [code(disclosed["input"].as_str().unwrap()), code("Another.")],
        [json!(null), json!("content_mismatch")]
    );
}

#[test]
fn the_logs_leaves_id_and_slot() {
    let answers = answers();
    let leaves = log_lines("log.peaklog.jsonl").filter_map(|line| Some(line.unwrap().entry()?.leaf()));
    assert_eq!(json!(leaves.collect::<Vec<_>>()), answers["log_leaves"]);
    let known = &answers["registry"];
    let origin = hash(&answers["origin"]);
    let registration: Registration = serde_json::from_value(known.clone()).unwrap();
    let head: Head = serde_json::from_value(known.clone()).unwrap();
    assert_eq!(registration.log_id(origin), hash(&known["log_id"]));
    assert_eq!(registration.slot(origin, head), hash(&known["slot"]));
    assert_eq!(
        Subject::Statement(receipt("stamp-json.peak.json").unwrap().keys.genesis().envelope().clone())
            .entry()
            .leaf(),
        hash(&known["first_head"])
    );
}

#[test]
fn what_is_written_is_what_the_other_implementation_wrote() {
    let answers = answers();
    let receipt = receipt("stamp-blake3.peak.json").unwrap();
    let key =
        SecretKey::from_seed(KeyAlgorithm::Ed25519, &hash(&answers["secret_keys"]["genesis_signing"]).0);
    let genesis = Signed::sign((**receipt.keys.genesis()).clone(), [&key]);
    assert_eq!(genesis.hash_of(), hash(&answers["origin"]));
    assert_eq!(
        serde_json::from_str::<Value>(&receipt.to_file()).unwrap(),
        read_json(vector("stamp-blake3.peak.json"))
    );
}
