//! A chain with one registry, one writer and geth's pool, behind an RPC that can misbehave.

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use alloy::{eips::BlockNumberOrTag, primitives::U128};
use fastrand::Rng;
use peaklog_prover::{Address, Evidence, Hash, Head, Hex, HexBytes};

use crate::anchoring::machine::*;

pub const WRITER: Address = Hex([7; 20]);
const GAS: u64 = 60_000;

pub fn hash(number: u64) -> Hash {
    let mut hash = Hash::ZERO;
    hash.0[..8].copy_from_slice(&number.to_be_bytes());
    hash
}

/// The honest log at this size.
pub fn tree(size: u64) -> Head {
    Head { size, root: hash(size) }
}

#[derive(Clone)]
pub struct Transaction {
    pub hash: Hash,
    pub from: Head,
    pub to: Head,
    pub nonce: u64,
    pub fees: Fees,
}

#[derive(Clone)]
pub struct WorldBlock {
    pub header: Block,
    pub nonce: u64,
    pub balance: u128,
    /// What the node's own transactions have cost up to here.
    pub paid: u128,
    pub anchors: Rc<Vec<(Head, AnchorRecord)>>,
    mined: Option<(Transaction, bool, u128)>,
}

impl WorldBlock {
    pub fn head(&self) -> Head {
        self.anchors.last().map_or(tree(1), |(head, _)| *head)
    }

    pub fn holds(&self, head: Head) -> Option<AnchorRecord> {
        self.anchors.iter().find(|(held, _)| *held == head).map(|(_, held)| *held)
    }

    pub fn anchor(&mut self, head: Head) {
        let held = AnchorRecord { time: self.header.time, previous_size: self.head().size };
        Rc::make_mut(&mut self.anchors).push((head, held));
    }
}

/// How the RPC and the signer misbehave for now. Chances are in percent, per call.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    pub failures: u8,
    /// The chain moves between two calls of one step.
    pub races: u8,
    pub lag: u64,
    pub finality_lag: u64,
    pub no_finality: bool,
    pub no_proofs: bool,
    pub bad_receipts: bool,
    /// The node refuses transactions in words that mean nothing to us.
    pub unknown_words: bool,
    pub signer_is_down: bool,
    pub signer_lies: bool,
}

pub struct World {
    pub rng: Rng,
    pub blocks: Vec<WorldBlock>,
    pub finalized: u64,
    /// How many blocks lie above the finalized one.
    pub depth: u64,
    /// Whether reorgs may undo finalized blocks.
    pub breaks_finality: bool,
    pub reorgs: u64,
    pub may_reorg: bool,
    pub base_fee: u128,
    pub least_tip: u128,
    pub faults: Faults,
    pub pool: Vec<Transaction>,
    /// Undone by a reorg, and free to come back at any time.
    pub orphans: Vec<Transaction>,
    pub signed: Vec<Transaction>,
    /// The attempts that the ledger has stored.
    pub stored: HashSet<Hash>,
    made: u64,
}

impl World {
    pub fn new(mut rng: Rng) -> Self {
        let header = Block { number: 0, hash: hash(0), time: 1_000, base_fee: Some(U128::from(100)) };
        let first =
            WorldBlock { header, nonce: 0, balance: 1 << 60, paid: 0, anchors: Rc::default(), mined: None };
        Self {
            blocks: vec![first],
            finalized: 0,
            depth: rng.u64(1..12),
            breaks_finality: rng.u8(..4) == 0,
            reorgs: 0,
            may_reorg: rng.u8(..4) != 0,
            base_fee: 100,
            least_tip: 1,
            faults: Faults::default(),
            pool: Vec::new(),
            orphans: Vec::new(),
            signed: Vec::new(),
            stored: HashSet::new(),
            made: 0,
            rng,
        }
    }

    pub fn tip(&self) -> &WorldBlock {
        self.blocks.last().unwrap()
    }

    /// Adds a block in which only `change` happens. Blocks may share a time, as on Arbitrum.
    pub fn extend(&mut self, change: impl FnOnce(&mut WorldBlock)) {
        let mut block = WorldBlock { mined: None, ..self.tip().clone() };
        self.made += 1;
        let number = block.header.number + 1;
        let time = block.header.time + self.rng.u64(0..3);
        block.header =
            Block { number, hash: hash(self.made), time, base_fee: Some(U128::from(self.base_fee)) };
        change(&mut block);
        self.blocks.push(block);
        self.finalized = self.finalized.max(number.saturating_sub(self.depth));
    }

    pub fn mine(&mut self) {
        let base_fee = self.base_fee;
        let WorldBlock { nonce, balance, .. } = *self.tip();
        let price = |fees: Fees| fees.cap.min(base_fee + fees.tip);
        self.pool.retain(|waiting| waiting.nonce >= nonce);
        let fits = |waiting: &&Transaction| {
            let affordable = waiting.fees.cap * u128::from(GAS) <= balance;
            waiting.nonce == nonce && price(waiting.fees) >= base_fee + self.least_tip && affordable
        };
        let chosen = self.pool.iter().find(fits).cloned();
        self.extend(|block| {
            let Some(transaction) = chosen else { return };
            let cost = price(transaction.fees) * u128::from(GAS);
            let succeeds = block.head() == transaction.from;
            block.nonce += 1;
            block.balance -= cost;
            block.paid += cost;
            if succeeds {
                block.anchor(transaction.to);
            }
            block.mined = Some((transaction, succeeds, cost));
        });
    }

    /// Replaces up to ten blocks. Each transaction in them comes back at once, later or never.
    pub fn reorg(&mut self) {
        let height = self.tip().header.number;
        let floor = if self.breaks_finality { 0 } else { self.finalized };
        let depth = self.rng.u64(1..=10).min(height - floor);
        if !self.may_reorg || depth == 0 {
            return;
        }
        self.reorgs += 1;
        for (transaction, ..) in
            self.blocks.split_off((height + 1 - depth) as usize).into_iter().filter_map(|block| block.mined)
        {
            match self.rng.u8(..3) {
                0 => self.pool.push(transaction),
                1 => self.orphans.push(transaction),
                _ => {}
            }
        }
        (0..depth).for_each(|_| self.mine());
    }

    fn chance(&mut self, percent: u8) -> bool {
        percent > 0 && self.rng.u8(..100) < percent
    }

    fn seen(&self, number: u64) -> Result<&WorldBlock, RpcError> {
        let visible = number + self.faults.lag <= self.tip().header.number || number == 0;
        self.blocks
            .get(number as usize)
            .filter(|_| visible)
            .ok_or(RpcError::Refused("header not found".into()))
    }

    fn admit(&mut self, transaction: Transaction) -> Result<(), &'static str> {
        let rose = |new: u128, old: u128| new > old && new >= old * 110 / 100;
        let Transaction { nonce, fees, .. } = transaction;
        match self.pool.iter().find(|waiting| waiting.nonce == nonce) {
            _ if nonce < self.tip().nonce => return Err("nonce too low"),
            _ if fees.cap * u128::from(GAS) > self.tip().balance => return Err("insufficient funds for gas"),
            Some(old) if old.hash == transaction.hash => return Err("already known"),
            Some(old) if !rose(fees.cap, old.fees.cap) || !rose(fees.tip, old.fees.tip) => {
                return Err("replacement transaction underpriced");
            }
            _ => {}
        }
        // What is replaced in one pool may live on in another.
        self.orphans.extend(self.pool.extract_if(.., |waiting| waiting.nonce == nonce));
        self.pool.push(transaction);
        Ok(())
    }
}

/// The world, as the machine's chain and as its signer.
pub struct Simulated(pub RefCell<World>);

impl Simulated {
    fn call<T>(&self, answer: impl FnOnce(&mut World) -> Result<T, RpcError>) -> Result<T, RpcError> {
        let world = &mut *self.0.borrow_mut();
        let Faults { failures, races, .. } = world.faults;
        if world.chance(races) {
            if world.rng.bool() { world.mine() } else { world.reorg() }
        }
        if world.chance(failures) {
            return Err(RpcError::Busy("try later".into()));
        }
        let answer = answer(world);
        if world.chance(failures) { Err(RpcError::Failed("the reply was lost".into())) } else { answer }
    }
}

impl Chain for Simulated {
    fn log_id(&self) -> Hash {
        Hash::ZERO
    }

    async fn block(&self, which: BlockNumberOrTag) -> Result<Block, RpcError> {
        self.call(|world| {
            let Faults { lag, finality_lag, no_finality, .. } = world.faults;
            let latest = world.tip().header.number.saturating_sub(lag);
            let number = match which {
                BlockNumberOrTag::Number(number) => number,
                BlockNumberOrTag::Latest => latest,
                _ if no_finality => u64::MAX / 2,
                _ => world.finalized.saturating_sub(finality_lag).min(latest),
            };
            world.seen(number).map(|block| block.header)
        })
    }

    async fn head(&self, block: u64) -> Result<Option<Head>, RpcError> {
        self.call(|world| Ok(Some(world.seen(block)?.head())))
    }

    async fn roles(&self, _: u64) -> Result<Option<Roles>, RpcError> {
        self.call(|_| {
            Ok(Some(Roles {
                owner: WRITER,
                pending_owner: None,
                writer: WRITER,
                retired: false,
                successor: None,
            }))
        })
    }

    async fn anchored_at(&self, head: Head, block: u64) -> Result<Option<AnchorRecord>, RpcError> {
        self.call(|world| Ok(world.seen(block)?.holds(head)))
    }

    async fn evidence(
        &self,
        anchors: &[Tracked],
        earliest: u64,
    ) -> Result<(BlockRef, Vec<Evidence>), RpcError> {
        self.call(|world| {
            let at = world.seen(world.tip().header.number.saturating_sub(world.faults.lag))?;
            let is_held =
                |anchor: &Tracked| at.holds(anchor.head).is_some_and(|held| held.time == anchor.time);
            if world.faults.no_proofs || at.header.number < earliest || !anchors.iter().all(is_held) {
                return Err(RpcError::Refused("no proof".into()));
            }
            let header = HexBytes(at.header.hash.0.into());
            let evidence = Evidence { header, account_proof: vec![], storage_proof: vec![] };
            Ok((at.header.into(), vec![evidence; anchors.len()]))
        })
    }

    async fn account(&self, address: Address, block: u64) -> Result<Account, RpcError> {
        self.call(|world| {
            world.seen(block).map(|at| Account { address, nonce: at.nonce, balance: at.balance })
        })
    }

    async fn receipt(&self, transaction: Hash) -> Result<Option<Mined>, RpcError> {
        self.call(|world| {
            let mined = world.blocks.iter().find_map(|block| {
                let (_, succeeded, cost) =
                    block.mined.as_ref().filter(|(mined, ..)| mined.hash == transaction)?;
                Some(Mined {
                    block_number: block.header.number,
                    block_hash: block.header.hash,
                    succeeded: *succeeded,
                    cost: *cost,
                })
            });
            match world.faults.bad_receipts.then(|| world.rng.u8(..3)) {
                None => Ok(mined),
                Some(0) => Ok(None),
                Some(1) => Err(RpcError::Refused("transaction indexing is in progress".into())),
                Some(_) => {
                    Ok(Some(Mined { block_number: 1, block_hash: Hash::ZERO, succeeded: true, cost: 0 }))
                }
            }
        })
    }

    async fn quote(&self, _: Address, job: &Job, block: &Block) -> Result<Quote, RpcError> {
        self.call(|world| {
            let quote = Quote { gas: GAS, base_fee: world.base_fee, tip: 2, surcharge: 0 };
            job.extends(Hash::ZERO, world.seen(block.number)?.head())
                .then_some(quote)
                .ok_or(RpcError::Reverted([].into()))
        })
    }

    async fn usual_quote(&self, _: &Block) -> Result<Quote, RpcError> {
        self.call(|world| Ok(Quote { gas: GAS, base_fee: world.base_fee, tip: 2, surcharge: 0 }))
    }

    async fn has_transaction(&self, transaction: Hash) -> Result<bool, RpcError> {
        self.call(|world| Ok(world.pool.iter().any(|waiting| waiting.hash == transaction)))
    }

    async fn send(&self, raw: &HexBytes) -> Result<(), RpcError> {
        self.call(|world| {
            let transaction = world.signed.iter().find(|signed| signed.hash.0[..] == raw.0).unwrap().clone();
            assert!(world.stored.contains(&transaction.hash), "sent before it was stored");
            let unknown_words = world.faults.unknown_words;
            world
                .admit(transaction)
                .map_err(|why| RpcError::Refused(if unknown_words { "no" } else { why }.into()))
        })
    }
}

impl Signer for Simulated {
    fn address(&self) -> Address {
        WRITER
    }

    async fn sign(&self, job: &Job, nonce: u64, _: u64, fees: Fees) -> Result<(Hash, HexBytes), StepError> {
        let faults = self.0.borrow().faults;
        if faults.signer_is_down {
            return Err(Stop::SignerFailed("it is down".into()).into());
        }
        if faults.signer_lies {
            return Err(Stop::SignerMismatch("is another transaction".into()).into());
        }
        let Job::Anchor { from, to, .. } = *job else { unreachable!("the machine only anchors") };
        assert_eq!((from, to), (tree(from.size), tree(to.size)), "signed on top of junk");
        let signed = &mut self.0.borrow_mut().signed;
        let hash = hash(1 + signed.len() as u64);
        signed.push(Transaction { hash, from, to, nonce, fees });
        Ok((hash, HexBytes(hash.0.into())))
    }
}
