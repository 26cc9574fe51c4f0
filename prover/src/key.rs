//! Signing keys: Ed25519 and ML-DSA.

use std::{fmt, str::FromStr};

use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, KeypairBytes};
use ml_dsa::{Keypair, MlDsa44, MlDsa65, MlDsa87, MlDsaParams, Signer, pkcs8::LineEnding};
use serde::{Deserialize, Serialize, Serializer};
use zeroize::Zeroizing;

use crate::{
    Code, Fault, Hash, HexBytes, Json,
    fault::require,
    json::{Object, Shape, deserialize_by_shape},
};

/// A signature algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum KeyAlgorithm {
    /// RFC 8032: cofactorless, canonical encodings, and no small-order key or R.
    #[serde(rename = "ed25519")]
    Ed25519,
    /// FIPS 204, pure, with an empty context.
    #[serde(rename = "ml-dsa-44")]
    MlDsa44,
    /// As ML-DSA-44, at security category 3.
    #[serde(rename = "ml-dsa-65")]
    MlDsa65,
    /// As ML-DSA-44, at security category 5.
    #[serde(rename = "ml-dsa-87")]
    MlDsa87,
}

impl KeyAlgorithm {
    fn public_length(self) -> usize {
        match self {
            Self::Ed25519 => 32,
            Self::MlDsa44 => 1312,
            Self::MlDsa65 => 1952,
            Self::MlDsa87 => 2592,
        }
    }
}

impl fmt::Display for KeyAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for KeyAlgorithm {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self, Fault> {
        let all = [Self::Ed25519, Self::MlDsa44, Self::MlDsa65, Self::MlDsa87];
        all.into_iter().find(|algorithm| algorithm.to_string() == name).ok_or_else(|| {
            Code::UnknownAlgorithm.because(format!("this verifier has no signature algorithm named {name:?}"))
        })
    }
}

/// `{"alg", "public"}`, kept as it was read, since its id is the hash of that.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicKey {
    algorithm: KeyAlgorithm,
    bytes: Vec<u8>,
    id: Hash,
    json: Json,
}

impl PublicKey {
    /// A key from its raw encoding, which must have the algorithm's length.
    pub fn new(algorithm: KeyAlgorithm, bytes: &[u8]) -> Result<Self, Fault> {
        let mut members = Object::default();
        members.insert("alg", algorithm.to_string().as_str());
        members.insert("public", HexBytes(bytes.to_vec()).to_string().as_str());
        Self::read(&members.into())
    }

    /// Its `keyid`: BLAKE3 of its canonical JSON.
    pub fn id(&self) -> Hash {
        self.id
    }

    /// Its algorithm.
    pub fn algorithm(&self) -> KeyAlgorithm {
        self.algorithm
    }

    /// Its raw encoding.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether `signature` is this key's, over `message`.
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let verified = match self.algorithm {
            KeyAlgorithm::Ed25519 => verify_ed25519(&self.bytes, message, signature),
            KeyAlgorithm::MlDsa44 => verify_ml_dsa::<MlDsa44>(&self.bytes, message, signature),
            KeyAlgorithm::MlDsa65 => verify_ml_dsa::<MlDsa65>(&self.bytes, message, signature),
            KeyAlgorithm::MlDsa87 => verify_ml_dsa::<MlDsa87>(&self.bytes, message, signature),
        };
        verified.is_some()
    }

    /// The key as OpenSSL reads it (SubjectPublicKeyInfo), unless it is no point of its curve.
    pub fn to_pem(&self) -> Option<String> {
        let der = match self.algorithm {
            KeyAlgorithm::Ed25519 => ed25519_key(&self.bytes)?.to_public_key_der(),
            KeyAlgorithm::MlDsa44 => ml_dsa_key::<MlDsa44>(&self.bytes)?.to_public_key_der(),
            KeyAlgorithm::MlDsa65 => ml_dsa_key::<MlDsa65>(&self.bytes)?.to_public_key_der(),
            KeyAlgorithm::MlDsa87 => ml_dsa_key::<MlDsa87>(&self.bytes)?.to_public_key_der(),
        };
        der.ok()?.to_pem("PUBLIC KEY", LineEnding::LF).ok()
    }
}

fn ed25519_key(bytes: &[u8]) -> Option<ed25519_dalek::VerifyingKey> {
    // Decoding reduces y modulo p, so a second spelling of a point shows only on encoding it again.
    let key = ed25519_dalek::VerifyingKey::try_from(bytes).ok()?;
    (key.to_edwards().compress().as_bytes() == bytes).then_some(key)
}

fn ml_dsa_key<P: MlDsaParams>(bytes: &[u8]) -> Option<ml_dsa::VerifyingKey<P>> {
    Some(ml_dsa::VerifyingKey::decode(bytes.try_into().ok()?))
}

fn verify_ed25519(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
    ed25519_key(key)?.verify_strict(message, &signature.try_into().ok()?).ok()
}

fn verify_ml_dsa<P: MlDsaParams>(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
    ml_dsa_key::<P>(key)?.verify_with_context(message, &[], &signature.try_into().ok()?).then_some(())
}

impl Shape for PublicKey {
    fn read(json: &Json) -> Result<Self, Fault> {
        let algorithm: KeyAlgorithm = json.field::<String>("alg")?.parse()?;
        let HexBytes(bytes) = json.field("public")?;
        require(bytes.len() == algorithm.public_length(), Code::Malformed, || {
            format!("an {algorithm} key has {} bytes, not {}", algorithm.public_length(), bytes.len())
        })?;
        Ok(Self { algorithm, bytes, id: json.digest(), json: json.clone() })
    }
}

deserialize_by_shape!(PublicKey);

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

/// A key that signs. It is wiped when dropped, and never printed.
pub struct SecretKey {
    secret: Secret,
    public: PublicKey,
}

enum Secret {
    Ed25519(Box<ed25519_dalek::SigningKey>),
    MlDsa44(Box<ml_dsa::SigningKey<MlDsa44>>),
    MlDsa65(Box<ml_dsa::SigningKey<MlDsa65>>),
    MlDsa87(Box<ml_dsa::SigningKey<MlDsa87>>),
}

impl SecretKey {
    /// The key that `seed`, 32 unpredictable bytes, stands for.
    pub fn from_seed(algorithm: KeyAlgorithm, seed: &[u8; 32]) -> Self {
        Self::new(match algorithm {
            KeyAlgorithm::Ed25519 => Secret::Ed25519(ed25519_dalek::SigningKey::from_bytes(seed).into()),
            KeyAlgorithm::MlDsa44 => Secret::MlDsa44(ml_dsa::SigningKey::from_seed(seed.into()).into()),
            KeyAlgorithm::MlDsa65 => Secret::MlDsa65(ml_dsa::SigningKey::from_seed(seed.into()).into()),
            KeyAlgorithm::MlDsa87 => Secret::MlDsa87(ml_dsa::SigningKey::from_seed(seed.into()).into()),
        })
    }

    /// Reads an unencrypted PKCS#8 key.
    pub fn from_pem(pem: &str) -> Result<Self, Fault> {
        fn decode<K: DecodePrivateKey>(pem: &str) -> Option<Box<K>> {
            K::from_pkcs8_pem(pem).ok().map(Box::new)
        }
        // A key that was pasted from where it is kept may have gained spaces and blank lines.
        let lines: Vec<_> = pem.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
        let pem = &Zeroizing::new(lines.join("\n"));
        let secret = (decode(pem).map(Secret::Ed25519))
            .or_else(|| decode(pem).map(Secret::MlDsa44))
            .or_else(|| decode(pem).map(Secret::MlDsa65))
            .or_else(|| decode(pem).map(Secret::MlDsa87));
        secret
            .map(Self::new)
            .ok_or_else(|| Code::Malformed.because("not an Ed25519 or ML-DSA private key in PEM"))
    }

    /// The key in PKCS#8 version 1, which has no public half: OpenSSL 3.0 refuses version 2.
    pub fn to_pem(&self) -> Zeroizing<String> {
        let pem = match &self.secret {
            Secret::Ed25519(key) => {
                KeypairBytes { secret_key: key.to_bytes(), public_key: None }.to_pkcs8_pem(LineEnding::LF)
            }
            Secret::MlDsa44(key) => key.to_pkcs8_pem(LineEnding::LF),
            Secret::MlDsa65(key) => key.to_pkcs8_pem(LineEnding::LF),
            Secret::MlDsa87(key) => key.to_pkcs8_pem(LineEnding::LF),
        };
        pem.expect("a seed of 32 bytes has an encoding")
    }

    /// Its public half.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// A deterministic signature over `message`.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        match &self.secret {
            Secret::Ed25519(key) => key.sign(message).to_vec(),
            Secret::MlDsa44(key) => key.sign(message).encode().to_vec(),
            Secret::MlDsa65(key) => key.sign(message).encode().to_vec(),
            Secret::MlDsa87(key) => key.sign(message).encode().to_vec(),
        }
    }

    fn new(secret: Secret) -> Self {
        let public = match &secret {
            Secret::Ed25519(key) => PublicKey::new(KeyAlgorithm::Ed25519, key.verifying_key().as_bytes()),
            Secret::MlDsa44(key) => PublicKey::new(KeyAlgorithm::MlDsa44, &key.verifying_key().encode()),
            Secret::MlDsa65(key) => PublicKey::new(KeyAlgorithm::MlDsa65, &key.verifying_key().encode()),
            Secret::MlDsa87(key) => PublicKey::new(KeyAlgorithm::MlDsa87, &key.verifying_key().encode()),
        };
        Self { secret, public: public.expect("a derived key has its algorithm's length") }
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey({})", self.public.id)
    }
}
