//! What a member sends to its hub. Whatever the hub has taken, its log file passes an audit.

use std::sync::LazyLock;

use peaklog_node::{Client, audit::Inquiry};

use super::vias::MEMBER;
use crate::{served::Served, shared::wait};

pub fn run(input: &[u8]) {
    static HUB: LazyLock<Served> = LazyLock::new(|| Served::hub(MEMBER.parse().unwrap()));
    let hub = &*HUB;
    wait(async {
        hub.ask("POST", "/v1/vias", "application/json", input).await;
        if hub.ask("POST", "/v1/heads", "application/json", input).await.unwrap().is_success() {
            let mut file = Vec::new();
            Client::local(hub.log.clone()).export_log(0, &mut file).await.unwrap();
            let mut inquiry = Inquiry::default();
            inquiry.trust.origin = Some(hub.log.origin());
            let audit = inquiry.of_file(&file[..]).await.unwrap();
            assert!(audit.report.holds(), "{audit:?}");
        }
    });
}
