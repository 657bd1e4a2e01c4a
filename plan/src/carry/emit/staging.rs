//! Stores that wait in stack buffers until the episode ends.
//!
//! In `if (x[i] > 0) out[k++] = x[i];` no byte after the last element may be written, and a masked store is slow on Zen
//! and missing for bytes. Whole vectors go to a buffer instead, without a branch, and exactly the right elements leave it.

use itertools::Itertools;

use super::Job;
use super::trackers::Count;
use crate::analysis::poly::Poly;
use crate::carry::legal::accesses::{Motion, VectorAccess};
use crate::cost::carry::{COPIES_PER_TURN, LISTED_DENSITY};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast};
use crate::ir::program::{LoadKind, Statement, Variable};
use crate::ir::types::{Scalar, low_bits};
use crate::lower::masks::Mask;
use crate::lower::pack::Reading;
use crate::lower::tables::Move;
use crate::lower::vectors::Span;
use crate::lower::widen::Lanes;

/// A whole vector may be stored after what a buffer holds.
const SLACK_BYTES: u32 = 64;
/// The stack that a store takes whatever the length of an episode: the slack of its values and of its list.
pub const MOST_BYTES_BESIDES: u32 = 2 * SLACK_BYTES;
/// An entry of a list is an iteration within the episode.
const ENTRY: Scalar = Scalar::I16;
/// The lanes that one look-up in a table lists.
const LISTED_AT_ONCE: u32 = 8;

pub fn bytes_per_iteration(store: &VectorAccess) -> u32 {
    value_bytes(store) + if store.motion == Motion::Listed { ENTRY.bytes() } else { 0 }
}

fn value_bytes(store: &VectorAccess) -> u32 {
    store.size() * store.slots.len().max(1) as u32
}

pub struct Staged<'a> {
    store: &'a VectorAccess,
    /// The counter that the address moves with.
    counter: Value,
    /// The iterations that add an element.
    advances: Value,
    values: Value,
    /// The elements that are waiting.
    count: Variable,
    layout: Layout,
}

#[derive(Clone, Copy)]
enum Layout {
    /// Each iteration has its place among the values, and this buffer lists those that store.
    Listed(Value),
    /// The values follow one another.
    Packed(Option<Overhang>),
    /// In `k += is_new[i]; out[k] = x[i];` each element keeps the last value of its run. The first element is stored only
    /// if the first iteration does not advance, so the variable has the lowest that is.
    LastOfRuns(Variable),
    /// The values follow one another, with several from each iteration.
    Interleaved,
}

/// In `out[k] = x[i]; k += keep[i];` the last iteration stores even if it does not advance.
#[derive(Clone, Copy)]
struct Overhang {
    last_vector: Variable,
    /// 1 if its last lane has not advanced, and otherwise 0.
    extra: Variable,
}

impl<'a> Staged<'a> {
    pub fn new(b: &mut Builder, job: Job, store: &'a VectorAccess) -> Self {
        let episode = job.longest_episode.expect("delayed stores limit an episode");
        let values = b.buffer(episode * value_bytes(store) + SLACK_BYTES);
        let count = b.zeroed(Scalar::I64);
        let Motion::AtCursor { cursor, reading } = store.motion else {
            let layout = Layout::Listed(b.buffer((episode + LISTED_AT_ONCE) * ENTRY.bytes()));
            return Self {
                store,
                counter: job.analysis.body.lp.counter,
                advances: store.site.when,
                values,
                count,
                layout,
            };
        };
        let layout = if !store.slots.is_empty() {
            Layout::Interleaved
        } else if reading == Reading::Before {
            let piece = store.site.scalar.lanes(b.pack_lanes(store.site.scalar).min(job.width));
            Layout::Packed(Some(Overhang { last_vector: b.zeroed(piece), extra: b.zeroed(Scalar::I64) }))
        } else if reading == Reading::After {
            let none_yet = b.int(1);
            Layout::LastOfRuns(b.variable(none_yet))
        } else {
            Layout::Packed(None)
        };
        let cursor = job.analysis.cursors[cursor];
        let counter = if reading == Reading::After { cursor.after } else { cursor.before };
        Self { store, counter, advances: cursor.advances, values, count, layout }
    }

    pub fn count(&self) -> Option<Count> {
        let counts_advances = matches!(self.layout, Layout::Packed(_) | Layout::LastOfRuns(_));
        counts_advances.then_some(Count { condition: self.advances, variable: self.count })
    }

    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        let slots = self.store.slots.iter().flat_map(|slot| [slot.value, slot.when]);
        slots.chain([self.store.source.value, self.advances])
    }

    /// `position` is the step's first iteration within the episode.
    pub fn stage(&self, b: &mut Builder, lanes: &mut Lanes, position: Value) {
        let count = b.get(self.count);
        if !matches!(self.layout, Layout::Listed(_)) {
            // The copy at the end should not have to wait for these lines.
            let address = self.destination(b, lanes, count.into());
            b.prefetch(address, lanes.width * self.store.size());
        }
        let count = match self.layout {
            Layout::Listed(list) => self.stage_listed(b, lanes, position, list, count),
            Layout::Packed(overhang) => self.stage_packed(b, lanes, overhang, count),
            Layout::LastOfRuns(lowest) => self.stage_last_of_runs(b, lanes, lowest, count),
            Layout::Interleaved => self.stage_interleaved(b, lanes, count),
        };
        b.set(self.count, count);
    }

    /// Where the source stores when the counter has this value.
    fn destination(&self, b: &mut Builder, lanes: &Lanes, index: Poly) -> Value {
        let mut there = lanes.fork();
        there.set_counter(self.counter, index);
        there.place(b, &self.store.bounded, self.store.site.scalar).lane(b, 0)
    }

    fn stage_packed(&self, b: &mut Builder, lanes: &mut Lanes, overhang: Option<Overhang>, mut count: Value) -> Value {
        for span in Span::cut(lanes.width, b.pack_lanes(self.store.site.scalar)) {
            let values = lanes.vector(b, self.store.source.value, span);
            let kept = lanes.mask(b, self.advances, span);
            count = self.append(b, values, kept, count);
            if let Some(overhang) = overhang
                && span.range().end == lanes.width
            {
                let advanced = b.with(Binary::LShr, kept.bits, span.lanes - 1);
                let stayed = b.with(Binary::Xor, advanced, 1);
                b.set(overhang.last_vector, values);
                b.set(overhang.extra, stayed);
            }
        }
        count
    }

    /// A lane is kept if the next one advances. So is the last of each piece, which the next piece may overwrite.
    fn stage_last_of_runs(&self, b: &mut Builder, lanes: &mut Lanes, lowest: Variable, mut count: Value) -> Value {
        for span in Span::cut(lanes.width, b.pack_lanes(self.store.site.scalar)) {
            let values = lanes.vector(b, self.store.source.value, span);
            let advances = lanes.mask(b, self.advances, span).bits;
            let first_advances = b.with(Binary::And, advances, 1);
            let first = b.add(count, first_advances);
            if span.first == 0 {
                let so_far = b.get(lowest);
                let least = b.min(so_far, first);
                b.set(lowest, least);
            }
            let next_advances = b.with(Binary::LShr, advances, 1);
            let bits = b.with(Binary::Or, next_advances, 1i64 << (span.lanes - 1));
            let kept = Mask { vector: b.bits_mask(bits, Span { first: 0, ..span }), bits };
            self.append(b, values, kept, first);
            let more = b.count_ones(advances);
            count = b.add(count, more);
        }
        count
    }

    fn append(&self, b: &mut Builder, values: Value, kept: Mask, count: Value) -> Value {
        let address = b.element(self.values, count, self.store.size());
        let packed = b.pack(values, kept);
        b.store(address, packed, None);
        let more = b.count_ones(kept.bits);
        b.add(count, more)
    }

    fn stage_interleaved(&self, b: &mut Builder, lanes: &mut Lanes, mut count: Value) -> Value {
        let slots = &self.store.slots;
        let integer = self.store.site.scalar.as_integer();
        for span in lanes.spans(b, integer) {
            let unused = b.constant(integer.lanes(span.lanes), 0);
            let mut values = vec![unused; slots.len().next_power_of_two()];
            let mut masks = values.clone();
            for (at, slot) in slots.iter().enumerate() {
                let value = lanes.vector(b, slot.value, span);
                let when = lanes.vector(b, slot.when, span);
                values[at] = b.reinterpret(value, integer);
                masks[at] = b.cast(Cast::SExt, when, integer);
            }
            for (values, mask) in b.interleave(&values).into_iter().zip(b.interleave(&masks)) {
                let kept = b.less_than(mask, 0);
                let bits = b.mask_bits(kept);
                for group in Span::cut(span.lanes, b.pack_lanes(integer)) {
                    let values = b.slice(values, group);
                    let kept = Mask { vector: b.slice(kept, group), bits: b.bits_in(bits, group) };
                    count = self.append(b, values, kept, count);
                }
            }
        }
        count
    }

    fn stage_listed(
        &self,
        b: &mut Builder,
        lanes: &mut Lanes,
        position: Value,
        list: Value,
        mut count: Value,
    ) -> Value {
        let site = &self.store.site;
        let value = self.store.source.value;
        let place = lanes.place(b, &site.address, site.scalar);
        let start = b.element(self.values, position, self.store.size());
        for span in lanes.spans(b, site.scalar) {
            let address = b.offset_by(start, span.first * self.store.size());
            let piece = lanes.vector(b, value, span);
            b.store(address, piece, None);
        }
        let position = b.cast(Cast::Trunc, position, ENTRY);
        for group in Span::cut(lanes.width, LISTED_AT_ONCE) {
            let bits = lanes.mask(b, site.when, group).bits;
            let mut more = b.count_ones(bits);
            if place.direction().is_some() {
                // A full group is stored at once and not listed; any other goes to the dump.
                let is_full = b.equals(bits, low_bits(group.lanes) as i64);
                let lowest = place.lowest(b, group);
                let address = b.address_if(is_full, lowest);
                let whole = lanes.vector(b, value, group);
                let whole = place.oriented(b, whole);
                b.store(address, whole, None);
                more = b.with(Binary::And, more, group.lanes - 1);
            }
            let storing_lanes = b.lane_sources(Move::Packed, group.lanes, bits, ENTRY);
            let first = b.splat(position, group.lanes);
            let first = b.with(Binary::Add, first, group.first);
            let address = b.element(list, count, ENTRY.bytes());
            let iterations = b.add(storing_lanes, first);
            b.store(address, iterations, None);
            count = b.add(count, more);
        }
        count
    }

    /// Makes the stores. `start` has the episode's first values; `iterations` is how many it is expected to run.
    pub fn flush(&self, b: &mut Builder, start: &Lanes, iterations: f64) {
        let size = self.store.size();
        let mut count = b.get(self.count);
        if let Layout::Packed(Some(overhang)) = self.layout {
            let last_vector = b.get(overhang.last_vector);
            let extra = b.get(overhang.extra);
            let address = b.element(self.values, count, size);
            let value = b.extract_last(last_vector);
            b.store(address, value, None);
            count = b.add(count, extra);
        }
        let mut first = b.int(0);
        if let Layout::LastOfRuns(lowest) = self.layout {
            first = b.get(lowest);
            let end = b.with(Binary::Add, count, 1);
            count = b.sub(end, first);
        }
        let any = b.nonzero(count);
        let is_dense = self.store.bounded.coefficient(self.counter) == i128::from(size).into();
        b.when(any, 1.0, |b| match self.layout {
            Layout::Listed(list) => self.copy_listed(b, start, list, count, iterations * LISTED_DENSITY),
            _ if is_dense => {
                let to = self.destination(b, start, Poly::default());
                let [to, from] = [to, self.values].map(|array| b.element(array, first, size));
                let bytes = b.with(Binary::Mul, count, size);
                b.push(Statement::Copy { to, from, bytes });
            }
            _ => {
                let last = b.with(Binary::Add, count, -1);
                self.copy_singly(b, start, count, iterations, |b, first, offset| {
                    let index = b.with(Binary::Add, first, offset);
                    b.min(index, last)
                });
            }
        });
    }

    fn copy_listed(&self, b: &mut Builder, start: &Lanes, list: Value, count: Value, expected: f64) {
        let last = b.with(Binary::Add, count, -1);
        let last_entry = b.element(list, last, ENTRY.bytes());
        let end = b.element(list, count, ENTRY.bytes());
        let last_iteration = b.load(ENTRY, last_entry, LoadKind::Plain, None);
        let padding = b.splat(last_iteration, COPIES_PER_TURN);
        b.store(end, padding, None);
        self.copy_singly(b, start, count, expected, |b, first, offset| {
            let entries = b.element(list, first, ENTRY.bytes());
            let entry = b.offset_by(entries, offset * ENTRY.bytes());
            let iteration = b.load(ENTRY, entry, LoadKind::Plain, None);
            b.cast(Cast::ZExt, iteration, Scalar::I64)
        });
    }

    /// Stores a few elements in each turn. `index_of` gives the index of element `first + offset`; beyond the count it
    /// repeats the last, which changes nothing.
    fn copy_singly(
        &self,
        b: &mut Builder,
        start: &Lanes,
        count: Value,
        expected: f64,
        index_of: impl Fn(&mut Builder, Value, u32) -> Value,
    ) {
        let copied = b.zeroed(Scalar::I64);
        let turns = b.open(true);
        let first = b.get(copied);
        let read = |offset| {
            let index = index_of(b, first, offset);
            let from = b.element(self.values, index, self.store.size());
            let to = self.destination(b, start, index.into());
            (to, b.load(self.store.site.scalar, from, LoadKind::Plain, None))
        };
        for (to, value) in (0..COPIES_PER_TURN).map(read).collect_vec() {
            b.store(to, value, Some(self.store.origin()));
        }
        let next = b.with(Binary::Add, first, COPIES_PER_TURN);
        b.set(copied, next);
        let more = b.less(next, count);
        b.leave_unless(more, turns);
        b.close(turns, expected / f64::from(COPIES_PER_TURN));
    }
}
