//! A hub on Anvil: many members that each send a head, and many tenants of which a few write.
//!
//! With `PEAKLOG_BENCH_SMALL` set, both are a fiftieth of their size. That only shows that they work.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use peaklog_node::{Client, Digest, Log, NewLog, Scope, hub::NewHead};
use peaklog_prover::{
    Algorithm, Hash, MemberHead, StampKind, Via,
    tree::{Merkle, Mmr},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    task::JoinSet,
};

use crate::{
    events::event,
    measure::{Figure, ROUNDS, Row, Target, rate},
    process::{self, Server, peaklog, store_bytes, wait},
};

const CONNECTIONS: usize = 64;
/// How many entries a member adds between two heads.
const GROWTH: u64 = 100;

fn scaled(count: usize) -> usize {
    if env::var_os("PEAKLOG_BENCH_SMALL").is_some() { count.div_ceil(50) } else { count }
}

/// A hub in `dir/.peaklog`, registered on an Anvil of its own.
struct Hub<'a> {
    dir: &'a Path,
    log: Log,
    anvil: Server,
}

impl<'a> Hub<'a> {
    fn deploy(dir: &'a Path) -> Result<Self> {
        let mut new = NewLog::default();
        new.hub = true;
        let log = wait(Log::create(dir.join(".peaklog"), &new))?;
        let hub = Self { dir, log, anvil: Server::start(Command::new("anvil").args(["--port", "0"]))? };
        process::run(&mut hub.command(&["deploy", "--broadcast"]))?;
        Ok(hub)
    }

    fn rpc_url(&self) -> String {
        format!("http://{}", self.anvil.address)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = peaklog(self.dir, args);
        command.env("ETH_RPC_URL", self.rpc_url());
        command
    }

    fn serve(&self, interval: &str) -> Result<Server> {
        Server::start(&mut self.command(&["serve", "--listen", "127.0.0.1:0", "--interval", interval]))
    }

    /// A number in the chain's latest block. Anvil mines one block for each transaction.
    fn latest_block(&self, field: &str) -> Result<f64> {
        let args = ["block", "latest", "--field", field, "--rpc-url", &self.rpc_url()];
        let output = Command::new("cast").args(args).stderr(Stdio::inherit()).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse()?)
    }
}

fn post(path: &str, token: &str, body: &str) -> String {
    let headers = format!("host: node\r\nauthorization: Bearer {token}\r\ncontent-length: {}", body.len());
    format!("POST {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}")
}

/// Sends a request that must succeed, and returns the body of its reply.
async fn exchange(socket: &mut BufReader<TcpStream>, request: &str) -> Result<Vec<u8>> {
    socket.write_all(request.as_bytes()).await?;
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        ensure!(socket.read_line(&mut head).await? > 0, "the node hung up");
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).context("no length")?;
    let mut body = vec![0; length.parse()?];
    socket.read_exact(&mut body).await?;
    ensure!(head.starts_with("HTTP/1.1 200"), "{}", String::from_utf8_lossy(&body));
    Ok(body)
}

async fn one_by_one(address: String, requests: Vec<String>, check: fn(&[u8]) -> Result<()>) -> Result<()> {
    let mut socket = BufReader::new(TcpStream::connect(address).await?);
    for request in requests {
        check(&exchange(&mut socket, &request).await?)?;
    }
    Ok(())
}

/// Sends each list of requests on a connection of its own, all at once. `check` sees each reply.
fn send(node: &Server, lists: Vec<Vec<String>>, check: fn(&[u8]) -> Result<()>) -> Result<()> {
    wait(async {
        let clients: JoinSet<_> =
            lists.into_iter().map(|list| one_by_one(node.address.clone(), list, check)).collect();
        clients.join_all().await.into_iter().collect()
    })
}

/// Deals requests out to the connections.
fn dealt(requests: impl Iterator<Item = Result<String>>) -> Result<Vec<Vec<String>>> {
    let mut lists = vec![Vec::new(); CONNECTIONS];
    for (number, request) in requests.enumerate() {
        lists[number % CONNECTIONS].push(request?);
    }
    Ok(lists)
}

fn hash_of(number: u64) -> Hash {
    Algorithm::Blake3.hash(&[&number.to_be_bytes()])
}

/// A member's head in one round, with its proof from the round before.
fn head(origin: Hash, round: u64) -> Result<NewHead> {
    let old = 1 + round * GROWTH;
    let size = old + GROWTH;
    let leaves: Vec<Hash> =
        [MemberHead::start(origin).root].into_iter().chain((1..size).map(hash_of)).collect();
    let mut tree = Mmr::new(Merkle::KECCAK);
    tree.extend(&leaves);
    let root = tree.head().context("an empty tree")?.root;
    let consistency = Merkle::KECCAK.consistency(&mut tree, old, size).ok().context("a node is missing")?;
    Ok(NewHead { origin, generation: 0, size, root, consistency })
}

/// Fails unless a reply has a sound via for the member's last head.
fn check_last_via(reply: &[u8]) -> Result<()> {
    let reply: Value = serde_json::from_slice(reply)?;
    let via: Via = serde_json::from_value(reply["vias"][0].clone())?;
    ensure!(reply["last"]["size"] == via.size, "the last head has no anchor");
    Ok(via.check_path(serde_json::from_value(reply["origin"].clone())?)?)
}

pub fn members(dir: &Path) -> Result<Vec<Row>> {
    let count = scaled(10_000);
    let hub = Hub::deploy(dir)?;
    let mut members = Vec::new();
    for number in 0..count as u64 {
        let origin = hash_of(number);
        members.push((origin, wait(hub.log.create_member_token(&format!("member-{number}"), origin))?));
    }
    let bytes_before = store_bytes(hub.log.dir())?;
    let node = hub.serve("24h")?;

    let mut rates = Vec::new();
    let mut transactions = Vec::new();
    let mut gas = Vec::new();
    for round in 0..=ROUNDS as u64 {
        let request = |(origin, token): &(Hash, String)| {
            Ok(post("/v1/heads", token, &serde_json::to_string(&head(*origin, round)?)?))
        };
        let requests = dealt(members.iter().map(request))?;
        let blocks = hub.latest_block("number")?;
        rates.push(rate(count, || send(&node, requests, |_| Ok(())))?);
        process::run(&mut hub.command(&["anchor", "--wait"]))?;
        transactions.push(hub.latest_block("number")? - blocks);
        gas.push(hub.latest_block("gasUsed")? / count as f64);
    }
    let heads = count * (ROUNDS + 1);
    ensure!(wait(hub.log.head())?.size == 1 + heads as u64, "the hub lacks some heads");

    let log_id = wait(hub.log.status())?.chains[0].log_id.to_string();
    let wanted = json!({"after": {log_id: 1 + ROUNDS as u64 * GROWTH}}).to_string();
    let requests = dealt(members.iter().map(|(_, token)| Ok(post("/v1/vias", token, &wanted))))?;
    let vias = rate(count, || send(&node, requests, check_last_via))?;
    drop((node, hub));
    // Opening and closing the store moves all of its write-ahead log into the main file.
    process::run(&mut peaklog(dir, &["tenant", "list"]))?;
    let bytes = (store_bytes(&dir.join(".peaklog"))? - bytes_before) / heads as f64;

    Ok(vec![
        Row::alone(
            &format!("Durable heads over HTTP, one from each of {count} members"),
            Figure::of("/s", rates.split_off(1)),
            Target::AtLeast(5_000.0),
        ),
        Row::alone(
            "To anchor them all",
            Figure::of("transaction", transactions.split_off(1)),
            Target::AtMost(1.0),
        ),
        Row::alone("Its gas, for each member", Figure::of("gas", gas.split_off(1)), Target::AtMost(10.0)),
        Row::alone("Vias with evidence, fetched and checked", Figure::exact("/s", vias), Target::None),
        Row::alone("On disk for a head", Figure::exact("B", bytes.round()), Target::None),
    ])
}

/// Makes a tenant that has one stamp and one open run, and returns its name and token.
async fn new_tenant(hub: &Log, number: usize) -> Result<(String, String)> {
    let (tenant, _) = hub.create_tenant(&format!("tenant-{number}"), &NewLog::default()).await?;
    let log = hub.open_tenant(&tenant)?;
    let token = log.create_token("agent", &[Scope::Write, Scope::Read]).await?;
    let client = Client::local(log);
    client.stamp(&[Digest { kind: StampKind::Blake3, digest: hash_of(0) }]).await?;
    client.open_run(&json!({"id": "work"})).await?;
    Ok((tenant.name, token))
}

/// A number that Linux gives for a process, such as its peak memory in KiB.
fn process_figure(node: &Server, name: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", node.id()))?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)).context("no such figure")?;
    Ok(value.trim().trim_end_matches(" kB").parse()?)
}

fn tenants_open_files(node: &Server) -> Result<usize> {
    let links = fs::read_dir(format!("/proc/{}/fd", node.id()))?.flatten();
    let targets = links.filter_map(|link| fs::read_link(link.path()).ok());
    Ok(targets.filter(|target| target.to_string_lossy().contains("/.peaklog/logs/")).count())
}

fn wait_until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !holds()? {
        ensure!(started.elapsed() < Duration::from_secs(300), "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(200));
    }
    Ok(())
}

pub fn tenants(dir: &Path) -> Result<Vec<Row>> {
    let count = scaled(1_000);
    let writers = scaled(50);
    let events = 4_000;
    let hub = Hub::deploy(dir)?;
    let tenants: Vec<_> =
        (0..count).map(|number| wait(new_tenant(&hub.log, number))).collect::<Result<_>>()?;
    let node = hub.serve("10s")?;

    // The others are anchored meanwhile, with no request.
    let requests = |(name, token): &(String, String)| {
        vec![post(&format!("/logs/{name}/v1/runs/work/events"), token, &event(0)); events / 10]
    };
    let write = || {
        (0..10).try_for_each(|_| send(&node, tenants[..writers].iter().map(requests).collect(), |_| Ok(())))
    };
    let events_rate = rate(writers * events, write)?;
    for (name, token) in &tenants {
        let client = Client::remote(&format!("http://{}/logs/{name}", node.address), Some(token))?;
        wait_until("a tenant's via", || Ok(!wait(client.receipt(1))?.via.is_empty()))?;
    }
    wait_until("the node to close its tenants", || Ok(tenants_open_files(&node)? == 0))?;

    Ok(vec![
        Row::alone(
            &format!("Peak memory of a node with {count} tenants, {writers} of them writing"),
            Figure::exact("MiB", process_figure(&node, "VmHWM:")? / 1024.0),
            Target::AtMost(300.0),
        ),
        Row::alone("Their durable events, one a request", Figure::exact("/s", events_rate), Target::None),
        Row::alone(
            "On disk for a tenant with two records",
            Figure::exact("KiB", store_bytes(&hub.log.tenant_dir(&tenants[count - 1].0)?)? / 1024.0),
            Target::None,
        ),
    ])
}
