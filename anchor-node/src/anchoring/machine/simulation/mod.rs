//! The real machine, through seeded schedules of faults. `PEAKLOG_SCHEDULES` sets how many.
//!
//! Each schedule has steps with faults, and then steps without. All along, no receipt could carry a time or evidence that the
//! final chain does not hold, and money stays within its bounds. At the end every entry is provable,
//! with the stored anchors equal to the chain's, or the machine has stopped because of a junk anchor.

mod memory;
mod world;

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashSet},
    panic::catch_unwind,
    time::Duration,
};

use futures_util::FutureExt;
use memory::Memory;
use world::{Faults, Simulated, World, hash, tree};

use super::*;
use crate::{Error, store::anchoring::Stage};

const SCHEDULES: u64 = 1_500;
const STEPS_WITH_FAULTS: usize = 60;
const MAX_STEPS_TO_RECOVER: usize = 400;
/// The time between two steps.
const TICK: Duration = Duration::from_secs(1);

struct Run<'a> {
    chain: &'a Simulated,
    ledger: Memory<'a>,
    policy: Policy,
    state: State,
    now: UnixMillis,
    /// Every anchor that a receipt could have carried.
    given_out: HashSet<(Head, u64)>,
    /// Whether a restore has lost what was stored of anchors and transactions.
    has_forgotten: bool,
    /// How often each case of interest has come up.
    met: &'a mut BTreeMap<String, u64>,
}

impl Run<'_> {
    fn note(&mut self, what: &str) {
        *self.met.entry(what.into()).or_default() += 1;
    }

    fn step(&mut self) {
        self.now.0 += TICK.as_millis() as u64;
        let machine =
            Machine { chain: self.chain, ledger: &self.ledger, policy: &self.policy, now: self.now };
        let stop = match machine.step(&mut self.state, Some(self.chain)).now_or_never().unwrap() {
            Ok(_) => Ok(None),
            Err(StepError::Stop(stop)) => Ok(Some(stop)),
            Err(StepError::Local(crash)) => Err(crash),
        };
        let saved = stop.and_then(|stop| {
            self.state.conclude(stop, self.now);
            self.ledger.commit(Vec::new(), &self.state).now_or_never().unwrap()
        });
        if saved.is_err() {
            self.state = self.ledger.tables.borrow().state.clone();
        }
        if let Some(error) = saved.err().or_else(|| self.state.stop.clone().map(Error::from)) {
            self.note(&error.code);
        }
        self.check_always();
    }

    fn disturb(&mut self) {
        let world = &mut *self.chain.0.borrow_mut();
        let tables = &mut *self.ledger.tables.borrow_mut();
        let rng = &mut world.rng.fork();
        match rng.u16(..400) {
            0..120 => tables.logged.push(self.now),
            120..150 => world.reorg(),
            150..160 => world.pool.clear(),
            160..175 => world.pool.splice(..0, world.orphans.pop()).for_each(drop),
            175..190 => world.base_fee = [20, 100, 100, 300, 900, 5_000][rng.usize(..6)],
            190..200 => world.least_tip = rng.u128(1..6),
            200..206 => world.extend(|block| block.nonce += 1),
            206..210 => world.extend(|block| block.balance = 1_000),
            210..225 => world.extend(|block| block.balance = 1 << 60),
            225 => world.extend(|block| {
                block.nonce += 1;
                block.anchor(Head { size: block.head().size + rng.u64(1..4), root: hash(u64::MAX) });
            }),
            // A restored backup that has the entries, and nothing of their anchors.
            226 => {
                *tables = memory::Tables { logged: tables.logged.clone(), ..Default::default() };
                self.state = State::default();
                self.has_forgotten = true;
            }
            227..240 => tables.crashes = rng.u8(..25),
            240..265 => world.faults = Faults::default(),
            265..275 => world.faults.failures = rng.u8(..8),
            275..290 => world.faults.races = rng.u8(..20),
            290..300 => world.faults.lag = rng.u64(..20),
            300..310 => world.faults.finality_lag = rng.u64(..30),
            310..315 => world.faults.no_finality = true,
            315..325 => world.faults.no_proofs = true,
            325..335 => world.faults.bad_receipts = true,
            335..345 => world.faults.unknown_words = true,
            345..350 => world.faults.signer_is_down = true,
            350..355 => world.faults.signer_lies = true,
            _ => {}
        }
        (0..rng.u8(..3)).for_each(|_| world.mine());
    }

    fn check_always(&mut self) {
        let world = self.chain.0.borrow();
        let tables = self.ledger.tables.borrow();
        for anchor in tables.anchors.values().filter(|anchor| anchor.stage >= Stage::Final) {
            self.given_out.insert((anchor.head, anchor.time));
            if !world.breaks_finality {
                let held = world.blocks[world.finalized as usize].holds(anchor.head);
                assert_eq!(held.map(|held| held.time), Some(anchor.time), "a time that is not final");
                let is_final =
                    anchor.block.number <= world.finalized && has_canonical_evidence(&world, anchor);
                assert!(anchor.stage == Stage::Final || is_final, "evidence that is not final");
            }
        }
        if let Some(Fees { cap, tip }) = world.signed.last().map(|signed| signed.fees) {
            assert!(tip <= cap && cap <= self.policy.max_fee, "fees above the ceiling");
        }
        // A reorg can mine a paid transaction again at another price.
        if world.reorgs == 0 && !self.has_forgotten {
            assert!(world.tip().paid <= self.policy.daily_budget, "spent more than the budget");
        }
    }

    /// What is still missing for a good end.
    fn unfinished(&self) -> Option<&'static str> {
        let world = self.chain.0.borrow();
        let tables = self.ledger.tables.borrow();
        let tip = world.tip();
        let stop = self.state.stop.as_ref();
        let honest = tip.anchors.iter().filter(|(head, _)| *head == tree(head.size));
        let held: HashSet<_> = honest.map(|(head, held)| (*head, held.time)).collect();
        let stored: HashSet<_> = tables.anchors.values().map(|anchor| (anchor.head, anchor.time)).collect();
        let is_junk = tip.head() != tree(tip.head().size);
        let is_accounted_for = |anchor| held.contains(anchor) != tables.withdrawn.contains(anchor);
        let checks = [
            (is_junk == matches!(stop, Some(Stop::Forked { .. })), "junk and log_forked do not go together"),
            (is_junk || tip.head().size == self.ledger.size(), "an entry has no anchor"),
            (is_junk || stop.is_none(), "it is stopped"),
            // No walk leads past two junk anchors, so one that was never seen under them stays unknown.
            (stored == held || is_junk && stored.is_subset(&held), "the stored anchors are not the chain's"),
            (
                tables
                    .anchors
                    .values()
                    .all(|anchor| anchor.stage == Stage::Evidenced && has_canonical_evidence(&world, anchor)),
                "no final evidence",
            ),
            (
                self.has_forgotten || self.given_out.iter().all(is_accounted_for),
                "an undone anchor is not known as withdrawn",
            ),
        ];
        checks.into_iter().find(|(holds, _)| !holds).map(|(_, missing)| missing)
    }
}

fn has_canonical_evidence(world: &World, anchor: &Tracked) -> bool {
    let block = &world.blocks[anchor.block.number as usize];
    let is_its_header =
        anchor.evidence.as_ref().is_some_and(|evidence| evidence.header.0 == block.header.hash.0);
    is_its_header && block.holds(anchor.head).is_some_and(|held| held.time == anchor.time)
}

fn simulate(seed: u64) -> BTreeMap<String, u64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let policy = Policy {
        finality: Finality::Finalized,
        can_rewind: false,
        interval: rng.u64(1..5) as u32 * TICK,
        max_waiting: rng.u64(1..6),
        poll: TICK,
        resend_after: TICK,
        bump_after: 3 * TICK,
        max_fee: 1_000,
        min_tip: 1,
        daily_budget: [50_000_000, 1 << 50][rng.usize(..2)],
    };
    let chain = &Simulated(RefCell::new(World::new(rng)));
    let mut met = BTreeMap::new();
    let mut run = Run {
        chain,
        ledger: Memory { tables: RefCell::default(), world: chain },
        policy,
        state: State::default(),
        now: UnixMillis::from_secs(BUDGET_SPAN.as_secs()),
        given_out: HashSet::new(),
        has_forgotten: false,
        met: &mut met,
    };
    for _ in 0..STEPS_WITH_FAULTS {
        run.disturb();
        run.step();
    }

    // The faults end. The keeper does only what the alarms ask for, which is to provide money.
    run.ledger.tables.borrow_mut().crashes = 0;
    run.policy.daily_budget = u128::MAX;
    run.policy.max_fee = 1 << 20;
    let mut world = chain.0.borrow_mut();
    // A node keeps its own words, so recovery must not need to understand them.
    world.faults = Faults { unknown_words: world.faults.unknown_words, ..Faults::default() };
    world.base_fee = 100;
    world.extend(|block| block.balance = 1 << 60);
    drop(world);
    for _ in 0..MAX_STEPS_TO_RECOVER {
        chain.0.borrow_mut().mine();
        run.step();
        if run.unfinished().is_none() {
            break;
        }
    }
    assert_eq!(run.unfinished(), None);

    let tables = run.ledger.tables.take();
    let marks = [
        ("bumped", tables.txs.values().any(|tx| tx.attempts.len() > 1)),
        ("reverted", run.state.reverted_at.is_some()),
        ("withdrew_a_final_anchor", tables.withdrawn.iter().any(|gone| run.given_out.contains(gone))),
    ];
    marks.into_iter().filter(|(_, happened)| *happened).for_each(|(what, _)| run.note(what));
    met
}

#[test]
fn every_schedule_of_faults_keeps_the_invariants() {
    let schedules = std::env::var("PEAKLOG_SCHEDULES").map_or(SCHEDULES, |count| count.parse().unwrap());
    let mut met = BTreeMap::<String, u64>::new();
    for seed in 0..schedules {
        let outcome =
            catch_unwind(|| simulate(seed)).unwrap_or_else(|_| panic!("the schedule of seed {seed} failed"));
        outcome.into_keys().for_each(|what| *met.entry(what).or_default() += 1);
    }
    println!("schedules that met each case: {met:?}");
    let stops = [
        "budget_reached",
        "chain_unreachable",
        "fee_ceiling",
        "insufficient_funds",
        "log_forked",
        "rpc_lagging",
        "signer_mismatch",
        "signer_unavailable",
    ];
    for case in stops.into_iter().chain(["crash", "bumped", "reverted", "withdrew_a_final_anchor"]) {
        assert!(met.contains_key(case), "no schedule met {case}");
    }
}
