//! Runs the root in strips that the [probe](crate::nest::probe) has tested.
//!
//! ```text
//! while iterations are left {
//!     probe a strip, up to the first iteration that fails
//!     run the iterations that have passed, up to a step whose check fails
//!     hand the carried values to the original
//!     if one has failed: the original runs it, and perhaps leaves for good
//! }
//! ```

use super::entry::{hand_over, take_over};
use super::probe::Prober;
use super::{Emitter, Iterations, State, Strip};
use crate::cost::nest as cost;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::graph::Value;
use crate::ir::program::{Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;
use crate::nest::probe::Probe;
use crate::nest::schedule::Mode;

impl<'a> Emitter<'a> {
    /// The original's carried values have to be those before the first of the iterations.
    pub(super) fn run_probed_strips(
        &mut self,
        probe: &'a Probe,
        top: &mut Lanes<'a>,
        state: &State,
        iterations: Iterations,
    ) {
        let nest = self.nest;
        let tree = self.legal.tree();
        let step = match self.legal.mode(&tree.root) {
            Some(Mode::Copies(together) | Mode::Lanes(together)) => together,
            _ => 1,
        };
        let length = cost::probed_iterations(step, !probe.crossings.is_empty());
        let prober = Prober { graph: &nest.graph, tree, probe, length };
        let from = self.b.sum(&iterations.from);
        let end = self.b.sum(&iterations.to);
        if self.is_pricing() {
            prober.first_failure(&mut self.b, top, state, from, end);
            self.run_strip(top, state, iterations);
            return;
        }

        let b = &mut self.b;
        let next = b.variable(from);
        let one = b.int(1);
        let unprobed = b.variable(one);
        let strips = b.open(true);
        let first = b.get(next);
        let goes_on = b.less(first, end);
        b.leave_unless(goes_on, strips);
        let length = b.int(length);
        let limit = b.add(first, length);
        let limit = b.min(limit, end);
        // The probe may compute what the source never does: its tests are not in the source's order.
        let before_probe = probe.may_raise(&nest.graph).then(|| save_flags(b));
        let failure = prober.first_failure(b, top, state, first, limit);
        if let Some(flags) = before_probe {
            b.push(Statement::RestoreFlags(flags));
        }
        let flags = self.may_compute_with_stale_data().then(|| save_flags(&mut self.b));
        let reached = self.run_strip(top, state, Iterations::new(first.into(), failure.into()));

        let b = &mut self.b;
        if let Some(flags) = flags {
            let is_abandoned = b.less(reached, failure);
            b.when(is_abandoned, RARELY, |b| b.push(Statement::RestoreFlags(flags)));
        }
        b.set(next, reached);
        let has_advanced = b.less(first, reached);
        b.when(has_advanced, 1.0, |b| {
            hand_over(b, nest, tree, top, state, reached.into());
            b.set(unprobed, one);
        });
        let has_failed = b.less(reached, limit);
        b.when(has_failed, RARELY, |b| {
            let left = b.sub(end, reached);
            if nest.must_finish_in_original(tree) {
                return finish_in_original(b);
            }
            let count = run_original(b, unprobed, left);
            b.increase(next, count);
            take_over(b, nest, tree, state);
        });
        b.close(strips, 1.0);
    }

    /// A store is checked only after the later copies have read what it may overwrite. If it does, they may have raised
    /// flags that the source does not.
    fn may_compute_with_stale_data(&self) -> bool {
        let mut stores = self.legal.tree().root.accesses().filter(|access| access.is_store);
        stores.any(|store| self.nest.probe.as_ref().is_some_and(|probe| probe.watches(store.origin)))
    }

    /// Returns the first iteration that has not been run.
    fn run_strip(&mut self, top: &mut Lanes<'a>, state: &State, iterations: Iterations) -> Value {
        let first = self.b.sum(&iterations.from);
        let reached = self.b.variable(first);
        let label = self.b.open(false);
        self.strip = Some(Strip { label, reached });
        self.iterate_root(top, state, iterations);
        self.strip = None;
        self.b.close(label, 1.0);
        self.b.get(reached)
    }
}

/// Returns where they are.
fn save_flags(b: &mut Builder) -> Value {
    let flags = b.buffer(Scalar::I32.bytes());
    b.push(Statement::SaveFlags(flags));
    flags
}

/// Gives the original the `wanted` number of iterations, if so many are left, and returns how many it got. Next time it
/// will be given more.
fn run_original(b: &mut Builder, wanted: Variable, left: Value) -> Value {
    let now = b.get(wanted);
    let count = b.min(now, left);
    b.push(Statement::Scalar { iterations: count, witnesses: Vec::new() });
    let doubled = b.add(now, now);
    let most = b.int(cost::MOST_ITERATIONS_UNPROBED);
    let next_time = b.min(doubled, most);
    b.set(wanted, next_time);
    count
}

/// The original runs until it leaves. Its trip count may no longer be the one that the prelude has found.
fn finish_in_original(b: &mut Builder) {
    let again = b.open(true);
    let iterations = b.int(cost::MOST_ITERATIONS_UNPROBED);
    b.push(Statement::Scalar { iterations, witnesses: Vec::new() });
    b.close(again, 1.0);
}
