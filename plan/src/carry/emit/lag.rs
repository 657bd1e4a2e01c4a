//! The scalar loops of a [`Lag`]: one for each distance, with as many iterations in a step.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::carry::body::Role;
use crate::carry::legal::Analysis;
use crate::carry::legal::lag::{LONGEST, Lag};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;

pub struct LagLoops<'a, 'b> {
    pub analysis: &'a Analysis,
    pub lag: Lag,
    /// The values of the episode's first iteration.
    pub start: &'b Lanes<'a>,
}

impl<'a> LagLoops<'a, '_> {
    /// Runs up to `length` iterations, and returns how many it ran.
    pub fn run(&self, b: &mut Builder, length: Value, expected: f64) -> Value {
        let run = b.zeroed(Scalar::I64);
        let actual = self.start.fork().scalar(b, self.lag.distance);
        for distance in 1..=LONGEST {
            let is_actual = b.equals(actual, distance.into());
            let is_too_short = b.less_than(length, distance);
            let is_wanted = b.and_not(is_actual, is_too_short);
            b.when(is_wanted, 1.0 / f64::from(LONGEST), |b| self.run_at(b, distance, run, length, expected));
        }
        b.get(run)
    }

    fn run_at(&self, b: &mut Builder, distance: u32, run: Variable, length: Value, expected: f64) {
        let load = self.analysis.load_of(self.lag.loaded).expect("a lag has a load");
        let mut first_register = |iteration: u32| {
            let mut lanes = self.iteration(i128::from(iteration).into());
            let loaded = lanes.load(b, &load.site, true);
            lanes.bind(self.lag.loaded, loaded);
            let value = lanes.scalar(b, self.lag.loaded);
            b.variable(value)
        };
        let registers = (0..distance).map(&mut first_register).collect_vec();
        let last_start = b.with(Binary::Sub, length, distance);

        let steps = b.open(true);
        let position = b.get(run);
        for (&register, offset) in registers.iter().zip(0..) {
            self.run_iteration(b, &Poly::from(position) + offset, register);
        }
        let next = b.with(Binary::Add, position, distance);
        b.set(run, next);
        let is_end = b.less(last_start, next);
        b.leave_if(is_end, steps);
        b.close(steps, expected / f64::from(distance));
    }

    fn iteration(&self, number: Poly) -> Lanes<'a> {
        let mut lanes = self.start.fork();
        lanes.set_counter(self.analysis.body.lp.counter, number);
        lanes
    }

    fn run_iteration(&self, b: &mut Builder, number: Poly, register: Variable) {
        let mut lanes = self.iteration(number);
        for access in self.analysis.accesses.iter().filter(|access| access.role == Role::Live) {
            let value = access.source.value;
            if access.is_store() {
                let stored = lanes.scalar(b, value);
                lanes.store(b, &access.site, &[stored]);
                b.set(register, stored);
            } else if value == self.lag.loaded {
                lanes.bind_scalar(value, b.get(register));
            } else {
                let loaded = lanes.load(b, &access.site, true);
                lanes.bind(value, loaded);
            }
        }
    }
}
