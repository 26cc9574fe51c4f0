//! Taking run files out of an archive, with the anchors that were archived after them.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::{self, BufRead, BufReader, Seek, Write},
    ops::Range,
};

use peaklog_prover::{
    AnchorProof, Hash, LogLine, RunHeader, RunState, ViaProof,
    json::Documents,
    tree::Merkle,
    verify::{self, Dating, Period, Time},
};

use super::{
    contents::{Contents, not_written, parse_anchor},
    segment::replaced,
};
use crate::{
    ErrorKind, Result,
    audit::{
        HubSource, Inquiry, handover,
        spool::{lines, rewound, spool, spool_failed},
        streamed_proofs,
    },
    log::export::json_line,
};

/// A closed run, ready for [`Contents::run_file`].
#[derive(Clone, Debug)]
pub struct ArchivedRun {
    id: String,
    /// For each log id: where the earliest anchor that covers the run lies, and the path to its root.
    anchors: Vec<(Range<u64>, Vec<Hash>)>,
}

impl ArchivedRun {
    /// The run's id.
    pub fn id(&self) -> &str {
        &self.id
    }
}

impl Contents {
    /// The closed run with this id.
    pub fn run(&mut self, id: &str) -> Result<ArchivedRun> {
        self.locate(&[id.into()]).map(|mut runs| runs.remove(0))
    }

    /// The runs that an audit of `period` is about: those that have ended, and the ids of the rest, which
    /// have no file.
    pub async fn runs(&mut self, period: Period) -> Result<(Vec<ArchivedRun>, Vec<String>)> {
        self.runs_with_hubs(period, &[]).await
    }

    /// As [`Contents::runs`]. A bounded period of a member needs the logs of its hubs.
    pub async fn runs_with_hubs(
        &mut self,
        period: Period,
        hubs: &[HubSource],
    ) -> Result<(Vec<ArchivedRun>, Vec<String>)> {
        let audit = self.audit_of_log(&Inquiry::default()).await??.conclude(Time::Unasked, Period::default());
        let mut file = spool()?;
        self.log_file(&mut file)?;
        let wanted = handover::runs_of(period, &rewound(file)?, hubs).await?;
        let all_open: HashSet<String> = audit.open_runs.into_iter().collect();
        let (open, ended): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|run| all_open.contains(run));
        Ok((self.locate(&ended)?, open))
    }

    /// Writes a run's file.
    pub async fn run_file(&mut self, run: &ArchivedRun, out: &mut (impl Write + ?Sized)) -> Result<()> {
        let mut file = BufReader::new(self.fetch(&run.id).await?);
        let mut first = Vec::new();
        file.read_until(b'\n', &mut first).map_err(spool_failed)?;
        let document =
            Documents::of_export(&first[..]).next().ok_or_else(|| replaced(&run.id, "its file is empty"))?;
        let RunHeader { mut receipt, .. } = RunHeader::parse(&document?)?;
        receipt.anchors.clear();
        receipt.via.clear();
        for (place, path) in &run.anchors {
            match parse_anchor(&self.anchor_line(place)?) {
                Some(Dating::Direct(anchor)) => receipt.anchors.push(AnchorProof::new(anchor, path.clone())),
                Some(Dating::Via(via)) => receipt.via.push(ViaProof::new(via, path.clone())),
                None => {}
            }
        }
        drop(verify::receipt(&receipt, &Default::default(), &Default::default())?);
        out.write_all(json_line(&RunHeader::new(receipt)).as_bytes()).map_err(not_written)?;
        io::copy(&mut file, out).map(|_| ()).map_err(not_written)
    }

    /// Finds the last capsule of each run, and its path to the earliest anchors over it. It reads the
    /// entries twice, however many runs are asked for.
    fn locate(&self, ids: &[String]) -> Result<Vec<ArchivedRun>> {
        let mut ends: HashMap<&str, Option<u64>> = ids.iter().map(|id| (id.as_str(), None)).collect();
        (&self.entries).rewind().map_err(spool_failed)?;
        for (index, line) in (0..).zip(lines(&self.entries)) {
            if let LogLine::Capsule(capsule) = line?
                && capsule.state != RunState::Open
                && let Some(end) = ends.get_mut(capsule.run.as_str())
            {
                *end = Some(index);
            }
        }
        let mut by_log = BTreeMap::<Hash, Vec<_>>::new();
        for ((size, log_id), (_, place)) in self.live_anchors() {
            by_log.entry(*log_id).or_default().push((*size, place));
        }
        (&self.entries).rewind().map_err(spool_failed)?;
        let leaves =
            lines(&self.entries).filter_map(|line| line.map(|line| Some(line.entry()?.leaf())).transpose());
        streamed_proofs::prove(leaves, |nodes| {
            let runs = ids.iter().map(|id| {
                let index = ends[id.as_str()].ok_or_else(|| {
                    ErrorKind::NotFound.error("no_run", format!("the archive has no closed run {id:?}"))
                })?;
                let earliest = by_log
                    .values()
                    .filter_map(|anchors| anchors.get(anchors.partition_point(|(size, _)| *size <= index)));
                let anchors = earliest
                    .map(|&(size, place)| Ok((place.clone(), Merkle::KECCAK.path(nodes, index, size)?)));
                Ok(ArchivedRun { id: id.clone(), anchors: anchors.collect::<Result<_>>()? })
            });
            runs.collect()
        })
    }
}
