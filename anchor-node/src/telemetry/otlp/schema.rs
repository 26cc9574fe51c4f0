//! The messages of a trace export (opentelemetry-proto, `trace/v1`), as one table for both encodings.
//! Fields are sorted by name, which is their order in a span's document.

/// A kind of message.
pub struct Shape {
    pub fields: &'static [Field],
    pub role: Role,
}

#[derive(PartialEq)]
pub enum Role {
    Plain,
    /// One of its fields is set, so that even a zero there says something.
    Choice,
    /// If it is unreadable, the rest of the request still counts.
    Part,
}

/// A field's JSON name, its protobuf number and its type.
pub struct Field(pub &'static str, pub u32, pub Type);

pub enum Type {
    Text,
    Texts,
    /// Bytes, which JSON spells in hex.
    Id,
    /// Bytes, which JSON spells in base64.
    Bytes,
    Bool,
    /// `uint32`, or an enum.
    Count,
    /// `fixed32`
    Flags,
    /// `fixed64`
    Time,
    /// `int64`
    Int,
    Double,
    One(&'static Shape),
    Many(&'static Shape),
}

use Type::*;

/// The numbers of the fields that are read one by one.
pub mod number {
    /// Of a request, its resources; of an array or a list of pairs, its items.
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
    pub const PAIRS: u32 = 6;
}

use number::*;

/// The most messages inside one another. A level of an attribute's value takes two or three.
pub const MAX_DEPTH: usize = 3 * MAX_VALUE_DEPTH + 8;
pub const MAX_VALUE_DEPTH: usize = 200;

pub static REQUEST: Shape =
    Shape { role: Role::Plain, fields: &[Field("resourceSpans", ITEMS, Many(&RESOURCE_GROUP))] };

pub static RESOURCE_GROUP: Shape = Shape {
    role: Role::Plain,
    fields: &[
        Field("resource", RESOURCE, One(&RESOURCE_ITSELF)),
        Field("schemaUrl", 3, Text),
        Field("scopeSpans", SCOPE_SPANS, Many(&SCOPE_GROUP)),
    ],
};

pub static SCOPE_GROUP: Shape = Shape {
    role: Role::Plain,
    fields: &[
        Field("schemaUrl", 3, Text),
        Field("scope", 1, One(&SCOPE)),
        Field("spans", SPANS, Many(&SPAN)),
    ],
};

static RESOURCE_ITSELF: Shape = Shape {
    role: Role::Part,
    fields: &[
        Field("attributes", RESOURCE_ATTRIBUTES, Many(&PAIR)),
        Field("droppedAttributesCount", 2, Count),
        Field("entityRefs", 3, Many(&ENTITY)),
    ],
};

static ENTITY: Shape = Shape {
    role: Role::Plain,
    fields: &[
        Field("descriptionKeys", 4, Texts),
        Field("idKeys", 3, Texts),
        Field("schemaUrl", 1, Text),
        Field("type", 2, Text),
    ],
};

static SCOPE: Shape = Shape {
    role: Role::Part,
    fields: &[
        Field("attributes", 3, Many(&PAIR)),
        Field("droppedAttributesCount", 4, Count),
        Field("name", 1, Text),
        Field("version", 2, Text),
    ],
};

pub static SPAN: Shape = Shape {
    role: Role::Part,
    fields: &[
        Field("attributes", SPAN_ATTRIBUTES, Many(&PAIR)),
        Field("droppedAttributesCount", 10, Count),
        Field("droppedEventsCount", 12, Count),
        Field("droppedLinksCount", 14, Count),
        Field("endTimeUnixNano", END, Time),
        Field("events", 11, Many(&EVENT)),
        Field("flags", 16, Flags),
        Field("kind", 6, Count),
        Field("links", 13, Many(&LINK)),
        Field("name", 5, Text),
        Field("parentSpanId", PARENT_SPAN_ID, Id),
        Field("spanId", SPAN_ID, Id),
        Field("startTimeUnixNano", START, Time),
        Field("status", STATUS, One(&SPAN_STATUS)),
        Field("traceId", TRACE_ID, Id),
        Field("traceState", 3, Text),
    ],
};

static EVENT: Shape = Shape {
    role: Role::Plain,
    fields: &[
        Field("attributes", 3, Many(&PAIR)),
        Field("droppedAttributesCount", 4, Count),
        Field("name", 2, Text),
        Field("timeUnixNano", 1, Time),
    ],
};

static LINK: Shape = Shape {
    role: Role::Plain,
    fields: &[
        Field("attributes", 4, Many(&PAIR)),
        Field("droppedAttributesCount", 5, Count),
        Field("flags", 6, Flags),
        Field("spanId", SPAN_ID, Id),
        Field("traceId", TRACE_ID, Id),
        Field("traceState", 3, Text),
    ],
};

static SPAN_STATUS: Shape =
    Shape { role: Role::Plain, fields: &[Field("code", STATUS_CODE, Count), Field("message", 2, Text)] };

static PAIR: Shape =
    Shape { role: Role::Plain, fields: &[Field("key", KEY, Text), Field("value", VALUE, One(&ANY_VALUE))] };

static ANY_VALUE: Shape = Shape {
    role: Role::Choice,
    fields: &[
        Field("arrayValue", ARRAY, One(&ARRAY_VALUE)),
        Field("boolValue", 2, Bool),
        Field("bytesValue", 7, Bytes),
        Field("doubleValue", DOUBLE, Double),
        Field("intValue", INT, Int),
        Field("kvlistValue", PAIRS, One(&PAIRS_VALUE)),
        Field("stringValue", STRING, Text),
    ],
};

static ARRAY_VALUE: Shape = Shape { role: Role::Plain, fields: &[Field("values", ITEMS, Many(&ANY_VALUE))] };
static PAIRS_VALUE: Shape = Shape { role: Role::Plain, fields: &[Field("values", ITEMS, Many(&PAIR))] };
