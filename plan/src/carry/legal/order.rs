//! Accesses to one array whose order in the loop's body is not the order in which they touch an element.
//!
//! In `a[i] = b[i]; c[i] = a[i + 1];` the load reads an element before the store above it gets there. A step makes all its
//! loads first, so that is no obstacle. In `a[i] = x; a[i + 1] = y;` the same goes for the lower store, and a step makes
//! its stores from the bottom up.

use itertools::Itertools;

use super::Analysis;
use super::accesses::VectorAccess;
use crate::carry::body::{MOST_ITERATIONS, Role};

/// With this many iterations between two accesses, LLVM can vectorize them in the order they have.
const HARMLESS_LEAD: i128 = 4;

type Pair<'a> = [&'a VectorAccess; 2];

/// The pairs of which one stores, each with the upper access first.
fn pairs(analysis: &Analysis) -> impl Iterator<Item = Pair<'_>> {
    analysis.accesses.iter().array_combinations().filter(|[a, b]| a.is_store() || b.is_store())
}

fn stride(analysis: &Analysis, access: &VectorAccess) -> Option<i128> {
    access.site.address.coefficient(analysis.body.lp.counter).as_constant().filter(|&stride| stride != 0)
}

/// The pairs in which the lower access touches an element a few iterations before the upper one does.
pub fn backward_pairs(analysis: &Analysis) -> impl Iterator<Item = Pair<'_>> {
    pairs(analysis).filter(|[upper, lower]| {
        let gap = (&lower.site.address - &upper.site.address).as_constant();
        let is_short_lead =
            |(gap, stride): (i128, i128)| gap % stride == 0 && (1..HARMLESS_LEAD).contains(&(gap / stride));
        gap.zip(stride(analysis, upper)).is_some_and(is_short_lead)
    })
}

pub fn reverses_stores(analysis: &Analysis) -> bool {
    let is_direct_store =
        |access: &&VectorAccess| access.is_store() && access.role == Role::Live && !access.is_delayed();
    backward_pairs(analysis).any(|pair| pair.iter().all(is_direct_store))
}

/// A store that runs towards a load from its array, as in `a[i] = a[n - 1 - i] + b[i]` or `a[i] = a[100] + b[i]`. Only
/// short episodes keep the two apart. A loop that swaps the ends stops where they meet.
pub fn crossing(analysis: &Analysis) -> Option<&VectorAccess> {
    let approach =
        |&[a, b]: &Pair| are_opposite(analysis, a, b) || runs_over(analysis, a, b) || runs_over(analysis, b, a);
    let approaching = pairs(analysis).filter(approach).collect_vec();
    if approaching.iter().any(|[a, b]| a.is_store() && b.is_store()) {
        return None;
    }
    approaching.into_iter().flatten().find(|access| access.is_store())
}

fn are_opposite(analysis: &Analysis, a: &VectorAccess, b: &VectorAccess) -> bool {
    let gap = &b.site.address - &a.site.address;
    let is_one_array = gap.atoms().all(|atom| !analysis.body.graph.pointers.contains(&atom));
    is_one_array && stride(analysis, a).zip(stride(analysis, b)).is_some_and(|(a, b)| a == -b)
}

/// Whether a store starts at a known distance before a fixed cell, and the loop may be long enough to get there.
fn runs_over(analysis: &Analysis, store: &VectorAccess, cell: &VectorAccess) -> bool {
    let body = &analysis.body;
    let Some(step) = stride(analysis, store).filter(|_| store.is_store() && !cell.site.address.has(body.lp.counter))
    else {
        return false;
    };
    let gap = (&cell.site.address - &store.site.address)
        .filter(|atoms| !atoms.contains(&body.lp.counter) && !atoms.contains(&body.entry.done));
    let trips = body.lp.hints.trips.map_or(MOST_ITERATIONS, i128::from);
    gap.as_constant().is_some_and(|gap| (1..trips).contains(&(gap / step)))
}
