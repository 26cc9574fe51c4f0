//! A hub on its own Anvil, behind a proxy that can change its replies or take it away.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
};
use peaklog_tests::{Anvil, Node, Outcome, Workspace, http};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

type Edit = Arc<dyn Fn(&mut StatusCode, &mut Value) + Send + Sync>;

struct Shared {
    upstream: String,
    edit: Mutex<Option<Edit>>,
}

pub struct Hub {
    /// The proxy's address.
    pub url: String,
    pub anvil: Anvil,
    pub work: Workspace,
    pub node: Node,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

async fn forward(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, Json<Value>) {
    let relay = move || {
        let request = http().post(format!("{}{uri}", shared.upstream)).body(body);
        let request = request.header("content-type", "application/json");
        let response = request.header("authorization", &headers["authorization"]).send().unwrap();
        let mut status = response.status();
        let mut reply: Value = response.json().unwrap();
        let edit = shared.edit.lock().unwrap().clone();
        if let Some(edit) = edit.filter(|_| uri.path() == "/v1/vias") {
            edit(&mut status, &mut reply);
        }
        (status, Json(reply))
    };
    tokio::task::spawn_blocking(relay).await.unwrap()
}

impl Hub {
    pub fn start() -> Self {
        let anvil = Anvil::start();
        let work = Workspace::empty().env("ETH_RPC_URL", anvil.url());
        work.shell("peaklog init --hub; peaklog deploy --broadcast").ok();
        let node = work.serve(&["--interval", "20ms"]);
        let shared = Arc::new(Shared { upstream: node.url.clone(), edit: Mutex::default() });
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback(forward).with_state(shared.clone());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, anvil, work, node, shared, _runtime: runtime }
    }

    /// From now on, `edit` changes each reply about vias.
    pub fn edit(&self, edit: impl Fn(&mut StatusCode, &mut Value) + Send + Sync + 'static) {
        *self.shared.edit.lock().unwrap() = Some(Arc::new(edit));
    }

    /// From now on, `edit` changes each via.
    pub fn edit_vias(&self, edit: impl Fn(&mut Value) + Send + Sync + 'static) {
        self.edit(move |_, reply| reply["vias"].as_array_mut().unwrap().iter_mut().for_each(&edit));
    }

    pub fn go_down(&self) {
        self.edit(|status, reply| {
            *status = StatusCode::BAD_GATEWAY;
            *reply = json!("down");
        });
    }

    pub fn behave(&self) {
        *self.shared.edit.lock().unwrap() = None;
    }

    pub fn token_for(&self, member: &Workspace, name: &str) -> String {
        let origin = origin(member);
        self.work.run(&["token", "create", name, "--scope", "member", "--origin", &origin]).ok().text()
    }

    /// Has `member` join, with more arguments, and returns its token.
    pub fn admit(&self, member: &Workspace, args: &[&str]) -> String {
        let token = self.token_for(member, &origin(member)[..12]);
        member.run_with_env(&[&["join", &self.url], args].concat(), &[("PEAKLOG_HUB_TOKEN", &token)]).ok();
        token
    }

    /// A new member that has no wallet and no RPC.
    pub fn member(&self) -> Workspace {
        let member = new_log();
        self.admit(&member, &[]);
        member
    }

    /// Verifies a file or a receipt, straight at this hub's chain.
    pub fn verify(&self, member: &Workspace, args: &[&str]) -> Outcome {
        member.run(&[&["verify", "--json", "--rpc-url", self.anvil.url()], args].concat())
    }
}

pub fn new_log() -> Workspace {
    Workspace::with_log().without_env("ETH_RPC_URL")
}

pub fn origin(work: &Workspace) -> String {
    work.run(&["status", "--json"]).ok().json()["origin"].as_str().unwrap().into()
}

/// Stamps a new file of this name.
pub fn stamp(work: &Workspace, name: &str) {
    work.write(name, name);
    work.run(&["stamp", name]).ok();
}

/// Stamps a new file, waits for its anchor, and returns its receipt.
pub fn prove(work: &Workspace, name: &str) -> Value {
    work.write(name, name);
    work.run(&["stamp", name, "--wait", "--timeout", "100s"]).ok();
    work.read_json(format!("{name}.peak.json"))
}

/// The receipt that the log would give for a file now.
pub fn fresh_receipt(work: &Workspace, name: &str) -> Value {
    work.run(&["prove", name, "-o", "-"]).ok().stdout.parse().unwrap()
}

/// The status of the first hub, after a step with these further arguments.
pub fn status(work: &Workspace, args: &[&str]) -> Value {
    work.run(&[&["status", "--json"], args].concat()).ok().json()["hubs"][0].take()
}

/// The codes in a list of alarms or warnings.
pub fn codes(alarms: &Value) -> Vec<&str> {
    alarms.as_array().unwrap().iter().map(|alarm| alarm["code"].as_str().unwrap()).collect()
}

/// Adds a line to the last table of the settings.
pub fn configure(work: &Workspace, line: &str) {
    work.write(".peaklog/peaklog.toml", format!("{}{line}\n", work.read(".peaklog/peaklog.toml")));
}
