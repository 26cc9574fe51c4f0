//! The strict reader accepts only JSON, its canonical form is a fixed point, and a stream splits alike
//! however it arrives.

use std::io::Read;

use peaklog_prover::{Candidate, Json, json::Documents};

struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

fn split(input: impl Read) -> Vec<Option<Json>> {
    Documents::new(input).map(|document| document.and_then(|document| document.parse()).ok()).collect()
}

pub fn run(input: &[u8]) {
    Candidate::near_misses(input);
    let documents = split(input);
    assert_eq!(documents, split(Trickle(input)));
    let Ok(json) = Json::parse(input) else { return };
    assert_eq!(Json::parse(json.canonical().as_bytes()).as_ref(), Ok(&json));
    assert_eq!(Json::of(&json).as_ref(), Ok(&json));
    assert_eq!(documents, [Some(json)]);
    if let Ok(text) = str::from_utf8(input) {
        serde_json::from_str::<serde::de::IgnoredAny>(text.trim_start_matches('\u{feff}')).unwrap();
    }
}
