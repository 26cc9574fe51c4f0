//! Two checkpoints that one honest log cannot both have signed.

use jiff::Timestamp;
use peaklog_prover::{
    Checkpoint, Hash, Head, Json, KeyHistory, Signed,
    tree::{Merkle, Nodes},
};
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result, audit::later_format::refuse_later};

const FORMAT: &str = "peaklog-alarm/1";

/// Evidence that a log forked or shrank. Anyone can check it, with no network and no trust in its maker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlarmFile {
    format: String,
    /// In the order in which they were seen.
    checkpoints: [KeyedCheckpoint; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prefix: Option<Prefix>,
}

/// A checkpoint, and the keys that signed it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KeyedCheckpoint {
    pub envelope: Signed<Checkpoint>,
    pub keys: KeyHistory,
}

/// The root that the larger checkpoint's log had at the smaller one's size, and the proof that it had.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Prefix {
    root: Hash,
    consistency: Vec<Hash>,
}

impl Prefix {
    pub fn of<N: Nodes>(larger: &mut N, old: u64, new: u64) -> Result<Self, N::Error> {
        let root = Merkle::KECCAK.head(larger, old)?.root;
        Ok(Self { root, consistency: Merkle::KECCAK.consistency(larger, old, new)? })
    }
}

fn proves_nothing(why: impl std::fmt::Display) -> Error {
    ErrorKind::Usage.error("bad_alarm", format!("this is no evidence against the log: {why}"))
}

impl AlarmFile {
    /// The most bytes in its file.
    pub const MAX_BYTES: usize = 16 << 20;

    /// The alarm, if these checkpoints contradict each other.
    pub(super) fn raise(checkpoints: [KeyedCheckpoint; 2], prefix: Option<Prefix>) -> Option<Self> {
        Some(Self { format: FORMAT.into(), checkpoints, prefix }).filter(|alarm| alarm.check().is_ok())
    }

    /// Reads an alarm's file, and refuses one that does not prove what it says.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let json = Json::parse(file).map_err(proves_nothing)?;
        refuse_later(json.text("format").unwrap_or_default(), FORMAT)?;
        let strict = json.canonical();
        let alarm: Self =
            serde_json::from_str(&strict).map_err(|_| proves_nothing("it is not an alarm's file"))?;
        if alarm.format != FORMAT {
            return Err(proves_nothing(format_args!("its format is not {FORMAT}")));
        }
        alarm.check().map(|_| alarm)
    }

    /// The text of its file.
    pub fn to_file(&self) -> String {
        serde_json::to_string_pretty(self).expect("an alarm has string keys") + "\n"
    }

    /// The log that it is about.
    pub fn origin(&self) -> Hash {
        self.checkpoints[0].keys.origin()
    }

    /// What it proves: `log_forked` or `log_shrank`.
    pub fn finding(&self) -> Error {
        self.check().unwrap_or_else(|error| error)
    }

    /// Returns what the alarm proves, as the error to report. It fails if the alarm proves nothing.
    fn check(&self) -> Result<Error> {
        for KeyedCheckpoint { envelope, keys } in &self.checkpoints {
            keys.check().and_then(|()| keys.check_checkpoint(envelope)).map_err(proves_nothing)?;
        }
        let mut pair = self.checkpoints.each_ref().map(|statement| &statement.envelope);
        pair.sort_by_key(|checkpoint| checkpoint.size);
        let [small, large] = pair;
        if small.origin != large.origin {
            return Err(proves_nothing("the checkpoints are of two logs"));
        }
        let root_then = match &self.prefix {
            _ if small.size == large.size => Some(large.root),
            Some(Prefix { root, consistency }) => {
                let prefix = Head { size: small.size, root: *root };
                Merkle::KECCAK.is_consistent(prefix, large.tree(), consistency).then_some(*root)
            }
            None => None,
        };
        if root_then.is_some_and(|root| root != small.root) {
            let message = format!(
                "the log's keys signed two histories, of {} and {} entries, that differ within the first {}",
                small.size, large.size, small.size
            );
            return Ok(ErrorKind::Invalid.error("log_forked", message));
        }
        let [shrunk, full] = [small, large].map(|checkpoint| checkpoint.time.parse::<Timestamp>().ok());
        match shrunk.zip(full).filter(|(shrunk, full)| small.size < large.size && shrunk > full) {
            Some((shrunk, full)) => {
                let message = format!(
                    "the log's keys signed for {} entries at {full:.3}, and for only {} at {shrunk:.3}, by their own clock",
                    large.size, small.size
                );
                Ok(ErrorKind::Invalid.error("log_shrank", message))
            }
            None => Err(proves_nothing("the two checkpoints can be of one history")),
        }
    }
}

#[cfg(test)]
mod tests {
    use peaklog_prover::{Genesis, Hex, KeyAlgorithm, SecretKey, tree::Mmr};

    use super::*;

    fn tree(leaves: &[u8]) -> Mmr {
        let mut tree = Mmr::new(Merkle::KECCAK);
        tree.extend(&leaves.iter().map(|byte| Hex([*byte; 32])).collect::<Vec<_>>());
        tree
    }

    fn signed(log: &str, signer: u8, leaves: &[u8], second: u8) -> KeyedCheckpoint {
        let key = |seed| SecretKey::from_seed(KeyAlgorithm::Ed25519, &[seed; 32]);
        let signing = vec![key(1).public().clone()];
        let genesis = Genesis { name: log.into(), time: String::new(), signing, recovery: Vec::new() };
        let keys = KeyHistory::new(Signed::sign(genesis, [&key(1)]));
        let Head { size, root } = tree(leaves).head().unwrap();
        let time = format!("2030-01-01T00:00:{second:02}Z");
        let envelope = Signed::sign(Checkpoint { origin: keys.origin(), size, root, time }, [&key(signer)]);
        KeyedCheckpoint { envelope, keys }
    }

    fn finding(first: KeyedCheckpoint, second: KeyedCheckpoint, prefix: Option<Prefix>) -> Option<String> {
        let file = AlarmFile::raise([first, second], prefix)?.to_file();
        Some(AlarmFile::parse(file.as_bytes()).unwrap().finding().code.into())
    }

    #[test]
    fn only_a_real_contradiction_is_evidence() {
        let ours = [1, 2, 3, 4, 5];
        let other = [1, 9, 3, 4, 5];
        let at = |leaves: &[u8], second| signed("a", 1, leaves, second);
        for old in 2..5 {
            let prefix = |leaves: &[u8]| Some(Prefix::of(&mut tree(leaves), old as u64, 5).unwrap());
            assert_eq!(finding(at(&ours[..old], 1), at(&other, 2), prefix(&other)).unwrap(), "log_forked");
            assert_eq!(finding(at(&ours, 1), at(&ours[..old], 2), prefix(&ours)).unwrap(), "log_shrank");
            // Honest growth, a replay, and growth with a proof from another tree.
            assert_eq!(finding(at(&ours[..old], 1), at(&ours, 2), prefix(&ours)), None);
            assert_eq!(finding(at(&ours, 2), at(&ours[..old], 1), prefix(&ours)), None);
            assert_eq!(finding(at(&ours[..old], 1), at(&ours, 2), prefix(&other)), None);
        }
        assert_eq!(finding(at(&ours, 1), at(&other, 2), None).unwrap(), "log_forked");
        assert_eq!(finding(at(&ours, 1), at(&ours, 2), None), None);
        assert_eq!(finding(at(&ours, 1), signed("a", 2, &other, 2), None), None);
        assert_eq!(finding(at(&ours, 1), signed("b", 1, &other, 2), None), None);
    }
}
