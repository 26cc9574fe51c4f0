//! A hub, as its members and their auditors reach it over HTTP.

mod admission;
mod tenants;
mod upkeep;
mod vias;

use peaklog_prover::{
    Algorithm, Hash, MemberHead,
    tree::{Merkle, Mmr},
};
use peaklog_tests::{Anvil, Node, Reply, Workspace};
use serde_json::{Value, json};

/// A folder with a new hub in `.peaklog`.
fn new_hub() -> Workspace {
    let work = Workspace::empty();
    work.run(&["init", "--hub"]).ok().says("created a hub");
    work
}

/// A new hub that is registered on `anvil`.
fn anchored_hub(anvil: &Anvil) -> Workspace {
    let work = new_hub().env("ETH_RPC_URL", anvil.url());
    work.run(&["deploy", "--broadcast"]).ok();
    work
}

/// A member that is only a tree and a token, so that a test decides all that it sends.
#[derive(Clone)]
struct Member {
    origin: Hash,
    token: String,
    generation: u64,
    tree: Mmr,
}

impl Member {
    fn of(hub: &Workspace, name: &str) -> Self {
        let origin = Algorithm::Blake3.hash(&[name.as_bytes()]);
        let create = ["token", "create", name, "--scope", "member", "--origin", &origin.to_string()];
        let token = hub.run(&create).ok().text();
        let mut tree = Mmr::new(Merkle::KECCAK);
        tree.extend(&[MemberHead::start(origin).root]);
        Self { origin, token, generation: 0, tree }
    }

    /// Appends an entry, and returns the new head with its proof from the head before.
    fn grow(&mut self, entry: &str) -> Value {
        let before = self.tree.leaves().len() as u64;
        self.tree.extend(&[Algorithm::Blake3.hash(&[entry.as_bytes()])]);
        self.head_from(before)
    }

    /// The present head, with its proof from the size `old`.
    fn head_from(&mut self, old: u64) -> Value {
        let head = self.tree.head().unwrap();
        let consistency = Merkle::KECCAK.consistency(&mut self.tree, old, head.size).unwrap();
        json!({"origin": self.origin, "generation": self.generation, "size": head.size, "root": head.root,
            "consistency": consistency})
    }

    fn send(&self, hub: &Node, head: &Value) -> Reply {
        hub.post("/v1/heads", &self.token, head)
    }

    /// Appends an entry, and has the hub log the new head.
    #[track_caller]
    fn advance(&mut self, hub: &Node) {
        let head = self.grow("an entry");
        self.send(hub, &head).status(200);
    }

    #[track_caller]
    fn vias(&self, hub: &Node, after: Value) -> Value {
        let request = json!({"generation": self.generation, "after": after});
        hub.post("/v1/vias", &self.token, &request).status(200).json()
    }
}

#[track_caller]
fn size_of(hub: &Node) -> u64 {
    hub.get("/v1/checkpoint", "").status(200).json()["size"].as_u64().unwrap()
}

/// The method and a path of every operation in a node's OpenAPI document.
fn every_route(node: &Node) -> Vec<(reqwest::Method, String)> {
    let document = node.get("/openapi.json", "").status(200).json();
    let mut routes = Vec::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        let parts: Vec<&str> =
            path.split('/').map(|part| if part.starts_with('{') { "0" } else { part }).collect();
        for method in operations.as_object().unwrap().keys() {
            routes.push((method.to_uppercase().parse().unwrap(), parts.join("/")));
        }
    }
    assert!(routes.len() > 30, "{routes:?}");
    routes
}
