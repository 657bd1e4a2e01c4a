//! Starts the [probe](crate::nest::probe), with the tests that counting leaves to it.
//!
//! ```c
//! for (i = 0; i < n && at < end; i++) {      no exit is taken
//!     if (c[i] != 0)                         the inner loop is entered
//!         for (j...) y[j] += c[i] * x[at + j];
//!     at += hop[i];                          no index wraps
//! }
//! ```
//!
//! The tree then has no such exits or conditions. They are taken out only after the closed forms have been found, which
//! have to hold in the iterations that the original runs too.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Source, ahead};
use crate::analysis::poly::Poly;
use crate::ir::form::{self, Form, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Cast, Compare};
use crate::nest::loops::Loop;
use crate::nest::probe::Probe;
use crate::refusal::Refusal;

pub(super) fn start(
    form: &Form,
    source: &mut Source,
    root: &mut Loop,
    closed_forms: &mut FxHashMap<Value, Poly>,
    hoisted: Vec<Origin>,
) -> Result<Probe, Refusal> {
    let mut spelled_out = spell_out_closed_forms(source, closed_forms);
    let graph = &mut source.graph;
    root.substitute(graph, &mut spelled_out);
    let mut loads = ahead::loads_with_guards(graph, &source.root);
    loads.retain(|load| source.known_ahead.contains(&load.value));
    loads.sort_by_key(|load| load.origin);
    for load in &mut loads {
        load.substitute(graph, &mut spelled_out);
    }
    let mut reached = FxHashMap::default();
    find_conditions(graph, root, &[], &mut reached);
    let mut probe = Probe {
        counters: source.guards.counters.clone(),
        reached,
        starts: form.root.loops().into_iter().filter_map(|lp| Some((lp.counter, first_origin(lp)?))).collect(),
        is_unbounded: source.end == super::End::Unknown,
        closed_forms: closed_forms.clone(),
        variance: source.affine.variance().clone(),
        loads,
        positions: root.carried.iter().filter(|carried| source.known_ahead.contains(&carried.phi)).copied().collect(),
        hoisted,
        tests: Vec::new(),
        crossings: Vec::new(),
        layouts: FxHashMap::default(),
        watched: Vec::new(),
        stale_families: FxHashMap::default(),
        hulls: Vec::new(),
        tests_of_hulls: Vec::new(),
    };

    // The probe makes these only once too, although the source makes them in each iteration of an inner loop.
    let inner_loads = source.root.loops().into_iter().skip(1).flat_map(|lp| lp.accesses());
    let is_steady = |load: &&form::Access| source.known_ahead.contains(&load.value) && probe.knows(graph, load.value);
    let steady_loads =
        inner_loads.filter(|access| !access.is_store).filter(is_steady).map(|load| load.origin).collect_vec();
    probe.hoisted.extend(steady_loads);

    for exit in &source.exits {
        let is_taken = graph.substitute(exit.when, &mut spelled_out);
        if !probe.knows(graph, is_taken) {
            return Err(Refusal::Uncounted(exit.origin));
        }
        let stays = graph.not(is_taken);
        probe.add_test(graph, stays)?;
    }
    take_needs(source, &mut probe)?;
    assume_loops_are_reached(&mut source.graph, &mut probe, root)?;
    Ok(probe)
}

fn first_origin(lp: &form::Loop) -> Option<Origin> {
    let loops = lp.loops();
    let accesses = loops.iter().flat_map(|lp| lp.accesses()).map(|access| access.origin);
    let exits = loops.iter().flat_map(|lp| lp.exits()).map(|exit| exit.origin);
    accesses.chain(exits).min()
}

/// Notes what it takes to enter each inner loop, and those around it.
fn find_conditions(graph: &mut Graph, lp: &Loop, around: &[Value], reached: &mut FxHashMap<Value, Vec<Value>>) {
    for inner in lp.children() {
        let conditions = [around, &graph.parts(inner.entered, Binary::And)].concat();
        find_conditions(graph, inner, &conditions, reached);
        reached.insert(inner.counter, conditions);
    }
}

/// Moves to the probe the needs that no guard before the nest can test.
fn take_needs(source: &mut Source, probe: &mut Probe) -> Result<(), Refusal> {
    let Source { graph, guards, root, needs, local_needs, .. } = source;
    let mut taken = needs.extract_if(.., |need| probe.is_needed_for(graph, need)).collect_vec();
    let exits = root.loops().into_iter().flat_map(|lp| lp.exits()).map(|exit| exit.origin).collect_vec();
    for local in local_needs {
        for need in local.needs.extract_if(.., |need| probe.is_needed_for(graph, need)) {
            // A bounds check that needs a later load would be tested too late to protect that load.
            if exits.contains(&local.origin)
                && probe.last_load(graph, probe.atoms_of_bounds(&need)) > Some(local.origin)
            {
                return Err(Refusal::Uncounted(local.origin));
            }
            taken.push(need);
        }
    }
    taken.iter().unique().try_for_each(|need| probe.assume(graph, guards, need))
}

/// Takes out the closed forms that have data in them, and returns the operations that replace their leaves. Whoever
/// reads a closed form can then rely on counters alone changing it.
pub(super) fn spell_out_closed_forms(source: &mut Source, closed_forms: &mut FxHashMap<Value, Poly>) -> Substitution {
    let Source { graph, affine, .. } = source;
    let with_data = closed_forms.extract_if(|_, poly| !affine.is_affine(graph, poly)).sorted();
    let mut replacements = Substitution::default();
    for (leaf, poly) in with_data {
        let wide = poly.materialize(graph);
        let scalar = graph.scalar(leaf);
        replacements.insert(leaf, graph.cast(Cast::Trunc, wide, scalar));
    }
    replacements
}

/// Copies can share only a loop that all of them enter. Of two loops that exclude each other, the first is taken.
fn assume_loops_are_reached(graph: &mut Graph, probe: &mut Probe, root: &mut Loop) -> Result<(), Refusal> {
    for counter in root.loops()[1..].iter().map(|lp| lp.counter).collect_vec() {
        let lp = root.find(counter);
        // Lanes enter a loop without a count under a mask, since it is as likely to be skipped as to be left.
        if lp.bulk || lp.until.is_some() {
            continue;
        }
        if is_for_one_iteration(graph, probe, lp) {
            continue;
        }
        let mut decided = Substitution::default();
        for condition in graph.parts(lp.guard, Binary::And) {
            if probe.variance.varies(graph, condition) && probe.knows(graph, condition) {
                probe.add_test(graph, condition)?;
                let opposite = graph.not(condition);
                decided.insert(condition, graph.truth(true));
                decided.insert(opposite, graph.truth(false));
            }
        }
        if !decided.is_empty() {
            decided.insert(lp.guard, without(graph, lp.guard, &decided));
            root.substitute(graph, &mut decided);
        }
    }
    Ok(())
}

/// Whether a loop runs under a test such as `i == 0`. The loop that it excludes is the usual one.
fn is_for_one_iteration(graph: &mut Graph, probe: &Probe, lp: &Loop) -> bool {
    graph.parts(lp.guard, Binary::And).into_iter().any(|condition| {
        let sources = probe.sources(graph, [condition]);
        let is_counted = sources.changes_with_root && sources.loads.is_empty() && sources.positions.is_empty();
        is_counted && matches!(graph.as_test(condition), Some((Compare::Equal, _, _, true)))
    })
}

/// A guard without the conditions that are decided, which `!(a || b)` does not spell out.
fn without(graph: &mut Graph, guard: Value, decided: &Substitution) -> Value {
    let mut conditions = graph.parts(guard, Binary::And);
    conditions.retain(|condition| !decided.contains_key(condition));
    graph.all(conditions)
}
