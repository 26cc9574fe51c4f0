//! A member's receipts and a hub's log file. Under the origins of the hub's vectors, no via passes but of a
//! head that the hub logged, and no nonce but one that binds its stamp.

use peaklog_node::{audit::Inquiry, hub::ViasReply};
use peaklog_prover::{
    Entry, Hash, Receipt, Subject, Via,
    verify::{self, Facts, Shown, Time, Trust},
};

use crate::shared::wait;

const KNOWN: &str = include_str!("../../../tests/vectors/peaklog-hub.json");
const HUB_FILES: [&str; 2] = [
    include_str!("../../../tests/vectors/peaklog-hub/hub.peaklog.jsonl"),
    include_str!("../../../tests/vectors/peaklog-hub/hub-next-generation.peaklog.jsonl"),
];
pub const MEMBER: &str = "0x97d3794ae832c1e0f4d6650759c20c411642a13f31b31698cb5f6255d39e29a4";
const HUB: &str = "0x6ae9aa5d4846b70cfd52c106fcf8ed32eaf14475af4f068829bb8c91b8bf2bea";

pub fn run(input: &[u8]) {
    let member: Hash = MEMBER.parse().unwrap();
    let is_logged = |via: &Via| KNOWN.contains(&Entry::head(&via.head(member)).leaf().to_string());

    if let Ok(reply) = serde_json::from_slice::<ViasReply>(input) {
        assert!(reply.vias.iter().all(|via| via.check_path(member).is_err() || is_logged(via)));
    }

    let mut trust = Trust::default();
    trust.origin = Some(member);
    if let Ok(receipt) = Receipt::parse(input)
        && let Ok(sound) = verify::receipt(&receipt, &Shown::default(), &trust)
    {
        assert!(receipt.via.iter().all(|proof| is_logged(&proof.via)));
        if let Subject::Stamp(stamp) = &receipt.subject {
            assert!(stamp.nonce.is_none() || stamp.is_bound_to(member));
        }
        assert!(!sound.conclude(Time::Chains(&Facts::new())).holds());
        assert!(!sound.conclude(Time::Block { chain_id: 1, hash: Hash::ZERO }).holds());
        assert_eq!(Receipt::parse(receipt.to_file().as_bytes()), Ok(receipt));
    }

    if let Some(root) = root_of_hub(input) {
        assert!(HUB_FILES.iter().any(|file| root_of_hub(file.as_bytes()) == Some(root)));
    }
}

/// The root of a log file that passes as the hub's.
fn root_of_hub(file: &[u8]) -> Option<Hash> {
    let mut inquiry = Inquiry::default();
    inquiry.trust.origin = HUB.parse().ok();
    let audit = wait(inquiry.of_file(file)).ok()?;
    audit.root.filter(|_| audit.report.holds())
}
