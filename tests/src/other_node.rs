//! An Ethereum node that is not Anvil. `script/install-nodes` installs these, and `tests/nodes` starts them.

use std::{env, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Anvil, Running, http, root, skip};

const CREATE2_DEPLOYER: &str = "0x4e59b44847b379578588920ca78fbf26c0b4956c";

/// A node on a port of its own, killed when dropped. It funds [`Anvil::ACCOUNT`].
pub struct OtherNode {
    url: String,
    _process: Running,
    _folder: TempDir,
}

impl OtherNode {
    /// Starts `hardhat`, `amsterdam`, `op` or `ethereumjs`. If they are not installed, the test is skipped.
    #[track_caller]
    pub fn start(name: &str) -> Option<Self> {
        let node = root().join("tests/nodes/runtime/bin/node");
        let nodes = root().join("tests/nodes");
        if !node.exists() || !nodes.join("node_modules").exists() {
            skip("Hardhat and EthereumJS are missing; script/install-nodes installs them");
            return None;
        }
        let deployer_code = Anvil::start().rpc("eth_getCode", json!([CREATE2_DEPLOYER, "latest"]));
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(node);
        command.arg(nodes.join("start.mjs")).arg(name).arg(folder.path());
        command.env_clear().env("PATH", env::var_os("PATH").unwrap());
        command.env("DEPLOYER_CODE", deployer_code.as_str().unwrap());
        let mut process = Running::start(&mut command, b"");
        let url = format!("http://{}", process.wait_for_line("Listening on ").trim());
        Some(Self { url, _process: process, _folder: folder })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The result of a JSON-RPC call that must succeed.
    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut reply: Value = http().post(&self.url).json(&request).send().unwrap().json().unwrap();
        assert!(reply["error"].is_null(), "{method} failed: {}", reply["error"]);
        reply["result"].take()
    }
}
