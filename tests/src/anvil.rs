//! A local chain.

use std::process::Command;

use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::{Running, http, tools};

/// An Anvil on a port of its own, killed when dropped.
pub struct Anvil {
    url: String,
    pub(crate) client: Client,
    _process: Running,
}

impl Anvil {
    /// The first of Anvil's funded and unlocked accounts.
    pub const ACCOUNT: &str = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";

    pub fn start() -> Self {
        Self::with(&[])
    }

    /// With more arguments, such as `--chain-id 1`. It picks a free port unless given `--port`.
    pub fn with(args: &[&str]) -> Self {
        let mut command = Command::new(tools().join("anvil"));
        command.env_clear().args(["--host", "127.0.0.1"]).args(args);
        if !args.contains(&"--port") {
            command.args(["--port", "0"]);
        }
        let mut process = Running::start(&mut command, b"");
        let url = format!("http://{}", process.wait_for_line("Listening on ").trim());
        Self { url, client: http(), _process: process }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The result of a JSON-RPC call that must succeed.
    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        match self.try_rpc(method, params) {
            Ok(result) => result,
            Err(error) => panic!("{method} failed: {error}"),
        }
    }

    /// The result of a JSON-RPC call, or its error.
    pub fn try_rpc(&self, method: &str, params: Value) -> Result<Value, Value> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut reply: Value = self.client.post(&self.url).json(&request).send().unwrap().json().unwrap();
        if reply["error"].is_null() { Ok(reply["result"].take()) } else { Err(reply["error"].take()) }
    }

    /// Mines blocks, one second apart.
    pub fn mine(&self, blocks: u64) {
        self.rpc("anvil_mine", json!([blocks, 1]));
    }
}
