//! Finds the end user that a span or a log record names.
//!
//! The name may be an e-mail address, so it is never stored. `recorder::end_user` commits to it instead.

use super::{attributes::Attributes, value::Value};

/// A longer value is not a name that anyone would ask by.
const MAX_NAME_BYTES: usize = 1024;

const KEYS: [&str; 13] = [
    "user.id",
    "user.email",
    "user.name",
    "enduser.id",
    "enduser.pseudo.id",
    "gen_ai.user",
    "gen_ai.request.user",
    "llm.user",
    "langfuse.user.id",
    "langsmith.metadata.user_id",
    "traceloop.association.properties.user_id",
    "ai.telemetry.metadata.userId",
    "ai.telemetry.metadata.user_id",
];

/// Attributes that hold a JSON object of the application's own values, and the members that name the user.
const METADATA_KEYS: [&str; 2] = ["metadata", "langfuse.observation.metadata"];
const METADATA_MEMBERS: [&str; 3] = ["user_id", "userId", "langfuse_user_id"];

/// Every name that these attributes give for the end user, such as an id and an e-mail address.
pub(super) fn end_users(attributes: &Attributes) -> Vec<String> {
    let direct = KEYS.iter().filter_map(|key| attributes.get(key)).map(Value::Protobuf);
    let metadata = METADATA_KEYS.iter().filter_map(|key| attributes.value(key));
    let in_metadata = metadata.flat_map(|metadata| metadata.pick(METADATA_MEMBERS)).flatten();
    let ids = direct.chain(in_metadata).filter_map(Value::id);
    let ids = ids.filter(|id| (1..=MAX_NAME_BYTES).contains(&id.len()));
    ids.filter_map(|id| String::from_utf8(id.into_owned()).ok()).collect()
}
