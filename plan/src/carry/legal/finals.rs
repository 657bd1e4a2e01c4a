//! Finds the carried values that no lane needs from another, and cheaper ways to their final values.
//!
//! In `if (x[i] > best) best = x[i], at = i;` nothing reads `best` or `at` but their own updates. So each lane can keep a
//! maximum of its own, and the lanes are compared once, when the episode ends.

use itertools::Itertools;

use super::Analysis;
use super::accesses::VectorAccess;
use super::cycles::{Cycle, Definition, Method, Solution};
use super::demand::{self, UseSets};
use super::linear::Recurrence;
use super::update::Update;
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::logic::Set;
use crate::carry::body::Body;
use crate::environment::idle::IDLE_NAN;
use crate::ir::form::Origin;
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::{Compare, Math, Op};
use crate::lower::scan::{Combine, Order};

/// What the loop wants of a cycle.
#[derive(Clone, Debug)]
pub enum Wanted {
    EveryLane,
    /// Only the final value, as the scan leaves it.
    Carry,
    /// The value of the last iteration that defines it, computed again after the loop.
    Latest(Definition),
    /// A count of mask bits, perhaps since the last reset.
    Tally,
    /// A result in each lane, combined at the end.
    Reduction {
        op: Combine,
        operands: Value,
    },
    /// A linear recurrence with a fixed factor: each lane sums its own elements, and the sums are weighted at the end.
    Horner(Recurrence),
    Best(Best),
    /// Part of another cycle's [`Best`].
    Follower,
}

/// An extreme in each lane with the step that found it, so that ties fall as in the source.
#[derive(Clone, Debug)]
pub struct Best {
    pub order: Order,
    pub taken: Value,
    pub next: Value,
    pub followers: Vec<Follower>,
}

/// A value that is defined whenever the extreme is replaced.
#[derive(Clone, Copy, Debug)]
pub struct Follower {
    pub phi: Value,
    pub init: Value,
    pub value: Value,
    /// It is computed again after the loop, instead of being kept in each lane.
    pub is_recomputed: bool,
}

impl Best {
    pub fn kept_followers(&self) -> impl Iterator<Item = &Follower> {
        self.followers.iter().filter(|follower| !follower.is_recomputed)
    }
}

/// Sets what is wanted of each cycle.
pub fn find_wanted(analysis: &mut Analysis, aliases: &Aliases) {
    let uses = demand::use_sets(analysis, &[]);
    let cycles = analysis.cycles.clone();
    for (at, cycle) in cycles.iter().enumerate() {
        if is_unread(&uses, cycle) {
            analysis.cycles[at].wanted = cheapest_final(analysis, aliases, cycle);
        }
    }
    let unread = cycles.iter().filter(|cycle| is_unread(&uses, cycle)).collect_vec();
    for (at, cycle) in cycles.iter().enumerate() {
        let Some(best) = as_best(analysis, aliases, cycle, &unread) else { continue };
        for other in &mut analysis.cycles {
            if best.followers.iter().any(|follower| other.has(follower.phi)) {
                other.wanted = Wanted::Follower;
            }
        }
        analysis.cycles[at].wanted = Wanted::Best(best);
    }
}

/// The loads that are made again after the episode's stores.
pub fn reread_loads(analysis: &Analysis) -> Vec<Origin> {
    let mut recomputed = Vec::new();
    for cycle in &analysis.cycles {
        match &cycle.wanted {
            Wanted::Latest(definition) => recomputed.push(definition.value),
            Wanted::Best(best) => {
                let followers = best.followers.iter().filter(|follower| follower.is_recomputed);
                recomputed.extend(followers.map(|follower| follower.value));
            }
            _ => {}
        }
    }
    let sources = analysis.body.sources(recomputed);
    sources.into_iter().filter_map(|leaf| analysis.load_of(leaf)).map(VectorAccess::origin).collect()
}

/// Whether no lane needs the value that the cycle has at the top of its iteration.
fn is_unread(uses: &UseSets, cycle: &Cycle) -> bool {
    matches!(cycle.solution, Solution::Exact(_)) && uses.get(&cycle.first().phi).is_none_or(Set::is_empty)
}

fn cheapest_final(analysis: &mut Analysis, aliases: &Aliases, cycle: &Cycle) -> Wanted {
    if let Some(definition) = cycle.definition(&mut analysis.body.graph)
        && is_recomputable(analysis, aliases, definition.value)
    {
        return Wanted::Latest(definition);
    }
    let graph = &analysis.body.graph;
    if let Some(recurrence) = cycle.recurrence()
        && !analysis.variance.varies(graph, recurrence.map.factor)
    {
        return Wanted::Horner(recurrence);
    }
    let Solution::Exact(Method::Scan { update, operands, .. }) = cycle.solution else { return Wanted::Carry };
    let is_fixed = update.fresh.iter().chain(&update.operand).all(|&value| !analysis.variance.varies(graph, value));
    match update.op {
        Some(Combine::ADD) if is_fixed => Wanted::Tally,
        Some(op) if graph.is_false(update.replaced) && update.operand.is_some_and(|it| ties_are_alike(graph, it)) => {
            Wanted::Reduction { op, operands }
        }
        _ => Wanted::Carry,
    }
}

/// Whether equal values have equal bits. Floats do not, unless they are magnitudes: zero has two signs.
fn ties_are_alike(graph: &Graph, operand: Value) -> bool {
    !graph.scalar(operand).is_float() || graph[operand].op == Op::Math(Math::FloatAbs)
}

/// `unread` are the cycles that may follow it.
fn as_best(analysis: &mut Analysis, aliases: &Aliases, cycle: &Cycle, unread: &[&Cycle]) -> Option<Best> {
    let Update { op: Some(Combine::Extreme(order)), operand: Some(operand), replaced, applied, .. } = cycle.update()?
    else {
        return None;
    };
    if !analysis.body.graph.is_false(replaced) {
        return None;
    }
    let phi = cycle.first().phi;
    let is_float = analysis.body.graph.scalar(operand).is_float();
    // Equal integers are alike, so there the followers alone say which of them wins.
    let orders = if is_float { vec![order] } else { vec![order, Order { ties_replace: true, ..order }] };
    for order in orders {
        let graph = &mut analysis.body.graph;
        let replaces = order.replaces(graph, phi, operand);
        let taken = graph.and(applied, replaces);
        let followers =
            unread.iter().filter_map(|other| as_follower(analysis, aliases, other, phi, taken)).collect_vec();
        // Such an extreme by itself is a plain reduction.
        if ties_are_alike(&analysis.body.graph, operand) && followers.is_empty() {
            continue;
        }
        let ignored = followers.iter().map(|follower| follower.phi).collect_vec();
        if is_unread(&demand::use_sets(analysis, &ignored), cycle) {
            let (operand, taken) = match contender(&mut analysis.body, order, applied, operand) {
                Some(contender) => (contender, order.replaces(&mut analysis.body.graph, phi, contender)),
                None => (operand, taken),
            };
            let next = analysis.body.graph.select(taken, operand, phi);
            return Some(Best { order, taken, next, followers });
        }
    }
    None
}

/// The operand where it is applied, and elsewhere a value that replaces nothing. That keeps the condition off the
/// carried path.
fn contender(body: &mut Body, order: Order, applied: Value, operand: Value) -> Option<Value> {
    let graph = &mut body.graph;
    let ty = graph[operand].ty;
    if !ty.scalar.is_float() {
        let worst = Combine::Extreme(order).identity(graph, ty);
        return (!order.ties_replace).then(|| graph.select(applied, operand, worst));
    }
    let is_number = graph.compare(Compare::FloatOrdered, operand, operand);
    if body.logic.implies(graph, is_number, applied) {
        return Some(operand);
    }
    Some(graph.replace_unless(applied, operand, IDLE_NAN))
}

fn as_follower(
    analysis: &mut Analysis,
    aliases: &Aliases,
    cycle: &Cycle,
    extreme: Value,
    taken: Value,
) -> Option<Follower> {
    let body = &mut analysis.body;
    let Definition { when, value } = cycle.definition(&mut body.graph)?;
    if !body.logic.equivalent(&body.graph, when, taken) || Reach::from([extreme]).includes(&body.graph, value) {
        return None;
    }
    let is_recomputed = is_recomputable(analysis, aliases, value);
    Some(Follower { phi: cycle.first().phi, init: cycle.first().init, value, is_recomputed })
}

/// Whether one iteration's value can be worked out after the loop, from memory that is still as it was.
fn is_recomputable(analysis: &Analysis, aliases: &Aliases, value: Value) -> bool {
    let body = &analysis.body;
    body.sources([value]).into_iter().all(|leaf| match analysis.load_of(leaf) {
        Some(load) => {
            body.bitmaps.iter().all(|bitmap| bitmap.bit != leaf)
                && body.packed.iter().all(|flags| flags.word != leaf)
                && !body.roles.speculated.contains(&load.origin())
                && outlasts_stores(analysis, aliases, load)
        }
        None => analysis.cycle_of(leaf).is_none() && body.call_of(leaf).is_none(),
    })
}

fn outlasts_stores(analysis: &Analysis, aliases: &Aliases, load: &VectorAccess) -> bool {
    analysis.accesses.iter().filter(|access| access.is_store()).all(|store| {
        let overlap = |movement| store.overlap(load, aliases, movement);
        // A store of another type is so seldom made in place that a guard may rule it out.
        let has_other_type = overlap(Movement::LoadAboveStore) == Overlap::Denied;
        overlap(Movement::LoadBelowStore) != Overlap::Possible || has_other_type && analysis.is_regular(load)
    })
}
