//! Checking a receipt.

use super::{
    Lookup, Time, Trust,
    dating::Dating,
    time::{Anchors, Pick},
};
use crate::{
    Candidate, Code, EventProof, Fault, Field, Form, Gap, Hash, Head, Receipt, Report, Subject, Verdict,
    fault::require, json::MAX_BYTES, tree::Merkle,
};

/// What the holder of a receipt shows beside it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Shown {
    /// For a stamp: the digest of the file, made as the stamp's kind says.
    pub digest: Option<Hash>,
    /// For an event: the bytes said to be behind these fields.
    pub content: Vec<(Field, Vec<u8>)>,
    /// For an event: bytes said to be behind some field whose salt the receipt discloses.
    pub any_content: Option<Vec<u8>>,
}

/// A record that passed every check that needs no chain. It has no time yet.
#[must_use]
#[derive(Clone, Debug)]
pub struct Sound {
    anchors: Anchors,
    index: u64,
    unshown: Option<(Gap, &'static str)>,
    /// For a stamp: whether it is bound to its log.
    bound: Option<bool>,
    is_event: bool,
    /// The fields of an event that were opened.
    matched: Vec<Field>,
    /// A run file under an open capsule.
    pub(super) is_prefix: bool,
}

/// Checks all that a receipt can show by itself.
pub fn receipt(receipt: &Receipt, shown: &Shown, trust: &Trust) -> Result<Sound, Fault> {
    let mut matched = Vec::new();
    let unshown = check_subject(&receipt.subject, shown, &mut matched)?;
    let origin = receipt.keys.origin();
    let bound = check_binding(&receipt.subject, origin)?;
    check_signatures(receipt, trust)?;
    let leaf = receipt.subject.entry().leaf();
    check_path(
        leaf,
        receipt.index,
        &receipt.checkpoint.path,
        receipt.checkpoint.envelope.tree(),
        "checkpoint",
    )?;
    for proof in &receipt.anchors {
        check_path(leaf, receipt.index, &proof.path, proof.anchor.tree(), "anchor")?;
    }
    for proof in &receipt.via {
        check_path(leaf, receipt.index, &proof.path, proof.via.tree(), "member head")?;
        proof.via.check_path(origin)?;
    }
    trust.check_key(&receipt.keys)?;
    let direct = receipt.anchors.iter().map(|proof| Dating::Direct(proof.anchor.clone()));
    let through_hubs = receipt.via.iter().map(|proof| Dating::Via(proof.via.clone()));
    let anchors = Anchors { origin, trust: trust.clone(), list: direct.chain(through_hubs).collect() };
    let is_event = matches!(receipt.subject, Subject::Event(_));
    Ok(Sound { anchors, index: receipt.index, unshown, bound, is_event, matched, is_prefix: false })
}

impl Sound {
    /// What to ask the chains before [`Sound::conclude`].
    pub fn lookups(&self) -> Vec<Lookup> {
        self.anchors.lookups()
    }

    /// The verdict.
    pub fn conclude(&self, time: Time<'_>) -> Report {
        let mut report = self.anchors.conclude(time, Pick::Earliest);
        report.index = Some(self.index);
        report.matched_content = self.matched.iter().map(Field::path).collect();
        if let Some((gap, text)) = self.unshown {
            report.leaves_out(gap, text);
        }
        report.bound = self.bound;
        if self.bound == Some(false) {
            report.leaves_out(Gap::Binding, "that the stamp was made for this log: it is not bound to one");
        }
        if self.is_event {
            report.leaves_out(Gap::Binding, "that the event and its content were first recorded in this log");
        }
        // The registry takes only one history for a log id. That a hub did the same takes an audit to show.
        let has_one_history =
            report.anchors.iter().any(|it| it.verdict == Verdict::Proven && it.via.is_none());
        self.anchors.trust.list_gaps(&mut report, has_one_history);
        report.leaves_out(Gap::KeyRevocation, "that no key was revoked (audit the log)");
        report.leaves_out(Gap::Completeness, "that no run or entry is missing (audit the log)");
        if self.is_prefix && (report.holds() || report.verdict == Some(Verdict::Pending)) {
            report.fail(Code::RunOpen.because("the run was still open, so later events may exist"));
        }
        report
    }
}

/// Checks the record against its entry. Returns what was not shown, and sets `matched` to the content that was.
fn check_subject(
    subject: &Subject,
    shown: &Shown,
    matched: &mut Vec<Field>,
) -> Result<Option<(Gap, &'static str)>, Fault> {
    let usage =
        |holds, what: &str| require(holds, Code::Malformed, || format!("this receipt is not for {what}"));
    usage(shown.digest.is_none() || matches!(subject, Subject::Stamp(_)), "a file")?;
    usage(
        (shown.content.is_empty() && shown.any_content.is_none()) || matches!(subject, Subject::Event(_)),
        "an event, so it has no content",
    )?;
    match (subject, shown.digest) {
        (Subject::Stamp(_), None) => Ok(Some((Gap::File, "any file: only its digest was checked"))),
        (Subject::Stamp(stamp), Some(digest)) => {
            require(digest == stamp.digest, Code::DigestMismatch, || {
                format!("the file's {} digest is {digest}, but {} was stamped", stamp.kind, stamp.digest)
            })
            .map(|()| None)
        }
        (Subject::Event(proof), _) => check_event(proof, shown, matched),
        (Subject::Capsule(_), _) => Ok(Some((Gap::Content, "the content behind the run's commitments"))),
        (Subject::Statement(_), _) => Ok(None),
    }
}

/// For a stamp, returns whether it is bound to its log.
fn check_binding(subject: &Subject, origin: Hash) -> Result<Option<bool>, Fault> {
    let Subject::Stamp(stamp) = subject else { return Ok(None) };
    let is_bound = stamp.is_bound_to(origin);
    require(is_bound || stamp.nonce.is_none(), Code::StampNotBound, || {
        format!("the stamp's nonce does not give its salt, so it was not made for the log {origin}")
    })?;
    Ok(Some(is_bound))
}

fn check_event(
    proof: &EventProof,
    shown: &Shown,
    matched: &mut Vec<Field>,
) -> Result<Option<(Gap, &'static str)>, Fault> {
    let EventProof { capsule, event, path, salts } = proof;
    let openings = shown.content.iter().map(|(field, file)| {
        let missing = |what| Code::Malformed.because(format!("the receipt {what} {field}"));
        let content = event.content(field).ok_or_else(|| missing("is for an event with no"))?;
        let salt = salts.as_ref().and_then(|salts| salts.get(field));
        Ok((field, content, salt.ok_or_else(|| missing("does not disclose the salt of"))?, file))
    });
    let openings: Vec<_> = openings.collect::<Result<_, Fault>>()?;
    let any_content =
        shown.any_content.as_ref().map(|file| disclosed_fields(proof).map(|fields| (file, fields)));
    let any_content = any_content.transpose()?;

    let seq = event.seq();
    let rule = |holds, code, what: &str| {
        require(holds, code, || format!("event {seq} {what}")).map_err(|f| f.at_event(seq))
    };
    rule(event.run() == capsule.run, Code::ChainBroken, "is of another run than its capsule")?;
    rule(
        seq > 0 || event.prev() == capsule.origin,
        Code::ChainBroken,
        "does not start from the log's origin",
    )?;
    let root = capsule.hash.merkle().root_from_path(event.leaf(capsule.hash), seq, capsule.count, path);
    rule(root == Some(capsule.root), Code::RootMismatch, "and its path do not give the capsule's root")?;
    for (field, content, salt, file) in openings {
        // Indenting can take honest content past what can be read, which is no tampering.
        let is_readable = content.form != Form::Json || encoding_rs::UTF_8.decode(file).0.len() <= MAX_BYTES;
        require(is_readable, Code::Malformed, || {
            format!("the JSON given as {field} is larger than the limit of {} MiB", MAX_BYTES >> 20)
        })?;
        if !content.is_opened_by(&salt, file) {
            let cause =
                near_miss(file, field, proof).map(|difference| format!(": the given one {difference}"));
            let what = format!("committed to another {field}{}", cause.unwrap_or_default());
            rule(false, Code::ContentMismatch, &what)?;
        }
    }

    let mut opened: Vec<Field> = shown.content.iter().map(|(field, _)| field.clone()).collect();
    if let Some((file, disclosed)) = any_content {
        opened.extend(fields_opened_by(file, proof, &disclosed)?);
    }
    let hidden: Vec<Field>;
    (*matched, hidden) = event.content_fields().into_iter().partition(|field| opened.contains(field));
    Ok((!hidden.is_empty()).then_some((Gap::Content, "content of the event that was not shown")))
}

/// How `file` differs from the content of `field`, if it was only saved in another way.
fn near_miss(file: &[u8], field: &Field, proof: &EventProof) -> Option<String> {
    let salts = proof.salts.as_ref()?;
    let mut variants = Candidate::near_misses(file).into_iter();
    let (_, difference) = variants.find(|(variant, _)| variant.opens(&proof.event, salts).contains(field))?;
    Some(difference)
}

/// The fields that have both a commitment and a salt. Content cannot be checked without any.
fn disclosed_fields(proof: &EventProof) -> Result<Vec<Field>, Fault> {
    let mut fields = proof.event.content_fields();
    fields.retain(|field| proof.salts.as_ref().is_some_and(|salts| salts.get(field).is_some()));
    if fields.is_empty() {
        return Err(Code::Malformed.because("the receipt discloses no salt, so no content can be checked"));
    }
    Ok(fields)
}

/// Those of the `disclosed` fields that `file` is the content of. It must be the content of at least one.
fn fields_opened_by(file: &[u8], proof: &EventProof, disclosed: &[Field]) -> Result<Vec<Field>, Fault> {
    let event = &proof.event;
    let salts = proof.salts.clone().unwrap_or_default();
    let opened = Candidate::new(file).opens(event, &salts);
    if !opened.is_empty() {
        return Ok(opened);
    }
    let is_json = |field| event.content(field).is_some_and(|content| content.form == Form::Json);
    if disclosed.iter().any(is_json) && encoding_rs::UTF_8.decode(file).0.len() > MAX_BYTES {
        let message = format!("the content is larger than the limit of {} MiB for JSON", MAX_BYTES >> 20);
        return Err(Code::Malformed.because(message));
    }
    let near_miss = Candidate::near_misses(file)
        .into_iter()
        .find_map(|(variant, difference)| Some((variant.opens(event, &salts).pop()?, difference)));
    let seq = event.seq();
    let message = match (near_miss, disclosed) {
        (Some((field, difference)), _) => {
            format!("the content would be {} of event {seq}, but it {difference}", field.path())
        }
        (None, [field]) => {
            format!("the content is not {}, which the receipt discloses of event {seq}", field.path())
        }
        (None, _) => format!("the content is none of what the receipt discloses of event {seq}"),
    };
    Err(Code::ContentMismatch.because(message).at_event(seq))
}

fn check_signatures(receipt: &Receipt, trust: &Trust) -> Result<(), Fault> {
    let Receipt { keys, subject, index, checkpoint, .. } = receipt;
    keys.check()?;
    trust.check_origin(keys)?;
    if let Some(capsule) = subject.capsule() {
        keys.check_capsule(capsule, *index)?;
    }
    if let Subject::Statement(envelope) = subject {
        let listed = keys.sets().any(|set| set.index == *index && set.envelope == envelope);
        require(listed, Code::SignatureInvalid, || {
            format!("the statement is not that of the keys at entry {index}")
        })?;
    }
    keys.check_checkpoint(&checkpoint.envelope)
}

/// Checks that `path` leads from the leaf at `index` to `head`, which messages call `whose`.
pub(crate) fn check_path(
    leaf: Hash,
    index: u64,
    path: &[Hash],
    head: Head,
    whose: &str,
) -> Result<(), Fault> {
    let Head { size, root } = head;
    let fault = match Merkle::KECCAK.root_from_path(leaf, index, size, path) {
        Some(computed) if computed == root => return Ok(()),
        Some(computed) => format!("the path leads to {computed}, but the {whose}'s root is {root}"),
        None => {
            format!("a path of {} cannot lead from entry {index} to the {whose} of size {size}", path.len())
        }
    };
    Err(Code::InclusionInvalid.because(fault))
}
