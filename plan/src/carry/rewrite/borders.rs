//! Leaves to scalar code the iterations at either end in which an index is clamped or wraps round.
//!
//! In `y[i] = x[max(i - 1, 0)] + x[i + 1 < n ? i + 1 : 0];` the loads are `x[i - 1]` and `x[i + 1]` everywhere but at
//! the borders. Episodes start after the first border and stop before the last.

use itertools::Itertools;

use crate::Note;
use crate::analysis::affine::Affine;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::carry::body::Body;
use crate::ir::form::Access;
use crate::ir::graph::Value;
use crate::ir::op::{Compare, Math, Op};

/// The iterations in which a part of an index is simple.
struct Interior {
    old: Value,
    new: Value,
    /// Polynomials that are not negative there. Each moves by one in every iteration.
    slacks: Vec<Poly>,
    needs: Vec<Poly>,
}

pub fn leave_out(body: &mut Body) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        for access in body.live_accesses() {
            let address = affine.of(&mut body.graph, access.address).poly;
            let mut irregular: Vec<_> = address.atoms().filter(|&atom| affine.varies(&body.graph, atom)).collect();
            irregular.retain(|&atom| {
                body.graph.leaves([atom]).iter().all(|&leaf| affine.is_induction(&mut body.graph, leaf))
            });
            for part in body.graph.cone(irregular) {
                if let Some(interior) = interior_of(body, &mut affine, part) {
                    assume(body, interior);
                    body.notes.push(Note::of("borders left out", access.origin));
                    return true;
                }
            }
            // LLVM masks such a load, so by itself it is no reason for a plan.
            if let Some(interior) = of_tested_start(body, &mut affine, access, &address) {
                assume(body, interior);
                return true;
            }
        }
        false
    });
}

fn interior_of(body: &mut Body, affine: &mut Affine, part: Value) -> Option<Interior> {
    let interior = match body.graph[part].op {
        Op::Select => of_choice(body, affine, part)?,
        Op::Math(Math::UnsignedSubSat) => of_saturation(body, affine, part)?,
        _ => return None,
    };
    let moves_by_one = |slack: &Poly| {
        let step = slack.coefficient(body.lp.counter).as_constant();
        affine.is_affine(&body.graph, slack) && matches!(step, Some(1 | -1))
    };
    interior.slacks.iter().all(moves_by_one).then_some(interior)
}

fn assume(body: &mut Body, Interior { old, new, slacks, needs }: Interior) {
    let counter = body.lp.counter;
    for slack in slacks {
        let at_first = slack.substitute(counter, &Poly::default());
        if slack.coefficient(counter) == 1.into() {
            let at_first = at_first.materialize(&mut body.graph);
            let is_outside = body.graph.less_than(at_first, 0);
            body.assumptions.passing.push(body.graph.not(is_outside));
        } else {
            body.assumptions.limits.push((&at_first + 1).materialize(&mut body.graph));
        }
        // The guard allows for the polynomial being too large to compute.
        body.assumptions.needs.push(slack);
    }
    body.assumptions.needs.extend(needs);
    // What is handed back belongs to an iteration that may lie beyond the interior, so it stays as it was.
    body.lp.substitute(&mut body.graph, &mut [(old, new)].into_iter().collect());
}

/// A choice between an index that moves and one that does not.
fn of_choice(body: &mut Body, affine: &mut Affine, choice: Value) -> Option<Interior> {
    let graph = &mut body.graph;
    let (condition, yes, no) = graph.as_select(choice)?;
    let (compare, a, b, true) = graph.as_test(condition)? else { return None };
    let holds = match (affine.varies(graph, yes), affine.varies(graph, no)) {
        (true, false) => true,
        (false, true) => false,
        _ => return None,
    };
    let is_signed = match compare {
        Compare::SignedLess | Compare::Equal => true,
        Compare::UnsignedLess => false,
        _ => return None,
    };
    let a = affine.exactly(graph, a, is_signed)?;
    let b = affine.exactly(graph, b, is_signed)?;
    let lead = &b.poly - &a.poly;
    let slack = match (compare, holds) {
        (Compare::Equal, true) => return None,
        (Compare::Equal, false) => &distance_from_border(body, lead) - 1,
        (_, true) => &lead - 1,
        (_, false) => -&lead,
    };
    Some(Interior {
        old: choice,
        new: if holds { yes } else { no },
        slacks: vec![slack],
        needs: [a.needs, b.needs].concat(),
    })
}

/// A difference that is zero at a border, with the sign that it has inside. That border is the first iteration if the
/// difference starts at zero, and otherwise it is taken to lie ahead.
fn distance_from_border(body: &Body, difference: Poly) -> Poly {
    let counter = body.lp.counter;
    let at_start = difference.filter(|atoms| !atoms.contains(&counter) && !atoms.contains(&body.entry.done));
    let grows = difference.coefficient(counter) == 1.into();
    if grows == at_start.is_zero() { difference } else { -&difference }
}

/// `i >= back ? x[i - back] : 0`, where the test is that the index is not negative.
fn of_tested_start(body: &mut Body, affine: &mut Affine, load: Access, address: &Poly) -> Option<Interior> {
    let Claim::NotNegative(index) = affine.claim(&mut body.graph, load.when)? else { return None };
    let array = address - &(&index.poly * i128::from(body.size_of(&load)));
    let graph = &mut body.graph;
    let is_array = array.atoms().exactly_one().is_ok_and(|atom| array == atom.into() && !affine.varies(graph, atom));
    if load.is_store || !is_array || index.poly.coefficient(body.lp.counter) != 1.into() {
        return None;
    }
    let negated = graph.as_not(load.when);
    let holds = graph.truth(negated.is_none());
    Some(Interior { old: negated.unwrap_or(load.when), new: holds, slacks: vec![index.poly], needs: index.needs })
}

/// LLVM's spelling of `i > 0 ? i - 1 : 0`.
fn of_saturation(body: &mut Body, affine: &mut Affine, difference: Value) -> Option<Interior> {
    let graph = &mut body.graph;
    let [a, b] = graph[difference].args[..] else { return None };
    let new = graph.sub(a, b);
    let a = affine.exactly(graph, a, false)?;
    let b = affine.exactly(graph, b, false)?;
    Some(Interior { old: difference, new, slacks: vec![&a.poly - &b.poly], needs: [a.needs, b.needs].concat() })
}
