//! Rewrites from tree to tree, and the order in which they run.
//!
//! A rewrite returns `None` if it does not apply. The tree that it returns must compute what the old one does when both
//! run serially. It may assume that the guards hold, so accesses of different families never meet, and it asks
//! [`legal`](super::legal) about the others. Whether it pays is not its concern: the search prices every tree.

mod borders;
mod bulk;
mod channels;
mod collapse;
mod delay;
mod distribute;
mod fuse;
mod interchange;
mod partial;
pub(super) mod pivot;
mod previous;
mod privatize;
mod promote;
mod prune;
mod reset;
mod split;
mod unwrap;
mod watch;

use super::context::Nest;
use super::loops::Loop;
use super::tree::Tree;
use super::verify::verify;
use crate::refusal::Refusal;

type Rewrite = fn(&mut Nest, &Tree) -> Option<Tree>;

/// The source's tree with the checks that keep its families apart. Every other rewrite comes after this one.
pub fn checked(nest: &mut Nest, source: Tree) -> Tree {
    apply(nest, watch::check_watched_accesses, &source).unwrap_or(source)
}

/// The rewrites that leave nothing to choose, since every schedule is at least as good after them.
pub fn simplified(nest: &mut Nest, source: Tree) -> Tree {
    let pruned = apply(nest, prune::prune, &source).unwrap_or(source);
    let collapsed = apply(nest, collapse::collapse_loops, &pruned).unwrap_or(pruned);
    apply(nest, channels::mark_as_short, &collapsed).unwrap_or(collapsed)
}

/// The loops as the source has them, with values kept in registers as LLVM would keep them.
pub fn plain(nest: &mut Nest, source: &Tree) -> Tree {
    keep_in_registers(nest, source.clone())
}

/// The trees that are worth a search. Where two cost about the same, the earlier wins.
pub fn candidates(nest: &mut Nest, source: &Tree, plain: Tree) -> Vec<Tree> {
    let mut trees = Vec::new();
    if nest.form.is_run {
        trees.extend(variant(nest, fuse::fuse, source));
        return trees;
    }
    if let Some(unwrapped) = apply(nest, unwrap::unwrap_ring, &plain) {
        return vec![apply(nest, reset::stop_carrying_resets, &unwrapped).unwrap_or(unwrapped)];
    }
    let plain = apply(nest, reset::stop_carrying_resets, &plain).unwrap_or(plain);
    let plain = apply(nest, partial::reduce_by_rows, &plain).unwrap_or(plain);
    // A store to the border's own cell is promoted, and then keeps its loop from being split.
    let split = apply(nest, borders::split_borders, &plain).or_else(|| apply(nest, borders::split_borders, source));
    if let Some(split) = split {
        // The interior may walk through its channels as one loop, where the whole row did not.
        let collapsed = apply(nest, collapse::collapse_loops, &split).unwrap_or(split);
        trees.push(keep_in_registers(nest, collapsed));
    }
    trees.extend(variant(nest, pivot::split_at_pivot, source));
    // The others rely on counts and addresses that are affine.
    if nest.probe.is_some() {
        trees.insert(0, plain);
        trees.extend(variant(nest, interchange::sink_reductions, source));
        return trees;
    }
    // Only promotion turns a sum in memory into the carried value that this one looks for.
    trees.extend(variant(nest, distribute::distribute, &plain));
    // The others need every access where the source has it.
    let by_elements = apply(nest, bulk::spell_out_bulk_loops, source);
    trees.extend(variant(nest, privatize::privatize, by_elements.as_ref().unwrap_or(source)));
    if let Some(swapped) = apply(nest, interchange::sink_reductions, source) {
        // The loop over channels may now stand directly in the one over frames.
        let collapsed = apply(nest, collapse::collapse_loops, &swapped).unwrap_or(swapped);
        trees.push(keep_in_registers(nest, collapsed));
    }
    trees.insert(0, plain);
    trees
}

/// Keeps the trees that do without the arrays which only the original's iterations have.
pub fn without_variable_arrays(nest: &Nest, mut trees: Vec<Tree>) -> Result<Vec<Tree>, Refusal> {
    let prelude = nest.graph.cone(nest.prelude.loads().iter().map(|load| load.address));
    for &(address, origin) in &nest.form.variable_arrays {
        trees.retain(|tree| !prelude.contains(&address) && !tree.uses(nest, address));
        if trees.is_empty() {
            return Err(Refusal::Local(origin));
        }
    }
    Ok(trees)
}

fn variant(nest: &mut Nest, rewrite: Rewrite, tree: &Tree) -> Option<Tree> {
    let rewritten = apply(nest, rewrite, tree)?;
    Some(keep_in_registers(nest, rewritten))
}

/// The last rewrites of every tree.
fn keep_in_registers(nest: &mut Nest, tree: Tree) -> Tree {
    let promoted = apply(nest, promote::promote_cells, &tree).unwrap_or(tree);
    let delayed = apply(nest, delay::delay_stores, &promoted).unwrap_or(promoted);
    apply(nest, previous::carry_previous_elements, &delayed).unwrap_or(delayed)
}

fn apply(nest: &mut Nest, rewrite: Rewrite, tree: &Tree) -> Option<Tree> {
    let rewritten = rewrite(nest, tree)?;
    verify(nest, &rewritten);
    Some(rewritten)
}

/// Tries a rewrite once on each loop, inner loops first.
fn inside_out(nest: &mut Nest, tree: &Tree, rewrite: fn(&mut Nest, &Tree, &Loop) -> Option<Tree>) -> Option<Tree> {
    let mut latest = None;
    for counter in tree.root.counters_inside_out() {
        let current = latest.as_ref().unwrap_or(tree);
        if let Some(rewritten) = rewrite(nest, current, current.root.find(counter)) {
            latest = Some(rewritten);
        }
    }
    latest
}

/// Tries a rewrite on each statement of each loop, inner loops first, for as long as it applies to one.
fn exhaust(nest: &mut Nest, tree: &Tree, rewrite: fn(&mut Nest, &Tree, &Loop, usize) -> Option<Tree>) -> Option<Tree> {
    let mut latest = None;
    for counter in tree.root.counters_inside_out() {
        while nest.graph.budget.spend(nest.graph.size().into()).is_ok() {
            let current = latest.as_ref().unwrap_or(tree);
            let lp = current.root.find(counter);
            let mut positions = (0..lp.body.len()).filter(|_| !lp.bulk);
            let Some(next) = positions.find_map(|position| rewrite(nest, current, lp, position)) else { break };
            latest = Some(next);
        }
    }
    latest
}
