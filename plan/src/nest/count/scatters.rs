//! Prepares a root that ends in *scatters*: stores to places that its inner loops have chosen.
//!
//! ```c
//! for (i...) {
//!     for (c...) if (distance(point[i], centre[c]) < least) best = c;
//!     members[best]++;
//!     for (j...) sum[best][j] += point[i][j];
//! }
//! ```
//!
//! Two iterations may choose the same place. So the copies share only the search, and run the last segment *in turn*,
//! with the loop that it ends in.
//!
//! A scatter might also change what the search of a later copy has read. If that cannot be ruled out, the last segment
//! is cut in two by a check. Above it, all copies load what their addresses need, here `sum[best]`, and
//! [`watch`](crate::nest::rewrite) compares those addresses with the other arrays. Below it, they store.

use itertools::Itertools;

use crate::analysis::alias::{Movement, Overlap};
use crate::ir::form::Origin;
use crate::nest::context::Nest;
use crate::nest::legal::rows::goes_anywhere;
use crate::nest::loops::{Access, Family, Loop, Statement};
use crate::nest::tree::Tree;

/// The accesses have to be sorted into families, and the nest has to have a probe.
pub(super) fn prepare(nest: &mut Nest, tree: &Tree) -> Tree {
    let mut parts = tree.parts();
    let root = &mut parts.root;
    let has_search = root.children().count() > 1;
    if let Some(Statement::Loop(last)) = root.body.iter_mut().rfind(|statement| statement.is_loop()) {
        last.runs_in_turn = has_search && updates_a_chosen_row(nest, tree, last);
    }
    let is_scatter = |access: &&Access| access.is_store && goes_anywhere(nest, tree, access);
    let scatters = root.last_accesses().into_iter().filter(is_scatter).cloned().collect_vec();
    if scatters.iter().any(|scatter| may_reach_the_search(nest, root, scatter)) {
        make_room_for_checks(nest, root, &scatters);
    }
    join_families(nest, root, &scatters);
    Tree::new(nest, parts)
}

/// Whether the loop's only store walks along a row that the data have chosen, and nothing else in it has that array.
fn updates_a_chosen_row(nest: &Nest, tree: &Tree, lp: &Loop) -> bool {
    let Ok(store) = lp.accesses().filter(|access| access.is_store).exactly_one() else { return false };
    let mut family = lp.accesses().filter(|access| access.family == store.family);
    lp.is_innermost()
        && !lp.bulk
        && lp.until.is_none()
        && nest.graph.is_true(store.when)
        && goes_anywhere(nest, tree, store)
        && tree.is_strided_in(nest, lp, &store.address)
        && store.address.coefficient(lp.counter).as_constant().is_some_and(|stride| stride > 0)
        && family.all(|access| access.address == store.address && access.scalar == store.scalar)
}

fn may_overwrite(nest: &Nest, store: &Access, load: Origin) -> bool {
    nest.form.aliases.overlap(load, store.origin, Movement::LoadAboveStore) == Overlap::Possible
}

fn may_reach_the_search(nest: &Nest, root: &Loop, scatter: &Access) -> bool {
    let last = root.last_accesses();
    let is_last = |access: &&Access| last.iter().any(|last| last.origin == access.origin);
    let others = root.accesses().filter(|access| !is_last(access) && access.family != scatter.family);
    let mut loads = others.map(|access| access.origin).chain(nest.prelude.loads().iter().map(|load| load.origin));
    loads.any(|load| may_overwrite(nest, scatter, load))
}

/// Moves the loads that the scatters' addresses need to the top of the last segment, and puts a check below them that
/// never fails. It does nothing if one of those loads cannot move.
fn make_room_for_checks(nest: &mut Nest, root: &mut Loop, scatters: &[Access]) {
    let segment = root.last_segment();
    let counts = segment.iter().filter_map(Statement::as_loop).flat_map(|lp| lp.trips.atoms());
    let mut needed = nest.graph.leaves(scatters.iter().flat_map(|scatter| scatter.address.atoms()).chain(counts));
    let mut moved = Vec::new();
    let mut others = Vec::new();
    for statement in segment.iter().rev() {
        match statement {
            Statement::Access(load) if !load.is_store && needed.contains(&load.value) => {
                needed.extend(nest.graph.leaves(load.address.atoms().chain([load.when])));
                moved.insert(0, load.clone());
            }
            _ => others.insert(0, statement.clone()),
        }
    }
    let below = Loop { body: others, ..root.clone() };
    let is_made_below = below.calls().filter_map(|call| call.result).any(|result| needed.contains(&result))
        || below.children().flat_map(|lp| &lp.results).any(|result| needed.contains(&result.after));
    let blocks_a_load = |store: &Access| moved.iter().any(|load| may_overwrite(nest, store, load.origin));
    if is_made_below || below.accesses().filter(|access| access.is_store).any(blocks_a_load) {
        return;
    }
    root.body.truncate(root.body.len() - segment.len());
    root.body.extend(moved.into_iter().map(Statement::Access));
    root.body.push(Statement::Check(nest.graph.truth(false)));
    root.body.extend(below.body);
}

/// No guard can keep `members[best]++` apart from `label[i] = best`. In the last segment none has to: there the copies
/// run one after another, and the accesses of one family keep their order.
fn join_families(nest: &Nest, root: &mut Loop, scatters: &[Access]) {
    let Some(first) = scatters.first() else { return };
    let may_meet_a_scatter = |access: &&Access| {
        scatters.iter().any(|scatter| {
            nest.form.aliases.overlap(scatter.origin, access.origin, Movement::StorePastStore) == Overlap::Possible
        })
    };
    let in_order = root.last_accesses().into_iter().filter(may_meet_a_scatter);
    let mut joined: Vec<Family> = in_order.map(|access| access.family).collect();
    // The loop may run in lanes, so guards or checks have to keep what else it reads apart from its row.
    for lp in root.children().filter(|lp| lp.runs_in_turn) {
        let is_stored = |family| lp.accesses().any(|access| access.is_store && access.family == family);
        joined.retain(|&family| is_stored(family) || lp.accesses().all(|access| access.family != family));
    }
    root.change_accesses(&mut |access| {
        if joined.contains(&access.family) {
            access.family = first.family;
        }
    });
}
