//! Events over HTTP with the log in PostgreSQL. `script/bench` starts the server.

use std::{
    env, fs,
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use crate::{
    http::Load,
    measure::{Row, Target, side_by_side},
    process::{self, peaklog},
    released::released,
};

const URL: &str = "PEAKLOG_DATABASE_URL";
/// Each way, so a round trip takes a millisecond longer.
const DELAY: Duration = Duration::from_micros(500);

pub fn events(dir: &Path) -> Result<Vec<Row>> {
    let url = env::var(URL).context("run this through script/bench")?;
    let server = url.split_once('@').and_then(|(_, rest)| rest.split_once('/')).context("no host")?.0;
    let far_url = url.replace(server, &delaying_relay(server)?);
    let node = |name: &str, url: &str| {
        let dir = dir.join(name);
        fs::create_dir(&dir)?;
        let command = |args: &[&str]| {
            let mut command = peaklog(&dir, args);
            command.env(URL, url).env("PEAKLOG_DATABASE_SCHEMA", name);
            command
        };
        process::run(command(&["init", "--store", "postgres"]).stderr(Stdio::null()))?;
        Load::on(command)
    };
    let mut on_sqlite = Load::on(released(&dir.join("released"))?)?;
    let mut near = node("near", &url)?;
    let mut far = node("far", &far_url)?;

    let script = dir.join("insert.sql");
    fs::write(&script, format!("INSERT INTO bare VALUES ('{}')", "x".repeat(400)))?;
    process::run(Command::new("psql").args([
        "--quiet",
        "--command",
        "CREATE TABLE bare (event text)",
        &url,
    ]))?;
    let [on_sqlite, near, far, bare] = side_by_side(
        "/s",
        [&mut || on_sqlite.rate(), &mut || near.rate(), &mut || far.rate(), &mut || {
            bare_commits(&url, &script)
        }],
    )?;
    let work = "Durable events over HTTP on PostgreSQL, one a request, 64 clients with a run each";
    Ok(vec![
        Row::new(work, near.clone(), "0.1.0 on SQLite", on_sqlite, Target::AtLeast(0.5)),
        Row::new("The same", near.clone(), "bare PostgreSQL, one commit a row", bare, Target::AtLeast(1.0)),
        Row::new("The same with 1 ms of delay to the database", far, "without", near, Target::AtLeast(0.5)),
    ])
}

/// The rate at which one client of pgbench runs `script`.
fn bare_commits(url: &str, script: &Path) -> Result<f64> {
    let options = ["--no-vacuum", "--protocol=prepared", "--transactions=3000", "--file"];
    let output = Command::new("pgbench").args(options).arg(script).arg(url).output()?;
    ensure!(output.status.success(), "pgbench failed");
    let report = String::from_utf8(output.stdout)?;
    let rate = report.split_once("tps = ").and_then(|(_, rest)| rest.split_once(' ')).context("no rate")?.0;
    Ok(rate.parse()?)
}

/// Listens on loopback, and passes everything on to `server` and back after [`DELAY`]. Returns its address.
fn delaying_relay(server: &str) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?.to_string();
    let server = server.to_owned();
    thread::spawn(move || -> Result<()> {
        for client in listener.incoming() {
            let client = client?;
            let server = TcpStream::connect(&server)?;
            pass_on(client.try_clone()?, server.try_clone()?)?;
            pass_on(server, client)?;
        }
        Ok(())
    });
    Ok(address)
}

fn pass_on(mut from: TcpStream, mut to: TcpStream) -> Result<()> {
    to.set_nodelay(true)?;
    let (sender, receiver) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && sender.send((Instant::now() + DELAY, buffer[..length].into())).is_ok()
        {}
    });
    thread::spawn(move || -> Result<()> {
        for (due, bytes) in receiver {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        // Otherwise the server would keep a transaction of a client that has gone, and with it every old row.
        Ok(to.shutdown(Shutdown::Write)?)
    });
    Ok(())
}
