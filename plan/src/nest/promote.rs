//! Keeps in registers what a loop would otherwise load and store at one address in every iteration.

use itertools::Itertools;

use super::dependence::are_related;
use super::tree::{Counted, Facts, Step, Touch};
use crate::analysis::poly::Poly;
use crate::ir::form::{Carried, Form};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::types::Scalar;
use crate::lower::loads::Site;

/// The steps to put before a loop, and after it.
type Around = (Vec<Step>, Vec<Step>);

/// The loop reached from the root through these positions.
pub fn descend<'a>(root: &'a mut Counted, path: &[usize]) -> &'a mut Counted {
    path.iter().fold(root, |lp, &at| match &mut lp.body[at] {
        Step::Loop(inner) => inner,
        _ => unreachable!("a path leads through loops"),
    })
}

impl Facts {
    /// Whether the accesses directly in the loop at `path` that `chosen` picks meet no other in one run of that loop.
    pub fn stand_alone(&mut self, form: &Form, root: &Counted, path: &[usize], chosen: &[usize]) -> bool {
        let located = root.located();
        let inside = located
            .iter()
            .filter(|located| located.path.iter().map(|step| step.1).take(path.len()).eq(path.iter().copied()));
        let (own, others): (Vec<_>, Vec<_>) = inside.partition(|located| chosen.contains(&located.path[path.len()].1));
        let mut pairs = own.into_iter().cartesian_product(others).filter(|(a, b)| are_related(form, a, b));
        pairs.all(|(a, b)| !self.meetings(a, b, path.len()).include(&[]))
    }

    /// Works from the innermost loops outwards, and returns the loads that go before the root.
    pub fn promote(&mut self, form: &Form, root: &mut Counted, path: &[usize]) -> Around {
        let mut at = 0;
        while let Some(step) = descend(root, path).body.get(at) {
            if step.as_loop().is_some_and(|inner| !inner.bulk) {
                let (before, after) = self.promote(form, root, &[path, &[at]].concat());
                let (body, added) = (&mut descend(root, path).body, before.len() + after.len());
                body.splice(at + 1..at + 1, after);
                body.splice(at..at, before);
                at += added;
            }
            at += 1;
        }
        let mut around = Around::default();
        while self.graph.budget.spend(self.graph.size().into()).is_ok()
            && (0..descend(root, path).body.len()).any(|at| {
                self.promote_cell(form, root, path, at, &mut around)
                    .or_else(|| self.carry_previous(root, path, at, &mut around))
                    .is_some()
            })
        {}
        around
    }

    fn promote_cell(
        &mut self,
        form: &Form,
        root: &mut Counted,
        path: &[usize],
        at: usize,
        around: &mut Around,
    ) -> Option<()> {
        let lp = descend(root, path);
        let first = lp.body[at].as_touch().filter(|touch| !self.changes_in(lp, touch.site.address.atoms()))?.clone();
        let is_same =
            |touch: &Touch| (&touch.site.address, touch.site.scalar) == (&first.site.address, first.site.scalar);
        let members = lp.body.iter().positions(|step| step.as_touch().is_some_and(is_same)).collect_vec();
        let touches = members.iter().filter_map(|&at| lp.body[at].as_touch()).cloned().collect_vec();
        let store = touches.iter().find(|touch| touch.is_store);
        // A cell that is only written need not be read first, so it need not be known to exist.
        let is_certain = touches.iter().any(|touch| self.graph.is_true(touch.site.when))
            || touches.iter().all(|touch| touch.is_store);
        let is_steady = touches.len() == 1 && store.is_none() && !self.changes_in(lp, [first.site.when]);
        if !(is_certain || is_steady)
            || store.is_some() && path.is_empty()
            || !self.stand_alone(form, root, path, &members)
        {
            return None;
        }
        let (graph, lp) = (&mut self.graph, descend(root, path));
        let when = if is_certain { lp.entered } else { graph.and(lp.entered, first.site.when) };
        let mut init = graph.constant(first.site.scalar, 0);
        if let Some(load) = touches.iter().find(|touch| !touch.is_store) {
            init = graph.define_like(load.value);
            around.0.push(Step::Touch(Touch { value: init, site: Site { when, ..load.site.clone() }, ..load.clone() }));
        }
        let top = if store.is_some() { graph.define_like(init) } else { init };
        let (mut now, mut written) = (top, graph.truth(false));
        for &at in &members {
            let touch = lp.body[at].as_touch()?.clone();
            if touch.is_store {
                (now, written) = (graph.select(touch.site.when, touch.value, now), graph.or(written, touch.site.when));
            } else {
                lp.substitute(graph, &mut Substitution::from_iter([(touch.value, now)]));
            }
        }
        members.iter().rev().for_each(|&at| _ = lp.body.remove(at));
        let Some(store) = store else { return Some(()) };
        let mut last = |graph: &mut Graph, phi: Value, init, next| {
            let is_read = graph.leaves(lp.uses().into_iter().chain([next])).contains(&phi);
            lp.carried.extend(is_read.then_some(Carried { phi, init, next, origin: store.site.origin }));
            lp.results.push((graph.define_like(phi), next));
            lp.results[lp.results.len() - 1].0
        };
        let value = last(graph, top, init, now);
        if !graph.is_true(written) {
            let (dirty, clean) = (graph.define(Scalar::Bool), graph.truth(false));
            let next = graph.or(dirty, written);
            written = last(graph, dirty, clean, next);
        }
        let when = graph.and(when, written);
        around.1.push(Step::Touch(Touch { value, site: Site { when, ..store.site.clone() }, ..store.clone() }));
        Some(())
    }

    /// Turns `y[j - 1]`, in a loop that stores `y[j]`, into a carried value.
    fn carry_previous(&mut self, root: &mut Counted, path: &[usize], at: usize, around: &mut Around) -> Option<()> {
        let lp = descend(root, path);
        let is_always = |touch: &&Touch| self.graph.is_true(touch.site.when);
        let load = lp.body[at].as_touch().filter(|load| !load.is_store && lp.is_innermost()).filter(is_always)?.clone();
        let next = load.site.address.substitute(lp.counter, &(&Poly::from(lp.counter) + 1));
        let feeds =
            |store: &&Touch| store.is_store && (&store.site.address, store.site.scalar) == (&next, load.site.scalar);
        let store = lp.body[at..].iter().filter_map(Step::as_touch).filter(is_always).find(feeds)?.clone();
        let others = load.site.address.atoms().filter(|&atom| atom != lp.counter);
        let stride = load.site.address.coefficient(lp.counter);
        let is_only_store = lp.touches().filter(|other| other.is_store && other.family == load.family).count() == 1;
        // The load is above the store, so a store in the same iteration cannot reach it, however short the stride.
        if self.changes_in(lp, others) || stride.is_zero() || !is_only_store {
            return None;
        }
        let init = self.graph.define_like(load.value);
        let first = Site {
            address: load.site.address.substitute(lp.counter, &Poly::default()),
            when: lp.entered,
            ..load.site.clone()
        };
        lp.carried.push(Carried { phi: load.value, init, next: store.value, origin: load.site.origin });
        lp.body.remove(at);
        around.0.push(Step::Touch(Touch { value: init, site: first, ..load }));
        Some(())
    }
}
