//! Health, readiness, status and metrics.

use std::sync::atomic::AtomicU64;

use axum::{
    Extension, Json,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Routes,
    auth::{AnyToken, Caller},
    problem::Problem,
};
use crate::{
    Log, Result,
    anchoring::{ChainStatus, Status, member::HubStatus},
    config::Wei,
    maintenance::Readiness,
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn open() -> Routes {
    Routes::new().routes(routes!(health)).routes(routes!(ready))
}

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(status)).routes(routes!(metrics))
}

#[derive(Serialize, ToSchema)]
struct Health {
    healthy: bool,
    /// The code of each alarm. `/v1/status` says more.
    alarms: Vec<String>,
}

/// Whether the log needs someone. Recording goes on under every alarm but `log_behind`, so a load balancer asks `/v1/ready`.
#[utoipa::path(get, path = "/v1/health",
    responses((status = OK, body = Health), (status = SERVICE_UNAVAILABLE, body = Health)))]
async fn health(State(log): State<Log>) -> (StatusCode, Json<Health>) {
    let alarms: Vec<String> = match log.status_without_totals().await {
        Ok(status) => {
            let of_chains = status.chains.into_iter().flat_map(|chain| chain.alarms);
            let of_hubs = status.hubs.into_iter().flat_map(|hub| hub.alarms);
            status
                .alarms
                .into_iter()
                .chain(of_chains)
                .chain(of_hubs)
                .map(|alarm| alarm.code.to_string())
                .collect()
        }
        Err(error) => vec![error.code.into()],
    };
    let code = if alarms.is_empty() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (code, Json(Health { healthy: alarms.is_empty(), alarms }))
}

#[derive(Serialize, ToSchema)]
struct Ready {
    ready: bool,
    /// The code of the error that a record would meet.
    code: Option<String>,
}

/// Whether this node can record: its store takes a write, and it can sign. An answer is reused for a second.
#[utoipa::path(get, path = "/v1/ready",
    responses((status = OK, body = Ready), (status = SERVICE_UNAVAILABLE, body = Ready)))]
async fn ready(
    Extension(readiness): Extension<Readiness>,
    State(log): State<Log>,
) -> (StatusCode, Json<Ready>) {
    match readiness.check(log).await {
        Ok(()) => (StatusCode::OK, Json(Ready { ready: true, code: None })),
        // Anyone may ask, so the message, which can name a path, is left out.
        Err(error) => {
            (StatusCode::SERVICE_UNAVAILABLE, Json(Ready { ready: false, code: Some(error.code.into()) }))
        }
    }
}

/// The log's size, and for each chain its lag, money and alarms.
#[utoipa::path(get, path = "/v1/status", security(("token" = ["write"]), ("token" = ["read"]), ("token" = ["audit"])),
    responses((status = OK, description = "As `peaklog status --json`", body = Object), (status = "default", body = Problem)))]
async fn status(
    Extension(caller): Extension<Caller>,
    _: AnyToken,
    State(log): State<Log>,
) -> Result<Json<Status>> {
    let mut status = log.status_with_retention().await?;
    if let Some(next) = status.retention.as_mut().and_then(|retention| retention.next.as_mut()) {
        next.run.take_if(|_| !caller.may_know_runs());
    }
    Ok(Json(status))
}

/// The same figures, for Prometheus.
#[utoipa::path(get, path = "/metrics", security(("token" = ["write"]), ("token" = ["read"]), ("token" = ["audit"])),
    responses((status = OK, body = String, content_type = "application/openmetrics-text"), (status = "default", body = Problem)))]
async fn metrics(_: AnyToken, State(log): State<Log>) -> Result<impl IntoResponse> {
    let mut page = String::new();
    let status = log.status_with_retention().await?;
    text::encode(&mut page, &registry(&status)).expect("a String takes all that is written");
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], page))
}

/// Chain names and codes have no character that a label would need to escape.
type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;
type Reading = fn(&ChainStatus) -> Option<f64>;

fn ether(wei: Wei) -> f64 {
    wei.0 as f64 / 1e18
}

/// The gauges that each chain has: a name, a help text, and how to read the value.
const PER_CHAIN: &[(&str, &str, Reading)] = &[
    ("anchored_size", "Size of the latest anchor", |chain| Some(chain.anchored_size as f64)),
    ("final_size", "Size of the latest final anchor", |chain| Some(chain.final_size as f64)),
    ("waiting_entries", "Entries that no anchor covers", |chain| Some(chain.waiting_entries as f64)),
    ("waiting_events", "Events that no capsule covers", |chain| Some(chain.waiting_events as f64)),
    ("lag_seconds", "Age of the oldest record without an anchor", |chain| Some(chain.lag_seconds as f64)),
    ("finality_lag_seconds", "Age of the oldest anchor that is not final", |chain| {
        Some(chain.finality_lag_seconds as f64)
    }),
    ("checked_timestamp_seconds", "When the chain was last read", |chain| Some(chain.checked_at? as f64)),
    ("pending_attempts", "Signed transactions that are not mined", |chain| {
        Some(chain.pending.iter().map(|pending| pending.attempts.len() as f64).fold(0.0, |sum, n| sum + n))
    }),
    ("balance_ether", "The writer's balance", |chain| chain.balance_wei.map(ether)),
    ("anchors_left", "Anchors that the balance still buys", |chain| Some(chain.anchors_left? as f64)),
    ("budget_used_ether", "Taken from the budget in the last 24 hours", |chain| {
        Some(ether(chain.budget_used_wei))
    }),
    ("daily_budget_ether", "The budget for any 24 hours", |chain| Some(ether(chain.daily_budget_wei))),
    ("spent_ether", "All that was paid, which a reorg can lower", |chain| Some(ether(chain.spent_wei))),
];

type HubReading = fn(&HubStatus) -> Option<u64>;

/// As [`PER_CHAIN`], for each hub that the log is a member of.
const PER_HUB: &[(&str, &str, HubReading)] = &[
    ("hub_sent_size", "Size of the last head that the hub has", |hub| Some(hub.sent_size)),
    ("hub_final_size", "Size of the last head under a final anchor of the hub", |hub| Some(hub.final_size)),
    ("hub_waiting_entries", "Entries that no such head covers", |hub| Some(hub.waiting_entries)),
    ("hub_lag_seconds", "Age of the oldest record that no such head covers", |hub| Some(hub.lag_seconds)),
    ("hub_checked_timestamp_seconds", "When the hub last answered", |hub| hub.checked_at),
];

fn registry(status: &Status) -> Registry {
    let mut registry = Registry::with_prefix("peaklog");
    let label = |chain: &ChainStatus| vec![("chain", chain.name.clone())];
    let entries = Counter::<u64>::default();
    entries.inc_by(status.size);
    registry.register("entries", "Entries in the log", entries);
    registry.register("healthy", "1 unless there is an alarm", ConstGauge::new(i64::from(status.healthy)));
    if let Some(served) = status.as_hub {
        registry.register(
            "members",
            "Logs with a member's token at this hub",
            ConstGauge::new(served.members),
        );
        registry.register("tenants", "Enabled tenants of this hub", ConstGauge::new(served.tenants));
    }
    if let Some(retention) = &status.retention {
        registry.register("holds", "Legal holds in force", ConstGauge::new(retention.holds));
        if let Some(next) = &retention.next {
            let help = "When the next run's salts fall due";
            registry.register("retention_next_timestamp_seconds", help, ConstGauge::new(next.at));
        }
    }
    for (name, help, read) in PER_CHAIN {
        let gauges = Gauges::default();
        for (chain, value) in status.chains.iter().filter_map(|chain| Some((chain, read(chain)?))) {
            gauges.get_or_create(&label(chain)).set(value);
        }
        registry.register(*name, *help, gauges);
    }
    let hub_label = |hub: &HubStatus| vec![("hub", hub.name.clone())];
    for (name, help, read) in PER_HUB.iter().filter(|_| !status.hubs.is_empty()) {
        let gauges = Gauges::default();
        for (hub, value) in status.hubs.iter().filter_map(|hub| Some((hub, read(hub)?))) {
            gauges.get_or_create(&hub_label(hub)).set(value as f64);
        }
        registry.register(*name, *help, gauges);
    }
    let alarms = Gauges::default();
    let warnings = Gauges::default();
    let of_chains = status.chains.iter().map(|chain| (label(chain), &chain.alarms, &chain.warnings));
    let of_hubs = status.hubs.iter().map(|hub| (hub_label(hub), &hub.alarms, &hub.warnings));
    for (label, its_alarms, its_warnings) in of_chains.chain(of_hubs) {
        for (gauges, raised) in [(&alarms, its_alarms), (&warnings, its_warnings)] {
            for alarm in raised {
                gauges
                    .get_or_create(&[label.clone(), vec![("code", alarm.code.to_string())]].concat())
                    .set(1.0);
            }
        }
    }
    for alarm in &status.alarms {
        alarms.get_or_create(&vec![("code", alarm.code.to_string())]).set(1.0);
    }
    registry.register("alarm", "1 for each alarm that is raised", alarms);
    registry.register("warning", "1 for each warning that is raised", warnings);
    registry
}
