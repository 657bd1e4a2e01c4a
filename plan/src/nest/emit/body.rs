//! Emits one iteration of a loop's body for all copies: its segments, and the inner loops between them.

use itertools::Itertools;

use super::blocks::Blocks;
use super::memory::Memory;
use super::panels::Panels;
use super::{Emitter, Iterations, State, in_every_lane};
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::environment::empty_loops::OptionalLoop;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::Value;
use crate::ir::program;
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;
use crate::nest::loops::{Loop, Statement};

impl<'a> Emitter<'a> {
    pub(super) fn innermost_body(&mut self, lp: &'a Loop, copies: &mut [Lanes<'a>], mut blocks: Option<&mut Blocks>) {
        let mut memory = self.memory(copies);
        for copy in 0..copies.len() {
            for (position, statement) in lp.body.iter().enumerate() {
                match blocks.as_deref_mut().filter(|blocks| blocks.includes(position)) {
                    Some(blocks) => blocks.access(&mut self.b, &mut copies[copy], position),
                    None => self.statement(statement, &mut memory, copies, copy),
                }
            }
            // Finishing a copy before the next one starts keeps few values live.
            for carried in &lp.carried {
                in_every_lane(&mut self.b, &mut copies[copy], carried.next);
            }
        }
        memory.flush(&mut self.b, copies);
    }

    /// Each copy takes values from the copy before it: the `early` in the first segment, and the `late` in the last.
    pub(super) fn outer_body(&mut self, lp: &'a Loop, copies: &mut [Lanes<'a>], early: &[Carried], late: &[Carried]) {
        let segments = lp.body.split(Statement::is_shared_loop).collect_vec();
        self.segment(segments[0], copies, early);
        for (number, inner) in lp.children().filter(|inner| !inner.runs_in_turn).enumerate() {
            let is_last = number + 2 == segments.len();
            self.inner_loop(inner, segments[number + 1], copies, if is_last { late } else { &[] });
        }
    }

    /// Each copy takes the `passed` values from the copy before it.
    pub(super) fn segment(&mut self, statements: &'a [Statement], copies: &mut [Lanes<'a>], passed: &[Carried]) {
        if let Some((position, lp)) = statements.iter().enumerate().find_map(|(at, each)| Some((at, each.as_loop()?))) {
            for copy in 0..copies.len() {
                pass_on(&mut self.b, copies, copy, passed);
                self.segment(&statements[..position], &mut copies[copy..=copy], &[]);
                self.inner_loop(lp, &statements[position + 1..], &mut copies[copy..=copy], &[]);
            }
            return;
        }
        let mut memory = self.memory(copies);
        for copy in 0..copies.len() {
            pass_on(&mut self.b, copies, copy, passed);
            for statement in statements {
                self.statement(statement, &mut memory, copies, copy);
            }
        }
        memory.flush(&mut self.b, copies);
    }

    /// All copies make the checks in a segment before any goes on to what is below them.
    fn checked_segment(&mut self, statements: &'a [Statement], copies: &mut [Lanes<'a>], passed: &[Carried]) {
        let end_of_checks = statements.iter().rposition(Statement::is_check).map_or(0, |last| last + 1);
        let (checks, below) = statements.split_at(end_of_checks);
        self.segment(checks, copies, &[]);
        self.segment(below, copies, passed);
    }

    fn memory(&self, copies: &[Lanes]) -> Memory<'a> {
        let mut between_copies = Vec::new();
        if copies.len() > 1 {
            between_copies.push((self.legal.tree().root.counter, 1));
            between_copies.extend(self.legal.skewed_loop().map(|(lp, lag)| (lp.counter, -i128::from(lag))));
        }
        Memory::new(between_copies, self.nest.form.sanitized && !self.is_pricing())
    }

    fn statement(&mut self, statement: &'a Statement, memory: &mut Memory<'a>, copies: &mut [Lanes<'a>], copy: usize) {
        match statement {
            Statement::Access(store) if store.is_store => memory.store(&mut self.b, copies, copy, store),
            Statement::Access(load) => memory.load(&mut self.b, copies, copy, load),
            Statement::Call(call) => copies[copy].call(&mut self.b, call, call.when),
            Statement::Check(fails) => {
                // The original, which is emitted only for its price, has no strips.
                let Some(strip) = self.strip else { return assert!(self.is_pricing(), "a check needs a strip") };
                let has_failed = copies[copy].any(&mut self.b, *fails);
                self.b.leave_if(has_failed, strip.label);
            }
            Statement::Loop(_) => unreachable!("a loop is no simple statement"),
        }
    }

    /// An inner loop and the segment below it.
    fn inner_loop(&mut self, lp: &'a Loop, below: &'a [Statement], copies: &mut [Lanes<'a>], passed: &[Carried]) {
        if lp.bulk {
            for lanes in copies.iter() {
                bulk(&mut self.b, lp, lanes);
            }
            return self.checked_segment(below, copies, passed);
        }
        if self.legal.tree().is_fill(lp) {
            let count = copies[0].translate(&mut self.b, &lp.trips);
            self.iterate(lp, &mut copies[..1], &[State::new()], Iterations::up_to(count));
            return self.segment(below, copies, passed);
        }
        let states = copies.iter_mut().map(|lanes| self.initial_state(lp, lanes)).collect_vec();
        let counts = copies.iter_mut().map(|lanes| lanes.translate(&mut self.b, &lp.trips)).collect_vec();
        let may_disagree = copies.len() > 1 && self.legal.tree().is_divergent(lp);
        if counts.iter().all_equal() && !may_disagree || self.is_pricing() {
            let iterations = self.iterations_in_panel(lp).unwrap_or_else(|| Iterations::up_to(counts[0].clone()));
            self.iterate_if_reached(lp, copies, &states, iterations);
            for (lanes, state) in copies.iter_mut().zip(&states) {
                bind_results(&mut self.b, lp, lanes, state);
            }
            return self.checked_segment(below, copies, passed);
        }
        // The copies share the shortest count. Then each finishes its own, and goes on to the segment below.
        let mut shared = self.shared_count(lp, &counts);
        self.iterate_if_reached(lp, copies, &states, Iterations::up_to(shared.clone()));
        if may_disagree {
            let have_shared = self.all_reach(lp, copies);
            let count = self.b.sum(&shared);
            let none = self.b.int(0);
            shared = self.b.select(have_shared, count, none).into();
        }
        // No copy may store while another's check can still fail.
        let finishes_together = self.legal.tree().root.has_checks();
        for (copy, count) in counts.into_iter().enumerate() {
            let tail = Iterations { from: shared.clone(), to: count, is_tail: true };
            self.iterate_if_reached(lp, &mut copies[copy..=copy], &states[copy..=copy], tail);
            bind_results(&mut self.b, lp, &mut copies[copy], &states[copy]);
            if !finishes_together {
                pass_on(&mut self.b, copies, copy, passed);
                self.segment(below, &mut copies[copy..=copy], &[]);
            }
        }
        if finishes_together {
            self.checked_segment(below, copies, passed);
        }
    }

    /// The iterations that every copy has. In a triangle that is one copy's count, which makes the others' tails constant.
    fn shared_count(&mut self, lp: &Loop, counts: &[Poly]) -> Poly {
        let is_least =
            |count: &&Poly| counts.iter().all(|other| (other - *count).as_constant().is_some_and(|more| more >= 0));
        match counts.iter().find(is_least) {
            Some(least) if self.nest.guards.always_holds(&self.nest.graph, &lp.trips) => least.clone(),
            _ => shortest(&mut self.b, counts),
        }
    }

    /// Whether every copy has a lane that reaches the loop.
    fn all_reach(&mut self, lp: &Loop, copies: &mut [Lanes<'a>]) -> Value {
        let asked = if self.legal.tree().is_divergent(lp) { copies.len() } else { 1 };
        let reach = copies[..asked].iter_mut().map(|lanes| lanes.any(&mut self.b, lp.guard)).collect_vec();
        self.b.all(reach)
    }

    /// An interchange may leave a loop around one that is empty. The source never looks at its count, which may be huge.
    fn condition_of_all_work(&self, lp: &Loop) -> Option<Value> {
        let graph = &self.nest.graph;
        let inner = lp.children().exactly_one().ok().filter(|inner| inner.may_be_empty && lp.is_stateless())?;
        let is_part_of_it = |statement: &Statement| match statement {
            Statement::Access(access) => Logic::default().implies(graph, access.when, inner.entered),
            other => other.is_loop(),
        };
        let is_fixed = !self.legal.tree().changes_in(self.nest, lp, [inner.entered]);
        (is_fixed && lp.body.iter().all(is_part_of_it)).then_some(inner.entered)
    }

    /// Runs the loop if all copies reach it. The lanes that would skip it are inactive in it.
    fn iterate_if_reached(&mut self, lp: &'a Loop, copies: &mut [Lanes<'a>], states: &[State], iterations: Iterations) {
        let mut is_reached = self.all_reach(lp, copies);
        let mut inside = copies.iter().map(Lanes::fork).collect_vec();
        for lanes in &mut inside {
            if lanes.varies(lp.guard) {
                lanes.restrict(lp.guard);
            }
        }
        let runs = self.condition_to_run(lp, is_reached, &iterations);
        let block = self.b.next_label();
        self.b.optional_loops.push(OptionalLoop { block, runs });
        if let Some(condition) = self.condition_of_all_work(lp) {
            let have_work = inside.iter().map(|lanes| lanes.fork().any(&mut self.b, condition)).collect_vec();
            let has_work = self.b.any(have_work);
            is_reached = self.b.and(is_reached, has_work);
        }
        let label = self.b.open(false);
        // The root's remainders do without panels.
        let has_all_copies = inside.len() == self.legal.copies() as usize;
        match Panels::plan(self.nest, self.legal, lp).filter(|_| has_all_copies) {
            Some(panels) => self.iterate_in_panels(lp, panels, &mut inside, states, iterations),
            None => self.iterate(lp, &mut inside, states, iterations),
        }
        self.b.optional_loops.pop();
        self.b.close_if(label, is_reached, 1.0);
    }

    /// True for a loop that the source always enters, so that what is fixed in it needs no idle operands.
    pub(super) fn condition_to_run(&mut self, lp: &Loop, is_reached: Value, iterations: &Iterations) -> Value {
        if self.is_pricing() || self.nest.graph.is_true(lp.entered) {
            return self.b.truth(true);
        }
        if lp.until.is_some() {
            return is_reached;
        }
        let [from, to] = [&iterations.from, &iterations.to].map(|bound| self.b.sum(bound));
        let has_iterations = self.b.less(from, to);
        self.b.and(is_reached, has_iterations)
    }
}

/// Gives a copy the carried values that the copy before it leaves.
pub(super) fn pass_on(b: &mut Builder, copies: &mut [Lanes], copy: usize, passed: &[Carried]) {
    let Some(previous) = copy.checked_sub(1) else { return };
    for carried in passed {
        let value = copies[previous].scalar(b, carried.next);
        copies[copy].bind_scalar(carried.phi, value);
    }
}

pub(super) fn bind_results(b: &mut Builder, lp: &Loop, lanes: &mut Lanes, state: &State) {
    for (result, held) in lp.results.iter().zip(&state[lp.carried.len()..]) {
        lanes.bind(result.after, held.get(b));
    }
}

/// The least count, or zero if that is negative.
fn shortest(b: &mut Builder, counts: &[Poly]) -> Poly {
    let is_linear = counts.iter().tuple_windows().map(|(count, next)| next - count).all_equal();
    let candidates = if is_linear { vec![&counts[0], &counts[counts.len() - 1]] } else { counts.iter().collect() };
    let candidates = candidates.into_iter().map(|count| b.sum(count)).collect_vec();
    let least = candidates.into_iter().reduce(|least, count| b.min(least, count)).expect("there are copies");
    let zero = b.int(0);
    b.max(least, zero).into()
}

/// A loop that stands for a `memcpy` has a load and a store, and one for a `memset` only the store.
fn bulk(b: &mut Builder, lp: &Loop, lanes: &Lanes) {
    let mut start = lanes.fork();
    start.set_counter(lp.counter, Poly::default());
    let is_entered = start.scalar(b, lp.entered);
    let bytes = start.evaluate(b, &lp.trips);
    let accesses = lp.accesses().collect_vec();
    let addresses = accesses.iter().map(|access| start.place(b, &access.address, Scalar::I8).lane(b, 0)).collect_vec();
    let statement = match addresses[..] {
        [from, to] => program::Statement::Copy { to, from, bytes },
        _ => program::Statement::Fill { to: addresses[0], byte: start.scalar(b, accesses[0].value), bytes },
    };
    b.when(is_entered, 1.0, |b| b.push(statement));
}
