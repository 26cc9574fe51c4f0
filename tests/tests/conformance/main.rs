//! The prover against the contracts' bytecode, known answers, other projects' vectors and slow twins.

mod cases;
mod cheating;
mod hubs;
mod json;
mod known;
mod libraries;
mod proofs;
mod public;
mod registry;
mod tree;

use peaklog_prover::{Algorithm, Hash};
use serde_json::Value;

/// The leaf that the known answers put at position `i`.
fn leaf(i: u64) -> Hash {
    Algorithm::Blake3.hash(&[&i.to_be_bytes()])
}

fn read_json(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().filter(|items| !items.is_empty()).expect("a list with something to test")
}

fn bytes(hex: &Value) -> Vec<u8> {
    alloy::hex::decode(hex.as_str().unwrap()).unwrap()
}

fn hash(hex: &Value) -> Hash {
    hex.as_str().unwrap().parse().unwrap()
}

fn count(number: &Value) -> u64 {
    number.as_u64().unwrap()
}
