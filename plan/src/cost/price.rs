//! Estimates the cycles that a program takes, from the operations that will be emitted.
//!
//! A pass through a loop takes as long as the slowest of three things: its [`Work`] on the execution ports, the longest
//! path from a variable back to itself, and its wait for memory.

use rustc_hash::FxHashMap;

use super::work::{Port, SCALAR_LOAD, Work};
use super::{operations, registers};
use crate::ir::graph::{Graph, Value};
use crate::ir::program::{Block, LoadKind, Program, Statement, Variable};
use crate::target::Target;

/// The cycles for entering a loop and, some of the time, mispredicting its end.
const LOOP_OVERHEAD: f64 = 6.0;
/// No loop takes its branch more often than once in a cycle.
const LEAST_CYCLES_PER_PASS: f64 = 1.0;
const CYCLES_PER_SPILL: f64 = 2.0;
/// The cycles from an address to the vector that the first-level cache holds there.
const LOAD_LATENCY: f64 = 6.0;
/// The cycles of a short `memcpy` or `memset`, and of a call to the math library.
const CYCLES_PER_COPY: f64 = 40.0;
pub const CYCLES_PER_CALL: f64 = 20.0;
/// Of computing and waiting for memory, this share of the shorter does not overlap with the longer.
const EXPOSED_SHARE: f64 = 0.15;

/// The scalar operations for the test and branch of a block, which mostly fuse with others.
const BRANCH: f64 = 0.5;
/// The cache accesses of a vector that stays in one line. One that is not aligned adds its share of a line to this.
const VECTOR_ACCESS: f64 = 0.8;
const LINE_BYTES: f64 = 64.0;
/// The vector operations that apply a mask to a load.
const MASKING_A_LOAD: f64 = 1.5;
/// A masked store on Zen keeps the store port for this many cycles, and one more for each lane.
const SLOW_MASKED_STORE: f64 = 4.0;

pub fn price(program: &Program, target: Target) -> f64 {
    let cost = Pricer { graph: &program.graph, target }.body(&program.body);
    cost.work.cycles() + cost.cycles
}

#[derive(Default)]
struct Cost {
    /// Straight-line operations, which overlap with those around them.
    work: Work,
    /// Loops and calls, which do not.
    cycles: f64,
}

/// For each variable that a value is computed from, the cycles since that was read.
type Delays = FxHashMap<Variable, f64>;

struct Pricer<'a> {
    graph: &'a Graph,
    target: Target,
}

impl Pricer<'_> {
    fn body(&self, body: &[Statement]) -> Cost {
        let mut cost = Cost::default();
        for statement in body {
            self.add_statement(&mut cost, statement);
        }
        cost
    }

    fn add_statement(&self, cost: &mut Cost, statement: &Statement) {
        match *statement {
            Statement::Compute(value) => cost.work.add_scaled(operations::work(self.graph, self.target, value), 1.0),
            Statement::Load { result, kind, .. } => {
                cost.work.add(Port::Load, self.cache_accesses(result));
                if matches!(kind, LoadKind::Masked(_) | LoadKind::Expanding(_)) {
                    cost.work.add(Port::Vector, MASKING_A_LOAD);
                }
            }
            Statement::Store { value, mask: Some(_), .. } if !self.target.fast_masked_stores => {
                cost.work.add(Port::Store, SLOW_MASKED_STORE + f64::from(self.graph[value].ty.lanes));
            }
            Statement::Store { value, .. } => cost.work.add(Port::Store, self.cache_accesses(value)),
            Statement::Prefetch(_) => cost.work.add(Port::Load, 1.0),
            Statement::Copy { .. } | Statement::Fill { .. } => cost.cycles += CYCLES_PER_COPY,
            Statement::Call { .. } | Statement::SaveFlags(_) | Statement::RestoreFlags(_) => {
                cost.cycles += CYCLES_PER_CALL
            }
            Statement::Block(ref block) if block.repeats => {
                cost.work.add(Port::Scalar, BRANCH);
                cost.cycles += block.frequency * self.pass(block) + LOOP_OVERHEAD;
            }
            Statement::Block(ref block) => {
                let inner = self.body(&block.body);
                cost.work.add(Port::Scalar, BRANCH);
                cost.work.add_scaled(inner.work, block.frequency);
                cost.cycles += block.frequency * inner.cycles;
            }
            _ => {}
        }
    }

    fn cache_accesses(&self, value: Value) -> f64 {
        match self.graph[value].ty.bytes() {
            ..=8 => SCALAR_LOAD,
            bytes => VECTOR_ACCESS + f64::from(bytes) / LINE_BYTES,
        }
    }

    /// The cycles for one pass through a loop.
    fn pass(&self, lp: &Block) -> f64 {
        let mut inner = self.body(&lp.body);
        let pressure = registers::pressure(self.graph, self.target, &lp.body);
        inner.work.add(Port::Load, pressure.reloads);
        let slowest = inner.work.cycles().max(self.recurrence(&lp.body)).max(LEAST_CYCLES_PER_PASS);
        let computing = slowest + CYCLES_PER_SPILL * pressure.spills;
        computing.max(lp.traffic) + EXPOSED_SHARE * computing.min(lp.traffic) + inner.cycles
    }

    /// The longest latency from reading a variable to writing it.
    fn recurrence(&self, body: &[Statement]) -> f64 {
        let mut delays: FxHashMap<Value, Delays> = FxHashMap::default();
        let mut longest: f64 = 0.0;
        for statement in body {
            match *statement {
                Statement::Get(value, variable) => {
                    delays.insert(value, Delays::from_iter([(variable, 0.0)]));
                }
                Statement::Compute(value) => {
                    let latency = operations::latency(self.graph, self.target, value);
                    delays.insert(value, delays_after(&delays, &self.graph[value].args, latency));
                }
                Statement::Load { result, .. } => {
                    delays.insert(result, delays_after(&delays, &statement.uses(), LOAD_LATENCY));
                }
                Statement::Set(variable, value) => {
                    if let Some(&delay) = delays.get(&value).and_then(|delays| delays.get(&variable)) {
                        longest = longest.max(delay);
                    }
                }
                _ => {}
            }
        }
        longest
    }
}

/// The delays of an operation that waits for all its inputs.
fn delays_after(known: &FxHashMap<Value, Delays>, inputs: &[Value], latency: f64) -> Delays {
    let mut delays = Delays::default();
    for (&variable, &delay) in inputs.iter().filter_map(|input| known.get(input)).flatten() {
        let longest = delays.entry(variable).or_default();
        *longest = longest.max(delay + latency);
    }
    delays
}
