//! Emits some iterations of one loop: its main loop, and the remainders after it.

use itertools::Itertools;

use super::blocks::Blocks;
use super::levels::{self, Level};
use super::sums::Sums;
use super::{Emitter, Iterations, Purpose, State, in_every_lane, prefetch};
use crate::analysis::poly::Poly;
use crate::cost::{nest as cost, traffic};
use crate::environment::may_raise;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Math};
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::loops::{Access, Loop};
use crate::nest::schedule::{Mode, vector_lanes};

/// One copy's [`State`], read from its variables.
type Values = Vec<Wide>;

/// What the levels of one loop share.
struct Progress<'p, 'a> {
    lp: &'a Loop,
    copies: &'p [Lanes<'a>],
    states: &'p [State],
    /// For each copy, if the loop is in lanes and carries values.
    sums: Vec<Sums>,
    /// The first iteration that has yet to run.
    next: Variable,
    end: Value,
    is_tail: bool,
}

impl<'a> Emitter<'a> {
    /// Runs the iterations for all copies. Each starts from its state and leaves it updated.
    pub(super) fn iterate(&mut self, lp: &'a Loop, copies: &mut [Lanes<'a>], states: &[State], iterations: Iterations) {
        if self.legal.mode(lp) == Some(Mode::Across) && copies.len() > 1 {
            return self.iterate_across(lp, copies, states, iterations);
        }
        if let Some(until) = lp.until {
            return self.iterate_until(lp, until, copies, states);
        }
        if let Some(count) = short_tail(lp, &iterations) {
            return self.expand(lp, copies, states, &iterations.from, count);
        }
        let blocks = Blocks::plan(self.nest, self.legal, lp, &mut copies[0]);
        let levels = self.levels(lp, &iterations, blocks.as_ref());
        let from = self.b.sum(&iterations.from);
        let end = self.b.sum(&iterations.to);
        let Some((&main, remainders)) = levels.split_first() else { return };
        let mut sums = Vec::new();
        if self.is_in_lanes(lp, main) && !lp.carried.is_empty() {
            sums.resize_with(copies.len(), || Sums::new(&mut self.b, &self.nest.graph, lp, main.factor));
        }
        let next = self.b.variable(from);
        let progress = Progress { lp, copies, states, sums, next, end, is_tail: iterations.is_tail };
        self.around.push(lp);
        self.level(&progress, main, true, blocks);
        if !self.is_pricing() {
            for &remainder in remainders {
                self.level(&progress, remainder, false, None);
            }
        }
        self.around.pop();
        for (sums, state) in progress.sums.iter().zip(states) {
            sums.finish(&mut self.b, lp, state);
        }
    }

    /// Runs so many iterations of an innermost loop, one after another and without a loop.
    fn expand(&mut self, lp: &'a Loop, copies: &[Lanes<'a>], states: &[State], from: &Poly, count: i128) {
        for (outside, state) in copies.iter().zip(states) {
            let mut values = state.iter().map(|held| held.get(&mut self.b)).collect_vec();
            for number in 0..count {
                let mut lanes = at_iteration(lp, outside, &(from + number), &values);
                self.innermost_body(lp, std::slice::from_mut(&mut lanes), None);
                values = outputs(&mut self.b, lp, &mut lanes);
            }
            for (held, value) in state.iter().zip(&values) {
                held.set(&mut self.b, value);
            }
        }
    }

    fn is_in_lanes(&self, lp: &Loop, level: Level) -> bool {
        matches!(self.legal.mode(lp), Some(Mode::Lanes(_))) && level.factor > 1
    }

    /// A sum would count an iteration twice. And with a probe, the root's loads are trusted to stay above its last stores.
    fn may_repeat(&self, lp: &Loop) -> bool {
        let is_probed = self.legal.tree().is_root(lp) && self.nest.probe.is_some();
        self.legal.may_repeat(lp) && lp.carried.is_empty() && !is_probed
    }

    fn levels(&self, lp: &Loop, iterations: &Iterations, blocks: Option<&Blocks>) -> Vec<Level> {
        let count = (&iterations.to - &iterations.from).as_constant();
        match self.legal.mode(lp) {
            Some(Mode::Copies(copies)) => {
                levels::of_copies(copies, count, self.legal.schedule().values().contains(&Mode::Across))
            }
            // A copy runs all of this loop alone if another has skipped it.
            Some(Mode::Lanes(width)) if iterations.is_tail && self.legal.tree().is_divergent(lp) => {
                let one_vector = vector_lanes(self.nest, lp, self.b.target).min(width);
                levels::of_whole_steps(one_vector, one_vector)
            }
            // A few iterations are cheaper one by one than in a vector that overlaps the store before it.
            Some(Mode::Lanes(_)) if iterations.is_tail && lp.is_innermost() => vec![Level::SERIAL],
            Some(Mode::Lanes(width)) => self.levels_of_lanes(lp, width, count, iterations.is_tail),
            _ => levels::of_unrolling(blocks.map_or(1, Blocks::iterations)),
        }
    }

    fn levels_of_lanes(&self, lp: &Loop, width: u32, count: Option<i128>, is_tail: bool) -> Vec<Level> {
        let one_vector = vector_lanes(self.nest, lp, self.b.target).min(width);
        // The iterations before a strip have not been tested with it, so no step may move back over them.
        // A loop that runs in turn may be too short to move back in, since the nest gains whatever its count.
        if self.legal.tree().is_root(lp) && self.probe().is_some() || lp.runs_in_turn {
            return levels::of_whole_steps(width, one_vector);
        }
        let mut levels = if is_tail {
            levels::of_lanes(one_vector, one_vector, None, true)
        } else {
            levels::of_lanes(width, one_vector, count, self.may_repeat(lp) || !self.is_slowed_by_masks(lp))
        };
        if matches!(&self.purpose, Purpose::Running { halved } if halved.contains(&lp.counter)) {
            levels.push(Level { factor: one_vector / 2, least: 1 });
        }
        // A test on entry vouches for a fixed count, but a ragged one may be less than a vector.
        if self.legal.tree().is_ragged(lp) {
            levels.push(Level::SERIAL);
        }
        levels
    }

    /// Whether an innermost loop has a store or a sum to mask, or a floating-point operation to keep idle.
    fn is_slowed_by_masks(&self, lp: &Loop) -> bool {
        let graph = &self.nest.graph;
        if !lp.carried.is_empty() {
            return true;
        }
        lp.loops().into_iter().filter(|each| each.is_innermost()).any(|each| {
            each.until.is_some()
                || each.accesses().any(|access| access.is_store)
                || graph.cone(each.outputs()).into_iter().any(|value| may_raise(&graph[value].op))
        })
    }

    /// One loop of the program.
    fn level(&mut self, progress: &Progress<'_, 'a>, level: Level, is_main: bool, blocks: Option<Blocks>) {
        let Progress { lp, end, .. } = *progress;
        let b = &mut self.b;
        let label = b.open(true);
        let next = b.get(progress.next);
        let factor = b.int(level.factor);
        let last_start = b.sub(end, factor);
        let limit = b.with(Binary::Sub, end, level.least - 1);
        let goes_on = b.less(next, limit);
        b.leave_unless(goes_on, label);
        let first = if level.moves_back() { b.min(next, last_start) } else { next };
        // LLVM would give each address in the inner loops a counter of its own out here. Finding those takes a third of
        // its time for the nest, and most of them end up on the stack.
        let start = if lp.is_innermost() { first } else { b.math(Math::Fence, &[first]) };

        let copies = self.copies_in_step(progress, level, start, next);
        let mut values = Vec::new();
        if self.is_in_lanes(lp, level) && !progress.sums.is_empty() {
            self.add_to_sums(progress, &copies, start);
        } else {
            values = self.step(progress, &copies, start, level.factor, blocks);
        }
        if is_main && !self.is_pricing() {
            prefetch::next_columns(&mut self.b, self.nest, self.legal, lp, &copies, start);
            prefetch::next_rows(&mut self.b, self.nest, self.legal, lp, &copies, start);
            prefetch::next_narrow_rows(&mut self.b, self.nest, self.legal, lp, &copies, start);
        }
        for (held, value) in progress.states.iter().flatten().zip(values.iter().flatten()) {
            held.set(&mut self.b, value);
        }
        let after = self.b.add(first, factor);
        self.b.set(progress.next, after);
        if let Some(strip) = self.strip.filter(|_| self.legal.tree().is_root(lp)) {
            self.b.set(strip.reached, after);
        }

        let iterations = match self.legal.mode(lp) {
            Some(Mode::Stock(lanes)) => cost::stock_efficiency(self.b.target) * f64::from(lanes),
            _ => level.factor.into(),
        };
        let step = traffic::Step { loops: &self.around, start, iterations, unrolled: self.unrolled(lp, level.factor) };
        let traffic = if self.is_pricing() { traffic::cycles(&mut self.b, &step, &copies) } else { 0.0 };
        let is_hot = is_main && !progress.is_tail;
        let frequency = if is_hot { cost::steps(self.legal.tree(), lp, iterations) } else { cost::REMAINDER_FREQUENCY };
        // A step cannot move back beyond the loop's first iteration.
        let is_too_wide = if level.moves_back() { self.b.less_than(last_start, 0) } else { self.b.truth(false) };
        let fits = self.b.not(is_too_wide);
        self.b.close_loop(label, fits, frequency, traffic);
    }

    /// The copies, in this level's lanes. The step starts at iteration `start`, and all before `next` have run.
    fn copies_in_step(
        &mut self,
        progress: &Progress<'_, 'a>,
        level: Level,
        start: Value,
        next: Value,
    ) -> Vec<Lanes<'a>> {
        let lp = progress.lp;
        let tree = self.legal.tree();
        let is_in_lanes = self.is_in_lanes(lp, level);
        let may_repeat = self.may_repeat(lp) && !progress.is_tail;
        let mut copies = Vec::new();
        for outside in progress.copies {
            let mut lanes = if is_in_lanes { outside.widened(lp.counter, level.factor) } else { outside.fork() };
            if let Some(scratch) = tree.scratch.as_ref().filter(|_| tree.is_root(lp)) {
                lanes.bind_scalar(scratch.first_iteration, start);
            }
            if level.moves_back() && !may_repeat && !self.is_pricing() {
                let finished = self.b.sub(next, start);
                let mask = lanes_from(&mut self.b, &lanes, finished);
                lanes.bind(self.nest.new_lanes, mask);
                lanes.skip_finished(self.nest.new_lanes);
                self.reloads_finished_lanes |= self.may_load_other_numbers_again(lp);
            } else if is_in_lanes {
                lanes.bind_scalar(self.nest.new_lanes, self.b.truth(true));
            }
            copies.push(lanes);
        }
        copies
    }

    /// Whether a finished lane may load what it has stored, or garbage in place of a load that is masked.
    fn may_load_other_numbers_again(&self, lp: &Loop) -> bool {
        let (stores, loads): (Vec<&Access>, Vec<_>) = lp.accesses().partition(|access| access.is_store);
        loads.iter().any(|load| {
            stores.iter().any(|store| store.family == load.family)
                || !self.nest.graph.is_true(load.when)
                || !self.legal.tree().is_affine(self.nest, &load.address)
        })
    }

    /// How often a step of so many iterations repeats the body.
    fn unrolled(&self, lp: &Loop, factor: u32) -> u32 {
        if matches!(self.legal.mode(lp), Some(Mode::Copies(_) | Mode::Lanes(_))) { 1 } else { factor }
    }

    /// Runs `factor` iterations from `start`, and returns each copy's state after them.
    fn step(
        &mut self,
        progress: &Progress<'_, 'a>,
        copies: &[Lanes<'a>],
        start: Value,
        factor: u32,
        mut blocks: Option<Blocks>,
    ) -> Vec<Values> {
        let lp = progress.lp;
        let start = Poly::from(start);
        let read = |state: &State| state.iter().map(|held| held.get(&mut self.b)).collect_vec();
        let mut values = progress.states.iter().map(read).collect_vec();
        if matches!(self.legal.mode(lp), Some(Mode::Copies(_))) {
            return vec![self.jammed_iterations(lp, &copies[0], &values[0], &start, factor)];
        }
        for number in 0..self.unrolled(lp, factor) {
            let iteration = &start + i128::from(number);
            let inside = copies.iter().zip(&values).map(|(lanes, values)| at_iteration(lp, lanes, &iteration, values));
            let mut inside = inside.collect_vec();
            if let Some(blocks) = &mut blocks {
                blocks.begin_iteration(number);
            }
            if lp.is_innermost() {
                self.unpack(lp, &mut inside, &iteration);
                self.innermost_body(lp, &mut inside, blocks.as_mut());
            } else {
                self.outer_body(lp, &mut inside, &[], &[]);
            }
            values = inside.iter_mut().map(|lanes| outputs(&mut self.b, lp, lanes)).collect();
        }
        values
    }

    /// One step of a loop in lanes whose carried values are sums.
    fn add_to_sums(&mut self, progress: &Progress<'_, 'a>, copies: &[Lanes<'a>], start: Value) {
        let lp = progress.lp;
        let zero = |carried: &Carried| Wide::Uniform(self.b.constant(self.nest.graph[carried.phi].ty, 0));
        let zeros = lp.carried.iter().map(zero).collect_vec();
        let mut inside = copies.iter().map(|lanes| at_iteration(lp, lanes, &start.into(), &zeros)).collect_vec();
        self.innermost_body(lp, &mut inside, None);
        for (sums, lanes) in progress.sums.iter().zip(&mut inside) {
            sums.add_step(&mut self.b, lp, lanes, self.nest.new_lanes);
        }
    }

    /// Makes the root's copies. The first starts from `values`, and the state that the last leaves is returned.
    fn jammed_iterations(
        &mut self,
        root: &'a Loop,
        top: &Lanes<'a>,
        values: &[Wide],
        start: &Poly,
        count: u32,
    ) -> Values {
        let mut copies = vec![at_iteration(root, top, start, values)];
        for number in 1..count {
            copies.push(at_iteration(root, top, &(start + i128::from(number)), &[]));
        }
        match self.legal.skewed_loop().filter(|_| count > 1) {
            Some((inner, lag)) => self.skewed_body(inner, lag, &mut copies),
            None => {
                let (early, late) = self.legal.tree().early_and_late_carried(self.nest);
                self.outer_body(root, &mut copies, &early, &late);
            }
        }
        outputs(&mut self.b, root, &mut copies[count as usize - 1])
    }
}

/// The iterations in a tail, if they are known and take no more code than a loop would.
fn short_tail(lp: &Loop, iterations: &Iterations) -> Option<i128> {
    let count = (&iterations.to - &iterations.from).as_constant()?;
    (iterations.is_tail && lp.is_innermost() && cost::may_expand_tail(lp, count)).then_some(count)
}

pub(super) fn at_iteration<'a>(lp: &Loop, outside: &Lanes<'a>, iteration: &Poly, values: &[Wide]) -> Lanes<'a> {
    let mut lanes = outside.fork();
    lanes.set_counter(lp.counter, iteration.clone());
    for (carried, value) in lp.carried.iter().zip(values) {
        lanes.bind(carried.phi, value.clone());
    }
    lanes
}

pub(super) fn outputs(b: &mut Builder, lp: &Loop, lanes: &mut Lanes) -> Values {
    lp.outputs().map(|output| in_every_lane(b, lanes, output)).collect()
}

/// The lanes from number `first` on, as a mask of every width.
fn lanes_from(b: &mut Builder, lanes: &Lanes, first: Value) -> Wide {
    let mut cuts = Vec::new();
    for scalar in [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64] {
        let first = b.cast(Cast::Trunc, first, scalar);
        let mut pieces = Vec::new();
        for span in lanes.spans(b, scalar) {
            let numbers = b.lane_numbers(scalar, span);
            let first = b.splat(first, span.lanes);
            let is_before = b.less(numbers, first);
            pieces.push(b.not(is_before));
        }
        cuts.push(pieces);
    }
    Wide::Cuts(cuts)
}
