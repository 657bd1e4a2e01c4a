//! Leaves to scalar code the steps that would make a rare call.
//!
//! In C, `y[i] = a[i] * b[i]` on complex numbers calls a helper where both parts of the product are NaN, since one
//! factor may be infinite. Every other iteration keeps the plain product.

use crate::ir::form::{Call, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::refusal::Refusal;

/// Returns the conditions of the calls, in order. Each is right if those before it are false.
pub fn remove(graph: &mut Graph, lp: &mut Loop) -> Result<Vec<Value>, Refusal> {
    let rare: Vec<Call> = lp.calls().filter(|call| call.is_rare).cloned().collect();
    let Some(first) = rare.first() else { return Ok(Vec::new()) };
    let results: Vec<Value> = rare.iter().filter_map(|call| call.result).collect();
    // A step makes its loads and calls before it knows that it will miss.
    let loads = lp.accesses().filter(|access| !access.is_store).flat_map(|load| [load.address, load.when]);
    let calls = lp.calls().filter(|call| !call.is_rare).flat_map(Call::operands);
    let affected = affected_leaves(graph, lp, &results);
    if graph.leaves(loads.chain(calls)).iter().any(|leaf| affected.contains(leaf)) {
        return Err(Refusal::ScalarCall(first.origin));
    }

    // A result is poison where its call is not made, so a select of it may as well take its other arm.
    let mut without_results = Substitution::default();
    for &result in &results {
        without_results.insert(result, graph.constant_like(result, 0));
    }
    for value in (0..graph.size()).map(Value) {
        let Some((_, yes, no)) = graph.as_select(value) else { continue };
        if results.contains(&yes) || results.contains(&no) {
            let other = graph.substitute(if results.contains(&yes) { no } else { yes }, &mut without_results);
            without_results.insert(value, other);
        }
    }
    lp.body.retain(|item| !matches!(item, Item::Call(call) if call.is_rare));
    lp.substitute(graph, &mut without_results);
    let mut conditions: Vec<_> = rare.iter().map(|call| graph.substitute(call.when, &mut without_results)).collect();
    conditions.dedup();
    Ok(conditions)
}

/// The results, and the carried values that they reach in any number of iterations.
fn affected_leaves(graph: &Graph, lp: &Loop, results: &[Value]) -> Vec<Value> {
    let mut affected = results.to_vec();
    while let Some(carried) = lp.carried.iter().find(|carried| {
        !affected.contains(&carried.phi) && graph.leaves([carried.next]).iter().any(|leaf| affected.contains(leaf))
    }) {
        affected.push(carried.phi);
    }
    affected
}
