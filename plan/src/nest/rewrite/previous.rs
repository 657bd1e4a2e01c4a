//! Carries the element that an iteration stores to the next iteration, which would load it.
//!
//! ```c
//! for (j = 1; j < m; j++)              t = y[0];
//!     y[j] = f(y[j - 1]);       =>     for (j = 1; j < m; j++) y[j] = t = f(t);
//! ```

use crate::analysis::poly::Poly;
use crate::ir::form::Carried;
use crate::nest::context::Nest;
use crate::nest::legal::meetings::{Meetings, are_related, between};
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

pub fn carry_previous_elements(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::exhaust(nest, tree, carry_previous_element)
}

fn carry_previous_element(nest: &mut Nest, tree: &Tree, lp: &Loop, position: usize) -> Option<Tree> {
    let load = lp.body[position].as_access().filter(|access| !access.is_store)?;
    let is_moving = load.address.has(lp.counter) && tree.is_strided_in(nest, lp, &load.address);
    if !lp.is_innermost()
        || !is_moving
        || !nest.graph.is_true(load.when)
        || !lp.may_hand_out(&nest.graph, load.address.atoms())
    {
        return None;
    }
    let store = feeding_store(nest, tree, lp, position)?;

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

/// The store that always writes just what the next iteration loads, if no other store comes between the two.
///
/// It has to stand below the load. One above it could run in lanes as it is.
fn feeding_store<'a>(nest: &mut Nest, tree: &Tree, lp: &'a Loop, position: usize) -> Option<&'a Access> {
    let load = lp.body[position].as_access()?;
    let next_address = load.address.substitute(lp.counter, &(&Poly::from(lp.counter) + 1));
    let feeds = |access: &Access| access.is_store && access.family == load.family && access.address == next_address;
    let store_position = lp.body.iter().rposition(|statement| statement.as_access().is_some_and(feeds))?;
    let store = lp.body[store_position].as_access()?;
    if store_position < position || store.scalar != load.scalar || !nest.graph.is_true(store.when) {
        return None;
    }

    let mut accesses = tree.root.nested_accesses();
    accesses.retain(|nested| nested.depth_of(lp.counter).is_some());
    let nested_load = accesses.iter().find(|nested| std::ptr::eq(nested.access, load))?;
    let depth = nested_load.loops.len() - 1;
    for other in accesses.iter().filter(|other| other.access.is_store) {
        let iterations_before_load = match other.positions[depth] {
            above if above < position => 0,
            below if below > store_position => 1,
            _ => continue,
        };
        let comes_between = between(&nest.distance(lp.counter), iterations_before_load, iterations_before_load);
        if are_related(nest, other, nested_load)
            && Meetings::of(nest, tree, other, nested_load, depth).include(&comes_between)
        {
            return None;
        }
    }
    Some(store)
}
