//! Makes a load in every lane if it would otherwise wait for a state that waits for it.
//!
//! In `if (level < x[i]) level = y[i];` the state decides whether `y[i]` is read. Bytes in a page that the source is about
//! to read are safe to load regardless, so an episode starts only where its first iteration makes the load.

use crate::carry::body::Body;
use crate::ir::graph::Substitution;

pub fn speculate(body: &mut Body) {
    let mut affine = body.affine();
    let states = body.states(&mut affine);
    let mut first: Substitution = states.iter().map(|state| (state.phi, state.init)).collect();
    for load in body.live_accesses().into_iter().filter(|access| !access.is_store) {
        let steering = body.graph.leaves([load.when]);
        let mut steering_states = states.iter().filter(|state| steering.contains(&state.phi));
        if !steering_states.any(|state| body.sources([state.next]).contains(&load.value)) {
            continue;
        }
        let address = affine.of(&mut body.graph, load.address).poly;
        let is_forward = affine.is_affine(&body.graph, &address)
            && address.coefficient(body.lp.counter) == i128::from(body.size_of(&load)).into();
        let is_made_first = body.graph.substitute(load.when, &mut first);
        if is_forward && body.exits_above(load.origin) == 0 && !affine.varies(&body.graph, is_made_first) {
            body.assumptions.passing.push(is_made_first);
            body.access(load.origin).when = body.graph.truth(true);
            body.roles.speculated.insert(load.origin);
        }
    }
}
