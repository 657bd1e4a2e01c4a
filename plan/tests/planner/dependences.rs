//! The dependence table, against an enumeration of every byte that two accesses touch.

use itertools::{Itertools, iproduct};
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar::{self, I8, I32, I64};
use lanejam_plan::{Refusal, Target};

use crate::comparison::Case;
use crate::sketch::Sketch;

const ROWS: i64 = 20;
const COLUMNS: i64 = 18;
const STEP: i64 = 4;
const ROW_BYTES: i64 = 256;

/// A load at `a[i][j]` and a store some bytes from it, in a nest of two loops.
#[derive(Clone, Copy, Debug)]
struct Pair {
    loaded: Scalar,
    stored: Scalar,
    rows_apart: i64,
    bytes_apart: i64,
    store_is_first: bool,
    /// The outer and the inner loop's, each 1 or -1.
    directions: [i64; 2],
}

impl Pair {
    /// Whether it is the store, its type and its offset, in the order of the body.
    fn accesses(self) -> [(bool, Scalar, i64); 2] {
        let (load, store) =
            ((false, self.loaded, 0), (true, self.stored, self.rows_apart * ROW_BYTES + self.bytes_apart));
        if self.store_is_first { [store, load] } else { [load, store] }
    }

    fn order_is_kept(self, factor: i64) -> bool {
        self.order_is_kept_with_lag(factor, 0)
    }

    fn order_is_kept_with_lag(self, factor: i64, lag: i64) -> bool {
        let touches = iproduct!(0..ROWS, 0..COLUMNS, self.accesses().into_iter().enumerate());
        let by_byte = touches.flat_map(|(i, j, (place, (is_store, scalar, offset)))| {
            let start = i * self.directions[0] * ROW_BYTES + j * self.directions[1] * STEP + offset;
            let jammed_time = (i / factor, j + i % factor * lag, i % factor, place);
            (start..start + i64::from(scalar.bytes())).map(move |byte| (byte, (is_store, jammed_time)))
        });
        by_byte
            .into_group_map()
            .values()
            .all(|in_source_order| in_source_order.iter().array_combinations().all(|[a, b]| !(a.0 || b.0) || a.1 < b.1))
    }

    fn case(self) -> Case {
        let mut s = Sketch::new(0);
        let reach = (ROWS + 6) * ROW_BYTES;
        let middle = s.array_of(I8, 2 * reach as u64, |dice| dice.bits()) + reach as u64;
        let (array, zero) = (s.pointer(middle), s.int(0));
        let [i, j] = self.directions.map(|direction| s.begin(zero, direction));
        let row = s.element(array, i, ROW_BYTES);
        let (cell, mut latest) = (s.element(row, j, STEP), s.add(i, j));
        for (is_store, scalar, offset) in self.accesses() {
            let address = s.with(Binary::Add, cell, offset);
            if is_store {
                let value = s.convert(latest, scalar);
                let value = s.with(Binary::Mul, value, 77);
                s.store(address, value, None);
            } else {
                latest = s.load(scalar, address, None);
            }
        }
        // A load that nothing uses could be dropped, and its dependences with it.
        if self.store_is_first {
            let copy = s.array(I8, 2 * reach as u64) + reach as u64;
            let (copy, value) = (s.pointer(copy), s.convert(latest, I32));
            let row = s.element(copy, i, ROW_BYTES);
            let cell = s.element(row, j, STEP);
            s.store(cell, value, None);
        }
        let [rows, columns] = [ROWS * self.directions[0], COLUMNS * self.directions[1]].map(|end| s.int(end));
        s.end_inner(columns, None);
        s.end(rows)
    }

    fn check(self, factor: i64) -> bool {
        let (case, is_kept) = (self.case(), self.order_is_kept(factor));
        match case.plan(Target::AVX2, &format!("force;width=8;jam={factor}")) {
            Ok(plan) => {
                let wavefront = plan.notes.iter().find(|note| note.kind == "wavefront");
                let lag = wavefront.map_or(0, |note| note.how.trim_start_matches(" with lag ").parse().unwrap());
                assert!(self.order_is_kept_with_lag(factor, lag), "{self:?} was {} with lag {lag}", plan.headline);
                assert_eq!(lag == 0, is_kept, "{self:?} by {factor} has lag {lag}");
                assert_eq!(plan.headline, format!("unrolled and jammed by {factor}"));
                assert_eq!(case.compare(&plan.program), Ok(1.0), "{self:?} by {factor}");
            }
            Err(Refusal::ReversedDependence { limit, .. }) => {
                let limit = i64::from(limit);
                assert!(!is_kept, "{self:?} by {factor} was refused");
                assert!(self.order_is_kept(limit) && !self.order_is_kept(limit + 1), "{self:?} has the limit {limit}");
            }
            Err(other) => panic!("{self:?} by {factor}: {other}"),
        }
        is_kept
    }
}

fn assert_both_verdicts(verdicts: impl Iterator<Item = bool>) {
    let counts = verdicts.counts();
    assert!(counts[&true] > 100 && counts[&false] > 100, "{counts:?}");
}

#[test]
fn a_jam_is_accepted_exactly_when_it_keeps_the_order() {
    let grid = iproduct!(-4..=4, -2..=2, [false, true], [[1, 1], [1, -1], [-1, 1], [-1, -1]], 2..=5);
    assert_both_verdicts(grid.map(|(rows_apart, columns, store_is_first, directions, factor)| {
        Pair { loaded: I32, stored: I32, rows_apart, bytes_apart: columns * STEP, store_is_first, directions }
            .check(factor)
    }));
}

#[test]
fn accesses_of_any_width_depend_on_each_other_by_their_bytes() {
    let widths = [I8, I32, I64];
    let grid = iproduct!(widths, widths, [-2, 0, 1], -9..=9, [[1, 1], [1, -1]]);
    assert_both_verdicts(grid.map(|(loaded, stored, rows_apart, bytes_apart, directions)| {
        Pair { loaded, stored, rows_apart, bytes_apart, store_is_first: false, directions }.check(3)
    }));
}
