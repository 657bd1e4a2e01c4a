//! Closed forms for carried values, and for the values that an inner loop leaves.
//!
//! ```c
//! for (unsigned i = 0; i < n; i++) { use(p, wide); p += 3; wide = i + 1; }
//! ```
//!
//! `i` and `p` are *inductions*: each adds an invariant to itself. `wide` is a *lagging copy*: it takes a value that
//! has a closed form, one iteration late.
//!
//! To see what an iteration does to a carried value, its update is read in a *trial*, with the carried values that are
//! still undecided as atoms. All that a trial finds is forgotten afterwards. The carried values of a loop are decided
//! together, so the answers do not depend on the order of the questions, and a loop needs only a few trials.

use super::linear::MAY_WRAP;
use super::{Affine, Linear, is_integer};
use crate::analysis::poly::Poly;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, NoWrap, Op};

/// Tries to find the closed form of a carried value during a trial, given its first value and its loop's counter.
type Reader = fn(&mut Affine, &mut Graph, Carried, &Linear, Value) -> Option<Linear>;

impl Affine {
    /// Decides every carried integer of the loop with this counter, and of the loops around it.
    pub(super) fn solve_carried(&mut self, graph: &mut Graph, counter: Value) {
        let header = self.headers[&counter].clone();
        if let Some(parent) = header.parent {
            self.solve_carried(graph, parent);
        }
        let mut undecided = Vec::new();
        for carried in header.carried {
            if is_integer(graph, carried.phi) && !self.known.contains_key(&carried.phi) {
                undecided.push((carried, self.of(graph, carried.init)));
            }
        }
        self.trial(graph, &mut undecided, counter, Self::induction);
        // A copy may lag behind another copy.
        while self.trial(graph, &mut undecided, counter, Self::lagging_copy) {}
        for (carried, _) in undecided {
            self.remember(carried.phi, Linear::atom(graph, carried.phi));
        }
    }

    /// Decides those of the `undecided` that `read` understands, and says whether there were any.
    fn trial(
        &mut self,
        graph: &mut Graph,
        undecided: &mut Vec<(Carried, Linear)>,
        counter: Value,
        read: Reader,
    ) -> bool {
        let mark = self.log.len();
        for (carried, _) in undecided.iter() {
            self.remember(carried.phi, Linear::congruent(carried.phi.into(), vec![]));
        }
        let mut found = Vec::new();
        for (carried, start) in undecided.iter() {
            if let Some(linear) = read(self, graph, *carried, start, counter)
                && self.is_tame(graph, &linear.poly)
            {
                found.push((carried.phi, linear));
            }
        }
        for value in self.log.split_off(mark) {
            self.known.remove(&value);
        }
        let any = !found.is_empty();
        for (phi, linear) in found {
            undecided.retain(|(carried, _)| carried.phi != phi);
            self.remember(phi, linear);
        }
        any
    }

    fn induction(&mut self, graph: &mut Graph, carried: Carried, start: &Linear, counter: Value) -> Option<Linear> {
        let after = self.of(graph, carried.next);
        let step = &after.poly - &carried.phi.into();
        // The closed form sums the steps of all earlier iterations, even those that scalar code ran and no guard saw.
        let is_unsteady = |atom| {
            atom == counter || !self.variance.is_counter(atom) && self.variance.changes_in(graph, counter, [atom])
        };
        let needs_are_steady = !after.needs.iter().flat_map(Poly::atoms).any(is_unsteady);
        let start_leaves = graph.leaves(start.poly.atoms());
        let start_is_known = start_leaves.into_iter().all(|leaf| self.is_steady(graph, leaf, counter));
        if !self.is_invariant(graph, &step) || !needs_are_steady || !start_is_known {
            return None;
        }
        let mut iterations = Poly::from(counter);
        if let Some(&done) = self.head_starts.get(&carried.phi) {
            iterations = &iterations + &done.into();
        }
        let promised = self.promises_of_step(graph, carried);
        let after = Linear { exact: promised, ..after };
        Some(start.join(&after, &start.poly + &(&step * &iterations), promised))
    }

    /// The ways in which adding the step's polynomial is known not to wrap.
    fn promises_of_step(&mut self, graph: &mut Graph, Carried { phi, next, .. }: Carried) -> NoWrap {
        let Op::Binary(Binary::Add, promised) = graph[next].op else { return MAY_WRAP };
        let step = match graph[next].args[..] {
            [a, b] if a == phi => b,
            [a, b] if b == phi => a,
            _ => return MAY_WRAP,
        };
        let exact = self.of(graph, step).exact;
        NoWrap { signed: promised.signed && exact.signed, unsigned: promised.unsigned && exact.unsigned }
    }

    fn lagging_copy(&mut self, graph: &mut Graph, carried: Carried, start: &Linear, counter: Value) -> Option<Linear> {
        let Carried { phi, next, .. } = carried;
        let is_copy = matches!(graph[next].op, Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc, _) | Op::Defined(_));
        if !is_copy || graph.leaves([next]).contains(&phi) {
            return None;
        }
        let after = self.of(graph, next);
        let earlier = |poly: &Poly| poly.substitute(counter, &(&Poly::from(counter) - 1));
        let poly = earlier(&after.poly);
        let is_zero_at_first = |atom| atom == counter || self.head_starts.values().any(|&done| done == atom);
        let at_first = poly.map_atoms(|atom| if is_zero_at_first(atom) { Poly::default() } else { atom.into() });
        if at_first != start.poly || !self.is_affine(graph, &poly) {
            return None;
        }
        // An iteration reads what the one before it left, and the code after a plan reads what the last one left.
        let mut needs = Vec::from_iter(after.needs.iter().map(earlier));
        needs.extend(after.needs);
        needs.extend_from_slice(&start.needs);
        Some(Linear::congruent(poly, needs))
    }

    /// `value` in the iteration of an inner loop in which `exit` first holds.
    pub(super) fn last(&mut self, graph: &mut Graph, value: Value, counter: Value, exit: Value) -> Option<Linear> {
        let inside = self.of(graph, value);
        let others = graph.leaves(inside.poly.atoms().filter(|&atom| atom != counter));
        if !others.into_iter().all(|leaf| self.is_steady(graph, leaf, counter)) {
            return None;
        }
        let last = self.first_exit(graph, exit, counter)?;
        let mut linear = inside.join(&last, inside.poly.substitute(counter, &last.poly), MAY_WRAP);
        linear.needs.push(last.poly);
        Some(linear)
    }

    /// Whether a leaf keeps its value while the loop with this counter runs, and is not data that turns up in
    /// the nest. It may be a carried value of an outer loop that is itself on trial.
    fn is_steady(&self, graph: &Graph, leaf: Value, counter: Value) -> bool {
        let may_have_closed_form = self.variance.is_counter(leaf) || self.definitions.contains_key(&leaf);
        let may_be_known = may_have_closed_form || self.known_ahead.contains(&leaf);
        !self.varies(graph, leaf) || may_be_known && !self.variance.changes_in(graph, counter, [leaf])
    }
}
