//! Takes apart what LLVM makes of `if (c) *p++ = x; else *q++ = x;`: one access at a choice of addresses.

use itertools::Itertools;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Op;

use super::Lifter;

impl Lifter<'_> {
    /// The addresses that an access is made at, each with its condition. At most one of the conditions holds.
    pub(super) fn forks(&mut self, address: Value, when: Value) -> Vec<(Value, Value)> {
        let steering = self.graph.cone([address]).into_iter().rev().find_map(|value| self.graph.as_select(value));
        let is_single = matches!(self.region.loops[..], [only] if self.host.loops_in(Some(only)).is_empty());
        let Some((condition, ..)) = steering.filter(|_| is_single) else {
            return vec![(address, when)];
        };
        let (yes, no) = self.graph.cofactors(address, condition);
        let [first, second] = [yes, no].map(|arm| {
            let is_source =
                |&value: &Value| matches!(self.graph[value].op, Op::Defined(_)) || self.graph.pointers.contains(&value);
            self.graph.cone([arm]).into_iter().filter(is_source).collect_vec()
        });
        let is_not_loaded = |value: &Value| {
            !matches!(self.graph[*value].op, Op::Defined(_))
                || self.links.state.iter().any(|phi| self.values[phi] == *value)
        };
        let differs =
            |a: &[Value], b: &[Value]| a.iter().any(|source| !b.contains(source)) && a.iter().all(is_not_loaded);
        let is_from_data = !self.graph.leaves([condition]).iter().all(is_not_loaded);
        if !is_from_data || !differs(&first, &second) || !differs(&second, &first) {
            return vec![(address, when)];
        }
        vec![(yes, self.graph.and(when, condition)), (no, self.graph.and_not(when, condition))]
    }
}
