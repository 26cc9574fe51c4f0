//! Files: one of 4 GiB, and five thousand receipts.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::Path,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use anyhow::Result;

use crate::{
    measure::{Figure, Row, Target, seconds, side_by_side},
    process::{self, Server, new_log, peaklog},
};

const ANCHORS: usize = 5;
const FILES_EACH: usize = 1000;

pub fn large_file(dir: &Path) -> Result<Vec<Row>> {
    new_log(&dir.join(".peaklog"))?;
    let mut file = File::create(dir.join("large"))?;
    io::copy(
        &mut blake3::Hasher::new().finalize_xof().take(4 << 30),
        &mut io::BufWriter::with_capacity(1 << 20, &mut file),
    )?;
    file.sync_all()?;
    // Through a shell that outlives it, so that the pages that b3sum maps do not count as this scenario's memory.
    let b3sum = || {
        Command::new("sh").args(["-c", "b3sum large &"]).current_dir(dir).stderr(Stdio::inherit()).output()
    };
    let [ours, theirs] = side_by_side(
        "s",
        [
            &mut || {
                let _ = fs::remove_file(dir.join("large.peak.json"));
                seconds(|| process::run(peaklog(dir, &["stamp", "large"]).stderr(Stdio::null())))
            },
            &mut || {
                let mut digest = Vec::new();
                let taken = seconds(|| Ok(b3sum().map(|output| digest = output.stdout)?))?;
                let digest = String::from_utf8(digest)?.chars().take(64).collect::<String>();
                anyhow::ensure!(
                    digest.len() == 64 && fs::read_to_string(dir.join("large.peak.json"))?.contains(&digest),
                    "b3sum disagrees"
                );
                Ok(taken)
            },
        ],
    )?;
    Ok(vec![Row::new("Stamping a 4 GiB file", ours, "b3sum", theirs, Target::AtMost(1.2))])
}

pub fn receipts(dir: &Path) -> Result<Vec<Row>> {
    new_log(&dir.join(".peaklog"))?;
    let anvil = Server::start(Command::new("anvil").args(["--host", "127.0.0.1", "--port", "0"]))?;
    let run = |rpc: &str, args: &[&str]| {
        process::run(peaklog(dir, args).env("ETH_RPC_URL", format!("http://{rpc}")).stderr(Stdio::null()))
    };
    run(&anvil.address, &["deploy", "--broadcast"])?;
    for batch in (0..ANCHORS).map(|batch| format!("files/{batch}")) {
        fs::create_dir_all(dir.join(&batch))?;
        (0..FILES_EACH)
            .try_for_each(|n| fs::write(dir.join(format!("{batch}/{n}")), format!("{batch}/{n}")))?;
        run(&anvil.address, &["stamp", "-r", &batch])?;
        run(&anvil.address, &["anchor", "--wait"])?;
    }
    run(&anvil.address, &["upgrade", "-r", "files"])?;

    let (proxy, requests) = tap(anvil.address.clone())?;
    let verify = || run(&proxy, &["verify", "-r", "files"]);
    verify()?;
    let calls = requests.lock().map_or(0, |sent| sent.matches("\"eth_call\"").count());
    let [taken] = side_by_side("s", [&mut || seconds(verify)])?;
    Ok(vec![
        Row::new(
            "RPC look-ups to verify 5,000 receipts",
            Figure::exact("calls", calls as f64),
            "distinct",
            Figure::exact("anchors", ANCHORS as f64),
            Target::AtMost(1.0),
        ),
        Row::alone("Verifying them, with their files", taken, Target::None),
    ])
}

/// A loopback proxy for `upstream`. Returns its address, and all that was sent through it.
fn tap(upstream: String) -> Result<(String, Arc<Mutex<String>>)> {
    let (listener, sent) = (TcpListener::bind("127.0.0.1:0")?, Arc::new(Mutex::new(String::new())));
    let tapped = (listener.local_addr()?.to_string(), sent.clone());
    thread::spawn(move || -> io::Result<()> {
        for client in listener.incoming() {
            let (mut client, mut server, sent) = (client?, TcpStream::connect(&upstream)?, sent.clone());
            let (mut replies, mut back) = (server.try_clone()?, client.try_clone()?);
            thread::spawn(move || io::copy(&mut replies, &mut back));
            thread::spawn(move || {
                let mut buffer = [0; 1 << 16];
                while let Ok(length @ 1..) = client.read(&mut buffer) {
                    let _ = sent
                        .lock()
                        .map(|mut sent| sent.push_str(&String::from_utf8_lossy(&buffer[..length])));
                    server.write_all(&buffer[..length])?;
                }
                server.shutdown(Shutdown::Both)
            });
        }
        Ok(())
    });
    Ok(tapped)
}
