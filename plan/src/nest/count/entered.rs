//! Assumes that loops with fixed bounds run, and folds the tests that this decides.
//!
//! `for (j = 0; j < m; j++)` comes under the guard `m > 0`, and whatever follows it selects on that. A nest with an
//! empty inner loop has nothing to gain, so it is left to the original.

use super::{Source, fits};
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::Op;
use crate::refusal::Refusal;

pub(super) fn assume_loops_are_entered(source: &mut Source) -> Result<(), Refusal> {
    let root = source.root.clone();
    for lp in root.loops() {
        if let Ok(last) = source.last_iteration(lp)
            && source.affine.is_invariant(&source.graph, &last)
        {
            source.guards.assume(&source.graph, &last)?;
        }
    }
    let mut decided = Substitution::default();
    for test in source.graph.cone(root.loops().iter().map(|lp| lp.guard)) {
        if matches!(source.graph[test].op, Op::Compare(_))
            && let Some(outcome) = decide(source, test)
        {
            decided.insert(test, source.graph.truth(outcome));
        }
    }
    source.substitute(decided);
    Ok(())
}

/// The outcome of a comparison, if the assumptions so far settle it.
fn decide(source: &mut Source, test: Value) -> Option<bool> {
    let claim = source.affine.claim(&mut source.graph, test)?;
    let is_negative = |poly: &Poly| is_never_negative(source, &(&-poly - 1));
    let (Claim::NotNegative(linear) | Claim::Zero(linear, _) | Claim::NotZero(linear, _)) = &claim;
    let is_inner_counter = |&atom: &Value| source.guards.is_counter(atom) && atom != source.root.counter;
    // These cost no guard. They refuse the nest if a loop loses the count that has settled the test.
    let counters = Vec::from_iter(linear.poly.atoms().filter(is_inner_counter).map(Poly::from));
    let (outcome, needs) = match claim {
        Claim::NotNegative(claim) if is_never_negative(source, &claim.poly) => (true, claim.needs),
        Claim::NotNegative(claim) if is_negative(&claim.poly) => (false, claim.needs),
        Claim::Zero(claim, bits) if is_negative(&claim.poly) || is_negative(&-&claim.poly) => {
            (false, [&claim.needs[..], &fits(&claim.poly, bits)].concat())
        }
        _ => return None,
    };
    source.needs.extend(needs.into_iter().chain(counters));
    Some(outcome)
}

/// Whether that is so in every iteration, without any further assumption.
fn is_never_negative(source: &Source, poly: &Poly) -> bool {
    let mut trial = source.guards.clone();
    let Some(least) = trial.least(&source.graph, poly) else { return false };
    trial.assumptions() == source.guards.assumptions() && trial.proves(&source.graph, &least)
}
