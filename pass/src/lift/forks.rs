//! Takes apart what LLVM makes of `if (c) *p++ = x; else *q++ = x;`: one access at a choice of addresses.
//!
//! A load such as `x[flow[i] > 0 ? i : i + 1]` is taken apart too, since two loads of neighbours are faster than a gather.

use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Op;

use super::Lifter;

/// How many conditions may choose the index of one load.
const MOST_CHOICES: u32 = 3;

impl Lifter<'_> {
    /// Like [`Self::forks`], for a load.
    pub(super) fn forks_of_load(&mut self, address: Value, when: Value) -> Vec<(Value, Value)> {
        if !self.is_in_innermost_loop || self.conditions_on_data(address).is_empty() {
            return vec![(address, when)];
        }
        let forks = match self.regular_forks(address, when, MOST_CHOICES) {
            Some(forks) if forks.iter().any(|&(address, _)| !self.graph.leaves([address]).is_empty()) => forks,
            _ => self.forks(address, when),
        };
        self.has_forked_load |= forks.len() > 1;
        forks
    }

    /// `Some` if each of the addresses that the data choose from moves with the loop's inductions alone.
    fn regular_forks(&mut self, address: Value, when: Value, choices_left: u32) -> Option<Vec<(Value, Value)>> {
        // In `x[clamp(flow[i] > 0 ? i - 1 : i + 1, 0, last)]` the first choice leaves clamps of the counter alone.
        let Some(&condition) = self.conditions_on_data(address).first() else {
            let is_regular = self.graph.leaves([address]).into_iter().all(|leaf| self.is_induction(leaf));
            return is_regular.then(|| vec![(address, when)]);
        };
        let choices_left = choices_left.checked_sub(1)?;
        let (yes, no) = self.graph.cofactors(address, condition);
        let where_it_holds = self.graph.and(when, condition);
        let elsewhere = self.graph.and_not(when, condition);
        let mut forks = self.regular_forks(yes, where_it_holds, choices_left)?;
        forks.extend(self.regular_forks(no, elsewhere, choices_left)?);
        Some(forks)
    }

    fn is_induction(&self, leaf: Value) -> bool {
        self.phis.get(&leaf).is_some_and(|&phi| self.host.is_induction(phi))
    }

    /// The addresses that an access is made at, each with its condition. At most one of the conditions holds.
    pub(super) fn forks(&mut self, address: Value, when: Value) -> Vec<(Value, Value)> {
        let Some(condition) = self.conditions_on_data(address).pop().filter(|_| self.region.is_single_loop) else {
            return vec![(address, when)];
        };
        let (yes, no) = self.graph.cofactors(address, condition);
        if !self.are_separate_streams(yes, no) {
            return vec![(address, when)];
        }
        vec![(yes, self.graph.and(when, condition)), (no, self.graph.and_not(when, condition))]
    }

    /// The conditions of the selects in an address that depend on loaded data, inner before outer.
    fn conditions_on_data(&self, address: Value) -> Vec<Value> {
        let selects = self.graph.cone([address]).into_iter().filter_map(|value| self.graph.as_select(value));
        let conditions = selects.map(|(condition, ..)| condition);
        conditions.filter(|&condition| self.graph.leaves([condition]).iter().any(|&leaf| self.is_data(leaf))).collect()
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
        self.is_defined(value) && !self.phis.contains_key(&value)
    }

    fn is_defined(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Defined(_))
    }
}
