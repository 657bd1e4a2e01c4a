//! Decides how many iterations of a loop may run together.
//!
//! Jamming by 2 runs `(i + 1, j)` before `(i, j + 1)`, which breaks `a[i + 1][j] = a[i][j + 1]`: the
//! second row would read a cell that the first has yet to write. In general, for an outer distance `d`:
//!
//! | first non-zero inner distance     | copies                         | lanes     |
//! |-----------------------------------|--------------------------------|-----------|
//! | forward                           | any number                     | any       |
//! | none, later access lower in body  | any number                     | any       |
//! | none, later access higher in body | any, if both in one segment    | up to `d` |
//! | backward, either or unknown       | up to `d`                      | up to `d` |
//!
//! A *segment* is the statements between two inner loops. Each cell is found by asking whether the byte
//! ranges of two accesses can meet in such a pair of iterations.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::meetings::{Meetings, are_related, between};
use super::pitch;
use crate::analysis::poly::Poly;
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::nest::context::Nest;
use crate::nest::loops::{Family, Loop, NestedAccess, Statement};
use crate::nest::tree::Tree;

/// No schedule runs more iterations together than this.
const MOST_TOGETHER: u32 = 128;

/// How a loop's iterations are run together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Together {
    Copies,
    /// In lanes, within the loop that has this counter: the loop itself, or one inside it.
    Lanes(Value),
    /// As copies, around this loop, which is in lanes and has loops inside it.
    AroundLanes(Value),
}

/// The most iterations that may run together, and the access that sets that limit.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: u32,
    pub culprit: Origin,
}

/// All that [`Meetings`] depend on in an access, apart from the constant in its address.
#[derive(PartialEq, Eq, Hash)]
struct Walk {
    family: Family,
    innermost_counter: Option<Value>,
    address: Poly,
    bytes: u32,
    when: Value,
}

impl Walk {
    fn of(nested: &NestedAccess) -> Self {
        Self {
            family: nested.access.family,
            innermost_counter: nested.loops.last().map(|lp| lp.counter),
            address: nested.access.address.without_constant(),
            bytes: nested.access.scalar.bytes(),
            when: nested.access.when,
        }
    }
}

/// `None` if any number of iterations of the loop with this counter may run together.
pub fn limit(nest: &mut Nest, tree: &Tree, counter: Value, together: Together) -> Option<Limit> {
    let scope = match together {
        Together::Copies => counter,
        Together::Lanes(scope) | Together::AroundLanes(scope) => scope,
    };
    let mut accesses = accesses_in(tree, scope);
    // A step of the root fills its scratch buffer once, above all that reads it.
    if counter == tree.root.counter {
        accesses.retain(|nested| !nested.loops.iter().any(|lp| tree.is_fill(lp)));
    }
    let distance = nest.distance(counter);
    let mut limit: Option<Limit> = None;
    let mut asked = FxHashSet::default();
    for (a, b) in accesses.iter().cartesian_product(&accesses) {
        if !are_related(nest, a, b) {
            continue;
        }
        let depth = a.depth_of(counter).expect("the scope is the loop, or inside it");
        let reversals = reversals(nest, a, b, depth, together);
        // The 25 elements of a small matrix make 625 pairs, but only 49 distances.
        let constant_gap = a.access.address.constant_term() - b.access.address.constant_term();
        if reversals.is_empty() || !asked.insert((Walk::of(a), Walk::of(b), constant_gap, reversals.clone())) {
            continue;
        }
        if pitch::keeps_apart(nest, tree, a, b, depth) {
            continue;
        }
        let meetings = Meetings::of(nest, tree, a, b, depth);
        for reversal in reversals {
            let Some(most) = shortest_distance(&meetings, &reversal, &distance) else { continue };
            if limit.is_none_or(|limit| most < limit.most) {
                limit = Some(Limit { most, culprit: b.access.origin });
            }
            if most == 1 {
                return limit;
            }
        }
    }
    limit
}

/// Whether running a loop's latest iterations again changes nothing. No store in it may reach what a load in it has
/// read, in the same copy or an earlier one.
pub fn is_repeatable(nest: &mut Nest, tree: &Tree, counter: Value) -> bool {
    let accesses = accesses_in(tree, counter);
    let (stores, loads): (Vec<_>, Vec<_>) = accesses.iter().partition(|nested| nested.access.is_store);
    let in_no_earlier_copy = if counter == tree.root.counter { vec![] } else { vec![nest.distance(tree.root.counter)] };
    loads.into_iter().cartesian_product(stores).all(|(load, store)| {
        !are_related(nest, load, store) || !Meetings::of(nest, tree, load, store, 0).include(&in_no_earlier_copy)
    })
}

fn accesses_in(tree: &Tree, counter: Value) -> Vec<NestedAccess<'_>> {
    let mut accesses = tree.root.nested_accesses();
    accesses.retain(|nested| nested.depth_of(counter).is_some());
    accesses
}

/// The least positive value of `distance` at which the accesses may meet under these conditions, up to [`MOST_TOGETHER`].
fn shortest_distance(meetings: &Meetings, conditions: &[Poly], distance: &Poly) -> Option<u32> {
    if !meetings.include(&[conditions, &[distance - 1]].concat()) {
        return None;
    }
    let meet_within = |most: u32| meetings.include(&[conditions, &between(distance, 1, most.into())].concat());
    if meet_within(1) {
        return Some(1);
    }
    let distances = (1..MOST_TOGETHER).collect_vec();
    Some(distances.partition_point(|&most| !meet_within(most)) as u32 + 1)
}

/// The lists of conditions, any of which makes `b` run before `a` although `b`'s iteration at `depth` is later.
fn reversals(nest: &Nest, a: &NestedAccess, b: &NestedAccess, depth: usize, together: Together) -> Vec<Vec<Poly>> {
    let common = a.common_depth(b);
    let mut reversals = Vec::new();
    let mut same_iteration = Vec::new();
    for lp in &a.loops[depth + 1..common] {
        if lp.runs_in_turn && together == Together::Copies {
            return reversals;
        }
        let distance = nest.distance(lp.counter);
        let backward = &-&distance - 1;
        reversals.push([&same_iteration[..], &[backward]].concat());
        if together == Together::AroundLanes(lp.counter) {
            let forward = &distance - 1;
            reversals.push([&same_iteration[..], &[forward]].concat());
        }
        same_iteration.extend(between(&distance, 0, 0));
    }
    let a_position = a.positions[common - 1];
    let b_position = b.positions[common - 1];
    if b_position <= a_position
        && let Some(more) =
            reversal_in_body(nest, a.loops[0], &a.loops[common - 1].body[b_position..=a_position], together)
    {
        reversals.push([same_iteration, more].concat());
    }
    reversals
}

/// The conditions under which a later iteration runs the first of these statements before an earlier one runs the last.
fn reversal_in_body(nest: &Nest, root: &Loop, statements: &[Statement], together: Together) -> Option<Vec<Poly>> {
    if matches!(together, Together::Lanes(_)) {
        return Some(vec![]);
    }
    let shared = statements.iter().filter(|statement| statement.is_shared_loop() || statement.is_check()).count();
    match (shared, statements[0].as_loop()) {
        // Copies run a segment one after another.
        (0, _) => None,
        // What lies beyond the shortest copy's count runs with the segment below it, copy by copy. So only the
        // iterations that the earlier copy has too are run too soon. In a root with checks, all tails come first.
        (1, Some(lp)) if !lp.bulk && !lp.runs_in_turn && !root.has_checks() => {
            Some(vec![&(&lp.trips - &Poly::from(nest.second_counter(lp.counter))) - 1])
        }
        _ => Some(vec![]),
    }
}
