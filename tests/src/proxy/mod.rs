//! A loopback proxy that imitates the faults of real RPCs.
//!
//! ```text
//! proxy.on("eth_getTransactionReceipt", |_| Answer::Result(Value::Null));
//! proxy.clear_rules();
//! ```

use std::{
    future::pending,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
};
use reqwest::blocking::Client;
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{Anvil, http};

/// Stands for an API key. It is in every proxy's URL, and must be in nothing that Peaklog prints or serves.
pub const MARKER: &str = "MarkerKey0a1b2c3d4e5f";

type Rule = Arc<dyn Fn(&Call) -> Answer + Send + Sync>;

/// A proxy for one Anvil. It stops when dropped.
pub struct Proxy {
    url: String,
    shared: Arc<Shared>,
    runtime: Option<Runtime>,
}

struct Shared {
    upstream: String,
    client: Client,
    /// By method, where `*` is any. The latest rule wins.
    rules: Mutex<Vec<(String, Rule)>>,
    calls: Mutex<Vec<(String, Value)>>,
}

/// One JSON-RPC request.
pub struct Call {
    pub method: String,
    pub params: Value,
    /// The path and query that it was sent to.
    pub uri: String,
    shared: Arc<Shared>,
}

/// What the proxy does with a call.
#[derive(Clone, Debug)]
pub enum Answer {
    Result(Value),
    Error(Value),
    /// An HTTP status, with this text.
    Status(u16, String),
    /// It never answers.
    Hang,
    /// It cuts the connection.
    Cut,
}

impl Answer {
    /// An error as geth gives most.
    pub fn refusal(message: &str) -> Self {
        Self::Error(json!({"code": -32000, "message": message}))
    }

    /// Changes a result that is not null.
    #[must_use]
    pub fn edited(mut self, edit: impl FnOnce(&mut Value)) -> Self {
        if let Self::Result(result) = &mut self
            && !result.is_null()
        {
            edit(result);
        }
        self
    }
}

impl Call {
    /// Anvil's own answer.
    pub fn forward(&self) -> Answer {
        self.forward_with(&self.params)
    }

    /// Anvil's answer to the same method with other parameters.
    pub fn forward_with(&self, params: &Value) -> Answer {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": self.method, "params": params});
        let reply = self.shared.client.post(&self.shared.upstream).json(&request).send();
        match reply.and_then(|reply| reply.json::<Value>()) {
            Ok(mut reply) if reply["error"].is_null() => Answer::Result(reply["result"].take()),
            Ok(mut reply) => Answer::Error(reply["error"].take()),
            Err(_) => Answer::Cut,
        }
    }
}

impl Proxy {
    pub fn in_front_of(anvil: &Anvil) -> Self {
        let upstream = anvil.url().into();
        let client = http();
        let shared = Arc::new(Shared { upstream, client, rules: Mutex::default(), calls: Mutex::default() });
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://user:{MARKER}@{}/v2/{MARKER}?key={MARKER}", listener.local_addr().unwrap());
        runtime.spawn(
            axum::serve(listener, Router::new().fallback(answer).with_state(shared.clone())).into_future(),
        );
        Self { url, shared, runtime: Some(runtime) }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// From now on `rule` answers this method, or every method for `*`.
    pub fn on(&self, method: &str, rule: impl Fn(&Call) -> Answer + Send + Sync + 'static) {
        self.shared.rules.lock().unwrap().push((method.into(), Arc::new(rule)));
    }

    /// Drops every rule.
    pub fn clear_rules(&self) {
        self.shared.rules.lock().unwrap().clear();
    }

    /// The parameters of each call of this method, or of any for `*`, that a rule or Anvil has dealt with.
    pub fn calls(&self, method: &str) -> Vec<Value> {
        let calls = self.shared.calls.lock().unwrap();
        calls
            .iter()
            .filter(|(called, _)| called == method || method == "*")
            .map(|(_, params)| params.clone())
            .collect()
    }

    /// Starts [`Proxy::calls`] afresh.
    pub fn forget_calls(&self) {
        self.shared.calls.lock().unwrap().clear();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

async fn answer(State(shared): State<Arc<Shared>>, uri: Uri, Json(mut request): Json<Value>) -> Response {
    let method = request["method"].as_str().unwrap().to_owned();
    let params = request["params"].take();
    let rules = shared.rules.lock().unwrap().clone();
    let rule = rules.into_iter().rfind(|(wanted, _)| *wanted == method || wanted == "*");
    let call = Call { method, params, uri: uri.to_string(), shared };
    let work = tokio::task::spawn_blocking(move || {
        let answer = rule.map_or_else(|| call.forward(), |(_, rule)| rule(&call));
        call.shared.calls.lock().unwrap().push((call.method.clone(), call.params.clone()));
        answer
    });
    match work.await.unwrap_or(Answer::Cut) {
        Answer::Result(result) => {
            Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
        }
        Answer::Error(error) => {
            Json(json!({"jsonrpc": "2.0", "id": request["id"], "error": error})).into_response()
        }
        Answer::Status(status, text) => (StatusCode::from_u16(status).unwrap(), text).into_response(),
        Answer::Hang => pending().await,
        Answer::Cut => {
            // A body that ends before its stated length.
            let broken = Body::from("{").into_data_stream();
            ([("content-length", "100")], Body::from_stream(broken)).into_response()
        }
    }
}
