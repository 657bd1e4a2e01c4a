//! Stores that wait in stack buffers until the episode ends.
//!
//! A compaction may not write past its last element, and a masked store is slow on Zen and missing for
//! bytes. Whole vectors go to a buffer instead, without a branch, and exactly the right elements leave it.

use itertools::Itertools;

use super::streams::{Cursor, Motion, Stream};
use crate::analysis::poly::Poly;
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

/// A whole vector is stored at the end of what a buffer holds.
pub const SLACK_BYTES: u32 = 64;
/// The elements that one turn of a copying loop moves.
const COPIES_PER_TURN: u32 = 4;
/// The share of iterations that are listed when the original is at its best: when nearly all store, or nearly none.
const LISTED_DENSITY: f64 = 0.12;

pub struct Staged<'a> {
    stream: &'a Stream,
    /// The counter that the address moves with.
    counter: Value,
    values: Value,
    /// The iterations that store, for a listed store.
    list: Option<Value>,
    count: Variable,
    /// For a store made in every iteration: the last vector, and whether its last lane stays beyond the count.
    last: Option<(Variable, Variable)>,
    advances: Value,
}

impl<'a> Staged<'a> {
    pub fn new(
        b: &mut Builder,
        stream: &'a Stream,
        cursors: &[Cursor],
        lanes: &Lanes,
        counter: Value,
        strip: u32,
    ) -> Self {
        let scalar = stream.site.scalar;
        let (values, count) =
            (b.buffer(strip * stream.slots.len().max(1) as u32 * scalar.bytes() + SLACK_BYTES), b.zeroed(Scalar::I64));
        let Motion::AtCursor { cursor, reading } = stream.motion else {
            let list = Some(b.buffer((strip + 8) * 2));
            return Self { stream, counter, values, list, count, last: None, advances: stream.site.when };
        };
        let piece = scalar.lanes(b.pack_lanes(scalar).min(lanes.width));
        let last = (reading == Reading::Before).then(|| (b.zeroed(piece), b.zeroed(Scalar::I64)));
        Self {
            stream,
            counter: cursors[cursor].before,
            values,
            list: None,
            count,
            last,
            advances: cursors[cursor].advances,
        }
    }

    /// A condition, and the variable that counts the iterations in which it has held.
    pub fn tally(&self) -> Option<(Value, Variable)> {
        (self.list.is_none() && self.stream.slots.is_empty()).then_some((self.advances, self.count))
    }

    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        let slots = self.stream.slots.iter().flat_map(|slot| [slot.value, slot.when]);
        slots.chain([self.stream.access.value, self.advances])
    }

    /// `position` is the step's first iteration within the episode.
    pub fn stage(&self, b: &mut Builder, lanes: &mut Lanes, position: Value) {
        let count = b.get(self.count);
        if self.list.is_none() {
            self.prefetch(b, lanes, count);
        }
        let count = match self.list {
            Some(list) => self.stage_listed(b, lanes, position, list, count),
            None if self.stream.slots.is_empty() => self.stage_packed(b, lanes, count),
            None => self.stage_slots(b, lanes, count),
        };
        b.set(self.count, count);
    }

    /// Fetches the lines that this step's elements will go to, so that the copy does not wait for memory.
    fn prefetch(&self, b: &mut Builder, lanes: &Lanes, count: Value) {
        let (mut here, site) = (lanes.fork(), &self.stream.site);
        here.set_counter(self.counter, count.into());
        let address = here.place(b, &self.stream.bounded, site.scalar).lane(b, 0);
        b.prefetch(address, lanes.width * site.scalar.bytes());
    }

    fn stage_packed(&self, b: &mut Builder, lanes: &mut Lanes, mut count: Value) -> Value {
        let scalar = self.stream.site.scalar;
        for span in Span::cut(lanes.width, b.pack_lanes(scalar)) {
            let (values, kept) = (lanes.vector(b, self.stream.access.value, span), lanes.mask(b, self.advances, span));
            count = self.append(b, values, kept, count);
            if let Some((last, stays)) = self.last.filter(|_| span.range().end == lanes.width) {
                let advanced = b.with(Binary::LShr, kept.bits, span.lanes - 1);
                let stayed = b.with(Binary::Xor, advanced, 1);
                b.set(last, values);
                b.set(stays, stayed);
            }
        }
        count
    }

    fn append(&self, b: &mut Builder, values: Value, kept: Mask, count: Value) -> Value {
        let (address, packed) = (b.element(self.values, count, self.stream.site.scalar.bytes()), b.pack(values, kept));
        b.store(address, packed, None);
        let more = b.count_ones(kept.bits);
        b.add(count, more)
    }

    fn stage_slots(&self, b: &mut Builder, lanes: &mut Lanes, mut count: Value) -> Value {
        let (slots, integer) = (&self.stream.slots, self.stream.site.scalar.as_integer());
        for span in lanes.spans(b, integer) {
            let unused = b.constant(integer.lanes(span.lanes), 0);
            let [mut values, mut masks] = [(); 2].map(|()| vec![unused; slots.len().next_power_of_two()]);
            for (at, slot) in slots.iter().enumerate() {
                let (value, when) = (lanes.vector(b, slot.value, span), lanes.vector(b, slot.when, span));
                (values[at], masks[at]) = (b.reinterpret(value, integer), b.cast(Cast::SExt, when, integer));
            }
            for (values, mask) in b.interleave(&values).into_iter().zip(b.interleave(&masks)) {
                let kept = b.less_than(mask, 0);
                let bits = b.mask_bits(kept);
                for group in Span::cut(span.lanes, b.pack_lanes(integer)) {
                    let (values, kept) =
                        (b.slice(values, group), Mask { vector: b.slice(kept, group), bits: b.bits_in(bits, group) });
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
        let (site, value) = (&self.stream.site, self.stream.access.value);
        let (place, start) =
            (lanes.place(b, &site.address, site.scalar), b.element(self.values, position, site.scalar.bytes()));
        for span in lanes.spans(b, site.scalar) {
            let (address, piece) = (b.offset_by(start, span.first * site.scalar.bytes()), lanes.vector(b, value, span));
            b.store(address, piece, None);
        }
        let position = b.cast(Cast::Trunc, position, Scalar::I16);
        for group in Span::cut(lanes.width, 8) {
            let bits = lanes.mask(b, site.when, group).bits;
            let mut more = b.count_ones(bits);
            if place.direction().is_some() {
                // A full group is stored at once; any other goes to the dump.
                let is_full = b.equals(bits, low_bits(group.lanes) as i64);
                let lowest = place.lowest(b, group);
                let (address, whole) = (b.address_if(is_full, lowest), lanes.vector(b, value, group));
                let whole = place.oriented(b, whole);
                b.store(address, whole, None);
                more = b.with(Binary::And, more, group.lanes - 1);
            }
            let (set, first) =
                (b.lane_sources(Move::Packed, group.lanes, bits, Scalar::I16), b.splat(position, group.lanes));
            let first = b.with(Binary::Add, first, group.first);
            let (address, iterations) = (b.element(list, count, 2), b.add(set, first));
            b.store(address, iterations, None);
            count = b.add(count, more);
        }
        count
    }

    /// `start` has the episode's first values; `iterations` is how many it is expected to run.
    pub fn flush(&self, b: &mut Builder, start: &Lanes, iterations: f64) {
        let (site, mut count) = (&self.stream.site, b.get(self.count));
        let size = site.scalar.bytes();
        if let Some((last, stays)) = self.last {
            let (last, stays) = (b.get(last), b.get(stays));
            let (address, value) = (b.element(self.values, count, size), b.extract_last(last));
            b.store(address, value, None);
            count = b.add(count, stays);
        }
        let address_of = |b: &mut Builder, index: Poly| {
            let mut lanes = start.fork();
            lanes.set_counter(self.counter, index);
            lanes.place(b, &self.stream.bounded, site.scalar).lane(b, 0)
        };
        let any = b.nonzero(count);
        if self.list.is_none() && self.stream.bounded.coefficient(self.counter) == i128::from(size).into() {
            let (to, bytes) = (address_of(b, Poly::default()), b.with(Binary::Mul, count, size));
            return b.when(any, 1.0, |b| b.push(Statement::Copy { to, from: self.values, bytes }));
        }
        b.when(any, 1.0, |b| {
            // The last turn stores the last element again, which changes nothing.
            let last = b.with(Binary::Add, count, -1);
            if let Some(list) = self.list {
                let (at, end) = (b.element(list, last, 2), b.element(list, count, 2));
                let iteration = b.load(Scalar::I16, at, LoadKind::Plain, None);
                let padding = b.splat(iteration, COPIES_PER_TURN);
                b.store(end, padding, None);
            }
            let copied = b.zeroed(Scalar::I64);
            let turns = b.open(true);
            let first = b.get(copied);
            let moves = (0..COPIES_PER_TURN).map(|turn| {
                let own = b.with(Binary::Add, first, turn);
                let index = self.list.map_or(b.min(own, last), |list| {
                    let entries = b.element(list, first, 2);
                    let entry = b.offset_by(entries, 2 * turn);
                    let iteration = b.load(Scalar::I16, entry, LoadKind::Plain, None);
                    b.cast(Cast::ZExt, iteration, Scalar::I64)
                });
                let from = b.element(self.values, index, size);
                (address_of(b, index.into()), b.load(site.scalar, from, LoadKind::Plain, None))
            });
            moves.collect_vec().into_iter().for_each(|(to, value)| b.store(to, value, Some(site.origin)));
            let next = b.with(Binary::Add, first, COPIES_PER_TURN);
            b.set(copied, next);
            let more = b.less(next, count);
            b.leave_unless(more, turns);
            b.close(
                turns,
                iterations * if self.list.is_some() { LISTED_DENSITY } else { 1.0 } / f64::from(COPIES_PER_TURN),
            );
        });
    }
}
