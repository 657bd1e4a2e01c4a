//! Finds the conditions under which a bounds check passes in every iteration.
//!
//! Rust's `a[i * n + j]` leaves the nest to panic unless `i * n + j < a.len()`. With a guard for the largest index, the
//! exit can be dropped: if the guard fails, the original runs and panics where it would have.

use super::needs::LocalNeeds;
use super::{Source, fits};
use crate::analysis::affine::Affine;
use crate::analysis::guards::Guards;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::ir::form::{Exit, ExitKind};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare};

/// Polynomials such that the exit is never taken if none of them is ever negative.
pub(super) fn needs_to_pass(source: &mut Source, optimistic: &mut Affine, exit: &Exit) -> Option<Vec<LocalNeeds>> {
    let mut all = Vec::new();
    for way_out in source.graph.parts(exit.when, Binary::Or) {
        if source.graph.is_false(way_out) {
            continue;
        }
        // A program may well rely on any other exit.
        if exit.kind != ExitKind::Fatal {
            return None;
        }
        // It is enough that one of the tests fails. The last is usually the check, and the others the path to it.
        let mut tests = source.graph.parts(way_out, Binary::And);
        let (check, needs) = tests.iter().rev().find_map(|&test| {
            let clamped = needs_of_clamped_index(source, test);
            Some((test, clamped.or_else(|| needs_to_fail(&mut source.graph, optimistic, &source.guards, test))?))
        })?;
        tests.retain(|&test| test != check);
        all.push(LocalNeeds { origin: exit.origin, when: source.graph.all(tests), needs });
    }
    Some(all)
}

/// For `index >= length`, where the source clamps the index. Such a clamp, unlike those that LLVM adds, is not idle.
fn needs_of_clamped_index(source: &mut Source, test: Value) -> Option<Vec<Poly>> {
    let Source { graph, affine, root, .. } = source;
    let (Compare::UnsignedLess, index, length, false) = graph.as_test(test)? else { return None };
    let index = affine.exactly(graph, index, false)?;
    let length = affine.exactly(graph, length, false)?;
    let addresses = root.loops().into_iter().flat_map(|lp| lp.accesses()).map(|access| access.address);
    let in_addresses = graph.cone(addresses);
    let clamps = Vec::from_iter(index.poly.atoms().filter(|&atom| !affine.is_affine(graph, &atom.into())));
    let is_clamped = !clamps.is_empty()
        && clamps.iter().all(|clamp| in_addresses.contains(clamp))
        && affine.is_made_of_counters(graph, &index.poly);
    let room = &(&length.poly - &index.poly) - 1;
    (is_clamped && affine.is_affine(graph, &length.poly)).then(|| [index.needs, length.needs, vec![room]].concat())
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
