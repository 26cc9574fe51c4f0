//! What `deploy` finds out about a chain before it spends anything, and the defaults of each chain.

use peaklog_tests::{
    Anvil, Workspace,
    proxy::{Answer, Proxy},
};
use serde_json::{Value, json};

use super::rig::{BLOCK, KEY, OTHER, SEND, configure, number, wei};

const GWEI: u128 = 1_000_000_000;

/// A new log, and a chain that has a few blocks and quotes these prices in gwei.
struct Chain {
    work: Workspace,
    proxy: Proxy,
    anvil: Anvil,
}

impl Chain {
    fn new(chain_id: &str, base_fee: u128, tip: u128) -> Self {
        let anvil = Anvil::with(&["--chain-id", chain_id, "--base-fee", "1000"]);
        anvil.mine(1);
        let proxy = Proxy::in_front_of(&anvil);
        let quantity = |gwei: u128| Answer::Result(json!(format!("{:#x}", gwei * GWEI)));
        proxy.on("eth_gasPrice", move |_| quantity(base_fee + tip));
        proxy.on("eth_maxPriorityFeePerGas", move |_| quantity(tip));
        let work = Workspace::with_log().env("ETH_RPC_URL", proxy.url()).env("PEAKLOG_PRIVATE_KEY", KEY);
        Self { work, proxy, anvil }
    }

    fn outcome(&self, check: &str, flags: &[&str]) -> Value {
        let plan = self.work.run(&[&["deploy", "--json"], flags].concat()).json();
        let checks = plan["anchoring"]["checks"].as_array().unwrap();
        checks.iter().find(|one| one["name"] == check).unwrap()["outcome"].clone()
    }

    /// Both the dry run and the broadcast fail in this way, and nothing is sent or saved.
    #[track_caller]
    fn refuses(&self, flags: &[&str], exit: i32, code: &str, hint: &str) {
        for command in [&["deploy", "--json"][..], &["deploy", "--json", "--broadcast"]] {
            self.work.run(&[command, flags].concat()).exit(exit).because(code).notes(hint);
        }
        assert!(self.proxy.calls(SEND).is_empty());
        assert_eq!(self.work.run(&["status", "--json"]).json()["chains"], json!([]));
    }

    fn anchors(&self, name: &str) {
        configure(&self.work, name, &[("poll", "20ms")]);
        self.work.write("a", "a");
        self.work.run(&["stamp", "a"]).ok();
        self.work.run(&["anchor"]).ok().says("anchored 2 entries");
    }
}

#[test]
fn a_dry_run_gives_the_monthly_cost_at_todays_price() {
    let chain = Chain::new("1", 2, 1);
    let plan = chain.work.run(&["deploy", "--json", "--interval", "1d"]).ok().hides("warning").json();
    let anchoring = &plan["anchoring"];
    let gas = u128::from(anchoring["anchor_gas"].as_u64().unwrap());
    assert!(gas.abs_diff(67_808) < 3_000, "the gas benchmark's anchor takes 67,808, and the quote is {gas}");
    assert_eq!(wei(&anchoring["monthly_cost_wei"]), 30 * gas * 3 * GWEI);
    chain
        .work
        .run(&["deploy"])
        .ok()
        .says("for 720 anchors at one every 1h")
        .says("ok: the RPC gives proofs and");
}

#[test]
fn nothing_is_spent_where_no_anchor_could_become_final() {
    let chain = Chain::new("1", 1, 1);
    chain.proxy.on(BLOCK, |call| match call.params[0].as_str() {
        Some("finalized") => Answer::Result(Value::Null),
        _ => call.forward(),
    });
    chain.refuses(&[], 4, "finality_missing", "--finality latest");
    chain.work.run(&["deploy", "--broadcast", "--finality", "latest"]).ok();
}

#[test]
fn nothing_is_spent_where_the_deployer_is_another_contract() {
    let chain = Chain::new("1", 1, 1);
    chain.anvil.rpc("anvil_setCode", json!(["0x4e59b44847b379578588920ca78fbf26c0b4956c", "0x00"]));
    chain.anvil.mine(1);
    chain.refuses(&[], 2, "no_deployer", "another chain");
}

#[test]
fn nothing_is_spent_where_the_limits_allow_no_anchor() {
    let chain = Chain::new("1", 60, 1);
    chain.refuses(&[], 4, "fee_ceiling", "--max-fee");
    chain.refuses(
        &["--max-fee", "200 gwei", "--daily-budget", "0.001 ether"],
        4,
        "budget_reached",
        "--daily-budget",
    );
    assert_eq!(chain.outcome("budget", &["--max-fee", "200 gwei"]), "warning");
    chain.work.run(&["deploy", "--broadcast", "--max-fee", "200 gwei"]).ok().notes("a day of anchors");
    chain.anchors("ethereum");

    chain.work.run(&["deploy", "--broadcast", "--daily-budget", "1 ether"]).ok().hides("warning");
    let settings = chain.work.read(".peaklog/peaklog.toml");
    assert!(settings.contains(r#"max_fee = "200 gwei""#) && settings.contains(r#"daily_budget = "1 ether""#));
}

#[test]
fn missing_evidence_and_an_unfunded_writer_are_warnings() {
    let chain = Chain::new("1", 1, 1);
    assert_eq!(chain.outcome("funds", &["--writer", OTHER]), "passed");
    assert_eq!(chain.outcome("funds", &["--writer", &format!("0x{}", "12".repeat(20))]), "warning");
    chain.proxy.on("eth_getProof", |call| {
        call.forward().edited(|proof| drop(proof["accountProof"].as_array_mut().unwrap().pop()))
    });
    assert_eq!(chain.outcome("evidence", &[]), "warning");
    chain.proxy.on("eth_getProof", |call| call.forward());
    chain.proxy.on(BLOCK, |call| call.forward().edited(|block| block["gasLimit"] = json!("0x1")));
    chain.proxy.on("debug_getRawHeader", |_| Answer::refusal("no"));
    chain.work.run(&["deploy"]).ok().notes("does not give the hash");
    chain.proxy.on("eth_getProof", |_| Answer::Error(json!({"code": -32601, "message": "no"})));
    chain.work.run(&["deploy", "--broadcast"]).ok().notes("does not offer eth_getProof");
}

#[test]
fn polygon_works_with_its_defaults_at_its_usual_prices() {
    let chain = Chain::new("137", 250, 30);
    chain.work.run(&["deploy"]).ok().says("1 POL").hides("warning");
    chain.work.run(&["deploy", "--broadcast"]).ok();
    chain.anchors("polygon");
}

#[test]
fn an_unknown_chain_gets_limits_that_suit_its_prices() {
    let chain = Chain::new("777", 4_000, 500);
    chain.work.run(&["deploy", "--broadcast"]).ok().hides("warning");
    assert!(chain.work.read(".peaklog/peaklog.toml").contains(r#"max_fee = "0.00009 ether""#));
    chain.anchors("chain-777");
    let budget = wei(&chain.work.run(&["status", "--json"]).json()["chains"][0]["daily_budget_wei"]);
    let one_day = 24 * 67_808 * 4_500 * GWEI;
    assert!((9 * one_day..12 * one_day).contains(&budget), "{budget}");
}

#[test]
fn scrolls_fee_for_l1_data_is_counted() {
    let chain = Chain::new("534352", 0, 0);
    let cost = || wei(&chain.work.run(&["deploy", "--json"]).ok().json()["anchoring"]["anchor_cost_wei"]);
    let without = cost();
    // This code returns 1,000,000 wei to any call.
    let oracle = json!(["0x5300000000000000000000000000000000000002", "0x620f424060005260206000f3"]);
    chain.anvil.rpc("anvil_setCode", oracle);
    assert_eq!(cost(), without + 1_000_000);
    assert_eq!(number(&chain.anvil.rpc("eth_blockNumber", json!([]))), 1);
}

#[test]
fn an_rpc_may_be_named_as_cast_takes_it() {
    let anvil = Anvil::start();
    let address = anvil.url().strip_prefix("http://").unwrap();
    let work = Workspace::with_log().env("ETH_RPC_URL", address);
    work.run(&["deploy"]).ok().hides("warning");
    work.run(&["deploy", "--broadcast"]).ok();
    work.run(&["anchor", "--rpc-url", &address.replace("127.0.0.1", "localhost")]).ok();
}
