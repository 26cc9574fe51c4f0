//! What the format chose, beside what it could have chosen.

use std::{hint::black_box, path::Path};

use anyhow::{Result, ensure};
use p256::ecdsa::{
    self,
    signature::{Signer, Verifier},
};
use peaklog_prover::{
    Algorithm, Json, KeyAlgorithm, SecretKey,
    tree::{Merkle, Mmr},
};

use crate::{
    events::event,
    measure::{Figure, Row, Target, micros_each, side_by_side},
    tree::leaf,
};

pub fn run(_: &Path) -> Result<Vec<Row>> {
    Ok([encodings()?, hashes()?, signatures()?, appends()?].into_iter().flatten().collect())
}

fn row(work: &str, ours: &Figure, peer: &str, theirs: Figure) -> Row {
    Row::new(work, ours.clone(), peer, theirs, Target::None)
}

fn encodings() -> Result<Vec<Row>> {
    let (strict, sorted) = (Json::parse(event(1).as_bytes())?, event(1).parse::<serde_json::Value>()?);
    let cbor = || {
        let mut bytes = Vec::with_capacity(512);
        ciborium::into_writer(&sorted, &mut bytes)?;
        Ok(bytes)
    };
    let [jcs, json, binary] = side_by_side(
        "µs",
        [
            &mut || micros_each(20_000, |_| Ok(strict.canonical())),
            &mut || micros_each(20_000, |_| Ok(serde_json::to_vec(&sorted)?)),
            &mut || micros_each(20_000, |_| cbor()),
        ],
    )?;
    let bytes = |length: usize| Figure::exact("B", length as f64);
    Ok(vec![
        row("Writing an event as JCS", &jcs, "sorted JSON", json),
        row("The same", &jcs, "CBOR", binary),
        row("Its size", &bytes(strict.canonical().len()), "CBOR", bytes(cbor()?.len())),
    ])
}

fn hashes() -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (what, length, count) in
        [("a node's 65 bytes", 65, 100_000), ("an event's 650 bytes", 650, 20_000), ("1 MiB", 1 << 20, 20)]
    {
        let input = vec![7; length];
        let time = |algorithm: Algorithm| micros_each(count, |_| Ok(algorithm.hash(&[black_box(&input)])));
        let [blake3, sha256, keccak] = side_by_side(
            "µs",
            [&mut || time(Algorithm::Blake3), &mut || time(Algorithm::Sha256), &mut || {
                time(Algorithm::Keccak256)
            }],
        )?;
        let (name, ours, other, theirs) = if length == 65 {
            ("keccak", keccak, "BLAKE3", blake3)
        } else {
            ("BLAKE3", blake3, "keccak", keccak)
        };
        rows.extend([
            row(&format!("Hashing {what} with {name}"), &ours, "SHA-256", sha256),
            row("The same", &ours, other, theirs),
        ]);
    }
    Ok(rows)
}

fn signatures() -> Result<Vec<Row>> {
    // ML-DSA's time to sign depends on the message.
    let message = |n: usize| event(n % 64).into_bytes();
    let messages: Vec<_> = (0..64).map(message).collect();
    let ours = |algorithm| {
        let key = SecretKey::from_seed(algorithm, &[1; 32]);
        let signature = key.sign(&messages[0]);
        let [sign, verify] = side_by_side(
            "µs",
            [&mut || micros_each(256, |n| Ok(key.sign(&messages[n % 64]))), &mut || {
                micros_each(256, |_| {
                    ensure!(key.public().verifies(&messages[0], &signature), "a signature was refused");
                    Ok(())
                })
            }],
        )?;
        Ok::<_, anyhow::Error>([sign, verify, Figure::exact("B", signature.len() as f64)])
    };
    let key = ecdsa::SigningKey::from_slice(&[1; 32])?;
    let signature: ecdsa::Signature = key.sign(&messages[0]);
    let [sign, verify] = side_by_side(
        "µs",
        [
            &mut || micros_each(256, |n| Ok(Signer::<ecdsa::Signature>::sign(&key, &messages[n % 64]))),
            &mut || micros_each(256, |_| Ok(key.verifying_key().verify(&messages[0], &signature)?)),
        ],
    )?;
    let mut peers =
        vec![("P-256".to_owned(), [sign, verify, Figure::exact("B", signature.to_bytes().len() as f64)])];
    for algorithm in [KeyAlgorithm::MlDsa44, KeyAlgorithm::MlDsa65, KeyAlgorithm::MlDsa87] {
        peers.push((algorithm.to_string().to_uppercase(), ours(algorithm)?));
    }
    let (ed25519, works) =
        (ours(KeyAlgorithm::Ed25519)?, ["Signing with Ed25519", "Verifying Ed25519", "An Ed25519 signature"]);
    let rows = (0..3).flat_map(|at| peers.iter().map(move |(peer, theirs)| (at, peer, theirs)));
    Ok(rows.map(|(at, peer, theirs)| row(works[at], &ed25519[at], peer, theirs[at].clone())).collect())
}

fn appends() -> Result<Vec<Row>> {
    let leaves: Vec<_> = (0..100_000).map(leaf).collect();
    let rebuild = || {
        let mut tree = Mmr::new(Merkle::KECCAK);
        tree.extend(&leaves);
        tree
    };
    let mut tree = rebuild();
    let mut append = |n| {
        tree.extend(&[leaf(n)]);
        Ok(tree.head())
    };
    let [ours, theirs] = side_by_side(
        "µs",
        [&mut || micros_each(1000, &mut append), &mut || micros_each(5, |_| Ok(rebuild().head()))],
    )?;
    Ok(vec![row("One append and the new root at 100,000", &ours, "rebuilding the tree", theirs)])
}
