//! DSSE envelopes, and the payloads inside them.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    Algorithm, Code, Fault, Hash, Json, PublicKey, SecretKey,
    fault::require,
    json::{self, Shape, deserialize_by_shape},
};

/// The bytes that a DSSE signature covers: its pre-authentication encoding.
pub fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

/// A payload with its signatures. It has exactly these fields and one spelling of each, so what is
/// written back is what was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Envelope {
    #[serde(rename = "payloadType")]
    payload_type: String,
    payload: Base64,
    signatures: Vec<Signature>,
    #[serde(skip)]
    hash: CachedHash,
}

/// An envelope's hash, once it has been asked for. It follows from the other fields, so comparisons ignore it.
#[derive(Clone, Debug, Default, Eq)]
struct CachedHash(OnceLock<Hash>);

impl PartialEq for CachedHash {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Signature {
    keyid: Hash,
    sig: Base64,
}

/// Clones share the bytes, since each receipt of a batch has a clone of one checkpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Base64(Arc<[u8]>);

impl Envelope {
    /// Reads an envelope from its JSON.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        Self::read(&Json::parse_text(text)?)
    }

    /// Its canonical JSON.
    pub fn canonical(&self) -> String {
        json::canonical(self)
    }

    /// `hashOf`: BLAKE3 of the canonical JSON, signatures included.
    pub fn hash_of(&self) -> Hash {
        *self.hash.0.get_or_init(|| Algorithm::Blake3.hash(&[self.canonical().as_bytes()]))
    }

    /// Whether it holds a valid signature by `key`. Says no where `keyid`s are out of order.
    pub(crate) fn is_signed_by(&self, key: &PublicKey) -> bool {
        let found = self.signatures.binary_search_by_key(&key.id(), |signature| signature.keyid);
        let message = || signed_bytes(&self.payload_type, &self.payload.0);
        found.is_ok_and(|at| key.verifies(&message(), &self.signatures[at].sig.0))
    }
}

impl Shape for Envelope {
    fn read(json: &Json) -> Result<Self, Fault> {
        json.only(&["payloadType", "payload", "signatures"])?;
        Ok(Self {
            payload_type: json.field("payloadType")?,
            payload: json.field("payload")?,
            signatures: json.field("signatures")?,
            hash: CachedHash::default(),
        })
    }
}

deserialize_by_shape!(Envelope);

impl Shape for Signature {
    fn read(json: &Json) -> Result<Self, Fault> {
        json.only(&["keyid", "sig"])?;
        Ok(Self { keyid: json.field("keyid")?, sig: json.field("sig")? })
    }
}

impl Shape for Base64 {
    fn read(json: &Json) -> Result<Self, Fault> {
        let bytes = json.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        bytes
            .map(|bytes| Self(bytes.into()))
            .ok_or_else(|| Code::Malformed.because("expected standard, padded base64"))
    }
}

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

/// One of the format's four statements.
#[expect(private_bounds, reason = "the format fixes the set of statements")]
pub trait Payload: Serialize + Shape {
    /// The `TYPE` in `application/vnd.peaklog.TYPE+json`.
    const TYPE: &str;
}

fn payload_type<T: Payload>() -> String {
    format!("application/vnd.peaklog.{}+json", T::TYPE)
}

/// An envelope whose payload has the shape of `T`. Its signatures are claims until a
/// [`KeyHistory`](crate::KeyHistory) has checked them.
#[derive(Clone, Debug, PartialEq)]
pub struct Signed<T> {
    envelope: Envelope,
    payload: T,
    payload_is_canonical: bool,
}

impl<T: Payload> Signed<T> {
    /// Signs `payload` with each of `keys`.
    #[doc(hidden)]
    pub fn sign<'a>(payload: T, keys: impl IntoIterator<Item = &'a SecretKey>) -> Self {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            v: u8,
            #[serde(flatten)]
            payload: &'a T,
        }
        let bytes = json::canonical(&Versioned { v: 1, payload: &payload }).into_bytes();
        let payload_type = payload_type::<T>();
        let message = signed_bytes(&payload_type, &bytes);
        let sign =
            |key: &SecretKey| Signature { keyid: key.public().id(), sig: Base64(key.sign(&message).into()) };
        let mut signatures: Vec<_> = keys.into_iter().map(sign).collect();
        signatures.sort_by_key(|signature| signature.keyid);
        signatures.dedup_by_key(|signature| signature.keyid);
        let envelope =
            Envelope { payload_type, payload: Base64(bytes.into()), signatures, hash: CachedHash::default() };
        Self { envelope, payload, payload_is_canonical: true }
    }

    /// Reads the payload of `envelope`.
    pub fn open(envelope: Envelope) -> Result<Self, Fault> {
        let read = |bytes| {
            let text = str::from_utf8(bytes).map_err(|_| Code::Malformed.because("expected UTF-8"))?;
            let json = Json::parse_text(text)?;
            json.version()?;
            Ok((T::read(&json)?, json.canonical() == text))
        };
        let (payload, payload_is_canonical) = read(&envelope.payload.0[..])
            .map_err(|fault: Fault| fault.within(format_args!("the {}", T::TYPE)))?;
        Ok(Self { envelope, payload, payload_is_canonical })
    }

    /// The envelope.
    pub fn envelope(&self) -> &Envelope {
        &self.envelope
    }

    /// See [`Envelope::hash_of`].
    pub fn hash_of(&self) -> Hash {
        self.envelope.hash_of()
    }

    /// Checks the rules for every statement, and that each of `keys`, at least one, signed this.
    pub(crate) fn check(&self, keys: &[PublicKey]) -> Result<(), Fault> {
        let rule =
            |holds, what: &str| require(holds, Code::SignatureInvalid, || format!("the {} {what}", T::TYPE));
        let signatures = &self.envelope.signatures;
        rule(self.envelope.payload_type == payload_type::<T>(), "has the wrong payloadType")?;
        rule(self.payload_is_canonical, "is not canonical JSON")?;
        rule(signatures.is_sorted_by(|a, b| a.keyid < b.keyid), "has a keyid out of order or repeated")?;
        rule(!keys.is_empty(), "has no signing key")?;
        match keys.iter().find(|key| !self.envelope.is_signed_by(key)) {
            Some(key) => {
                rule(false, &format!("has no valid signature by the {} key {}", key.algorithm(), key.id()))
            }
            None => Ok(()),
        }
    }
}

impl<T> Deref for Signed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.payload
    }
}

impl<T: Payload> Shape for Signed<T> {
    fn read(json: &Json) -> Result<Self, Fault> {
        Self::open(Envelope::read(json)?)
    }
}

impl<T> Serialize for Signed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.envelope.serialize(serializer)
    }
}

impl<'de, T: Payload> Deserialize<'de> for Signed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::open(Envelope::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
