//! Nests that tempt the planner to assume too much: close rows, loaded subscripts, narrow strides, guarded loops,
//! pointers that are never followed, and metadata that is wrong.

use itertools::iproduct;
use lanejam_plan::Target;
use lanejam_plan::analysis::alias::Evidence;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::{Binary, Cast};
use lanejam_plan::ir::types::Scalar::{self, I8, I16, I32, I64};

use crate::comparison::Case;
use crate::sketch::Sketch;

const ROWS: u64 = 35;
const COLUMNS: u64 = 41;

/// Whether new code did most of the work. Panics if the result differs.
fn is_transformed(case: &Case, factor: u32) -> bool {
    let Ok(plan) = case.plan(Target::AVX2, &format!("force;width=16;jam={factor}")) else { return false };
    let share = case.compare(&plan.program);
    share.unwrap_or_else(|mismatch| panic!("{mismatch:x?} after `{}` in\n{}", plan.headline, case.form)) > 0.5
}

fn array(s: &mut Sketch, scalar: Scalar, count: u64) -> Value {
    let address = s.array_of(scalar, count, |dice| dice.bits() & scalar.all_ones());
    s.pointer(address)
}

fn begin(s: &mut Sketch) -> Value {
    let zero = s.int(0);
    s.begin(zero, 1)
}

fn end_inner(s: &mut Sketch) {
    let columns = s.input(I64, COLUMNS);
    s.end_inner(columns, None);
}

fn end(mut s: Sketch) -> Case {
    let rows = s.input(I64, ROWS);
    s.end(rows)
}

fn load(s: &mut Sketch, scalar: Scalar, array: Value, index: Value) -> Value {
    let address = s.element(array, index, scalar.bytes());
    s.load(scalar, address, None)
}

/// `array[index] = array[index] * 3 + term`, which depends on the order of the terms.
fn update(s: &mut Sketch, array: Value, index: Value, term: Value) {
    let address = s.element(array, index, 4);
    let old = s.load(I32, address, None);
    let tripled = s.with(Binary::Mul, old, 3);
    let new = s.add(tripled, term);
    s.store(address, new, None);
}

/// `a[i * apart + j * direction] = level = level * 3 + a[i * apart + j * direction]`.
fn filter_in_place(scalar: Scalar, apart: i64, direction: i64) -> Case {
    let mut s = Sketch::new(0);
    let start = array(&mut s, scalar, ROWS * apart as u64 + 2 * COLUMNS);
    let middle = s.with(Binary::Add, start, COLUMNS as i64 * i64::from(scalar.bytes()));
    let i = begin(&mut s);
    let row = s.element(middle, i, apart * i64::from(scalar.bytes()));
    let j = begin(&mut s);
    let zero = s.number(scalar, 0);
    let level = s.carry(zero);
    let address = s.element(row, j, direction * i64::from(scalar.bytes()));
    let sample = s.load(scalar, address, None);
    let tripled = s.with(Binary::Mul, level, 3);
    let next = s.add(tripled, sample);
    s.set_next(level, next);
    s.store(address, next, None);
    end_inner(&mut s);
    end(s)
}

#[test]
fn rows_closer_than_a_block_run_in_lanes_where_their_order_is_kept() {
    for (scalar, apart) in iproduct!([I8, I16, I32, I64], 1..=17) {
        // Walking down, a row reaches a cell only after the row before it has left that cell.
        let is_in_lanes = is_transformed(&filter_in_place(scalar, apart, -1), 1);
        assert!(is_in_lanes || apart >= 16, "{scalar:?} rows {apart} apart");
        assert!(!is_transformed(&filter_in_place(scalar, apart, 1), 1), "{scalar:?} rows {apart} apart");
    }
}

#[test]
fn a_loaded_subscript_changes_wherever_its_load_stands() {
    for (is_inside, is_stored, factor) in iproduct!([false, true], [false, true], [1, 2, 4]) {
        let mut s = Sketch::new(0);
        let offsets = s.array_of(I8, ROWS, |dice| dice.below(9));
        let offsets = s.pointer(offsets);
        let table = array(&mut s, I32, 256 + COLUMNS);
        let row = array(&mut s, I32, COLUMNS);
        let i = begin(&mut s);
        let above = (!is_inside).then(|| load(&mut s, I8, offsets, i));
        let j = begin(&mut s);
        let offset = above.unwrap_or_else(|| load(&mut s, I8, offsets, i));
        let offset = s.cast(Cast::ZExt, offset, I64);
        let shifted = s.add(offset, j);
        if is_stored {
            let term = load(&mut s, I32, row, j);
            update(&mut s, table, shifted, term);
        } else {
            let term = load(&mut s, I32, table, shifted);
            update(&mut s, row, j, term);
        }
        end_inner(&mut s);
        let is_jammed = is_transformed(&end(s), factor);
        // Stored rows that overlap run one by one, which the comparison has checked.
        assert!(factor == 1 || is_jammed || is_stored, "inside: {is_inside}, stored: {is_stored}");
    }
}

#[test]
fn a_stride_cut_from_a_wider_value_is_versioned() {
    for (stride, is_unit) in [(1, true), (1 + (1 << 32), true), (2, false), (0, false)] {
        let mut s = Sketch::new(0);
        let sums = array(&mut s, I32, 2 * COLUMNS);
        let terms = array(&mut s, I32, ROWS);
        let wide = s.input(I64, stride);
        let narrow = s.cast(Cast::Trunc, wide, I32);
        let step = s.cast(Cast::SExt, narrow, I64);
        let i = begin(&mut s);
        let term = load(&mut s, I32, terms, i);
        let j = begin(&mut s);
        let index = s.times(j, step);
        update(&mut s, sums, index, term);
        end_inner(&mut s);
        assert_eq!(is_transformed(&end(s), 2), is_unit, "stride {stride:#x}");
    }
}

#[test]
fn only_the_loops_of_a_run_are_fused_and_only_under_one_guard() {
    for (is_run, is_shared, holds) in iproduct!([false, true], [false, true], [0, 1]) {
        let mut s = Sketch::new(0);
        let sums = array(&mut s, I32, COLUMNS);
        let terms = array(&mut s, I32, COLUMNS);
        let columns = s.input(I64, COLUMNS);
        let guards = [1, holds].map(|flag| s.input(Scalar::Bool, flag));
        begin(&mut s);
        for guard in if is_shared { [guards[0]; 2] } else { guards } {
            let j = begin(&mut s);
            s.guard(guard);
            let term = load(&mut s, I32, terms, j);
            update(&mut s, sums, j, term);
            s.end_inner(columns, None);
        }
        let once = s.int(1);
        let mut case = s.end(once);
        case.form.is_run = is_run;
        assert_eq!(is_transformed(&case, 2), is_run && is_shared, "run: {is_run}, one guard: {is_shared}");
    }
}

/// `out[i] = 0; if (*flag) for (j...) sums[j] = sums[j] * 3 + (*tables)[j]`, where `tables` is null.
#[test]
fn a_pointer_is_not_followed_under_a_condition_that_a_store_may_clear() {
    for is_cleared_by_the_loop in [false, true] {
        let mut s = Sketch::new(0);
        let out = s.array_of(I32, ROWS, |_| 1);
        let flag = if is_cleared_by_the_loop { out } else { s.array_of(I32, 1, |_| 0) };
        let [out, flag, tables] = [out, flag, 0].map(|address| s.pointer(address));
        let sums = array(&mut s, I32, COLUMNS);
        let i = begin(&mut s);
        let address = s.element(out, i, 4);
        let zero = s.number(I32, 0);
        s.store(address, zero, None);
        let flag = s.load(I32, flag, None);
        let is_set = s.nonzero(flag);
        let j = begin(&mut s);
        s.guard(is_set);
        let table = s.load(I64, tables, None);
        s.pointers.insert(table);
        let term = load(&mut s, I32, table, j);
        update(&mut s, sums, j, term);
        end_inner(&mut s);
        // Following the null pointer would fail the comparison.
        assert!(!is_transformed(&end(s), 2) || !is_cleared_by_the_loop);
    }
}

#[test]
fn a_table_of_pointers_is_read_at_the_index_that_the_source_computes() {
    for channel in [0i64, -1, -5000] {
        let mut s = Sketch::new(0);
        let table = s.array(I32, COLUMNS);
        let tables = s.array_of(I64, 1, |_| table);
        let tables = s.pointer(tables);
        let sums = array(&mut s, I32, COLUMNS);
        let asked = s.input(I64, channel as u64);
        let zero = s.int(0);
        let clamped = s.max(asked, zero);
        begin(&mut s);
        let j = begin(&mut s);
        let table = load(&mut s, I64, tables, clamped);
        s.pointers.insert(table);
        let term = load(&mut s, I32, table, j);
        update(&mut s, sums, j, term);
        end_inner(&mut s);
        assert_eq!(is_transformed(&end(s), 2), channel == 0);
    }
}

/// `sums[j] = sums[j] * 3 + terms[j]`, where `terms` is `sums + shift`, through its own pointer or the same one.
#[test]
fn what_only_metadata_denies_is_checked() {
    let cases = iproduct!([Evidence::Scopes, Evidence::Types], [false, true], [1, COLUMNS]);
    for (evidence, is_one_pointer, shift) in cases {
        let mut s = Sketch::new(0);
        let start = s.array(I32, 2 * COLUMNS);
        let sums = s.pointer(start);
        let terms =
            if is_one_pointer { s.with(Binary::Add, sums, 4 * shift as i64) } else { s.pointer(start + 4 * shift) };
        begin(&mut s);
        let j = begin(&mut s);
        let term = load(&mut s, I32, terms, j);
        update(&mut s, sums, j, term);
        end_inner(&mut s);
        let mut case = end(s);
        let origins: Vec<_> = case.form.root.loops()[1].accesses().map(|access| access.origin).collect();
        case.form.aliases.record(origins[0], origins[2], evidence);
        assert_eq!(is_transformed(&case, 2), shift == COLUMNS, "{evidence:?}, one pointer: {is_one_pointer}");
    }
}
