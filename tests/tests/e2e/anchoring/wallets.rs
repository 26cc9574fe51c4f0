//! Keystores, and each way that a wallet or an RPC can be wrong.

use peaklog_tests::{Anvil, Workspace};

use super::rig::{OTHER, OTHER_KEY};

/// A log, and `cast`'s keystore `ops` with its password in the file `pw`.
fn with_keystore(anvil: &Anvil) -> Workspace {
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    work.shell(&format!("cast wallet import ops --private-key {OTHER_KEY} --unsafe-password 'open sesame'"))
        .ok();
    work.write("pw", "open sesame\n");
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    work
}

#[test]
fn a_foundry_keystore_is_remembered_and_its_password_is_not() {
    let anvil = Anvil::start();
    let work = with_keystore(&anvil);
    work.run(&["deploy", "--broadcast", "--account", "ops", "--password-file", "pw"]).ok().says(OTHER);
    work.shell("! grep -r sesame .peaklog").ok();
    let utf16: Vec<u8> = "\u{feff}open sesame\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    work.write("pw", utf16);
    work.shell("mkdir elsewhere && cd elsewhere && peaklog anchor --dir ../.peaklog")
        .ok()
        .says("anchored 2 entries");

    // The environment beats the file, and a flag beats the environment.
    work.write("wrong", "open barley");
    work.run_with_env(&["anchor", "--json"], &[("ETH_PASSWORD", "wrong")]).exit(2).because("wrong_password");
    work.run_with_env(&["anchor", "--password-file", "pw"], &[("ETH_PASSWORD", "wrong")]).ok();
    work.run_with_env(&["anchor", "--account", "ops"], &[("PEAKLOG_PRIVATE_KEY", "nonsense")]).ok();
    work.run(&["serve", "--listen", "127.0.0.1:0", "--password-file", "wrong"])
        .exit(2)
        .notes("wrong password");
}

#[test]
fn a_wallet_that_cannot_be_opened_names_the_cause() {
    let anvil = Anvil::with(&["--chain-id", "8453"]);
    let work = with_keystore(&anvil);
    work.write("wrong", "open barley");
    let refuses = |args: &[&str], env: &[(&str, &str)], code| {
        let outcome = work.run_with_env(&[&["deploy", "--broadcast", "--json"], args].concat(), env);
        outcome.exit(2).because(code).notes("hint: ").hides("sesame").hides("barley");
    };
    refuses(&[], &[], "no_wallet");
    refuses(&["--account", "ops"], &[], "no_password");
    refuses(&["--account", "ops", "--password-file", "wrong"], &[], "wrong_password");
    refuses(&["--account", "ops"], &[("ETH_PASSWORD", "open sesame")], "bad_path");
    refuses(&["--account", "nobody"], &[], "bad_path");
    refuses(&[], &[("ETH_KEYSTORE", "pw")], "bad_keystore");
    refuses(&[], &[("PEAKLOG_PRIVATE_KEY", "open sesame")], "bad_private_key");
    assert!(!work.path(".peaklog/base.rpc").exists());
}

#[test]
fn the_hint_for_a_missing_wallet_makes_a_keystore() {
    let anvil = Anvil::with(&["--chain-id", "1"]);
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    let hint = work.run(&["deploy"]).exit(2).stderr;
    let command = hint.split('`').nth(1).unwrap();
    work.shell(&format!("{command} --unsafe-password pw && echo pw >pw")).ok();
    work.run(&["deploy", "--keystore", "writer", "--password-file", "pw"]).ok();
}

#[test]
fn an_unfunded_account_is_told_what_to_fund() {
    let anvil = Anvil::start();
    let work =
        Workspace::with_log().env("ETH_RPC_URL", anvil.url()).env("PEAKLOG_PRIVATE_KEY", "11".repeat(32));
    let account = work.run(&["deploy", "--json"]).ok().notes("insufficient funds").json()["account"].clone();
    let refused = work.run(&["deploy", "--broadcast", "--json"]).exit(4).because("insufficient_funds");
    refused.notes(&format!("hint: fund {}", account.as_str().unwrap()));
}

#[test]
fn a_dead_rpc_or_a_missing_log_or_chain_names_the_next_step() {
    Workspace::empty().run(&["deploy", "--json"]).exit(2).because("no_log");
    let work = Workspace::with_log();
    work.run(&["deploy", "--json"]).exit(4).because("chain_unreachable").notes("refused").notes("--rpc-url");
    work.run(&["anchor", "--json"]).exit(2).because("no_chain").notes("peaklog deploy --broadcast");

    let anvil = Anvil::start();
    work.run(&["deploy", "--broadcast", "--rpc-url", anvil.url()]).ok();
    work.run(&["anchor", "--json"]).exit(4).because("chain_unreachable");
    work.run(&["status"]).ok().says("chain_unreachable");
}

#[test]
fn with_rpc_env_no_url_is_saved() {
    let anvil = Anvil::start();
    let work = Workspace::with_log().without_env("ETH_RPC_URL").env("MY_RPC", anvil.url());
    work.run(&["deploy", "--broadcast", "--rpc-env", "MY_RPC"]).ok();
    work.shell("! grep -r 127.0.0.1 .peaklog").ok();
    work.run(&["anchor"]).ok();
    work.without_env("MY_RPC").run(&["anchor", "--json"]).exit(2).because("no_rpc");
}
