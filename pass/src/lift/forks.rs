//! Takes apart what LLVM makes of `if (c) *p++ = x; else *q++ = x;`: one access at a choice of addresses.

use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Op;

use super::Lifter;

impl Lifter<'_> {
    /// The addresses that an access is made at, each with its condition. At most one of the conditions holds.
    pub(super) fn forks(&mut self, address: Value, when: Value) -> Vec<(Value, Value)> {
        let Some(condition) = self.fork_condition(address) else { return vec![(address, when)] };
        let (yes, no) = self.graph.cofactors(address, condition);
        if !self.are_separate_streams(yes, no) {
            return vec![(address, when)];
        }
        vec![(yes, self.graph.and(when, condition)), (no, self.graph.and_not(when, condition))]
    }

    /// The condition of the last select in an address, if it depends on loaded data.
    fn fork_condition(&self, address: Value) -> Option<Value> {
        if !self.region.is_single_loop {
            return None;
        }
        let (condition, ..) =
            self.graph.cone([address]).into_iter().rev().find_map(|value| self.graph.as_select(value))?;
        self.graph.leaves([condition]).iter().any(|&leaf| self.is_data(leaf)).then_some(condition)
    }

    /// Whether each address has a pointer or a cursor that the other lacks, and neither depends on loaded data.
    fn are_separate_streams(&self, a: Value, b: Value) -> bool {
        let [a, b] = [a, b].map(|address| self.sources(address));
        let has_own = |these: &[Value], others: &[Value]| these.iter().any(|source| !others.contains(source));
        has_own(&a, &b) && has_own(&b, &a) && !a.iter().chain(&b).any(|&source| self.is_data(source))
    }

    /// The pointers, and the values that change in the loop, that an address is made of.
    fn sources(&self, address: Value) -> Vec<Value> {
        let is_source = |value: &Value| self.is_defined(*value) || self.graph.pointers.contains(value);
        self.graph.cone([address]).into_iter().filter(is_source).collect()
    }

    /// Whether a leaf is the result of a load or a call.
    fn is_data(&self, value: Value) -> bool {
        self.is_defined(value) && !self.links.state.iter().any(|phi| self.values[phi] == value)
    }

    fn is_defined(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Defined(_))
    }
}
