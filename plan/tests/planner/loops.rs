//! Single loops made of random cycles, each of which may feed the next, compute the same as their plans.

use lanejam_plan::ir::form::ExitKind;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::{Binary, Cast, Compare, Math};
use lanejam_plan::ir::types::Scalar::{self, F32, F64, I8, I16, I32, I64};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::comparison::{Case, TARGETS, Tally, targets};
use crate::dice::{Elements, for_all};
use crate::sketch::Sketch;

/// The room on both sides of an array, for a second pointer into it.
const MARGIN: u64 = 70;

#[derive(Clone, Copy, Debug)]
enum Source {
    Array,
    /// Loaded only under the condition.
    Masked,
    Field,
    Expanded,
    Index,
    /// At a stride that is the low half of an input, extended by two shifts.
    NarrowStride,
    /// Through a pointer in a cell, which is null if the condition never holds.
    BehindCell,
    /// The cycle above.
    Earlier,
}

#[derive(Clone, Copy, Debug)]
enum Condition {
    Flag,
    Bitmap,
    Earlier,
    /// `k < 8 && 5 << k > 9`, whose second half is poison where the first fails.
    GuardedShift,
    /// `x > -99 && 99 > x && (int8_t)x > 0`, likewise.
    GuardedConversion,
}

#[derive(Clone, Copy, Debug)]
enum Cycle {
    Hold,
    HoldQuotient,
    Previous,
    Sum,
    ConditionalSum,
    SegmentedSum,
    RunLength,
    Xor,
    Clamp,
    Extreme {
        is_max: bool,
        ties_replace: bool,
        with_position: bool,
    },
    Toggle,
    SetOrClear,
    Deadband,
    /// The carried value decides whether its replacement is loaded.
    SteeredLoad,
    Recurrence,
}

#[derive(Clone, Copy, Debug)]
enum Sink {
    Nowhere,
    Store,
    StoreOld,
    MaskedStore,
    Compress,
    /// Stores in every iteration, and moves on under the condition.
    CompressAlways,
    /// Stores the old value under the condition, and the new one always, at the same cursor.
    Escape,
    /// Compresses records of two fields.
    CompressPair,
    /// Stores this many elements from where the source is loaded.
    Overlap(i64),
    FixedCell,
    /// Counts in one of two cells, as the condition says. A cell that is never chosen is null.
    Fork,
    Exit,
    BoundsCheck,
}

#[derive(Clone, Debug)]
struct Part {
    scalar: Scalar,
    source: Source,
    condition: Condition,
    cycle: Cycle,
    sink: Sink,
}

#[derive(Clone, Debug)]
struct Recipe {
    parts: Vec<Part>,
    trips: u64,
    is_backward: bool,
    can_finish: bool,
    percent_true: u64,
    seed: u64,
}

fn parts() -> impl Strategy<Value = Part> {
    use {Condition::*, Cycle::*, Sink::*, Source::*};
    let sources =
        select(&[Array, Array, Array, Masked, Field, Expanded, Index, NarrowStride, BehindCell, Source::Earlier][..]);
    let conditions = select(&[Flag, Flag, Flag, Flag, Bitmap, Condition::Earlier, GuardedShift, GuardedConversion][..]);
    let cycles = prop_oneof![
        3 => select(&[Hold, HoldQuotient, Previous, Toggle, SetOrClear][..]),
        3 => select(&[Sum, ConditionalSum, SegmentedSum, RunLength, Xor, Clamp][..]),
        2 => any::<[bool; 3]>().prop_map(|[is_max, ties_replace, with_position]| Extreme { is_max, ties_replace, with_position }),
        1 => select(&[Deadband, SteeredLoad, Recurrence][..]),
    ];
    let sinks = prop_oneof![
        10 => select(&[Nowhere, Nowhere, Store, StoreOld, MaskedStore, Compress, CompressAlways][..]),
        1 => Just(Overlap(0)),
        1 => (-(MARGIN as i64)..MARGIN as i64).prop_map(Overlap),
        3 => select(&[FixedCell, Fork, Exit, BoundsCheck, Escape, CompressPair][..]),
    ];
    (select(&[I32, I8, I16, I64, F32, F64][..]), sources, conditions, cycles, sinks)
        .prop_map(|(scalar, source, condition, cycle, sink)| Part { scalar, source, condition, cycle, sink })
}

fn recipes(trips: std::ops::Range<u64>) -> impl Strategy<Value = Recipe> {
    (vec(parts(), 1..4), trips, prop::bool::weighted(0.25), any::<bool>(), select(&[50, 0, 4, 96, 100][..]), 0..1000u64)
        .prop_map(|(parts, trips, is_backward, can_finish, percent_true, seed)| Recipe {
            parts,
            trips,
            is_backward,
            can_finish,
            percent_true,
            seed,
        })
}

struct Writer<'a> {
    s: Sketch,
    recipe: &'a Recipe,
    index: Value,
    earlier: Value,
}

impl Writer<'_> {
    fn new_array(&mut self, scalar: Scalar) -> Value {
        let address = self.s.array(scalar, 2 * self.recipe.trips);
        self.s.pointer(address)
    }

    fn indexed(&mut self, scalar: Scalar) -> Value {
        let array = self.new_array(scalar);
        self.s.element(array, self.index, scalar.bytes())
    }

    /// A cursor that moves by `steps[0]` elements where `advances` holds, and by `steps[1]` elsewhere.
    fn cursor(&mut self, scalar: Scalar, advances: Value, steps: [i64; 2]) -> Value {
        let (array, s) = (self.new_array(scalar), &mut self.s);
        let zero = s.int(0);
        let cursor = s.carry(zero);
        let [moved, otherwise] = steps.map(|step| s.with(Binary::Add, cursor, step));
        let next = s.select(advances, moved, otherwise);
        s.set_next(cursor, next);
        s.element(array, cursor, scalar.bytes())
    }

    fn flags(&mut self, bits: u32, index: Value) -> Value {
        let (s, &Recipe { trips, percent_true, .. }) = (&mut self.s, self.recipe);
        let array = s.array_of(I8, trips, |dice| (0..bits).map(|at| u64::from(dice.percent(percent_true)) << at).sum());
        let array = s.pointer(array);
        let address = s.add(array, index);
        s.load(I8, address, None)
    }

    fn condition(&mut self, condition: Condition) -> Value {
        match condition {
            Condition::Flag => {
                let flag = self.flags(1, self.index);
                self.s.nonzero(flag)
            }
            Condition::Bitmap => {
                let (byte, place) =
                    (self.s.with(Binary::LShr, self.index, 3), self.s.cast(Cast::Trunc, self.index, I8));
                let (byte, s) = (self.flags(8, byte), &mut self.s);
                let place = s.with(Binary::And, place, 7);
                let shifted = s.binary(Binary::LShr, byte, place);
                let bit = s.with(Binary::And, shifted, 1);
                s.nonzero(bit)
            }
            Condition::Earlier => self.s.is_positive(self.earlier),
            Condition::GuardedShift => {
                let (address, s) = (self.indexed(I32), &mut self.s);
                let (amount, [five, eight, nine]) = (s.load(I32, address, None), [5, 8, 9].map(|n| s.number(I32, n)));
                let (fits, shifted) =
                    (s.compare(Compare::UnsignedLess, amount, eight), s.binary(Binary::Shl, five, amount));
                let is_large = s.less(nine, shifted);
                s.and(fits, is_large)
            }
            Condition::GuardedConversion => {
                let (address, s) = (self.indexed(F32), &mut self.s);
                let (x, [low, high]) = (s.load(F32, address, None), [-99, 99].map(|n| s.number(F32, n)));
                let whole = s.cast(Cast::FpToSi, x, I8);
                let tests = [s.below(low, x), s.below(x, high), s.is_positive(whole)];
                s.all(tests)
            }
        }
    }

    /// Whether the part's condition is certain never to have this outcome.
    fn is_never(&self, part: &Part, outcome: bool) -> bool {
        matches!(part.condition, Condition::Flag) && self.recipe.percent_true == if outcome { 0 } else { 100 }
    }

    fn count_in_cells(&mut self, part: &Part, when: Value) {
        for outcome in [true, false] {
            let cell = if self.is_never(part, outcome) { 0 } else { self.s.array(I32, 1) };
            let cell = self.s.pointer(cell);
            let when = Some(if outcome { when } else { self.s.not(when) });
            let count = self.s.load(I32, cell, when);
            let more = self.s.with(Binary::Add, count, 1);
            self.s.store(cell, more, when);
        }
    }

    fn source(&mut self, part: &Part, array: u64, when: Value) -> Value {
        let (scalar, array) = (part.scalar, self.s.pointer(array));
        let (address, when) = match part.source {
            Source::Array => (self.s.element(array, self.index, scalar.bytes()), None),
            Source::Field => (self.s.element(array, self.index, 3 * scalar.bytes()), None),
            Source::Masked => (self.s.element(array, self.index, scalar.bytes()), Some(when)),
            Source::Expanded => (self.cursor(scalar, when, [1, 0]), Some(when)),
            Source::NarrowStride => {
                let low_half = if self.s.dice.percent(80) { 1 } else { 2 };
                let packed = self.s.input(I64, 7 << 32 | low_half);
                let raised = self.s.with(Binary::Shl, packed, 32);
                let stride = self.s.with(Binary::AShr, raised, 32);
                let position = self.s.binary(Binary::Mul, self.index, stride);
                (self.s.element(array, position, scalar.bytes()), None)
            }
            Source::BehindCell => {
                let target = self.s.array(scalar, self.recipe.trips);
                let cell = self.s.array_of(I64, 1, |_| target);
                let cell = self.s.pointer(if self.is_never(part, true) { 0 } else { cell });
                let pointer = self.s.load(I64, cell, Some(when));
                self.s.pointers.insert(pointer);
                (self.s.element(pointer, self.index, scalar.bytes()), Some(when))
            }
            Source::Index => return self.s.convert(self.index, scalar),
            Source::Earlier => return self.s.convert(self.earlier, scalar),
        };
        let (loaded, otherwise) = (self.s.load(scalar, address, when), self.s.number(scalar, 2));
        when.map_or(loaded, |when| self.s.select(when, loaded, otherwise))
    }

    /// The carried value before and after an iteration.
    fn cycle(&mut self, cycle: Cycle, x: Value, when: Value) -> [Value; 2] {
        let (scalar, s) = (self.s.scalar(x), &mut self.s);
        let state = if matches!(cycle, Cycle::Toggle | Cycle::SetOrClear) { Scalar::Bool } else { scalar };
        let init = s.dice.element(state);
        let init = s.input(state, init);
        let (old, [zero, one, three, fifty]) = (s.carry(init), [0, 1, 3, 50].map(|n| s.number(scalar, n)));
        let (when, changed, otherwise) = match cycle {
            Cycle::HoldQuotient if !scalar.is_float() => (when, s.binary(Binary::SDiv, fifty, x), old),
            Cycle::Hold | Cycle::HoldQuotient => (when, x, old),
            Cycle::Previous => (when, x, x),
            Cycle::Xor if !scalar.is_float() => (when, s.xor(old, x), old),
            Cycle::Sum => (s.truth(true), s.plus(old, x), old),
            Cycle::ConditionalSum | Cycle::Xor => (when, s.plus(old, x), old),
            Cycle::SegmentedSum => (when, s.plus(old, x), x),
            Cycle::RunLength => (when, s.plus(old, one), zero),
            Cycle::Clamp => {
                let sum = s.plus(old, x);
                let is_low = s.below(sum, zero);
                let raised = s.select(is_low, zero, sum);
                (s.below(raised, fifty), raised, fifty)
            }
            Cycle::Extreme { is_max, ties_replace, with_position } => {
                let (low, high) = if is_max != ties_replace { (old, x) } else { (x, old) };
                let test = s.below(low, high);
                let replaces = if ties_replace { s.not(test) } else { test };
                if with_position {
                    let nowhere = s.int(-1);
                    let position = s.carry(nowhere);
                    let next = s.select(replaces, self.index, position);
                    s.set_next(position, next);
                }
                (replaces, x, old)
            }
            Cycle::Toggle => (when, s.not(old), old),
            Cycle::SetOrClear => (when, s.is_positive(x), old),
            Cycle::Deadband => {
                let (subtract, size) =
                    if scalar.is_float() { (Binary::FSub, Math::FloatAbs) } else { (Binary::Sub, Math::Abs) };
                let gap = s.binary(subtract, x, old);
                let (gap, band) = (s.math(size, &[gap]), s.number(scalar, if scalar.is_float() { 5 } else { 35 }));
                (s.below(band, gap), x, old)
            }
            Cycle::SteeredLoad => {
                let (is_wanted, array) = (s.below(old, x), s.array(scalar, self.recipe.trips));
                let array = s.pointer(array);
                let address = s.element(array, self.index, scalar.bytes());
                (is_wanted, s.load(scalar, address, Some(is_wanted)), old)
            }
            Cycle::Recurrence => {
                let scaled = s.times(old, three);
                (when, s.plus(scaled, x), x)
            }
        };
        let new = s.select(when, changed, otherwise);
        s.set_next(old, new);
        [old, new].map(|value| if state == scalar { value } else { s.select(value, three, zero) })
    }

    fn sink(&mut self, part: &Part, array: u64, [old, new]: [Value; 2], when: Value) {
        let sink = part.sink;
        let scalar = self.s.scalar(new);
        let (address, value, when) = match sink {
            Sink::Nowhere => return,
            Sink::Store => (self.indexed(scalar), new, None),
            Sink::StoreOld => (self.indexed(scalar), old, None),
            Sink::MaskedStore => (self.indexed(scalar), old, Some(when)),
            Sink::Compress => (self.cursor(scalar, when, [1, 0]), new, Some(when)),
            Sink::CompressAlways => (self.cursor(scalar, when, [1, 0]), new, None),
            Sink::Escape | Sink::CompressPair => {
                let is_escape = matches!(sink, Sink::Escape);
                let first = self.cursor(scalar, when, [2, is_escape.into()]);
                self.s.store(first, old, Some(when));
                let second = self.s.with(Binary::Add, first, scalar.bytes());
                if is_escape { (self.s.select(when, second, first), new, None) } else { (second, new, Some(when)) }
            }
            Sink::Overlap(distance) => {
                let array = self.s.pointer(array.wrapping_add_signed(distance * i64::from(scalar.bytes())));
                (self.s.element(array, self.index, scalar.bytes()), new, None)
            }
            Sink::FixedCell => (self.new_array(scalar), new, Some(when)),
            Sink::Fork => return self.count_in_cells(part, when),
            Sink::Exit => {
                let limit = self.s.number(scalar, 100);
                let is_over = self.s.below(limit, new);
                return self.s.exit(is_over, ExitKind::Early);
            }
            Sink::BoundsCheck => {
                let length = self.recipe.trips / 2 + self.s.dice.below(self.recipe.trips);
                let length = self.s.input(I64, length);
                let is_inside = self.s.compare(Compare::UnsignedLess, self.index, length);
                let is_outside = self.s.not(is_inside);
                self.s.exit(is_outside, ExitKind::Fatal);
                (self.indexed(scalar), new, None)
            }
        };
        self.s.store(address, value, when);
    }
}

impl Recipe {
    fn case(&self) -> Case {
        let mut s = Sketch::new(self.seed);
        let (trips, zero, before_first) = (s.input(I64, self.trips), s.int(0), s.int(-1));
        let (first, step, end) =
            if self.is_backward { (s.add(trips, before_first), -1, before_first) } else { (zero, 1, trips) };
        let index = s.begin(first, step);
        let mut writer = Writer { s, recipe: self, index, earlier: index };
        for part in &self.parts {
            let margin = if matches!(part.sink, Sink::Overlap(_)) { MARGIN } else { 0 };
            let array =
                writer.s.array(part.scalar, 3 * self.trips + 2 * margin) + margin * u64::from(part.scalar.bytes());
            let when = writer.condition(part.condition);
            let x = writer.source(part, array, when);
            let state = writer.cycle(part.cycle, x, when);
            writer.sink(part, array, state, when);
            writer.earlier = state[1];
        }
        let mut case = writer.s.end(end);
        case.form.can_finish = self.can_finish;
        case
    }
}

fn check(cases: u32, trips: std::ops::Range<u64>) -> Tally {
    let (tally, widths) = (Tally::default(), select(&[8, 2, 4, 16, 32, 64][..]));
    for_all(cases, (recipes(trips), targets(), widths), |(recipe, target, width)| {
        tally.check(&recipe.case(), target, &format!("force;width={width}"))
    });
    tally
}

#[test]
fn short_loops_compute_the_same() {
    let kinds = [
        "conditional scalar",
        "previous element",
        "prefix sum",
        "segmented sum",
        "clamped sum",
        "bitwise scan",
        "running extreme",
        "final extreme",
        "extreme with its position",
        "one-bit state",
        "guessed state",
        "serial cycle",
        "compress",
        "expand",
        "bitmap",
        "early exit",
        "state in memory",
    ];
    check(4000, 1..300).assert_covers(1600, &kinds);
}

#[test]
fn loops_of_several_strips_compute_the_same() {
    check(120, 4000..10_000).assert_covers(50, &["compress", "expand"]);
}

/// Only unforced plans have their thresholds set by the estimated gain.
#[test]
fn the_plans_that_the_cost_model_picks_compute_the_same() {
    let tally = Tally::default();
    for_all(200, (recipes(1000..6000), targets()), |(recipe, target)| tally.check(&recipe.case(), target, ""));
    tally.assert_covers(30, &[]);
}

#[test]
fn exact_use_in_place_stays_on_the_fast_path() {
    let share = |target, distance, is_backward| {
        let (source, condition) = (Source::Array, Condition::Flag);
        let parts = vec![Part { scalar: I32, source, condition, cycle: Cycle::Hold, sink: Sink::Overlap(distance) }];
        let case = Recipe { parts, trips: 256, is_backward, can_finish: true, percent_true: 50, seed: 0 }.case();
        case.compare(&case.plan(target, "force;width=16").unwrap().program).unwrap()
    };
    for target in TARGETS {
        assert_eq!([share(target, 0, false), share(target, 0, true)], [1.0, 1.0]);
        assert_eq!([share(target, 1, false), share(target, -1, true)], [0.0, 0.0]);
    }
}
