//! Use sets: the iterations in which each value matters.
//!
//! Demand flows backwards from stores and exits through the arms of selects. In
//! `if (c) t = x; y = c && d ? t : 0;` the use set of `t` is `c & d` and its definition set is `c`.
//! The first lies within the second, so no demand reaches the value that `t` had before, and no lane
//! needs another's.

use rustc_hash::FxHashMap;

use crate::analysis::logic::{Logic, Set};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;

/// Each root is a value and the predicate under which it is needed.
pub fn use_sets(graph: &Graph, logic: &mut Logic, roots: &[(Value, Value)]) -> FxHashMap<Value, Set> {
    let mut sets: FxHashMap<Value, Set> = FxHashMap::default();
    let widen = |sets: &mut FxHashMap<Value, Set>, value, more: Set| {
        sets.entry(value).and_modify(|set| *set = set.or(&more)).or_insert(more);
    };
    for &(value, when) in roots {
        widen(&mut sets, when, Set::everything());
        widen(&mut sets, value, logic.set(graph, when));
    }
    for value in graph.cone(roots.iter().flat_map(|&(value, when)| [value, when])).into_iter().rev() {
        let (node, wanted) = (&graph[value], sets[&value].clone());
        for (at, &arg) in node.args.iter().enumerate() {
            let is_mask = node.ty.scalar == Scalar::Bool;
            let set = match (&node.op, at) {
                (Op::Select, 1) => wanted.and(&logic.set(graph, node.args[0])),
                (Op::Select, 2) => wanted.without(&logic.set(graph, node.args[0])),
                (Op::Binary(Binary::And, _), 1) if is_mask => wanted.and(&logic.set(graph, node.args[0])),
                (Op::Binary(Binary::Or, _), 1) if is_mask => wanted.without(&logic.set(graph, node.args[0])),
                _ => wanted.clone(),
            };
            widen(&mut sets, arg, set);
        }
    }
    sets
}
