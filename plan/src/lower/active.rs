//! The active lanes: those whose loads, stores and calls count. The others go on computing, to no effect.
//!
//! With `i` in lanes, the inner loop of `if (wanted[i]) for (j...) y[i] += a[i][j];` runs if any lane wants it, and only
//! those lanes are active in it. And when the last step of a loop moves back to make a whole vector, the lanes that the
//! step before it has finished are inactive.

use smallvec::{SmallVec, smallvec};

use super::vectors::Span;
use super::widen::Lanes;
use crate::environment::may_raise;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Math, Op};

/// Conditions of the form, all of which have to hold.
type Conditions = SmallVec<[Value; 2]>;

#[derive(Clone, Default)]
pub(super) struct Active {
    /// The outermost comes first.
    conditions: Conditions,
    /// The inactive lanes have been active in an earlier step, so the memory that they would access exists.
    others_are_finished: bool,
}

/// The lanes in which one statement has its effect. It has at least one condition.
pub(super) struct Predicate(Conditions);

impl Lanes<'_> {
    /// Leaves active only the lanes in which a condition of the form holds.
    pub fn restrict(&mut self, condition: Value) {
        self.active.conditions.push(condition);
        self.active.others_are_finished = false;
    }

    /// Like [`Self::restrict`], where the other lanes have run the same iterations before.
    pub fn skip_finished(&mut self, is_unfinished: Value) {
        self.active.others_are_finished = self.active.conditions.is_empty();
        self.active.conditions.push(is_unfinished);
    }

    /// Whether an unconditional load at a regular address may ignore which lanes are active.
    pub fn may_load_every_lane(&self) -> bool {
        self.active.conditions.is_empty() || self.active.others_are_finished
    }

    pub fn all_are_active(&self) -> bool {
        self.active.conditions.is_empty()
    }

    /// Whether some lanes are inactive, and only because they are finished.
    pub(super) fn skips_only_finished(&self) -> bool {
        self.active.others_are_finished
    }

    /// Whether a condition holds in some active lane.
    pub fn any(&mut self, b: &mut Builder, condition: Value) -> Value {
        self.predicate(condition).any(self, b)
    }

    /// Whether a condition holds in every active lane.
    pub fn all(&mut self, b: &mut Builder, condition: Value) -> Value {
        if self.all_are_active() {
            return self.in_every_lane(b, condition);
        }
        let active = Predicate(self.active.conditions.clone()).bits(self, b);
        let holding = self.bits(b, condition);
        let failing = b.and_not(active, holding);
        b.equals(failing, 0)
    }

    /// Whether a lane is active, and the condition holds in it.
    pub fn holds_in_lane(&mut self, b: &mut Builder, condition: Value, lane: u32) -> Value {
        self.predicate(condition).lane(self, b, lane)
    }

    /// The operands with which an operation of the form raises no floating-point flag in the inactive lanes.
    pub(super) fn idle_inactive(
        &mut self,
        b: &mut Builder,
        value: Value,
        operands: &[Value],
        span: Span,
    ) -> SmallVec<[Value; 3]> {
        let op = &self.source[value].op;
        if !may_raise(op) {
            return operands.into();
        }
        // What decides a condition is needed in every lane that the conditions before it leave active.
        let is_independent = |&condition: &Value| !self.source.cone([condition]).contains(&value);
        let conditions: Conditions = self.active.conditions.iter().copied().take_while(is_independent).collect();
        if conditions.is_empty() {
            return operands.into();
        }
        let active = Predicate(conditions).vector(self, b, span);
        // A factor that differs between the lanes is the operand that the copies of a register tile share.
        let source = self.source;
        let mut varying: Vec<_> = (0..operands.len()).filter(|&at| self.varies(source[value].args[at])).collect();
        if *op == Op::Math(Math::Fma) && varying.len() > 1 {
            varying.retain(|&at| at < 2);
        }
        let chosen: Vec<_> = varying.iter().map(|&at| operands[at]).collect();
        let mut operands = SmallVec::from(operands);
        for (at, idled) in varying.into_iter().zip(b.idle_unless(active, op, &chosen)) {
            operands[at] = idled;
        }
        operands
    }

    pub(super) fn predicate(&self, when: Value) -> Predicate {
        let mut conditions = self.active.conditions.clone();
        if conditions.is_empty() || !self.source.is_true(when) {
            conditions.push(when);
        }
        Predicate(conditions)
    }

    /// Finished lanes may load again, but they hold stale values, which must not decide whether they do.
    pub(super) fn predicate_of_regular_load(&mut self, when: Value) -> Predicate {
        if self.may_load_every_lane() && !self.varies(when) { Predicate(smallvec![when]) } else { self.predicate(when) }
    }
}

impl Predicate {
    pub fn is_always(&self, lanes: &Lanes) -> bool {
        self.0.iter().all(|&condition| lanes.source.is_true(condition))
    }

    pub fn varies(&self, lanes: &mut Lanes) -> bool {
        self.0.iter().any(|&condition| lanes.varies(condition))
    }

    pub fn vector(&self, lanes: &mut Lanes, b: &mut Builder, span: Span) -> Value {
        self.join(b, |b, condition| lanes.vector(b, condition, span))
    }

    pub fn bits(&self, lanes: &mut Lanes, b: &mut Builder) -> Value {
        self.join(b, |b, condition| lanes.bits(b, condition))
    }

    pub fn lane(&self, lanes: &mut Lanes, b: &mut Builder, lane: u32) -> Value {
        if let [only] = self.0[..] {
            return lanes.lane(b, only, lane);
        }
        let bits = self.bits(lanes, b);
        b.bits_mask(bits, Span { first: lane, lanes: 1 })
    }

    pub fn any(&self, lanes: &mut Lanes, b: &mut Builder) -> Value {
        if let [only] = self.0[..] {
            return lanes.in_some_lane(b, only);
        }
        let bits = self.bits(lanes, b);
        b.nonzero(bits)
    }

    fn join(&self, b: &mut Builder, mut compute: impl FnMut(&mut Builder, Value) -> Value) -> Value {
        let mut all = compute(b, self.0[0]);
        for &condition in &self.0[1..] {
            let more = compute(b, condition);
            all = b.and(all, more);
        }
        all
    }
}
