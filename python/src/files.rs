//! The requests that read or write files, ask chains or wait for anchors.

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use peaklog_node::{
    Digest, Error, NewLog,
    agents::{self, Repository},
    anchoring::{self, ChainAccess, Until, member},
    config::TimeSpan,
    evidence::{
        self, OnFileEvent, Outcome, Outcomes, OutputFile, StampOptions, Stamping, Summary, UpgradeOptions,
        Wait,
    },
    sys::fs::sync_folder,
};
use peaklog_prover::{Receipt, StampKind};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    failure::{Result, describe},
    handle::Place,
    requests::reply,
    verdicts::{Audit, Verify, rpcs},
};

/// Bytes, such as a receipt or an event's content, travel beside a request as its `content`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum FileRequest {
    Open {
        dir: PathBuf,
        create: bool,
        name: String,
    },
    Connect {
        url: String,
        token: Option<String>,
    },
    Digest {
        path: PathBuf,
        kind: StampKind,
    },
    StampDigest {
        digest: Digest,
    },
    Stamp {
        paths: Vec<PathBuf>,
        recursive: bool,
        kind: Option<StampKind>,
        output: Option<PathBuf>,
        replace: bool,
    },
    Upgrade {
        paths: Vec<PathBuf>,
        recursive: bool,
        rpc_urls: Vec<String>,
        wait: bool,
        timeout: Option<f64>,
    },
    UpgradeReceipt {
        wait: bool,
        timeout: Option<f64>,
    },
    ParseReceipt {},
    ReadReceipt {
        path: PathBuf,
    },
    Save {
        path: PathBuf,
        replace: bool,
    },
    FileReceipt {
        path: PathBuf,
    },
    EventReceipt {
        run: String,
        seq: u64,
        disclose: bool,
    },
    ContentReceipt {
        run: String,
    },
    ExportRun {
        run: String,
        disclose: bool,
        path: PathBuf,
        replace: bool,
    },
    ExportLog {
        path: PathBuf,
        replace: bool,
    },
    Explain {
        commit: String,
        repository: PathBuf,
    },
    Influenced {
        read: String,
        transitive: bool,
    },
    Anchor(Anchor),
    Verify(Verify),
    Audit(Audit),
}

impl FileRequest {
    pub async fn answer(
        self,
        place: &Place,
        content: Vec<Vec<u8>>,
        progress: OnFileEvent<'_>,
    ) -> Result<String> {
        let bytes = content.first().map_or(&[][..], Vec::as_slice);
        match self {
            Self::Open { dir, create, name } => {
                let mut new = NewLog::default();
                new.name = name;
                reply(&place.open(&dir, create.then_some(new)).await?)
            }
            Self::Connect { url, token } => reply(&place.connect(&url, token.as_deref())?),
            Self::Digest { path, kind } => reply(&evidence::digest(&path, kind, progress)?),
            Self::StampDigest { digest } => receipt_reply(&place.client()?.stamp(&[digest]).await?[0]),
            Self::Stamp { paths, recursive, kind, output, replace } => {
                let options = StampOptions { recursive, kind, output, replace, wait: None };
                let stamping = Stamping::of_paths(&paths, options, progress)?;
                outcomes_reply(stamping.stamp(place.log()?, progress).await?)
            }
            Self::Upgrade { paths, recursive, rpc_urls, wait, timeout } => {
                let wait = wait.then(|| Wait::new(duration(timeout)));
                let options = UpgradeOptions { recursive, rpcs: rpcs(&rpc_urls, None), wait };
                outcomes_reply(evidence::upgrade(place.log()?, &paths, &options, progress).await?)
            }
            Self::UpgradeReceipt { wait, timeout } => {
                let receipt = Receipt::parse(bytes)?;
                let log = place.log()?;
                if wait {
                    let mut wait = Wait::new(duration(timeout));
                    return receipt_reply(&wait.until_anchored(log, &receipt, progress).await?);
                }
                log.refresh().await?;
                receipt_reply(&log.client().upgrade(&[receipt]).await?.remove(0)?)
            }
            Self::ParseReceipt {} => receipt_reply(&Receipt::parse(bytes)?),
            Self::ReadReceipt { path } => receipt_reply(&evidence::receipt_in(&path)?),
            Self::Save { path, replace } => {
                let mut file = OutputFile::create(&path, replace)?;
                file.write_all(bytes).map_err(|error| Error::io(&path, &error))?;
                finish(file, progress)
            }
            Self::FileReceipt { path } => {
                place.log()?.refresh().await?;
                receipt_reply(&evidence::earliest_receipt(place.client()?, &path, None, progress).await?)
            }
            Self::EventReceipt { run, seq, disclose } => {
                place.log()?.refresh().await?;
                receipt_reply(&place.client()?.event_receipt(&run, seq, disclose).await?)
            }
            Self::ContentReceipt { run } => {
                place.log()?.refresh().await?;
                receipt_reply(&place.client()?.content_receipt(&run, None, bytes).await?.receipt)
            }
            Self::ExportRun { run, disclose, path, replace } => {
                let mut file = OutputFile::create(&path, replace)?;
                place.log()?.refresh().await?;
                place.client()?.export_run(&run, disclose, &mut file).await?;
                finish(file, progress)
            }
            Self::ExportLog { path, replace } => {
                let mut file = OutputFile::create(&path, replace)?;
                place.log()?.refresh().await?;
                place.client()?.export_log(0, &mut file).await?;
                finish(file, progress)
            }
            Self::Explain { commit, repository } => {
                let repository = Repository::find(&repository).ok();
                reply(&agents::explain(place.client()?, repository.as_ref(), &commit).await?)
            }
            Self::Influenced { read, transitive } => {
                reply(&agents::influenced(place.client()?, &read, transitive, false).await?)
            }
            Self::Anchor(anchor) => anchor.answer(place).await,
            Self::Verify(verify) => verify.answer(content, progress).await,
            Self::Audit(audit) => audit.answer(place).await,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Anchor {
    wait: bool,
    timeout: Option<f64>,
    chain: Option<String>,
    rpc_urls: Vec<String>,
    keystore: Option<PathBuf>,
    password_file: Option<PathBuf>,
    private_key: Option<String>,
    signer_url: Option<String>,
}

impl Anchor {
    async fn answer(self, place: &Place) -> Result<String> {
        let mut access = ChainAccess::default();
        access.chain = self.chain;
        access.rpc_urls = rpcs(&self.rpc_urls, None).urls;
        access.keystore = self.keystore;
        access.password_file = self.password_file;
        access.private_key = self.private_key.map(Into::into);
        access.signer_url = self.signer_url.map(Into::into);
        let mut until = Until::default();
        until.is_final = self.wait;
        until.timeout = duration(self.timeout).map(TimeSpan);

        let log = place.folder()?;
        let on_chains = anchoring::anchor(log, &access, until, &|_, _| {});
        let (chains, hubs) = tokio::try_join!(on_chains, member::anchor(log, &access, until, &|_, _| {}))?;
        let on_chains = chains.into_iter().map(|it| (it.chain, it.outcome.map(|anchor| json!(anchor))));
        let at_hubs = hubs.into_iter().map(|it| (it.name, it.outcome.map(|head| json!(head))));
        let mut answers = Vec::new();
        for (name, outcome) in on_chains.chain(at_hubs) {
            answers.push(match outcome {
                Ok(anchor) => json!({"name": name, "anchor": anchor}),
                Err(error) => json!({"failure": describe(&error.within(name).into())}),
            });
        }
        reply(&answers)
    }
}

/// A time too long to hold, such as infinity, is no limit.
fn duration(seconds: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds?.max(0.0)).ok()
}

/// Gives a file its name, durably.
fn finish(file: OutputFile, progress: OnFileEvent) -> Result<String> {
    let folder = file.place(progress)?;
    sync_folder(&folder).map_err(|error| Error::io(&folder, &error))?;
    reply(&())
}

fn receipt_reply(receipt: &Receipt) -> Result<String> {
    reply(&json!({
        "text": receipt.to_file(),
        "origin": receipt.keys.origin(),
        "index": receipt.index,
        "anchored": Summary::of(receipt).is_anchored(),
    }))
}

fn outcomes_reply(outcomes: Outcomes) -> Result<String> {
    let mut answers: Vec<Value> = Vec::new();
    for file in &outcomes.files {
        match &file.outcome {
            Outcome::Done(done) => answers.push(json!({
                "path": file.source.path().map(Path::to_string_lossy),
                "evidence": done.evidence.to_string_lossy(),
                "index": done.summary.index,
                "anchored": done.summary.is_anchored(),
            })),
            Outcome::Failed(failure) => answers.push(json!({"failure": describe(failure)})),
            Outcome::NotReached => {}
        }
    }
    answers.extend(outcomes.stopped.map(|failure| json!({"failure": describe(&failure)})));
    reply(&answers)
}
