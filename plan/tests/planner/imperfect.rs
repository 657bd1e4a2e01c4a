//! A load and a store of one array, in every pair of places within a nest of several loops.

use itertools::{Itertools, iproduct};
use lanejam_plan::Target;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar::I32;

use crate::comparison::Case;
use crate::sketch::Sketch;

const ROWS: i64 = 9;
const COLUMNS: i64 = 9;
const ROW_BYTES: i64 = 256;
/// Above the first inner loop, in it, between the two, in the second, and below it.
const PLACES: usize = 5;

#[derive(Clone, Copy, Debug)]
struct Nest {
    load_place: usize,
    store_place: usize,
    /// From the load's cell to the store's. Outside the inner loops, the load's column is `fixed_column`.
    shift: (i64, i64),
    fixed_column: i64,
    /// The inner loops run up to the outer index.
    is_ragged: bool,
}

fn cell(s: &mut Sketch, array: Value, [row, column]: [Value; 2], (down, right): (i64, i64)) -> Value {
    let start = s.element(array, row, ROW_BYTES);
    let cell = s.element(start, column, 4);
    s.with(Binary::Add, cell, down * ROW_BYTES + right * 4)
}

fn new_array(s: &mut Sketch) -> Value {
    let address = s.array_of(I32, ((ROWS + 6) * ROW_BYTES / 4) as u64, |dice| dice.bits());
    s.pointer(address + 3 * ROW_BYTES as u64)
}

impl Nest {
    fn case(self) -> Case {
        let mut s = Sketch::new(0);
        let (shared, copies, zero) = (new_array(&mut s), new_array(&mut s), s.int(0));
        let i = s.begin(zero, 1);
        for place in 0..PLACES {
            let is_loop = place % 2 == 1;
            let j = if is_loop { s.begin(zero, 1) } else { s.int(self.fixed_column) };
            if place == self.store_place {
                let (address, sum) = (cell(&mut s, shared, [i, j], self.shift), s.add(i, j));
                let value = s.convert(sum, I32);
                s.store(address, value, None);
            }
            if place == self.load_place || is_loop {
                let value = if place == self.load_place {
                    let address = cell(&mut s, shared, [i, j], (0, 0));
                    s.load(I32, address, None)
                } else {
                    s.number(I32, 7)
                };
                let address = cell(&mut s, copies, [i, j], (0, 12 * place as i64));
                s.store(address, value, None);
            }
            if is_loop {
                let end = if self.is_ragged { s.with(Binary::Add, i, 1) } else { s.int(COLUMNS) };
                s.end_inner(end, None);
            }
        }
        let rows = s.int(ROWS);
        s.end(rows)
    }

    /// Whether two rows that run together, place by place and column by column, keep the order at every cell.
    fn order_is_kept(self) -> bool {
        let touches = iproduct!(0..ROWS, 0..PLACES).flat_map(|(i, place)| {
            let columns = if place % 2 == 1 { 0..COLUMNS } else { self.fixed_column..self.fixed_column + 1 };
            columns.flat_map(move |j| {
                let accesses = [(self.store_place, self.shift), (self.load_place, (0, 0))].into_iter().enumerate();
                let here = accesses.filter(move |(_, access)| access.0 == place);
                here.map(move |(at, (_, shift))| ((i + shift.0, j + shift.1), (i / 2, place, j, i, at)))
            })
        });
        touches.into_group_map().values().all(|times| times.is_sorted())
    }

    /// Panics if the result differs.
    fn is_transformed(self, factor: u32) -> bool {
        let case = self.case();
        let Ok(plan) = case.plan(Target::AVX2, &format!("force;width=4;jam={factor}")) else { return false };
        case.compare(&plan.program).unwrap_or_else(|mismatch| panic!("{self:?} by {factor}: {mismatch:x?}")) > 0.0
    }
}

fn nests(is_ragged: bool) -> impl Iterator<Item = Nest> {
    let shifts = iproduct!(-1..=1, -1..=1);
    iproduct!(0..PLACES, 0..PLACES, shifts, [0, COLUMNS - 1]).map(
        move |(load_place, store_place, shift, fixed_column)| Nest {
            load_place,
            store_place,
            shift,
            fixed_column,
            is_ragged,
        },
    )
}

#[test]
fn an_imperfect_nest_is_jammed_whenever_that_keeps_the_order() {
    for nest in nests(false) {
        assert!(nest.is_transformed(2) || !nest.order_is_kept(), "{nest:?}");
    }
}

#[test]
fn ragged_copies_and_outer_lanes_compute_the_same() {
    for nest in nests(true) {
        assert!(nest.is_transformed(2) || nest.shift.0 != 0, "{nest:?}");
    }
    for nest in nests(false) {
        assert!(nest.is_transformed(1) || nest.shift.0 != 0, "{nest:?}");
    }
}
