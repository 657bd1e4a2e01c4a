//! Flat subscripts such as `i * ld + j`, whose rows may be shorter than the nest takes them for.

use itertools::iproduct;
use lanejam_plan::Target;
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar::{self, I8, I32, I64};

use crate::comparison::Case;
use crate::sketch::Sketch;

const ROWS: i64 = 7;
const COLUMNS: i64 = 18;

/// `a[i + shift.0][j + shift.1] = f(a[i][j])`.
#[derive(Clone, Copy, Debug)]
struct Stencil {
    shift: (i64, i64),
    row_length: i64,
    /// Otherwise the row length and the trip counts are inputs.
    is_constant: bool,
    /// Of the inner loop, 1 or -1.
    direction: i64,
    /// The shift of columns is an input, which is added to the inner trip count too.
    is_shift_unknown: bool,
    /// Of the load and the store. Elements lie as far apart as the smaller is long.
    types: [Scalar; 2],
}

impl Stencil {
    fn case(self) -> Case {
        let mut s = Sketch::new(0);
        let reach = (ROWS + 4) * 3 * COLUMNS;
        let middle = s.array_of(I32, 2 * reach as u64, |dice| dice.bits()) + 4 * reach as u64;
        let [row_length, rows, columns] = [self.row_length, ROWS, COLUMNS]
            .map(|size| if self.is_constant { s.int(size) } else { s.input(I64, size as u64) });
        let (array, zero) = (s.pointer(middle), s.int(0));
        let [i, j] = [(); 2].map(|()| s.begin(zero, 1));
        let j = s.with(Binary::Mul, j, self.direction);
        let right = if self.is_shift_unknown { s.input(I64, self.shift.1 as u64) } else { s.int(self.shift.1) };
        let columns = if self.is_shift_unknown { s.add(columns, right) } else { columns };
        let [from, to] = [(0, zero), (self.shift.0, right)].map(|(down, right)| {
            let (row, column) = (s.with(Binary::Add, i, down), s.add(j, right));
            let start = s.times(row, row_length);
            let index = s.add(start, column);
            s.element(array, index, self.types[0].min(self.types[1]).bytes())
        });
        let loaded = s.load(self.types[0], from, None);
        let converted = s.convert(loaded, self.types[1]);
        let mixed = s.with(Binary::Mul, converted, 77);
        s.store(to, mixed, None);
        s.end_inner(columns, None);
        s.end(rows)
    }

    /// Panics if the result differs.
    fn is_jammed(self, factor: i64) -> bool {
        let case = self.case();
        let Ok(plan) = case.plan(Target::AVX2, &format!("force;width=8;jam={factor}")) else { return false };
        case.compare(&plan.program).unwrap_or_else(|mismatch| panic!("{self:?} by {factor}: {mismatch:x?}")) > 0.0
    }
}

#[test]
fn rows_are_jammed_when_they_are_long_enough_and_are_right_when_they_are_not() {
    let lengths = [-COLUMNS, 0, 1, 9].into_iter().chain(COLUMNS - 2..=COLUMNS + 2).chain([3 * COLUMNS]);
    for (down, right, row_length, is_constant, direction) in iproduct!(-2..=2, -2..=2, lengths, [false, true], [1, -1])
    {
        let stencil = Stencil {
            shift: (down, right),
            row_length,
            is_constant,
            direction,
            is_shift_unknown: false,
            types: [I32; 2],
        };
        let is_reversed = down.abs() == 1 && down * right * direction < 0;
        let is_long = row_length >= COLUMNS + right.abs();
        let is_jammed = stencil.is_jammed(2);
        assert!(!is_long || is_jammed != is_reversed, "{stencil:?} is jammed: {is_jammed}");
    }
}

#[test]
fn nothing_is_assumed_of_a_symbol_that_no_guard_checks() {
    for (down, right, is_constant) in iproduct!(-1..=1, -2..=2, [false, true]) {
        let stencil = Stencil {
            shift: (down, right),
            row_length: 3 * COLUMNS,
            is_constant,
            direction: 1,
            is_shift_unknown: true,
            types: [I32; 2],
        };
        assert!(!stencil.is_jammed(2) || down * right >= 0, "{stencil:?}");
    }
}

#[test]
fn rows_that_meet_by_a_single_byte_are_seen() {
    let (types, shifts) = ([[I8, I8], [I32, I8], [I8, I32]], [(0, 0), (0, -1), (0, -4), (1, 4), (-1, -4)]);
    let cases = iproduct!(types, shifts, COLUMNS - 1..=COLUMNS + 8, [1, -1]);
    let jammed = cases.filter(|&(types, shift, row_length, direction)| {
        Stencil { shift, row_length, is_constant: false, direction, is_shift_unknown: false, types }.is_jammed(2)
    });
    assert!(jammed.count() > 100);
}
