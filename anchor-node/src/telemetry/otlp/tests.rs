//! Compares our reader of OTLP with the generated OTLP types, which share no code with it.

use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest as Request,
    common::v1::{
        AnyValue, ArrayValue, EntityRef, InstrumentationScope, KeyValue, KeyValueList, any_value::Value,
    },
    resource::v1::Resource,
    trace::v1::{ResourceSpans, ScopeSpans, Span, Status, span},
};
use prost::Message;

use super::{Encoding, Rejected, each_span, transcode::to_protobuf};
use crate::{ErrorKind, Result};

/// The documents of the spans that were accepted, and the count of the rest.
fn documents(request: &[u8], encoding: Encoding) -> Result<(Vec<String>, Rejected)> {
    let mut documents = Vec::new();
    let rejected = each_span(request, encoding, |span| {
        documents.push(span.document.to_owned());
        Ok(())
    })?;
    Ok((documents, rejected))
}

/// Makes random requests that use every field.
struct Maker(fastrand::Rng);

impl Maker {
    fn text(&mut self) -> String {
        let awkward = ['a', '"', '\\', '\n', '\0', '{', 'é', '\u{1f600}'];
        self.some(|maker| awkward[maker.0.usize(..awkward.len())]).into_iter().collect()
    }

    /// Up to two items.
    fn some<T>(&mut self, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.usize(..3)).map(|_| one(self)).collect()
    }

    fn id(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.0.u8(1..)).collect()
    }

    fn value(&mut self) -> AnyValue {
        let value = match self.0.u8(..7) {
            0 => Value::StringValue(self.text()),
            1 => Value::BoolValue(self.0.bool()),
            2 => Value::IntValue([0, -1, i64::MIN, i64::MAX][self.0.usize(..4)]),
            3 => Value::DoubleValue([0.0, -0.5, 1e21, 3.0][self.0.usize(..4)]),
            4 => Value::BytesValue(self.some(|maker| maker.0.u8(..))),
            5 => Value::ArrayValue(ArrayValue { values: self.some(Self::value) }),
            _ => Value::KvlistValue(KeyValueList { values: self.pairs() }),
        };
        AnyValue { value: Some(value) }
    }

    fn pairs(&mut self) -> Vec<KeyValue> {
        self.some(|maker| KeyValue { key: maker.text(), value: Some(maker.value()), ..KeyValue::default() })
    }

    fn span(&mut self) -> Span {
        let event = |maker: &mut Self| span::Event {
            time_unix_nano: maker.0.u64(..),
            name: maker.text(),
            attributes: maker.pairs(),
            dropped_attributes_count: maker.0.u32(..3),
        };
        let link = |maker: &mut Self| span::Link {
            trace_id: maker.id(16),
            span_id: maker.id(8),
            trace_state: maker.text(),
            attributes: maker.pairs(),
            dropped_attributes_count: maker.0.u32(..3),
            flags: maker.0.u32(..),
        };
        Span {
            trace_id: self.id(16),
            span_id: self.id(8),
            trace_state: self.text(),
            parent_span_id: if self.0.bool() { self.id(8) } else { Vec::new() },
            flags: self.0.u32(..),
            name: self.text(),
            kind: self.0.i32(0..6),
            start_time_unix_nano: self.0.u64(..),
            end_time_unix_nano: self.0.u64(..),
            attributes: self.pairs(),
            dropped_attributes_count: self.0.u32(..3),
            events: self.some(event),
            dropped_events_count: self.0.u32(..3),
            links: self.some(link),
            dropped_links_count: self.0.u32(..3),
            status: Some(Status { message: self.text(), code: self.0.i32(1..3) }),
        }
    }

    fn request(&mut self) -> Request {
        let scope = |maker: &mut Self| ScopeSpans {
            scope: Some(InstrumentationScope {
                name: maker.text(),
                version: maker.text(),
                attributes: maker.pairs(),
                dropped_attributes_count: maker.0.u32(1..3),
            }),
            spans: maker.some(Self::span),
            schema_url: maker.text(),
        };
        let entity = |maker: &mut Self| EntityRef {
            schema_url: maker.text(),
            r#type: maker.text(),
            id_keys: maker.some(Self::text),
            description_keys: maker.some(Self::text),
        };
        let resource = |maker: &mut Self| ResourceSpans {
            resource: Some(Resource {
                attributes: maker.pairs(),
                dropped_attributes_count: maker.0.u32(1..3),
                entity_refs: maker.some(entity),
            }),
            scope_spans: maker.some(scope),
            schema_url: maker.text(),
        };
        Request { resource_spans: self.some(resource) }
    }
}

/// Splits a request into one request for each span.
fn unbatched(request: &Request) -> Vec<Request> {
    let mut requests = Vec::new();
    for resource in &request.resource_spans {
        for scope in &resource.scope_spans {
            for span in &scope.spans {
                let scope_spans = vec![ScopeSpans { spans: vec![span.clone()], ..scope.clone() }];
                requests.push(Request {
                    resource_spans: vec![ResourceSpans { scope_spans, ..resource.clone() }],
                });
            }
        }
    }
    requests
}

#[test]
fn a_document_is_its_whole_span_however_that_was_sent() {
    let mut seen = 0;
    for seed in 0..200 {
        let request = Maker(fastrand::Rng::with_seed(seed)).request();
        let json = serde_json::to_vec_pretty(&request).unwrap();
        assert_eq!(Request::decode(&*to_protobuf(&json).unwrap().protobuf).unwrap(), request);
        let (batched, rejected) = documents(&request.encode_to_vec(), Encoding::Protobuf).unwrap();
        assert_eq!((batched.clone(), rejected), documents(&json, Encoding::Json).unwrap());
        assert_eq!(batched.len(), unbatched(&request).len());
        for (document, alone) in batched.iter().zip(unbatched(&request)) {
            assert_eq!(documents(&alone.encode_to_vec(), Encoding::Protobuf).unwrap().0, [document.as_str()]);
            assert_eq!(Request::decode(&*to_protobuf(document.as_bytes()).unwrap().protobuf).unwrap(), alone);
            assert_eq!(
                peaklog_prover::Json::parse(document.as_bytes()).unwrap().canonical() + "\n",
                *document
            );
            seen += 1;
        }
    }
    assert!(seen > 100);
}

/// Whether the reader accepted a span of this request. It panics if a span's document is not strict JSON.
fn is_accepted(request: &[u8], encoding: Encoding) -> bool {
    let Ok((documents, _)) = documents(request, encoding) else { return false };
    for document in &documents {
        peaklog_prover::Json::parse(document.as_bytes()).unwrap();
    }
    !documents.is_empty()
}

#[test]
fn damage_anywhere_gives_an_error_or_sound_documents() {
    let mut maker = Maker(fastrand::Rng::with_seed(1));
    let mut requests = std::iter::repeat_with(|| maker.request());
    let request = requests.find(|request| unbatched(request).len() == 1).unwrap();
    let encoded = [
        (request.encode_to_vec(), Encoding::Protobuf),
        (serde_json::to_vec(&request).unwrap(), Encoding::Json),
    ];
    for (bytes, encoding) in encoded {
        assert!(is_accepted(&bytes, encoding));
        let mut accepted = 0;
        for at in 1..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] = maker.0.u8(..);
            accepted += usize::from(is_accepted(&damaged, encoding));

            // A request that was cut short is read only if the cut falls between two resources.
            let cut = &bytes[..at];
            let is_a_request = encoding == Encoding::Protobuf && Request::decode(cut).is_ok();
            assert_eq!(documents(cut, encoding).is_ok(), is_a_request, "cut at {at}");
        }
        // Damage inside a value leaves the span readable, and damage to its framing does not.
        assert!(accepted > bytes.len() / 10, "{accepted} of {}", bytes.len());
        assert!(accepted < bytes.len() - 10, "{accepted} of {}", bytes.len());
    }
}

/// A request in JSON whose one span has one attribute with this value.
fn with_value(value: &str) -> String {
    let ids = r#""traceId":"0102030405060708090A0B0C0D0E0F10","spanId":"0102030405060708""#;
    let span = format!(
        r#"{{{ids},"status":{{}},"later":[{{}}],"name":null,"attributes":[{{"key":"k","value":{value}}}]}}"#
    );
    format!(r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{span}]}}]}}]}}"#)
}

/// Stored events commit to these bytes, so the expected values must never change.
#[test]
fn odd_values_have_one_spelling_each() {
    let cases = [
        (r#"{"intValue":9007199254740993}"#, r#"{"intValue":"9007199254740993"}"#),
        (r#"{"intValue":"1e3"}"#, r#"{"intValue":"1000"}"#),
        (r#"{"intValue":1e21}"#, r#"{"doubleValue":1e+21}"#),
        (r#"{"doubleValue":"NaN"}"#, r#"{"doubleValue":"NaN"}"#),
        (r#"{"doubleValue":-1e999}"#, r#"{"doubleValue":"-Infinity"}"#),
        (r#"{"doubleValue":"2.50"}"#, r#"{"doubleValue":2.5}"#),
        (r#"{"stringValue":"a\ud83d"}"#, r#"{"stringValue":{"base64":"Ye2gvQ=="}}"#),
        (r#"{"stringValue":"\u00e9\/\u001f"}"#, r#"{"stringValue":"é/\u001f"}"#),
        (r#"{"bytesValue":"-_8"}"#, r#"{"bytesValue":"+/8="}"#),
        (r#"{"later":1,"boolValue":false}"#, r#"{"boolValue":false}"#),
        (r#"{"arrayValue":{"values":[]}}"#, r#"{"arrayValue":{}}"#),
    ];
    for (sent, committed) in cases {
        let ids = r#""spanId":"0102030405060708","traceId":"0102030405060708090a0b0c0d0e0f10""#;
        let span = format!(r#"{{"attributes":[{{"key":"k","value":{committed}}}],{ids}}}"#);
        let expected = format!("{{\"resourceSpans\":[{{\"scopeSpans\":[{{\"spans\":[{span}]}}]}}]}}\n");
        assert_eq!(documents(with_value(sent).as_bytes(), Encoding::Json).unwrap().0, [expected]);
    }
}

#[test]
fn values_nest_up_to_the_limit() {
    let nested = |levels| {
        let open = r#"{"kvlistValue":{"values":[{"key":"k","value":"#.repeat(levels);
        let request = with_value(&format!(r#"{open}{{"intValue":1}}{}"#, "}]}}".repeat(levels)));
        documents(request.as_bytes(), Encoding::Json).unwrap()
    };
    assert_eq!(nested(200).0.len(), 1);
    for levels in [202, 50_000] {
        assert!(nested(levels).1.reason.unwrap().contains("nested deeper"));
    }
    let framed = |field: u8, inner: Vec<u8>| {
        let mut outer = vec![field << 3 | 2];
        prost::encoding::encode_varint(inner.len() as u64, &mut outer);
        [outer, inner].concat()
    };
    // From the inside out: 2,000 arrays, then an attribute, a span, a scope and a resource.
    let fields = [1, 5].repeat(2000).into_iter().chain([2, 9, 2, 2, 1]);
    let request = fields.fold(Vec::new(), |inner, field| framed(field, inner));
    let (_, rejected) = documents(&request, Encoding::Protobuf).unwrap();
    assert!(rejected.reason.unwrap().contains("nested deeper"));
}

#[test]
fn small_requests_cannot_ask_for_much_work() {
    let refusal = |request: &[u8], encoding| documents(request, encoding).unwrap_err().kind;
    assert_eq!(refusal(&[0x0a, 0].repeat(1 << 20), Encoding::Protobuf), ErrorKind::TooLarge);
    let empty_spans =
        format!(r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{}{{}}]}}]}}]}}"#, "{},".repeat(60_000));
    assert_eq!(refusal(empty_spans.as_bytes(), Encoding::Json), ErrorKind::TooLarge);
    let scope_spans = vec![ScopeSpans { spans: vec![Span::default(); 3000], ..ScopeSpans::default() }];
    let resource = ResourceSpans { schema_url: "x".repeat(200_000), scope_spans, resource: None };
    let request = Request { resource_spans: vec![resource] }.encode_to_vec();
    assert_eq!(refusal(&request, Encoding::Protobuf), ErrorKind::TooLarge);
}
