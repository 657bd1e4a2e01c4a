//! Makes sure that each loop of a block runs as often as it is unrolled, and that nothing else leaves it.
//!
//! ```text
//! for (k, tap) in kernel.iter().zip(&TAPS) { sum += pixels[x + tap] * k; }    assumed to use all of TAPS, in bounds
//! out[x] = u8::try_from(sum).unwrap();                                        checked before the block stores
//! ```

use super::unroll::{Iteration, Scope, Unroller};
use crate::analysis::affine::{Affine, Linear};
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::cost::block as cost;
use crate::ir::form::{Exit, ExitKind, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;

fn latch(lp: &Loop) -> Option<Value> {
    lp.exits().find(|exit| exit.kind == ExitKind::Latch).map(|exit| exit.when)
}

pub fn last_iteration(graph: &mut Graph, affine: &mut Affine, lp: &Loop) -> Option<Linear> {
    if lp.runs_once(graph) {
        return Some(Linear::congruent(Poly::default(), Vec::new()));
    }
    let exit = latch(lp)?;
    last_of_scaled_count(graph, affine, lp, exit).or_else(|| affine.first_exit(graph, exit, lp.counter))
}

/// The last iteration of `for (i = 0; i < 8 * step; i += step)`, with the need that the step is positive.
fn last_of_scaled_count(graph: &mut Graph, affine: &mut Affine, lp: &Loop, exit: Value) -> Option<Linear> {
    let most_trips = lp.hints.trips.filter(|&trips| trips <= super::MOST_TRIPS)?;
    let Claim::NotNegative(mut claim) = affine.claim(graph, exit)? else { return None };
    let mut iterations = (0..i128::from(most_trips)).map(Poly::from);
    let last = iterations.find(|last| claim.poly.substitute(lp.counter, last).is_zero())?;
    claim.needs.push(&claim.poly.coefficient(lp.counter) - 1);
    Some(Linear::congruent(last, claim.needs))
}

impl Unroller<'_> {
    /// Whatever selects on the guard below the loop is decided too.
    pub fn assume_entered(&mut self, lp: &Loop, around: &mut Iteration) -> Option<()> {
        for condition in self.unrolled.graph.parts(lp.guard, Binary::And) {
            let graph = &mut self.unrolled.graph;
            let skips = graph.not(condition);
            let decided = [(condition, graph.truth(true)), (skips, graph.truth(false))];
            let skips = graph.substitute(skips, &mut around.concrete);
            self.assume_false(skips)?;
            around.concrete.extend(decided);
            around.symbolic.extend(decided);
        }
        Some(())
    }

    /// A short inner loop whose count is only bounded, as by the length of a table, is taken to reach the bound.
    pub fn assume_count(&mut self, lp: &Loop, iteration: &mut Iteration, is_last: bool) -> Option<()> {
        let graph = &mut self.unrolled.graph;
        let ends = graph.substitute(latch(lp)?, &mut iteration.concrete);
        if graph.bits_of(ends).is_none() && lp.hints.trips? > cost::MOST_TRIPS_ASSUMED {
            return None;
        }
        let is_wrong = if is_last { graph.not(ends) } else { ends };
        self.assume_false(is_wrong)
    }

    pub fn rule_out(&mut self, exit: &Exit, iteration: &mut Iteration) -> Option<()> {
        for way_out in self.unrolled.graph.parts(exit.when, Binary::Or) {
            let concrete = self.unrolled.graph.substitute(way_out, &mut iteration.concrete);
            // It is enough that one of the tests fails. The last is usually the check, and the others the path to it.
            let tests = self.unrolled.graph.parts(concrete, Binary::And);
            if tests.into_iter().rev().any(|test| self.assume_false(test).is_some()) {
                continue;
            }
            if exit.kind != ExitKind::Fatal || matches!(self.unrolled.scope, Scope::Whole { .. }) {
                return None;
            }
            // The cells so far are loaded before the checks, so an access after one must not vouch for them.
            if self.unrolled.checks.is_empty() {
                self.commit()?;
            }
            let check = self.unrolled.graph.substitute(way_out, &mut iteration.symbolic);
            self.unrolled.checks.push(check);
        }
        Some(())
    }

    /// Leaves a concrete condition to the guards. `None` if they cannot test it.
    fn assume_false(&mut self, condition: Value) -> Option<()> {
        if self.unrolled.graph.is_false(condition) {
            return Some(());
        }
        if !self.is_known(condition) || self.unrolled.graph.is_true(condition) {
            return None;
        }
        let last = self.unrolled.last();
        let unrolled = &mut self.unrolled;
        let graph = &mut unrolled.graph;
        let opposite = graph.not(condition);
        if let Some(Claim::NotNegative(claim)) = self.affine.claim(graph, opposite) {
            unrolled.needs.extend(claim.needs.into_iter().chain([claim.poly]));
        } else if graph.leaves([condition]).is_empty() && graph.keeping_raisers(condition).is_empty() {
            unrolled.tests.push(opposite);
        } else {
            let first = self.affine.first_exit(graph, condition, self.root.counter)?;
            unrolled.needs.extend(first.needs.into_iter().chain([&(&first.poly - &last) - 1]));
        }
        Some(())
    }
}
