//! Makes one loop of two that walk through every array as one loop would.
//!
//! ```c
//! for (i = 0; i < n; i++)                            for (k = 0; k < n * channels; k++)
//!     for (c = 0; c < channels; c++)         =>          for (t...) y[k] += w[t] * x[k + t * channels];
//!         for (t...) y[i * channels + c] += w[t] * x[(i + t) * channels + c];
//! ```
//!
//! Two or three channels fill no vector, and the samples of one channel are not neighbours. Those of `k` are.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::form::{Hints, JamHint};
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, Statement};
use crate::nest::tree::Tree;

/// The count of a collapsed loop, with a step added, has to fit 64 bits.
const MOST_TRIPS: i128 = 1 << 60;

pub fn collapse_loops(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::inside_out(nest, tree, collapse)
}

fn collapse(nest: &mut Nest, tree: &Tree, outer: &Loop) -> Option<Tree> {
    let [Statement::Loop(inner)] = &outer.body[..] else { return None };
    if !are_plain(nest, tree, outer, inner) || !may_be_channels(outer, inner) || !move_as_one(nest, tree, outer, inner)
    {
        return None;
    }
    nest.guards.assume(&nest.graph, &(&inner.trips - 1)).ok()?;
    let trips = &outer.trips * &inner.trips;
    nest.guards.assume(&nest.graph, &(&-&trips + MOST_TRIPS)).ok()?;
    let counter = nest.add_counter(&trips);
    let moved =
        |poly: &Poly| poly.substitute(outer.counter, &Poly::default()).substitute(inner.counter, &counter.into());

    let hints = Hints { trips: None, ..inner.hints };
    let mut collapsed = Loop { counter, trips, hints, body: inner.body.clone(), ..outer.clone() };
    collapsed.change_accesses(&mut |access| access.address = moved(&access.address));
    let mut parts = tree.parts();
    parts.replace(outer.counter, vec![], collapsed, vec![]);
    Some(Tree::new(nest, parts))
}

/// Whether the two loops make a rectangle and carry nothing, and the original never has to take over within it.
fn are_plain(nest: &Nest, tree: &Tree, outer: &Loop, inner: &Loop) -> bool {
    let is_plain =
        |lp: &Loop| lp.is_stateless() && lp.until.is_none() && !tree.is_ragged(lp) && lp.hints.jam == JamHint::Free;
    is_plain(outer)
        && is_plain(inner)
        && nest.graph.is_true(inner.guard)
        && !tree.is_edge(outer)
        && nest.probe.is_none()
        && tree.iterations_left_to_original(outer) == 0
}

/// The inner loop has loops inside it that slide along by its own count, as the taps of a filter do along the frames.
fn may_be_channels(outer: &Loop, inner: &Loop) -> bool {
    inner.nested_accesses().iter().any(|nested| {
        let frame = nested.access.address.coefficient(outer.counter);
        let slides = |lp: &&Loop| [frame.clone(), -&frame].contains(&nested.access.address.coefficient(lp.counter));
        !frame.is_zero() && nested.loops[1..].iter().any(slides)
    })
}

/// Whether the body uses the two counters only in addresses, and there only in the sum `outer * inner.trips + inner`.
fn move_as_one(nest: &Nest, tree: &Tree, outer: &Loop, inner: &Loop) -> bool {
    let is_flat = |poly: &Poly| poly.coefficient(outer.counter) == &poly.coefficient(inner.counter) * &inner.trips;
    let mut at_first = inner.clone();
    at_first.change_accesses(&mut |access| {
        access.address =
            access.address.filter(|atoms| !atoms.contains(&outer.counter) && !atoms.contains(&inner.counter));
    });
    let is_counted = |value| {
        let form = tree.closed_forms.get(&value).cloned().unwrap_or(value.into());
        form.has(outer.counter) || form.has(inner.counter)
    };
    let entered = inner.loops().into_iter().map(|lp| lp.entered);
    // What multiplies the sum may not depend on the counters either.
    let strides = inner.accesses().map(|access| access.address.coefficient(inner.counter)).collect_vec();
    let factors = strides.iter().flat_map(Poly::atoms);
    inner.accesses().all(|access| is_flat(&access.address))
        && !nest.graph.cone(at_first.values().into_iter().chain(entered).chain(factors)).into_iter().any(is_counted)
}
