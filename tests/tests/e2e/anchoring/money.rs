//! What bounds the spending.

use peaklog_tests::{Anvil, only_on_sqlite, proxy::Answer};
use serde_json::{Value, json};

use super::rig::{RECEIPT, Rig, SEND, configure, decode, number, swallow, wei};

const GWEI: u128 = 1_000_000_000;
const FINNEY: u128 = 1_000_000 * GWEI;
const ORACLE: &str = "0x420000000000000000000000000000000000000f";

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
    only_on_sqlite!();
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
    rig.proxy.clear_rules();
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

/// Plays an OP-stack chain. The budget has room for one anchor only if all of its surcharges count.
fn surcharges_count(operator_fee: Answer, in_receipt: Value, charged: fn(u128) -> u128) {
    let rig = Rig::new(&[("daily_budget", "0.025 ether")]);
    let l1_fee = if let Answer::Result(_) = operator_fee { FINNEY } else { 10 * FINNEY };
    rig.proxy.on("eth_call", move |call| match ["to", "data"].map(|name| call.params[0][name].as_str()) {
        [Some(ORACLE), Some(data)] if data.starts_with("0x275aedd2") => operator_fee.clone(),
        [Some(ORACLE), _] => word(l1_fee),
        _ => call.forward(),
    });
    rig.proxy.on(RECEIPT, move |call| {
        call.forward().edited(|receipt| {
            receipt["l1Fee"] = json!(format!("{l1_fee:#x}"));
            receipt.as_object_mut().unwrap().extend(in_receipt.as_object().unwrap().clone());
        })
    });
    let node = rig.serve();
    let before = wei(&rig.status(&node)["spent_wei"]);
    rig.stamp();
    rig.wait_anchored(&node);
    let gas = number(&rig.anvil.rpc(RECEIPT, json!([decode(&rig.sent()[0]).hash()]))["gasUsed"]);
    let cost = rig.paid() + l1_fee + charged(gas);
    rig.wait_charged(&node, cost);
    assert_eq!(wei(&rig.status(&node)["spent_wei"]), before + cost);
    rig.stamp();
    rig.alarm(&node, "budget_reached");
}

fn word(wei: u128) -> Answer {
    Answer::Result(json!(format!("0x{wei:064x}")))
}

#[test]
fn l1_data_fees_count() {
    surcharges_count(Answer::refusal("execution reverted"), json!({}), |_| 0);
}

#[test]
fn operator_fees_count_by_the_rule_of_their_fork() {
    let mut fields =
        json!({"operatorFeeScalar": "0x1e8480", "operatorFeeConstant": format!("{:#x}", 9 * FINNEY)});
    surcharges_count(word(9 * FINNEY), fields.clone(), |gas| 2 * gas + 9 * FINNEY);
    fields["daFootprintGasScalar"] = json!("0x190");
    surcharges_count(word(9 * FINNEY), fields, |gas| 200_000_000 * gas + 9 * FINNEY);
}
