//! A member who cheats, a hub that cheats, and both together.

use std::collections::BTreeMap;

use fastrand::Rng;
use peaklog_prover::{
    Code, Gap, Report, RunState, Verdict,
    verify::{Period, Time, Trust},
};

use super::{
    cheats::Cheat,
    demanded_runs, histories,
    history::START,
    hub::{HubHistory, heads_of, log_head, via},
    hub_cheats::{HubCheat, HubHandover},
    log::{LogFile, Step},
    periods, pinned,
    registry::Registry,
};

fn leaves_out(report: &Report, gap: Gap) -> bool {
    report.not_checked.iter().any(|item| item.code == gap)
}

/// How the audits of many handovers came out.
#[derive(Debug, Default)]
struct Tally {
    proven: u64,
    /// Those that were proven although the file may end before the member's head.
    ended_by_a_head: u64,
    refused: BTreeMap<Code, u64>,
}

impl Tally {
    /// Audits some periods of `handover`, and checks that a proven one hides nothing.
    fn judge(
        &mut self,
        history: &HubHistory,
        handover: &mut HubHandover,
        is_pinned: bool,
        case: &str,
        random: &mut Rng,
    ) {
        let trust = if is_pinned { pinned(history.log_id()) } else { Trust::default() };
        let (audit, facts) = handover.audit_member(&trust).unwrap();
        for period in periods(&history.member, random) {
            let report = audit.conclude(Time::Chains(&facts), period).report;
            if let Some(code) = report.code {
                *self.refused.entry(code).or_default() += 1;
                continue;
            }
            let case = format!("{case}, pinned: {is_pinned}, {period:?}");
            let may_end_early = leaves_out(&report, Gap::Completeness);
            let owed =
                if may_end_early { history.owed_steps(period) } else { history.member.anchored_steps() };
            assert!(handover.file.steps.starts_with(owed), "{case}: an entry is gone");
            assert_eq!(leaves_out(&report, Gap::OnlyHistory), may_end_early || !is_pinned, "{case}");
            // A new generation has later times, which contradict fewer claims. Only the pin keeps the old ones.
            if is_pinned {
                let demanded = demanded_runs(&audit, &facts, period);
                let owed_runs = history.member.owed_runs(history.owed_steps(period), period);
                let escaped = owed_runs
                    .into_iter()
                    .find(|run| !demanded.contains(run) && !handover.has_late_end(history, run));
                assert_eq!(escaped, None, "{case}: a run has left the period");
            }
            self.proven += 1;
            self.ended_by_a_head += u64::from(may_end_early);
        }
    }

    /// Agreement means little if the handovers never reach a check.
    fn assert_reached(&self, codes: &[Code]) {
        let is_often = |count: u64| count > histories() / 40;
        let has_codes = codes.iter().all(|code| self.refused.get(code).is_some_and(|count| is_often(*count)));
        assert!(has_codes && is_often(self.proven), "{self:?}");
    }
}

/// Plays the member's cheats, and returns them.
fn play_member(handover: &mut HubHandover, random: &mut Rng) -> Vec<Cheat> {
    if random.u8(..3) == 0 {
        handover.show_late_anchors();
    }
    let cheats = match random.u8(..4) {
        // A false end is of most use if nothing shows that the run's start was anchored.
        0 => vec![Cheat::EndEarly, Cheat::OmitAnchors],
        1 => vec![Cheat::Cut],
        _ => Cheat::some(random),
    };
    for cheat in &cheats {
        handover.play_member(*cheat, random);
    }
    cheats
}

#[test]
fn no_cheat_of_a_member_is_proven() {
    let mut tally = Tally::default();
    for seed in 0..histories() {
        let mut random = Rng::with_seed(seed);
        let history = HubHistory::random(&mut random, false);
        let mut handover = HubHandover::honest(&history);
        let cheats = play_member(&mut handover, &mut random);
        let is_pinned = !cheats.contains(&Cheat::RegisterAnew) || random.bool();
        tally.judge(&history, &mut handover, is_pinned, &format!("seed {seed}, {cheats:?}"), &mut random);
    }
    tally.assert_reached(&[Code::LogForked, Code::LogIncomplete, Code::NotAnchored]);
    assert!(tally.ended_by_a_head > histories() / 40, "{tally:?}");
}

#[test]
fn no_cheat_of_a_member_and_its_hub_together_is_proven() {
    let mut tally = Tally::default();
    let mut conflicts = 0;
    for seed in 0..2 * histories() {
        let mut random = Rng::with_seed(seed);
        let delays = random.bool();
        let history = HubHistory::random(&mut random, delays);
        let mut handover = HubHandover::honest(&history);
        let cheats = play_member(&mut handover, &mut random);
        // A hub's file that lacks only anchors is the hardest to tell from a whole one.
        let hub_cheats =
            if random.u8(..3) == 0 { vec![HubCheat::OmitAnchors] } else { HubCheat::some(&mut random) };
        for cheat in &hub_cheats {
            handover.play_hub(*cheat, &mut random);
        }
        let case = format!("seed {seed}, {cheats:?}, {hub_cheats:?}");
        let starts_over =
            cheats.contains(&Cheat::RegisterAnew) || hub_cheats.contains(&HubCheat::RegisterAnew);
        let is_pinned = !starts_over || random.bool();
        tally.judge(&history, &mut handover, is_pinned, &case, &mut random);

        if handover.hub_shows_two_histories(&history) {
            let code = handover.audit_hub().err().map(|fault| fault.code);
            assert!(matches!(code, Some(Code::HeadConflict | Code::LogForked)), "{case}: the hub passed");
            conflicts += u64::from(code == Some(Code::HeadConflict));
        }
    }
    tally.assert_reached(&[Code::LogForked, Code::LogIncomplete, Code::NotAnchored]);
    assert!(tally.ended_by_a_head > histories() / 40, "{tally:?}");
    assert!(conflicts > histories() / 10, "only {conflicts} hubs were caught with two histories");
}

#[test]
fn a_hub_that_cheats_alone_neither_hides_a_run_nor_accuses_its_member() {
    let mut tally = Tally::default();
    for seed in 0..histories() {
        let mut random = Rng::with_seed(seed);
        let history = HubHistory::random(&mut random, true);
        let mut handover = HubHandover::honest(&history);
        let hub_cheats =
            if random.bool() { vec![HubCheat::OmitAnchors] } else { HubCheat::some(&mut random) };
        for cheat in &hub_cheats {
            handover.play_hub(*cheat, &mut random);
        }
        tally.judge(&history, &mut handover, true, &format!("seed {seed}, {hub_cheats:?}"), &mut random);
    }
    tally.assert_reached(&[Code::LogIncomplete]);
    assert!(tally.refused.keys().all(|code| code.verdict() != Some(Verdict::Invalid)), "{tally:?}");
}

#[test]
fn an_honest_member_and_its_hub_pass() {
    let mut proven_periods = 0;
    for seed in 0..histories() {
        let mut random = Rng::with_seed(seed);
        let history = HubHistory::random(&mut random, false);
        let mut handover = HubHandover::honest(&history);
        let of_hub = handover.audit_hub().unwrap();
        let report =
            of_hub.conclude(Time::Chains(&handover.registry.facts(&of_hub)), Period::default()).report;
        assert_eq!(report.holds(), !handover.hub_anchors.is_empty(), "seed {seed}: {}", report.message);

        let trust = if random.bool() { pinned(history.log_id()) } else { Trust::default() };
        let (audit, facts) = handover.audit_member(&trust).unwrap();
        let lines = handover.file.lines(&[], &handover.vias);
        let hub_lines = handover.hub.lines(&handover.hub_anchors, &[]);
        for period in periods(&history.member, &mut random) {
            let case = format!("seed {seed}, {period:?}");
            let report = audit.conclude(Time::Chains(&facts), period).report;
            assert!(!matches!(report.verdict, None | Some(Verdict::Invalid)), "{case}: {}", report.message);
            if !period.is_bounded() {
                assert_eq!(report.holds(), !handover.vias.is_empty(), "{case}: {}", report.message);
            } else if handover.hub_anchors == history.anchors() {
                assert_ne!(report.verdict, Some(Verdict::Unchecked), "{case}: {}", report.message);
                proven_periods += u64::from(report.holds());
            }
            let demanded = demanded_runs(&audit, &facts, period);
            if report.holds() {
                let owed = history.member.owed_runs(history.owed_steps(period), period);
                assert!(owed.iter().all(|run| demanded.contains(run)), "{case}: a run has left the period");
                let exported =
                    period.runs_of(lines.iter().cloned().map(Ok), hub_lines.iter().cloned().map(Ok)).unwrap();
                assert!(demanded.iter().all(|run| exported.contains(run)), "{case}: a run is not exported");
                // Only a head that is not anchored yet can tell the keeper more than it tells the audit.
                if history.member.dates.len() == heads_of(&history.hub, handover.file.origin).len() {
                    assert_eq!(exported, demanded, "{case}");
                }
            }
        }
    }
    assert!(proven_periods > histories(), "only {proven_periods} honest periods were proven");
}

/// Random histories seldom have the long silence between two heads that this needs.
#[test]
fn a_stale_head_ends_no_period_by_a_capsule_that_was_added_after_it() {
    let to = START + 1_000;
    let opening = Step::Capsule { run: 0, state: RunState::Open, claimed: START };
    let late_end = Step::Capsule { run: 0, state: RunState::Sealed, claimed: to };
    // The file has the opening and the late end. `sent` is what the member's first head covered.
    let code_after = |sent: &[Step]| {
        let mut whole = LogFile::signed(&[sent, &[Step::Stamp(1), Step::Stamp(2)]].concat());
        let mut hub = LogFile::hub([]);
        let mut registry = Registry::default();
        registry.finalized = to + 10;
        for (number, size) in [(1, sent.len() as u64 + 1), (2, whole.size())] {
            log_head(&mut hub, &mut whole, 0, size);
            registry.anchor(&mut hub, 0, number + 1, to + number);
        }
        let anchors = registry.anchors(hub.log_id(0)).to_vec();
        let (index, head) = heads_of(&hub, whole.origin)[0];
        let mut file = LogFile::signed(&[opening, late_end]);
        let lines = file.lines(&[], &[via(&mut hub, index, &head, &anchors[0])]);
        let hub_lines = hub.lines(&anchors, &[]);
        let (audit, facts) = registry.audit(&mut file, &lines, Some(&hub_lines), &Trust::default()).unwrap();
        audit.conclude(Time::Chains(&facts), Period { from: None, to: Some(to as i64) }).report.code
    };
    assert_eq!(code_after(&[opening, late_end]), None);
    assert_eq!(code_after(&[opening]), Some(Code::LogIncomplete));
}
