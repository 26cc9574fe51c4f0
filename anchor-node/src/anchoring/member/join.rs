//! Joining a hub and leaving it. Both change only the log's settings.

use peaklog_prover::{Hash, member_log_id};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;

use super::{
    HubLink, HubStatus, Membership, Sending,
    link::{HttpLink, parse_url},
    membership::{MAX_GENERATION, TIMEOUT, check_name},
    refresh,
    step::{hub_interval, is_ours},
};
use crate::{
    Error, ErrorKind, Log, Observer, Result, Settings,
    anchoring::ChainAccess,
    config::units::TimeSpan,
    log::{
        heads::{HubChain, ViasReply, ViasRequest},
        settings::{RPC_FILE, Setting, SettingsChange, TOKEN_FILE},
    },
    store::{Db, anchoring::MemberState},
};

/// Choices for [`join`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Join {
    /// The hub's address.
    pub url: String,
    /// The member's token there. Without it, the one that is saved for this very address is used.
    pub token: Option<SecretString>,
    /// The hub's name in the settings.
    pub name: Option<String>,
    /// The origin that the hub must have.
    pub origin: Option<Hash>,
    /// RPCs to save, by which every anchor of the hub is confirmed before it is handed out.
    pub rpc_urls: Vec<SecretString>,
    /// Whether to start over, as the generation after the latest.
    pub next_generation: bool,
}

/// A membership that was saved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Joined {
    /// The hub's name in the settings.
    pub name: String,
    /// Its address.
    pub url: String,
    /// Its origin.
    pub hub: Hash,
    /// The member's generation there.
    pub generation: u64,
    /// Each chain of the hub by its id, with the member's log id there.
    pub logs: Vec<JoinedLog>,
    /// Whether the token travels unencrypted to another machine.
    #[serde(skip)]
    pub is_unencrypted: bool,
}

/// The member's place on one chain of its hub.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JoinedLog {
    /// The chain.
    pub chain_id: u64,
    /// The member's log id, which is the one to pin.
    pub log_id: Hash,
}

/// A hub that was left.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Left {
    /// Its name in the settings.
    pub name: String,
    /// Its origin.
    pub hub: Hash,
    /// Entries that none of its anchors covers.
    pub waiting_entries: u64,
    /// Whether the log still has a hub or a chain.
    pub is_still_anchored: bool,
}

fn usage(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Error {
    ErrorKind::Usage.error(code, message).hint(hint)
}

/// Makes the log a member of a hub. Joining a hub again saves its new address or token, and clears the alarm
/// for anything that it did. Going on as a later generation is a way out for a log that was behind an earlier
/// one. Nothing is sent but a question.
pub async fn join(log: &Log, options: &Join) -> Result<Joined> {
    if log.store.read(Db::is_mirror).await? {
        return Err(usage("usage", "a mirror cannot join a hub", "join with the log that it copies"));
    }
    if log.is_hub().await? {
        return Err(usage("usage", "this log is a hub, and hubs do not nest", "peaklog deploy --broadcast"));
    }
    let url = parse_url(&options.url)?;
    let all = Membership::all(log)?;
    let at_that_url = all.iter().find(|membership| is_at(membership, &url));
    let token = token_for(log, options, at_that_url)?;
    let link = HttpLink::new(&options.url, &token, TIMEOUT)?;

    let first = ask(log, &link, 0).await?;
    check_hub(log, &first, options, at_that_url)?;
    let known = all.iter().find(|membership| membership.hub() == first.hub);
    let name = choose_name(log, options, known)?;
    let generation = choose_generation(log, &link, options, known, &first).await?;
    check_rpcs(&options.rpc_urls, &first.chains).await?;

    let mut change = SettingsChange::of_hub(&name);
    change.set("url", link.url().to_owned());
    change.set("origin", first.hub.to_string());
    change.set("generation", Setting::Number(generation as i64));
    if let Some(interval) = hub_interval(&first) {
        change.set("hub_interval", TimeSpan(interval).to_string());
    }
    change.set_secrets(TOKEN_FILE, &[token]);
    if !options.rpc_urls.is_empty() {
        change.set_secrets(RPC_FILE, &options.rpc_urls);
    }

    let hub = first.hub;
    let start_afresh = |state: &mut MemberState| {
        state.trouble = None;
        state.disagreement = None;
        state.incident = None;
    };
    let save = move |db: &Db| {
        db.update_member_state(hub, generation, start_afresh)?;
        db.lift_refusal_at_hub(hub, generation)
    };
    log.change_settings(change, save).await?;
    let place = |chain: &HubChain| JoinedLog {
        chain_id: chain.chain_id,
        log_id: member_log_id(chain.log_id, log.origin(), generation),
    };
    let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    Ok(Joined {
        name,
        url: link.url().into(),
        hub,
        generation,
        logs: first.chains.iter().map(place).collect(),
        is_unencrypted: url.scheme() == "http" && !is_local,
    })
}

/// Whether the log is a member at that address already, with the same token if one is given.
pub(crate) fn has_joined(log: &Log, options: &Join) -> Result<bool> {
    let url = parse_url(&options.url)?;
    let all = Membership::all(log)?;
    let Some(membership) = all.iter().find(|membership| is_at(membership, &url)) else { return Ok(false) };
    let Some(token) = &options.token else { return Ok(true) };
    let saved = membership.saved_token(log)?;
    Ok(saved.is_some_and(|saved| saved.expose_secret().trim() == token.expose_secret().trim()))
}

fn is_at(membership: &Membership, url: &Url) -> bool {
    membership.settings.url.as_deref().is_some_and(|saved| parse_url(saved).is_ok_and(|saved| saved == *url))
}

fn token_for(log: &Log, options: &Join, at_that_url: Option<&Membership>) -> Result<SecretString> {
    let token = match (&options.token, at_that_url) {
        (Some(token), _) => Some(token.clone()),
        (None, Some(membership)) => membership.saved_token(log)?,
        (None, None) => None,
    };
    token.ok_or_else(|| usage("no_hub_token", "PEAKLOG_HUB_TOKEN is not set", token_hint(log)))
}

fn token_hint(log: &Log) -> String {
    format!(
        "the hub's keeper makes a token with: peaklog token create NAME --scope member --origin {}",
        log.origin()
    )
}

async fn ask(log: &Log, link: &HttpLink, generation: u64) -> Result<ViasReply> {
    link.vias(&ViasRequest { generation, ..ViasRequest::default() }).await.map_err(|error| match error.kind {
        ErrorKind::Unavailable => error.within("cannot use the hub").hint("check its address"),
        _ => error.within("the hub refuses this log").hint(token_hint(log)),
    })
}

fn check_hub(log: &Log, reply: &ViasReply, options: &Join, at_that_url: Option<&Membership>) -> Result<()> {
    let hub = reply.hub;
    if reply.origin != log.origin() {
        return Err(usage(
            "other_origin",
            format!("the token is for the log {}", reply.origin),
            token_hint(log),
        ));
    }
    if let Some(pinned) = options.origin.filter(|pinned| *pinned != hub) {
        let message = format!("that address leads to the hub {hub}, and not to {pinned}");
        return Err(usage("hub_changed", message, "check its address"));
    }
    if let Some(before) = at_that_url.filter(|before| before.hub() != hub) {
        let message = format!("that address leads to the hub {hub}, and no longer to {}", before.hub());
        return Err(usage(
            "hub_changed",
            message,
            format!("to join it anyway, first peaklog leave {}", before.name),
        ));
    }
    Ok(())
}

fn choose_name(log: &Log, options: &Join, known: Option<&Membership>) -> Result<String> {
    let settings = log.settings()?;
    let name = match (&options.name, known) {
        (Some(name), Some(known)) if *name != known.name => {
            let message = format!("the log knows this hub as {}", known.name);
            return Err(usage("bad_hub_name", message, "leave out --name"));
        }
        (_, Some(known)) => known.name.clone(),
        (Some(name), None) if settings.hubs.contains_key(name) => {
            return Err(usage(
                "bad_hub_name",
                format!("another hub is named {name}"),
                "choose another --name",
            ));
        }
        (Some(name), None) => name.clone(),
        (None, None) => free_name(&settings),
    };
    check_name(&name, &settings)?;
    Ok(name)
}

/// `hub`, or else `hub2`, `hub3` and so on.
fn free_name(settings: &Settings) -> String {
    let mut name = String::from("hub");
    let mut number = 1;
    while settings.hubs.contains_key(&name) || settings.chains.contains_key(&name) {
        number += 1;
        name = format!("hub{number}");
    }
    name
}

/// The latest generation that either side knows of, or the one after it.
async fn choose_generation(
    log: &Log,
    link: &HttpLink,
    options: &Join,
    known: Option<&Membership>,
    first: &ViasReply,
) -> Result<u64> {
    let hub = first.hub;
    let via_logs = log.store.read(Db::via_logs).await?;
    let with_vias = via_logs.iter().filter(|log| log.hub == hub).map(|log| log.generation).max();
    let used = with_vias.max(first.latest_generation);
    let configured = known.map_or(0, |known| known.settings.generation);
    // A generation that has no head yet is as good as the next, so repeating the command skips none.
    let wanted = used.map_or(0, |used| used.saturating_add(u64::from(options.next_generation)));
    let generation = wanted.max(configured);
    if generation > MAX_GENERATION {
        return Err(usage(
            "hub_disagrees",
            "the hub has no generation left for this log",
            "join another hub",
        ));
    }
    let last = if generation == 0 { first.last } else { ask(log, link, generation).await?.last };
    if !is_ours(log, last).await? {
        let message = format!("the hub holds a head of {} entries that this log has never had", last.size);
        let hint = "if this log is an old copy, restore a later backup; or else add --next-generation";
        return Err(ErrorKind::Conflict.error("hub_disagrees", message).hint(hint));
    }
    Ok(generation)
}

/// Refuses RPCs that could confirm none of the hub's anchors.
async fn check_rpcs(urls: &[SecretString], chains: &[HubChain]) -> Result<()> {
    if urls.is_empty() {
        return Ok(());
    }
    let urls: Vec<&str> = urls.iter().map(ExposeSecret::expose_secret).collect();
    let served = Observer::connect(&urls, None).await?.chain_ids();
    if chains.is_empty() || chains.iter().any(|chain| served.contains(&chain.chain_id)) {
        return Ok(());
    }
    let error =
        ErrorKind::Unavailable.error("hub_unconfirmed", "no given RPC answers for a chain of the hub");
    Err(error.hint("check --rpc-url, or leave it out to take the hub's word"))
}

/// Makes the log a member of the hub that hosts it, which needs no address and no token.
pub(crate) async fn join_hosted(log: &Log, hub: Hash) -> Result<()> {
    if Membership::all(log)?.iter().any(|membership| membership.hub() == hub) {
        return Ok(());
    }
    let mut change = SettingsChange::of_hub(&free_name(&log.settings()?));
    change.set("origin", hub.to_string());
    log.change_settings(change, |_| Ok(())).await
}

/// Collects what a hub still has for the log, if it answers, and takes it out of the settings. Its anchors stay
/// in the store and in receipts.
pub async fn leave(log: &Log, name: &str) -> Result<Left> {
    let Some(membership) = Membership::all(log)?.into_iter().find(|membership| membership.name == name)
    else {
        return Err(usage(
            "unknown_hub",
            "this log has no hub of that name",
            "peaklog status lists its hubs",
        ));
    };
    refresh(log, &ChainAccess { chain: Some(name.into()), ..ChainAccess::default() }, Sending::Never).await?;
    let status = log.store.read(move |db| HubStatus::read(db, &membership)).await?;
    let mut change = SettingsChange::of_hub(name);
    change.remove(&[TOKEN_FILE, RPC_FILE]);
    log.change_settings(change, |_| Ok(())).await?;
    let settings = log.settings()?;
    Ok(Left {
        name: status.name,
        hub: status.origin,
        waiting_entries: status.waiting_entries,
        is_still_anchored: !settings.hubs.is_empty() || !settings.chains.is_empty(),
    })
}
