//! Simplifies what stands below an exit by the knowledge that it was not taken.
//!
//! An iterator's `next` is `p = p == end ? p : p + 1`, with an exit where `p == end`. Below the exit that is `p + 1`, a
//! plain induction.

use crate::analysis::logic::Logic;
use crate::ir::form::{ExitKind, Item, Loop};
use crate::ir::graph::Graph;

pub fn assume(graph: &mut Graph, logic: &mut Logic, lp: &mut Loop) {
    let mut passed = graph.truth(true);
    for item in &mut lp.body {
        match item {
            Item::Exit(exit) if exit.kind != ExitKind::Latch => passed = graph.and_not(passed, exit.when),
            Item::Access(access) => {
                access.address = logic.assuming(graph, access.address, passed);
                access.when = logic.assuming(graph, access.when, passed);
                if access.is_store {
                    access.value = logic.assuming(graph, access.value, passed);
                }
            }
            _ => {}
        }
    }
    lp.body.retain(|item| !matches!(item, Item::Access(access) if access.is_store && graph.is_false(access.when)));
    for carried in &mut lp.carried {
        carried.next = logic.assuming(graph, carried.next, passed);
    }
}
