//! The statements behind key histories, read and checked once.
//!
//! Every receipt of a log repeats its history, or the start of it. So the process remembers the statements of the
//! logs that it read last, and a history whose envelopes are exactly the same shares them. No verdict depends on
//! what is remembered: whether a statement is sound follows from it and those before it alone.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicUsize, Ordering},
};

use crate::{Code, Envelope, Fault, Genesis, Keys, Signed};

/// Of how many logs the statements are remembered.
const REMEMBERED_LOGS: usize = 8;

/// A genesis and the changes after it. They never change once they are shared.
pub(super) struct Statements {
    pub genesis: Signed<Genesis>,
    pub changes: Vec<Signed<Keys>>,
    /// How many are known to be sound, counted from the genesis.
    sound: AtomicUsize,
}

/// One for each log, with the one that was used last at the end.
fn remembered() -> MutexGuard<'static, Vec<Arc<Statements>>> {
    static REMEMBERED: Mutex<Vec<Arc<Statements>>> = Mutex::new(Vec::new());
    REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn recall(genesis: &Envelope) -> Option<Arc<Statements>> {
    remembered().iter().rfind(|known| known.genesis.envelope() == genesis).cloned()
}

fn remember(statements: &Arc<Statements>) {
    let mut remembered = remembered();
    remembered.retain(|known| known.genesis.envelope() != statements.genesis.envelope());
    if remembered.len() == REMEMBERED_LOGS {
        remembered.remove(0);
    }
    remembered.push(statements.clone());
}

impl Statements {
    pub fn new(genesis: Signed<Genesis>) -> Self {
        Self { genesis, changes: Vec::new(), sound: AtomicUsize::new(0) }
    }

    /// Statements that start with these envelopes, and may go on beyond them.
    pub fn open(envelopes: Vec<Envelope>) -> Result<Arc<Self>, Fault> {
        let mut envelopes = envelopes.into_iter();
        let genesis = envelopes.next().ok_or_else(|| Code::Malformed.because("the genesis is missing"))?;
        let mut statements = match recall(&genesis) {
            Some(known) => known,
            None => Arc::new(Self::new(Signed::open(genesis)?)),
        };
        let pairs = statements.changes.iter().zip(envelopes.as_slice());
        let same = pairs.take_while(|(known, envelope)| known.envelope() == *envelope).count();
        if same < envelopes.len() {
            let new = envelopes.skip(same).map(Signed::open).collect::<Result<_, _>>()?;
            statements = Arc::new(statements.branch(same, new));
        }
        remember(&statements);
        Ok(statements)
    }

    /// The genesis and the first `kept` changes, followed by `new` ones, which are not known to be sound.
    pub fn branch(&self, kept: usize, new: Vec<Signed<Keys>>) -> Self {
        Self {
            genesis: self.genesis.clone(),
            changes: self.changes[..kept].iter().cloned().chain(new).collect(),
            sound: AtomicUsize::new(self.sound().min(1 + kept)),
        }
    }

    /// How many are known to be sound, counted from the genesis.
    pub fn sound(&self) -> usize {
        self.sound.load(Ordering::Relaxed)
    }

    /// Notes that the first `count` have passed their checks.
    pub fn note_sound(&self, count: usize) {
        self.sound.fetch_max(count, Ordering::Relaxed);
    }
}
