//! Takes state out of memory, and leaves at most one store for each address of an iteration.
//!
//! `self->last`, `y[i - 1]`, `out[k - 1]` and `a[best]` all become carried values: in each case the
//! address that the next iteration reads is one whose contents this iteration knows.

use itertools::Itertools;

use super::body::{Body, Role, Sunk, Witness};
use crate::analysis::affine::Affine;
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::ir::form::{Access, Form, Origin};
use crate::ir::graph::{Substitution, Value};
use crate::ir::types::Scalar;
use crate::rewrite::prelude::Hoist;

/// Live accesses of one size to the same address, in source order.
struct Class {
    address: Poly,
    accesses: Vec<Access>,
}

impl Class {
    fn origins(&self) -> Vec<Origin> {
        self.accesses.iter().map(|access| access.origin).collect()
    }

    fn first(&self, is_store: bool) -> Option<Access> {
        self.accesses.iter().find(|access| access.is_store == is_store).copied()
    }
}

impl Body {
    fn classes(&mut self, affine: &mut Affine) -> Vec<Class> {
        let mut classes: Vec<Class> = Vec::new();
        for access in self.live_accesses() {
            let address = affine.of(&mut self.graph, access.address).poly;
            let size = |access: &Access| self.graph[access.value].ty.bytes();
            match classes.iter_mut().find(|class| class.address == address && size(&class.accesses[0]) == size(&access))
            {
                Some(class) => class.accesses.push(access),
                None => classes.push(Class { address, accesses: vec![access] }),
            }
        }
        classes
    }

    /// Whether every iteration that passes this many exits accesses the address.
    fn is_certain(&mut self, class: &Class, exits: usize) -> bool {
        let above = class.accesses.iter().filter(|access| self.exits_above(access.origin) <= exits);
        let conditions = above.map(|access| access.when).collect_vec();
        let covered = self.graph.any(conditions);
        class.accesses.iter().any(|access| access.readable) || self.logic.set(&self.graph, covered).is_everything()
    }

    /// What the polynomial of a class needs, to be the address of each of its accesses.
    fn needs_of(&mut self, affine: &mut Affine, class: &Class) -> Vec<Poly> {
        class.accesses.iter().flat_map(|access| affine.of(&mut self.graph, access.address).needs).collect()
    }

    /// `iteration` is the one in which the source accesses the address: the episode's first, or the one before it.
    fn load_in_prelude(&mut self, form: &Form, load: Access, needs: &[Poly], iteration: i128) -> Option<Value> {
        let needs = needs.iter().map(|need| need.substitute(self.lp.counter, &iteration.into())).collect_vec();
        let above = self.lp.accesses().take_while(|access| iteration < 0 || access.origin != load.origin);
        let stores_above = above.filter(|access| access.is_store).map(|store| store.origin).collect_vec();
        let load = Access { when: self.graph.truth(true), ..load };
        let hoist = Hoist { load, needs: &needs, versions: self.versioning.tests(), stores_above: &stores_above };
        let variance = Variance::new(&self.lp, self.fixed_leaves());
        self.prelude.hoist(&mut self.graph, &variance, &form.aliases, &hoist)
    }

    /// Keeps what lives at fixed addresses in registers. One such address may be needed to find the next.
    pub fn promote_fixed_cells(&mut self, form: &Form) {
        while self.graph.budget.spend(self.graph.size().into()).is_ok() {
            let mut affine = self.affine();
            let mut classes = self.classes(&mut affine);
            classes.retain(|class| affine.is_invariant(&self.graph, &class.address));
            let states = self.states(&mut affine).iter().map(|carried| carried.phi).collect_vec();
            if !classes.iter().any(|class| self.promote(form, &mut affine, class, &states)) {
                return;
            }
        }
    }

    fn promote(&mut self, form: &Form, affine: &mut Affine, class: &Class, states: &[Value]) -> bool {
        let (first, store) = (class.accesses[0], class.first(true));
        let address = class.address.materialize(&mut self.graph);
        let is_indirect = !self.prelude.steering(&self.graph, [address]).is_empty();
        let mut contents = self.graph.constant(self.graph[first.value].ty, 0);
        if let Some(load) = class.first(false) {
            let certain = self.is_certain(class, 0);
            let steered = self.graph.leaves([load.when]).iter().any(|leaf| states.contains(leaf));
            let worth_waiting = store.is_some() || steered || self.graph.pointers.contains(&load.value);
            if !certain && (is_indirect || !worth_waiting) {
                return false;
            }
            let needs = self.needs_of(affine, class);
            let Some(leaf) = self.load_in_prelude(form, Access { address, ..load }, &needs, 0) else { return false };
            contents = leaf;
            if !certain {
                self.witnesses.push(Witness { leaf, address, accesses: class.origins() });
            }
        }
        let top = if store.is_some() { self.graph.define_like(contents) } else { contents };
        let (mut now, mut written) = (top, self.graph.truth(false));
        for origin in class.origins() {
            let access = *self.access(origin);
            if access.is_store {
                let value = self.graph.reinterpret(access.value, self.graph.scalar(top));
                (now, written) = (self.graph.select(access.when, value, now), self.graph.or(written, access.when));
            } else {
                let value = self.graph.reinterpret(now, self.graph.scalar(access.value));
                self.replace(access.value, value);
            }
            self.roles.insert(origin, Role::Remembered(class.origins()));
        }
        if let Some(store) = store {
            let written = self.logic.tidy(&mut self.graph, written);
            let twin = class.first(false).is_none().then(|| self.twin(now, written)).flatten();
            if twin.is_none() {
                self.carry(top, contents, now, store.origin);
            }
            let (dirty, clean) = (self.graph.define(Scalar::Bool), self.graph.truth(false));
            let next = self.graph.or(dirty, written);
            self.carry(dirty, clean, next, store.origin);
            self.sunk.push(Sunk { address, value: twin.unwrap_or(top), written: dirty, origin: store.origin });
        }
        true
    }

    /// A carried value that changes exactly when `value` is stored, and to that value.
    fn twin(&mut self, value: Value, written: Value) -> Option<Value> {
        let (graph, logic) = (&mut self.graph, &mut self.logic);
        let (stored, unwritten) = (logic.assuming(graph, value, written), graph.not(written));
        let found = self.lp.carried.iter().find(|carried| {
            logic.assuming(graph, carried.next, written) == stored
                && (graph.is_true(written) || logic.assuming(graph, carried.next, unwritten) == carried.phi)
        });
        found.map(|carried| carried.phi)
    }

    /// Afterwards a load gives what memory held at the top of the iteration, so all loads can go before all stores.
    pub fn merge_accesses(&mut self) {
        let mut affine = self.affine();
        for class in self.classes(&mut affine) {
            if let Some(load) = class.first(false)
                && self.is_certain(&class, self.exits_above(load.origin))
            {
                self.access(load.origin).when = self.graph.truth(true);
            }
            let (mut store, mut loads): (Option<Access>, Vec<Access>) = (None, vec![]);
            for origin in class.origins() {
                self.first_of_class.insert(origin, class.accesses[0].origin);
                let access = *self.access(origin);
                if !access.is_store {
                    self.forward(access, store, &mut loads);
                    continue;
                }
                if let Some(earlier) = store {
                    let old = self.graph.reinterpret(earlier.value, self.graph.scalar(access.value));
                    let either = self.graph.or(earlier.when, access.when);
                    self.access(origin).value = self.graph.select(access.when, access.value, old);
                    self.access(origin).when = self.logic.tidy(&mut self.graph, either);
                    self.absorb(earlier.origin, origin);
                }
                store = Some(*self.access(origin));
            }
        }
    }

    fn forward(&mut self, load: Access, store: Option<Access>, loads: &mut Vec<Access>) {
        let scalar = self.graph.scalar(load.value);
        let mut covers = |access: &&Access| self.logic.implies(&self.graph, load.when, access.when);
        let source = store.iter().find(&mut covers).or_else(|| loads.iter().find(covers)).copied();
        let mut value = match source {
            Some(source) => {
                self.roles.insert(load.origin, Role::Merged);
                self.graph.reinterpret(source.value, scalar)
            }
            None => {
                let memory = if store.is_some() { self.graph.define_like(load.value) } else { load.value };
                self.access(load.origin).value = memory;
                loads.push(Access { value: memory, ..load });
                memory
            }
        };
        if let Some(store) = store.filter(|store| !self.logic.exclusive(&self.graph, store.when, load.when)) {
            let stored = self.graph.reinterpret(store.value, scalar);
            value = self.graph.select(store.when, stored, value);
        }
        if value != load.value {
            self.replace(load.value, value);
        }
    }

    /// Turns loads of what the previous iteration had at hand into carried values.
    pub fn remember_previous(&mut self, form: &Form) {
        while self.graph.budget.spend(self.graph.size().into()).is_ok() {
            let mut affine = self.affine();
            let classes = self.classes(&mut affine);
            let states = self.states(&mut affine);
            let mut inits = states.iter().map(|carried| (carried.phi, carried.init)).collect::<Substitution>();
            let entered = self.lp.carried.iter().zip(&self.entries).filter(|pair| self.resumed.contains(&pair.0.phi));
            inits.extend(entered.map(|(carried, &entry)| (carried.phi, entry)));
            let mut advance =
                self.lp.carried.iter().map(|carried| (carried.phi, carried.next)).collect::<Substitution>();
            let loaded = self.lp.accesses().filter(|access| !access.is_store).map(|access| access.value).collect_vec();
            let mut remember = |class: &Class| {
                let &[load] = &class.accesses[..] else { return None };
                if load.is_store || self.graph.leaves([load.address]).iter().any(|leaf| loaded.contains(leaf)) {
                    return None;
                }
                let next_address = self.graph.substitute(load.address, &mut advance);
                let (phi, always) = (self.graph.define_like(load.value), self.graph.truth(true));
                let mut search = Search {
                    class,
                    classes: &classes,
                    phi,
                    partners: vec![],
                    relied: vec![],
                    needs: vec![],
                    stays: false,
                };
                let next = search.contents(self, &mut affine, next_address, always, 3)?;
                let certain = self.is_certain(class, 0);
                let is_plain = affine.is_affine(&self.graph, &class.address) && search.partners.is_empty();
                if is_plain || !certain && search.stays {
                    return None;
                }
                let address = self.graph.substitute(load.address, &mut inits);
                let early = Access { address, ..load };
                let init = match certain {
                    true => self.load_in_prelude(form, early, &[], 0)?,
                    false => self.load_in_prelude(form, early, &search.needs, -1)?,
                };
                self.from_previous.extend((!certain).then_some(init));
                self.relied.extend(search.relied);
                self.roles.insert(load.origin, Role::Remembered(search.partners));
                self.carry(phi, init, next, load.origin);
                self.replace(load.value, phi);
                Some(())
            };
            if !classes.iter().any(|class| remember(class).is_some()) {
                return;
            }
        }
    }
}

/// Looks for what an iteration leaves at the address that `class` will have in the next.
struct Search<'a> {
    class: &'a Class,
    classes: &'a [Class],
    phi: Value,
    partners: Vec<Origin>,
    relied: Vec<Value>,
    needs: Vec<Poly>,
    stays: bool,
}

impl Search<'_> {
    fn contents(
        &mut self,
        body: &mut Body,
        affine: &mut Affine,
        address: Value,
        context: Value,
        depth: u32,
    ) -> Option<Value> {
        let poly = affine.of(&mut body.graph, address).poly;
        let scalar = body.graph.scalar(self.phi);
        if poly == self.class.address {
            self.stays = true;
            return Some(self.phi);
        }
        let is_match =
            |class: &&Class| class.address == poly && body.graph[class.accesses[0].value].ty.bytes() == scalar.bytes();
        if let Some(class) = self.classes.iter().find(is_match) {
            let (load, store) = (class.first(false), class.first(true));
            let known = body.graph.any(load.iter().chain(&store).map(|access| access.when));
            let is_beside =
                (&poly - &self.class.address).as_constant().is_some_and(|gap| gap.abs() >= scalar.bytes().into());
            if !body.logic.implies(&body.graph, context, known) || store.is_some() && !is_beside {
                return None;
            }
            self.relied.push(address);
            self.needs.extend(affine.of(&mut body.graph, address).needs);
            self.needs.extend(body.needs_of(affine, class));
            let stores = body.lp.accesses().filter(|access| access.is_store).copied().collect_vec();
            let same = stores.iter().filter(|other| {
                store.is_some()
                    && affine.of(&mut body.graph, other.address).poly == poly
                    && body.graph[other.value].ty.bytes() == scalar.bytes()
            });
            self.partners.extend(same.map(|other| other.origin));
            let [old, new] =
                [load.or(store)?, store.or(load)?].map(|access| body.graph.reinterpret(access.value, scalar));
            return Some(body.graph.select(store.or(load)?.when, new, old));
        }
        let steering = body.graph.cone([address]).into_iter().rev().find_map(|value| body.graph.as_select(value));
        let (condition, ..) = steering.filter(|_| depth > 0)?;
        let (yes, no) = body.graph.cofactors(address, condition);
        let (when, unless) = (body.graph.and(context, condition), body.graph.and_not(context, condition));
        let (yes, no) =
            (self.contents(body, affine, yes, when, depth - 1)?, self.contents(body, affine, no, unless, depth - 1)?);
        Some(body.graph.select(condition, yes, no))
    }
}
