//! Verifying and auditing. This gathers the arguments, and the prover decides.

use std::path::PathBuf;

use peaklog_node::{
    Client, Finality,
    audit::{HubSource, Inquiry, pack::Pack},
    evidence::{self, OnFileEvent, Rpcs, RunFiles, TimeSource, VerifyOptions},
};
use peaklog_prover::{
    Address, Field, Hash, HexBytes, Json, Receipt, Report, Subject,
    verify::{self, Period, Shown, Time, Trust},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    failure::{Result, describe, usage},
    handle::Place,
    requests::reply,
};

/// The bytes in a key id or an Ed25519 key, and in each of the three sizes of ML-DSA key.
const KEY_LENGTHS: [usize; 4] = [32, 1312, 1952, 2592];

pub fn rpcs(urls: &[String], finality: Option<Finality>) -> Rpcs {
    Rpcs { urls: urls.iter().map(|url| url.as_str().into()).collect(), finality }
}

/// What a verifier knows from elsewhere: its pins, and where it gets the time.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pins {
    origin: Option<Hash>,
    key: Option<HexBytes>,
    log_ids: Vec<Hash>,
    registries: Vec<Address>,
    rpc_urls: Vec<String>,
    finality: Option<Finality>,
    block: Option<(u64, Hash)>,
    check_time: bool,
}

impl Pins {
    fn trust(&self) -> Result<Trust> {
        if !self.check_time && self.origin.is_none() && self.key.is_none() {
            return Err(usage(
                "check_time=False needs origin= or key=, or anyone could have made the evidence",
            ));
        }
        // A mistyped pin must not be reported as forged evidence.
        if self.key.as_ref().is_some_and(|key| !KEY_LENGTHS.contains(&key.0.len())) {
            return Err(usage("key= has the length of neither a key id nor a public key"));
        }
        let mut trust = Trust::default();
        trust.origin = self.origin;
        trust.key = self.key.clone();
        trust.log_ids = self.log_ids.clone();
        trust.registries = self.registries.clone();
        Ok(trust)
    }

    fn time_source(&self) -> TimeSource {
        match self.block {
            Some((chain_id, hash)) => TimeSource::Block { chain_id, hash },
            None if self.check_time => TimeSource::Chains(rpcs(&self.rpc_urls, self.finality)),
            None => TimeSource::Unasked,
        }
    }
}

/// What one piece of a request's content is.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    /// A receipt in memory.
    Receipt,
    /// What was stamped, or any content of an event.
    Content,
    Input,
    Output,
    Private(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    paths: Vec<PathBuf>,
    recursive: bool,
    evidence: Option<PathBuf>,
    /// One for each piece of content.
    roles: Vec<Role>,
    pins: Pins,
}

impl Verify {
    pub async fn answer(self, content: Vec<Vec<u8>>, progress: OnFileEvent<'_>) -> Result<String> {
        let mut options = VerifyOptions {
            recursive: self.recursive,
            evidence: self.evidence,
            trust: self.pins.trust()?,
            time: self.pins.time_source(),
            ..VerifyOptions::default()
        };
        let mut in_memory = None;
        for (role, bytes) in self.roles.into_iter().zip(content) {
            match role {
                Role::Receipt => in_memory = Some(Receipt::parse(&bytes)?),
                Role::Content => options.any_content = Some(bytes),
                Role::Input => options.content.push((Field::Input, bytes)),
                Role::Output => options.content.push((Field::Output, bytes)),
                Role::Private(name) => options.content.push((Field::Private(name), bytes)),
            }
        }
        if let Some(receipt) = in_memory {
            let report = verify_in_memory(&receipt, self.paths.first(), options, progress).await?;
            return reply(&[json!({"report": report})]);
        }
        let mut answers = Vec::new();
        for verified in evidence::verify(&self.paths, &options, progress).await? {
            answers.push(match verified.outcome {
                Ok(checked) => json!({"path": verified.path.to_string_lossy(), "report": checked.report}),
                Err(failure) => json!({"failure": describe(&failure)}),
            });
        }
        reply(&answers)
    }
}

async fn verify_in_memory(
    receipt: &Receipt,
    file: Option<&PathBuf>,
    options: VerifyOptions,
    progress: OnFileEvent<'_>,
) -> Result<Report> {
    let mut shown = Shown::default();
    shown.content = options.content;
    match (&receipt.subject, file, options.any_content) {
        (Subject::Stamp(stamp), Some(file), None) => {
            shown.digest = Some(evidence::digest(file, stamp.kind, progress)?);
        }
        (Subject::Stamp(stamp), None, Some(value)) => {
            shown.digest = Some(match stamp.kind.algorithm() {
                Some(algorithm) => algorithm.hash(&[&value]),
                None => Json::parse(&value)?.digest(),
            });
        }
        (_, None, content) => shown.any_content = content,
        (_, Some(_), Some(_)) => return Err(usage("give a file or content=, not both")),
        (_, Some(_), None) => return Err(usage("this receipt is not for a file")),
    }
    let sound = match verify::receipt(receipt, &shown, &options.trust) {
        Ok(sound) => sound,
        Err(fault) => return Ok(fault.into()),
    };
    Ok(match options.time {
        TimeSource::Chains(rpcs) => {
            let lookups = sound.lookups();
            let facts = rpcs.connect_for(&lookups).await?.facts(&lookups).await;
            sound.conclude(Time::Chains(&facts))
        }
        TimeSource::Block { chain_id, hash } => sound.conclude(Time::Block { chain_id, hash }),
        TimeSource::Unasked => sound.conclude(Time::Unasked),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    /// A pack or a log file. Without one, the handle's own log is audited.
    file: Option<PathBuf>,
    runs: Option<PathBuf>,
    /// The address or the log file of each of a member's hubs.
    hubs: Vec<String>,
    from: Option<i64>,
    to: Option<i64>,
    pins: Pins,
}

impl Audit {
    pub async fn answer(self, place: &Place) -> Result<String> {
        let trust = self.pins.trust()?;
        let chains = match self.pins.time_source() {
            TimeSource::Chains(rpcs) => Some(rpcs.connect().await?),
            _ => None,
        };
        let mut inquiry = Inquiry::default();
        inquiry.trust = trust;
        inquiry.period = Period { from: self.from, to: self.to };
        inquiry.run_files = self.runs.as_deref().map(RunFiles::under).transpose()?.map(|found| found.files);
        inquiry.chains = chains.as_ref();
        inquiry.block = self.pins.block;
        for hub in self.hubs {
            // A hub's log is public, so no token is sent.
            let is_url = hub.contains("://");
            inquiry.hubs.push(if is_url {
                HubSource::Node(Client::remote(&hub, None)?)
            } else {
                HubSource::File(hub.into())
            });
        }
        if let Some(path) = self.file.as_deref().filter(|path| Pack::is_named_by(path)) {
            if self.runs.is_some() {
                return Err(usage("a pack has its own run files, so it takes no runs="));
            }
            return reply(&Pack::open(path)?.audit(&inquiry).await?);
        }
        reply(&match &self.file {
            Some(path) => inquiry.of_file(evidence::open(path)?).await?,
            None => inquiry.of_log_and_its_hubs(place.log()?).await?,
        })
    }
}
