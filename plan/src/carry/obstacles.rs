//! What makes LLVM's own vectorizer leave a loop scalar, or move its lanes one at a time, although it carries no cycle.
//!
//! `y[i] = sqrtf(x[i]);` is such a loop, since the call may set `errno`.

use itertools::Itertools;

use super::body::Role;
use super::legal::accesses::VectorAccess;
use super::legal::{Analysis, calls, order};
use crate::Note;
use crate::ir::form::{Access, Call, ExitKind, Form};
use crate::ir::types::Scalar;
use crate::lower::emulated::is_emulated;
use crate::target::Target;

pub fn find(analysis: &Analysis, form: &Form, target: Target) -> Vec<Note> {
    let mut notes = of_calls(analysis, form);
    let backward = order::backward_pairs(analysis).next().map(|[upper, _]| upper);
    if let Some(access) = backward.or_else(|| store_above_its_input(analysis)) {
        notes.push(Note::of("accesses reordered", access.origin()));
    }
    if let Some(store) = order::crossing(analysis) {
        notes.push(Note::of("accesses that cross", store.origin()));
    }
    if form.root.hints.moves_records || form.root.hints.lacks_byte_shuffles && has_byte_triples(analysis) {
        notes.push(Note::plain("small records"));
    }
    if form.root.hints.forks_load {
        notes.push(Note::plain("chosen index"));
    }
    if has_conditional_bounds_check(form) && analysis.exits.checked.is_empty() {
        notes.push(Note::plain("conditional bounds check"));
    }
    if let Some(store) = store_of_emulated(analysis) {
        notes.push(Note::of("division or saturating conversion", store.origin()));
    }
    // Large programs have many short loops of the remaining kinds.
    if form.is_incidental {
        return notes;
    }
    if let Some(access) = analysis.accesses.iter().find(|access| lacks_masked_form(analysis, access, target)) {
        notes.push(Note::of("conditional narrow access", access.origin()));
    }
    if let Some(store) = stores_in_branches(analysis, form) {
        notes.push(Note::of("stores in several branches", store.origin));
    }
    if !analysis.costly_arms.is_empty() {
        notes.push(Note::plain("divisions skipped"));
    }
    if form.root.hints.tests_overflow && analysis.exits.checked.is_empty() {
        notes.push(Note::plain("overflow test"));
    }
    let body = &analysis.body;
    let addresses_and_count = analysis.accesses.iter().map(|access| access.source.address).chain(analysis.exits.count);
    if let Some(load) = body.early.prelude.steering(&body.graph, addresses_and_count).first() {
        notes.push(Note::of("bound or pointer in memory", load.origin));
    }
    notes
}

/// LLVM hoists the calls that cannot set `errno`, or makes them lane by lane, unless the data decide which lanes call.
fn of_calls(analysis: &Analysis, form: &Form) -> Vec<Note> {
    let is_obstacle = |call: &&Call| call.sets_errno || !form.is_incidental && analysis.depends_on_data(call.when);
    let invariant = calls::invariant(analysis);
    let mut notes = Vec::new();
    for call in analysis.body.lp.calls().filter(is_obstacle) {
        let kind = if call.result.is_none() {
            "square root"
        } else if invariant.iter().any(|other| other.origin == call.origin) {
            "invariant call"
        } else {
            "call in each lane"
        };
        notes.push(Note::of(kind, call.origin));
    }
    notes
}

/// In `y[i] = s; s = x[i];` the store needs, from other lanes, what is loaded below it. LLVM moves no store down.
fn store_above_its_input(analysis: &Analysis) -> Option<&VectorAccess> {
    let body = &analysis.body;
    let position_of = |leaf| analysis.load_of(leaf).map(|load| body.position(load.origin()));
    analysis.accesses.iter().filter(|access| access.is_store()).find(|store| {
        let stored = body.graph.leaves([store.source.value]);
        let carried = body.lp.carried.iter().filter(|carried| stored.contains(&carried.phi));
        let inputs = body.graph.leaves(carried.map(|carried| carried.next));
        let is_only_obstacle = analysis.cycles.iter().all(|cycle| cycle.only_shifts(&body.graph));
        is_only_obstacle && inputs.into_iter().filter_map(position_of).any(|load| load > body.position(store.origin()))
    })
}

/// LLVM gives each branch its own masked accesses, and a load cannot take its value from a masked store that is still on
/// its way.
fn stores_in_branches<'a>(analysis: &Analysis, form: &'a Form) -> Option<&'a Access> {
    let is_cell = |store: &Access| matches!(analysis.body.roles.of(store.origin), Role::Promoted(_));
    let on_data = |store: &&Access| store.is_store && !is_cell(store) && analysis.depends_on_data(store.when);
    let stores = form.root.accesses().filter(on_data).collect_vec();
    let first = stores.first()?;
    stores.iter().find(|store| store.when != first.when).copied()
}

/// LLVM divides by a variable, and converts with saturation, one lane at a time.
fn store_of_emulated(analysis: &Analysis) -> Option<&VectorAccess> {
    let graph = &analysis.body.graph;
    let is_slow = |value| is_emulated(graph, value) && analysis.variance.varies(graph, value);
    let mut stores = analysis.accesses.iter().filter(|access| access.is_store());
    stores.find(|store| graph.cone([store.source.value]).into_iter().any(is_slow))
}

/// With SSE2 alone, LLVM moves the three bytes of a pixel one at a time.
fn has_byte_triples(analysis: &Analysis) -> bool {
    let stride = |access: &VectorAccess| access.site.address.coefficient(analysis.body.lp.counter).as_constant();
    analysis.accesses.iter().any(|access| access.size() == 1 && stride(access) == Some(3))
}

/// LLVM cannot count the iterations up to such an exit.
fn has_conditional_bounds_check(form: &Form) -> bool {
    let checks = form.root.exits().filter(|exit| exit.kind == ExitKind::Fatal);
    let tested = form.graph.leaves(checks.map(|exit| exit.when));
    let is_element = |load: &Access| tested.contains(&load.value) && !form.graph.leaves([load.address]).is_empty();
    form.root.accesses().filter(|access| !access.is_store).any(is_element)
}

/// AVX2 has no masked loads or stores of bytes and words.
fn lacks_masked_form(analysis: &Analysis, access: &VectorAccess, target: Target) -> bool {
    let is_conditional = analysis.variance.varies(&analysis.body.graph, access.site.when);
    let is_plain = access.role == Role::Live && access.cursor().is_none() && analysis.is_regular(access);
    is_conditional && is_plain && access.size() < Scalar::I32.bytes() && !target.avx512
}
