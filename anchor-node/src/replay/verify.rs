//! Verifying evidence, and keeping its runs.
//!
//! Each file is first copied to a temporary one, so that the bytes which are kept are those that were verified.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{self, Seek},
    path::{Path, PathBuf},
    sync::Arc,
};

use peaklog_prover::{
    Code, Hash, LogLine, Report, Verdict,
    verify::{self, Dating, Facts, Sound, Trust},
};

use super::{
    Evidence,
    runs::{Anchors, Dated, Logged, Run, Runs, header_of},
};
use crate::{
    Error, ErrorKind, Result,
    archive::{Archive, Contents},
    audit::{
        Inquiry,
        pack::Pack,
        spool::{lines, rewound, spool, spool_failed},
    },
    evidence::{self, RunFiles},
};

/// The codes of reports whose signatures and hashes all hold, and that lack only a chain's word.
const ONLY_UNCONFIRMED: [Code; 7] = [
    Code::RunOpen,
    Code::NotAnchored,
    Code::NotFinal,
    Code::NoChain,
    Code::ChainUnreachable,
    Code::UntrustedRegistry,
    Code::LogIncomplete,
];

/// Runs whose events are the ones that the log's keys signed.
pub(super) struct Verified {
    pub runs: Runs,
    /// The report of the audit or, without a log file, that on each run file.
    pub reports: Vec<Report>,
    /// With a log file: how many of its runs have no file here.
    pub absent: Option<usize>,
}

/// Verifies `evidence`. If `only` names a run, an archive is not read beyond that one and those that it names.
pub(super) async fn verify(
    evidence: &Evidence,
    inquiry: &Inquiry<'_>,
    only: Option<&str>,
) -> Result<Verified> {
    match (evidence, only) {
        (Evidence::RunFiles(paths), _) => of_run_files(paths, inquiry).await,
        (Evidence::Pack(path), _) => of_pack(path, inquiry).await,
        (Evidence::Archive(place), None) => of_archive(Archive::at(place)?.read().await?, inquiry).await,
        (Evidence::Archive(place), Some(run)) => {
            of_archived_run(Archive::at(place)?.read().await?, run, inquiry).await
        }
    }
}

async fn of_run_files(paths: &[PathBuf], inquiry: &Inquiry<'_>) -> Result<Verified> {
    let mut alone = WithoutLog::new()?;
    for path in paths {
        let files = if path.is_dir() { RunFiles::under(path)?.files } else { vec![path.clone()] };
        if files.is_empty() {
            return Err(ErrorKind::Usage.error("bad_path", format!("{} holds no run file", path.display())));
        }
        for file in files {
            alone.read(&file.to_string_lossy(), &copy_of(&file)?, &inquiry.trust)?;
        }
    }
    alone.conclude(inquiry).await
}

async fn of_archived_run(mut archive: Contents, id: &str, inquiry: &Inquiry<'_>) -> Result<Verified> {
    let mut alone = WithoutLog::new()?;
    let mut read = async |id: &str| {
        let run = archive.run(id)?;
        let mut file = spool()?;
        archive.run_file(&run, &mut file).await?;
        alone.read(&archived_name(id), &rewound(file)?, &inquiry.trust)
    };
    for linked in read(id).await? {
        match read(&linked).await {
            Err(error) if error.kind != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    alone.conclude(inquiry).await
}

async fn of_pack(path: &Path, inquiry: &Inquiry<'_>) -> Result<Verified> {
    let pack = Pack::open(path)?;
    let (inquiry, _) = pack.complete(inquiry)?;
    let log_file = copy_of(&pack.log_file)?;
    let in_log_file = |fault| Error::from(fault).within(pack.log_file.display());
    let mut audit = inquiry.read(&log_file).await?.map_err(in_log_file)?;
    audit.want_run_files();
    let mut runs = Runs::new()?;
    let mut found = Vec::new();
    for path in &pack.runs.files {
        let name = path.to_string_lossy();
        let file = copy_of(path)?;
        audit.run_file(&name, &file);
        // The audit passes over a file of another log.
        if header_of(&file).map_err(|error| error.within(&name))?.receipt.keys.origin() == audit.origin() {
            found.push(runs.read(&name, &file).map_err(|error| error.within(&name))?);
        }
    }
    let report = inquiry.conclude(&audit).await.report;
    with_log(runs, found, log_file, report, &inquiry.trust)
}

async fn of_archive(mut archive: Contents, inquiry: &Inquiry<'_>) -> Result<Verified> {
    let mut runs = Runs::new()?;
    let mut found = Vec::new();
    let keep = |id: &str, file: &File| {
        let name = archived_name(id);
        found.push(runs.read(&name, file).map_err(|error| error.within(&name))?);
        Ok(())
    };
    let report = archive.audit_and_visit(inquiry, keep).await?.report;
    let mut log_file = spool()?;
    archive.log_file(&mut log_file)?;
    with_log(runs, found, rewound(log_file)?, report, &inquiry.trust)
}

fn archived_name(id: &str) -> String {
    format!("the file of run {id:?}")
}

fn copy_of(path: &Path) -> Result<File> {
    let mut copy = spool()?;
    io::copy(&mut evidence::open(path)?, &mut copy).map_err(|error| Error::io(path, &error))?;
    rewound(copy)
}

/// Refuses evidence that is wrong or could not be checked. A pinned log id must have a proven anchor, since
/// nothing else ties the evidence to it.
fn expect_sound(report: &Report, trust: &Trust) -> Result<()> {
    let Some(code) = report.code else { return Ok(()) };
    let meets_pins =
        trust.log_ids.is_empty() || report.anchors.iter().any(|it| it.verdict == Verdict::Proven);
    if ONLY_UNCONFIRMED.contains(&code) && meets_pins {
        return Ok(());
    }
    let error = Error::from(code.because(report.message.clone()));
    Err(match code {
        Code::RunMissing => {
            error.hint("to ask the runs that are here all the same, give their files with --runs")
        }
        _ => error,
    })
}

/// `datings`, each with what `report` found of it. Those that a pin passes over are left out.
fn judged(datings: Vec<Dating>, origin: Hash, report: &Report, trust: &Trust) -> Arc<Anchors> {
    let proven = report.anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven);
    let proven: HashSet<_> = proven.map(|anchor| (anchor.log_id, anchor.size, anchor.time)).collect();
    let mut anchors = Anchors::new();
    for dating in datings {
        let log_id = dating.log_id(origin);
        let size = dating.tree().size;
        let anchor = dating.anchor().without_evidence();
        if trust.log_ids.is_empty() || trust.log_ids.contains(&log_id) {
            let is_proven = proven.contains(&(log_id, size, anchor.time));
            anchors.entry(log_id).or_default().push(Dated { size, anchor, is_proven });
        }
    }
    anchors.values_mut().for_each(|list| list.sort_by_key(|dated| dated.size));
    Arc::new(anchors)
}

/// Keeps the runs that were `found` beside a log file, if the audit of both has no fault to `report`. The log
/// file gives their earlier capsules, and their anchors.
fn with_log(
    mut runs: Runs,
    found: Vec<Run>,
    mut log_file: File,
    report: Report,
    trust: &Trust,
) -> Result<Verified> {
    expect_sound(&report, trust)?;
    let origin = report.origin.unwrap_or(Hash::ZERO);
    let mut capsules = HashMap::<String, Vec<(Hash, Logged)>>::new();
    let mut datings = Vec::new();
    let mut size = 0;
    log_file.rewind().map_err(spool_failed)?;
    for line in lines(log_file) {
        let line = line?;
        if let LogLine::Capsule(capsule) = &line {
            let logged = Logged { position: size, count: capsule.count };
            capsules.entry(capsule.run.clone()).or_default().push((capsule.hash_of(), logged));
        }
        datings.extend(Dating::on_line(&line).map(Dating::without_evidence));
        size += u64::from(line.entry().is_some());
    }
    let anchors = judged(datings, origin, &report, trust);

    for mut run in found {
        let (hash, position) = run.entry;
        let logged = capsules.get(&run.capsule.run).map_or(&[][..], Vec::as_slice);
        // An audit passes over a file that is not under its run's last capsule, and here it would be believed.
        let is_logged = logged.iter().any(|(other, capsule)| (*other, capsule.position) == (hash, position));
        if run.origin != origin || (position < size && !is_logged) {
            let message = format!("{}: its capsule is not entry {position} of the log", run.file);
            return Err(Code::LogForked.because(message).into());
        }
        let earlier =
            logged.iter().map(|(_, capsule)| *capsule).filter(|capsule| capsule.position < position);
        run.dates.capsules.splice(..0, earlier);
        run.dates.anchors = anchors.clone();
        runs.add(run)?;
    }
    let absent = capsules.keys().filter(|id| !runs.by_id.contains_key(*id)).count();
    Ok(Verified { runs, reports: vec![report], absent: Some(absent) })
}

/// Run files that are verified each by itself.
struct WithoutLog {
    runs: Runs,
    /// Each file that is sound, with the anchors that it claims.
    found: Vec<(Run, Sound, Vec<Dating>)>,
}

impl WithoutLog {
    fn new() -> Result<Self> {
        Ok(Self { runs: Runs::new()?, found: Vec::new() })
    }

    /// Checks all that a file can show with no chain. Returns the runs that its opening names.
    fn read(&mut self, name: &str, file: &File, trust: &Trust) -> Result<Vec<String>> {
        let (header, sound) = verify::run(file, trust).map_err(|fault| Error::from(fault).within(name))?;
        let run = self.runs.read(name, file).map_err(|error| error.within(name))?;
        if let Some((first, ..)) = self.found.first().filter(|(it, ..)| it.origin != run.origin) {
            let message = format!("{} and {name} are of different logs", first.file);
            return Err(ErrorKind::Usage.error("other_log", message).hint("ask about one log at a time"));
        }
        let anchors = header.receipt.anchors.into_iter().map(|proof| proof.anchor).collect();
        let vias = header.receipt.via.into_iter().map(|proof| proof.via).collect();
        let links = run.links.clone();
        self.found.push((run, sound, Dating::all(anchors, vias).map(Dating::without_evidence).collect()));
        Ok(links)
    }

    /// Asks the chains about all the files at once.
    async fn conclude(mut self, inquiry: &Inquiry<'_>) -> Result<Verified> {
        let lookups: HashSet<_> = self.found.iter().flat_map(|(_, sound, _)| sound.lookups()).collect();
        let facts = match inquiry.chains {
            Some(chains) => chains.facts(&Vec::from_iter(lookups)).await,
            None => Facts::new(),
        };
        let mut reports = Vec::new();
        for (mut run, sound, datings) in self.found {
            let report = sound.conclude(inquiry.time(&facts));
            expect_sound(&report, &inquiry.trust).map_err(|error| error.within(&run.file))?;
            run.dates.anchors = judged(datings, run.origin, &report, &inquiry.trust);
            self.runs.add(run)?;
            reports.push(report);
        }
        Ok(Verified { runs: self.runs, reports, absent: None })
    }
}
