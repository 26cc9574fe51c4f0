//! A receipt, as a call that gives its record's time on chain.
//!
//! | Record | In a log that anchors itself | In a member of a hub |
//! |---|---|---|
//! | Any stamp | The registry's `stampTime` | `stampTimeVia` |
//! | A bound stamp | `boundStampTime` | `boundStampTimeVia` |
//! | An event | The registry's `eventTime` | `eventTimeVia` |
//!
//! All but the registry's are functions of the contract `Proofs`. Nothing is checked here: that is the
//! contract's part.

use std::collections::HashMap;

use alloy::{primitives::B256, sol, sol_types::SolCall};
use peaklog_prover::{Address, Anchor, AnchorProof, Hash, HexBytes, Receipt, Release, Subject, ViaProof};

use super::registry::Abi;
use crate::{Error, ErrorKind};

sol!(Proofs, "registry/proofs-abi.json");

/// Which call to make, where a receipt allows several.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallChoice {
    /// Use the anchor on this chain.
    pub chain_id: Option<u64>,
    /// Use the anchor under this log id.
    pub log_id: Option<Hash>,
    /// The call must also show that the stamp was made for this log. Through a hub it does so wherever it can.
    pub bound: bool,
}

/// A call of a view that returns a record's time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimeCall {
    /// The chain to make it on.
    pub chain_id: u64,
    /// The registry that holds the anchor.
    pub registry: Address,
    /// The contract to call: that registry, or `Proofs`.
    pub to: Address,
    /// The log id that the call names.
    pub log_id: Hash,
    /// The function's signature.
    pub function: &'static str,
    /// The whole calldata.
    pub data: HexBytes,
    /// The arguments of every function that can date this record, by their names in the interfaces. Each is
    /// written as `cast` takes it.
    pub arguments: Vec<(&'static str, String)>,
}

/// Why a receipt gives no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoCall {
    /// The receipt has no anchor.
    #[error("it has no anchor yet")]
    NoAnchor,
    /// It has none on the chosen chain, or under the chosen log id.
    #[error("it has no anchor there yet")]
    NoChosenAnchor,
    /// It has anchors under several log ids.
    #[error("it has several anchors")]
    SeveralAnchors,
    /// It is the receipt of a key statement or a capsule.
    #[error("a contract dates stamps and events, and this receipt is for neither")]
    OtherSubject,
    /// A bound call was asked for.
    #[error("it is not the receipt of a bound stamp")]
    NotBound,
    /// The call would need `Proofs`, which reads the released registry only.
    #[error("its anchor is not in the released registry, and Proofs reads no other")]
    OtherRegistry,
}

impl From<NoCall> for Error {
    fn from(why: NoCall) -> Self {
        let (kind, code) = match why {
            NoCall::NoAnchor | NoCall::NoChosenAnchor => (ErrorKind::Pending, "not_anchored"),
            NoCall::SeveralAnchors => (ErrorKind::Usage, "usage"),
            NoCall::OtherSubject | NoCall::NotBound | NoCall::OtherRegistry => {
                (ErrorKind::Usage, "no_calldata")
            }
        };
        kind.error(code, why.to_string())
    }
}

/// The way from a receipt's entry to an anchor.
#[derive(Clone, Copy)]
enum Route<'a> {
    Direct(&'a AnchorProof),
    Via(&'a ViaProof),
}

impl Route<'_> {
    fn anchor(&self) -> &Anchor {
        match self {
            Self::Direct(proof) => &proof.anchor,
            Self::Via(proof) => &proof.via.anchor.anchor,
        }
    }

    fn log_id(&self, origin: Hash) -> Hash {
        match self {
            Self::Direct(proof) => proof.anchor.registration().log_id(origin),
            Self::Via(proof) => proof.via.log_id(origin),
        }
    }

    /// The entry's place in its own log's tree.
    fn entry(&self, index: u64) -> Proofs::Inclusion {
        match self {
            Self::Direct(proof) => inclusion(index, proof.anchor.size, &proof.path),
            Self::Via(proof) => inclusion(index, proof.via.size, &proof.path),
        }
    }
}

/// The call that dates the receipt's record, by its earliest anchor under the one log id that fits `choice`.
pub fn calldata(receipt: &Receipt, choice: CallChoice) -> Result<TimeCall, NoCall> {
    let route = choose(receipt, choice)?;
    let origin = receipt.keys.origin();
    let anchor = route.anchor();
    let log_id = route.log_id(origin);
    let entry = route.entry(receipt.index);
    let via = match route {
        Route::Direct(_) => None,
        Route::Via(ViaProof { via, .. }) => Some(Proofs::Via {
            hubLogId: via.hub_log_id().into(),
            origin: origin.into(),
            generation: via.generation,
            head: inclusion(via.index, anchor.size, &via.anchor.path),
        }),
    };
    let needs_proofs = via.is_some() || choice.bound;

    let mut arguments = vec![("logId", log_id.to_string())];
    let entry_argument = ("entry", tuple(&entry));
    let mut route_argument = via.as_ref().map(|via| {
        ("via", format!("({},{},{},{})", via.hubLogId, via.origin, via.generation, tuple(&via.head)))
    });
    let id = B256::from(log_id);
    let (function, data) = match &receipt.subject {
        Subject::Stamp(stamp) => {
            let kind = stamp.kind as u8;
            let digest = B256::from(stamp.digest);
            let salt = B256::from(stamp.salt);
            let nonce = stamp.nonce.map(B256::from);
            arguments.extend([
                ("kind", kind.to_string()),
                ("digest", digest.to_string()),
                ("salt", salt.to_string()),
            ]);
            arguments.extend(nonce.map(|nonce| ("nonce", nonce.to_string())));
            if via.is_none() && nonce.is_some() {
                route_argument =
                    Some(("direct", format!("({},{origin},{})", anchor.creator, anchor.generation)));
            }
            match (via, nonce) {
                (_, None) if choice.bound => return Err(NoCall::NotBound),
                (Some(via), Some(nonce)) => {
                    encode(Proofs::boundStampTimeViaCall { logId: id, kind, digest, nonce, entry, via })
                }
                (Some(via), None) => {
                    encode(Proofs::stampTimeViaCall { logId: id, kind, digest, salt, entry, via })
                }
                (None, Some(nonce)) if choice.bound => {
                    let creator = anchor.creator.into();
                    let direct =
                        Proofs::Direct { creator, origin: origin.into(), generation: anchor.generation };
                    encode(Proofs::boundStampTimeCall { logId: id, kind, digest, nonce, entry, direct })
                }
                (None, _) => {
                    encode(Abi::stampTimeCall { logId: id, kind, digest, salt, entry: entry.into() })
                }
            }
        }
        Subject::Event(_) if choice.bound => return Err(NoCall::NotBound),
        Subject::Event(proof) => {
            let leaf = B256::from(proof.event.leaf(proof.capsule.hash));
            let in_run = inclusion(proof.event.seq(), proof.capsule.count, &proof.path);
            let capsule = B256::from(proof.capsule.hash_of());
            arguments.push(("eventLeaf", leaf.to_string()));
            arguments.push(("inRun", tuple(&in_run)));
            arguments.push(("capsuleHash", capsule.to_string()));
            match via {
                Some(via) => encode(Proofs::eventTimeViaCall {
                    logId: id,
                    eventLeaf: leaf,
                    inRun: in_run,
                    capsuleHash: capsule,
                    entry,
                    via,
                }),
                None => encode(Abi::eventTimeCall {
                    logId: id,
                    eventLeaf: leaf,
                    inRun: in_run.into(),
                    capsuleHash: capsule,
                    entry: entry.into(),
                }),
            }
        }
        _ => return Err(NoCall::OtherSubject),
    };
    arguments.push(entry_argument);
    arguments.extend(route_argument);

    let release = Release::current();
    if needs_proofs && anchor.registry != release.address {
        return Err(NoCall::OtherRegistry);
    }
    let to = if needs_proofs { Release::proofs().address } else { anchor.registry };
    Ok(TimeCall {
        chain_id: anchor.chain_id,
        registry: anchor.registry,
        to,
        log_id,
        function,
        data,
        arguments,
    })
}

fn choose(receipt: &Receipt, choice: CallChoice) -> Result<Route<'_>, NoCall> {
    let routes = receipt.anchors.iter().map(Route::Direct).chain(receipt.via.iter().map(Route::Via));
    let mut earliest: HashMap<Hash, Route> = HashMap::new();
    for route in routes {
        let log_id = route.log_id(receipt.keys.origin());
        let is_chosen = choice.chain_id.is_none_or(|chain_id| chain_id == route.anchor().chain_id)
            && choice.log_id.is_none_or(|chosen| chosen == log_id);
        // Under one log id, the smallest anchor is the earliest.
        if is_chosen && earliest.get(&log_id).is_none_or(|other| route.anchor().size < other.anchor().size) {
            earliest.insert(log_id, route);
        }
    }
    match Vec::from_iter(earliest.into_values())[..] {
        [route] => Ok(route),
        [] if receipt.anchors.is_empty() && receipt.via.is_empty() => Err(NoCall::NoAnchor),
        [] => Err(NoCall::NoChosenAnchor),
        _ => Err(NoCall::SeveralAnchors),
    }
}

fn encode<C: SolCall>(call: C) -> (&'static str, HexBytes) {
    (C::SIGNATURE, HexBytes(call.abi_encode()))
}

fn inclusion(index: u64, size: u64, path: &[Hash]) -> Proofs::Inclusion {
    Proofs::Inclusion { index, size, path: path.iter().map(|hash| (*hash).into()).collect() }
}

/// The two contracts share this struct, but each has bindings of its own.
impl From<Proofs::Inclusion> for Abi::Inclusion {
    fn from(Proofs::Inclusion { index, size, path }: Proofs::Inclusion) -> Self {
        Self { index, size, path }
    }
}

fn tuple(Proofs::Inclusion { index, size, path }: &Proofs::Inclusion) -> String {
    format!("({index},{size},[{}])", path.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
}
