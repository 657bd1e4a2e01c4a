//! Leaves to scalar code the steps that would make a rare call.
//!
//! In C, `y[i] = a[i] * b[i]` on complex numbers calls a helper where both parts of the product are NaN, since one
//! factor may be infinite. Every other iteration keeps the plain product. Likewise `lrint` is called only for a number
//! that rounds to no 32-bit integer.

use itertools::Itertools;

use crate::Note;
use crate::ir::form::{Call, Form, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Math;
use crate::ir::types::Scalar;

pub fn notes(form: &Form) -> Vec<Note> {
    let results = form.root.calls().filter(|call| call.is_rare).filter_map(|call| call.result);
    let kind = |result| if form.graph.scalar(result).is_float() { "complex product" } else { "rounding to an integer" };
    results.map(kind).unique().map(Note::plain).collect()
}

/// Returns the conditions of the calls, in order. Each is right if those before it are false.
pub fn remove(graph: &mut Graph, lp: &mut Loop) -> Vec<Value> {
    let rare: Vec<Call> = lp.calls().filter(|call| call.is_rare).cloned().collect();
    if rare.is_empty() {
        return Vec::new();
    }
    let results: Vec<Value> = rare.iter().filter_map(|call| call.result).collect();

    // A result is poison where its call is not made, so a select of it may as well take its other arm.
    let mut without_results = Substitution::default();
    for &result in &results {
        without_results.insert(result, graph.constant_like(result, 0));
    }
    for value in (0..graph.size()).map(Value) {
        let Some((_, yes, no)) = graph.as_select(value) else { continue };
        if results.contains(&yes) || results.contains(&no) {
            let other = graph.substitute(if results.contains(&yes) { no } else { yes }, &mut without_results);
            // No analysis may conclude that the integer fits 32 bits: that holds only once the doubt has been tested.
            let is_wide = graph.scalar(other) == Scalar::I64;
            let other = if is_wide { graph.math(Math::Fence, &[other]) } else { other };
            without_results.insert(value, other);
        }
    }
    lp.body.retain(|item| !matches!(item, Item::Call(call) if call.is_rare));
    lp.substitute(graph, &mut without_results);
    let mut conditions: Vec<_> = rare.iter().map(|call| graph.substitute(call.when, &mut without_results)).collect();
    conditions.dedup();
    conditions
}
