//! Rows that lie across the lanes: the inner loop is unrolled, and each row moves 16 bytes at a time.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::memory::Fresh;
use super::schedule::Shape;
use super::tree::{Counted, Facts, Touch};
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::lower::place::Place;
use crate::lower::transpose::block_columns;
use crate::lower::widen::Lanes;

/// How an access walks along its row.
#[derive(Clone, Copy)]
struct Walk {
    /// Elements for each iteration; negative if it walks backwards.
    stride: i128,
    /// Its place in a record whose fields are all accessed.
    field: i128,
}

pub struct Blocks {
    walks: FxHashMap<Origin, Walk>,
    /// The iterations that fill every block.
    pub unroll: u32,
    /// Which of them is being emitted.
    pub iteration: u32,
    /// For each block, its columns, each in pieces.
    loaded: FxHashMap<Place, Vec<Vec<Value>>>,
    stored: FxHashMap<Place, Vec<Vec<Value>>>,
}

impl Blocks {
    /// `None` if no access of the loop gains from blocks.
    pub fn plan(facts: &Facts, shape: &Shape, lp: &Counted, lanes: &mut Lanes, is_jammed: bool) -> Option<Self> {
        let across = lanes.lane_counter.filter(|_| lp.is_innermost())?;
        let touches = lp.touches().collect_vec();
        let mut walk = |touch: &&Touch| {
            let (site, size) = (&touch.site, i128::from(touch.site.scalar.bytes()));
            let stride = site.address.coefficient(lp.counter).divide_exactly(size)?.as_constant()?;
            let is_far = site.address.coefficient(across).as_constant().is_none_or(|apart| apart.abs() > 4 * size);
            let columns = block_columns(site.scalar);
            let is_regular = site.address.atoms().all(|atom| {
                atom == across || atom == lp.counter || !facts.changes_in(lp, [atom]) && !lanes.varies(atom)
            });
            let kin = touches.iter().filter(|other| other.family == touch.family).collect_vec();
            let offsets = kin.iter().filter(|other| {
                other.is_store == touch.is_store
                    && other.site.scalar == site.scalar
                    && lanes.source.is_true(other.site.when)
            });
            let offsets = offsets
                .filter_map(|other| (&other.site.address - &site.address).as_constant())
                .sorted()
                .dedup()
                .collect_vec();
            let is_record =
                offsets.iter().copied().eq((0..stride).map(|field| offsets.first().unwrap_or(&0) + field * size));
            let field = if stride.abs() == 1 {
                0
            } else {
                -offsets.first().filter(|_| is_record && i128::from(columns) % stride == 0)? / size
            };
            // Loads move up and stores down within a block, which only an update in place survives.
            let is_in_place = kin.iter().all(|other| {
                (&other.site.address, other.site.scalar, other.site.when) == (&site.address, site.scalar, site.when)
            });
            let is_ordered = kin.iter().rev().skip(1).all(|other| !other.is_store);
            let may_wait =
                kin.last().is_some_and(|store| shape.may_wait.get(&(across, store.site.origin)) == Some(&true));
            let is_safe =
                kin.iter().all(|other| !other.is_store) || is_in_place && is_ordered && may_wait && !is_jammed;
            let is_usable =
                is_far && is_regular && is_safe && lanes.source.is_true(site.when) && lanes.width >= columns;
            is_usable.then(|| (site.origin, Walk { stride, field }, columns / stride.unsigned_abs() as u32))
        };
        let found = touches.iter().filter_map(&mut walk).collect_vec();
        let unroll = found.iter().map(|found| found.2).max()?;
        Some(Self {
            walks: found.iter().map(|found| (found.0, found.1)).collect(),
            unroll,
            iteration: 0,
            loaded: <_>::default(),
            stored: <_>::default(),
        })
    }

    /// Makes the access, if it is one that goes by blocks.
    pub fn touch(&mut self, b: &mut Builder, lanes: &mut Lanes, touch: &Touch, fresh: Option<Fresh>) -> bool {
        let site = &touch.site;
        let Some(&Walk { stride, field }) = self.walks.get(&site.origin) else { return false };
        let columns = i128::from(block_columns(site.scalar));
        let walked = (i128::from(self.iteration) * stride.abs() + field) % columns;
        let column = if stride < 0 { columns - 1 - walked } else { walked };
        let start =
            lanes.place(b, &site.address, site.scalar).moved(&Poly::from(-column * i128::from(site.scalar.bytes())));
        let spans = lanes.spans(b, site.scalar);
        if !touch.is_store {
            let block = self
                .loaded
                .entry(start.clone())
                .or_insert_with(|| spans.iter().map(|&rows| b.load_block(&start, rows, site.origin)).collect());
            lanes.bind(touch.value, block.iter().map(|piece| piece[column as usize]).collect_vec());
            return true;
        }
        let block = self.stored.entry(start.clone()).or_default();
        block.insert(if stride < 0 { 0 } else { block.len() }, lanes.pieces(b, touch.value));
        if walked == columns - 1 {
            let wanted = (0..lanes.width)
                .map(|row| fresh.map_or(b.truth(true), |fresh| lanes.lane(b, fresh.mask, row)))
                .collect_vec();
            for (at, &rows) in spans.iter().enumerate() {
                b.store_block(&start, rows, block.iter().map(|column| column[at]).collect(), &wanted, site.origin);
            }
        }
        true
    }
}
