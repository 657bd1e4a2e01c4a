//! What changes in which loop of a nest.

use lanejam_plan::analysis::affine::Affine;
use lanejam_plan::analysis::variance::Variance;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::types::Scalar::I64;

use crate::sketch::Sketch;

#[test]
fn a_value_changes_in_the_loops_that_define_its_leaves_and_in_those_around_them() {
    let mut s = Sketch::new(0);
    let array = s.input(I64, 0);
    let fixed = s.define(I64);
    let zero = s.int(0);
    s.begin(zero, 1);
    let in_outer = s.load(I64, array, None);
    s.begin(zero, 1);
    let in_first = s.load(I64, array, None);
    let result = s.end_inner(fixed, Some(in_first)).unwrap();
    s.begin(zero, 1);
    let in_second = s.load(I64, array, None);
    let mixed = s.add(in_second, result);
    s.end_inner(fixed, None);
    let invariant = s.add(array, fixed);
    let form = s.end(fixed).form;

    let variance = Variance::new(&form.root, [fixed]);
    let loops = form.root.loops();
    let changes = |value: Value| [0, 1, 2].map(|at| variance.changes_in(&form.graph, loops[at].counter, [value]));
    assert_eq!(changes(invariant), [false, false, false]);
    assert_eq!(changes(in_outer), [true, false, false]);
    assert_eq!(changes(in_first), [true, true, false]);
    assert_eq!(changes(result), [true, false, false]);
    assert_eq!(changes(mixed), [true, false, true]);
}

#[test]
fn a_leaf_with_a_closed_form_changes_only_where_that_does() {
    let mut s = Sketch::new(0);
    let count = s.input(I64, 0);
    let zero = s.int(0);
    s.begin(zero, 1);
    let index = s.begin(zero, 1);
    let last_index = s.end_inner(count, Some(index)).unwrap();
    let mut form = s.end(count).form;

    let mut variance = Variance::new(&form.root, []);
    assert!(variance.varies(&form.graph, last_index));
    let closed_forms = Affine::for_loop(&form.root, []).closed_forms(&mut form.graph, &mut Vec::new());
    variance.add_closed_forms(&form.graph, &closed_forms);
    assert!(!variance.varies(&form.graph, last_index));
    assert!(variance.varies(&form.graph, index));
}

#[test]
#[should_panic(expected = "neither in the tree nor declared fixed")]
fn an_unknown_leaf_is_not_taken_for_an_invariant() {
    let mut s = Sketch::new(0);
    let stray = s.define(I64);
    let sum = s.add(stray, stray);
    let zero = s.int(0);
    s.begin(zero, 1);
    let form = s.end(zero).form;
    Variance::new(&form.root, []).varies(&form.graph, sum);
}
