//! A keeper who anchors for themselves.

use std::collections::BTreeMap;

use fastrand::Rng;
use peaklog_prover::{
    Fault, Verdict,
    verify::{Audit, Facts, Time, Trust},
};

use super::{
    cheats::{Cheat, Handover},
    demanded_runs, histories,
    history::History,
    periods, pinned,
};

fn audit(handover: &mut Handover, trust: &Trust) -> Result<(Audit, Facts), Fault> {
    let lines = handover.file.lines(&handover.anchors, &[]);
    handover.registry.audit(&mut handover.file, &lines, None, trust)
}

#[test]
fn no_cheat_is_proven() {
    let mut refusals = BTreeMap::<Cheat, u64>::new();
    let mut harmless = 0;
    for seed in 0..histories() {
        let mut random = Rng::with_seed(seed);
        let history = History::random(&mut random);
        let cheats = Cheat::some(&mut random);
        let mut handover = Handover::honest(&history);
        for cheat in &cheats {
            handover.play(*cheat, history.now, &mut random);
        }
        // This keeper has one account, so a new generation must be caught without the pin too.
        let is_unpinned = cheats.contains(&Cheat::RegisterAnew) && random.bool();
        let trust = if is_unpinned { Trust::default() } else { pinned(history.log.log_id(0)) };
        let audited = audit(&mut handover, &trust);
        for period in periods(&history, &mut random) {
            let proven = audited.as_ref().ok().filter(|(audit, facts)| {
                audit.conclude(Time::Chains(facts), period).report.verdict == Some(Verdict::Proven)
            });
            let Some((audit, facts)) = proven else {
                for cheat in &cheats {
                    *refusals.entry(*cheat).or_default() += 1;
                }
                continue;
            };
            let case = format!("seed {seed}, {cheats:?}, {period:?}");
            assert!(handover.file.steps.starts_with(history.owed_steps(period)), "{case}: an entry is gone");
            // A new generation has later times, which contradict fewer claims. Only the pin keeps the old ones.
            if !is_unpinned {
                let demanded = demanded_runs(audit, facts, period);
                let escaped = history
                    .owed_runs(history.owed_steps(period), period)
                    .into_iter()
                    .find(|run| !demanded.contains(run));
                assert_eq!(escaped, None, "{case}: a run has left the period");
            }
            harmless += 1;
        }
    }
    assert!(refusals.len() == 6 && refusals.values().all(|count| *count > histories()), "{refusals:?}");
    assert!(harmless > histories(), "only {harmless} edits that hide nothing were proven");
}

#[test]
fn no_honest_export_is_invalid_or_lacks_a_run() {
    let mut proven_periods = 0;
    for seed in 0..histories() {
        let mut random = Rng::with_seed(seed);
        let history = History::random(&mut random);
        let mut handover = Handover::honest(&history);
        let (audit, facts) = audit(&mut handover, &pinned(history.log.log_id(0))).unwrap();
        let lines = handover.file.lines(&handover.anchors, &[]);
        for period in periods(&history, &mut random) {
            let case = format!("seed {seed}, {period:?}");
            let report = audit.conclude(Time::Chains(&facts), period).report;
            assert!(!matches!(report.verdict, None | Some(Verdict::Invalid)), "{case}: {}", report.message);
            let exported = period.runs_of(lines.iter().cloned().map(Ok), []).unwrap();
            assert_eq!(demanded_runs(&audit, &facts, period), exported, "{case}");

            let is_proven = report.verdict == Some(Verdict::Proven);
            if !period.is_bounded() {
                assert_eq!(is_proven, !handover.anchors.is_empty(), "{case}: {}", report.message);
            } else if handover.anchors == history.anchors() {
                assert_ne!(report.verdict, Some(Verdict::Unchecked), "{case}: {}", report.message);
                proven_periods += u64::from(is_proven);
            }
        }
    }
    assert!(proven_periods > histories(), "only {proven_periods} honest periods were proven");
}
