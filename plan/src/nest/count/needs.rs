//! Turns the needs of polynomials into guards, each only for the iterations in which its polynomial is used.
//!
//! In `if (i > 0) s += a[(i - 1) * n + j];` LLVM knows that the index is not negative, and extends it with zeros. The
//! need that this brings would fail in row 0, which does not load.

use rustc_hash::FxHashMap;

use crate::analysis::poly::Poly;
use crate::ir::form::{Item, Loop, Origin};
use crate::ir::graph::{Graph, Value};
use crate::nest::context::Nest;
use crate::nest::legal::extents;
use crate::refusal::Refusal;

/// What an access or an exit needs, where it is reached and `when` holds.
pub(super) struct LocalNeeds {
    pub origin: Origin,
    pub when: Value,
    pub needs: Vec<Poly>,
}

pub(super) fn assume(nest: &mut Nest, everywhere: &[Poly], local: &[LocalNeeds]) -> Result<(), Refusal> {
    for need in everywhere {
        extents::assume(nest, need).ok_or_else(|| nest.guards.obstacle())?;
    }
    for LocalNeeds { origin, when, needs } in local {
        for need in needs {
            extents::assume_at(nest, need, *origin, *when).ok_or_else(|| nest.guards.obstacle())?;
        }
    }
    Ok(())
}

/// For each access and exit, the condition under which all the loops around it are entered.
pub(super) fn when_reached(graph: &mut Graph, lp: &Loop, is_reached: Value) -> FxHashMap<Origin, Value> {
    let is_entered = graph.and(is_reached, lp.guard);
    let mut conditions = FxHashMap::default();
    for item in &lp.body {
        match item {
            Item::Access(access) => conditions.extend([(access.origin, is_entered)]),
            Item::Exit(exit) => conditions.extend([(exit.origin, is_entered)]),
            Item::Loop(inner) => conditions.extend(when_reached(graph, inner, is_entered)),
            Item::Call(_) => {}
        }
    }
    conditions
}
