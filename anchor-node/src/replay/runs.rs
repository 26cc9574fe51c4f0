//! The runs that were read from run files. Their events wait in a temporary file.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io::{BufWriter, Read, Seek, SeekFrom, Write},
    sync::Arc,
};

use jiff::Timestamp;
use peaklog_prover::{Anchor, Capsule, Code, Hash, RunHash, RunHeader, RunLine, RunState, json::Documents};

use crate::{
    Error, ErrorKind, Result,
    audit::spool::{rewound, spool, spool_failed},
};

/// The fields of an opening that name other runs.
const LINKS: [&str; 2] = ["parent_run", "continues"];

/// An event, less its text.
pub(super) struct SpooledEvent {
    pub leaf: Hash,
    /// The time that it claims, in Unix milliseconds. One that cannot be read is the earliest.
    pub recorded: i64,
    offset: u64,
    length: usize,
}

/// One of a run's capsules in the log.
#[derive(Clone, Copy)]
pub(super) struct Logged {
    pub position: u64,
    /// How many events it covers.
    pub count: u64,
}

/// An anchor of the log, or of its hub.
pub(super) struct Dated {
    /// How many of the log's entries it covers.
    pub size: u64,
    pub anchor: Anchor,
    pub is_proven: bool,
}

/// For each log id, its anchors, smallest first.
pub(super) type Anchors = BTreeMap<Hash, Vec<Dated>>;

/// What dates a run's events.
pub(super) struct Dates {
    /// The capsules that are known, in order. The last is that of the run's file.
    pub capsules: Vec<Logged>,
    pub anchors: Arc<Anchors>,
}

impl Dates {
    /// The earliest anchor under each log id that covers event `seq`: those that are proven, if there are any.
    pub fn anchors_of(&self, seq: u64) -> Vec<&Dated> {
        let Some(capsule) = self.capsules.iter().find(|capsule| capsule.count > seq) else {
            return Vec::new();
        };
        let earliest = |must_be_proven: bool| {
            Vec::from_iter(self.anchors.values().filter_map(|anchors| {
                let covering = &anchors[anchors.partition_point(|dated| dated.size <= capsule.position)..];
                covering.iter().find(|dated| dated.is_proven || !must_be_proven)
            }))
        };
        let proven = earliest(true);
        if proven.is_empty() { earliest(false) } else { proven }
    }
}

/// What one run file holds.
pub(super) struct Run {
    /// The file, for messages.
    pub file: String,
    /// The log whose keys the file has.
    pub origin: Hash,
    pub capsule: Capsule,
    /// The hash of the signed capsule, and its position in the log.
    pub entry: (Hash, u64),
    pub events: Vec<SpooledEvent>,
    /// The runs that its opening names.
    pub links: Vec<String>,
    pub dates: Dates,
}

impl Run {
    /// Whether `longer` is the same run, at the same or a later time.
    fn is_continued_by(&self, longer: &Self) -> bool {
        if self.capsule.state != RunState::Open {
            return self.entry == longer.entry;
        }
        let last = self.events.len().checked_sub(1).and_then(|seq| longer.events.get(seq));
        last.is_some_and(|event| event.leaf == self.capsule.head)
    }

    /// Of two files of a run, the greater one says more.
    fn extent(&self) -> (u64, bool, u64) {
        (self.capsule.count, self.capsule.state != RunState::Open, self.entry.1)
    }
}

/// The runs so far, by their ids.
pub(super) struct Runs {
    pub by_id: BTreeMap<String, Run>,
    texts: BufWriter<File>,
    bytes: u64,
}

/// The events' texts.
pub(super) struct Texts(File);

/// The first line of a run file.
pub(super) fn header_of(mut file: &File) -> Result<RunHeader> {
    file.rewind().map_err(spool_failed)?;
    let first =
        Documents::of_export(file).next().ok_or_else(|| Code::Malformed.because("the file is empty"))?;
    Ok(RunHeader::parse(&first?)?)
}

impl Runs {
    pub fn new() -> Result<Self> {
        Ok(Self { by_id: BTreeMap::new(), texts: spool()?, bytes: 0 })
    }

    /// Reads a run file, called `name` in messages. It checks nothing.
    pub fn read(&mut self, name: &str, mut file: &File) -> Result<Run> {
        let header = header_of(file)?;
        let capsule = header.capsule()?;
        if capsule.hash != RunHash::STANDARD {
            let message = "only peaklog verify reads a run with other hash functions than the recorder's";
            return Err(Code::UnknownAlgorithm.because(message).into());
        }
        file.rewind().map_err(spool_failed)?;
        let mut events = Vec::new();
        let mut links = Vec::new();
        for document in Documents::of_export(file).skip(1) {
            let RunLine { leaf, event, .. } = RunLine::parse(&document?)?;
            if events.is_empty() {
                links.extend(LINKS.iter().filter_map(|field| event.body().text(field)).map(String::from));
            }
            let text = event.canonical();
            let recorded = event.recorded().parse().map_or(i64::MIN, Timestamp::as_millisecond);
            self.texts.write_all(text.as_bytes()).map_err(spool_failed)?;
            events.push(SpooledEvent { leaf, recorded, offset: self.bytes, length: text.len() });
            self.bytes += text.len() as u64;
        }
        let position = header.receipt.index;
        Ok(Run {
            file: name.into(),
            origin: header.receipt.keys.origin(),
            capsule: Capsule::clone(capsule),
            entry: (capsule.hash_of(), position),
            events,
            links,
            dates: Dates {
                capsules: vec![Logged { position, count: capsule.count }],
                anchors: Arc::default(),
            },
        })
    }

    /// Adds a run that has been verified. Of two files of one run the later one counts, if they agree.
    pub fn add(&mut self, run: Run) -> Result<()> {
        let id = run.capsule.run.clone();
        let later = match self.by_id.remove(&id) {
            None => run,
            Some(other) => {
                let (earlier, later) =
                    if other.extent() < run.extent() { (other, run) } else { (run, other) };
                if !earlier.is_continued_by(&later) {
                    let message =
                        format!("{} and {} hold two histories of the run {id:?}", earlier.file, later.file);
                    return Err(Code::CapsuleConflict.because(message).into());
                }
                later
            }
        };
        self.by_id.insert(id, later);
        Ok(())
    }

    /// Drops all runs but this one, and those that its opening names.
    pub fn keep_only(&mut self, id: &str) -> Result<()> {
        let run = self.by_id.get(id).ok_or_else(|| no_run(id))?;
        let linked: HashSet<String> = run.links.iter().cloned().collect();
        self.by_id.retain(|other, _| other == id || linked.contains(other));
        Ok(())
    }

    pub fn into_parts(self) -> Result<(Vec<Run>, Texts)> {
        Ok((self.by_id.into_values().collect(), Texts(rewound(self.texts)?)))
    }
}

impl Texts {
    /// An event's canonical JSON.
    pub fn read(&mut self, event: &SpooledEvent) -> Result<String> {
        let mut text = String::with_capacity(event.length);
        self.0.seek(SeekFrom::Start(event.offset)).map_err(spool_failed)?;
        (&self.0).take(event.length as u64).read_to_string(&mut text).map_err(spool_failed)?;
        Ok(text)
    }
}

fn no_run(id: &str) -> Error {
    ErrorKind::NotFound.error("no_run", format!("these files hold no run {id:?}"))
}
