//! Emits a nest under a schedule.
//!
//! A list of [`Lanes`] stands for the copies that run together. A run of statements is emitted for each
//! in turn; an inner loop is emitted once, for all of them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::blocks::Blocks;
use super::levels::{self, Level};
use super::memory::{Fresh, Memory};
use super::schedule::{Mode, Schedule, Shape};
use super::search::vector_lanes;
use super::traffic;
use super::tree::{Counted, Facts, Step};
use crate::analysis::poly::Poly;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::{Carried, Form};
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast};
use crate::ir::program::{Program, Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};
use crate::target::Target;

/// The trip count for which a loop is priced, if nothing better is known.
const USUAL_TRIPS: u32 = 120;
/// LLVM's reductions lose this much to their horizontal sums and remainders.
const STOCK_EFFICIENCY: f64 = 0.55;

pub struct Generator<'a> {
    facts: &'a Facts,
    shape: &'a Shape,
    schedule: &'a Schedule,
    b: Builder,
    /// What a whole program needs. Without it only main loops are emitted, for pricing.
    whole: Option<&'a Whole>,
    fresh: Option<Fresh<'a>>,
    /// The loops being emitted, outermost first.
    around: Vec<&'a Counted>,
}

pub struct Whole {
    /// A cheap test of the trip counts, and the guards.
    pub is_short: Value,
    pub is_safe: Value,
    pub fresh: Value,
    pub narrowed: FxHashMap<Value, Value>,
    pub sanitized: bool,
}

/// One copy's carried values of a loop, followed by its results.
type State = Vec<Held>;

/// The iterations from `from` up to `to`, as polynomials of the program.
#[derive(Clone)]
struct Stretch {
    from: Poly,
    to: Poly,
}

fn spread(b: &mut Builder, lanes: &mut Lanes, value: Value) -> Wide {
    match lanes.source.scalar(value) {
        _ if lanes.width == 1 => Wide::Uniform(lanes.scalar(b, value)),
        Scalar::Bool => Wide::Bits(lanes.bits(b, value)),
        _ => lanes.pieces(b, value).into(),
    }
}

impl<'a> Generator<'a> {
    pub fn sketch(facts: &'a Facts, shape: &'a Shape, schedule: &'a Schedule, target: Target) -> Program {
        let mut b = Builder::new(target, []);
        b.freezes_loads = false;
        let mut generator = Self { facts, shape, schedule, b, whole: None, fresh: None, around: vec![] };
        let mut top = generator.prelude();
        generator.root(&mut top, &shape.root.trips);
        generator.b.finish(0)
    }

    pub fn program(
        facts: &'a Facts,
        form: &Form,
        shape: &'a Shape,
        schedule: &'a Schedule,
        target: Target,
        whole: &'a Whole,
    ) -> Program {
        let mut b = Builder::new(target, form.root.carried.iter().map(|carried| facts.graph[carried.phi].ty));
        b.freezes_loads = false;
        let mut generator = Self { facts, shape, schedule, b, whole: Some(whole), fresh: None, around: vec![] };
        
        let mut top = generator.prelude();
        let is_short = top.scalar(&mut generator.b, whole.is_short);
        generator.b.decline_if(is_short);
        let is_safe = top.scalar(&mut generator.b, whole.is_safe);
        let is_unsafe = generator.b.not(is_safe);
 generator.b.decline_if(is_unsafe);
        generator.b.push(Statement::Dispatch);
        // The original loop runs the last iteration if the code after it needs more than the carried values.
        let trips = &shape.root.trips - i128::from(shape.holds_back);
        let state = generator.root(&mut top, &trips);
        let b = &mut generator.b;
        let (_, last) =
            facts.guards.counters.iter().find(|counter| counter.0 == form.root.counter).expect("the root is counted");
        let (run, mut end) = (top.translate(b, &(last + i128::from(!shape.holds_back))), top.fork());
        end.set_counter(form.root.counter, run);
        shape.root.carried.iter().zip(&state).for_each(|(carried, held)| end.bind(carried.phi, held.get(b)));
        for (carried, at) in form.root.carried.iter().zip(0..) {
            let value = end.scalar(b, carried.phi);
            b.set(Variable(at), value);
        }
        if !shape.holds_back {
            b.push(Statement::Finish);
        }
        
        generator.b.finish(form.root.carried.len())
    }

    fn prelude(&mut self) -> Lanes<'a> {
        let mut top = Lanes::new(&self.facts.graph, &self.facts.closed_forms);
        
        for load in &self.facts.prelude {
            if !top.is_known(load.value) {
                let Wide::Uniform(loaded) = top.load(&mut self.b, &load.site, true) else {
                    unreachable!("there is one lane")
                };
                top.bind_scalar(load.value, self.b.freeze(loaded));
            }
        }
        top
    }

    fn root(&mut self, top: &mut Lanes<'a>, trips: &Poly) -> State {
        if let Some(scratch) = &self.shape.scratch {
 top.bind_scalar(scratch.buffer, self.b.buffer(scratch.bytes));
 }
let (root, copies) = (&self.shape.root, std::slice::from_mut(top));
        self.run(&self.shape.before, copies, None, &[], &[]);
        let (state, to) = (self.state(root, &mut copies[0]), copies[0].translate(&mut self.b, trips));
        self.stretch(root, copies, std::slice::from_ref(&state), Stretch { from: Poly::default(), to });
        state
    }

    /// Emits statements without loops. Each copy takes the `passed` values from the copy before it.
    fn run(
        &mut self,
        steps: &'a [Step],
        copies: &mut [Lanes<'a>],
        mut blocks: Option<&mut Blocks>,
        passed: &[Carried],
        outputs: &[Value],
    ) {
        let (b, is_jammed) = (&mut self.b, copies.len() > 1);
        let mut memory = Memory::new(self.fresh, self.whole.is_some_and(|whole| whole.sanitized));
        for copy in 0..copies.len() {
            for carried in passed.iter().filter(|_| copy > 0) {
                let value = copies[copy - 1].scalar(b, carried.next);
                copies[copy].bind_scalar(carried.phi, value);
            }
            for step in steps {
                match step {
                    Step::Touch(touch) => {
                        let is_shared = !is_jammed || !touch.site.address.has(self.shape.root.counter);
                        memory.touch(b, copies, copy, touch, is_shared, blocks.as_deref_mut());
                    }
                    Step::Call(call) => {
                        let lanes = &mut copies[copy];
                        let when = lanes.any(b, self.fresh.map_or(call.when, |fresh| fresh.narrowed[&call.when]));
                        let args = call.args.iter().map(|&arg| lanes.scalar(b, arg)).collect();
                        let kept = call.result.map(|result| b.zeroed(lanes.source[result].ty));
                        b.when(when, if kept.is_some() { 1.0 } else { RARELY }, |b| {
                            let result = call.result.map(|result| b.define(lanes.source[result].ty));
                            b.push(Statement::Call { result, args, origin: call.origin });
                            kept.zip(result).into_iter().for_each(|(kept, result)| b.set(kept, result));
                        });
                        call.result
                            .zip(kept)
                            .into_iter()
                            .for_each(|(result, kept)| lanes.bind_scalar(result, b.get(kept)));
                    }
                    Step::Loop(_) => unreachable!("a run has no loops"),
                }
            }
            // Finishing a copy before the next one starts keeps few values live.
            outputs.iter().for_each(|&output| _ = spread(b, &mut copies[copy], output));
        }
        memory.flush(b, copies);
    }

    fn body(&mut self, lp: &'a Counted, copies: &mut [Lanes<'a>], blocks: Option<&mut Blocks>, passed: &[Carried]) {
        let runs = lp.body.split(|step| step.as_loop().is_some()).collect_vec();
        let outputs = lp.carried.iter().map(|carried| carried.next).filter(|_| lp.is_innermost()).collect_vec();
        self.run(runs[0], copies, blocks, &[], &outputs);
        for (at, inner) in lp.children().enumerate() {
            self.inner(inner, runs[at + 1], copies, if at + 2 == runs.len() { passed } else { &[] });
        }
    }

    fn state(&mut self, lp: &Counted, lanes: &mut Lanes<'a>) -> State {
        let b = &mut self.b;
        let mut initial = lp.carried.iter().map(|carried| spread(b, lanes, carried.init)).collect_vec();
        for &(result, _) in &lp.results {
            let (mut blank, zero) = (lanes.fork(), b.constant(lanes.source[result].ty, 0));
            blank.bind_scalar(result, zero);
            initial.push(spread(b, &mut blank, result));
        }
        initial.iter().map(|wide| Held::new(b, wide)).collect()
    }

    /// An inner loop and the run below it. Where the copies' counts differ, they share the shortest.
    fn inner(&mut self, lp: &'a Counted, below: &'a [Step], copies: &mut [Lanes<'a>], passed: &[Carried]) {
        if lp.bulk {
            copies.iter_mut().for_each(|lanes| self.bulk(lp, lanes));
            return self.run(below, copies, None, passed, &[]);
        }
        let states = copies.iter_mut().map(|lanes| self.state(lp, lanes)).collect_vec();
        let counts = copies.iter_mut().map(|lanes| lanes.translate(&mut self.b, &lp.trips)).collect_vec();
        let guard = copies[0].any(&mut self.b, lp.guard);
        let guarded = |this: &mut Self, copies: &mut [Lanes<'a>], states: &[State], stretch: Stretch| {
            let label = this.b.open(false);
            this.stretch(lp, copies, states, stretch);
            this.b.close_if(label, guard, 1.0);
        };
        let finish = |b: &mut Builder, lanes: &mut Lanes, state: &State| {
            lp.results
                .iter()
                .zip(&state[lp.carried.len()..])
                .for_each(|(result, held)| lanes.bind(result.0, held.get(b)));
        };
        if counts.iter().all_equal() || self.whole.is_none() {
            guarded(self, copies, &states, Stretch { from: Poly::default(), to: counts[0].clone() });
            copies.iter_mut().zip(&states).for_each(|(lanes, state)| finish(&mut self.b, lanes, state));
            return self.run(below, copies, None, passed, &[]);
        }
        let [first, last] = [&counts[0], &counts[counts.len() - 1]].map(|count| self.b.sum(count));
        let (shortest, zero) = (self.b.min(first, last), self.b.int(0));
        let shared = Poly::from(self.b.max(shortest, zero));
        guarded(self, copies, &states, Stretch { from: Poly::default(), to: shared.clone() });
        for (copy, count) in counts.into_iter().enumerate() {
            guarded(self, &mut copies[copy..=copy], &states[copy..=copy], Stretch { from: shared.clone(), to: count });
            finish(&mut self.b, &mut copies[copy], &states[copy]);
            for carried in passed.iter().filter(|_| copy > 0) {
                let value = copies[copy - 1].scalar(&mut self.b, carried.next);
                copies[copy].bind_scalar(carried.phi, value);
            }
            self.run(below, &mut copies[copy..=copy], None, &[], &[]);
        }
    }

    fn bulk(&mut self, lp: &Counted, lanes: &mut Lanes<'a>) {
        let (b, touches, mut start) = (&mut self.b, lp.touches().collect_vec(), lanes.fork());
        start.set_counter(lp.counter, Poly::default());
        let (entered, bytes) = (start.scalar(b, lp.entered), start.evaluate(b, &lp.trips));
        let addresses =
            touches.iter().map(|touch| start.place(b, &touch.site.address, Scalar::I8).lane(b, 0)).collect_vec();
        let statement = match addresses[..] {
            [from, to] => Statement::Copy { to, from, bytes },
            _ => Statement::Fill { to: addresses[0], byte: start.scalar(b, touches[0].value), bytes },
        };
        b.when(entered, 1.0, |b| b.push(statement));
    }

    /// Runs a loop with the copies as its lanes.
    fn across(&mut self, lp: &'a Counted, copies: &mut [Lanes<'a>], states: &[State], stretch: Stretch) {
        let (b, graph) = (&mut self.b, &self.facts.graph);
        let mut lanes = copies[0].widened(self.shape.root.counter, copies.len() as u32);
        let join = |b: &mut Builder, scalars: Vec<Value>| -> Wide {
            let pieces =
                scalars.chunks(b.target.lanes(b.scalar(scalars[0])) as usize).map(|piece| b.build(piece)).collect_vec();
            if b.scalar(scalars[0]) != Scalar::Bool {
                return pieces.into();
            }
            let whole = b.concat(&pieces);
            Wide::Bits(b.mask_bits(whole))
        };
        for leaf in graph.leaves(lp.uses()).into_iter().filter(|&leaf| copies[0].binding(leaf).is_some()).collect_vec()
        {
            let scalars = copies.iter_mut().map(|copy| copy.scalar(b, leaf)).collect_vec();
            if !scalars.iter().all_equal() {
                lanes.bind(leaf, join(b, scalars));
            }
        }
        let joined = (0..states[0].len()).map(|at| {
            let scalars = states.iter().map(|state| state[at].pieces(b)[0]).collect();
            let wide = join(b, scalars);
            Held::new(b, &wide)
        });
        let joined = joined.collect_vec();
        self.stretch(lp, std::slice::from_mut(&mut lanes), std::slice::from_ref(&joined), stretch);
        let leaves = lp.carried.iter().map(|carried| carried.phi).chain(lp.results.iter().map(|result| result.0));
        for (at, leaf) in leaves.enumerate() {
            lanes.bind(leaf, joined[at].get(&mut self.b));
            for (state, lane) in states.iter().zip(0..) {
                let scalar = lanes.lane(&mut self.b, leaf, lane);
                state[at].set(&mut self.b, &Wide::Uniform(scalar));
            }
        }
    }

    fn stretch(&mut self, lp: &'a Counted, copies: &mut [Lanes<'a>], states: &[State], stretch: Stretch) {
        let mode = self.schedule.get(&lp.counter).copied();
        if mode == Some(Mode::Across) && copies.len() > 1 {
            return self.across(lp, copies, states, stretch);
        }
        let (is_tail, known) = (!stretch.from.is_zero(), (&stretch.to - &stretch.from).as_constant());
        let is_jammed = copies.len() > 1;
        let mut blocks = Blocks::plan(self.facts, lp, &mut copies[0], is_jammed);
        let repeats_safely = !is_tail && self.shape.repeatable.get(&lp.counter) == Some(&true);
        let mut levels = match mode {
            Some(Mode::Copies(factor)) => {
                levels::of_copies(factor, known, |wanted| self.schedule.values().contains(&wanted))
            }
            Some(Mode::Lanes(width)) => {
                let narrowest = vector_lanes(self.facts, lp, self.b.target).min(width);
                let stores_inside =
                    lp.loops().iter().any(|each| each.is_innermost() && each.touches().any(|touch| touch.is_store));
                let is_cheap = is_tail || repeats_safely || !stores_inside;
                let mut levels = levels::of_lanes(
                    if is_tail { narrowest } else { width },
                    narrowest,
                    known.filter(|_| !is_tail),
                    is_cheap,
                );
                // A guard vouches for a fixed count; one that changes may be less than a vector.
                levels.extend(
                    lp.trips.atoms().any(|atom| self.facts.twins.contains_key(&atom)).then_some(Level::whole(1)),
                );
                levels
            }
            _ => blocks.iter().map(|blocks| blocks.unroll).chain([1]).dedup().map(Level::whole).collect(),
        };
        levels.truncate(if self.whole.is_some() { usize::MAX } else { 1 });

        let (from, to) = (self.b.sum(&stretch.from), self.b.sum(&stretch.to));
        let position = self.b.variable(from);
        self.around.push(lp);
        for (at, level) in levels.into_iter().enumerate() {
            let b = &mut self.b;
            let label = b.open(true);
            let (reached, step) = (b.get(position), b.int(level.factor));
            let (last_start, end) = (b.sub(to, step), b.with(Binary::Sub, to, level.least - 1));
            let goes_on = b.less(reached, end);
            b.leave_unless(goes_on, label);
            let start = if level.overlaps() { b.min(reached, last_start) } else { reached };
            let outer_fresh = self.fresh;
            let is_lanes = matches!(mode, Some(Mode::Lanes(_))) && level.factor > 1;
            let mut inside = copies
                .iter()
                .map(|lanes| if is_lanes { lanes.widened(lp.counter, level.factor) } else { lanes.fork() })
                .collect_vec();
            for scratch in self.shape.scratch.iter().filter(|_| lp.counter == self.shape.root.counter) {
                inside[0].bind_scalar(scratch.first, start);
            }
            if let Some(whole) = self.whole.filter(|_| level.overlaps() && !repeats_safely) {
                let repeated = b.sub(reached, start);
                let mask = fresh_lanes(b, &inside[0], repeated);
                inside.iter_mut().for_each(|lanes| lanes.bind(whole.fresh, mask.clone()));
                self.fresh = Some(Fresh { mask: whole.fresh, narrowed: &whole.narrowed });
            }
            let turns = if matches!(mode, Some(Mode::Copies(_) | Mode::Lanes(_))) { 1 } else { level.factor };
            let copied = if matches!(mode, Some(Mode::Copies(_))) { level.factor } else { 1 };
            let mut blocks = blocks.take();
            let mut values =
                states.iter().map(|state| state.iter().map(|held| held.get(&mut self.b)).collect_vec()).collect_vec();
            for turn in 0..turns {
                blocks.iter_mut().for_each(|blocks| blocks.iteration = turn);
                values =
                    self.turn(lp, &inside, &values, &Poly::from(start) + i128::from(turn), copied, blocks.as_mut());
            }
            let b = &mut self.b;
            states.iter().flatten().zip(values.iter().flatten()).for_each(|(held, value)| held.set(b, value));
            let next = b.add(start, step);
            b.set(position, next);
            self.fresh = outer_fresh;
            let rate = if let Some(Mode::Stock(lanes)) = mode {
                STOCK_EFFICIENCY * f64::from(lanes)
            } else {
                level.factor.into()
            };
            let traffic = traffic::cycles(b, &self.around, &mut inside, start, turns, rate);
            let frequency = if at == 0 && !is_tail { self.frequency(lp, rate) } else { 0.5 };
            let fits = if level.overlaps() { self.b.less_than(last_start, 0) } else { self.b.truth(false) };
            let fits = self.b.not(fits);
            self.b.close_loop(label, fits, frequency, traffic);
        }
        self.around.pop();
    }

    /// The body, once for each copy and `copied` iterations from `start`. Returns each copy's next state.
    fn turn(
        &mut self,
        lp: &'a Counted,
        outer: &[Lanes<'a>],
        values: &[Vec<Wide>],
        start: Poly,
        copied: u32,
        blocks: Option<&mut Blocks>,
    ) -> Vec<Vec<Wide>> {
        let mut copies = Vec::new();
        for ((lanes, values), iteration) in outer.iter().zip(values).cartesian_product(0..copied) {
            let mut lanes = lanes.fork();
            lanes.set_counter(lp.counter, &start + i128::from(iteration));
            lp.carried
                .iter()
                .zip(values)
                .filter(|_| iteration == 0)
                .for_each(|(carried, value)| lanes.bind(carried.phi, value.clone()));
            copies.push(lanes);
        }
        self.body(lp, &mut copies, blocks, &lp.carried[..if copied > 1 { lp.carried.len() } else { 0 }]);
        let outputs =
            lp.carried.iter().map(|carried| carried.next).chain(lp.results.iter().map(|result| result.1)).collect_vec();
        let last = copies.iter_mut().skip(copied as usize - 1).step_by(copied as usize);
        last.map(|lanes| outputs.iter().map(|&output| spread(&mut self.b, lanes, output)).collect()).collect()
    }

    /// How often a main loop runs, with a share for its remainders.
    fn frequency(&self, lp: &Counted, rate: f64) -> f64 {
        let is_ragged = lp.trips.atoms().any(|atom| self.facts.twins.contains_key(&atom));
        let usual = lp.hints.trips.map_or(USUAL_TRIPS, |trips| trips.min(8 * USUAL_TRIPS)).min(if is_ragged {
            USUAL_TRIPS / 2
        } else {
            u32::MAX
        });
        match lp.trips.as_constant() {
            Some(trips) => (trips as f64 / rate + (trips as f64 / rate).ceil()) / 2.0,
            None => f64::from(usual.min(USUAL_TRIPS)) / rate + if rate > 1.0 { 0.35 } else { 0.0 },
        }
    }
}

/// The lanes from number `repeated` on, as a mask of every width.
fn fresh_lanes(b: &mut Builder, lanes: &Lanes, repeated: Value) -> Wide {
    let cut = |scalar| {
        let (repeated, spans) = (b.cast(Cast::Trunc, repeated, scalar), lanes.spans(b, scalar));
        let piece = |span: Span| {
            let (numbers, repeated) = (b.lane_numbers(scalar, span), b.splat(repeated, span.lanes));
            let is_repeated = b.less(numbers, repeated);
            b.not(is_repeated)
        };
        spans.into_iter().map(piece).collect()
    };
    Wide::Cuts([Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].map(cut).into())
}
