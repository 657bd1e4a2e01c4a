//! Leaves at most one store for each address of an iteration, and no load that depends on it.
//!
//! `if (c) y[i] = a; t = y[i]; if (d) y[i] = b;` becomes `t = c ? a : y[i]; if (c || d) y[i] = d ? b : a;`. Every load
//! then gives what memory held at the top of the iteration, so a step can make all its loads before all its stores.

use super::classes::{self, Class};
use crate::carry::body::{Body, Role};
use crate::ir::form::Access;

pub fn accesses(body: &mut Body) {
    let mut affine = body.affine();
    for class in classes::of(body, &mut affine) {
        merge_class(body, &class);
    }
}

fn merge_class(body: &mut Body, class: &Class) {
    if let Some(load) = class.first_load()
        && class.is_certain(body, body.exits_above(load.origin))
    {
        body.access(load.origin).when = body.graph.truth(true);
    }
    let mut latest_store = None;
    let mut kept_loads = Vec::new();
    for origin in class.origins() {
        body.roles.first_of_class.insert(origin, class.accesses[0].origin);
        let access = *body.access(origin);
        if !access.is_store {
            forward(body, access, latest_store, &mut kept_loads);
            continue;
        }
        if let Some(earlier) = latest_store {
            merge_stores(body, earlier, access);
        }
        latest_store = Some(*body.access(origin));
    }
}

fn merge_stores(body: &mut Body, earlier: Access, later: Access) {
    let old = body.graph.reinterpret(earlier.value, body.graph.scalar(later.value));
    let either = body.graph.or(earlier.when, later.when);
    body.access(later.origin).value = body.graph.select(later.when, later.value, old);
    body.access(later.origin).when = body.logic.tidy(&mut body.graph, either);
    body.roles.absorb(earlier.origin, later.origin);
}

/// Takes a load's value from the store or a load above it, as far as they cover it.
fn forward(body: &mut Body, load: Access, store: Option<Access>, kept_loads: &mut Vec<Access>) {
    let scalar = body.graph.scalar(load.value);
    let mut above = store.iter().chain(kept_loads.iter());
    let covering = above.find(|access| body.logic.implies(&body.graph, load.when, access.when)).copied();
    let mut value = if let Some(covering) = covering {
        body.roles.set(load.origin, Role::Merged);
        body.graph.reinterpret(covering.value, scalar)
    } else {
        // Below a store, what memory held before it is a new value.
        let memory = if store.is_some() { body.graph.define_like(load.value) } else { load.value };
        body.access(load.origin).value = memory;
        kept_loads.push(Access { value: memory, ..load });
        memory
    };
    if let Some(store) = store
        && !body.logic.exclusive(&body.graph, store.when, load.when)
    {
        let stored = body.graph.reinterpret(store.value, scalar);
        value = body.graph.select(store.when, stored, value);
    }
    if value != load.value {
        body.replace(load.value, value);
    }
}
