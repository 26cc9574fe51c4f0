//! Three nodes with skewed clocks, a primary with a synchronous standby, and a chain.
//!
//! ```text
//! clients ─► nodes ─┬─► proxy ─► primary ══► standby ◄─ proxy
//!                   └─► Anvil
//! ```

use std::{
    mem,
    time::{Duration, Instant},
};

use peaklog_tests::{Anvil, Node, Postgres, Workspace, wait_for, wait_until};

use super::{
    holder,
    proxy::{Cut, NextCut, Proxy},
    with_copy_of,
};

/// How far the clock of each node is off. Two of them are in another day.
const SKEWS: [&str; 3] = ["+25h", "-25h", "+7s"];
const STANDBY: &str = "standby";
const ANCHORER: &str = "anchorer-31337";

pub struct Cluster {
    pub nodes: Vec<Node>,
    pub machines: Vec<Workspace>,
    /// The folder that the keeper's commands run in. Its clock is right.
    pub keeper: Workspace,
    pub token: String,
    pub anvil: Anvil,
    pub primary: Postgres,
    pub standby: Postgres,
    /// The primary's, and then the standby's. The nodes' URL lists both.
    pub proxies: [Proxy; 2],
    next_cut: NextCut,
}

impl Cluster {
    /// `lease` is for the setting of that name.
    pub fn start(primary: Postgres, lease: &str) -> Self {
        let standby = primary.standby(STANDBY);
        primary.set("synchronous_standby_names", STANDBY);
        standby.set("synchronous_standby_names", STANDBY);
        let next_cut = NextCut::default();
        let proxies = [&primary, &standby].map(|server| Proxy::to(server.port, next_cut.clone()));
        let url = format!(
            "postgres://peaklog@127.0.0.1:{},127.0.0.1:{}/postgres",
            proxies[0].port, proxies[1].port
        );
        // A transaction stays pending for a while, so that faults meet some that are.
        let anvil = Anvil::with(&["--block-time", "1", "--prune-history", "64"]);
        let machine =
            || primary.workspace().env("PEAKLOG_DATABASE_URL", &url).env("ETH_RPC_URL", anvil.url());

        let keeper = machine();
        keeper.shell("peaklog init; peaklog deploy --broadcast --interval 200ms").ok();
        let settings = keeper.read(".peaklog/peaklog.toml");
        keeper.write(".peaklog/peaklog.toml", format!("lease = \"{lease}\"\n{settings}poll = \"200ms\"\n"));
        let token = keeper.token("agent", "write,read");

        // The program `faketime` would stand between the node and its signals, so only its library is used.
        let library = keeper.shell("faketime -m -f +0 printenv LD_PRELOAD").ok().text();
        let skewed = |skew| {
            let machine = with_copy_of(&keeper, machine()).env("LD_PRELOAD", &library);
            machine.env("FAKETIME", skew).env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
        };
        let machines = Vec::from(SKEWS.map(skewed));
        let nodes = machines.iter().map(|machine| machine.serve(&[])).collect();
        Self { nodes, machines, keeper, token, anvil, primary, standby, proxies, next_cut }
    }

    pub fn urls(&self) -> Vec<String> {
        self.nodes.iter().map(|node| node.url.clone()).collect()
    }

    /// Which node anchors, and under which epoch.
    pub fn anchorer(&self) -> (usize, u64) {
        wait_for("a node to anchor", || {
            let (process, epoch) = holder(&self.primary, ANCHORER)?;
            Some((self.nodes.iter().position(|node| node.process.id() == process)?, epoch))
        })
    }

    /// Sends a node a signal. If it was anchoring, waits for another to take over, and returns how long that took.
    pub fn silence(&mut self, node: usize, signal: &str) -> Option<Duration> {
        let silenced = self.nodes[node].process.id();
        let started = Instant::now();
        self.nodes[node].process.signal(signal);
        let is_held_by_another =
            || holder(&self.primary, ANCHORER).is_some_and(|(process, _)| process != silenced);
        if is_held_by_another() {
            return None;
        }
        wait_until("a takeover", is_held_by_another);
        Some(started.elapsed())
    }

    pub fn restart(&mut self, node: usize) {
        self.nodes[node] = self.machines[node].serve(&[]);
    }

    /// Cuts the connection of whichever node commits next.
    pub fn cut(&self, cut: Cut) {
        *self.next_cut.lock().unwrap() = Some(cut);
        wait_until("a commit to cut", || self.next_cut.lock().unwrap().is_none());
    }

    /// Kills the primary, promotes the standby, and gives that a new standby. Commits wait until it has one.
    pub fn fail_over(&mut self) {
        self.primary.kill();
        self.proxies[0].lead_to(None);
        self.standby.promote();
        mem::swap(&mut self.primary, &mut self.standby);
        self.proxies.swap(0, 1);
        self.standby = self.primary.standby(STANDBY);
        self.proxies[1].lead_to(Some(self.standby.port));
    }
}
