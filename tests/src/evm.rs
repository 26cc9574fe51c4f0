//! Contracts on Anvil.

use std::process::Command;

use alloy::{
    hex,
    primitives::{Address, U256},
    sol_types::SolCall,
};
use serde_json::{Value, json};

use crate::{Anvil, Running, root, tools, wait_for};

/// The creation code of a contract, such as `contracts/test/ProofHarness.sol:ProofHarness`, from its source.
pub fn compile(contract: &str) -> Vec<u8> {
    let mut forge = Command::new(tools().join("forge"));
    let scratch = root().join(".tools/tests");
    // Folders of its own, so that it neither waits for nor disturbs another build.
    let scratch = scratch.join(contract.rsplit(':').next().unwrap());
    forge.current_dir(root()).args(["inspect", contract, "bytecode"]);
    forge.env("FOUNDRY_OUT", scratch.join("out")).env("FOUNDRY_CACHE_PATH", scratch.join("cache"));
    forge.env("FOUNDRY_SRC", contract.split(':').next().unwrap());
    hex::decode(Running::start(&mut forge, b"").finish().ok().text()).unwrap()
}

impl Anvil {
    /// Sends a transaction from [`Anvil::ACCOUNT`] and gives its receipt, or the error if it would revert.
    pub fn send(&self, to: Option<Address>, data: &[u8], wei: u64) -> Result<Value, Value> {
        let request = json!([{"from": Self::ACCOUNT, "to": to, "data": hex::encode_prefixed(data), "value": U256::from(wei)}]);
        self.try_rpc("eth_estimateGas", request.clone())?;
        let hash = self.rpc("eth_sendTransaction", request);
        let receipt = || Some(self.rpc("eth_getTransactionReceipt", json!([hash]))).filter(Value::is_object);
        let receipt = wait_for("a transaction's receipt", receipt);
        assert_eq!(receipt["status"], "0x1");
        Ok(receipt)
    }

    /// Creates a contract.
    pub fn create(&self, code: &[u8], wei: u64) -> Address {
        self.send(None, code, wei).unwrap()["contractAddress"].as_str().unwrap().parse().unwrap()
    }

    /// What each call returns, or `None` where it reverts. They go in one request.
    pub fn calls<C: SolCall>(&self, to: Address, calls: &[C]) -> Vec<Option<C::Return>> {
        let request = |(id, call): (usize, &C)| {
            let call =
                json!({"from": Self::ACCOUNT, "to": to, "data": hex::encode_prefixed(call.abi_encode())});
            json!({"jsonrpc": "2.0", "id": id, "method": "eth_call", "params": [call, "latest"]})
        };
        let batch: Vec<Value> = calls.iter().enumerate().map(request).collect();
        let mut replies: Vec<Value> =
            self.client.post(self.url()).json(&batch).send().unwrap().json().unwrap();
        replies.sort_by_key(|reply| reply["id"].as_u64());
        assert_eq!(replies.len(), calls.len());
        let outcome = |reply: &Value| {
            assert!(
                reply["result"].is_string() || reply["error"]["code"] == 3,
                "neither a result nor a revert: {reply}"
            );
            Some(C::abi_decode_returns(&hex::decode(reply["result"].as_str()?).unwrap()).unwrap())
        };
        replies.iter().map(outcome).collect()
    }
}
