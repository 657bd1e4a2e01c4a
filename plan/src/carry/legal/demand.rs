//! Use sets: the iterations in which each value matters.
//!
//! Demand flows backwards from stores and exits through the arms of selects. In
//! `if (c) t = x; y = c && d ? t : 0;` the use set of `t` is `c & d` and its definition set is `c`.
//! The first lies within the second, so no demand reaches the value that `t` had before, and no lane
//! needs another's.

use rustc_hash::FxHashMap;

use super::Analysis;
use super::cycles::Solution;
use crate::analysis::logic::{Logic, Set};
use crate::carry::body::{BitStore, Role};
use crate::environment::idle::passes_nan;
use crate::environment::may_raise;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;

pub type UseSets = FxHashMap<Value, Set>;

/// A value, and the predicate under which it is needed.
struct Use {
    value: Value,
    when: Value,
}

/// The conditions under which the carried values in `ignored` are defined do not count as uses.
pub fn use_sets(analysis: &mut Analysis, ignored: &[Value]) -> UseSets {
    let uses = final_uses(analysis, ignored);
    propagate(&analysis.body.graph, &mut analysis.body.logic, &uses)
}

/// What the accesses, exits, calls and cycles of a step ask for.
fn final_uses(analysis: &mut Analysis, ignored: &[Value]) -> Vec<Use> {
    let body = &mut analysis.body;
    let truth = body.graph.truth(true);
    let always = |value| Use { value, when: truth };
    let mut uses = Vec::new();
    for access in analysis.accesses.iter().filter(|access| access.role == Role::Live) {
        let when = access.source.when;
        uses.extend(access.slots.iter().map(|slot| Use { value: slot.value, when: slot.when }));
        // An access at a cursor needs no lane's address.
        uses.push(Use { value: if access.cursor().is_some() { truth } else { access.source.address }, when });
        if access.is_store() {
            uses.push(Use { value: access.source.value, when });
        }
    }
    uses.extend(analysis.exits.checked.iter().map(|check| always(check.when)));
    uses.extend(body.assumptions.doubts.iter().copied().map(always));
    uses.extend(body.bit_stores.iter().flat_map(BitStore::inputs).map(always));
    for call in body.lp.calls() {
        uses.extend(call.args.iter().map(|&value| Use { value, when: call.when }));
        uses.push(always(call.when));
    }
    for cycle in &analysis.cycles {
        match (cycle.definition(&mut body.graph), &cycle.solution) {
            (Some(definition), _) if ignored.contains(&cycle.first().phi) => uses.push(always(definition.value)),
            (Some(definition), _) => uses.push(Use { value: definition.value, when: definition.when }),
            (None, Solution::Exact(method)) => uses.extend(method.inputs().into_iter().map(always)),
            (None, _) => uses.extend(cycle.members.iter().flat_map(|member| [member.phi, member.next]).map(always)),
        }
    }
    uses
}

fn propagate(graph: &Graph, logic: &mut Logic, uses: &[Use]) -> UseSets {
    let mut sets = UseSets::default();
    for &Use { value, when } in uses {
        add_use(&mut sets, when, Set::everything());
        add_use(&mut sets, value, logic.set(graph, when));
    }
    let roots = uses.iter().flat_map(|root| [root.value, root.when]);
    let values = graph.cone(roots);
    let idle = idle_sets(graph, logic, &values);
    for &value in values.iter().rev() {
        let node = &graph[value];
        let mut wanted = sets[&value].clone();
        // Even where its result is not used, other operands than the source's could raise a flag.
        if may_raise(&node.op) {
            wanted = wanted.or(&Set::everything().without(&idle[&value]));
        }
        let is_mask = node.ty.scalar == Scalar::Bool;
        for (at, &operand) in node.args.iter().enumerate() {
            let set = match (&node.op, at) {
                (Op::Select, 1) => wanted.and(&logic.set(graph, node.args[0])),
                (Op::Select, 2) => wanted.without(&logic.set(graph, node.args[0])),
                (Op::Binary(Binary::And, _), 1) if is_mask => wanted.and(&logic.set(graph, node.args[0])),
                (Op::Binary(Binary::Or, _), 1) if is_mask => wanted.without(&logic.set(graph, node.args[0])),
                _ => wanted.clone(),
            };
            add_use(&mut sets, operand, set);
        }
    }
    sets
}

/// The iterations in which each value is the NaN of an idle lane. Operands have to come first.
fn idle_sets(graph: &Graph, logic: &mut Logic, values: &[Value]) -> FxHashMap<Value, Set> {
    let mut sets = FxHashMap::<Value, Set>::default();
    for &value in values {
        let node = &graph[value];
        let set = match graph.as_select(value) {
            Some((condition, yes, no)) if node.ty.scalar.is_float() => {
                let holds = logic.set(graph, condition);
                sets[&yes].and(&holds).or(&sets[&no].without(&holds))
            }
            _ if graph.is_idle_constant(value) => Set::everything(),
            _ if passes_nan(&node.op) => node.args.iter().fold(Set::nothing(), |set, operand| set.or(&sets[operand])),
            _ => Set::nothing(),
        };
        sets.insert(value, set);
    }
    sets
}

fn add_use(sets: &mut UseSets, value: Value, more: Set) {
    sets.entry(value).and_modify(|set| *set = set.or(&more)).or_insert(more);
}
