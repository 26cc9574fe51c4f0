//! The log's tree and each run's, stored in *tiles*: rows of up to 256 hashes of one height.
//!
//! ```text
//! level 1   [ A B ]                       each hash is the root of one full tile below
//! level 0   [ 256 leaves ] [ 256 leaves ] [ 40 leaves ]
//!                 A              B
//! ```
//!
//! The seven heights between two levels are not stored, but hashed again when a proof needs them.

use std::collections::{HashMap, hash_map::Entry};

use peaklog_prover::{
    Hash, Head, Hex,
    tree::{Merkle, Mmr, Nodes},
};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, store::Db};

/// How many heights of the tree one tile spans.
const HEIGHT: u32 = 8;
const WIDTH: u64 = 1 << HEIGHT;
/// How many tiles, at 16 KiB each, a reader keeps.
const CACHED_TILES: usize = 512;

/// The log's tree, or a run's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TreeId(pub(in crate::store) i64);

impl TreeId {
    pub const LOG: Self = Self(0);
}

/// Makes proofs from one tree. It does not see what is appended after its first read.
pub(crate) struct Tree<'a> {
    db: &'a Db,
    id: TreeId,
    tiles: HashMap<(u32, u64), Mmr>,
}

impl Db {
    pub fn tree(&self, id: TreeId) -> Tree<'_> {
        Tree { db: self, id, tiles: HashMap::new() }
    }

    /// Appends `hashes` to a level that has `size` so far. The root of each tile that fills up is appended
    /// to the level above.
    pub(super) fn extend_level(&self, id: TreeId, level: u32, size: u64, mut hashes: &[Hash]) -> Result<()> {
        let mut at = size;
        let mut roots = Vec::new();
        while !hashes.is_empty() {
            let number = at / WIDTH;
            let filled = (at % WIDTH) as usize;
            let mut tile = self.tile(id, level, number)?;
            if tile.len() != filled {
                return Err(Error::damaged(format_args!(
                    "tile {level}/{number} of tree {} has the wrong length",
                    id.0
                )));
            }
            let (fitting, rest) = hashes.split_at(hashes.len().min(WIDTH as usize - filled));
            tile.extend(fitting);
            self.save_tile(id, level, number, &tile)?;
            roots.extend(root_if_full(&tile));
            self.with_cache(|cache| {
                cache.tiles.insert((id, level, number), tile);
                // A tile that has not been written is empty.
                cache.tiles.entry((id, level, number + 1)).or_default();
            });
            at += fitting.len() as u64;
            hashes = rest;
        }
        if roots.is_empty() { Ok(()) } else { self.extend_level(id, level + 1, size / WIDTH, &roots) }
    }

    fn save_tile(&self, id: TreeId, level: u32, number: u64, tile: &[Hash]) -> Result<()> {
        let bytes: Vec<[u8; 32]> = tile.iter().map(|hash| hash.0).collect();
        let sql = "INSERT INTO tiles VALUES (?, ?, ?, ?)
                   ON CONFLICT (tree, level, number) DO UPDATE SET hashes = excluded.hashes";
        self.replace(sql, 3, params![id.0, level, number, bytes.as_flattened()])
    }

    /// Puts the hashes of `tile` in place of the `had` that a snapshot showed. Those appended since are kept.
    pub(super) fn mend_tile(
        &self,
        id: TreeId,
        mut level: u32,
        mut number: u64,
        mut tile: Vec<Hash>,
        had: usize,
    ) -> Result<()> {
        let appended: Vec<Hash> = self.tile(id, level, number)?.into_iter().skip(had).collect();
        tile.extend(&appended);
        self.save_tile(id, level, number, &tile)?;
        // If it has filled up since, a wrong root went to the level above, and perhaps further.
        while !appended.is_empty()
            && let Some(root) = root_if_full(&tile)
        {
            let place = (number % WIDTH) as usize;
            level += 1;
            number /= WIDTH;
            tile = self.tile(id, level, number)?;
            *tile.get_mut(place).ok_or_else(|| Error::damaged("a tile is short"))? = root;
            self.save_tile(id, level, number, &tile)?;
        }
        Ok(())
    }

    /// Brings a run's tree up to date after its event `seq` was stored.
    pub(super) fn extend_run_tree(&self, id: TreeId, seq: u64) -> Result<()> {
        if !(seq + 1).is_multiple_of(WIDTH) {
            return Ok(());
        }
        let root = root_if_full(&self.tile(id, 0, seq / WIDTH)?)
            .ok_or_else(|| Error::damaged("an event is missing"))?;
        self.extend_level(id, 1, seq / WIDTH, &[root])
    }

    fn tile(&self, id: TreeId, level: u32, number: u64) -> Result<Vec<Hash>> {
        // A run's leaves are stored with its events.
        if level == 0 && id != TreeId::LOG {
            return self.event_leaves(id, number * WIDTH..(number + 1) * WIDTH);
        }
        let sql = "SELECT hashes FROM tiles WHERE tree = ? AND level = ? AND number = ?";
        let load = || {
            let bytes: Option<Vec<u8>> =
                self.first(sql, params![id.0, level, number], |row| Ok(row.get(0)?))?;
            Ok(bytes.unwrap_or_default().as_chunks().0.iter().copied().map(Hex).collect())
        };
        self.cached(|cache| &mut cache.tiles, &(id, level, number), load)
    }
}

/// Computes the nodes above a tile's hashes.
fn expand(tile: &[Hash]) -> Mmr {
    let mut nodes = Mmr::new(Merkle::KECCAK);
    nodes.extend(tile);
    nodes
}

fn root_if_full(tile: &[Hash]) -> Option<Hash> {
    if tile.len() != WIDTH as usize {
        return None;
    }
    expand(tile).head().map(|head| head.root)
}

impl Tree<'_> {
    /// The head at `size`, from 1 to the tree's size.
    pub fn head(&mut self, size: u64) -> Result<Head> {
        self.expect_sizes(size > 0)?;
        Merkle::KECCAK.head(self, size)
    }

    /// The path of leaf `index` at `size`.
    pub fn path(&mut self, index: u64, size: u64) -> Result<Vec<Hash>> {
        self.expect_sizes(index < size)?;
        Merkle::KECCAK.path(self, index, size)
    }

    /// The consistency proof from `old` to `new`.
    pub fn consistency(&mut self, old: u64, new: u64) -> Result<Vec<Hash>> {
        self.expect_sizes(0 < old && old <= new)?;
        Merkle::KECCAK.consistency(self, old, new)
    }

    /// Callers check what users send, so a size that makes no sense came from the store.
    fn expect_sizes(&self, holds: bool) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(Error::damaged(format_args!("the sizes of tree {} are wrong", self.id.0)))
        }
    }
}

impl Nodes for Tree<'_> {
    type Error = Error;

    fn node(&mut self, height: u32, index: u64) -> Result<Hash> {
        let level = height / HEIGHT;
        let height_in_tile = height % HEIGHT;
        let per_tile = WIDTH >> height_in_tile;
        let number = index / per_tile;
        if self.tiles.len() == CACHED_TILES {
            self.tiles.clear();
        }
        let tile = match self.tiles.entry((level, number)) {
            Entry::Occupied(tile) => tile.into_mut(),
            Entry::Vacant(place) => place.insert(expand(&self.db.tile(self.id, level, number)?)),
        };
        let short = |_| Error::damaged(format_args!("tile {level}/{number} of tree {} is short", self.id.0));
        tile.node(height_in_tile, index % per_tile).map_err(short)
    }
}
