//! A member's frozen pack, with the input in place of one of its files, on a chain that holds the hub's frozen
//! anchors. Whatever is proven has the member's root, and no proof comes of a run file that does not verify.

use std::{fs, sync::LazyLock};

use peaklog_prover::{
    Fault, Hash, LogLine, PackPeriod, Verdict,
    json::Documents,
    tree::{Merkle, Mmr},
    verify::{self, Answer, Audit, Auditor, Facts, LogAt, Lookup, Time, Trust},
};

use crate::shared::in_repository;

#[derive(Clone)]
struct Pack {
    manifest: Vec<u8>,
    member: Vec<u8>,
    hub: Vec<u8>,
    run: Vec<u8>,
}

static FROZEN: LazyLock<Pack> = LazyLock::new(|| {
    let read = |name| fs::read(in_repository("tests/releases/0.2.0/pack").join(name)).unwrap();
    Pack {
        manifest: read("peaklog-pack.json"),
        member: read("log.peaklog.jsonl"),
        hub: read("hub-1.peaklog.jsonl"),
        run: read("runs/joined.peak.jsonl"),
    }
});

/// What the registry holds: each anchor in the hub's frozen file.
static CHAIN: LazyLock<Facts> = LazyLock::new(|| {
    let mut auditor = Auditor::new(&Trust::default());
    let mut facts = Facts::new();
    let mut registration = None;
    let mut previous_size = 1;
    for document in Documents::of_export(&FROZEN.hub[..]) {
        let line = LogLine::parse(&document.unwrap()).unwrap();
        registration = auditor.push(&line).unwrap().or(registration);
        if let LogLine::Anchor(anchor) = line {
            let answer =
                Answer::Held { time: Some(anchor.time), previous_size: Some(previous_size), finalized: None };
            facts.insert(Lookup { log: registration.unwrap(), head: anchor.tree() }, answer);
            previous_size = anchor.size;
        }
    }
    facts
});

pub fn run(input: &[u8]) {
    static ROOT: LazyLock<Hash> = LazyLock::new(|| FROZEN.proven_root().unwrap().unwrap());
    let known = *ROOT;
    if let Ok(period) = PackPeriod::from_manifest(input) {
        assert_eq!(PackPeriod::from_manifest(period.to_manifest().as_bytes()), Ok(period));
    }
    let mut pack = FROZEN.clone();
    let text = String::from_utf8_lossy(input);
    let replaced = if text.contains("peaklog-pack/") {
        &mut pack.manifest
    } else if text.contains("peaklog-run/") {
        &mut pack.run
    } else if text.contains(r#""head""#) {
        &mut pack.hub
    } else {
        &mut pack.member
    };
    *replaced = input.into();
    if let Ok(Some(root)) = pack.proven_root() {
        assert_eq!(root, known);
        assert!(verify::run(&pack.run[..], &Trust::default()).is_ok());
    }
}

impl Pack {
    fn proven_root(&self) -> Result<Option<Hash>, Fault> {
        let period = PackPeriod::from_manifest(&self.manifest)?;
        let (mut audit, mut tree) = read(Auditor::new(&Trust::default()), &self.member)?;
        let hub = read(Auditor::of_hub(&Trust::default(), audit.origin()), &self.hub);
        audit.add_hub(hub.map(|(hub, _)| hub))?;
        let size = tree.leaves().len() as u64;
        for old in audit.sizes_to_prove() {
            let proof = Merkle::KECCAK.consistency(&mut tree, old, size).unwrap();
            audit.take_proof(old, &proof);
        }
        audit.run_file("joined", &self.run[..]);
        let report = audit.conclude(Time::Chains(&CHAIN), period.into());
        Ok(report.root.filter(|_| report.report.verdict == Some(Verdict::Proven)))
    }
}

/// Checks a log file by itself and against the heads on the chain.
fn read(mut auditor: Auditor, file: &[u8]) -> Result<(Audit, Mmr), Fault> {
    let head_of = |log: LogAt| {
        let heads = CHAIN.keys().filter(|lookup| lookup.log == log).map(|lookup| lookup.head);
        heads.max_by_key(|head| head.size)
    };
    let mut tree = Mmr::new(Merkle::KECCAK);
    for document in Documents::of_export(file) {
        let line = LogLine::parse(&document?)?;
        if let Some(log) = auditor.push(&line)? {
            let head = head_of(log).filter(|head| head.size >= auditor.size());
            auditor.chain_head(log, head.ok_or("unknown".into()));
        }
        tree.extend(line.entry().map(|entry| entry.leaf()).as_slice());
    }
    let mut audit = auditor.finish()?;
    while let Some(log) = audit.generation_to_ask() {
        audit.generation_head(Ok(head_of(log)));
    }
    Ok((audit, tree))
}
