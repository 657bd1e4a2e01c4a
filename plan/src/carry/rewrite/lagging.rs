//! Gives a closed form to an index that lags behind another, but starts somewhere else.
//!
//! In `for (i = 0, left = n - 1; i < n; left = i++) y[i] = x[i] + x[left];` `left` is `i - 1` in all iterations but the
//! first, which scalar code runs.

use crate::Note;
use crate::analysis::affine::Affine;
use crate::carry::body::Body;
use crate::ir::form::Carried;
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::Binary;

/// One index may lag behind another that lags, so each is followed by a new search.
pub fn peel(body: &mut Body) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let indexes = body.graph.leaves(body.lp.accesses().map(|access| access.address));
        for state in body.states(&mut affine).into_iter().filter(|state| indexes.contains(&state.phi)) {
            if let Some(lagging) = closed_form(body, &mut affine, state) {
                body.assumptions.addresses.push(state.next);
                body.assumptions.passing.push(body.graph.identical(state.init, lagging));
                // The state is still carried, to be handed back.
                body.lp.substitute(&mut body.graph, &mut Substitution::from_iter([(state.phi, lagging)]));
                body.notes.push(Note::of("first iterations peeled", state.origin));
                return true;
            }
        }
        false
    });
}

/// The state's next value, as it was one iteration earlier.
fn closed_form(body: &mut Body, affine: &mut Affine, state: Carried) -> Option<Value> {
    let graph = &mut body.graph;
    let next = affine.of(graph, state.next).poly;
    let step = next.coefficient(body.lp.counter).as_constant()?;
    let follows_counter = affine.is_affine(graph, &next) && step != 0;
    let uses_only_inductions = graph.leaves([state.next]).iter().all(|leaf| body.entry.resumed.contains(leaf));
    (follows_counter && uses_only_inductions).then(|| graph.with(Binary::Sub, state.next, step as i64))
}
