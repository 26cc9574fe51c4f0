//! Other projects' vectors, from the folder in `PEAKLOG_VECTORS`.

use std::fs;

use alloy::{consensus::Header, hex, primitives::U256, rlp};
use base64::{Engine, prelude::BASE64_STANDARD};
use peaklog_prover::{
    Algorithm, Evidence, Hash, Head, Hex, HexBytes, Json, KeyAlgorithm, PublicKey, SecretKey, signed_bytes,
    tree::{Merkle, Mmr},
};
use peaklog_tests::public_vectors;
use serde_json::Value;

use crate::{bytes, cases::flipped, count, hash, items, read_json};

const SHA256_TREE: Merkle = Merkle(Algorithm::Sha256);

#[test]
fn jcs_documents_and_numbers() {
    let Some(folder) = public_vectors("jcs-cyberphone") else { return };
    for name in ["arrays", "french", "structures", "unicode", "values", "weird"] {
        let read = |side| fs::read(folder.join(format!("{side}/{name}.json"))).unwrap();
        assert_eq!(Json::parse(&read("input")).unwrap().canonical().as_bytes(), read("output"), "{name}");
    }
    for case in items(&read_json(folder.join("../rfc8785/appendix-b-numbers.json"))) {
        let number = f64::from_be_bytes(bytes(&case["ieee754"]).try_into().unwrap());
        let canonical = Json::parse(format!("{number:e}").as_bytes()).ok().map(|json| json.canonical());
        assert_eq!(canonical.as_deref(), case["expected"].as_str(), "{case}");
    }
}

#[test]
fn blake3() {
    let Some(file) = public_vectors("blake3/test_vectors.json") else { return };
    for case in items(&read_json(file)["cases"]) {
        let input: Vec<u8> = (0..count(&case["input_len"])).map(|i| (i % 251) as u8).collect();
        assert_eq!(Algorithm::Blake3.hash(&[&input]).0, bytes(&case["hash"])[..32]);
    }
}

#[test]
fn keccak() {
    let Some(folder) = public_vectors("keccak") else { return };
    for name in ["ShortMsgKAT_256.txt", "LongMsgKAT_256.txt"] {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        let values: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
        assert!(values.len() > 100);
        for [bits, message, digest] in values.as_chunks().0 {
            let message = &hex::decode(message).unwrap()[..bits.parse::<usize>().unwrap() / 8];
            assert_eq!(Algorithm::Keccak256.hash(&[message]), digest.parse().unwrap(), "{bits} bits");
        }
    }
}

#[test]
fn ed25519() {
    let Some(file) = public_vectors("rfc8032/ed25519.json") else { return };
    for case in items(&read_json(file)) {
        let key = SecretKey::from_seed(KeyAlgorithm::Ed25519, &hash(&case["secret_key"]).0);
        let message = bytes(&case["message"]);
        let signature = bytes(&case["signature"]);
        assert_eq!(
            (key.public().bytes(), &key.sign(&message)),
            (&bytes(&case["public_key"])[..], &signature)
        );
        assert!(key.public().verifies(&message, &signature));
        assert!(!key.public().verifies(&[&message[..], b"!"].concat(), &signature));
    }
}

#[test]
fn ed25519_refuses_a_small_order_key_and_a_second_spelling_of_s() {
    let identity = flipped(Hash::ZERO, 0).0;
    let signs_anything = [identity, [0; 32]].concat();
    assert!(
        !PublicKey::new(KeyAlgorithm::Ed25519, &identity).unwrap().verifies(b"anything", &signs_anything)
    );

    let key = SecretKey::from_seed(KeyAlgorithm::Ed25519, &[7; 32]);
    let signature = key.sign(b"text");
    let order = (U256::ONE << 252) + U256::from(27742317777372353535851937790883648493_u128);
    let s: U256 = U256::from_le_slice(&signature[32..]) + order;
    assert!(!key.public().verifies(b"text", &[&signature[..32], &s.to_le_bytes::<32>()].concat()));
}

fn ml_dsa_cases(file: &Value) -> impl Iterator<Item = (KeyAlgorithm, &Value)> {
    items(&file["testGroups"]).iter().flat_map(|group| {
        let algorithm = group["parameterSet"].as_str().unwrap().to_lowercase().parse().unwrap();
        items(&group["tests"]).iter().map(move |case| (algorithm, case))
    })
}

#[test]
fn ml_dsa_keys() {
    let Some(file) = public_vectors("nist-acvp-ml-dsa/keyGen.json") else { return };
    let mut signed_with = None;
    for (algorithm, case) in ml_dsa_cases(&read_json(file)) {
        let key = SecretKey::from_seed(algorithm, &hash(&case["seed"]).0);
        assert_eq!(key.public().bytes(), bytes(&case["pk"]), "case {}", case["tcId"]);
        if signed_with.replace(algorithm) != Some(algorithm) {
            let signature = key.sign(b"text");
            assert!(
                key.public().verifies(b"text", &signature) && !key.public().verifies(b"test", &signature)
            );
        }
    }
}

/// Peaklog's context is empty, and each of NIST's valid signatures has another. So all must be refused:
/// the valid ones show that the context is bound.
#[test]
fn ml_dsa_signatures() {
    let Some(file) = public_vectors("nist-acvp-ml-dsa/sigVer.json") else { return };
    for (algorithm, case) in ml_dsa_cases(&read_json(file)) {
        let key = PublicKey::new(algorithm, &bytes(&case["pk"])).unwrap();
        let valid = case["testPassed"] == true && case["context"] == "";
        assert_eq!(
            key.verifies(&bytes(&case["message"]), &bytes(&case["signature"])),
            valid,
            "case {}",
            case["tcId"]
        );
    }
}

#[test]
fn dsse() {
    let Some(file) = public_vectors("dsse/pae-example.json") else { return };
    let example = read_json(file);
    let text = |name| example[name].as_str().unwrap();
    assert_eq!(signed_bytes(text("payloadType"), text("body").as_bytes()), text("pae").as_bytes());
}

/// `None` for a hash of another length, which no type here can hold.
fn base64_hash(text: &Value) -> Option<Hash> {
    BASE64_STANDARD.decode(text.as_str()?).ok()?.try_into().ok().map(Hex)
}

#[test]
fn rfc6962() {
    let Some(folder) = public_vectors("rfc6962-transparency-dev") else { return };
    let reference = read_json(folder.join("reference-tree.json"));
    let mut tree = Mmr::new(SHA256_TREE);
    for (input, root) in
        items(&reference["leafInputs"]).iter().zip(&items(&reference["rootHashesBySize"])[1..])
    {
        tree.extend(&[Algorithm::Sha256.hash(&[&[0], &bytes(input)])]);
        assert_eq!(tree.head().unwrap().root, hash(root));
    }
    let proof = |case: &Value| {
        case["proof"].as_array().into_iter().flatten().map(base64_hash).collect::<Option<Vec<_>>>()
    };
    let included = |case: &Value| {
        let index = count(&case["leafIdx"]);
        let size = count(&case["treeSize"]);
        let root = SHA256_TREE.root_from_path(base64_hash(&case["leafHash"])?, index, size, &proof(case)?);
        Some(root == Some(base64_hash(&case["root"])?))
    };
    let consistent = |case: &Value| {
        let head = |size, root| Some(Head { size: count(&case[size]), root: base64_hash(&case[root])? });
        Some(SHA256_TREE.is_consistent(head("size1", "root1")?, head("size2", "root2")?, &proof(case)?))
    };
    for (name, judge) in
        [("inclusion.json", &included as &dyn Fn(&Value) -> Option<bool>), ("consistency.json", &consistent)]
    {
        let cases = read_json(folder.join(name));
        let judged: Vec<_> = items(&cases).iter().filter_map(|case| Some((case, judge(case)?))).collect();
        assert!(judged.len() > 60, "{name}: {}", judged.len());
        judged.iter().for_each(|(case, accepted)| assert_eq!(case["wantErr"], !accepted, "{case}"));
    }
}

#[test]
fn a_storage_proof_from_mainnet() {
    let Some(folder) = public_vectors("eth-mainnet-helios") else { return };
    let block = read_json(folder.join("block.json"));
    let proof = read_json(folder.join("proof.json"));
    let (header, slot) =
        (serde_json::from_value::<Header>(block.clone()).unwrap(), &proof["storageProof"][0]);
    let nodes = |list| items(list).iter().map(|node| HexBytes(bytes(node))).collect();
    let mut evidence = Evidence {
        header: HexBytes(rlp::encode(header)),
        account_proof: nodes(&proof["accountProof"]),
        storage_proof: nodes(&slot["proof"]),
    };
    assert_eq!((evidence.block_hash(), evidence.block().unwrap().number), (hash(&block["hash"]), 21_925_176));
    let account = proof["address"].as_str().unwrap().parse().unwrap();
    let key = hash(&slot["key"]);
    let found = evidence.slot(account, key).unwrap();
    assert_eq!((found.value, found.code_hash), (hash(&slot["value"]), hash(&proof["codeHash"])));
    assert!(evidence.slot(account, flipped(key, 1)).is_err());
    evidence.storage_proof.remove(1);
    assert!(evidence.slot(account, key).is_err());
}
