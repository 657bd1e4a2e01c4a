//! Joins the loops of a run into one. They are the copies that LLVM makes when it unrolls a short outer loop.
//!
//! ```c
//! for (j...) y[j] += a[0][j];
//! for (j...) y[j] += a[1][j];     =>     for (j...) { y[j] += a[0][j]; y[j] += a[1][j]; }
//! ```
//!
//! Loads between the loops move above all of them.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::graph::Substitution;
use crate::nest::context::Nest;
use crate::nest::legal::meetings::{Meetings, are_related};
use crate::nest::loops::{Loop, NestedAccess, Statement, substitute_atoms};
use crate::nest::tree::Tree;

pub fn fuse(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let run = &tree.root;
    let first = run.children().next()?;
    let between = run.body.iter().filter(|statement| !statement.is_loop()).cloned().collect_vec();
    let may_fuse = run.children().all(|lp| runs_alike(lp, first) && lp.is_stateless() && !lp.bulk)
        && between.iter().all(Statement::is_load)
        // Which call sets `errno` last must not change.
        && run.calls().all(|call| call.result.is_none())
        && !run.nested_accesses().iter().array_combinations().any(|[a, b]| is_reversed(nest, tree, a, b));
    if !may_fuse {
        return None;
    }

    let mut same_counter: Substitution = run.children().map(|lp| (lp.counter, first.counter)).collect();
    let mut fused = Loop { body: run.children().flat_map(|lp| lp.body.clone()).collect(), ..first.clone() };
    fused.substitute(&mut nest.graph, &mut same_counter);
    let mut parts = tree.parts();
    parts.root.body = [between, vec![Statement::Loop(fused)]].concat();
    for closed_form in parts.closed_forms.values_mut() {
        *closed_form = substitute_atoms(closed_form, &mut nest.graph, &mut same_counter);
    }
    Some(Tree::new(nest, parts))
}

fn runs_alike(a: &Loop, b: &Loop) -> bool {
    a.trips == b.trips && a.guard == b.guard && a.entered == b.entered
}

/// Whether fusion could let `late` overtake `early` at some byte.
fn is_reversed(nest: &mut Nest, tree: &Tree, early: &NestedAccess, late: &NestedAccess) -> bool {
    if early.positions[0] == late.positions[0] || !are_related(nest, early, late) {
        return false;
    }
    let overtakes = match (early.loops.get(1), late.loops.get(1)) {
        (Some(early_loop), Some(late_loop)) => {
            let lead = &Poly::from(early_loop.counter) - &Poly::from(nest.second_counter(late_loop.counter));
            vec![&lead - 1]
        }
        (Some(_), None) => vec![],
        (None, _) => return false,
    };
    Meetings::of(nest, tree, early, late, 1).include(&overtakes)
}
