//! The messages of an export of traces or logs (opentelemetry-proto), as one table for both encodings.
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
    /// Bytes that OTLP's JSON writes in hex, and protobuf's own JSON in base64.
    Id,
    /// Bytes that JSON writes in base64.
    Bytes,
    Bool,
    Uint32,
    /// An enum, with the names of its values from zero on. Protobuf's own JSON writes the name.
    Enum(&'static [&'static str]),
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
    pub const SCOPE_OF_GROUP: u32 = 1;
    pub const SCOPE_NAME: u32 = 1;
    pub const SPANS: u32 = 2;

    pub const TRACE_ID: u32 = 1;
    pub const SPAN_ID: u32 = 2;
    pub const PARENT_SPAN_ID: u32 = 4;
    pub const SPAN_NAME: u32 = 5;
    pub const START: u32 = 7;
    pub const END: u32 = 8;
    pub const SPAN_ATTRIBUTES: u32 = 9;
    pub const SPAN_EVENTS: u32 = 11;
    pub const STATUS: u32 = 15;
    pub const STATUS_MESSAGE: u32 = 2;
    pub const STATUS_CODE: u32 = 3;

    pub const EVENT_TIME: u32 = 1;
    pub const EVENT_NAME: u32 = 2;
    pub const EVENT_ATTRIBUTES: u32 = 3;

    pub const LOG_TIME: u32 = 1;
    pub const LOG_BODY: u32 = 5;
    pub const LOG_ATTRIBUTES: u32 = 6;
    pub const LOG_TRACE_ID: u32 = 9;
    pub const LOG_SPAN_ID: u32 = 10;
    pub const LOG_OBSERVED_TIME: u32 = 11;
    pub const LOG_EVENT_NAME: u32 = 12;

    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const STRING: u32 = 1;
    pub const BOOL: u32 = 2;
    pub const INT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const ARRAY: u32 = 5;
    pub const MAP: u32 = 6;
    pub const BYTES: u32 = 7;
}

const SPAN_KINDS: &[&str] = &[
    "SPAN_KIND_UNSPECIFIED",
    "SPAN_KIND_INTERNAL",
    "SPAN_KIND_SERVER",
    "SPAN_KIND_CLIENT",
    "SPAN_KIND_PRODUCER",
    "SPAN_KIND_CONSUMER",
];
const STATUS_CODES: &[&str] = &["STATUS_CODE_UNSET", "STATUS_CODE_OK", "STATUS_CODE_ERROR"];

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
        field("scope", SCOPE_OF_GROUP, Nested(&SCOPE)),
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
        field("name", SCOPE_NAME, Text),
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
        field("events", SPAN_EVENTS, List(&EVENT)),
        field("flags", 16, Fixed32),
        field("kind", 6, Enum(SPAN_KINDS)),
        field("links", 13, List(&LINK)),
        field("name", SPAN_NAME, Text),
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
        field("name", EVENT_NAME, Text),
        field("timeUnixNano", EVENT_TIME, Fixed64),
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
    fields: &[field("code", STATUS_CODE, Enum(STATUS_CODES)), field("message", STATUS_MESSAGE, Text)],
};

/// A request of log records. Its messages list only the fields that are used, since they have no documents.
pub static LOGS_REQUEST: MessageType =
    MessageType { role: Role::Plain, fields: &[field("resourceLogs", ITEMS, List(&LOGS_RESOURCE_GROUP))] };

static LOGS_RESOURCE_GROUP: MessageType = MessageType {
    role: Role::Plain,
    fields: &[
        field("resource", RESOURCE, Nested(&RESOURCE_MESSAGE)),
        field("scopeLogs", SCOPE_SPANS, List(&LOGS_SCOPE_GROUP)),
    ],
};

static LOGS_SCOPE_GROUP: MessageType =
    MessageType { role: Role::Plain, fields: &[field("logRecords", SPANS, List(&LOG_RECORD))] };

static LOG_RECORD: MessageType = MessageType {
    role: Role::Isolated,
    fields: &[
        field("attributes", LOG_ATTRIBUTES, List(&KEY_VALUE)),
        field("body", LOG_BODY, Nested(&ANY_VALUE)),
        field("eventName", LOG_EVENT_NAME, Text),
        field("observedTimeUnixNano", LOG_OBSERVED_TIME, Fixed64),
        field("spanId", LOG_SPAN_ID, Id),
        field("timeUnixNano", LOG_TIME, Fixed64),
        field("traceId", LOG_TRACE_ID, Id),
    ],
};

static KEY_VALUE: MessageType = MessageType {
    role: Role::Plain,
    fields: &[field("key", KEY, Text), field("value", VALUE, Nested(&ANY_VALUE))],
};

static ANY_VALUE: MessageType = MessageType {
    role: Role::OneOf,
    fields: &[
        field("arrayValue", ARRAY, Nested(&ARRAY_VALUE)),
        field("boolValue", BOOL, Bool),
        field("bytesValue", BYTES, Bytes),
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
