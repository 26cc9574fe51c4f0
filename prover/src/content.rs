//! Holding a text against an event's commitments, without knowing which of them it belongs to.

use crate::{Algorithm, Event, Field, Form, Hash, Json, Salts, commit};

/// A text that may be some event's content. It is hashed once, to be tried against many commitments.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Candidate {
    as_bytes: Hash,
    /// `None` if it is not JSON.
    as_json: Option<Hash>,
}

impl Candidate {
    /// Hashes a text exactly as it is.
    pub fn new(content: &[u8]) -> Self {
        let as_json = Json::parse(content).ok().map(|json| json.digest());
        Self { as_bytes: Algorithm::Blake3.hash(&[content]), as_json }
    }

    /// The fields of `event` that this text opens, among those whose salt is given.
    pub fn opens(&self, event: &Event, salts: &Salts) -> Vec<Field> {
        let is_opened = |field: &Field| {
            let (content, salt) = event.content(field).zip(salts.get(field))?;
            let digest = match content.form {
                Form::Bytes => self.as_bytes,
                Form::Json => self.as_json?,
            };
            Some(commit(&salt, &digest) == content.commitment)
        };
        event.content_fields().into_iter().filter(|field| is_opened(field) == Some(true)).collect()
    }

    /// What the text may have been before a shell or an editor saved it, each with how the file differs from
    /// that. These only explain a mismatch, and never count as a match.
    #[doc(hidden)]
    pub fn near_misses(content: &[u8]) -> Vec<(Self, String)> {
        let mut variants = vec![(encoding_rs::UTF_8.decode(content).0.into_owned(), Vec::new())];
        if variants[0].0.as_bytes() != content {
            variants[0].1.push("has a byte order mark or is not in UTF-8");
        }
        let mut vary = |change: fn(&str) -> Option<String>, difference: &'static str| {
            for index in 0..variants.len() {
                if let Some(text) = change(&variants[index].0) {
                    let differences = [variants[index].1.as_slice(), &[difference]].concat();
                    variants.push((text, differences));
                }
            }
        };
        vary(
            |text| text.strip_suffix("\r\n").or(text.strip_suffix('\n')).map(Into::into),
            "ends in an extra line break",
        );
        vary(|text| text.contains("\r\n").then(|| text.replace("\r\n", "\n")), "has CRLF line endings");
        if !variants[0].0.ends_with('\n') {
            let differences = [variants[0].1.as_slice(), &["lacks a final line break"]].concat();
            variants.push((format!("{}\n", variants[0].0), differences));
        }
        let changed = variants.into_iter().filter(|(_, differences)| !differences.is_empty());
        // JSON opens its commitment however it is spelled, so only the bytes can have been a near miss.
        let candidate =
            |text: &str| Self { as_bytes: Algorithm::Blake3.hash(&[text.as_bytes()]), as_json: None };
        changed.map(|(text, differences)| (candidate(&text), differences.join(" and "))).collect()
    }
}

impl Event {
    /// The fields that hold a commitment: `input`, `output`, and then the members of `private`.
    #[doc(hidden)]
    pub fn content_fields(&self) -> Vec<Field> {
        let members = self.body().get("private").and_then(Json::as_object).into_iter();
        let private = members.flat_map(|members| members.iter().map(|(name, _)| Field::Private(name.into())));
        let fields = [Field::Input, Field::Output].into_iter().chain(private);
        fields.filter(|field| self.content(field).is_some()).collect()
    }
}

impl Field {
    /// Its path in an event's body: `input`, `output` or `private.NAME`.
    #[doc(hidden)]
    pub fn path(&self) -> String {
        match self {
            Self::Input => "input".into(),
            Self::Output => "output".into(),
            Self::Private(name) => format!("private.{name}"),
        }
    }
}

impl Salts {
    /// The salt of `field`, and no other.
    #[must_use]
    #[doc(hidden)]
    pub fn only(&self, field: &Field) -> Self {
        let mut only = Self::default();
        match field {
            Field::Input => only.input = self.input,
            Field::Output => only.output = self.output,
            Field::Private(name) => only.private.extend(self.get(field).map(|salt| (name.clone(), salt))),
        }
        only
    }
}
