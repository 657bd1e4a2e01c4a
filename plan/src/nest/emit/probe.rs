//! Emits the [probe](crate::nest::probe) of one strip.
//!
//! A first pass over the iterations makes the tests, and notes the rows that each stores. A row is *crossed* with those
//! noted by comparing it with the range around them and, only if it touches that, with each. A stored row is crossed with
//! the earlier ones as it is noted; all other crossings take a second pass. The first pass also finds the hulls.

use std::ops::Range;

use itertools::Itertools;

use super::State;
use crate::cost::nest as cost;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;
use crate::ir::program::{Label, LoadKind, Variable};
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;
use crate::nest::probe::{Crossing, Exception, Hull, Probe, Sources};
use crate::nest::tree::Tree;

/// A row is noted as its first byte and its end.
const BYTES_PER_NOTE: u32 = 16;

/// An iteration that needs a longer scan fails. The source may leave before such a loop, or early in it.
const LONGEST_SCAN: i64 = 1 << 24;

pub struct Prober<'a> {
    pub graph: &'a Graph,
    pub tree: &'a Tree,
    pub probe: &'a Probe,
    /// The most iterations in a strip.
    pub length: u32,
}

/// The rows that one store has in the iterations of a strip.
struct Notes {
    stored: [Value; 2],
    buffer: Value,
    range: Around,
}

/// The least extent around the rows so far.
struct Around {
    lowest: Variable,
    highest: Variable,
}

/// The iterations of a scanned loop that are visited.
#[derive(Clone, Copy)]
enum Reach {
    First,
    All,
}

/// The loops that are left to scan, outer before inner.
#[derive(Clone, Copy)]
struct Scan<'s> {
    counters: &'s [Value],
    reach: Reach,
    /// How many iterations they may have together.
    most: Value,
}

/// One iteration of a pass.
struct Visit<'a> {
    lanes: Lanes<'a>,
    /// Its number within the strip.
    number: Value,
    /// Leaving this ends the pass.
    pass: Label,
}

impl<'a> Prober<'a> {
    /// The first iteration from `first` on that may not run in the strip, or `limit` if all may. This also binds
    /// the ends of the hulls in `top`.
    pub fn first_failure(
        &self,
        b: &mut Builder,
        top: &mut Lanes<'a>,
        state: &State,
        first: Value,
        limit: Value,
    ) -> Value {
        let stored = self.probe.crossings.iter().map(|crossing| crossing.stored).unique();
        let notes = stored.map(|stored| Notes::new(b, stored, self.length)).collect_vec();
        let (own, others): (Vec<&Crossing>, Vec<_>) = self.probe.crossings.iter().partition(|crossing| {
            crossing.exception == Some(Exception::SameIteration) && crossing.other == crossing.stored
        });
        let hulls = self.probe.hulls.iter().map(|hull| (hull, Around::nothing(b))).collect_vec();
        let failure = self.pass(b, top, state, first..limit, |b, visit| {
            self.test(b, visit);
            for (hull, around) in &hulls {
                self.grow_hull(b, visit, hull, around);
            }
            for notes in &notes {
                self.load(b, &mut visit.lanes, notes.stored);
                for crossing in own.iter().filter(|crossing| crossing.stored == notes.stored) {
                    notes.cross(b, visit, crossing, visit.number);
                }
                notes.add(b, visit);
            }
        });
        for (hull, around) in &hulls {
            for (leaf, end) in hull.ends.into_iter().zip(around.ends(b)) {
                top.bind_scalar(leaf, end);
            }
        }
        let tests = self.probe.tests_of_hulls.iter().map(|&test| top.fork().scalar(b, test)).collect_vec();
        let are_apart = b.all(tests);
        let failure = b.select(are_apart, failure, first);
        if others.is_empty() {
            return failure;
        }
        let collision = self.first_collision(b, top, state, first..failure, &others, &notes);
        let have_collided = b.less(collision, failure);
        b.select(have_collided, first, failure)
    }

    fn grow_hull(&self, b: &mut Builder, visit: &mut Visit<'a>, hull: &Hull, around: &Around) {
        self.for_each_row(b, visit, hull.row, &mut |b, visit, row| {
            if hull.rows_are_apart {
                let earlier_rows = around.ends(b);
                let collide = touch(b, row, earlier_rows);
                b.leave_if(collide, visit.pass);
            }
            around.include(b, row);
        });
    }

    /// The second pass, which crosses each iteration's rows with those noted for all the iterations.
    fn first_collision(
        &self,
        b: &mut Builder,
        top: &Lanes<'a>,
        state: &State,
        iterations: Range<Value>,
        crossings: &[&Crossing],
        notes: &[Notes],
    ) -> Value {
        let count = b.sub(iterations.end, iterations.start);
        self.pass(b, top, state, iterations, |b, visit| {
            for crossing in crossings {
                let notes = notes.iter().find(|notes| notes.stored == crossing.stored).expect("each store has notes");
                self.for_each_row(b, visit, crossing.other, &mut |b, visit, _| notes.cross(b, visit, crossing, count));
            }
        })
    }

    /// Goes through some iterations of the root, and returns the one in which the pass was left.
    fn pass(
        &self,
        b: &mut Builder,
        top: &Lanes<'a>,
        state: &State,
        iterations: Range<Value>,
        body: impl FnOnce(&mut Builder, &mut Visit<'a>),
    ) -> Value {
        let followed = self.probe.all_sources(self.graph).positions;
        let mut positions = Vec::new();
        for position in self.probe.positions.iter().filter(|position| followed.contains(&position.phi)) {
            let number = self.tree.root.carried.iter().position(|carried| carried.phi == position.phi);
            let value = state[number.expect("the root carries its positions")].pieces(b)[0];
            positions.push((position, b.variable(value)));
        }
        let frequency = cost::steps(self.tree, &self.tree.root, 1.0);
        count(b, iterations.clone(), frequency, |b, iteration, pass| {
            let mut visit = Visit { lanes: top.fork(), number: b.sub(iteration, iterations.start), pass };
            visit.lanes.set_counter(self.probe.root(), iteration.into());
            for (position, variable) in &positions {
                visit.lanes.bind_scalar(position.phi, b.get(*variable));
            }
            body(b, &mut visit);
            for (position, variable) in &positions {
                self.load(b, &mut visit.lanes, [position.next]);
                let next = visit.lanes.scalar(b, position.next);
                b.set(*variable, next);
            }
        })
    }

    /// Tests may stand for exits, and nothing may be read past one. So the tests of a scanned loop are first made for its
    /// first iteration, in turn with those whose loads have been hoisted out of it, and then together for all iterations.
    fn test(&self, b: &mut Builder, visit: &mut Visit<'a>) {
        let last_load = |test: Value| self.probe.last_load(self.graph, [test]);
        let scanned = |test: Value| self.probe.sources(self.graph, [test]).scanned;
        let mut waiting: Vec<Value> = Vec::new();
        // A scan without loads still has to wait for the exits above its loop.
        let start_of = |counter: &Value| self.probe.starts.get(counter).copied();
        let place = |&test: &Value| (last_load(test).max(scanned(test).last().and_then(start_of)), last_load(test));
        for test in self.probe.tests.iter().copied().sorted_by_cached_key(place) {
            let scans = !scanned(test).is_empty();
            let joins_scan = if scans {
                waiting.first().is_none_or(|&first| scanned(first) == scanned(test))
            } else {
                last_load(test).is_some_and(|load| self.probe.hoisted.contains(&load))
            };
            if !joins_scan {
                self.test_together(b, visit, &std::mem::take(&mut waiting), Reach::All);
            }
            self.test_together(b, visit, &[test], Reach::First);
            if scans {
                waiting.push(test);
            }
        }
        self.test_together(b, visit, &waiting, Reach::All);
    }

    fn test_together(&self, b: &mut Builder, visit: &mut Visit<'a>, tests: &[Value], reach: Reach) {
        let sources = self.probe.sources(self.graph, tests.iter().copied());
        self.for_each_value(b, visit, &sources, reach, &mut |b, visit| {
            for &test in tests {
                self.load(b, &mut visit.lanes, [test]);
                let holds = visit.lanes.scalar(b, test);
                b.leave_unless(holds, visit.pass);
            }
        });
    }

    /// Runs `body` with the two ends of each row that an access has in this iteration.
    fn for_each_row(
        &self,
        b: &mut Builder,
        visit: &mut Visit<'a>,
        row: [Value; 2],
        body: &mut dyn FnMut(&mut Builder, &mut Visit<'a>, [Value; 2]),
    ) {
        let sources = self.probe.sources(self.graph, row);
        self.for_each_value(b, visit, &sources, Reach::All, &mut |b, visit| {
            self.load(b, &mut visit.lanes, row);
            let ends = row.map(|end| visit.lanes.scalar(b, end));
            body(b, visit, ends);
        });
    }

    /// Runs `body` for the values that the sources have in this iteration, unless the first has had the same.
    fn for_each_value(
        &self,
        b: &mut Builder,
        visit: &mut Visit<'a>,
        sources: &Sources,
        reach: Reach,
        body: &mut dyn FnMut(&mut Builder, &mut Visit<'a>),
    ) {
        let scan = Scan { counters: &sources.scanned, reach, most: b.int(LONGEST_SCAN) };
        if sources.changes_with_root || sources.scanned.is_empty() {
            return self.scan(b, visit, scan, body);
        }
        let is_first = b.equals(visit.number, 0);
        let mut once = Visit { lanes: visit.lanes.fork(), ..*visit };
        b.when(is_first, 1.0 / f64::from(self.length), |b| self.scan(b, &mut once, scan, body));
    }

    fn scan(
        &self,
        b: &mut Builder,
        visit: &mut Visit<'a>,
        Scan { counters, reach, most }: Scan,
        body: &mut dyn FnMut(&mut Builder, &mut Visit<'a>),
    ) {
        let Some((&counter, inner)) = counters.split_first() else { return body(b, visit) };
        let last = self.probe.last_of(counter).expect("a scanned loop has a count");
        self.load(b, &mut visit.lanes, last.atoms());
        let zero = b.int(0);
        let one = b.int(1);
        let mut trips = visit.lanes.evaluate(b, &(last + 1));
        // The count of a loop that is not reached may be anything.
        for &condition in &self.probe.reached[&counter] {
            self.load(b, &mut visit.lanes, [condition]);
            let holds = visit.lanes.scalar(b, condition);
            trips = b.select(holds, trips, zero);
        }
        let (end, frequency) = match reach {
            Reach::First => (b.min(trips, one), 1.0),
            Reach::All => (trips, cost::steps(self.tree, self.tree.root.find(counter), 1.0)),
        };
        let is_too_long = b.less(most, end);
        b.leave_if(is_too_long, visit.pass);
        let shares = b.max(end, one);
        let rest = Scan { counters: inner, reach, most: b.binary(Binary::UDiv, most, shares) };
        count(b, zero..end, frequency, |b, iteration, _| {
            let mut inside = Visit { lanes: visit.lanes.fork(), ..*visit };
            inside.lanes.set_counter(counter, iteration.into());
            self.scan(b, &mut inside, rest, body);
        });
    }

    /// Makes the loads that some values need, unless they have been made.
    fn load(&self, b: &mut Builder, lanes: &mut Lanes, values: impl IntoIterator<Item = Value>) {
        for number in self.probe.sources(self.graph, values).loads {
            let load = &self.probe.loads[number];
            if !lanes.is_known(load.value) {
                lanes.load_ahead(b, load);
            }
        }
    }
}

impl Around {
    fn nothing(b: &mut Builder) -> Self {
        let greatest = b.int(i64::MAX);
        let least = b.int(i64::MIN);
        Self { lowest: b.variable(greatest), highest: b.variable(least) }
    }

    fn ends(&self, b: &mut Builder) -> [Value; 2] {
        [b.get(self.lowest), b.get(self.highest)]
    }

    fn include(&self, b: &mut Builder, [start, end]: [Value; 2]) {
        let [lowest, highest] = self.ends(b);
        let lowest = b.min(lowest, start);
        b.set(self.lowest, lowest);
        let highest = b.max(highest, end);
        b.set(self.highest, highest);
    }
}

impl Notes {
    fn new(b: &mut Builder, stored: [Value; 2], length: u32) -> Self {
        Self { stored, buffer: b.buffer(length * BYTES_PER_NOTE), range: Around::nothing(b) }
    }

    /// The addresses at which an iteration's row is noted.
    fn note(&self, b: &mut Builder, number: Value) -> [Value; 2] {
        let start = b.element(self.buffer, number, BYTES_PER_NOTE);
        [start, b.offset_by(start, BYTES_PER_NOTE / 2)]
    }

    fn add(&self, b: &mut Builder, visit: &mut Visit) {
        let [start, end] = self.stored.map(|end| visit.lanes.scalar(b, end));
        let [of_start, of_end] = self.note(b, visit.number);
        b.store(of_start, start, None);
        b.store(of_end, end, None);
        self.range.include(b, [start, end]);
    }

    /// Leaves the pass if the crossing's other row touches one of the first `noted` rows.
    fn cross(&self, b: &mut Builder, visit: &mut Visit, crossing: &Crossing, noted: Value) {
        let row = crossing.other.map(|end| visit.lanes.scalar(b, end));
        let range = self.range.ends(b);
        let is_within_range = touch(b, row, range);
        let zero = b.int(0);
        b.when(is_within_range, RARELY, |b| {
            count(b, zero..noted, cost::ROWS_CROSSED, |b, number, _| {
                let stored = self.note(b, number).map(|address| b.load(Scalar::I64, address, LoadKind::Plain, None));
                let do_touch = touch(b, row, stored);
                let may_touch = match crossing.exception {
                    Some(Exception::SameStart) => b.identical(row[0], stored[0]),
                    Some(Exception::SameIteration) => b.identical(number, visit.number),
                    None => b.truth(false),
                };
                let collide = b.and_not(do_touch, may_touch);
                b.leave_if(collide, visit.pass);
            });
        });
    }
}

fn touch(b: &mut Builder, [start, end]: [Value; 2], [other_start, other_end]: [Value; 2]) -> Value {
    let starts_before_its_end = b.less(start, other_end);
    let ends_after_its_start = b.less(other_start, end);
    b.and(starts_before_its_end, ends_after_its_start)
}

/// A scalar loop. Returns the number at which it was left.
fn count(
    b: &mut Builder,
    numbers: Range<Value>,
    frequency: f64,
    body: impl FnOnce(&mut Builder, Value, Label),
) -> Value {
    let next = b.variable(numbers.start);
    let label = b.open(true);
    let number = b.get(next);
    let goes_on = b.less(number, numbers.end);
    b.leave_unless(goes_on, label);
    body(b, number, label);
    let after = b.with(Binary::Add, number, 1);
    b.set(next, after);
    b.close(label, frequency);
    b.get(next)
}
