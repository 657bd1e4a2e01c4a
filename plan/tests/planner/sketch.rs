//! Writes a form as the lifter would, together with the inputs and arrays that it runs on.

use std::ops::{Deref, DerefMut};

use lanejam_plan::ir::form::{Access, Call, Carried, Exit, ExitKind, Form, Hints, Item, Loop, Origin};
use lanejam_plan::ir::graph::{Graph, Value};
use lanejam_plan::ir::op::{Binary, Cast, Compare, NoWrap, Op};
use lanejam_plan::ir::types::Scalar;

use crate::comparison::Case;
use crate::dice::{Dice, Elements};
use lanejam_plan::audit::interpreter::{Lane, Machine, PAGE};

#[derive(Default)]
pub struct Sketch {
    graph: Graph,
    pub machine: Machine,
    pub dice: Dice,
    /// The loops being written, outermost first.
    open: Vec<Loop>,
    origins: u32,
}

impl Deref for Sketch {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Sketch {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}

impl Sketch {
    pub fn new(seed: u64) -> Self {
        Self { dice: Dice(seed), ..Self::default() }
    }

    pub fn input(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.machine.inputs.push(bits & scalar.all_ones());
        self.graph.node(Op::Input(self.machine.inputs.len() as u32 - 1), scalar, &[])
    }

    pub fn pointer(&mut self, address: u64) -> Value {
        let pointer = self.input(Scalar::I64, address);
        self.pointers.insert(pointer);
        pointer
    }

    /// The address of a new array that starts a page, ends one, or straddles two.
    pub fn array_of(&mut self, scalar: Scalar, count: u64, mut element: impl FnMut(&mut Dice) -> u64) -> u64 {
        let elements: Vec<Lane> = (0..count).map(|_| Some(element(&mut self.dice))).collect();
        let before_boundary = [0, count, self.dice.below(count)][self.dice.below(3) as usize];
        self.machine.memory.place(scalar, &elements, PAGE - before_boundary * u64::from(scalar.bytes()) % PAGE)
    }

    pub fn array(&mut self, scalar: Scalar, count: u64) -> u64 {
        self.array_of(scalar, count, |dice| dice.element(scalar))
    }

    pub fn element(&mut self, array: Value, index: Value, stride: impl Into<i64>) -> Value {
        let bytes = self.with(Binary::Mul, index, stride);
        self.add(array, bytes)
    }

    pub fn number(&mut self, scalar: Scalar, number: i64) -> Value {
        self.constant(scalar, if scalar.is_float() { scalar.float_bits(number as f64) } else { number as u64 })
    }

    pub fn plus(&mut self, a: Value, b: Value) -> Value {
        let op = if self.scalar(a).is_float() { Binary::FAdd } else { Binary::Add };
        self.binary(op, a, b)
    }

    pub fn times(&mut self, a: Value, b: Value) -> Value {
        let op = if self.scalar(a).is_float() { Binary::FMul } else { Binary::Mul };
        self.binary(op, a, b)
    }

    pub fn below(&mut self, a: Value, b: Value) -> Value {
        let test = if self.scalar(a).is_float() { Compare::FloatLess } else { Compare::SignedLess };
        self.compare(test, a, b)
    }

    pub fn is_positive(&mut self, a: Value) -> Value {
        let scalar = self.scalar(a);
        let zero = self.number(scalar, 0);
        self.below(zero, a)
    }

    /// Some conversion that never gives poison.
    pub fn convert(&mut self, a: Value, to: Scalar) -> Value {
        let from = self.scalar(a);
        match (from.is_float(), to.is_float()) {
            _ if from == to => a,
            (false, false) => self.resize(a, to, Cast::SExt),
            (false, true) => self.cast(Cast::SiToFp, a, to),
            (true, true) => self.cast(if to == Scalar::F32 { Cast::FpTrunc } else { Cast::FpExt }, a, to),
            (true, false) => {
                let bits = self.reinterpret(a, from.as_integer());
                self.convert(bits, to)
            }
        }
    }

    fn origin(&mut self) -> Origin {
        self.origins += 1;
        Origin(self.origins)
    }

    fn innermost(&mut self) -> &mut Loop {
        self.open.last_mut().expect("a loop is open")
    }

    pub fn carry(&mut self, init: Value) -> Value {
        let (phi, origin) = (self.define_like(init), self.origin());
        self.innermost().carried.push(Carried { phi, init, next: phi, origin });
        phi
    }

    pub fn set_next(&mut self, phi: Value, next: Value) {
        self.innermost().carried.iter_mut().find(|carried| carried.phi == phi).expect("it is carried").next = next;
    }

    fn access(&mut self, is_store: bool, address: Value, value: Value, when: Option<Value>) {
        let (when, origin) = (when.unwrap_or(self.truth(true)), self.origin());
        self.innermost().body.push(Item::Access(Access { is_store, address, value, when, readable: false, origin }));
    }

    pub fn load(&mut self, scalar: Scalar, address: Value, when: Option<Value>) -> Value {
        let value = self.define(scalar);
        self.access(false, address, value, when);
        value
    }

    pub fn store(&mut self, address: Value, value: Value, when: Option<Value>) {
        self.access(true, address, value, when);
    }

    pub fn call(&mut self, arg: Value) -> Value {
        let (result, when, origin) = (self.define_like(arg), self.truth(true), self.origin());
        let call = Call { result: Some(result), args: vec![arg], when, sets_errno: false, is_rare: false, origin };
        self.innermost().body.push(Item::Call(call));
        result
    }

    pub fn exit(&mut self, when: Value, kind: ExitKind) {
        let origin = self.origin();
        self.innermost().body.push(Item::Exit(Exit { when, kind, origin }));
    }

    /// Opens a loop, and returns its index, which starts at `first` and moves by `step`.
    pub fn begin(&mut self, first: Value, step: i64) -> Value {
        let (counter, guard, hints) = (self.define(Scalar::I64), self.truth(true), Hints::default());
        self.ranges.insert(counter, (0, i64::MAX.into()));
        self.open.push(Loop { counter, guard, carried: vec![], body: vec![], results: vec![], hints, bulk: false });
        let (index, step) = (self.carry(first), self.int(step));
        let next =
            self.node(Op::Binary(Binary::Add, NoWrap { signed: true, unsigned: false }), Scalar::I64, &[index, step]);
        self.set_next(index, next);
        index
    }

    /// The open loop is entered only where `condition` holds.
    pub fn guard(&mut self, condition: Value) {
        self.innermost().guard = condition;
    }

    fn close(&mut self, end: Value) -> Loop {
        let next = self.innermost().carried[0].next;
        let is_done = self.identical(next, end);
        self.exit(is_done, ExitKind::Latch);
        self.open.pop().expect("a loop is open")
    }

    /// Closes an inner loop that runs until its index reaches `end`, and returns the last value of `kept`.
    pub fn end_inner(&mut self, end: Value, kept: Option<Value>) -> Option<Value> {
        let (mut inner, result) = (self.close(end), kept.map(|kept| self.define_like(kept)));
        inner.results.extend(result.zip(kept));
        self.innermost().body.push(Item::Loop(inner));
        result
    }

    pub fn end(mut self, end: Value) -> Case {
        let (root, aliases) = (self.close(end), <_>::default());
        let form = Form {
            graph: self.graph,
            root,
            aliases,
            is_run: false,
            can_finish: true,
            sanitized: false,
            regroups: false,
            is_fast_math: false,
            has_open_bits: false,
            computes_floats: false,
            may_fold_floats: false,
            is_incidental: false,
            loops_around: 0,
            uses_field: false,
            variable_arrays: Vec::new(),
        };
        Case { form, machine: self.machine }
    }
}
