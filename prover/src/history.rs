//! A log's keys over time, and the rules for changing them.

use serde::{Serialize, Serializer};

use crate::{
    Capsule, Checkpoint, Code, Envelope, Fault, Genesis, Hash, Json, Keys, Payload, PublicKey, Signed,
    fault::require,
    json::{Shape, deserialize_by_shape},
};

/// The genesis and the changes of keys after it, as claimed. [`KeyHistory::check`] judges them.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyHistory {
    origin: Hash,
    genesis: Signed<Genesis>,
    changes: Vec<Signed<Keys>>,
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
        Self { origin: genesis.hash_of(), genesis, changes: Vec::new() }
    }

    /// Reads the genesis envelope and the `keys` envelopes after it.
    pub fn open(envelopes: impl IntoIterator<Item = Envelope>) -> Result<Self, Fault> {
        let mut envelopes = envelopes.into_iter();
        let genesis = envelopes.next().ok_or_else(|| Code::Malformed.because("the genesis is missing"))?;
        let genesis = Signed::open(genesis)?;
        Ok(Self { changes: envelopes.map(Signed::open).collect::<Result<_, _>>()?, ..Self::new(genesis) })
    }

    /// Adds a change if the rules allow it after the latest statement.
    pub fn change(&mut self, change: Signed<Keys>) -> Result<(), Fault> {
        self.check_change(self.latest(), &change)?;
        self.changes.push(change);
        Ok(())
    }

    /// The log's identity: the hash of its genesis.
    pub fn origin(&self) -> Hash {
        self.origin
    }

    /// The first statement.
    pub fn genesis(&self) -> &Signed<Genesis> {
        &self.genesis
    }

    /// The statements after it.
    pub fn changes(&self) -> &[Signed<Keys>] {
        &self.changes
    }

    /// Each statement's keys, oldest first.
    pub fn sets(&self) -> impl Iterator<Item = KeySet<'_>> {
        (0..=self.changes.len()).map(|changes| self.after(changes))
    }

    /// The keys in force for the next entry.
    pub fn latest(&self) -> KeySet<'_> {
        self.after(self.changes.len())
    }

    /// Checks every statement, and that each was authorised by the one before.
    pub fn check(&self) -> Result<(), Fault> {
        self.genesis.check(&self.genesis.signing)?;
        self.sets().zip(&self.changes).try_for_each(|(before, change)| self.check_change(before, change))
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
        match changes.checked_sub(1).map(|last| &self.changes[last]) {
            Some(keys) => KeySet {
                index: keys.index,
                envelope: keys.envelope(),
                signing: &keys.signing,
                recovery: &keys.recovery,
            },
            None => {
                let Genesis { signing, recovery, .. } = &*self.genesis;
                KeySet { index: 0, envelope: self.genesis.envelope(), signing, recovery }
            }
        }
    }

    fn check_signed<T: Payload>(&self, signed: &Signed<T>, origin: Hash, position: u64) -> Result<(), Fault> {
        rule(origin == self.origin, || format!("the {} is of log {origin}, not {}", T::TYPE, self.origin))?;
        rule(position > 0, || format!("the {} stands before the genesis", T::TYPE))?;
        signed.check(self.after(self.changes.partition_point(|change| change.index < position)).signing)
    }

    fn check_change(&self, before: KeySet<'_>, change: &Signed<Keys>) -> Result<(), Fault> {
        let rule = |holds, what: &str| {
            rule(holds, || format!("the change of keys at entry {} {what}", change.index))
        };
        rule(change.origin == self.origin, "is of another log")?;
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
