//! Turns the first obstacle that planning met into the one that the user can act on. No decision rests on this.
//!
//! ```c
//! for (i = 0; i < n; i++)
//!   if (x[i] > 0) image->bytes[i * image->stride] = last = x[i];
//! ```
//!
//! Planning finds only that the store's address is not linear in `i`. The cause is that `stride` is read again after
//! each store. Before a remark suggests a local variable, `restrict` or `force`, the loop is planned as if the user had
//! followed that advice. If something else is then in the way, the remark names that.

use itertools::Itertools;
use lanejam_formats::Options;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::alias::Evidence;
use crate::ir::form::{Access, Carried, ExitKind, Form, Item, Loop};
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::Op;
use crate::{Plan, Planner, Refusal};

impl Planner<'_> {
    /// This may take as long as planning did.
    pub fn diagnose(&self, form: &Form, refusal: Refusal) -> Refusal {
        let sources = Sources::of(form);
        let may_be_from_rereading = matches!(
            refusal,
            Refusal::Scatter(_)
                | Refusal::UnboundedLoad(_)
                | Refusal::Uncounted(_)
                | Refusal::ReadAhead(_)
                | Refusal::LikelyShort
        );
        if may_be_from_rereading && let Some(load) = sources.steering_rereads().first() {
            return match self.obstacle(&sources.with_local_variables(), self.options) {
                None | Some(Refusal::NotCandidate) => Refusal::Reread(load.origin),
                Some(Refusal::NoGain(_) | Refusal::LikelyShort) => self.diagnose_as_it_is(&sources, refusal),
                Some(obstacle) => obstacle,
            };
        }
        self.diagnose_as_it_is(&sources, refusal)
    }

    fn diagnose_as_it_is(&self, sources: &Sources, refusal: Refusal) -> Refusal {
        match refusal {
            Refusal::NoGain(_) | Refusal::LikelyShort if !self.options.force => {
                let forced = Options { force: true, ..self.options.clone() };
                self.obstacle(sources.form, &forced).unwrap_or(refusal)
            }
            Refusal::Scatter(at) | Refusal::UnboundedLoad(at) => {
                let access = sources.accesses.iter().find(|access| access.origin == at);
                access.map_or(refusal, |access| self.why_unbounded(sources, access))
            }
            _ => refusal,
        }
    }

    /// Why the bytes that an access touches cannot be told on entry.
    fn why_unbounded(&self, sources: &Sources, access: &Access) -> Refusal {
        // A single loop may leave early, but a nest needs to know how far its loops go.
        let loops = sources.form.root.loops();
        let exits = loops.iter().filter(|_| loops.len() > 1).flat_map(|lp| lp.exits());
        let open_exit = exits.filter(|exit| exit.kind != ExitKind::Fatal).find(|exit| sources.is_from_data(exit.when));
        match (sources.is_from_data(access.address), open_exit) {
            (false, None) => Refusal::IrregularAddress(access.origin),
            _ if self.retry(&sources.with_restrict(), self.options).is_ok() => Refusal::MayOverlap(access.origin),
            (false, Some(exit)) => Refusal::Uncounted(exit.origin),
            (true, _) if access.is_store => Refusal::Scatter(access.origin),
            (true, _) => Refusal::UnboundedLoad(access.origin),
        }
    }

    fn retry(&self, form: &Form, options: &Options) -> Result<Plan, Refusal> {
        Planner::new(self.target, options, false).plan(form)
    }

    fn obstacle(&self, form: &Form, options: &Options) -> Option<Refusal> {
        let refusal = self.retry(form, options).err()?;
        Some(Planner::new(self.target, options, false).diagnose(form, refusal))
    }
}

/// Where the values of a form come from.
struct Sources<'a> {
    form: &'a Form,
    accesses: Vec<&'a Access>,
    loads: FxHashMap<Value, &'a Access>,
    /// What each carried value, result of a loop and result of a call is computed from.
    operands: FxHashMap<Value, Vec<Value>>,
}

impl<'a> Sources<'a> {
    fn of(form: &'a Form) -> Self {
        let loops = form.root.loops();
        let accesses: Vec<_> = loops.iter().flat_map(|lp| lp.accesses()).collect();
        let loads = accesses.iter().filter(|access| !access.is_store).map(|&load| (load.value, load)).collect();
        let mut operands = FxHashMap::default();
        for lp in loops {
            operands.extend(lp.carried.iter().map(|carried| (carried.phi, vec![carried.init, carried.next])));
            operands.extend(lp.results.iter().map(|&(result, last)| (result, vec![last])));
            operands.extend(lp.calls().filter_map(|call| Some((call.result?, call.args.clone()))));
        }
        Self { form, accesses, loads, operands }
    }

    /// The leaves from which a value is computed, in this iteration or earlier ones.
    fn leaves(&self, value: Value) -> Vec<Value> {
        let mut leaves = Vec::new();
        let mut seen = FxHashSet::default();
        let mut waiting = self.form.graph.leaves([value]);
        while let Some(leaf) = waiting.pop() {
            if seen.insert(leaf) {
                leaves.push(leaf);
                waiting.extend(self.form.graph.leaves(self.operands.get(&leaf).into_iter().flatten().copied()));
            }
        }
        leaves
    }

    fn loads_behind(&self, value: Value) -> Vec<&'a Access> {
        self.leaves(value).iter().filter_map(|leaf| self.loads.get(leaf).copied()).collect()
    }

    fn is_from_data(&self, value: Value) -> bool {
        !self.loads_behind(value).iter().all(|load| self.has_one_address(load))
    }

    fn has_one_address(&self, load: &Access) -> bool {
        let mut seen = FxHashSet::default();
        let mut waiting = vec![load];
        while let Some(load) = waiting.pop() {
            for leaf in self.form.graph.leaves([load.address]).into_iter().filter(|&leaf| seen.insert(leaf)) {
                let Some(&earlier) = self.loads.get(&leaf) else { return false };
                waiting.push(earlier);
            }
        }
        true
    }

    /// The loads of one and the same address from which addresses and exits are computed, unless it is stored to.
    fn steering_rereads(&self) -> Vec<&'a Access> {
        let exits = self.form.root.loops().into_iter().flat_map(Loop::exits).map(|exit| exit.when);
        let steered = self.accesses.iter().map(|access| access.address).chain(exits);
        let is_stored =
            |load: &Access| self.accesses.iter().any(|store| store.is_store && store.address == load.address);
        let loads = steered.flat_map(|value| self.loads_behind(value)).unique_by(|load| load.value);
        loads.filter(|load| self.has_one_address(load) && !is_stored(load)).collect()
    }

    /// The form as it would be if those loads were made before the loop.
    fn with_local_variables(&self) -> Form {
        let mut form = self.form.clone();
        let mut variables = Substitution::default();
        for load in self.steering_rereads() {
            if let Some(kept) = self.kept_in(load) {
                variables.extend([(kept.phi, kept.init), (load.value, kept.init)]);
                continue;
            }
            // No input has a number as high as the graph's size.
            let variable = form.graph.node(Op::Input(form.graph.size()), form.graph.scalar(load.value), &[]);
            if form.graph.pointers.contains(&load.value) {
                form.graph.pointers.insert(variable);
            }
            variables.insert(load.value, variable);
        }
        remove_definitions(&mut form.root, &variables);
        form.root.substitute(&mut form.graph, &mut variables);
        form
    }

    /// LLVM reads a value again only after a store, and otherwise carries it over from the last iteration.
    fn kept_in(&self, load: &Access) -> Option<&'a Carried> {
        self.form.root.carried.iter().find(|carried| {
            let arms = self.form.graph.as_select(carried.next).map_or([carried.next; 2], |(_, yes, no)| [yes, no]);
            arms.contains(&load.value) && arms.iter().all(|arm| [load.value, carried.phi].contains(arm))
        })
    }

    /// The pointer from before the loop that an access goes through.
    fn array(&self, access: &Access) -> Option<Value> {
        let graph = &self.form.graph;
        let carried = self.leaves(access.address).into_iter().filter_map(|leaf| self.operands.get(&leaf)).flatten();
        let is_array = |value: &Value| graph.pointers.contains(value) && matches!(graph[*value].op, Op::Input(_));
        graph.cone(carried.copied().chain([access.address])).into_iter().find(is_array)
    }

    /// The form as it would be if no two of its arrays could overlap.
    fn with_restrict(&self) -> Form {
        let mut form = self.form.clone();
        let arrays: Vec<_> =
            self.accesses.iter().filter_map(|access| Some((access.origin, self.array(access)?))).collect();
        for (a, array_of_a) in &arrays {
            for (b, _) in arrays.iter().filter(|(_, array)| array != array_of_a) {
                form.aliases.record(*a, *b, Evidence::Objects);
            }
        }
        form
    }
}

fn remove_definitions(lp: &mut Loop, removed: &Substitution) {
    lp.body.retain(|item| !matches!(item, Item::Access(load) if !load.is_store && removed.contains_key(&load.value)));
    lp.carried.retain(|carried| !removed.contains_key(&carried.phi));
    for item in &mut lp.body {
        if let Item::Loop(inner) = item {
            remove_definitions(inner, removed);
        }
    }
}
