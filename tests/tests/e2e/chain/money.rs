//! What bounds the spending.

use peaklog_tests::{Anvil, proxy::Answer};
use serde_json::json;

use super::rig::{RECEIPT, Rig, SEND, configure, swallow, wei};

const GWEI: u128 = 1_000_000_000;

fn set_balance(rig: &Rig, wei: u128) {
    rig.anvil.rpc("anvil_setBalance", json!([Anvil::ACCOUNT, format!("{wei:#x}")]));
    rig.anvil.mine(1);
}

#[test]
fn funds_run_out_and_are_topped_up() {
    let rig = Rig::new(&[]);
    rig.stamp();
    let node = rig.serve();
    rig.finalize(&node);
    rig.wait_charged(&node, rig.paid());
    set_balance(&rig, 10 * rig.paid());
    rig.alarm(&node, "low_balance");
    assert_eq!(rig.status(&node)["anchors_left"], 10);

    set_balance(&rig, 1_000);
    rig.stamp();
    assert!(rig.alarm(&node, "insufficient_funds")["hint"].as_str().unwrap().contains(Anvil::ACCOUNT));
    rig.work.run(&["anchor", "--json"]).exit(4).because("insufficient_funds");
    assert_eq!(rig.sent().len(), 1);
    set_balance(&rig, 100 * GWEI * GWEI);
    rig.ends_provable(node);
}

#[test]
fn budget_reached() {
    // Room for a first anchor at its worst, and not for a second.
    let rig = Rig::new(&[("daily_budget", "250000 gwei")]);
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    rig.stamp();
    rig.alarm(&node, "budget_reached");
    drop(node);
    rig.work.run(&["anchor", "--json"]).exit(4).because("budget_reached").notes("daily_budget");
    assert!(rig.sent().len() == 1 && rig.paid() <= 250_000 * GWEI);

    let node = rig.serve();
    rig.alarm(&node, "budget_reached");
    configure(&rig.work, "anvil", &[("daily_budget", "1 ether")]);
    rig.ends_provable(node);
}

#[test]
fn the_budget_is_free_again_a_day_later() {
    let rig = Rig::new(&[("daily_budget", "250000 gwei")]);
    rig.stamp();
    rig.work.run(&["anchor"]).ok();
    rig.stamp();
    let store = rusqlite::Connection::open(rig.work.path(".peaklog/log.sqlite")).unwrap();
    let age = |hours: i64| {
        store.execute("UPDATE flights SET ended_at = ended_at - ?", [hours * 3_600_000]).unwrap()
    };
    rig.work.run(&["anchor", "--json"]).exit(4).because("budget_reached");
    age(23);
    rig.work.run(&["anchor", "--json"]).exit(4).because("budget_reached");
    age(1);
    rig.work.run(&["anchor"]).ok();
}

#[test]
fn at_the_fee_ceiling_it_keeps_sending_and_raises_the_alarm() {
    let rig = Rig::new(&[("max_fee", "4 gwei"), ("bump_after", "50ms")]);
    rig.proxy.on(SEND, swallow);
    rig.stamp();
    let node = rig.serve();
    rig.alarm(&node, "fee_ceiling");
    let attempts = rig.sent().len();
    rig.wait_calls(SEND, 2);
    rig.proxy.heal();
    rig.ends_provable(node);
    assert!(
        attempts > 1 && rig.fees().len() == attempts && rig.fees().iter().all(|(cap, _)| *cap <= 4 * GWEI)
    );
}

#[test]
fn nothing_is_signed_while_the_base_fee_is_above_the_ceiling() {
    let rig = Rig::new(&[("max_fee", "0.01 gwei")]);
    rig.stamp();
    rig.work.run(&["anchor", "--json"]).exit(4).because("fee_ceiling").notes("max_fee");
    assert!(rig.sent().is_empty());
}

#[test]
fn l1_data_fees_count() {
    let (rig, l1_fee) = (Rig::new(&[("daily_budget", "0.025 ether")]), GWEI * GWEI / 100);
    rig.proxy.on("eth_call", move |call| match call.params[0]["to"].as_str() {
        Some("0x420000000000000000000000000000000000000f") => {
            Answer::Result(json!(format!("0x{l1_fee:064x}")))
        }
        _ => call.forward(),
    });
    rig.proxy.on(RECEIPT, move |call| {
        call.forward().edited(|receipt| receipt["l1Fee"] = json!(format!("{l1_fee:#x}")))
    });
    let node = rig.serve();
    let before = wei(&rig.status(&node)["spent_wei"]);
    rig.stamp();
    rig.wait_anchored(&node);
    rig.wait_charged(&node, rig.paid() + l1_fee);
    assert_eq!(wei(&rig.status(&node)["spent_wei"]), before + rig.paid() + l1_fee);
    rig.stamp();
    rig.alarm(&node, "budget_reached");
}
