//! Removes the loops and accesses whose conditions have been decided against them.
//!
//! ```c
//! for (i...) if (i > 0) for (j...) f(i, j); else for (j...) g(j);
//! ```
//!
//! LLVM makes two such loops of one that tests `i > 0`. Once row 0 is left to the original, only the first remains.

use crate::ir::graph::{Graph, Substitution};
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, Statement};
use crate::nest::tree::Tree;

pub fn prune(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    if !tree.root.statements().any(|statement| is_dead(&nest.graph, statement)) {
        return None;
    }
    let mut parts = tree.parts();
    remove_dead_statements(&mut nest.graph, &mut parts.root);
    let counters = parts.root.counters_inside_out();
    let is_gone = |atom| tree.is_counter(atom) && !counters.contains(&atom);
    // The probe goes through a loop that it scans even if the loop is never entered.
    if nest.probe.as_ref().is_some_and(|probe| probe.all_sources(&nest.graph).scanned.into_iter().any(is_gone)) {
        return None;
    }
    parts.closed_forms.retain(|_, form| !form.atoms().any(is_gone));
    // What is left has to be a nest.
    (!parts.root.is_innermost()).then(|| Tree::new(nest, parts))
}

/// What they would have defined becomes zero, which no active iteration uses.
pub fn remove_dead_statements(graph: &mut Graph, lp: &mut Loop) {
    let mut leaves = Vec::new();
    lp.change_loops(&mut |each| {
        for statement in each.body.extract_if(.., |statement| is_dead(graph, statement)) {
            match statement {
                Statement::Access(load) if !load.is_store => leaves.push(load.value),
                Statement::Loop(inner) => leaves.extend(inner.results.iter().map(|result| result.after)),
                _ => {}
            }
        }
    });
    let mut zeros: Substitution = leaves.into_iter().map(|leaf| (leaf, graph.constant_like(leaf, 0))).collect();
    lp.substitute(graph, &mut zeros);
}

fn is_dead(graph: &Graph, statement: &Statement) -> bool {
    match statement {
        Statement::Access(access) => graph.is_false(access.when),
        Statement::Loop(lp) => graph.is_false(lp.guard),
        Statement::Call(_) | Statement::Check(_) => false,
    }
}
