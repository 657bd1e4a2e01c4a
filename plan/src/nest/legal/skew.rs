//! Decides how far each copy has to lag behind the one before it, where copies may not run side by side.
//!
//! ```c
//! for (i...) for (j...) a[i][j] = (a[i - 1][j + 1] + a[i][j - 1]) / 2;
//! ```
//!
//! Row `i + 1` needs column `j + 1` of row `i`, so it has to stay one iteration behind: its *lag* is 1. Copy `c` then runs
//! iteration `j` at time `j + c * lag`, and copies that run at one time keep their order. The statements above the inner
//! loop count as its iteration -1, and those below it as one more after its last.
//!
//! In the triangle `for (i...) for (j = i + 1; j < n; j++)`, a lag of 1 puts all copies in the same column.

use itertools::Itertools;

use super::meetings::{Meetings, are_related};
use crate::analysis::poly::Poly;
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, NestedAccess, Statement};
use crate::nest::tree::Tree;

/// The iterations that the copies cannot share grow with the lag.
pub const LONGEST_LAG: u32 = 4;

/// The root's only inner loop, if every copy runs the same iterations of it.
pub fn inner_loop<'t>(nest: &Nest, tree: &'t Tree) -> Option<&'t Loop> {
    only_loop(nest, tree).filter(|inner| !tree.changes_in(nest, &tree.root, inner.trips.atoms()))
}

/// The root's only inner loop, if each copy runs one iteration fewer than the copy before it.
pub fn shrinking_loop<'t>(nest: &Nest, tree: &'t Tree) -> Option<&'t Loop> {
    only_loop(nest, tree).filter(|inner| {
        let first_count = &inner.trips + &Poly::from(tree.root.counter);
        !tree.changes_in(nest, &tree.root, first_count.atoms()) && nest.guards.always_holds(&nest.graph, &inner.trips)
    })
}

/// The loop in which the copies could lag behind each other.
pub fn lagging_loop<'t>(nest: &Nest, tree: &'t Tree) -> Option<&'t Loop> {
    inner_loop(nest, tree).or_else(|| shrinking_loop(nest, tree))
}

fn only_loop<'t>(nest: &Nest, tree: &'t Tree) -> Option<&'t Loop> {
    let inner =
        tree.root.children().exactly_one().ok().filter(|inner| inner.until.is_none() && !tree.root.has_checks())?;
    (nest.graph.is_true(inner.guard) && inner.is_innermost() && !inner.bulk && tree.scratch.is_none()).then_some(inner)
}

/// The least positive lag that keeps every dependence in order, for any number of copies.
pub fn least_lag(nest: &mut Nest, tree: &Tree) -> Option<u32> {
    let inner = lagging_loop(nest, tree)?;
    // The last rows of a triangle have no iterations to spare.
    let longest_lag = if shrinking_loop(nest, tree).is_some() { 1 } else { LONGEST_LAG };
    let accesses = tree.root.nested_accesses();
    let copies_apart = nest.distance(tree.root.counter);
    let mut lag = 1;
    for (a, b) in accesses.iter().cartesian_product(&accesses) {
        if !are_related(nest, a, b) {
            continue;
        }
        let a_iteration = iteration(tree, inner, a);
        let mut b_iteration = iteration(tree, inner, b);
        for counter in [tree.root.counter, inner.counter] {
            b_iteration = b_iteration.substitute(counter, &nest.second_counter(counter).into());
        }
        let meetings = Meetings::of(nest, tree, a, b, 0);
        lag = (lag..=longest_lag).find(|&lag| {
            let b_time = &b_iteration + &(&copies_apart * i128::from(lag));
            let b_runs_first = &(&a_iteration - &b_time) - 1;
            !meetings.include(&[&copies_apart - 1, b_runs_first])
        })?;
    }
    Some(lag)
}

/// The iteration of the inner loop that an access belongs to.
fn iteration(tree: &Tree, inner: &Loop, nested: &NestedAccess) -> Poly {
    let is_below = tree.root.body[..nested.positions[0]].iter().any(Statement::is_loop);
    match nested.loops[..] {
        [_] if is_below => inner.trips.clone(),
        [_] => Poly::from(-1),
        _ => inner.counter.into(),
    }
}
