//! Brings a nest into counted form, under assumptions that guards will check: inner loops are
//! entered, indexes do not wrap, bounds checks pass, and run-time increments are one element.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::tree::{Counted, EarlyLoad, Facts, Step, Touch};
use crate::analysis::affine::Affine;
use crate::analysis::alias::{Movement, Overlap};
use crate::analysis::guards::Guards;
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::ir::form::{Access, Exit, ExitKind, Form, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Op};
use crate::lower::loads::Site;
use crate::refusal::Refusal;

struct Counting {
    graph: Graph,
    root: Loop,
    affine: Affine,
    guards: Guards,
    /// Assumed once every loop's bounds are known.
    needs: Vec<Poly>,
    prelude: Vec<Access>,
    versioned: Vec<Value>,
}

pub fn count(form: &Form) -> Result<(Facts, Counted), Refusal> {
    let (root, guards) = (form.root.clone(), Guards::new(form.root.definitions()));
    let (graph, affine) = (form.graph.clone(), Affine::new(&root));
    let mut nest = Counting { graph, root, affine, guards, needs: vec![], prelude: vec![], versioned: vec![] };
    while nest.hoist_symbol(form).is_some() {
        nest.graph.budget.spend(nest.graph.size().into())?;
    }
    nest.assume_entered()?;
    while nest.assume_unit_stride().is_some() {
        nest.graph.budget.spend(nest.graph.size().into())?;
    }

    nest.guards.counters.clear();
    let closed_forms = nest.affine.closed_forms(&mut nest.graph, &mut nest.needs);
    let mut optimistic = Affine::new(&nest.root);
    optimistic.optimistic = true;
    let root = nest.counted(&nest.root.clone(), &closed_forms, &mut optimistic)?;
    let loads = nest.prelude.clone();
    let prelude = loads.iter().map(|load| EarlyLoad { touch: nest.touch(load), address: load.address }).collect();
    // The code after the nest gets each closed form one iteration past the last.
    for carried in nest.root.carried.iter().filter(|carried| closed_forms.contains_key(&carried.phi)) {
        nest.needs.extend(nest.affine.of(&mut nest.graph, carried.next).needs);
    }
    nest.guards.assume_all(&nest.graph, &nest.needs)?;
    Ok((
        Facts {
            graph: nest.graph,
            guards: nest.guards,
            closed_forms,
            prelude,
            symbols: loads.iter().map(|load| load.value).collect(),
            versioned: nest.versioned,
            twins: <_>::default(),
        },
        root,
    ))
}

/// Every access above the first bounds check, in source order, with the condition under which its loop is reached.
fn unchecked(graph: &mut Graph, lp: &Loop, context: Value, found: &mut Vec<(Access, Value)>) -> bool {
    let context = graph.and(context, lp.guard);
    lp.body.iter().all(|item| match item {
        Item::Access(access) => {
            found.push((*access, context));
            true
        }
        Item::Loop(inner) => unchecked(graph, inner, context, found),
        Item::Exit(exit) => exit.kind == ExitKind::Latch,
        Item::Call(_) => true,
    })
}

fn remove_load(lp: &mut Loop, load: Value) {
    lp.body.retain(|item| !matches!(item, Item::Access(access) if !access.is_store && access.value == load));
    lp.body.iter_mut().for_each(|item| {
        if let Item::Loop(inner) = item {
            remove_load(inner, load)
        }
    });
}

impl Counting {
    fn substitute(&mut self, mut map: Substitution) {
        self.root.substitute(&mut self.graph, &mut map);
        self.affine = Affine::new(&self.root);
    }

    /// Moves a load of a pointer or a bound, such as `this->columns`, out of the nest.
    fn hoist_symbol(&mut self, form: &Form) -> Option<()> {
        let loops = self.root.loops();
        let steering = loops
            .iter()
            .flat_map(|lp| lp.accesses().map(|a| a.address).chain(lp.exits().map(|exit| exit.when)).chain([lp.guard]));
        let (steering, always, mut accesses) = (self.graph.leaves(steering), self.graph.truth(true), Vec::new());
        unchecked(&mut self.graph, &self.root, always, &mut accesses);
        let (_, &(load, context)) = accesses.iter().enumerate().find(|&(at, &(load, context))| {
            let operands = [load.address, load.when, context];
            // A stale pointer or condition could lead the load to memory that the source never reads.
            let sources = self.graph.leaves(operands);
            let mut sources = self.prelude.iter().filter(|earlier| sources.contains(&earlier.value));
            let is_stale = sources.any(|source| {
                let mut stores = accesses[..at].iter().filter(|(above, _)| above.is_store);
                stores.any(|(store, _)| {
                    form.aliases.overlap(source.origin, store.origin, Movement::LoadAboveStore) == Overlap::Possible
                })
            });
            !load.is_store
                && !is_stale
                && steering.contains(&load.value)
                && operands.iter().all(|&operand| !self.affine.varies(&self.graph, operand))
        })?;
        let when = self.graph.and(context, load.when);
        let is_same = |earlier: &&Access| {
            (earlier.address, self.graph[earlier.value].ty) == (load.address, self.graph[load.value].ty)
                && Logic::default().implies(&self.graph, when, earlier.when)
        };
        let known = self.prelude.iter().find(is_same).map(|earlier| earlier.value);
        let value = known.unwrap_or_else(|| self.graph.define_like(load.value));
        self.prelude.push(Access { value, when, ..load });
        remove_load(&mut self.root, load.value);
        self.substitute(Substitution::from_iter([(load.value, value)]));
        Some(())
    }

    /// The last value of a loop's counter.
    fn last_iteration(&mut self, lp: &Loop) -> Result<Poly, Refusal> {
        let latch = lp.exits().last().ok_or(Refusal::NotCandidate)?;
        let last =
            self.affine.first_exit(&mut self.graph, latch.when, lp.counter).filter(|_| latch.kind == ExitKind::Latch);
        let last = last.ok_or(Refusal::Uncounted(latch.origin))?;
        self.needs.extend(last.needs);
        self.guards.counters.push((lp.counter, last.poly.clone()));
        Ok(last.poly)
    }

    /// Assumes that loops with fixed bounds run, and folds the conditions that this decides.
    fn assume_entered(&mut self) -> Result<(), Refusal> {
        let root = self.root.clone();
        for lp in root.loops() {
            if let Ok(last) = self.last_iteration(lp)
                && self.affine.is_invariant(&self.graph, &last)
            {
                self.guards.assume(&self.graph, &last)?;
            }
        }
        let mut decided = Substitution::default();
        for test in self.graph.cone(root.loops().iter().map(|lp| lp.guard)) {
            let Some(claim) = matches!(self.graph[test].op, Op::Compare(_))
                .then(|| self.affine.claim(&mut self.graph, test))
                .flatten()
            else {
                continue;
            };
            let proves = |poly: Poly| {
                let mut probe = self.guards.clone();
                probe.least(&self.graph, &poly).is_some_and(|least| {
                    probe.assumptions() == self.guards.assumptions() && probe.proves(&self.graph, &least)
                })
            };
            let (outcome, mut linear, limit) = match claim {
                Claim::NotNegative(linear) if proves(linear.poly.clone()) => (true, linear, None),
                Claim::NotNegative(linear) if proves(&-&linear.poly - 1) => (false, linear, None),
                Claim::Zero(linear, bits) if proves(&linear.poly - 1) || proves(&-&linear.poly - 1) => {
                    (false, linear, Some(bits))
                }
                _ => continue,
            };
            linear.needs.extend(limit.into_iter().flat_map(|bits| within(&linear.poly, bits)));
            self.needs.append(&mut linear.needs);
            decided.insert(test, self.graph.truth(outcome));
        }
        self.substitute(decided);
        Ok(())
    }

    /// Versions the nest on an increment of one, for an access that could otherwise never be a vector.
    fn assume_unit_stride(&mut self) -> Option<()> {
        let root = self.root.clone();
        let innermost = root.loops().into_iter().filter(|lp| lp.loops().len() == 1);
        let (symbol, unit) =
            innermost.flat_map(|lp| lp.accesses().map(move |access| (lp, access))).find_map(|(lp, access)| {
                let address = self.affine.of(&mut self.graph, access.address).poly;
                let strides = self
                    .guards
                    .counters
                    .iter()
                    .map(|c| address.coefficient(c.0))
                    .filter(|stride| !stride.is_zero())
                    .collect_vec();
                let (atoms, factor) = address.coefficient(lp.counter).terms().exactly_one().ok()?;
                let symbol = atoms.into_iter().exactly_one().ok()?;
                let is_increment = strides.iter().all(|stride| stride.degree() > 0)
                    && self.guards.counters.iter().all(|c| !c.1.has(symbol));
                let unit = (i128::from(self.graph[access.value].ty.bytes()) / factor.abs()).max(1) as i64;
                (is_increment && (access.is_store || strides.len() > 1)).then_some((symbol, unit))
            })?;
        self.versioned.push(self.graph.equals(symbol, unit));
        let unit = self.graph.constant_like(symbol, unit);
        self.substitute(Substitution::from_iter([(symbol, unit)]));
        Some(())
    }

    fn touch(&mut self, access: &Access) -> Touch {
        let address = self.affine.of(&mut self.graph, access.address);
        self.needs.extend(address.needs);
        let site = Site {
            address: address.poly,
            scalar: self.graph.scalar(access.value),
            when: access.when,
            origin: access.origin,
        };
        Touch { is_store: access.is_store, site, value: access.value, family: 0 }
    }

    fn counted(
        &mut self,
        lp: &Loop,
        closed_forms: &FxHashMap<Value, Poly>,
        optimistic: &mut Affine,
    ) -> Result<Counted, Refusal> {
        let last = self.last_iteration(lp)?;
        let (trips, mut others, mut may_be_empty) = (&last + 1, Vec::new(), false);
        for part in self.graph.parts(lp.guard, Binary::And) {
            match self.affine.claim(&mut self.graph, part).filter(|_| !self.affine.is_invariant(&self.graph, &last)) {
                Some(Claim::NotNegative(claim)) if claim.poly == last => self.needs.extend(claim.needs),
                Some(Claim::NotZero(claim, bits)) if claim.poly == trips || claim.poly == -&trips => {
                    self.needs.extend(claim.needs.into_iter().chain(within(&trips, bits)).chain([trips.clone()]));
                }
                _ => {
                    others.push(part);
                    continue;
                }
            }
            may_be_empty = true;
        }
        // The bound keeps the count from overflowing, also where it may be negative.
        self.needs.extend(if may_be_empty { within(&last, 62) } else { [last, Poly::default()] });
        let mut body = Vec::new();
        for item in &lp.body {
            match item {
                Item::Access(access) => body.push(Step::Touch(self.touch(access))),
                Item::Call(call) => body.push(Step::Call(call.clone())),
                Item::Loop(inner) => body.push(Step::Loop(self.counted(inner, closed_forms, optimistic)?)),
                Item::Exit(exit) if exit.kind == ExitKind::Latch => {}
                Item::Exit(exit) => self.assume_passed(exit, optimistic).ok_or(Refusal::Uncounted(exit.origin))?,
            }
        }
        Ok(Counted {
            counter: lp.counter,
            trips,
            guard: self.graph.all(others),
            may_be_empty,
            is_masked: false,
            entered: lp.guard,
            carried: lp.carried.iter().filter(|carried| !closed_forms.contains_key(&carried.phi)).copied().collect(),
            results: lp.results.iter().filter(|result| !closed_forms.contains_key(&result.0)).copied().collect(),
            body,
            hints: lp.hints,
            bulk: lp.bulk,
        })
    }

    /// Assumes that a bounds check never fails.
    fn assume_passed(&mut self, exit: &Exit, affine: &mut Affine) -> Option<()> {
        for way_out in
            self.graph.parts(exit.when, Binary::Or).into_iter().filter(|&part| !self.graph.is_false(part)).collect_vec()
        {
            let tests = self.graph.parts(way_out, Binary::And);
            let needs = tests.into_iter().rev().filter(|_| exit.kind == ExitKind::Fatal).find_map(|test| {
                let passes = self.graph.not(test);
                match affine.claim(&mut self.graph, passes)? {
                    Claim::NotNegative(claim) => Some([claim.needs, vec![claim.poly]].concat()),
                    Claim::Zero(..) => None,
                    Claim::NotZero(claim, bits) => {
                        // An index that runs towards its limit stays below it.
                        let counted = self
                            .guards
                            .counters
                            .iter()
                            .rev()
                            .map(|c| claim.poly.coefficient(c.0))
                            .find(|stride| !stride.is_zero());
                        let falls = counted
                            .map_or(claim.poly.terms().last()?.1 > 0, |stride| stride.terms().all(|term| term.1 < 0));
                        let room = &claim.poly * if falls { 1 } else { -1 };
                        Some([claim.needs, vec![&room - 1], within(&room, bits).into()].concat())
                    }
                }
            });
            self.needs.extend(needs?);
        }
        Some(())
    }
}

/// The needs under which a polynomial is zero modulo `2^bits` only if it is zero.
fn within(poly: &Poly, bits: u32) -> [Poly; 2] {
    let most = (1i128 << bits.min(63)) - 1;
    [poly + most, &-poly + most]
}
