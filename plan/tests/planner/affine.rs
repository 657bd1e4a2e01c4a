//! Polynomials, ranges and trip counts of random integer code, against its values in every iteration.

use lanejam_plan::analysis::affine::{Affine, Linear};
use lanejam_plan::analysis::poly::Poly;
use lanejam_plan::analysis::range;
use lanejam_plan::ir::fold;
use lanejam_plan::ir::form::Loop;
use lanejam_plan::ir::graph::{Graph, Value};
use lanejam_plan::ir::op::{Binary, Cast, Compare, Math, NoWrap, Op};
use lanejam_plan::ir::types::Scalar::{self, I8, I32, I64};

use crate::dice::Dice;
use crate::sketch::Sketch;

const LOOPS: u64 = 2500;
const INPUTS_PER_LOOP: u64 = 6;
const ITERATIONS: usize = 6;
const TYPES: [Scalar; 3] = [I8, I32, I64];
const TESTS: [Compare; 3] = [Compare::Equal, Compare::SignedLess, Compare::UnsignedLess];

fn pick<T: Copy>(dice: &mut Dice, choices: &[T]) -> T {
    choices[dice.below(choices.len() as u64) as usize]
}

/// A small number, which is sometimes added to one at which something wraps.
fn number(dice: &mut Dice) -> u64 {
    let edge = if dice.percent(30) { 1 << pick(dice, &[7, 8, 30, 31, 32, 62, 63]) } else { 0u64 };
    edge.wrapping_add(dice.below(12)).wrapping_sub(4)
}

/// Writes a loop with inductions, copies of them, and arithmetic of every kind that the analysis reads.
struct Writer {
    sketch: Sketch,
    dice: Dice,
    values: Vec<Value>,
}

impl Writer {
    fn flags(&mut self) -> NoWrap {
        NoWrap { signed: self.dice.percent(40), unsigned: self.dice.percent(25) }
    }

    fn operand(&mut self, scalar: Scalar) -> Value {
        if self.dice.percent(25) {
            return self.sketch.constant(scalar, number(&mut self.dice));
        }
        let value = pick(&mut self.dice, &self.values);
        let is_narrowed = scalar < self.sketch.scalar(value);
        let cast = if is_narrowed { Cast::Trunc } else { pick(&mut self.dice, &[Cast::SExt, Cast::ZExt]) };
        let flags = if self.dice.percent(25) { self.flags() } else { NoWrap::default() };
        self.sketch.node(Op::Cast(cast, flags), scalar, &[value])
    }

    fn operation(&mut self) -> Value {
        let scalar = pick(&mut self.dice, &TYPES);
        let a = self.operand(scalar);
        let b = self.operand(scalar);
        let flags = self.flags();
        let s = &mut self.sketch;
        match self.dice.below(12) {
            0 => s.not(a),
            1 => {
                let is_less = s.compare(pick(&mut self.dice, &TESTS[1..]), a, b);
                if self.dice.percent(70) { s.select(is_less, b, a) } else { s.select(is_less, a, b) }
            }
            2 => s.with(Binary::And, a, pick(&mut self.dice, &[15, 0xffff_ffffu32])),
            3 if scalar == I64 => {
                let raised = s.with(Binary::Shl, a, 32);
                s.with(Binary::AShr, raised, pick(&mut self.dice, &[30, 32]))
            }
            4 => s.with(pick(&mut self.dice, &[Binary::LShr, Binary::AShr, Binary::URem]), a, 3),
            5 => s.math(Math::UnsignedSubSat, &[a, b]),
            6 => {
                let two = s.constant(scalar, 2);
                s.node(Op::Binary(Binary::Shl, flags), scalar, &[a, two])
            }
            _ => {
                let op = pick(&mut self.dice, &[Binary::Add, Binary::Add, Binary::Sub, Binary::Mul]);
                s.node(Op::Binary(op, flags), scalar, &[a, b])
            }
        }
    }

    fn add_operations(&mut self, count: usize) {
        for _ in 0..count {
            let value = self.operation();
            self.values.push(value);
        }
    }

    /// Returns an induction, its next value, and a copy that lags behind that.
    fn induction(&mut self, scalar: Scalar) -> [Value; 3] {
        let init = self.operand(scalar);
        let small = self.sketch.constant(scalar, pick(&mut self.dice, &[1, 1, 3, 4, -1i64]) as u64);
        let step = if self.dice.percent(80) { small } else { self.operand(scalar) };
        let flags = self.flags();
        let extension = pick(&mut self.dice, &[Cast::SExt, Cast::ZExt]);
        let s = &mut self.sketch;
        let phi = s.carry(init);
        let next = s.node(Op::Binary(Binary::Add, flags), scalar, &[phi, step]);
        s.set_next(phi, next);
        let wide_init = s.cast(extension, init, I64);
        let wide_next = s.cast(extension, next, I64);
        let copy = s.carry(wide_init);
        s.set_next(copy, wide_next);
        [phi, next, copy]
    }
}

struct Example {
    graph: Graph,
    lp: Loop,
    affine: Affine,
    values: Vec<Value>,
    conditions: Vec<Value>,
}

impl Example {
    fn new(seed: u64) -> Self {
        let mut sketch = Sketch::new(seed);
        let values = TYPES.map(|scalar| sketch.input(scalar, 0)).to_vec();
        let zero = sketch.int(0);
        sketch.begin(zero, 1);
        let mut writer = Writer { sketch, dice: Dice(seed), values };
        writer.add_operations(2);
        let inductions = TYPES.map(|scalar| writer.induction(scalar));
        writer.values.extend(inductions.into_iter().flatten());
        writer.add_operations(8);
        let mut conditions = Vec::new();
        for scalar in TYPES.repeat(4) {
            let [a, b] = [(); 2].map(|()| writer.operand(scalar));
            let test = writer.sketch.compare(pick(&mut writer.dice, &TESTS), a, b);
            conditions.extend([test, writer.sketch.not(test)]);
        }
        let form = writer.sketch.end(zero).form;
        let mut affine = Affine::for_loop(&form.root, []);
        affine.optimistic = seed.is_multiple_of(2);
        Self { graph: form.graph, lp: form.root, affine, values: writer.values, conditions }
    }

    /// The first iterations, on several sets of inputs.
    fn runs(&self, seed: u64) -> Vec<Vec<Iteration>> {
        let mut dice = Dice(!seed);
        let mut runs = Vec::new();
        for _ in 0..INPUTS_PER_LOOP {
            let inputs = TYPES.map(|scalar| number(&mut dice) & scalar.all_ones());
            let mut run: Vec<Iteration> = Vec::new();
            for number in 0..ITERATIONS {
                run.push(self.iteration(&inputs, number, run.last()));
            }
            runs.push(run);
        }
        runs
    }

    fn iteration(&self, inputs: &[u64], number: usize, previous: Option<&Iteration>) -> Iteration {
        let mut now = Iteration(Vec::new());
        for value in (0..self.graph.size()).map(Value) {
            let carried = self.lp.carried.iter().find(|carried| carried.phi == value);
            let outcome = match (&self.graph[value].op, carried, previous) {
                (_, Some(carried), Some(previous)) => previous.of(carried.next),
                (_, Some(carried), None) => now.of(carried.init),
                (Op::Defined(_), ..) => Outcome::new(I64, number as u64),
                (&Op::Input(at), ..) => Outcome::new(self.graph.scalar(value), inputs[at as usize]),
                _ => now.compute(&self.graph, value),
            };
            now.0.push(outcome);
        }
        now
    }
}

/// The wrapped result of an operation, which the source may not use if it is poison.
#[derive(Clone, Copy)]
struct Outcome {
    signed: i128,
    unsigned: i128,
    is_poison: bool,
}

impl Outcome {
    fn new(scalar: Scalar, bits: u64) -> Self {
        Self { signed: scalar.signed(bits).into(), unsigned: bits.into(), is_poison: false }
    }

    fn bits(self) -> u64 {
        self.unsigned as u64
    }
}

/// An outcome for each value of the graph.
struct Iteration(Vec<Outcome>);

impl Iteration {
    fn of(&self, value: Value) -> Outcome {
        self.0[value.0 as usize]
    }

    fn compute(&self, graph: &Graph, value: Value) -> Outcome {
        let scalar = graph.scalar(value);
        let args = &graph[value].args;
        let arg = |at: usize| self.of(args[at]);
        let bits = match graph[value].op {
            Op::Const(bits) => bits,
            Op::Binary(op, _) => fold::binary(op, scalar, arg(0).bits(), arg(1).bits()).unwrap(),
            Op::Cast(op, _) => fold::cast(op, graph.scalar(args[0]), scalar, arg(0).bits()).unwrap(),
            Op::Compare(op) => fold::compare(op, graph.scalar(args[0]), arg(0).bits(), arg(1).bits()).into(),
            Op::Select => arg(if arg(0).bits() == 1 { 1 } else { 2 }).bits(),
            _ => arg(0).bits().saturating_sub(arg(1).bits()),
        };
        let result = Outcome::new(scalar, bits);
        let breaks = |promised: NoWrap, exact: &dyn Fn(i128, i128) -> i128| {
            let b = arg(args.len() - 1);
            promised.signed && exact(arg(0).signed, b.signed) != result.signed
                || promised.unsigned && exact(arg(0).unsigned, b.unsigned) != result.unsigned
        };
        let breaks_promise = match graph[value].op {
            Op::Binary(Binary::Add, promised) => breaks(promised, &|a, b| a + b),
            Op::Binary(Binary::Sub, promised) => breaks(promised, &|a, b| a - b),
            Op::Binary(Binary::Mul, promised) => breaks(promised, &i128::saturating_mul),
            Op::Binary(Binary::Shl, promised) => breaks(promised, &|a, b| a << b),
            Op::Cast(Cast::Trunc, promised) => breaks(promised, &|a, _| a),
            Op::Cast(Cast::ZExt, promised) => promised.signed && arg(0).signed < 0,
            _ => false,
        };
        Outcome { is_poison: breaks_promise || args.iter().any(|&arg| self.of(arg).is_poison), ..result }
    }

    /// `None` if the value does not fit 128 bits.
    fn poly(&self, poly: &Poly) -> Option<i128> {
        poly.terms().try_fold(0i128, |sum, (atoms, factor)| {
            sum.checked_add(atoms.iter().try_fold(factor, |product, &atom| product.checked_mul(self.of(atom).signed))?)
        })
    }

    fn meets(&self, needs: &[Poly]) -> bool {
        needs.iter().all(|need| self.poly(need).is_some_and(|number| number >= 0))
    }

    /// What the analysis says of a value, if it says anything in this iteration.
    fn prediction(&self, value: Value, linear: &Linear) -> Option<i128> {
        self.poly(&linear.poly).filter(|_| !self.of(value).is_poison && self.meets(&linear.needs))
    }
}

#[test]
fn a_polynomial_gives_its_value_wherever_its_needs_hold() {
    let mut checked_with_needs = 0;
    for seed in 0..LOOPS {
        let mut example = Example::new(seed);
        let Example { graph, affine, values, .. } = &mut example;
        let mut readings = Vec::new();
        for &value in values.iter() {
            let [signed, unsigned] = [true, false].map(|signed| affine.exactly(graph, value, signed));
            readings.push((value, affine.of(graph, value), signed, unsigned));
        }
        for now in example.runs(seed).iter().flatten() {
            for (value, congruent, signed, unsigned) in &readings {
                let actual = now.of(*value);
                if let Some(number) = now.prediction(*value, congruent) {
                    assert_eq!(number as u64 & example.graph.scalar(*value).all_ones(), actual.bits(), "seed {seed}");
                    checked_with_needs += usize::from(!congruent.needs.is_empty());
                }
                for (linear, expected) in [(signed, actual.signed), (unsigned, actual.unsigned)] {
                    let predicted = linear.as_ref().and_then(|linear| now.prediction(*value, linear));
                    assert!(predicted.is_none_or(|number| number == expected), "{value} of seed {seed}");
                }
            }
        }
    }
    assert!(checked_with_needs > 50_000, "{checked_with_needs}");
}

#[test]
fn a_closed_form_is_still_right_after_the_last_iteration_that_meets_its_needs() {
    let mut checked_with_needs = 0;
    for seed in 0..LOOPS {
        let mut example = Example::new(seed);
        let Example { graph, affine, lp, .. } = &mut example;
        let forms = Vec::from_iter(lp.carried.iter().map(|carried| (carried.phi, affine.of(graph, carried.phi))));
        for run in example.runs(seed) {
            for ([last, after], (phi, form)) in itertools::iproduct!(run.array_windows(), &forms) {
                if let Some(number) =
                    after.poly(&form.poly).filter(|_| last.meets(&form.needs) && !after.of(*phi).is_poison)
                {
                    assert_eq!(
                        number as u64 & example.graph.scalar(*phi).all_ones(),
                        after.of(*phi).bits(),
                        "seed {seed}"
                    );
                    checked_with_needs += usize::from(!form.needs.is_empty());
                }
            }
        }
    }
    assert!(checked_with_needs > 10_000, "{checked_with_needs}");
}

#[test]
fn a_condition_first_holds_in_the_iteration_that_is_predicted() {
    let mut exits_taken = 0;
    for seed in 0..LOOPS {
        let mut example = Example::new(seed);
        let Example { graph, affine, conditions, lp, .. } = &mut example;
        let exits = Vec::from_iter(
            conditions.iter().filter_map(|&when| Some((when, affine.first_exit(graph, when, lp.counter)?))),
        );
        for (run, (when, exit)) in itertools::iproduct!(&example.runs(seed), &exits) {
            let Some(first) = run[0].poly(&exit.poly) else { continue };
            let covered = run.iter().take_while(|now| now.meets(&exit.needs) && !now.of(*when).is_poison);
            for (now, number) in covered.zip(0..=first) {
                assert_eq!(now.of(*when).bits() == 1, number == first, "{when} of seed {seed}");
                exits_taken += usize::from(number == first);
            }
        }
    }
    assert!(exits_taken > 1000, "{exits_taken}");
}

#[test]
fn a_range_holds_even_where_the_source_would_overflow() {
    for seed in 0..LOOPS {
        let example = Example::new(seed);
        let runs = example.runs(seed);
        for &value in &example.values {
            let (least, most) = range::of_value(&example.graph, value);
            assert!(runs.iter().flatten().all(|now| (least..=most).contains(&now.of(value).signed)), "seed {seed}");
        }
    }
}

#[test]
fn the_answers_do_not_depend_on_the_order_of_the_questions() {
    for seed in 0..LOOPS {
        let Example { mut graph, mut affine, values, .. } = Example::new(seed);
        let mut backwards = affine.clone();
        for &value in values.iter().rev() {
            backwards.of(&mut graph, value);
        }
        for value in values {
            assert_eq!(affine.of(&mut graph, value).poly, backwards.of(&mut graph, value).poly, "seed {seed}");
        }
    }
}

#[test]
fn a_long_chain_of_operations_needs_no_deep_stack() {
    let mut sketch = Sketch::new(0);
    let step = sketch.input(I64, 0);
    let zero = sketch.int(0);
    let index = sketch.begin(zero, 1);
    let sum = (0..100_000).fold(index, |sum, _| sketch.add(sum, step));
    let mut form = sketch.end(zero).form;
    let poly = Affine::for_loop(&form.root, []).of(&mut form.graph, sum).poly;
    assert_eq!(poly, &(&Poly::from(step) * 100_000) + &form.root.counter.into());
}
