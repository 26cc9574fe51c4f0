//! An audit's report, in words. It stays short however many runs and anchors there are.

use std::path::Path;

use peaklog_node::audit::pack::PackReport;
use peaklog_prover::{
    Code, Gap, KnownChain, Verdict,
    verify::{AuditReport, GenerationState},
};

use crate::output::{Exit, Output, count, verdict};

/// How many names a line gives.
const NAMED: usize = 10;

/// The whole report on what `name` holds.
pub fn show(out: Output, name: &str, audit: &AuditReport) -> Exit {
    out.json(audit);
    verdict(out, name, audit);
    details(out, audit, hint(audit))
}

/// The whole report on the pack at `path`. Anyone can edit the period that a pack claims, so the verdict names it.
pub fn show_pack(out: Output, path: &Path, pack: &PackReport) -> Exit {
    let PackReport { audit, period, claimed_period, .. } = pack;
    out.json(pack);
    verdict_on(out, &path.display().to_string(), &format!(", for the period {period},"), audit);
    if period != claimed_period {
        out.say(format_args!("the pack claims another period: {claimed_period}"));
    }
    let hint = match audit.report.code {
        Some(Code::RunMissing | Code::LogIncomplete) if !claimed_period.contains(*period) => {
            Some("the pack was not made for all of this period; ask the keeper for one that is")
        }
        Some(Code::RunMissing) => Some("get a whole copy of the pack, with its manifest as it was made"),
        Some(Code::LogIncomplete) => Some(
            "give --log-id, and --rpc-url for each chain; if that does not help, ask the keeper for a new pack",
        ),
        _ => hint(audit),
    };
    details(out, audit, hint)
}

/// All that follows the verdict.
fn details(out: Output, audit: &AuditReport, hint: Option<&str>) -> Exit {
    if let Some((origin, size)) = audit.report.origin.zip(audit.size) {
        let anchors = audit.report.anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven).count();
        out.say(format_args!("origin: {origin}"));
        out.say(format_args!(
            "found: {}, {}, {}, {}",
            count(size, "entry"),
            count(audit.runs, "run"),
            count(anchors, "proven anchor"),
            count(audit.key_changes, "key change"),
        ));
        if audit.members > 0 {
            out.say(format_args!("as a hub: the heads of {}", count(audit.members, "member")));
        }
    }
    generations(out, audit);
    let lists = [
        ("missing", &audit.missing_runs),
        ("misdated", &audit.misdated_runs),
        ("open", &audit.open_runs),
        ("abandoned", &audit.abandoned_runs),
    ];
    for (how, runs) in lists.into_iter().filter(|(_, runs)| !runs.is_empty()) {
        out.say(format_args!("{how}: {}: {}", count(runs.len(), "run"), some_of(runs)));
    }
    verdict::show_gaps(out, [&audit.report]);
    if !audit.misdated_runs.is_empty() {
        out.warn("a misdated run claims a time that the anchors contradict");
    }
    if let Some(hint) = hint {
        out.hint(hint);
    }
    audit.report.verdict.into()
}

/// The answer alone. A time is that of the entries under its anchor, and not of any later ones.
pub fn verdict(out: Output, name: &str, audit: &AuditReport) {
    verdict_on(out, name, "", audit);
}

/// As [`verdict`], with a clause between commas that says what the audit was about.
fn verdict_on(out: Output, name: &str, clause: &str, audit: &AuditReport) {
    let report = &audit.report;
    let gives_the_time = report.anchors.iter().filter(|anchor| {
        anchor.verdict == Verdict::Proven
            && Some(anchor.time) == report.time
            && Some(anchor.chain_id) == report.chain_id
    });
    match gives_the_time.map(|anchor| anchor.size).max().or(audit.size).filter(|_| report.holds()) {
        Some(size) => {
            // Only a pinned log id rules out a second history, which another account could have registered.
            let may_have_another = report.not_checked.iter().any(|gap| gap.code == Gap::OnlyHistory);
            let history = if may_have_another { "a history" } else { "one whole history" };
            verdict::show(out, format_args!("{history} of {}{clause}", count(size, "entry")), report)
        }
        None => verdict::show(out, format_args!("{name}{}", clause.trim_end_matches(',')), report),
    }
}

/// Names each generation, unless the log has only ever had its first.
fn generations(out: Output, audit: &AuditReport) {
    if audit
        .generations
        .iter()
        .all(|found| found.generation == 0 && found.member_generation.unwrap_or(0) == 0)
    {
        return;
    }
    for found in &audit.generations {
        let entries = count(found.size.unwrap_or_default(), "entry");
        let state = match found.state {
            GenerationState::Audited => format!("audited, with the log id {}", found.log_id),
            GenerationState::Included => format!("anchored {entries}, with which this history starts"),
            GenerationState::Lost => format!("anchored {entries}, some of which are not in this history"),
            GenerationState::NotFound => format!("not registered by {}", found.creator),
            _ => "its head is unknown".into(),
        };
        let chain = KnownChain::describe(found.chain_id);
        let registration = format!("generation {} on {chain}", found.generation);
        let name = match (found.hub, found.member_generation) {
            (None, _) => registration,
            (Some(_), None) => format!("the hub's {registration}"),
            (Some(_), Some(number)) => {
                format!("generation {number} at the hub, under the hub's {registration}")
            }
        };
        out.say(format_args!("{name}: {state}"));
    }
}

/// The first few of `names`.
pub fn some_of(names: &[String]) -> String {
    let (named, rest) = names.split_at(names.len().min(NAMED));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more (--json lists all)", named.join(", ")),
    }
}

fn hint(audit: &AuditReport) -> Option<&'static str> {
    let lacks_a_generation = audit
        .generations
        .iter()
        .any(|found| matches!(found.state, GenerationState::Lost | GenerationState::NotFound));
    let is_member = audit.report.anchors.iter().any(|anchor| anchor.via.is_some());
    match audit.report.code? {
        Code::LogIncomplete if lacks_a_generation => {
            Some("ask the keeper why the log was registered again; --log-id audits one generation by itself")
        }
        Code::LogIncomplete if is_member => Some(
            "give --rpc-url and, with --hub, each hub's address or newest log file; else get a newer log file",
        ),
        Code::HeadConflict => Some(
            "this hub logged two histories of that member; its other members can still be audited with --hub",
        ),
        Code::LogIncomplete => Some(
            "get a newer log file with all its anchors and give --rpc-url, or ask about an earlier period with --to",
        ),
        Code::RunMissing => Some("ask the log's keeper for these runs: peaklog run export ID -o PATH"),
        Code::NotAnchored => {
            Some("audit again after the next anchor, or check all but the time with --no-time")
        }
        _ => verdict::hint(&audit.report),
    }
}
