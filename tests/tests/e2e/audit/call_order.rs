//! A program that audits through the libraries gets no false all-clear, however it combines their calls.

use peaklog_node::{Observer, audit::Inquiry};
use peaklog_prover::{
    Anchor, Code, Head, Hex, LogLine, Registration, Release,
    json::Documents,
    tree::{Merkle, Mmr},
    verify::{Answer, Auditor, LogAt, Period, Time, Trust},
};
use peaklog_tests::{Anvil, Workspace};

use super::{anchor, grow};

/// A log file of five entries, with one anchor of size 2, which its chain holds.
struct Case {
    lines: Vec<LogLine>,
    tree: Mmr,
    log: LogAt,
}

impl Case {
    fn new() -> Self {
        let work = Workspace::with_log();
        grow(&work, 4);
        work.run(&["export", "-o", "log.jsonl"]).ok();
        let mut lines = lines_of(&work.read("log.jsonl"));
        let mut tree = Mmr::new(Merkle::KECCAK);
        tree.extend(&Vec::from_iter(lines.iter().filter_map(|line| Some(line.entry()?.leaf()))));
        let LogLine::Statement(genesis) = &lines[1] else { panic!("no genesis") };
        let registry = Release::current().address;
        let at = Registration { chain_id: 1, registry, creator: Hex([7; 20]), generation: 0 };
        let log = LogAt { chain_id: 1, registry, log_id: at.log_id(genesis.hash_of()) };
        let anchor = Anchor::new(at, Merkle::KECCAK.head(&mut tree, 2).unwrap(), 1_000);
        lines.insert(3, LogLine::Anchor(anchor));
        Self { lines, tree, log }
    }

    fn head(&mut self, size: u64) -> Head {
        Merkle::KECCAK.head(&mut self.tree, size).unwrap()
    }

    /// An auditor that was given `head` after `count` of the lines, and then the others.
    fn read(&self, count: usize, head: Head) -> Auditor {
        let mut auditor = Auditor::new(&Trust::default());
        let (before, after) = self.lines.split_at(count);
        push(&mut auditor, before);
        auditor.chain_head(self.log, Ok(head));
        push(&mut auditor, after);
        auditor
    }
}

fn lines_of(file: &str) -> Vec<LogLine> {
    Documents::of_export(file.as_bytes()).map(|line| LogLine::parse(&line.unwrap()).unwrap()).collect()
}

fn push(auditor: &mut Auditor, lines: &[LogLine]) {
    for line in lines {
        auditor.push(line).unwrap();
    }
}

/// The code of the verdict, or `None` for `proven`.
fn code(auditor: &mut Auditor) -> Option<Code> {
    let mut audit = match auditor.finish() {
        Ok(audit) => audit,
        Err(fault) => return Some(fault.code),
    };
    while audit.generation_to_ask().is_some() {
        audit.generation_head(Ok(None));
    }
    let held = Answer::Held { time: Some(1_000), previous_size: Some(1), finalized: Some(2_000) };
    let facts = audit.lookups().into_iter().map(|lookup| (lookup, held.clone())).collect();
    audit.conclude(Time::Chains(&facts), Period::default()).report.code
}

#[test]
fn a_head_counts_only_where_it_was_compared_with_the_entries() {
    let mut case = Case::new();
    let anchored = case.head(2);
    let later = case.head(4);
    let forked = |head: Head| Head { root: Hex([9; 32]), ..head };
    let end = case.lines.len();
    for count in 0..=end {
        assert_eq!(code(&mut case.read(count, anchored)), None, "after {count} lines");
        assert_eq!(
            code(&mut case.read(count, forked(anchored))),
            Some(Code::LogForked),
            "after {count} lines"
        );
        // The header and the anchor stand before the fifth entry too.
        let is_late = count > 6;
        let expected = if is_late { Code::LogIncomplete } else { Code::LogForked };
        assert_eq!(code(&mut case.read(count, forked(later))), Some(expected), "after {count} lines");
        assert_eq!(code(&mut case.read(count, later)), is_late.then_some(expected), "after {count} lines");
    }

    let proof = Merkle::KECCAK.consistency(&mut case.tree, 4, 5).unwrap();
    for (head, expected) in [(later, None), (forked(later), Some(Code::LogForked))] {
        let mut auditor = case.read(end, head);
        auditor.chain_head_with_proof(case.log, head, &proof);
        assert_eq!(code(&mut auditor), expected);
    }

    // The chain may have gone on since the head was given, so a continuation needs it again.
    let mut auditor = case.read(0, anchored);
    assert_eq!(code(&mut auditor), None);
    push(&mut auditor, &[LogLine::Header, case.lines[end - 1].clone()]);
    assert_eq!(code(&mut auditor), Some(Code::LogIncomplete));
    auditor.chain_head(case.log, Ok(anchored));
    assert_eq!(code(&mut auditor), None);
}

#[test]
fn a_block_hash_beside_the_chains_hides_no_later_generation() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    grow(&work, 1);
    anchor(&work);
    work.run(&["export", "-o", "log.jsonl"]).ok();
    let file = work.read("log.jsonl");
    let evidence = lines_of(&file).into_iter().find_map(|line| match line {
        LogLine::Anchor(anchor) => anchor.evidence,
        _ => None,
    });
    let block = (31337, evidence.unwrap().block_hash());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let chains = runtime.block_on(Observer::connect(&[anvil.url()], None)).unwrap();
    let mut inquiry = Inquiry::default();
    inquiry.chains = Some(&chains);
    inquiry.block = Some(block);
    let code = || runtime.block_on(inquiry.of_file(file.as_bytes())).unwrap().report.code;
    assert_eq!(code(), None);

    work.run(&["owner", "next-generation", "--broadcast"]).ok();
    grow(&work, 1);
    anchor(&work);
    assert_eq!(code(), Some(Code::LogIncomplete));
}
