//! Auditing a log that is reached through a [`Client`], and exporting it for someone else's audit.

use std::{
    fs::File,
    io::{self, Seek, Write},
};

use peaklog_prover::{
    Code,
    verify::{AuditReport, Period},
};

use super::{
    HubSource, Inquiry, handover,
    spool::{rewound, spool, spool_failed},
};
use crate::{Client, ErrorKind, Log, Result, evidence::LogHandle, recorder::RunFilter};

/// How often a live log is fetched again because an anchor landed during its audit.
const RETRIES: usize = 2;

impl Inquiry<'_> {
    /// Audits a log as it is now. The `audit` scope is enough.
    pub async fn of_log(&self, log: &Client) -> Result<AuditReport> {
        let mut retries = 0..RETRIES;
        loop {
            let report = self.of_file(download(log, 0).await?).await?;
            if report.report.code != Some(Code::LogIncomplete) || retries.next().is_none() {
                return Ok(report);
            }
        }
    }

    /// As [`Inquiry::of_log`]. If the log turns out to be a member and no hub was given, its own hubs are read.
    pub async fn of_log_and_its_hubs(&self, log: &LogHandle) -> Result<AuditReport> {
        let first = self.of_file(download(log.client(), 0).await?).await?;
        if first.report.code != Some(Code::LogIncomplete) {
            return Ok(first);
        }
        let mut inquiry = self.clone();
        let is_member = first.report.anchors.iter().any(|anchor| anchor.via.is_some());
        if is_member && self.hubs.is_empty() && self.chains.is_some() {
            inquiry.hubs = own_hubs(log)?.into_iter().map(HubSource::Node).collect();
        }
        inquiry.of_log(log.client()).await
    }
}

/// The hubs in a folder's settings, and the hub that hosts a tenant. An address that a node gives is never
/// followed, since its auditor does not trust it.
fn own_hubs(log: &LogHandle) -> Result<Vec<Client>> {
    let Some(folder) = log.folder() else { return Ok(Vec::from_iter(host_of(log)?)) };
    let mut hubs = Vec::new();
    for hub in folder.settings()?.hubs.values() {
        match &hub.url {
            Some(url) => hubs.push(Client::remote(url, None)?),
            None => hubs.extend(host_of(log)?),
        }
    }
    Ok(hubs)
}

/// The hub that hosts a tenant, by where the tenant's folder or address lies.
pub(super) fn host_of(tenant: &LogHandle) -> Result<Option<Client>> {
    let Some(folder) = tenant.folder() else { return tenant.client().host() };
    Ok(Log::open(folder.dir().join("../..")).ok().map(Client::local))
}

/// Writes the log file, and returns the runs whose files an audit of it will ask for in `period`. A
/// bounded period of a member needs its `hubs`.
#[doc(hidden)]
pub async fn export_with_runs(
    log: &Client,
    period: Period,
    hubs: &[HubSource],
    out: &mut impl Write,
) -> Result<Vec<String>> {
    if period.is_bounded() {
        return export_for_period(log, period, hubs, out).await;
    }
    log.export_log(0, out).await?;
    let mut ids = Vec::new();
    let mut filter = RunFilter::default();
    loop {
        let page = log.runs(&filter).await?;
        let Some(last) = page.last() else { return Ok(ids) };
        filter.after = Some(last.run.clone());
        ids.extend(page.into_iter().map(|summary| summary.run));
    }
}

/// Finds the runs of a bounded period in the log file itself, by the same rule as an audit.
async fn export_for_period(
    log: &Client,
    period: Period,
    hubs: &[HubSource],
    out: &mut impl Write,
) -> Result<Vec<String>> {
    let mut file = download(log, 0).await?;
    let runs = handover::runs_of(period, &file, hubs).await?;
    file.rewind().map_err(spool_failed)?;
    io::copy(&mut file, out)
        .map_err(|error| ErrorKind::Unavailable.error("disk", format!("cannot write the output: {error}")))?;
    Ok(runs)
}

/// The log file from entry `from` on, in a temporary file.
pub(crate) async fn download(log: &Client, from: u64) -> Result<File> {
    let mut file = spool()?;
    log.export_log(from, &mut file).await?;
    rewound(file)
}
