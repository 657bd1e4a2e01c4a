//! Rewrites that bring out what a single loop does, whatever memory, types and tests it was written with.
//!
//! Each leaves a well-formed loop that computes the same, provided that the [`Assumptions`](super::body::Assumptions) it
//! records hold. An access that is no longer made stays in the loop: a rewrite changes the access's [`Role`](super::body::Role), and the overlap checks
//! then keep other accesses away.

mod bit_stores;
mod bitmaps;
mod borders;
mod cells;
mod classes;
mod conversions;
mod extremes;
mod fields;
mod flags;
mod float_sums;
mod forwarding;
mod headroom;
mod lagging;
mod merge;
mod packed_flags;
mod padded_records;
pub(super) mod passed_exits;
mod previous;
mod ranges;
mod rare_calls;
mod settled;
mod steered_loads;
mod unit_strides;
mod wrapping;

use super::body::Body;
use crate::analysis::logic::Logic;
use crate::ir::form::Form;
use crate::ir::verify;
use crate::refusal::Refusal;
use crate::target::Target;

pub fn apply_all(form: &Form, target: Target) -> Result<Body, Refusal> {
    let mut graph = form.graph.clone();
    let mut logic = Logic::default();
    let mut lp = form.root.clone();
    let rare_calls = rare_calls::remove(&mut graph, &mut lp);
    // This uncovers inductions, so it comes before the body tells them from states.
    passed_exits::assume(&mut graph, &mut logic, &mut lp);
    let mut body = Body::new(graph, logic, lp);
    body.assumptions.doubts.extend(rare_calls);
    body.notes.extend(rare_calls::notes(form));

    let mut apply = |rewrite: &dyn Fn(&mut Body)| {
        rewrite(&mut body);
        verify::form(&body.graph, &body.lp, body.fixed_leaves());
        body.graph.budget.check()
    };
    // Memory first. A stride may come from a cell, and addresses compare equal only once the strides are known.
    apply(&|body| cells::promote(body, &form.aliases))?;
    apply(&unit_strides::assume)?;
    apply(&merge::accesses)?;
    apply(&|body| previous::carry(body, &form.aliases))?;
    apply(&forwarding::from_conditional_stores)?;
    apply(&bit_stores::find)?;
    apply(&bitmaps::find)?;
    apply(&fields::join)?;
    apply(&packed_flags::find)?;
    // No load may be made early after these, since its address would rest on an assumption that is tested later.
    apply(&wrapping::assume)?;
    apply(&borders::leave_out)?;
    apply(&ranges::split)?;
    apply(&lagging::peel)?;
    // All state is in carried values now.
    apply(&flags::narrow)?;
    apply(&settled::assume)?;
    apply(&headroom::assume)?;
    apply(&extremes::separate)?;
    apply(&float_sums::mask)?;
    if !form.sanitized {
        apply(&steered_loads::speculate)?;
    }
    if !target.avx512 {
        apply(&conversions::narrow)?;
    }
    Ok(body)
}

/// Applies a rewrite until it finds nothing more to change, or the budget runs out.
fn repeat(body: &mut Body, mut rewrite_once: impl FnMut(&mut Body) -> bool) {
    while body.graph.budget.spend(body.graph.size().into()).is_ok() && rewrite_once(body) {}
}
