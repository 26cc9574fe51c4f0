//! `RUN.peak.jsonl`: a header, then one line for each event.

use serde::Serialize;

use crate::{
    Capsule, Code, Event, Fault, Hash, Json, Receipt, Salts, Signed, Subject,
    json::{Document, Shape},
};

/// The first line of a run file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "format", rename = "peaklog-run/1")]
#[non_exhaustive]
pub struct RunHeader {
    /// The receipt of the capsule that covers the events.
    pub receipt: Receipt,
}

/// Any later line of a run file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunLine {
    /// The event's leaf.
    pub leaf: Hash,
    /// The event.
    pub event: Event,
    /// The salts of its content, if they are disclosed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub salts: Option<Salts>,
}

impl RunHeader {
    /// The header for the events under the capsule that `receipt` is for.
    pub fn new(receipt: Receipt) -> Self {
        Self { receipt }
    }

    /// Reads the first document of a run file.
    pub fn parse(document: &Document) -> Result<Self, Fault> {
        document.read()
    }

    /// The capsule that its receipt is for.
    pub fn capsule(&self) -> Result<&Signed<Capsule>, Fault> {
        match &self.receipt.subject {
            Subject::Capsule(capsule) => Ok(capsule),
            _ => Err(Code::Malformed.because("a run file's receipt must be for a capsule")),
        }
    }
}

impl Shape for RunHeader {
    fn read(json: &Json) -> Result<Self, Fault> {
        json.format("peaklog-run/1")?;
        Ok(Self { receipt: json.field("receipt")? })
    }
}

impl RunLine {
    /// Reads a later document of a run file.
    pub fn parse(document: &Document) -> Result<Self, Fault> {
        Self::from_json(document.parse()?)
            .map_err(|fault| fault.within(format_args!("line {}", document.line())))
    }

    fn from_json(json: Json) -> Result<Self, Fault> {
        let leaf = json.field("leaf")?;
        let salts = json.optional("salts")?;
        let event = if let Json::Object(mut members) = json { members.remove("event") } else { None };
        let event = Event::from_json(event.unwrap_or_default()).map_err(|fault| fault.within("event"))?;
        Ok(Self { leaf, event, salts })
    }
}
