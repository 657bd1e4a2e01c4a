//! Describes the plan for a single loop, for its remark and for `--explain`.

use rustc_hash::FxHashMap;

use super::body::{Body, Role};
use super::legal::cycles::{Cycle, Method, Solution};
use super::legal::finals::Wanted;
use super::legal::{Analysis, demand};
use crate::analysis::logic::Set;
use crate::explanation::Speller;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Compare;
use crate::lower::scan::Combine;
use crate::{Explanation, Mention, Note};

pub const PACKED_FLAGS: &str = "flags packed into bits";
const CONDITIONAL_SCALAR: &str = "conditional scalar";

/// The iterations in which a cycle's value is defined and used.
struct Sets {
    defined: Option<Set>,
    old_used: Option<Set>,
    new_used: Option<Set>,
}

impl Sets {
    fn of(body: &mut Body, cycle: &Cycle, uses: &FxHashMap<Value, Set>) -> Self {
        let definition = cycle.definition(&mut body.graph);
        Self {
            defined: definition.map(|definition| body.logic.set(&body.graph, definition.when)),
            old_used: uses.get(&cycle.first().phi).cloned(),
            new_used: uses.get(&cycle.first().next).cloned(),
        }
    }

    /// Whether the old value is wanted only through the new one: exactly where that is used and not defined.
    fn is_inclusive(&self) -> bool {
        match (&self.defined, &self.old_used, &self.new_used) {
            (Some(defined), Some(old_used), Some(new_used)) => old_used.equals(&new_used.without(defined)),
            _ => false,
        }
    }
}

/// The cycles that a user would recognize, each with its sets.
fn visible_cycles(analysis: &mut Analysis) -> Vec<(Cycle, Sets)> {
    let uses = demand::use_sets(analysis, &[]);
    let mut visible = Vec::new();
    for cycle in &analysis.cycles {
        let is_dirty_flag = analysis.body.sunk.iter().any(|store| store.written == cycle.first().phi);
        if !is_dirty_flag && !matches!(cycle.wanted, Wanted::Follower) {
            visible.push((cycle.clone(), Sets::of(&mut analysis.body, cycle, &uses)));
        }
    }
    visible
}

pub fn explain(analysis: &mut Analysis) -> Explanation {
    let mut explanation = Vec::new();
    for (cycle, sets) in visible_cycles(analysis) {
        let Body { graph, logic, lp, .. } = &analysis.body;
        let speller = Speller { graph, counter: lp.counter };
        let show = |set: Option<Set>| {
            logic.describe(&set.unwrap_or_else(Set::nothing), |condition, holds| speller.literal(condition, holds))
        };
        let defined = sets.defined.map_or(String::new(), |set| format!("defined: {}; ", show(Some(set))));
        let uses = format!("new value used: {}; old value used: {}", show(sets.new_used), show(sets.old_used));
        explanation.push(format!("{}: {defined}{uses}", Mention::Name(cycle.first().origin)));
    }
    explanation
}

pub fn of_plan(analysis: &mut Analysis) -> Vec<Note> {
    let mut notes = Vec::new();
    for (cycle, sets) in visible_cycles(analysis) {
        let (kind, how) = describe_cycle(analysis, &cycle, &sets);
        notes.push(Note { kind, how: how.to_owned(), about: Some(cycle.first().origin) });
    }
    for access in analysis.accesses.iter().filter(|access| access.role == Role::Live && access.cursor().is_some()) {
        notes.push(Note::of(if access.is_store() { "compress" } else { "expand" }, access.origin()));
    }
    let body = &analysis.body;
    notes.extend(body.sunk.iter().map(|store| Note::of("state in memory", store.origin)));
    notes.extend(body.bitmaps.iter().map(|bitmap| Note::of("bitmap", bitmap.origin)));
    notes.extend(body.notes.iter().cloned());
    if !analysis.exits.checked.is_empty() {
        notes.push(Note::plain("early exit"));
    }
    if !body.assumptions.versioning.tests().is_empty() {
        notes.push(Note::plain("unit stride assumed"));
    }
    notes
}

/// The kind of a cycle, and how it is solved.
fn describe_cycle(analysis: &Analysis, cycle: &Cycle, sets: &Sets) -> (&'static str, &'static str) {
    let method = match &cycle.solution {
        Solution::Serial => return ("serial cycle", ", lane by lane"),
        Solution::Guess(methods) if matches!(methods[..], [Method::Clamp(_)]) => return ("clamped sum", ""),
        Solution::Guess(_) => return ("guessed state", ", checked in every lane"),
        Solution::Exact(method) => method,
    };
    let kind = kind_of(&analysis.body.graph, method);
    match &cycle.wanted {
        Wanted::Best(best) if best.followers.is_empty() => ("final extreme", ""),
        Wanted::Best(_) => ("extreme with its position", ""),
        Wanted::Tally if is_cursor(analysis, cycle) => ("cursor", ""),
        Wanted::Tally => ("count", ""),
        Wanted::Reduction { op: Combine::Extreme(order), .. } if order.less == Compare::FloatLess => {
            ("final extreme", "")
        }
        Wanted::Reduction { .. } => ("reduction", ""),
        _ if kind != CONDITIONAL_SCALAR => (kind, ""),
        Wanted::EveryLane if sets.is_inclusive() => (kind, ", propagated (inclusive)"),
        Wanted::EveryLane => (kind, ", propagated (exclusive)"),
        _ if sets.old_used.is_some() => (kind, ", private (no propagation needed)"),
        _ => (kind, ", last value only (no propagation needed)"),
    }
}

fn is_cursor(analysis: &Analysis, cycle: &Cycle) -> bool {
    let mut used_cursors = analysis.accesses.iter().filter_map(|access| Some(analysis.cursors[access.cursor()?]));
    cycle.update().is_some_and(|update| used_cursors.any(|cursor| cursor.advances == update.applied))
}

fn kind_of(graph: &Graph, method: &Method) -> &'static str {
    match method {
        Method::Scan { update, .. } => match update.op {
            None if graph.is_true(update.replaced) => "previous element",
            None => CONDITIONAL_SCALAR,
            Some(Combine::ADD) if graph.is_false(update.replaced) => "prefix sum",
            Some(Combine::ADD) => "segmented sum",
            Some(Combine::Extreme(_)) => "running extreme",
            Some(_) => "bitwise scan",
        },
        Method::Bit(..) => "one-bit state",
        Method::Clamp(_) => "clamped sum",
        Method::Linear(_) => "linear recurrence",
    }
}
