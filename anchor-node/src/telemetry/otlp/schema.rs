//! The messages of a trace export (opentelemetry-proto, `trace/v1`), as one table for both encodings.
//!
//! The fields of each message are sorted by name, which is their order in a span's document.

use FieldType::*;
use number::*;

/// The most levels of arrays and maps in an attribute's value.
pub const MAX_VALUE_DEPTH: usize = 200;
/// The most messages inside one another. Each level of an attribute's value takes two or three.
pub const MAX_DEPTH: usize = 3 * MAX_VALUE_DEPTH + 8;

/// A type of protobuf message.
pub struct MessageType {
    pub fields: &'static [Field],
    pub role: Role,
}

/// What sets a type of message apart when it is read or written.
#[derive(PartialEq)]
pub enum Role {
    Plain,
    /// Exactly one of its fields is set, so a field that is zero or empty must still be written.
    OneOf,
    /// If it cannot be read, only the spans that depend on it are rejected, and not the whole request.
    Isolated,
}

/// A field of a message.
pub struct Field {
    /// Its name in JSON.
    pub name: &'static str,
    /// Its number in protobuf.
    pub number: u32,
    pub kind: FieldType,
}

const fn field(name: &'static str, number: u32, kind: FieldType) -> Field {
    Field { name, number, kind }
}

/// The types of field that OTLP uses.
pub enum FieldType {
    Text,
    TextList,
    /// Bytes that JSON writes in hex.
    Id,
    /// Bytes that JSON writes in base64.
    Bytes,
    Bool,
    /// A `uint32` or an enum.
    Uint32,
    Fixed32,
    Fixed64,
    Int64,
    Double,
    /// A nested message.
    Nested(&'static MessageType),
    /// A list of nested messages.
    List(&'static MessageType),
}

/// The numbers of the fields that code reads directly, and not only through the table.
pub mod number {
    /// The resource groups of a request, the items of an array, or the members of a map.
    pub const ITEMS: u32 = 1;
    pub const RESOURCE: u32 = 1;
    pub const RESOURCE_ATTRIBUTES: u32 = 1;
    pub const SCOPE_SPANS: u32 = 2;
    pub const SPANS: u32 = 2;

    pub const TRACE_ID: u32 = 1;
    pub const SPAN_ID: u32 = 2;
    pub const PARENT_SPAN_ID: u32 = 4;
    pub const START: u32 = 7;
    pub const END: u32 = 8;
    pub const SPAN_ATTRIBUTES: u32 = 9;
    pub const STATUS: u32 = 15;
    pub const STATUS_CODE: u32 = 3;

    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const STRING: u32 = 1;
    pub const INT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const ARRAY: u32 = 5;
    pub const MAP: u32 = 6;
}

pub static REQUEST: MessageType =
    MessageType { role: Role::Plain, fields: &[field("resourceSpans", ITEMS, List(&RESOURCE_GROUP))] };

/// A resource with its spans.
pub static RESOURCE_GROUP: MessageType = MessageType {
    role: Role::Plain,
    fields: &[
        field("resource", RESOURCE, Nested(&RESOURCE_MESSAGE)),
        field("schemaUrl", 3, Text),
        field("scopeSpans", SCOPE_SPANS, List(&SCOPE_GROUP)),
    ],
};

/// An instrumentation scope with its spans.
pub static SCOPE_GROUP: MessageType = MessageType {
    role: Role::Plain,
    fields: &[
        field("schemaUrl", 3, Text),
        field("scope", 1, Nested(&SCOPE)),
        field("spans", SPANS, List(&SPAN)),
    ],
};

static RESOURCE_MESSAGE: MessageType = MessageType {
    role: Role::Isolated,
    fields: &[
        field("attributes", RESOURCE_ATTRIBUTES, List(&KEY_VALUE)),
        field("droppedAttributesCount", 2, Uint32),
        field("entityRefs", 3, List(&ENTITY)),
    ],
};

static ENTITY: MessageType = MessageType {
    role: Role::Plain,
    fields: &[
        field("descriptionKeys", 4, TextList),
        field("idKeys", 3, TextList),
        field("schemaUrl", 1, Text),
        field("type", 2, Text),
    ],
};

static SCOPE: MessageType = MessageType {
    role: Role::Isolated,
    fields: &[
        field("attributes", 3, List(&KEY_VALUE)),
        field("droppedAttributesCount", 4, Uint32),
        field("name", 1, Text),
        field("version", 2, Text),
    ],
};

pub static SPAN: MessageType = MessageType {
    role: Role::Isolated,
    fields: &[
        field("attributes", SPAN_ATTRIBUTES, List(&KEY_VALUE)),
        field("droppedAttributesCount", 10, Uint32),
        field("droppedEventsCount", 12, Uint32),
        field("droppedLinksCount", 14, Uint32),
        field("endTimeUnixNano", END, Fixed64),
        field("events", 11, List(&EVENT)),
        field("flags", 16, Fixed32),
        field("kind", 6, Uint32),
        field("links", 13, List(&LINK)),
        field("name", 5, Text),
        field("parentSpanId", PARENT_SPAN_ID, Id),
        field("spanId", SPAN_ID, Id),
        field("startTimeUnixNano", START, Fixed64),
        field("status", STATUS, Nested(&SPAN_STATUS)),
        field("traceId", TRACE_ID, Id),
        field("traceState", 3, Text),
    ],
};

static EVENT: MessageType = MessageType {
    role: Role::Plain,
    fields: &[
        field("attributes", 3, List(&KEY_VALUE)),
        field("droppedAttributesCount", 4, Uint32),
        field("name", 2, Text),
        field("timeUnixNano", 1, Fixed64),
    ],
};

static LINK: MessageType = MessageType {
    role: Role::Plain,
    fields: &[
        field("attributes", 4, List(&KEY_VALUE)),
        field("droppedAttributesCount", 5, Uint32),
        field("flags", 6, Fixed32),
        field("spanId", SPAN_ID, Id),
        field("traceId", TRACE_ID, Id),
        field("traceState", 3, Text),
    ],
};

static SPAN_STATUS: MessageType = MessageType {
    role: Role::Plain,
    fields: &[field("code", STATUS_CODE, Uint32), field("message", 2, Text)],
};

static KEY_VALUE: MessageType = MessageType {
    role: Role::Plain,
    fields: &[field("key", KEY, Text), field("value", VALUE, Nested(&ANY_VALUE))],
};

static ANY_VALUE: MessageType = MessageType {
    role: Role::OneOf,
    fields: &[
        field("arrayValue", ARRAY, Nested(&ARRAY_VALUE)),
        field("boolValue", 2, Bool),
        field("bytesValue", 7, Bytes),
        field("doubleValue", DOUBLE, Double),
        field("intValue", INT, Int64),
        field("kvlistValue", MAP, Nested(&MAP_VALUE)),
        field("stringValue", STRING, Text),
    ],
};

static ARRAY_VALUE: MessageType =
    MessageType { role: Role::Plain, fields: &[field("values", ITEMS, List(&ANY_VALUE))] };
static MAP_VALUE: MessageType =
    MessageType { role: Role::Plain, fields: &[field("values", ITEMS, List(&KEY_VALUE))] };
