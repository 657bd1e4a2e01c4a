//! When the calls of a loop are made, and what that does to `errno`.
//!
//! In `y[i] = logf(x[i]) / powf(base, n);` `powf` is called once in an episode, and `logf` for one lane after another.
//! Either may set `errno`, where the last to fail wins. So the vector code goes on only while each leaves `errno` as the
//! episode found it. Scalar code takes any other step, and makes its calls again in the source's order.

use itertools::Itertools;

use super::{Analysis, demand};
use crate::ir::form::Call;
use crate::refusal::Refusal;

/// LLVM takes a call without effects out from under its condition, and may later put it back. Making it in every lane
/// could then raise a floating-point flag that stock code does not.
pub fn refuse_speculated(analysis: &mut Analysis) -> Result<(), Refusal> {
    let pure = analysis.body.lp.calls().filter(|call| !call.sets_errno).cloned().collect_vec();
    if pure.is_empty() {
        return Ok(());
    }
    let uses = demand::use_sets(analysis, &[]);
    for call in pure {
        let made = analysis.body.logic.set(&analysis.body.graph, call.when);
        if !call.result.and_then(|result| uses.get(&result)).is_some_and(|used| made.is_within(used)) {
            return Err(Refusal::ScalarCall(call.origin));
        }
    }
    Ok(())
}

/// The calls that an episode makes before its first step: those that every iteration makes alike.
pub fn hoisted(analysis: &Analysis) -> Vec<&Call> {
    // The first iteration might leave before it gets to the call.
    if analysis.exits.checked.is_empty() { invariant(analysis) } else { Vec::new() }
}

pub fn invariant(analysis: &Analysis) -> Vec<&Call> {
    let graph = &analysis.body.graph;
    let mut found: Vec<&Call> = Vec::new();
    for call in analysis.body.lp.calls().filter(|call| call.result.is_some()) {
        let is_fixed =
            |leaf| !analysis.variance.varies(graph, leaf) || found.iter().any(|earlier| earlier.result == Some(leaf));
        if graph.leaves(call.operands()).into_iter().all(is_fixed) {
            found.push(call);
        }
    }
    found
}

/// Whether the order of the calls may show in `errno`. Those without a result all set the same code.
pub fn watch_errno(analysis: &Analysis) -> bool {
    let setters = || analysis.body.lp.calls().filter(|call| call.sets_errno);
    setters().count() > 1 && setters().any(|call| call.result.is_some())
}
