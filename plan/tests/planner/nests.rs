//! Nests with random subscripts, bounds and overlaps compute the same as their plans.

use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar::{self, F32, F64, I8, I16, I32, I64};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use crate::comparison::{Case, Tally, targets};
use crate::dice::for_all;
use crate::sketch::Sketch;

const ARRAYS: usize = 6;
const NO_LOOP: usize = 3;
const MOST_SHIFT: u64 = 2;

/// `array[row + shifts.0][column + shifts.1]`. The row and column are the indexes of loops, or 0 if there is none.
#[derive(Clone, Copy, Debug)]
struct Cell {
    array: usize,
    row: usize,
    column: usize,
    shifts: (u64, u64),
}

#[derive(Clone, Copy, Debug)]
enum Bounds {
    Fixed,
    Backward,
    UpToOuter,
    FromOuter,
    /// Fixed, and the loop is skipped unless a cell above it is positive.
    Guarded,
}

#[derive(Clone, Copy, Debug)]
enum Update {
    /// Nothing is carried; the result is added to a cell.
    InMemory,
    Overwrite,
    OverwriteIfPositive,
    Call,
    /// A sum is carried through the innermost loop, from a cell above it to the same cell below it.
    Sum,
    /// Like `Sum`, and every partial sum is stored.
    RunningSum,
    Maximum,
}

#[derive(Clone, Debug)]
struct Recipe {
    scalar: Scalar,
    /// The trip count of each loop, outermost first.
    trips: Vec<u64>,
    innermost: Bounds,
    factors: Vec<Cell>,
    target: Cell,
    update: Update,
    /// A load that shares the target's array and subscripts, but for these shifts.
    neighbour: Option<(u64, u64)>,
    /// The last array's pointer leads this far into the first array.
    overlap: Option<u64>,
    /// A second innermost loop copies the target here, which may make the target a scratch row.
    copy_out: Option<Cell>,
    is_constant: bool,
    can_finish: bool,
    seed: u64,
}

fn recipes() -> impl Strategy<Value = Recipe> {
    use {Bounds::*, Update::*};
    let shifts = || (0..=MOST_SHIFT, 0..=MOST_SHIFT);
    let cells = |arrays| {
        let subscripts =
            select(&[(0, 1), (0, 1), (1, 0), (NO_LOOP, 0), (NO_LOOP, 1), (0, 2), (1, 2), (2, 1), (NO_LOOP, 2)][..]);
        (arrays, subscripts, shifts()).prop_map(|(array, (row, column), shifts)| Cell { array, row, column, shifts })
    };
    let shape = (
        select(&[F32, F64, I32, I8, I16, I64][..]),
        prop_oneof![3 => vec(1..45u64, 2), 1 => vec(1..21u64, 3)],
        select(&[Fixed, Fixed, Fixed, Fixed, Backward, UpToOuter, FromOuter, Guarded][..]),
        select(&[InMemory, InMemory, Overwrite, OverwriteIfPositive, Call, Sum, Sum, RunningSum, Maximum][..]),
    );
    let accesses = (
        vec(cells(1..ARRAYS), 1..4),
        cells(0..1),
        weighted(0.3, shifts()),
        weighted(0.2, 0..100u64),
        weighted(0.2, cells(ARRAYS..ARRAYS + 1)),
    );
    (shape, accesses, any::<[bool; 2]>(), 0..1000u64).prop_map(|(shape, accesses, [is_constant, can_finish], seed)| {
        let ((scalar, trips, innermost, update), (factors, target, neighbour, overlap, copy_out)) = (shape, accesses);
        Recipe {
            scalar,
            trips,
            innermost,
            factors,
            target,
            update,
            neighbour,
            overlap,
            copy_out,
            is_constant,
            can_finish,
            seed,
        }
    })
}

struct Writer {
    s: Sketch,
    scalar: Scalar,
    arrays: Vec<Value>,
    row_length: Value,
    indexes: Vec<Value>,
}

impl Writer {
    fn address(&mut self, cell: Cell) -> Value {
        let s = &mut self.s;
        let [row, column] = [(cell.row, cell.shifts.0), (cell.column, cell.shifts.1)].map(|(level, shift)| {
            let index = self.indexes.get(level).copied().unwrap_or(s.int(0));
            s.with(Binary::Add, index, shift as i64)
        });
        let start = s.times(row, self.row_length);
        let index = s.add(start, column);
        s.element(self.arrays[cell.array], index, self.scalar.bytes())
    }

    fn load(&mut self, cell: Cell) -> Value {
        let address = self.address(cell);
        self.s.load(self.scalar, address, None)
    }

    fn store(&mut self, cell: Cell, value: Value, when: Option<Value>) {
        let address = self.address(cell);
        self.s.store(address, value, when);
    }

    fn innermost(&mut self, recipe: &Recipe, trips: Value, outer_trips: Value) {
        let (s, outer) = (&mut self.s, self.indexes[self.indexes.len() - 1]);
        let (first, step, end) = match recipe.innermost {
            Bounds::Fixed | Bounds::Guarded => (s.int(0), 1, trips),
            Bounds::Backward => (s.with(Binary::Add, trips, -1), -1, s.int(-1)),
            Bounds::UpToOuter => (s.int(0), 1, s.with(Binary::Add, outer, 1)),
            Bounds::FromOuter => (outer, 1, outer_trips),
        };
        let is_carried = matches!(recipe.update, Update::Sum | Update::RunningSum | Update::Maximum);
        let (row, column) = if self.indexes.len() == 2 { (0, 1) } else { (NO_LOOP, 0) };
        let total = Cell { array: ARRAYS, row, column, shifts: (0, 0) };
        let start = is_carried.then(|| self.load(total));

        let guard = matches!(recipe.innermost, Bounds::Guarded).then(|| {
            let flag = self.load(Cell { array: 1, ..total });
            self.s.is_positive(flag)
        });

        self.indexes.push(self.s.begin(first, step));
        guard.into_iter().for_each(|guard| self.s.guard(guard));
        let mut value = self.s.number(self.scalar, 3);
        for cell in
            recipe.factors.iter().copied().chain(recipe.neighbour.map(|shifts| Cell { shifts, ..recipe.target }))
        {
            let factor = self.load(cell);
            value = if cell.array % 2 == 1 { self.s.times(value, factor) } else { self.s.plus(value, factor) };
        }
        let old = match start {
            Some(start) => self.s.carry(start),
            None if matches!(recipe.update, Update::InMemory) => self.load(recipe.target),
            None => value,
        };
        let s = &mut self.s;
        let (new, when) = match recipe.update {
            Update::InMemory | Update::Sum | Update::RunningSum => (s.plus(old, value), None),
            Update::Overwrite => (value, None),
            Update::OverwriteIfPositive => (value, Some(s.is_positive(value))),
            Update::Call => (s.call(value), None),
            Update::Maximum => {
                let is_greater = s.below(old, value);
                (s.select(is_greater, value, old), None)
            }
        };
        if !matches!(recipe.update, Update::Sum | Update::Maximum) {
            self.store(recipe.target, new, when);
        }
        if is_carried {
            self.s.set_next(old, new);
        }
        let last = self.s.end_inner(end, is_carried.then_some(new));
        self.indexes.pop();
        if let Some(last) = last {
            self.store(total, last, guard);
        }
    }

    fn copy_out(&mut self, from: Cell, to: Cell, trips: Value) {
        let zero = self.s.int(0);
        self.indexes.push(self.s.begin(zero, 1));
        let value = self.load(from);
        self.store(to, value, None);
        self.s.end_inner(trips, None);
        self.indexes.pop();
    }
}

impl Recipe {
    fn case(&self) -> Case {
        let (mut s, scalar) = (Sketch::new(self.seed), self.scalar);
        let side = self.trips.iter().max().expect("a nest has loops") + MOST_SHIFT;
        let mut addresses: Vec<_> = (0..=ARRAYS).map(|_| s.array(scalar, side * side + 100)).collect();
        if let Some(elements) = self.overlap {
            addresses[ARRAYS - 1] = addresses[0] + elements * u64::from(scalar.bytes());
        }
        let arrays = addresses.into_iter().map(|address| s.pointer(address)).collect();
        let mut size = |size| if self.is_constant { s.constant(I64, size) } else { s.input(I64, size) };
        let (row_length, trips) = (size(side), self.trips.iter().map(|&trips| size(trips)).collect::<Vec<_>>());
        let (zero, depth) = (s.int(0), trips.len());
        let indexes = (1..depth).map(|_| s.begin(zero, 1)).collect();
        let mut writer = Writer { s, scalar, arrays, row_length, indexes };
        writer.innermost(self, trips[depth - 1], trips[depth - 2]);
        if let Some(destination) = self.copy_out {
            writer.copy_out(self.target, destination, trips[depth - 1]);
        }
        if depth == 3 {
            writer.s.end_inner(trips[1], None);
        }
        let mut case = writer.s.end(trips[0]);
        case.form.can_finish = self.can_finish;
        case
    }
}

#[test]
fn nests_compute_the_same() {
    let (tally, widths, factors) = (Tally::default(), select(&[8, 4, 16, 32][..]), select(&[2, 1, 1, 3, 4, 7][..]));
    for_all(1500, (recipes(), targets(), widths, factors), |(recipe, target, width, factor)| {
        tally.check(&recipe.case(), target, &format!("force;width={width};jam={factor}"))
    });
    let kinds = ["inner loop vectorized", "outer lanes", "register tile", "loops interchanged", "scalar copies"];
    tally.assert_covers(500, &kinds);
}

#[test]
fn the_schedules_that_the_cost_model_picks_compute_the_same() {
    let tally = Tally::default();
    for_all(200, (recipes(), targets()), |(recipe, target)| tally.check(&recipe.case(), target, "force"));
    tally.assert_covers(60, &[]);
}
