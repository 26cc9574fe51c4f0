//! Peaklog's formats, trees, signatures and verdicts.
//!
//! Nothing here opens a file or a socket, reads a clock or draws a random number: the caller
//! fetches, and this crate decides.
//!
//! ```text
//! file ──► stamp ─────────────┐
//! events ─► run ─► capsule ───┴─► entry ─► log ─► checkpoint, anchor, or a head in a hub
//! ```
//!
//! A [`Receipt`] leads from one record to its anchors. [`verify::receipt`] and [`verify::run`] check
//! all that needs no chain and give a [`verify::Sound`]; what the chain holds then turns that into a
//! [`Report`]. [`verify::Auditor`] does the same for a whole log.

mod chains;
mod content;
mod entry;
mod envelope;
mod event;
mod evidence;
mod fault;
mod hash;
mod hex;
mod history;
mod hub;
pub mod json;
mod key;
mod log_file;
mod pack;
mod receipt;
mod registry;
mod report;
mod run_file;
mod statement;
pub mod tree;
pub mod verify;

pub use chains::{ChainDefaults, KnownChain, L1Fee};
pub use content::Candidate;
pub use entry::{Entry, Kind, Stamp, StampKind, commit};
pub use envelope::{Envelope, Payload, Signed, signed_bytes};
pub use event::{Content, Event, Field, Form, Salts};
#[doc(hidden)]
pub use event::{EventDraft, RunAndTime};
pub use evidence::{Block, Evidence, Slot};
pub use fault::{Code, Fault, Verdict};
pub use hash::{Algorithm, Hasher};
pub use hex::{Address, Hash, Hex, HexBytes, HexError};
pub use history::{KeyHistory, KeySet};
pub use hub::{MemberHead, Via, ViaProof, member_log_id};
pub use json::Json;
#[doc(hidden)]
pub use key::SecretKey;
pub use key::{KeyAlgorithm, PublicKey};
pub use log_file::LogLine;
#[doc(hidden)]
pub use pack::PackPeriod;
pub use receipt::{Anchor, AnchorProof, CheckpointProof, EventProof, Receipt, Subject};
pub use registry::{Registration, Release};
pub use report::{AnchorReport, Gap, NotChecked, Report, ViaReport};
pub use run_file::{RunHeader, RunLine};
pub use statement::{Capsule, Checkpoint, Genesis, Keys, RunHash, RunState};
pub use tree::Head;
