//! Changes to the shape of a nest that give schedules more to work with.

use itertools::Itertools;

use super::dependence::{Together, are_related};
use super::promote::descend;
use super::tree::{Counted, Facts, Step, Touch};
use crate::analysis::poly::Poly;
use crate::ir::form::Form;
use crate::ir::graph::{Substitution, Value};

impl Facts {
    /// Swaps each loop with the one inside it where that leaves a stored cell fixed in the new inner loop,
    /// as `c[i][j]` is once `k` is innermost. Says whether any were swapped.
    pub fn sink_reductions(&mut self, form: &Form, root: &mut Counted, path: &[usize]) -> bool {
        let inner = descend(root, path).body.iter().positions(|step| step.as_loop().is_some()).collect_vec();
        let sunk = inner.into_iter().filter(|&at| self.sink_reductions(form, root, &[path, &[at]].concat())).count();
        self.interchange(form, root, path).is_some() || sunk > 0
    }

    fn interchange(&mut self, form: &Form, root: &mut Counted, path: &[usize]) -> Option<()> {
        let outer = descend(root, path).clone();
        let (inner, loads) = outer.body.split_last()?;
        let inner = inner.as_loop().filter(|inner| !inner.bulk)?;
        let is_plain = |lp: &Counted| lp.carried.is_empty() && lp.results.is_empty();
        let is_rectangular = !inner.trips.has(outer.counter) && !self.changes_in(&outer, [inner.entered]);
        let accumulates = inner.touches().any(|touch| {
            touch.is_store && !touch.site.address.has(outer.counter) && touch.site.address.has(inner.counter)
        });
        let is_simple = loads.iter().all(|step| step.as_touch().is_some_and(|touch| !touch.is_store))
            && !outer.steps().any(|step| matches!(step, Step::Call(call) if call.result.is_some()));
        let is_legal = is_plain(&outer)
            && is_plain(inner)
            && is_rectangular
            && accumulates
            && is_simple
            && (!path.is_empty() || form.can_finish)
            && self.stand_alone(form, root, path, &(0..loads.len()).collect_vec())
            && self.limit(form, root, outer.counter, Together::Copies).is_none();
        let always = Some(self.graph.truth(true)).filter(|_| is_legal)?;
        let entered = if outer.may_be_empty { outer.entered } else { always };
        let sunk = Counted { guard: always, entered, body: [loads, &inner.body].concat(), ..outer.clone() };
        let (guard, entered) = (self.graph.and(outer.guard, inner.guard), self.graph.and(outer.guard, inner.entered));
        *descend(root, path) = Counted { guard, entered, body: vec![Step::Loop(sunk)], ..inner.clone() };
        Some(())
    }

    /// Repeats in each access the condition of an inner loop that only some outer iterations enter, so that
    /// lanes can enter it together. Says whether there was one.
    pub fn mask_guarded_loops(&mut self, root: &mut Counted) -> bool {
        let is_simple =
            |lp: &Counted| !lp.bulk && !lp.may_be_empty && lp.steps().all(|step| !matches!(step, Step::Call(_)));
        let divergent = root
            .body
            .iter()
            .positions(|step| step.as_loop().is_some_and(|lp| is_simple(lp) && self.changes_in(root, [lp.guard])));
        let divergent = divergent.collect_vec();
        for &at in &divergent {
            let lp = descend(root, &[at]);
            let guard = lp.guard;
            lp.each_touch(&mut |touch| touch.site.when = self.graph.and(guard, touch.site.when));
            lp.is_masked = true;
        }
        !divergent.is_empty()
    }

    /// Splits an inner loop that both sums and updates an array, so that each half can take its own lanes.
    pub fn distribute(&mut self, root: &mut Counted) -> bool {
        let found = root.body.iter().enumerate().find_map(|(at, step)| Some((at, self.halves(step.as_loop()?)?)));
        found.map(|(at, halves)| root.body.splice(at..=at, halves.map(Step::Loop))).is_some()
    }

    fn halves(&mut self, lp: &Counted) -> Option<[Counted; 2]> {
        let (touches, stores) = (lp.touches().collect_vec(), lp.touches().filter(|touch| touch.is_store).collect_vec());
        let summed = self
            .graph
            .leaves(lp.carried.iter().map(|carried| carried.next).chain(lp.results.iter().map(|result| result.1)));
        let stored = self.graph.leaves(stores.iter().map(|store| store.value));
        let is_plain = |touch: &&Touch| {
            let others = touch.site.address.atoms().filter(|&atom| atom != lp.counter);
            self.graph.is_true(touch.site.when) && !self.changes_in(lp, others)
        };
        // The sums go first, and read nothing that is stored; the stores use only loads and what the loop leaves alone.
        let is_shared = |touch: &&Touch| {
            !touch.is_store && summed.contains(&touch.value) && stores.iter().any(|store| store.family == touch.family)
        };
        let is_loaded = |leaf: &Value| {
            touches.iter().any(|touch| !touch.is_store && touch.value == *leaf) || !self.changes_in(lp, [*leaf])
        };
        let is_separable = lp.body.iter().all(|step| step.as_touch().is_some())
            && touches.iter().all(is_plain)
            && !touches.iter().any(is_shared)
            && stored.iter().all(is_loaded);
        (is_separable && !lp.carried.is_empty() && !stores.is_empty()).then_some(())?;
        let part = |leaves: &[Value], with_stores: bool| {
            let kept =
                touches.iter().filter(|touch| if touch.is_store { with_stores } else { leaves.contains(&touch.value) });
            kept.map(|&touch| Step::Touch(touch.clone())).collect()
        };
        let sums = Counted { body: part(&summed, false), ..lp.clone() };
        let counter = self.add_counter(&lp.trips);
        let mut updates =
            Counted { counter, body: part(&stored, true), carried: vec![], results: vec![], ..lp.clone() };
        updates.substitute(&mut self.graph, &mut Substitution::from_iter([(lp.counter, counter)]));
        Some([sums, updates])
    }

    /// Joins the loops of a run, which are copies that LLVM has already made, into one.
    pub fn fuse(&mut self, form: &Form, run: &Counted) -> Option<Counted> {
        let first = run.children().next()?;
        let is_alike = |lp: &Counted| {
            let runs_alike = lp.trips == first.trips && lp.guard == first.guard && lp.entered == first.entered;
            runs_alike && lp.carried.is_empty() && lp.results.is_empty() && !lp.bulk
        };
        let between = run.body.iter().filter(|step| step.as_loop().is_none()).cloned().collect_vec();
        let are_loads = between.iter().all(|step| step.as_touch().is_some_and(|touch| !touch.is_store));
        let has_results = run.steps().any(|step| matches!(step, Step::Call(call) if call.result.is_some()));
        (run.children().all(is_alike) && are_loads && !has_results).then_some(())?;
        for [a, b] in run
            .located()
            .iter()
            .array_combinations()
            .filter(|[a, b]| are_related(form, a, b) && a.path[0].1 != b.path[0].1)
        {
            let overtakes = match (a.path.get(1), b.path.get(1)) {
                (Some(early), Some(late)) => {
                    vec![&(&Poly::from(early.0.counter) - &self.twins[&late.0.counter].into()) - 1]
                }
                (Some(_), None) => vec![],
                (None, _) => continue,
            };
            (!self.meetings(a, b, 1).include(&overtakes)).then_some(())?;
        }
        let mut same = run.children().map(|lp| (lp.counter, first.counter)).collect::<Substitution>();
        let mut fused = Counted { body: run.children().flat_map(|lp| lp.body.clone()).collect(), ..first.clone() };
        fused.substitute(&mut self.graph, &mut same);
        Some(Counted { body: between.into_iter().chain([Step::Loop(fused)]).collect(), ..run.clone() })
    }
}
