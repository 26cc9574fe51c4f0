//! The flags that set a token's or a tenant's quota.

use clap::Args;
use peaklog_node::{
    Result,
    config::{Quota, Rate},
};
use serde_json::json;

use crate::output::Output;

/// A rate, or none for no limit.
#[derive(Clone, Copy)]
struct Limit(Option<Rate>);

fn limit(text: &str, parse: fn(&str) -> Result<Rate>) -> Result<Limit> {
    if text.eq_ignore_ascii_case("none") { Ok(Limit(None)) } else { parse(text).map(Some).map(Limit) }
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct QuotaArgs {
    /// How many requests it may make, as in 600/m, or none for no limit
    #[arg(long, value_name = "RATE", value_parser = |text: &str| limit(text, Rate::of_requests))]
    requests: Option<Limit>,
    /// How many bytes it may send, as in 1GiB/d, or none for no limit
    #[arg(long, value_name = "RATE", value_parser = |text: &str| limit(text, Rate::of_bytes))]
    bytes: Option<Limit>,
}

impl QuotaArgs {
    /// Sets the limits that were given, and leaves any other as it is.
    pub fn apply_to(self, quota: &mut Quota) {
        quota.requests = self.requests.map_or(quota.requests, |limit| limit.0);
        quota.bytes = self.bytes.map_or(quota.bytes, |limit| limit.0);
    }
}

/// Reports the quota that the token or tenant `name` has now.
pub fn show(out: Output, holder: &str, name: &str, quota: Quota) {
    if quota.is_unlimited() {
        out.say(format_args!("the {holder} {name} has no quota"));
    } else {
        out.say(format_args!("the {holder} {name} has a quota of {quota}"));
    }
    out.json(&json!({"name": name, "quota": quota}));
}
