//! Two accesses of a single loop at every distance: the result is the same, and vectors run when they may.

use itertools::{Itertools, iproduct};
use lanejam_plan::Target;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar::{self, I8, I16, I32};

use crate::comparison::Case;
use crate::sketch::Sketch;

const WIDTH: i64 = 4;
const TRIPS: i64 = 48;
const REACH: i64 = 16 * TRIPS;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    Load,
    Store,
    /// Waits for the end of the episode.
    MaskedStore,
    Compress,
    /// Stores one element at a cursor, and under the condition one more.
    Escape,
    Expand,
    /// Adds to what the iteration before it stored, which becomes a carried value.
    Accumulate,
}

#[derive(Clone, Copy, Debug)]
struct Pair {
    accesses: [(Access, Scalar); 2],
    stride: i64,
    /// From the first access to the second, in bytes.
    gap: i64,
    /// Both use one pointer, so that the gap is a constant.
    is_gap_known: bool,
}

/// A new array with an element for each iteration.
fn beside(s: &mut Sketch, index: Value, percent_true: u64) -> Value {
    let array = s.array_of(I32, TRIPS as u64, |dice| if dice.percent(percent_true) { dice.bits() | 1 } else { 0 });
    let array = s.pointer(array);
    s.element(array, index, 4)
}

impl Pair {
    fn case(self) -> Case {
        let mut s = Sketch::new(self.gap as u64);
        let middle = s.array_of(I8, 2 * REACH as u64, |dice| dice.bits()) + REACH as u64;
        let (first, zero, trips) = (s.pointer(middle), s.int(0), s.input(Scalar::I64, TRIPS as u64));
        let second = if self.is_gap_known {
            s.with(Binary::Add, first, self.gap)
        } else {
            s.pointer(middle.wrapping_add_signed(self.gap))
        };
        let index = s.begin(zero, 1);
        let [data, flags] = [100, 85].map(|percent| beside(&mut s, index, percent));
        let [data, flag] = [data, flags].map(|address| s.load(I32, address, None));
        let (when, init) = (s.nonzero(flag), s.number(I32, 1));
        let held = s.carry(init);
        let next = s.select(when, data, held);
        s.set_next(held, next);
        let (mut latest, mut shared_cursor) = (next, None);
        for ((access, scalar), array) in self.accesses.into_iter().zip([first, second]) {
            let (is_escape, has_cursor) =
                (access == Access::Escape, matches!(access, Access::Compress | Access::Escape | Access::Expand));
            let position = if has_cursor {
                let cursor = *shared_cursor.get_or_insert_with(|| s.carry(zero));
                let [moved, otherwise] = [1, 0].map(|step| s.with(Binary::Add, cursor, step + i64::from(is_escape)));
                let next = s.select(when, moved, otherwise);
                s.set_next(cursor, next);
                cursor
            } else {
                index
            };
            let stride = if has_cursor { scalar.bytes().into() } else { self.stride };
            let address = s.element(array, position, stride);
            if matches!(access, Access::Load | Access::Expand | Access::Accumulate) {
                let from = s.with(Binary::Sub, address, if access == Access::Accumulate { stride } else { 0 });
                let loaded = s.load(scalar, from, has_cursor.then_some(when));
                let loaded = s.convert(loaded, I32);
                let sum = s.add(latest, loaded);
                latest = if has_cursor { s.select(when, sum, latest) } else { sum };
            }
            if !matches!(access, Access::Load | Access::Expand) {
                latest = s.with(Binary::Mul, latest, 77);
                let value = s.convert(latest, scalar);
                if is_escape {
                    s.store(address, value, None);
                }
                let address = s.with(Binary::Add, address, if is_escape { stride } else { 0 });
                s.store(address, value, (has_cursor || access == Access::MaskedStore).then_some(when));
            }
        }
        let kept = beside(&mut s, index, 0);
        s.store(kept, latest, None);
        s.end(trips)
    }

    /// Panics if the result differs.
    fn runs_in_vectors(self) -> bool {
        let case = self.case();
        let Ok(plan) = case.plan(Target::AVX2, &format!("force;width={WIDTH}")) else { return false };
        case.compare(&plan.program).unwrap_or_else(|mismatch| panic!("{self:?}: {mismatch:x?}")) > 0.0
    }

    /// Whether steps that make all their loads and then each store in turn keep the order at every byte.
    fn order_is_kept(self) -> bool {
        let touches = iproduct!(0..TRIPS, self.accesses.into_iter().zip([0, 1]));
        let by_byte = touches.flat_map(|(i, ((access, scalar), place))| {
            let (start, is_store) = (i * self.stride + place * self.gap, access != Access::Load);
            (start..start + i64::from(scalar.bytes())).map(move |byte| (byte, (i / WIDTH, is_store, place, i)))
        });
        let is_kept =
            |times: &Vec<(i64, bool, i64, i64)>| times.iter().array_combinations().all(|[a, b]| !(a.1 || b.1) || a < b);
        by_byte.into_group_map().values().all(is_kept)
    }
}

#[test]
fn vectors_run_exactly_when_their_steps_keep_the_order() {
    use Access::*;
    let orders = [[Load, Store], [Store, Load], [Store, Store]];
    let types = [[I32, I32], [I32, I16], [I16, I32]];
    for ([a, b], [x, y], stride, gap) in iproduct!(orders, types, [4, -4], -21..=21) {
        let pair = Pair { accesses: [(a, x), (b, y)], stride, gap, is_gap_known: false };
        let (runs, may_run) = (pair.runs_in_vectors(), pair.order_is_kept());
        // A narrow access that falls between two others is not worth a test of its own.
        assert!(runs == may_run || may_run && x != y && gap.abs() < 4 * WIDTH, "{pair:?} runs: {runs}");
    }
}

#[test]
fn fields_of_one_record_never_meet() {
    use Access::*;
    let orders = [[Load, Store], [Store, Load], [Store, Store], [MaskedStore, Load]];
    for ([a, b], [x, y], stride, gap) in iproduct!(orders, [[I32, I16], [I16, I32], [I16, I16]], [8, -8], -13..=13) {
        let pair = Pair { accesses: [(a, x), (b, y)], stride, gap, is_gap_known: true };
        let is_beside = (i64::from(x.bytes())..=8 - i64::from(y.bytes())).contains(&gap.rem_euclid(8));
        assert!(pair.runs_in_vectors() || !is_beside, "{pair:?}");
    }
}

#[test]
fn a_store_that_waits_is_kept_apart_for_the_whole_episode() {
    use Access::*;
    let orders = [[Load, MaskedStore], [MaskedStore, Load], [MaskedStore, Store], [Store, MaskedStore]];
    let gaps = (-9..=9).chain((4 * TRIPS - 9..4 * TRIPS + 2).flat_map(|gap| [gap, -gap]));
    for ([a, b], stride, gap, is_gap_known) in iproduct!(orders, [4, -4], gaps, [false, true]) {
        let pair = Pair { accesses: [(a, I32), (b, I32)], stride, gap, is_gap_known };
        let is_behind = a == Load && gap * stride <= 0;
        assert!(pair.runs_in_vectors() || !is_behind && gap.abs() < 4 * TRIPS, "{pair:?}");
    }
}

#[test]
fn a_compaction_may_write_behind_its_load_but_not_ahead() {
    use Access::*;
    let gaps = (-9..=9).chain((4 * TRIPS - 9..4 * TRIPS + 2).flat_map(|gap| [gap, -gap]));
    for ([x, y], gap) in iproduct!([[I32, I32], [I32, I16], [I16, I32]], gaps) {
        let stride = x.bytes().into();
        let pair = Pair { accesses: [(Load, x), (Compress, y)], stride, gap, is_gap_known: false };
        let is_behind = x >= y && gap + i64::from(y.bytes()) <= stride;
        assert!(pair.runs_in_vectors() || !is_behind && gap < stride * TRIPS, "{pair:?}");
        Pair { accesses: [(Compress, y), (Load, x)], ..pair }.runs_in_vectors();
    }
}

#[test]
fn a_cursor_that_takes_two_elements_is_kept_apart_for_twice_the_length() {
    for (stride, gap) in iproduct!([4, -4], (-13 * TRIPS..5 * TRIPS).step_by(12)) {
        let pair = Pair { accesses: [(Access::Load, I32), (Access::Escape, I32)], stride, gap, is_gap_known: false };
        let lowest_load = stride.min(0) * (TRIPS - 1);
        let is_apart = gap + 8 * TRIPS <= lowest_load || gap >= lowest_load + 4 * TRIPS;
        assert!(pair.runs_in_vectors() || !is_apart, "{pair:?}");
    }
}

#[test]
fn what_the_previous_iteration_stored_is_carried_instead_of_loaded() {
    use Access::*;
    for (accesses, stride) in iproduct!([[Load, Store], [Store, Load]], [4, -4]) {
        let gap = if accesses[0] == Load { stride } else { -stride };
        let pair = Pair { accesses: accesses.map(|access| (access, I32)), stride, gap, is_gap_known: true };
        assert!(pair.runs_in_vectors(), "{pair:?}");
    }
}

#[test]
fn other_accesses_keep_clear_of_a_carried_element_and_of_a_shared_cursor() {
    use Access::*;
    let orders = [
        [Accumulate, Store],
        [Store, Accumulate],
        [Load, Accumulate],
        [Compress, Compress],
        [Expand, Compress],
        [Compress, Expand],
    ];
    let gaps = (-24..=24).step_by(4).chain([-8 * TRIPS, 8 * TRIPS]);
    for (accesses, gap, is_gap_known) in iproduct!(orders, gaps, [false, true]) {
        let pair = Pair { accesses: accesses.map(|access| (access, I32)), stride: 4, gap, is_gap_known };
        assert!(pair.runs_in_vectors() || gap.abs() < 4 * TRIPS || is_gap_known, "{pair:?}");
    }
}

#[test]
fn an_element_that_overlaps_the_next_is_not_updated_in_place() {
    let accesses = [(Access::Load, I32), (Access::Store, I32)];
    assert!(!Pair { accesses, stride: 2, gap: 0, is_gap_known: true }.runs_in_vectors());
}
