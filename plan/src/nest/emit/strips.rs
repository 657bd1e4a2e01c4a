//! Runs the root in strips that the [probe](crate::nest::probe) has tested.
//!
//! ```text
//! while iterations are left {
//!     probe a strip, up to the first iteration that fails
//!     run the iterations that have passed, and hand the carried values to the original
//!     if one has failed: the original runs it, and perhaps leaves for good
//! }
//! ```

use super::entry::{hand_over, take_over};
use super::probe::Prober;
use super::{Emitter, Iterations, State};
use crate::cost::nest as cost;
use crate::ir::builder::RARELY;
use crate::ir::program::Statement;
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
        let crosses_own_rows = probe.crossings.iter().any(|crossing| crossing.is_one_family);
        let length = cost::probed_iterations(step, !probe.crossings.is_empty(), crosses_own_rows);
        let prober = Prober { graph: &nest.graph, tree, probe, length };
        let from = self.b.sum(&iterations.from);
        let end = self.b.sum(&iterations.to);
        if self.is_pricing() {
            prober.first_failure(&mut self.b, top, state, from, end);
            return self.iterate_root(top, state, iterations);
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
        let failure = prober.first_failure(b, top, state, first, limit);
        b.set(next, failure);

        let passed = b.open(false);
        self.iterate_root(top, state, Iterations::new(first.into(), failure.into()));
        let b = &mut self.b;
        hand_over(b, nest, tree, top, state, failure.into());
        b.set(unprobed, one);
        let some_have_passed = b.less(first, failure);
        b.close_if(passed, some_have_passed, 1.0);

        let has_failed = b.less(failure, limit);
        b.when(has_failed, RARELY, |b| {
            let wanted = b.get(unprobed);
            let left = b.sub(end, failure);
            let count = b.min(wanted, left);
            b.push(Statement::Scalar { iterations: count, witnesses: Vec::new() });
            take_over(b, nest, tree, state);
            b.increase(next, count);
            let doubled = b.add(wanted, wanted);
            let most = b.int(cost::MOST_ITERATIONS_UNPROBED);
            let longer = b.min(doubled, most);
            b.set(unprobed, longer);
        });
        b.close(strips, 1.0);
    }
}
