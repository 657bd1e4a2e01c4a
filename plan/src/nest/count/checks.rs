//! Finds the conditions under which a bounds check passes in every iteration.
//!
//! Rust's `a[i * n + j]` leaves the nest to panic unless `i * n + j < a.len()`. With a guard for the largest index, the
//! exit can be dropped: if the guard fails, the original runs and panics where it would have.

use super::fits;
use crate::analysis::affine::Affine;
use crate::analysis::guards::Guards;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::ir::form::{Exit, ExitKind};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;

/// Polynomials such that the exit is never taken if none of them is ever negative.
pub(super) fn needs_to_pass(graph: &mut Graph, affine: &mut Affine, guards: &Guards, exit: &Exit) -> Option<Vec<Poly>> {
    let mut needs = Vec::new();
    for way_out in graph.parts(exit.when, Binary::Or) {
        if graph.is_false(way_out) {
            continue;
        }
        // A program may well rely on any other exit.
        if exit.kind != ExitKind::Fatal {
            return None;
        }
        // It is enough that one of the tests fails. The last is usually the check, and the others the path to it.
        let tests = graph.parts(way_out, Binary::And);
        needs.extend(tests.into_iter().rev().find_map(|test| needs_to_fail(graph, affine, guards, test))?);
    }
    Some(needs)
}

fn needs_to_fail(graph: &mut Graph, affine: &mut Affine, guards: &Guards, test: Value) -> Option<Vec<Poly>> {
    let fails = graph.not(test);
    match affine.claim(graph, fails)? {
        Claim::NotNegative(claim) => Some([claim.needs, vec![claim.poly]].concat()),
        Claim::Zero(..) => None,
        Claim::NotZero(claim, bits) => {
            let room = room_before_zero(guards, &claim.poly)?;
            Some([&claim.needs[..], &[&room - 1], &fits(&room, bits)].concat())
        }
    }
}

/// The polynomial or its negation, whichever falls: an index that runs towards its limit is taken to stay short of it.
fn room_before_zero(guards: &Guards, poly: &Poly) -> Option<Poly> {
    let (_, last_factor) = poly.terms().last()?;
    let mut strides = guards.counters.iter().rev().map(|&(counter, _)| poly.coefficient(counter));
    let falls = match strides.find(|stride| !stride.is_zero()) {
        Some(innermost) => innermost.terms().all(|(_, factor)| factor < 0),
        None => last_factor > 0,
    };
    Some(if falls { poly.clone() } else { -poly })
}
