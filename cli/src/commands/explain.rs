//! `peaklog explain`

use std::{collections::HashMap, path::Path};

use clap::Args;
use peaklog_node::{
    Result,
    agents::{self, Claim, Explained, Repository},
    recorder::{Approver, ApproverKind, CommitRecord, Lease, Read, RelatedRun, Relation, Rewrite},
};
use peaklog_prover::{Anchor, Event, Json, KnownChain};

use super::influenced::claim_suffix;
use crate::{
    args::{evidence::EvidenceArgs, hook, log::LogArgs},
    output::{self, Exit, Output, count},
};

/// How many lines of one kind are shown without `--all`.
const SHOWN: usize = 20;

#[derive(Args)]
pub struct Explain {
    /// A commit's name or a unique prefix of it; in a repository, any revision, such as HEAD
    commit: String,
    /// List every read, write and decision, not just the first 20 of each
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

impl Explain {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let replay = self.evidence.replay(None).await?;
        let repository = Repository::find(Path::new(".")).ok();
        let explained = match &replay {
            Some(replay) => replay.explain(repository.as_ref(), &self.commit).await?,
            None => {
                agents::explain(&hook::project_client(&self.log)?, repository.as_ref(), &self.commit).await?
            }
        };
        out.json(&explained);
        let Explained { explanation, claims, differs, .. } = explained;
        let shown = if self.all { usize::MAX } else { SHOWN };
        let no_anchor = if replay.is_some() { "by no anchor in these files" } else { "not yet" };
        let page = Page { out, shown, no_anchor };
        out.say(format_args!("commit {}", explanation.commit));
        page.lines("trailer", claims.iter().map(claim));
        page.lines("rewrite", explanation.rewrites.iter().map(rewrite));
        if explanation.by_patch_id {
            out.say("the log does not know this commit, only others that made the same change");
        }
        page.lines("differs", differs.iter().map(|path| format!("{path} is not as any run below wrote it")));
        for record in &explanation.records {
            page.record(record, &explanation.commit);
        }
        Ok(Exit::DONE)
    }
}

/// Prints labelled lines, at most `shown` for each label.
struct Page {
    out: Output,
    shown: usize,
    /// What is said of a commit that has no anchor.
    no_anchor: &'static str,
}

impl Page {
    fn record(&self, record: &CommitRecord, asked: &str) {
        self.out.say("");
        self.lines("run", [format!("{}, event {}, sent by {}", record.run, record.seq, record.source)]);
        let claim = |token| format!("only {token} says that this became the commit, so no approval counts");
        self.lines("CLAIM", record.claimed_by.as_ref().map(claim));
        self.lines("as commit", Some(&record.commit).filter(|commit| !commit.eq_ignore_ascii_case(asked)));
        self.lines(
            "repository",
            record.repository.as_ref().and_then(|repository| repository.remote.as_ref()),
        );
        self.lines("principal", &record.principal);
        self.lines("on behalf of", &record.on_behalf_of);
        self.lines("purpose", &record.purpose);
        self.lines("lease", record.lease.as_ref().map(lease));
        self.lines("parent run", &record.parent_run);
        self.lines("continues", &record.continues);
        self.lines("related run", record.related.iter().map(related));
        let places = Places::of(record);
        self.lines("decision", record.decisions.iter().map(|event| places.after(decision(event), event)));
        let approvals = record.approvals.iter().zip(&record.approvers);
        self.lines(
            "approval",
            approvals.map(|(event, by)| places.after(decision(event), event) + approver(by)),
        );
        self.lines("taint", record.taint.iter().map(|event| places.after(taint(event), event)));
        self.lines("read", reads(record));
        let coverage = &record.manifest.coverage;
        self.lines("coverage", coverage);
        self.lines("coverage", coverage.is_empty().then_some("none: no reads were observed"));
        self.lines("wrote", record.writes.iter().map(file));
        self.lines("recorded", [format!("{} (the recorder's claim)", record.recorded)]);
        let ended_by = record.ended_by.as_deref().unwrap_or("a sender who was not recorded");
        self.lines("run ended", record.ended.map(|state| format!("{state} by {ended_by}")));
        self.lines("anchored", record.anchors.iter().map(anchor));
        self.lines("anchored", record.anchors.is_empty().then_some(self.no_anchor));
        self.lines("not checked", record.not_checked.iter().map(|gap| &gap.text));
    }

    fn lines(&self, label: &str, lines: impl IntoIterator<Item: std::fmt::Display>) {
        let mut lines = lines.into_iter();
        for line in lines.by_ref().take(self.shown) {
            self.out.say(format_args!("{label:<13} {line}"));
        }
        let rest = lines.count();
        if rest > 0 {
            self.out.say(format_args!("{label:<13} ({}; --all lists them)", count(rest, "more line")));
        }
    }
}

/// Says where the events of one record stand, and who sent them.
struct Places<'a>(HashMap<&'a str, &'a RelatedRun>);

impl<'a> Places<'a> {
    fn of(record: &'a CommitRecord) -> Self {
        Self(record.related.iter().map(|related| (&*related.run, related)).collect())
    }

    fn after(&self, line: String, event: &Event) -> String {
        let place = format!("event {}, sent by {}", event.seq(), event.source());
        match self.0.get(event.run()) {
            Some(related) => {
                format!("{line} (run {}, {place}){}", related.run, claim_suffix(&related.claimed_by))
            }
            None => format!("{line} ({place})"),
        }
    }
}

fn related(related: &RelatedRun) -> String {
    let relation = match related.relation {
        Relation::Earlier => "carried on by",
        Relation::Later => "which carries on",
        Relation::Parent => "which spawned",
        _ => "spawned by",
    };
    let approvals = if related.lends_approvals { "" } else { "; its approvals do not count" };
    format!("{}, {relation} {}{}{approvals}", related.run, related.of_run, claim_suffix(&related.claimed_by))
}

fn approver(approver: &Approver) -> &'static str {
    match approver.kind {
        ApproverKind::OwnToken => ", with the approver's own token",
        ApproverKind::SelfReported => ", reported by the agent itself",
        ApproverKind::UnknownToken => ", with a token whose scopes these files do not show",
        _ => ", not with an approver's token",
    }
}

/// The reads of the commit's own run, then those of each related run.
fn reads(record: &CommitRecord) -> impl Iterator<Item = String> {
    record.manifest.reads.iter().enumerate().map(|(position, read)| {
        let sender =
            read.source.as_ref().map_or("sender not recorded".into(), |token| format!("sent by {token}"));
        let started = record.related.partition_point(|related| related.reads[0] <= position);
        match record.related[..started].last() {
            Some(run) => {
                format!("{} (run {}, {sender}){}", file(read), run.run, claim_suffix(&run.claimed_by))
            }
            None => format!("{} ({sender})", file(read)),
        }
    })
}

fn words(value: &Json) -> String {
    value.as_str().map_or_else(|| value.canonical(), Into::into)
}

fn claim(Claim { trailer, value, backed, .. }: &Claim) -> String {
    let standing = if *backed { "backed by the log" } else { "only a claim: the log does NOT back it" };
    format!("{trailer}: {value}, {standing}")
}

fn rewrite(Rewrite { old, new, run, seq, source, is_claim, .. }: &Rewrite) -> String {
    let short = |name: &String| name.chars().take(12).collect::<String>();
    let old: Vec<String> = old.iter().map(short).collect();
    let claim = claim_suffix(&is_claim.then(|| source.clone()));
    format!("{} from {} (run {run}, event {seq}, sent by {source}){claim}", short(new), old.join(", "))
}

fn lease(Lease { id, revoked, revoked_before_commit, .. }: &Lease) -> String {
    let Some(event) = revoked else { return format!("{id}, no revocation found") };
    let when = if *revoked_before_commit { "REVOKED BEFORE" } else { "revoked after" };
    format!(
        "{id}, {when} the commit (run {}, event {}, sent by {})",
        event.run(),
        event.seq(),
        event.source()
    )
}

fn decision(event: &Event) -> String {
    let body = event.body();
    let decision = body.get("decision");
    let effect = decision.map(|decision| words(decision.get("effect").unwrap_or(decision)));
    let details = [
        ("for", body.get("tool")),
        ("by rule", decision.and_then(|decision| decision.get("rule"))),
        ("by", body.get("principal")),
    ];
    let details: String =
        details.iter().filter_map(|(word, value)| Some(format!(" {word} {}", words((*value)?)))).collect();
    let effect = effect.map(|effect| format!(": {effect}")).unwrap_or_default();
    format!("{}{effect}{details}", event.kind())
}

fn taint(event: &Event) -> String {
    let taint = event.body().get("taint").map(words).unwrap_or_default();
    let path = event.body().get("subject").and_then(|subject| subject.text("path"));
    format!("{taint} from {}", path.unwrap_or(event.kind()))
}

fn file(read: &Read) -> String {
    let mut line = read.path.clone();
    if let Some(commit) = &read.commit {
        line += &format!(" at {commit}");
    }
    for [start, end] in &read.ranges {
        line += &format!(" [{start}, {end})");
    }
    if let Some(digest) = &read.digest {
        line += &format!("  {digest}");
    }
    line
}

fn anchor(anchor: &Anchor) -> String {
    let is_test = KnownChain::find(anchor.chain_id).is_some_and(|chain| chain.is_test);
    let caveat = if is_test { ", a test chain that proves nothing to others" } else { "" };
    format!("{} on {}{caveat}", output::time(anchor.time), KnownChain::describe(anchor.chain_id))
}
