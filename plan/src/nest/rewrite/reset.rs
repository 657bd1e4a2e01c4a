//! Stops carrying a value that every iteration resets, as it does a sum that has been stored.
//!
//! ```c
//! for (j...) {                                for (j...) {
//!     for (k...) sum += a[j + k];      =>         sum = j == 0 ? sum : 0;
//!     y[j] = sum; sum = 0;                        for (k...) sum += a[j + k];
//! }                                               y[j] = sum; }
//! ```

use itertools::Itertools;

use crate::ir::graph::Substitution;
use crate::nest::context::Nest;
use crate::nest::loops::Loop;
use crate::nest::tree::Tree;

pub fn stop_carrying_resets(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::inside_out(nest, tree, rewrite_loop)
}

fn rewrite_loop(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Tree> {
    // An iteration that fails the probe is run by the original, which may not reset anything.
    if tree.is_root(lp) && nest.probe.is_some() {
        return None;
    }
    let resets = lp.carried.iter().filter(|carried| !tree.changes_in(nest, lp, [carried.next])).collect_vec();
    if resets.is_empty() || lp.is_innermost() || lp.until.is_some() {
        return None;
    }
    let is_first = nest.graph.equals(lp.counter, 0);
    let mut replacements = Substitution::default();
    for carried in &resets {
        replacements.insert(carried.phi, nest.graph.select(is_first, carried.init, carried.next));
    }
    let mut rewritten = lp.clone();
    // The original may take over after any iteration of the root, and needs all its values then.
    if !tree.is_root(lp) {
        rewritten.carried.retain(|carried| !replacements.contains_key(&carried.phi));
    }
    let is_fixed = |value| !tree.changes_in(nest, lp, [value]) && lp.may_hand_out(&nest.graph, [value]);
    for result in rewritten.results.extract_if(.., |result| is_fixed(result.inside)) {
        replacements.insert(result.after, result.inside);
    }

    let mut parts = tree.parts();
    parts.replace(lp.counter, vec![], rewritten, vec![]);
    parts.root.substitute(&mut nest.graph, &mut replacements);
    Some(Tree::new(nest, parts))
}
