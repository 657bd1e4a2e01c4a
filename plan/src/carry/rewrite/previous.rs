//! Turns loads of what the previous iteration had at hand into carried values.
//!
//! In `y[i] = max(y[i - 1], x[i])`, the address that the next iteration reads is one whose contents this iteration
//! knows. The same goes for `out[k - 1]` in a compaction, and for `a[best]` in a search for the greatest element.

use super::classes::{self, Class};
use crate::analysis::affine::Affine;
use crate::analysis::alias::Aliases;
use crate::analysis::poly::Poly;
use crate::carry::body::{Body, Role};
use crate::carry::early::{self, Reason};
use crate::ir::form::{Access, Carried, Origin};
use crate::ir::graph::{Substitution, Value};

/// How many nested choices of the next address are followed.
const MOST_CHOICES: u32 = 3;

pub fn carry(body: &mut Body, aliases: &Aliases) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let classes = classes::of(body, &mut affine);
        let states = body.states(&mut affine);
        classes.iter().any(|class| carry_load(body, aliases, &mut affine, class, &classes, &states).is_some())
    });
}

fn carry_load(
    body: &mut Body,
    aliases: &Aliases,
    affine: &mut Affine,
    class: &Class,
    classes: &[Class],
    states: &[Carried],
) -> Option<()> {
    let &[load] = &class.accesses[..] else { return None };
    let address_leaves = body.graph.leaves([load.address]);
    let is_data = |&leaf: &Value| body.loads().any(|other| other.value == leaf) || body.call_of(leaf).is_some();
    if load.is_store || address_leaves.iter().any(is_data) {
        return None;
    }

    let mut advance: Substitution = body.lp.carried.iter().map(|carried| (carried.phi, carried.next)).collect();
    let next_address = body.graph.substitute(load.address, &mut advance);
    let phi = body.graph.define_like(load.value);
    let always = body.graph.truth(true);
    let mut search = Search { body, affine, class, classes, phi, found: Findings::default() };
    let next = search.contents(next_address, always, MOST_CHOICES)?;
    let found = search.found;

    let is_certain = class.is_certain(body, 0);
    // `x[i - 1]` beside `x[i]` is cheaper to load again.
    let is_plain = affine.is_affine(&body.graph, &class.address) && found.stores.is_empty();
    if is_plain || !is_certain && found.may_stay {
        return None;
    }
    // Where the source skips a load, its own address may have wrapped. Other accesses vouch only for the polynomial.
    let is_always_made = body.source.accesses().any(|made| made.origin == load.origin && body.graph.is_true(made.when));
    let address = if is_always_made && is_certain {
        load.address
    } else {
        class.address.substitute(body.lp.counter, &Poly::default()).materialize(&mut body.graph)
    };
    let first = Access { address: in_first_iteration(body, states, address), ..load };
    let own = class.with_merged(body, affine);
    let init = if is_certain {
        let needs = if is_always_made { &[] } else { &own.needs[..] };
        early::load(body, aliases, first, needs, Reason::FirstIteration(own.origins()))?
    } else {
        let accesses = [own.origins(), found.accesses].concat();
        early::load(body, aliases, first, &found.needs, Reason::PreviousIteration(accesses))?
    };

    body.assumptions.addresses.extend(found.addresses);
    body.roles.set(load.origin, Role::Promoted(found.stores));
    body.lp.carried.push(Carried { phi, init, next, origin: load.origin });
    body.replace(load.value, phi);
    Some(())
}

/// Inductions are taken as they were handed over, since no guard has covered their closed forms yet.
fn in_first_iteration(body: &mut Body, states: &[Carried], value: Value) -> Value {
    let mut first: Substitution = states.iter().map(|state| (state.phi, state.init)).collect();
    for (carried, handed_over) in body.lp.carried.iter().zip(&body.entry.values) {
        first.entry(carried.phi).or_insert(handed_over.leaf);
    }
    body.graph.substitute(value, &mut first)
}

#[derive(Default)]
struct Findings {
    /// The accesses to the next addresses.
    accesses: Vec<Origin>,
    /// The stores whose values are carried.
    stores: Vec<Origin>,
    /// The next addresses that have been matched by their polynomials, and what those matches need.
    addresses: Vec<Value>,
    needs: Vec<Poly>,
    /// The next iteration may read the same address again.
    may_stay: bool,
}

/// Looks for what an iteration leaves at the address that `class` will have in the next.
struct Search<'a> {
    body: &'a mut Body,
    affine: &'a mut Affine,
    class: &'a Class,
    classes: &'a [Class],
    phi: Value,
    found: Findings,
}

impl Search<'_> {
    /// The contents of `address` at the end of an iteration in which `context` holds.
    fn contents(&mut self, address: Value, context: Value, choices_left: u32) -> Option<Value> {
        let linear = self.affine.of(&mut self.body.graph, address);
        if linear.poly == self.class.address {
            self.found.may_stay = true;
            self.found.addresses.push(address);
            return Some(self.phi);
        }
        let is_match = |other: &&Class| other.address == linear.poly && other.size == self.class.size;
        if let Some(other) = self.classes.iter().find(is_match) {
            self.found.addresses.push(address);
            let all = other.with_merged(self.body, self.affine);
            self.found.accesses.extend(all.origins());
            self.found.needs.extend(linear.needs.into_iter().chain(all.needs));
            return self.contents_of_class(other, context);
        }

        let graph = &mut self.body.graph;
        let choices_left = choices_left.checked_sub(1)?;
        let (condition, ..) = graph.cone([address]).into_iter().rev().find_map(|value| graph.as_select(value))?;
        let (yes, no) = graph.cofactors(address, condition);
        let when = graph.and(context, condition);
        let unless = graph.and_not(context, condition);
        let yes = self.contents(yes, when, choices_left)?;
        let no = self.contents(no, unless, choices_left)?;
        Some(self.body.graph.select(condition, yes, no))
    }

    fn contents_of_class(&mut self, other: &Class, context: Value) -> Option<Value> {
        let load = other.first_load();
        let store = other.first_store();
        let is_accessed = self.body.graph.any(load.iter().chain(&store).map(|access| access.when));
        if !self.body.logic.implies(&self.body.graph, context, is_accessed) {
            return None;
        }
        if let Some(store) = store {
            // The store must not change part of what its own iteration loads.
            let gap = (&other.address - &self.class.address).as_constant()?;
            if gap.abs() < self.class.size.into() {
                return None;
            }
            self.found.stores.extend(self.body.roles.stands_for(store.origin));
        }

        let graph = &mut self.body.graph;
        let first = load.or(store)?;
        let last = store.or(load)?;
        let old = graph.reinterpret(first.value, graph.scalar(self.phi));
        let new = graph.reinterpret(last.value, graph.scalar(self.phi));
        Some(graph.select(last.when, new, old))
    }
}
