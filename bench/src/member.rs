//! How much longer a member waits for a final receipt than a log with a wallet of its own.

use std::{
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use peaklog_node::{Client, Digest, Log};
use peaklog_prover::{Hash, StampKind};

use crate::{
    measure::{Figure, Row, Target, seconds, side_by_side},
    process::{Server, new_log, peaklog, run, wait},
};

/// How long the hub, and the log with a wallet, let a record wait for its anchor.
const INTERVAL_SECONDS: u64 = 6;

/// Registers the log in `dir` on an Anvil of its own and serves it. It returns the node and that Anvil.
fn serve_with_a_wallet(dir: &Path) -> Result<(Server, Server)> {
    let anvil = Server::start(Command::new("anvil").args(["--host", "127.0.0.1", "--port", "0"]))?;
    let rpc = format!("http://{}", anvil.address);
    run(peaklog(dir, &["deploy", "--broadcast", "--rpc-url", &rpc]).stderr(Stdio::null()))?;
    let interval = format!("{INTERVAL_SECONDS}s");
    let node =
        Server::start(&mut peaklog(dir, &["serve", "--listen", "127.0.0.1:0", "--interval", &interval]))?;
    Ok((node, anvil))
}

/// The seconds from a stamp until its receipt has a final anchor. Only the log's node works on that.
fn time_to_final_receipt(log: &Log) -> Result<f64> {
    let client = Client::local(log.clone());
    seconds(|| {
        let mut receipt =
            wait(client.stamp(&[Digest { kind: StampKind::Blake3, digest: Hash::ZERO }]))?.remove(0);
        while receipt.anchors.is_empty() && receipt.via.is_empty() {
            thread::sleep(Duration::from_millis(10));
            receipt = wait(client.receipt(receipt.index))?;
        }
        Ok(())
    })
}

pub fn latency(dir: &Path) -> Result<Vec<Row>> {
    let direct_dir = dir.join("direct");
    let direct = new_log(&direct_dir.join(".peaklog"))?;
    let _direct_servers = serve_with_a_wallet(&direct_dir)?;

    run(peaklog(dir, &["init", "--hub"]).stderr(Stdio::null()))?;
    let (hub, _anvil) = serve_with_a_wallet(dir)?;
    let member_dir = dir.join("member");
    let member = new_log(&member_dir.join(".peaklog"))?;
    let origin = member.origin().to_string();
    let mut create = peaklog(dir, &["token", "create", "member", "--scope", "member", "--origin", &origin]);
    let created = create.stdout(Stdio::piped()).output()?;
    ensure!(created.status.success(), "the hub made no token");
    let mut join = peaklog(&member_dir, &["join", &format!("http://{}", hub.address)]);
    run(join.env("PEAKLOG_HUB_TOKEN", String::from_utf8(created.stdout)?).stderr(Stdio::null()))?;
    let _member_node = Server::start(&mut peaklog(&member_dir, &["serve", "--listen", "127.0.0.1:0"]))?;

    let mut slowest: f64 = 0.0;
    let mut through_the_hub =
        || time_to_final_receipt(&member).inspect(|taken| slowest = slowest.max(*taken));
    let [ours, theirs] = side_by_side("s", [&mut through_the_hub, &mut || time_to_final_receipt(&direct)])?;
    let extra = Figure::exact("hub intervals", (slowest - theirs.median()) / INTERVAL_SECONDS as f64);
    Ok(vec![
        Row::new("A member's time to a final receipt", ours, "a direct anchor", theirs, Target::None),
        Row::alone("What its slowest receipt took beyond a direct anchor", extra, Target::AtMost(1.0)),
    ])
}
