//! Gives each outer iteration that runs together with others its own copy of a scratch row, on the stack.
//!
//! ```c
//! for (i...) {
//!     for (j...) t[j] = f(a[i][j]);
//!     for (j...) y[i][j] = g(t[m - 1 - j]);
//! }
//! ```
//!
//! Every `i` writes all of `t` before it reads it, so only the memory ties them together. The copies are interleaved,
//! which makes the lanes of an element one vector. The original loop runs the last outer iteration, and so leaves the
//! real row as the source would.

use itertools::Itertools;

use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::ir::graph::Graph;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Family, Loop, NestedAccess};
use crate::nest::tree::{Scratch, Tree};

/// The copies of an element take no more than this. More copies would leave room only for short rows.
const MOST_BYTES_PER_ELEMENT: u32 = 32;
const MOST_COPIES: u32 = 8;

pub fn privatize(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    // The original has to run the last iteration, and it can run only one of its own.
    if tree.root.counter != nest.form.root.counter {
        return None;
    }
    let rows = scratch_rows(nest, tree);
    let members = tree.root.accesses().filter(|access| rows.iter().any(|&(family, _)| family == access.family));
    let widest = members.map(|access| access.scalar.bytes()).max()?;
    let copies = (MOST_BYTES_PER_ELEMENT / widest).min(MOST_COPIES);
    let mut scratch = Scratch::new(&mut nest.graph, copies);
    let own_copy = &Poly::from(tree.root.counter) - &Poly::from(scratch.first_iteration);

    let mut parts = tree.parts();
    let mut used = Poly::default();
    for (family, row) in rows {
        let start = &Poly::from(scratch.buffer) + &used;
        parts.root.change_accesses(&mut |access| {
            if access.family == family {
                let element = &(&access.address - &row.start) * i128::from(copies);
                access.address = &(&start + &element) + &(&own_copy * i128::from(access.scalar.bytes()));
            }
        });
        used = &used + &(&(&row.end - &row.start) * i128::from(copies));
    }
    scratch.reserve(&used)?;
    parts.scratch = Some(scratch);
    Some(Tree::new(nest, parts))
}

fn scratch_rows(nest: &mut Nest, tree: &Tree) -> Vec<(Family, Extent)> {
    let accesses = tree.root.nested_accesses();
    let stores = accesses.iter().filter(|nested| nested.access.is_store);
    let mut rows = Vec::new();
    for family in stores.map(|store| store.access.family).unique() {
        let members = accesses.iter().filter(|nested| nested.access.family == family).collect_vec();
        let is_read_in_a_loop = members.iter().any(|member| !member.access.is_store && member.loops.len() > 1);
        if is_read_in_a_loop
            && members.iter().all(|member| is_same_in_every_iteration(nest, tree, member))
            && members.iter().all(|member| has_same_elements(member, members[0]))
            && let Some(row) = written_before_read(&nest.graph, tree, &mut nest.guards, &members)
        {
            rows.push((family, row));
        }
    }
    rows
}

fn is_same_in_every_iteration(nest: &Nest, tree: &Tree, nested: &NestedAccess) -> bool {
    let address = &nested.access.address;
    tree.is_affine(nest, address) && !address.has(tree.root.counter) && nested.loops.iter().all(|lp| !lp.bulk)
}

/// Whether every outer iteration makes the access to every element of its extent.
fn is_certain(graph: &Graph, tree: &Tree, nested: &NestedAccess) -> bool {
    let is_always_alike = |lp: &&Loop| !tree.is_ragged(lp) && graph.is_true(lp.guard);
    graph.is_true(nested.access.when) && nested.loops[1..].iter().all(is_always_alike)
}

fn has_same_elements(a: &NestedAccess, b: &NestedAccess) -> bool {
    let gap = &a.access.address - &b.access.address;
    a.access.scalar == b.access.scalar && gap.divide_exactly(a.access.scalar.bytes().into()).is_some()
}

/// The row, if an outer iteration writes all of it, and each element before reading it.
fn written_before_read(graph: &Graph, tree: &Tree, guards: &mut Guards, members: &[&NestedAccess]) -> Option<Extent> {
    let mut written = None;
    for statement in members.chunk_by(|a, b| a.positions[0] == b.positions[0]) {
        let written_above = written.clone();
        for (position, member) in statement.iter().enumerate() {
            let access = member.access;
            let extent = guards.extent(graph, &access.address, access.scalar.bytes())?;
            if contains(graph, guards, written_above.as_ref(), &extent) {
                continue;
            }
            if access.is_store && !is_certain(graph, tree, member) {
                return None;
            }
            if access.is_store && is_dense(member) {
                written = Some(extended(graph, guards, written, extent)?);
                continue;
            }
            let is_fed = is_stored_by(graph, &statement[..position], &access.address)
                || follows_a_store(graph, guards, member, statement, written_above.as_ref());
            if access.is_store || !is_fed && !assume_cleared(graph, guards, written_above.as_ref(), &extent, access) {
                return None;
            }
        }
    }
    written
}

fn contains(graph: &Graph, guards: &Guards, whole: Option<&Extent>, part: &Extent) -> bool {
    whole.is_some_and(|whole| guards.union(graph, whole, part).as_ref() == Some(whole))
}

/// `float sum[8] = {0};` clears more than the nest uses. Assumes that a load from the start of such a row stays within it.
fn assume_cleared(graph: &Graph, guards: &mut Guards, written: Option<&Extent>, read: &Extent, load: &Access) -> bool {
    written.is_some_and(|written| {
        let is_whole_array = written.length().as_constant().is_some_and(|bytes| bytes > load.scalar.bytes().into());
        is_whole_array && written.start == read.start && guards.assume(graph, &(&written.end - &read.end)).is_ok()
    })
}

/// Whether an access covers its extent without gaps.
fn is_dense(nested: &NestedAccess) -> bool {
    let size = i128::from(nested.access.scalar.bytes());
    match nested.loops[1..] {
        [] => true,
        [lp] => nested.access.address.coefficient(lp.counter).as_constant().map(i128::abs) == Some(size),
        _ => false,
    }
}

/// Both extents as one, if no gap lies between them.
fn extended(graph: &Graph, guards: &Guards, written: Option<Extent>, more: Extent) -> Option<Extent> {
    let Some(written) = written else { return Some(more) };
    let touch =
        guards.proves(graph, &(&written.end - &more.start)) && guards.proves(graph, &(&more.end - &written.start));
    if touch { guards.union(graph, &written, &more) } else { None }
}

/// Whether one of the accesses always stores to this address, in no more than one inner loop.
fn is_stored_by(graph: &Graph, accesses: &[&NestedAccess], address: &Poly) -> bool {
    let mut stores = accesses.iter().filter(|other| other.loops.len() <= 2).map(|other| other.access);
    stores.any(|store| store.is_store && graph.is_true(store.when) && store.address == *address)
}

/// Whether a load is like `t[j - 1]` in a loop that stores `t[j]`, with its first element written above that loop.
fn follows_a_store(
    graph: &Graph,
    guards: &mut Guards,
    load: &NestedAccess,
    in_same_loop: &[&NestedAccess],
    written_above: Option<&Extent>,
) -> bool {
    let [_, lp] = load.loops[..] else { return false };
    let address = &load.access.address;
    let next = address.substitute(lp.counter, &(&Poly::from(lp.counter) + 1));
    let first = guards.extent(graph, &address.substitute(lp.counter, &Poly::default()), load.access.scalar.bytes());
    is_stored_by(graph, in_same_loop, &next)
        && first.is_some_and(|first| contains(graph, guards, written_above, &first))
}
