//! Rows that lie across the lanes: the inner loop is unrolled, and each row moves 16 bytes at a time.
//!
//! With `i` in lanes, `s += a[i][j]` would load one element from each of eight rows. Loading four `float` from each row
//! and transposing them serves four iterations. That makes loads early and stores late, within their
//! [slack](Legal::slack).

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::cost::nest as cost;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::place::Place;
use crate::lower::transpose::block_columns;
use crate::lower::widen::Lanes;
use crate::nest::context::Nest;
use crate::nest::legal::Legal;
use crate::nest::loops::{Access, Loop};

/// How an access walks along its row.
#[derive(Clone, Copy)]
struct Walk<'a> {
    access: &'a Access,
    /// Elements for each iteration; negative if it walks backwards.
    stride: i128,
    /// Its place in a record whose fields are all accessed.
    field: i128,
}

pub struct Blocks<'a> {
    /// By position in the loop's body.
    walks: FxHashMap<usize, Walk<'a>>,
    /// The iteration within the step that is being emitted.
    iteration: u32,
    /// For each block, by the starts of its rows, its pieces, and in each piece a vector for each column.
    loaded: FxHashMap<Vec<Place>, Vec<Vec<Value>>>,
    /// For each block, the columns so far, each in pieces.
    stored: FxHashMap<Vec<Place>, Vec<Vec<Value>>>,
}

impl<'a> Walk<'a> {
    /// `None` unless the access, with those to the other fields of its record, fills whole blocks.
    fn of(nest: &Nest, lp: &Loop, access: &'a Access) -> Option<Self> {
        let size = i128::from(access.scalar.bytes());
        let columns = i128::from(block_columns(access.scalar));
        let stride = access.address.coefficient(lp.counter).divide_exactly(size).and_then(|step| step.as_constant());
        if let Some(stride @ (1 | -1)) = stride {
            return Some(Self { access, stride, field: 0 });
        }
        let is_alike = |other: &&Access| {
            other.family == access.family
                && other.is_store == access.is_store
                && other.scalar == access.scalar
                && nest.graph.is_true(other.when)
        };
        let offsets =
            lp.accesses().filter(is_alike).filter_map(|other| (&other.address - &access.address).as_constant());
        let offsets = offsets.sorted().dedup().collect_vec();
        let first = *offsets.first()?;
        let fields = offsets.len() as i128;
        let has_no_gaps = offsets.into_iter().eq((0..fields).map(|field| first + field * size));
        let field = -first / size;
        if has_no_gaps && !access.is_store && fields >= columns {
            // Each iteration reads whole blocks, so it does not matter where the next one does. The last may overlap.
            let block = (field - field % columns).min(fields - columns);
            return Some(Self { access, stride: columns, field: field - block });
        }
        let stride = stride.filter(|&stride| stride == fields && columns % stride == 0)?;
        has_no_gaps.then_some(Self { access, stride, field })
    }

    /// The iterations that one block serves.
    fn iterations(self) -> u32 {
        block_columns(self.access.scalar) / self.stride.unsigned_abs() as u32
    }
}

/// Whether every lane always makes the access, in a row of its own that stays the same while the loop runs.
fn has_a_row_in_each_lane(nest: &Nest, legal: &Legal, lp: &Loop, lanes: &mut Lanes, access: &Access) -> bool {
    let Some(lane_counter) = lanes.lane_counter else { return false };
    let near = cost::MOST_ELEMENTS_BETWEEN_NEAR_LANES * i128::from(access.scalar.bytes());
    if !legal.tree().is_strided_in(nest, lp, &access.address) || !nest.graph.is_true(access.when) {
        return false;
    }
    if lanes.irregular_atoms(&access.address).is_empty() {
        let apart = access.address.coefficient(lane_counter).as_constant();
        apart.is_none_or(|apart| apart.abs() > near) && lanes.may_load_every_lane()
    } else {
        // An inactive lane may not have loaded its pointer.
        lanes.all_are_active()
    }
}

impl<'a> Blocks<'a> {
    /// `None` if no access of the loop gains from blocks.
    pub fn plan(nest: &Nest, legal: &Legal, lp: &'a Loop, lanes: &mut Lanes) -> Option<Self> {
        let mut walks = FxHashMap::default();
        for (position, statement) in lp.body.iter().enumerate() {
            if let Some(access) = statement.as_access()
                && legal.slack(lp, position) >= block_columns(access.scalar) - 1
                && lanes.width >= block_columns(access.scalar)
                && has_a_row_in_each_lane(nest, legal, lp, lanes, access)
                && let Some(walk) = Walk::of(nest, lp, access)
            {
                walks.insert(position, walk);
            }
        }
        if walks.is_empty() {
            return None;
        }
        Some(Self { walks, iteration: 0, loaded: FxHashMap::default(), stored: FxHashMap::default() })
    }

    /// The iterations in a step, which fill every block.
    pub fn iterations(&self) -> u32 {
        self.walks.values().map(|walk| walk.iterations()).fold(1, u32::max)
    }

    pub fn begin_iteration(&mut self, iteration: u32) {
        self.iteration = iteration;
    }

    /// Whether the statement at this position of the body goes by blocks.
    pub fn includes(&self, position: usize) -> bool {
        self.walks.contains_key(&position)
    }

    pub fn access(&mut self, b: &mut Builder, lanes: &mut Lanes, position: usize) {
        let Walk { access, stride, field } = self.walks[&position];
        let columns = i128::from(block_columns(access.scalar));
        let walked = (i128::from(self.iteration) * stride.abs() + field) % columns;
        let column = if stride < 0 { columns - 1 - walked } else { walked };
        let first_column = &access.address - column * i128::from(access.scalar.bytes());
        let start = lanes.lane_places(b, &first_column, access.scalar);
        if !access.is_store {
            let spans = lanes.spans(b, access.scalar);
            let load = || spans.iter().map(|&rows| b.load_block(&start, rows, access.origin)).collect();
            let block = self.loaded.entry(start.clone()).or_insert_with(load);
            return lanes.bind(access.value, block.iter().map(|piece| piece[column as usize]).collect_vec());
        }
        let block = self.stored.entry(start.clone()).or_default();
        block.insert(if stride < 0 { 0 } else { block.len() }, lanes.pieces(b, access.value));
        if walked == columns - 1 {
            store_block(b, lanes, access, &start, block);
        }
    }
}

fn store_block(b: &mut Builder, lanes: &mut Lanes, store: &Access, start: &[Place], columns: &[Vec<Value>]) {
    let wanted = (0..lanes.width).map(|row| lanes.holds_in_lane(b, store.when, row)).collect_vec();
    for (piece, rows) in lanes.spans(b, store.scalar).into_iter().enumerate() {
        b.store_block(start, rows, columns.iter().map(|column| column[piece]).collect(), &wanted, store.origin);
    }
}
