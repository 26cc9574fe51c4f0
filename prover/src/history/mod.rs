//! A log's keys over time, and the rules for changing them.

mod statements;

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};
use statements::Statements;

use crate::{
    Capsule, Checkpoint, Code, Envelope, Fault, Genesis, Hash, Json, Keys, Payload, PublicKey, Signed,
    fault::require,
    json::{Shape, deserialize_by_shape},
};

/// The genesis and the changes of keys after it, as claimed. [`KeyHistory::check`] judges them.
///
/// Clones share their statements, and so do equal histories that are read one after another. A statement that
/// they share is checked only once.
#[derive(Clone)]
pub struct KeyHistory {
    statements: Arc<Statements>,
    /// How many of their changes belong to this history.
    changes: usize,
}

/// The keys that one statement names.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KeySet<'a> {
    /// The statement's position in the log.
    pub index: u64,
    /// The statement.
    pub envelope: &'a Envelope,
    /// The signing keys.
    pub signing: &'a [PublicKey],
    /// The recovery keys.
    pub recovery: &'a [PublicKey],
}

fn rule(holds: bool, message: impl FnOnce() -> String) -> Result<(), Fault> {
    require(holds, Code::SignatureInvalid, message)
}

impl KeyHistory {
    /// The history of a log whose keys never changed.
    pub fn new(genesis: Signed<Genesis>) -> Self {
        Self { statements: Arc::new(Statements::new(genesis)), changes: 0 }
    }

    /// Reads the genesis envelope and the `keys` envelopes after it.
    pub fn open(envelopes: impl IntoIterator<Item = Envelope>) -> Result<Self, Fault> {
        let envelopes = Vec::from_iter(envelopes);
        let changes = envelopes.len().saturating_sub(1);
        Ok(Self { statements: Statements::open(envelopes)?, changes })
    }

    /// Adds a change if the rules allow it after the latest statement.
    pub fn change(&mut self, change: Signed<Keys>) -> Result<(), Fault> {
        self.check_change(self.latest(), &change)?;
        match Arc::get_mut(&mut self.statements).filter(|own| own.changes.len() == self.changes) {
            Some(own) => own.changes.push(change),
            None => self.statements = Arc::new(self.statements.branch(self.changes, vec![change])),
        }
        self.changes += 1;
        Ok(())
    }

    /// The log's identity: the hash of its genesis.
    pub fn origin(&self) -> Hash {
        self.genesis().hash_of()
    }

    /// The first statement.
    pub fn genesis(&self) -> &Signed<Genesis> {
        &self.statements.genesis
    }

    /// The statements after it.
    pub fn changes(&self) -> &[Signed<Keys>] {
        &self.statements.changes[..self.changes]
    }

    /// Each statement's keys, oldest first.
    pub fn sets(&self) -> impl Iterator<Item = KeySet<'_>> {
        (0..=self.changes).map(|changes| self.after(changes))
    }

    /// The keys in force for the next entry.
    pub fn latest(&self) -> KeySet<'_> {
        self.after(self.changes)
    }

    /// Checks every statement, and that each was authorised by the one before.
    pub fn check(&self) -> Result<(), Fault> {
        for position in self.statements.sound()..=self.changes {
            match position.checked_sub(1) {
                None => self.genesis().check(&self.genesis().signing)?,
                Some(earlier) => self.check_change(self.after(earlier), &self.changes()[earlier])?,
            }
            self.statements.note_sound(position + 1);
        }
        Ok(())
    }

    /// Checks that the keys in force at its size signed `checkpoint`. Call [`KeyHistory::check`] first.
    pub fn check_checkpoint(&self, checkpoint: &Signed<Checkpoint>) -> Result<(), Fault> {
        self.check_signed(checkpoint, checkpoint.origin, checkpoint.size)
    }

    /// Checks that the keys in force for entry `index` signed `capsule`. Call [`KeyHistory::check`] first.
    pub fn check_capsule(&self, capsule: &Signed<Capsule>, index: u64) -> Result<(), Fault> {
        self.check_signed(capsule, capsule.origin, index)
    }

    fn after(&self, changes: usize) -> KeySet<'_> {
        match changes.checked_sub(1).map(|last| &self.changes()[last]) {
            Some(keys) => KeySet {
                index: keys.index,
                envelope: keys.envelope(),
                signing: &keys.signing,
                recovery: &keys.recovery,
            },
            None => {
                let Genesis { signing, recovery, .. } = &**self.genesis();
                KeySet { index: 0, envelope: self.genesis().envelope(), signing, recovery }
            }
        }
    }

    fn check_signed<T: Payload>(&self, signed: &Signed<T>, origin: Hash, position: u64) -> Result<(), Fault> {
        let own = self.origin();
        rule(origin == own, || format!("the {} is of log {origin}, not {own}", T::TYPE))?;
        rule(position > 0, || format!("the {} stands before the genesis", T::TYPE))?;
        signed.check(self.after(self.changes().partition_point(|change| change.index < position)).signing)
    }

    fn check_change(&self, before: KeySet<'_>, change: &Signed<Keys>) -> Result<(), Fault> {
        let rule = |holds, what: &str| {
            rule(holds, || format!("the change of keys at entry {} {what}", change.index))
        };
        rule(change.origin == self.origin(), "is of another log")?;
        rule(change.index > before.index, "is out of order")?;
        rule(change.previous == before.envelope.hash_of(), "does not follow the statement before it")?;
        change.check(&change.signing)?;
        let signed_by = |key| change.envelope().is_signed_by(key);
        if before.recovery.iter().any(signed_by) {
            return Ok(());
        }
        rule(
            before.signing.iter().all(signed_by),
            "has neither the old signing keys' consent nor a recovery key's",
        )?;
        let same_recovery =
            change.recovery.iter().map(PublicKey::id).eq(before.recovery.iter().map(PublicKey::id));
        rule(same_recovery, "replaces the recovery keys, which only a recovery key may do")
    }
}

impl PartialEq for KeyHistory {
    fn eq(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.statements, &other.statements) {
            return self.changes == other.changes;
        }
        self.genesis() == other.genesis() && self.changes() == other.changes()
    }
}

impl fmt::Debug for KeyHistory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyHistory")
            .field("genesis", self.genesis())
            .field("changes", &self.changes())
            .finish()
    }
}

impl Shape for KeyHistory {
    fn read(json: &Json) -> Result<Self, Fault> {
        Self::open(Vec::<Envelope>::read(json)?)
    }
}

deserialize_by_shape!(KeyHistory);

impl Serialize for KeyHistory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.sets().map(|set| set.envelope))
    }
}
