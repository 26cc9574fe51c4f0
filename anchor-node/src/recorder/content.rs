//! Replacing an event's content with salted commitments, so that the content itself is never stored.

use std::collections::BTreeMap;

use peaklog_prover::{Content, Event, Field, Form, Hash, Json, Salts, commit, json::Object};

use super::RecordError;
use crate::sys::random::Random;

/// No commitment is written in fewer bytes than this.
const MIN_COMMITMENT_BYTES: usize = 96;

/// The unsalted digest of one piece of content. It would let content be guessed, so it is never stored.
pub(super) struct ContentDigest {
    pub field: Field,
    form: Form,
    digest: Hash,
}

/// Takes all content out of `body`, and returns its digests.
pub(super) fn take_content(body: &mut Object) -> Result<Vec<ContentDigest>, RecordError> {
    let mut digests = Vec::new();
    for (field, name, digest_name) in
        [(Field::Input, "input", "input_digest"), (Field::Output, "output", "output_digest")]
    {
        let content = body.remove(name);
        let sent_digest = body.remove(digest_name).filter(|digest| *digest != Json::Null);
        let (form, digest) = match (content, sent_digest) {
            (None, None) => continue,
            (Some(content), None) => Form::digest_of(&content),
            (None, Some(digest)) => {
                parse_digest(&digest).ok_or(RecordError::BadContentDigest { field: name })?
            }
            (Some(_), Some(_)) => return Err(RecordError::ContentAndDigest { field: name }),
        };
        digests.push(ContentDigest { field, form, digest });
    }
    if let Some(private) = body.get("private").filter(|private| **private != Json::Null) {
        digests.extend(private_digests(private)?);
        body.insert("private", Object::default());
    }
    Ok(digests)
}

/// The digests of `private`, which is an object of values or a list of digests that the caller made.
///
/// The list has no field of its own, since an earlier release would store such a field readable. It refuses
/// a `private` that is no object.
fn private_digests(private: &Json) -> Result<Vec<ContentDigest>, RecordError> {
    let count = match private {
        Json::Object(members) => members.iter().len(),
        Json::Array(items) if !items.is_empty() => items.len(),
        _ => return Err(RecordError::BadPrivate),
    };
    let bytes = count * MIN_COMMITMENT_BYTES;
    if bytes > Event::MAX_BYTES {
        return Err(RecordError::TooManyPrivate { bytes });
    }
    let mut digests = BTreeMap::new();
    if let Some(members) = private.as_object() {
        digests.extend(members.iter().map(|(name, content)| (name, Form::digest_of(content))));
    }
    for item in private.as_array().unwrap_or_default() {
        let digest = item.get("digest").and_then(parse_digest);
        let (name, digest) = item.text("name").zip(digest).ok_or(RecordError::BadPrivate)?;
        if digests.insert(name, digest).is_some() {
            return Err(RecordError::BadPrivate);
        }
    }
    let named = |(name, (form, digest)): (&str, _)| ContentDigest {
        field: Field::Private(name.into()),
        form,
        digest,
    };
    Ok(digests.into_iter().map(named).collect())
}

/// Reads a digest that the caller made: of canonical JSON if it starts with `json:`, and else of bytes.
fn parse_digest(digest: &Json) -> Option<(Form, Hash)> {
    let text = digest.as_str()?.to_lowercase();
    match text.strip_prefix("json:") {
        Some(hex) => Some((Form::Json, hex.parse().ok()?)),
        None => Some((Form::Bytes, text.trim_start_matches("blake3:").parse().ok()?)),
    }
}

/// A fresh salt for each piece of content.
pub(super) fn new_salts(digests: &[ContentDigest], random: &mut Random) -> Salts {
    let mut salts = Salts::default();
    for content in digests {
        let salt = random.bytes();
        match &content.field {
            Field::Input => salts.input = Some(salt),
            Field::Output => salts.output = Some(salt),
            Field::Private(name) => {
                salts.private.insert(name.clone(), salt);
            }
        }
    }
    salts
}

/// Puts into `body` the commitment to each digest that has a salt.
pub(super) fn put_commitments(body: &mut Object, digests: &[ContentDigest], salts: &Salts) {
    let mut private = Object::default();
    for ContentDigest { field, form, digest } in digests {
        let Some(salt) = salts.get(field) else { continue };
        let content = Content { form: *form, commitment: commit(&salt, digest) };
        match field {
            Field::Input => body.insert("input", content),
            Field::Output => body.insert("output", content),
            Field::Private(name) => private.insert(name, content),
        }
    }
    if private.iter().len() > 0 {
        body.insert("private", private);
    }
}
