//! Carries the element that an iteration stores to the next iteration, which would load it.
//!
//! ```c
//! for (j = 1; j < m; j++)              t = y[0];
//!     y[j] = f(y[j - 1]);       =>     for (j = 1; j < m; j++) y[j] = t = f(t);
//! ```

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::form::Carried;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

pub fn carry_previous_elements(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::exhaust(nest, tree, carry_previous_element)
}

fn carry_previous_element(nest: &mut Nest, tree: &Tree, lp: &Loop, position: usize) -> Option<Tree> {
    let load = lp.body[position].as_access().filter(|access| !access.is_store)?;
    let is_moving = load.address.has(lp.counter) && tree.is_strided_in(nest, lp, &load.address);
    if !lp.is_innermost() || !is_moving || !nest.graph.is_true(load.when) {
        return None;
    }
    let store = feeding_store(nest, lp, load, position)?;

    let init = nest.graph.define_like(load.value);
    let address = load.address.substitute(lp.counter, &Poly::default());
    let first_load = Access { value: init, address, when: lp.entered, ..load.clone() };
    let mut carrying = lp.clone();
    carrying.body.remove(position);
    carrying.carried.push(Carried { phi: load.value, init, next: store.value, origin: load.origin });

    let mut parts = tree.parts();
    parts.replace(lp.counter, vec![Statement::Access(first_load)], carrying, vec![]);
    Some(Tree::new(nest, parts))
}

/// The loop's only store to the load's array, if it always writes just what the next iteration loads.
///
/// It has to stand below the load. Otherwise, with a short stride, it could reach the load of its own iteration.
fn feeding_store<'a>(nest: &Nest, lp: &'a Loop, load: &Access, position: usize) -> Option<&'a Access> {
    let is_store_to_array = |access: &&Access| access.is_store && access.family == load.family;
    let store = lp.accesses().filter(is_store_to_array).exactly_one().ok()?;
    let is_below = lp.body[position..].iter().filter_map(Statement::as_access).any(|access| is_store_to_array(&access));
    let next_address = load.address.substitute(lp.counter, &(&Poly::from(lp.counter) + 1));
    let feeds = store.address == next_address && store.scalar == load.scalar && nest.graph.is_true(store.when);
    (is_below && feeds).then_some(store)
}
