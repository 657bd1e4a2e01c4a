//! Forwards to a load what the previous iteration may have stored there.
//!
//! In `if (c[i]) a[i + 1] = x[i]; else y[i] = a[i];` the load becomes `was_stored ? stored : a[i]`, where both names are
//! carried values. What it reads from memory then matters only where that store has left it alone.

use itertools::Itertools;

use super::classes::{self, Class};
use crate::analysis::affine::Affine;
use crate::carry::body::Body;
use crate::ir::form::{Access, Carried, Origin};
use crate::ir::types::Scalar;

pub fn from_conditional_stores(body: &mut Body) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let classes = classes::of(body, &mut affine);
        for (read, written) in classes.iter().cartesian_product(&classes) {
            let Some(store) = written.first_store() else { continue };
            let is_done = body.roles.forwarded.contains_key(&read.accesses[0].origin);
            if is_done || read.first_store().is_some() || !is_read_next(body, &affine, read, written) {
                continue;
            }
            let stores = body.roles.stands_for(store.origin);
            for load in read.with_merged(body, &mut affine).origins() {
                body.roles.forwarded.insert(load, stores.clone());
            }
            forward(body, read, store.origin);
            return true;
        }
        false
    });
}

/// Whether each iteration reads the element that the one before it writes.
fn is_read_next(body: &Body, affine: &Affine, read: &Class, written: &Class) -> bool {
    let stride = read.address.coefficient(body.lp.counter);
    affine.is_affine(&body.graph, &read.address)
        && read.size == written.size
        && stride.as_constant().is_some_and(|stride| stride.abs() >= read.size.into())
        && &read.address + &stride == written.address
}

fn forward(body: &mut Body, read: &Class, origin: Origin) {
    let Access { value, when, .. } = *body.access(origin);
    let was_stored = body.graph.define(Scalar::Bool);
    let stored = body.graph.define_like(value);
    body.lp.carried.push(Carried { phi: was_stored, init: body.graph.truth(false), next: when, origin });
    body.lp.carried.push(Carried { phi: stored, init: body.graph.constant_like(value, 0), next: value, origin });

    for load in &read.accesses {
        let memory = body.graph.define_like(load.value);
        let scalar = body.graph.scalar(memory);
        let forwarded = body.graph.reinterpret(stored, scalar);
        let contents = body.graph.select(was_stored, forwarded, memory);
        body.access(load.origin).value = memory;
        body.replace(load.value, contents);
    }
}
