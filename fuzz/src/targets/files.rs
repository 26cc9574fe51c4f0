//! Receipts, run files and log files. Under the pinned origin of the frozen files, nothing verifies but
//! what those files hold.

use peaklog_prover::{
    Hash, LogLine, Receipt,
    json::Documents,
    verify::{self, Auditor, Facts, Period, Shown, Time, Trust},
};

const KNOWN: &str = include_str!("../../../tests/vectors/peaklog-v1.json");
const ORIGIN: &str = "0xe187dd5eb1b6ee86c5f43363e8906055eaf18fe32486939ecaadea7f2dc72c5f";

pub fn run(input: &[u8]) {
    let mut trust = Trust::default();
    trust.origin = ORIGIN.parse().ok();
    let receipt =
        Receipt::parse(input).and_then(|r| verify::receipt(&r, &Shown::default(), &trust).map(|s| (r, s)));
    let run = verify::run(input, &trust).map(|(header, sound)| (header.receipt, sound));
    for (receipt, sound) in receipt.into_iter().chain(run) {
        // One frozen file continues the log past the entries that the known answers list.
        let is_known = KNOWN.contains(&receipt.subject.entry().leaf().to_string());
        assert!(is_known || receipt.keys.changes().iter().any(|keys| keys.index <= receipt.index));
        assert_eq!(Receipt::parse(receipt.to_file().as_bytes()), Ok(receipt));
        assert!(!sound.conclude(Time::Chains(&Facts::new())).holds());
        assert!(!sound.conclude(Time::Block { chain_id: 1, hash: Hash::ZERO }).holds());
    }

    let mut auditor = Auditor::new(&trust);
    let fed =
        Documents::of_export(input).try_for_each(|line| auditor.push(&LogLine::parse(&line?)?).map(|_| ()));
    if let Ok(audit) = fed.and_then(|()| auditor.finish()) {
        let root = audit.conclude(Time::Unasked, Period::default()).root.unwrap();
        assert!(KNOWN.contains(&root.to_string()));
    }
}
