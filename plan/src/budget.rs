//! One allowance of work for everything that searches, recurses or rewrites until nothing changes.
//!
//! Running out is sticky. A function that cannot refuse may stop early with a cautious answer, since the planner
//! looks at the budget again before it returns a plan.

use std::cell::Cell;
use std::rc::Rc;

use crate::refusal::Refusal;

/// A step is about a microsecond of work, so no loop holds the compiler up for more than a few seconds.
const STEPS: u64 = 2_000_000;

/// Clones share one allowance. Every [`Graph`](crate::ir::graph::Graph) of a loop carries it.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    spent: Rc<Cell<u64>>,
}

impl Budget {
    pub fn spend(&self, steps: u64) -> Result<(), Refusal> {
        self.spent.set(self.spent.get().saturating_add(steps));
        self.check()
    }

    /// Gives `work` an allowance of its own, so that asking for an explanation changes no plan.
    pub fn apart<T>(self, work: impl FnOnce() -> T) -> T {
        let spent = self.spent.replace(0);
        let result = work();
        self.spent.set(spent);
        result
    }

    pub fn check(&self) -> Result<(), Refusal> {
        if self.spent.get() > STEPS { Err(Refusal::OutOfBudget) } else { Ok(()) }
    }
}
