//! `peaklog explain`

use std::path::Path;

use clap::Args;
use peaklog_node::{
    Result,
    agents::{self, Claim, Explained, Repository},
    recorder::{CommitRecord, Lease, Read, Rewrite},
};
use peaklog_prover::{Anchor, Event, Json, KnownChain};

use crate::{
    exit::Exit,
    output::{self, Output, count},
    reach::LogArgs,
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
}

impl Explain {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let (client, repository) = (super::hooked::client(&self.log)?, Repository::find(Path::new(".")).ok());
        let explained = agents::explain(&client, repository.as_ref(), &self.commit).await?;
        out.json(&explained);
        let Explained { explanation, claims, differs, .. } = explained;
        let page = Page { out, shown: if self.all { usize::MAX } else { SHOWN } };
        out.say(format_args!("commit {}", explanation.commit));
        page.lines("trailer", claims.iter().map(claim));
        page.lines("rewrite", explanation.rewrites.iter().map(rewrite));
        if explanation.by_patch_id {
            out.say("the log does not know this commit, only others that made the same change");
        }
        page.lines("differs", differs.iter().map(|path| format!("{path} is not as any run below wrote it")));
        explanation.records.iter().for_each(|record| page.record(record, &explanation.commit));
        Ok(Exit::DONE)
    }
}

struct Page {
    out: Output,
    shown: usize,
}

impl Page {
    fn record(&self, record: &CommitRecord, asked: &str) {
        self.out.say("");
        self.lines("run", [format!("{}, event {}, sent by {}", record.run, record.seq, record.source)]);
        self.lines("as commit", Some(&record.commit).filter(|commit| !commit.eq_ignore_ascii_case(asked)));
        self.lines("principal", &record.principal);
        self.lines("on behalf of", &record.on_behalf_of);
        self.lines("purpose", &record.purpose);
        self.lines("lease", record.lease.as_ref().map(lease));
        self.lines("parent run", &record.parent_run);
        self.lines("continues", &record.continues);
        self.lines("decision", record.decisions.iter().map(decision));
        self.lines("approval", record.approvals.iter().map(decision));
        self.lines("taint", record.taint.iter().map(taint));
        self.lines("read", record.manifest.reads.iter().map(file));
        let coverage = record.manifest.coverage.join(", ");
        self.lines(
            "coverage",
            [if coverage.is_empty() { "none: no reads were observed" } else { &coverage }],
        );
        self.lines("wrote", record.writes.iter().map(file));
        self.lines("recorded", [format!("{} (the recorder's claim)", record.recorded)]);
        self.lines("anchored", record.anchors.iter().map(anchor));
        self.lines("anchored", record.anchors.is_empty().then_some("not yet"));
        self.lines("not checked", record.not_checked.iter().map(|gap| &gap.text));
    }

    fn lines(&self, label: &str, lines: impl IntoIterator<Item: std::fmt::Display>) {
        let mut lines = lines.into_iter();
        lines.by_ref().take(self.shown).for_each(|line| self.out.say(format_args!("{label:<13} {line}")));
        if let rest @ 1.. = lines.count() {
            self.out.say(format_args!("{label:<13} ({}; --all lists them)", count(rest, "more line")));
        }
    }
}

fn words(value: &Json) -> String {
    value.as_str().map_or_else(|| value.canonical(), Into::into)
}

fn claim(Claim { trailer, value, backed, .. }: &Claim) -> String {
    let standing = if *backed { "backed by the log" } else { "only a claim: the log does NOT back it" };
    format!("{trailer}: {value}, {standing}")
}

fn rewrite(Rewrite { old, new, run, seq, .. }: &Rewrite) -> String {
    let short = |name: &String| name.chars().take(12).collect::<String>();
    let old: Vec<String> = old.iter().map(short).collect();
    format!("{} from {} (run {run}, event {seq})", short(new), old.join(", "))
}

fn lease(Lease { id, revoked, revoked_before_commit, .. }: &Lease) -> String {
    let Some(event) = revoked else { return format!("{id}, not revoked") };
    let when = if *revoked_before_commit { "REVOKED BEFORE" } else { "revoked after" };
    format!("{id}, {when} the commit (run {}, event {})", event.run(), event.seq())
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
    format!("{}{effect}{details} (event {}, sent by {})", event.kind(), event.seq(), event.source())
}

fn taint(event: &Event) -> String {
    let taint = event.body().get("taint").map(words).unwrap_or_default();
    let path = event.body().get("subject").and_then(|subject| subject.text("path"));
    format!("{taint} from {} (event {})", path.unwrap_or(event.kind()), event.seq())
}

fn file(read: &Read) -> String {
    let mut line = read.path.clone();
    line.extend(read.commit.iter().map(|commit| format!(" at {commit}")));
    line.extend(read.ranges.iter().map(|[start, end]| format!(" [{start}, {end})")));
    line.extend(read.digest.iter().map(|digest| format!("  {digest}")));
    line
}

fn anchor(anchor: &Anchor) -> String {
    let is_test = KnownChain::find(anchor.chain_id).is_some_and(|chain| chain.is_test);
    let caveat = if is_test { ", a test chain that proves nothing to others" } else { "" };
    format!("{} on {}{caveat}", output::time(anchor.time), KnownChain::describe(anchor.chain_id))
}
