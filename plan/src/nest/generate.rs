//! Emits a nest under a schedule.
//!
//! A list of [`Lanes`] stands for the copies that run together. A run of statements is emitted for each
//! in turn; an inner loop is emitted once, for all of them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::blocks::Blocks;
use super::memory::{Fresh, Memory};
use super::schedule::{Schedule, Shape};
use super::tree::{Counted, Facts, Step, Touch};
use crate::analysis::poly::Poly;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::{Carried, Form};
use crate::ir::graph::Value;
use crate::ir::program::{Program, Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::widen::{Lanes, Wide};
use crate::target::Target;

pub struct Generator<'a> {
    pub(super) facts: &'a Facts,
    pub(super) shape: &'a Shape,
    pub(super) schedule: &'a Schedule,
    pub(super) b: Builder,
    /// What a whole program needs. Without it only main loops are emitted, for pricing.
    pub(super) whole: Option<&'a Whole>,
    pub(super) fresh: Option<Fresh<'a>>,
    /// The loops being emitted, outermost first.
    pub(super) around: Vec<&'a Counted>,
}

pub struct Whole {
    /// Tests of the trip counts, the cheapest first; and the guards.
    pub too_short: Vec<Value>,
    pub is_safe: Value,
    /// The lane loops that run in half a vector if they have too few iterations for a whole one.
    pub halved: Vec<Value>,
    pub fresh: Value,
    pub narrowed: FxHashMap<Value, Value>,
    pub sanitized: bool,
}

/// One copy's carried values of a loop, followed by its results.
pub type State = Vec<Held>;

/// The iterations from `from` up to `to`, as polynomials of the program.
#[derive(Clone)]
pub struct Stretch {
    pub from: Poly,
    pub to: Poly,
}

pub fn spread(b: &mut Builder, lanes: &mut Lanes, value: Value) -> Wide {
    match lanes.source.scalar(value) {
        _ if lanes.width == 1 => Wide::Uniform(lanes.scalar(b, value)),
        Scalar::Bool => Wide::Bits(lanes.bits(b, value)),
        _ => lanes.pieces(b, value).into(),
    }
}

/// Gives a copy the carried values that the copy before it leaves.
fn pass_on(b: &mut Builder, copies: &mut [Lanes], copy: usize, passed: &[Carried]) {
    for carried in passed.iter().filter(|_| copy > 0) {
        let value = copies[copy - 1].scalar(b, carried.next);
        copies[copy].bind_scalar(carried.phi, value);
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
        for &test in &whole.too_short {
            let is_short = top.scalar(&mut generator.b, test);
            generator.b.decline_if(is_short);
        }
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

        for early in &self.facts.prelude {
            let Touch { value, ref site, .. } = early.touch;
            if !top.is_known(value) {
                let when = top.scalar(&mut self.b, site.when);
                let address = top.scalar(&mut self.b, early.address);
                let loaded = self.b.read_if(when, site.scalar, address, site.origin);
                top.bind_scalar(value, self.b.freeze(loaded));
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
            pass_on(b, copies, copy, passed);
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

    pub(super) fn body(
        &mut self,
        lp: &'a Counted,
        copies: &mut [Lanes<'a>],
        blocks: Option<&mut Blocks>,
        passed: &[Carried],
    ) {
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
            pass_on(&mut self.b, copies, copy, passed);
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
}
