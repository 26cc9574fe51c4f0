//! From what a caller sent to an event that holds no content. All of this runs outside the writer.

use jiff::Timestamp;
use peaklog_prover::{
    Content, Event, EventDraft, Fault, Field, Form, Hash, Hex, Json, Salts, commit,
    json::{Document, Documents, MAX_DEPTH, Object},
};

use super::{bad_event, limits, marks::marks_of, url::without_secrets};
use crate::{
    Error, ErrorKind, Result, cores,
    error::Position,
    log::{claimed, export::json_line},
    random::Random,
    store::runs::{Role, StoredEvent},
};

const LINES_AT_ONCE: usize = 4096;
const BYTES_AT_ONCE: usize = 2 << 20;
const MIN_LINES_PER_THREAD: usize = 128;
/// No commitment is written in fewer bytes.
const COMMITMENT_BYTES: usize = 96;

/// The fields that the recorder adds to a `commit`, if the caller gave none.
const ADDED: [&str; 5] = ["principal", "on_behalf_of", "lease", "purpose", "read_manifest"];

/// An event that lacks only its place in a run.
pub(crate) struct NewEvent {
    pub kind: Box<str>,
    pub draft: EventDraft,
    nonce: Hex<16>,
    /// The canonical JSON of its `id`.
    pub retry_key: Option<Box<str>>,
    /// The JSON of its salts.
    pub salts: Option<String>,
    /// The unsalted digests of its content, to compare a retry by. They are never stored.
    digests: Box<[(Field, Form, Hash)]>,
    pub marks: Vec<(Role, String)>,
    /// How many salted values it has, and commits if it is a rewrite.
    parts: usize,
    /// The line of the request on which it starts, or 0.
    line: u64,
}

/// Takes in the events of one request.
pub(crate) struct Intake {
    source: String,
    recorded: String,
    random: Random,
}

impl Intake {
    pub fn new(source: &str) -> Result<Self> {
        Ok(Self { source: source.into(), recorded: claimed(Timestamp::now()), random: Random::new()? })
    }

    /// Events as JSON Lines, an array or one object, in any layout. Many lines are shared among the cores.
    pub fn events(&self, text: &[u8]) -> Result<Vec<NewEvent>> {
        limits::check_events(text)?;
        let (mut documents, mut events, mut parts) = (Documents::of_events(text), Vec::new(), 0);
        loop {
            let (mut batch, mut bytes, known) = (Vec::new(), 0, events.len());
            while batch.len() < LINES_AT_ONCE
                && bytes < BYTES_AT_ONCE
                && let Some(document) = documents.next()
            {
                bytes += document.as_ref().map_or(0, |document| document.text().len());
                batch.push(document);
            }
            if batch.is_empty() {
                return Ok(events);
            }
            let work = |share: &[_]| {
                let (source, recorded) = (self.source.clone(), self.recorded.clone());
                Self { source, recorded, random: Random::new()? }.documents(share)
            };
            for share in cores::in_shares(&batch, MIN_LINES_PER_THREAD, work) {
                events.extend(share?);
            }
            parts += events[known..].iter().map(|event: &NewEvent| event.parts).sum::<usize>();
            limits::check_parts(parts)?;
        }
    }

    fn documents(&mut self, documents: &[Result<Document, Fault>]) -> Result<Vec<NewEvent>> {
        let mut events = Vec::with_capacity(documents.len());
        for document in documents {
            let document = document.as_ref().map_err(Fault::clone)?;
            let line = document.line();
            let blame = |error: Error| error.at(Position { line, item: document.item() });
            limits::check_values(document.text()).map_err(blame)?;
            events.push(NewEvent { line, ..self.event(document.parse()?).map_err(blame)? });
        }
        Ok(events)
    }

    /// A caller's event: an object with a `kind`.
    pub fn event(&mut self, json: Json) -> Result<NewEvent> {
        let mut body = object(json)?;
        match body.remove("kind").as_ref().and_then(Json::as_str) {
            None | Some("") => Err(bad_event("an event needs a \"kind\", a string such as \"tool_call\"")),
            Some(kind @ ("run_open" | "read_manifest")) => {
                Err(bad_event(format!("only the recorder writes {kind}"))
                    .hint("peaklog run open, peaklog run read"))
            }
            Some(kind) => self.of_kind(kind, body),
        }
    }

    /// An event of any kind, the recorder's own too.
    pub fn of_kind(&mut self, kind: &str, mut body: Object) -> Result<NewEvent> {
        let digests = take_content(&mut body)?;
        // The reads in a manifest were cleaned when they came, and must stay equal to their rows.
        if kind != "read_manifest" {
            remove_secrets_from_urls(&mut body);
        }
        let mut salts = Salts::default();
        for (field, ..) in &digests {
            let salt = self.random.bytes();
            match field {
                Field::Input => salts.input = Some(salt),
                Field::Output => salts.output = Some(salt),
                Field::Private(name) => drop(salts.private.insert(name.clone(), salt)),
            }
        }
        put_commitments(&mut body, &digests, &salts);
        let (body, nonce) = (Json::Object(body), self.random.bytes());
        if body.depth() > MAX_DEPTH {
            return Err(bad_event(format!(
                "the event is nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        let (retry_key, marks) = (body.get("id").map(|id| id.canonical().into()), marks_of(kind, &body));
        Ok(NewEvent {
            kind: kind.into(),
            parts: digests.len() + if kind == "rewrite" { marks.len() } else { 0 },
            draft: EventDraft::new(nonce, &self.recorded, &self.source, kind, &body),
            nonce,
            salts: (!digests.is_empty()).then(|| json_line(&salts).trim_end().into()),
            digests: if retry_key.is_some() || kind == "run_open" { digests.into() } else { Box::default() },
            retry_key,
            marks,
            line: 0,
        })
    }
}

pub(super) fn object(json: Json) -> Result<Object> {
    if let Json::Object(members) = json { Ok(members) } else { Err(bad_event("expected a JSON object")) }
}

fn too_large(bytes: impl std::fmt::Display) -> Error {
    let message =
        format!("the event would take {bytes} bytes, and the limit is {} KiB", Event::MAX_BYTES >> 10);
    ErrorKind::TooLarge.error("too_large", message)
}

/// Cleans the URLs in the fields that name what an event is about, read or wrote.
fn remove_secrets_from_urls(body: &mut Object) {
    for field in ["subject", "reads", "writes"] {
        if let Some(value) = body.remove(field) {
            body.insert(field, with_clean_urls(&value));
        }
    }
}

fn with_clean_urls(value: &Json) -> Json {
    match value {
        Json::Array(items) => Json::Array(items.iter().map(with_clean_urls).collect()),
        Json::Object(members) => {
            let mut cleaned = Object::default();
            members.iter().for_each(|(name, value)| cleaned.insert(name, with_clean_urls(value)));
            cleaned.into()
        }
        _ => value.as_str().map_or_else(|| value.clone(), |text| Json::from(&*without_secrets(text))),
    }
}

/// Takes all content out of `body`, and returns its digests.
fn take_content(body: &mut Object) -> Result<Vec<(Field, Form, Hash)>> {
    let mut digests = Vec::new();
    for (field, name, digest_name) in
        [(Field::Input, "input", "input_digest"), (Field::Output, "output", "output_digest")]
    {
        let (form, digest) =
            match (body.remove(name), body.remove(digest_name).filter(|digest| *digest != Json::Null)) {
                (None, None) => continue,
                (Some(content), None) => Form::digest_of(&content),
                (None, Some(digest)) => {
                    let digest = digest
                        .as_str()
                        .and_then(|text| text.to_lowercase().trim_start_matches("blake3:").parse().ok());
                    (
                        Form::Bytes,
                        digest.ok_or_else(|| {
                            bad_event(format!("{digest_name} must be a BLAKE3 digest in hex"))
                        })?,
                    )
                }
                (Some(_), Some(_)) => {
                    return Err(bad_event(format!("send {name} or {digest_name}, not both")));
                }
            };
        digests.push((field, form, digest));
    }
    if let Some(private) = body.get("private").filter(|private| **private != Json::Null) {
        let members =
            private.as_object().ok_or_else(|| bad_event("private must be an object of named values"))?;
        let least = members.iter().len() * COMMITMENT_BYTES;
        if least > Event::MAX_BYTES {
            let error = too_large(format_args!("over {least}"));
            return Err(error.hint("each member of private takes a commitment; group them under fewer names"));
        }
        digests.extend(members.iter().map(|(name, content)| {
            let (form, digest) = Form::digest_of(content);
            (Field::Private(name.into()), form, digest)
        }));
        body.insert("private", Object::default());
    }
    Ok(digests)
}

/// Puts into `body` the commitment to each digest that has a salt.
fn put_commitments(body: &mut Object, digests: &[(Field, Form, Hash)], salts: &Salts) {
    let mut private = Object::default();
    for (field, form, digest) in digests {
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

impl NewEvent {
    /// The event as it would stand alone.
    pub fn unplaced(&self) -> Result<Event> {
        Ok(Event::parse(&self.draft.place("", 0, &Hash::ZERO))?)
    }

    /// Gives the body each of these fields that it lacks.
    pub fn fill_in<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, Json)>) -> Result<()> {
        let event = self.unplaced()?;
        let mut body = object(event.body().clone())?;
        fields
            .into_iter()
            .filter(|(name, _)| event.body().get(name).is_none())
            .for_each(|(n, v)| body.insert(n, v));
        self.draft = EventDraft::new(self.nonce, event.recorded(), event.source(), &self.kind, &body.into());
        Ok(())
    }

    /// Gives the body this field, in place of any that it has.
    pub fn set(&mut self, name: &str, value: Json) -> Result<()> {
        let event = self.unplaced()?;
        let mut body = object(event.body().clone())?;
        body.insert(name, value);
        self.draft = EventDraft::new(self.nonce, event.recorded(), event.source(), &self.kind, &body.into());
        Ok(())
    }

    /// Whether this is `stored` sent again by the same caller. Once salts are forgotten, content cannot
    /// be compared, and the rest decides.
    pub fn repeats(&self, stored: &StoredEvent) -> Result<bool> {
        let (new, old) = (self.unplaced()?, stored.event()?);
        let (mut body, salts) = (object(new.body().clone())?, stored.salts()?);
        let mut take_over = |name| old.body().get(name).map(|value| body.insert(name, value.clone()));
        if new.kind() == "commit" {
            ADDED
                .into_iter()
                .filter(|name| new.body().get(name).is_none())
                .for_each(|name| _ = take_over(name));
        }
        match &salts {
            Some(salts) => put_commitments(&mut body, &self.digests, salts),
            None => {
                let content = ["input", "output", "private"].into_iter();
                content.filter(|name| new.body().get(name).is_some()).for_each(|name| _ = take_over(name));
            }
        }
        let same_fields =
            salts.is_none_or(|salts| self.digests.iter().all(|(field, ..)| salts.get(field).is_some()));
        Ok(same_fields
            && (new.kind(), new.source(), &Json::Object(body)) == (old.kind(), old.source(), old.body()))
    }

    /// Its canonical JSON at a place in a run, if that is within the limit.
    pub fn place(&self, run: &str, seq: u64, prev: &Hash) -> Result<String> {
        let text = self.draft.place(run, seq, prev);
        if text.len() <= Event::MAX_BYTES {
            return Ok(text);
        }
        let hint = "put large values under input, output or private, which are hashed and not stored";
        Err(self.blame(too_large(text.len()).hint(hint)))
    }

    /// `error`, with this event's line in front.
    pub fn blame(&self, error: Error) -> Error {
        if self.line == 0 { error } else { error.at(Position { line: self.line, item: None }) }
    }
}
