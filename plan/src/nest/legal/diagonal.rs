//! Decides whether a wavefront may run in lanes, and which of its loads can take their values from the lane before.
//!
//! ```c
//! for (i...) for (j...) a[i][j] = f(a[i - 1][j], a[i - 1][j - 1], a[i][j - 1]);
//! ```
//!
//! With a lag of 1, a step computes a diagonal of `a`. No cell of it may depend on another, which [`skew`](super::skew)
//! would allow. A lane's `a[i - 1][j]` is what the lane before it stored one step ago: that store *feeds* the load.

use itertools::Itertools;

use super::meetings::{Meetings, are_related, between};
use super::{control, skew};
use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, NestedAccess};
use crate::nest::tree::Tree;

/// Each step of delay takes a register.
const LONGEST_DELAY: u32 = 3;

#[derive(Clone)]
pub struct Diagonal {
    pub lag: u32,
    pub feeds: Vec<Feed>,
}

/// In every lane but the first, a load finds what the lane before it has stored `delay` steps earlier.
#[derive(Clone, Copy)]
pub struct Feed {
    /// The positions of the two in the loop's body.
    pub load: usize,
    pub store: usize,
    pub delay: u32,
}

/// `least_lag` is that for scalar copies.
pub fn find(nest: &mut Nest, tree: &Tree, least_lag: u32) -> Option<Diagonal> {
    let inner = skew::inner_loop(nest, tree)?;
    if control::check_widening(nest, tree, inner, &tree.root).is_err() || reads_its_counter(nest, tree, inner) {
        return None;
    }
    let mut accesses = tree.root.nested_accesses();
    accesses.retain(|nested| nested.depth_of(inner.counter).is_some());
    let mut lag = least_lag;
    for (a, b) in accesses.iter().cartesian_product(&accesses) {
        if are_related(nest, a, b) {
            let meetings = Meetings::of(nest, tree, a, b, 0);
            let is_later_copy = &nest.distance(tree.root.counter) - 1;
            let is_too_soon = |lag| meetings.include(&[is_later_copy.clone(), -&steps_apart(nest, tree, inner, lag)]);
            lag = (lag..=skew::LONGEST_LAG).find(|&lag| !is_too_soon(lag))?;
        }
    }
    let (stores, loads): (Vec<_>, Vec<_>) = accesses.iter().partition(|nested| nested.access.is_store);
    let feeds = loads.into_iter().filter_map(|load| feed(nest, tree, lag, load, &stores)).collect();
    Some(Diagonal { lag, feeds })
}

/// Lanes know how the counter moves an address, but have no vector of it.
fn reads_its_counter(nest: &Nest, tree: &Tree, lp: &Loop) -> bool {
    let mut at_first = lp.clone();
    at_first.change_accesses(&mut |access| access.address = access.address.substitute(lp.counter, &Poly::default()));
    let is_counted = |value: Value| tree.closed_forms.get(&value).is_some_and(|form| form.has(lp.counter));
    nest.graph.cone(at_first.values()).into_iter().any(|value| value == lp.counter || is_counted(value))
}

/// The step in which the second access is made, less that of the first.
fn steps_apart(nest: &Nest, tree: &Tree, inner: &Loop, lag: u32) -> Poly {
    &nest.distance(inner.counter) + &(&nest.distance(tree.root.counter) * i128::from(lag))
}

fn feed(nest: &mut Nest, tree: &Tree, lag: u32, load: &NestedAccess, stores: &[&NestedAccess]) -> Option<Feed> {
    let inner = load.loops[1];
    let is_plain = |nested: &NestedAccess| {
        let access = nested.access;
        access.scalar == load.access.scalar && nest.graph.is_true(access.when) && tree.is_affine(nest, &access.address)
    };
    let is_source = |&(delay, store): &(u32, &&NestedAccess)| {
        let copy_before = store.access.address.substitute(tree.root.counter, &(&Poly::from(tree.root.counter) - 1));
        let iteration = &Poly::from(inner.counter) + (i128::from(lag) - i128::from(delay));
        is_plain(load)
            && is_plain(store)
            && store.access.family == load.access.family
            && copy_before.substitute(inner.counter, &iteration) == load.access.address
    };
    let (delay, source) = (1..=LONGEST_DELAY).cartesian_product(stores.iter().rev()).find(is_source)?;
    let feed = Feed { load: load.positions[1], store: source.positions[1], delay };

    for store in stores {
        let position = store.positions[1];
        let soonest = i128::from(position > feed.load);
        let latest = i128::from(delay) - i128::from(position <= feed.store);
        let comes_between = between(&steps_apart(nest, tree, inner, lag), soonest, latest);
        if are_related(nest, store, load) && Meetings::of(nest, tree, store, load, 0).include(&comes_between) {
            return None;
        }
    }
    Some(feed)
}
