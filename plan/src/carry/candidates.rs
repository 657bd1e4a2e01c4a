//! Which single loops are not worth pricing.

use super::body::Role;
use super::legal::accesses::VectorAccess;
use super::legal::cycles::{Cycle, Solution};
use super::legal::finals::Wanted;
use super::legal::{Analysis, calls, lag};
use crate::cost::carry::{LEAST_GAIN_WITH_CALLS, LOOPS_AROUND_A_WINDOW, NARROW_DATA_RATIO};
use crate::cost::original;
use crate::cost::price::CYCLES_PER_CALL;
use crate::ir::form::{Access, Call, Form, Origin};
use crate::ir::op::Op;
use crate::lower::loads::LONGEST_RECORD;
use crate::target::Target;
use crate::{Note, Refusal};

/// Whether LLVM's own vectorizer does the loop as well, or there is nothing in it to gain from.
pub fn is_ordinary(analysis: &Analysis, form: &Form) -> bool {
    analysis.exits.checked.is_empty()
        && analysis.body.bitmaps.is_empty()
        && analysis.body.notes.is_empty()
        && analysis.accesses.iter().all(|access| is_ordinary_access(access, form))
        && analysis.cycles.iter().all(|cycle| is_ordinary_cycle(analysis, cycle, form))
}

/// An ordinary loop is still taken if it may wait for its own stores.
pub fn take_short_distance(analysis: &mut Analysis, form: &Form) -> Result<(), Refusal> {
    let lag = lag::find(analysis).ok_or(Refusal::NotCandidate)?;
    let load = analysis.load_of(lag.loaded).expect("a lag has a load");
    // Among other code, only bytes suggest that the distance is a pixel and not a row.
    if form.is_incidental && load.size() > 1 {
        return Err(Refusal::NotCandidate);
    }
    let note = Note::of("short distance", load.origin());
    analysis.body.notes.push(note);
    analysis.body.assumptions.lasting.push(lag.is_short);
    analysis.lag = Some(lag);
    Ok(())
}

fn is_ordinary_access(access: &VectorAccess, form: &Form) -> bool {
    let loads_state = !access.is_store() && matches!(&access.role, Role::Promoted(all) if *all != [access.origin()]);
    (!loads_state || form.is_incidental) && access.cursor().is_none()
}

fn is_ordinary_cycle(analysis: &Analysis, cycle: &Cycle, form: &Form) -> bool {
    let graph = &analysis.body.graph;
    let state = graph.scalar(cycle.first().phi);
    if let Some(recurrence) = cycle.recurrence() {
        let is_product = graph.is_false(recurrence.map.addend);
        return is_product && !matches!(cycle.wanted, Wanted::EveryLane);
    }
    match (cycle.update(), &cycle.wanted) {
        // Fast-math flags make a float reduction or extreme as easy for LLVM as an integer one.
        (_, Wanted::Reduction { .. }) => !state.is_float() || form.regroups,
        (_, Wanted::Best(best)) if best.followers.is_empty() && form.regroups => true,
        (None, Wanted::Latest { .. }) => true,
        (Some(update), Wanted::Tally) => {
            let narrowest = analysis.accesses.iter().map(VectorAccess::size).min();
            update.fresh.is_none() && narrowest.is_none_or(|size| state.bytes() < NARROW_DATA_RATIO * size)
        }
        (Some(update), _) if update.op.is_none() => graph.is_true(update.replaced),
        _ => form.regroups && state.is_float() && matches!(cycle.solution, Solution::Serial),
    }
}

/// A call that is made lane by lane, if such calls take so much of the time that the rest cannot pay for a plan.
pub fn dominant_call(analysis: &Analysis, form: &Form, target: Target) -> Option<Origin> {
    let invariant = calls::invariant(analysis);
    let is_varying = |call: &&Call| call.result.is_some() && invariant.iter().all(|other| other.origin != call.origin);
    let always_made = analysis.body.lp.calls().filter(|call| !analysis.depends_on_data(call.when));
    let varying: Vec<_> = always_made.filter(is_varying).collect();
    let first = varying.first()?;
    let in_calls = CYCLES_PER_CALL * varying.len() as f64;
    (original::cycles(&form.graph, &form.root, target) < in_calls * LEAST_GAIN_WITH_CALLS).then_some(first.origin)
}

/// A loop that only reads, and stops at some element, in a place that suggests few iterations. Large programs have so
/// many that analysing them would show in the compile time.
pub fn is_incidental_search(form: &Form) -> bool {
    is_incidental_reader(form) && form.root.stops_at_an_element(&form.graph)
}

fn is_incidental_reader(form: &Form) -> bool {
    form.is_incidental && !has_stores(form)
}

fn has_stores(form: &Form) -> bool {
    form.root.accesses().any(|access| access.is_store)
}

/// A loop in the midst of other code that picks integers out of large structs, or through a table. It goes over the
/// few columns, cursors or options of something, and its lanes would be loaded one by one.
fn is_bookkeeping(analysis: &Analysis, form: &Form) -> bool {
    let graph = &analysis.body.graph;
    let is_scattered = |load: &VectorAccess| {
        let stride = load.bounded.coefficient(analysis.body.lp.counter).as_constant();
        let is_far = stride.is_some_and(|stride| stride.abs() > LONGEST_RECORD * i128::from(load.size()));
        !load.is_store() && (is_far || !analysis.is_regular(load)) && analysis.body.bitmap_at(load.origin()).is_none()
    };
    let has_floats = analysis.accesses.iter().any(|access| graph.scalar(access.source.value).is_float());
    let is_dense = |access: &VectorAccess| {
        access.is_store() && access.role == Role::Live && graph.is_true(access.site.when) && analysis.is_regular(access)
    };
    let fills_an_array = analysis.accesses.iter().any(is_dense);
    form.is_incidental && !has_floats && !fills_an_array && analysis.accesses.iter().any(is_scattered)
}

/// `rows[i] = rows[i - 1] + width`, amid other code. Whatever then uses the rows takes far longer.
pub fn sets_up_rows(form: &Form) -> bool {
    let graph = &form.graph;
    let is_pointer = |access: &Access| graph.cone([access.value]).iter().any(|part| graph.pointers.contains(part));
    let is_unconditional = |access: &Access| graph.is_true(access.when);
    let stores_a_sum = |access: &Access| access.is_store && !matches!(graph[access.value].op, Op::Defined(_));
    form.is_incidental
        && form.root.accesses().all(|access| is_pointer(access) && is_unconditional(access))
        && form.root.accesses().any(stores_a_sum)
}

/// Whether the loop reduces a few taps for each element that the loops around it go through. Each entry would pay for the
/// site's test and for its registers, and none would reach the plan.
pub fn is_entered_often(analysis: &Analysis, form: &Form) -> bool {
    let has_constant_count = analysis.exits.count.is_some_and(|count| analysis.body.graph.bits_of(count).is_some());
    if has_stores(form) || has_constant_count {
        return false;
    }
    let is_serial = analysis.cycles.iter().any(|cycle| matches!(cycle.solution, Solution::Serial));
    let guesses_from_gathers = analysis.guesses() && analysis.accesses.iter().any(|load| !analysis.is_regular(load));
    let is_in_large_loop = form.is_incidental && form.loops_around > 0;
    form.loops_around >= LOOPS_AROUND_A_WINDOW || is_in_large_loop && (is_serial || guesses_from_gathers)
}

/// Searches, trimming and walks over strings are everywhere in ordinary code, and nearly always end before vectors pay.
pub fn is_likely_short(analysis: &Analysis, form: &Form) -> bool {
    if !analysis.exits.may_stop_early() {
        return is_bookkeeping(analysis, form);
    }
    let body = &analysis.body;
    let is_unbounded = analysis.exits.count.is_none();
    if is_incidental_reader(form) || form.is_incidental && is_unbounded {
        return true;
    }
    // It hashes a name, or reads the digits of a number.
    if analysis.cycles.iter().any(|cycle| cycle.recurrence().is_some()) {
        return true;
    }
    let goes_backward = |access: &VectorAccess| {
        access.site.address.coefficient(body.lp.counter).as_constant().is_some_and(|stride| stride < 0)
    };
    // It carries one through the digits of a counter, or through the coordinates of an array of any rank.
    if form.is_incidental && form.loops_around > 0 && analysis.accesses.iter().any(goes_backward) {
        return true;
    }
    let trims = (form.is_incidental || !has_stores(form)) && analysis.accesses.iter().any(goes_backward);
    // A loop that tests its next element at the bottom carries that element, and nothing of substance.
    let only_shifts = |cycle: &Cycle| cycle.only_shifts(&body.graph);
    analysis.cycles.iter().all(only_shifts) && (is_unbounded || form.uses_field || trims)
}
