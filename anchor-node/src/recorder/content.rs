//! Replacing an event's content with salted commitments, so that the content itself is never stored.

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
                (Form::Bytes, parse_digest(&digest).ok_or(RecordError::BadContentDigest { field: name })?)
            }
            (Some(_), Some(_)) => return Err(RecordError::ContentAndDigest { field: name }),
        };
        digests.push(ContentDigest { field, form, digest });
    }
    if let Some(private) = body.get("private").filter(|private| **private != Json::Null) {
        let members = private.as_object().ok_or(RecordError::BadPrivate)?;
        let bytes = members.iter().len() * MIN_COMMITMENT_BYTES;
        if bytes > Event::MAX_BYTES {
            return Err(RecordError::TooManyPrivate { bytes });
        }
        for (name, content) in members.iter() {
            let (form, digest) = Form::digest_of(content);
            digests.push(ContentDigest { field: Field::Private(name.into()), form, digest });
        }
        body.insert("private", Object::default());
    }
    Ok(digests)
}

fn parse_digest(digest: &Json) -> Option<Hash> {
    digest.as_str()?.to_lowercase().trim_start_matches("blake3:").parse().ok()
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
