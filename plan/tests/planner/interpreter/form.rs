//! Runs a form as its source would run: one iteration at a time.

use lanejam_plan::ir::form::{ExitKind, Item, Loop, Origin};
use lanejam_plan::ir::graph::{Graph, Value};
use lanejam_plan::ir::op::{Binary, Op};
use lanejam_plan::ir::types::Scalar;
use smallvec::SmallVec;

use super::{Fault, Lane, Machine, call, known};

/// How a loop was left.
#[derive(Debug, PartialEq, Eq)]
pub struct End {
    /// `None` for the latch.
    pub exit: Option<Origin>,
    /// The carried values after the last whole iteration.
    pub state: Vec<Lane>,
}

pub struct FormRun<'a> {
    graph: &'a Graph,
    machine: &'a mut Machine,
    /// Each value with the time at which it was computed. Time passes whenever a leaf is defined.
    values: Vec<(u64, Lane)>,
    time: u64,
}

impl<'a> FormRun<'a> {
    pub fn new(graph: &'a Graph, machine: &'a mut Machine) -> Self {
        Self { graph, machine, values: vec![(0, None); graph.size() as usize], time: 1 }
    }

    fn define(&mut self, leaf: Value, lane: Lane) {
        self.time += 1;
        self.values[leaf.0 as usize].1 = lane;
    }

    pub fn value(&mut self, value: Value) -> Lane {
        let (node, (time, lane)) = (&self.graph[value], self.values[value.0 as usize]);
        if time == self.time || matches!(node.op, Op::Defined(_)) {
            return lane;
        }
        let args: SmallVec<[[Lane; 1]; 3]> = node.args.iter().map(|&arg| [self.value(arg)]).collect();
        let lane = match node.op {
            // Predicates come from branches, so one side hides poison in the other.
            Op::Binary(Binary::And, _) if node.ty.scalar == Scalar::Bool && args.contains(&[Some(0)]) => Some(0),
            Op::Binary(Binary::Or, _) if node.ty.scalar == Scalar::Bool && args.contains(&[Some(1)]) => Some(1),
            _ => {
                let args: SmallVec<[&[Lane]; 3]> = args.iter().map(|arg| &arg[..]).collect();
                self.machine.evaluate(self.graph, node, &args)[0]
            }
        };
        self.values[value.0 as usize] = (self.time, lane);
        lane
    }

    fn holds(&mut self, condition: Value) -> Result<bool, Fault> {
        Ok(known(self.value(condition))? == 1)
    }

    pub fn initial_state(&mut self, lp: &Loop) -> Vec<Lane> {
        lp.carried.iter().map(|carried| self.value(carried.init)).collect()
    }

    pub fn finish(&mut self, lp: &Loop, mut state: Vec<Lane>) -> Result<End, Fault> {
        self.advance(lp, &mut state, 1 << 20)?.ok_or(Fault::Endless)
    }

    /// Runs at most this many iterations.
    pub fn advance(&mut self, lp: &Loop, state: &mut Vec<Lane>, iterations: u64) -> Result<Option<End>, Fault> {
        for count in 0..iterations {
            self.machine.scalar_iterations += 1;
            self.define(lp.counter, Some(count));
            lp.carried.iter().zip(&*state).for_each(|(carried, &lane)| self.define(carried.phi, lane));
            let taken = self.body(&lp.body)?;
            if let Some(Some(exit)) = taken {
                return Ok(Some(End { exit: Some(exit), state: state.clone() }));
            }
            *state = lp.carried.iter().map(|carried| self.value(carried.next)).collect();
            if taken.is_some() {
                return Ok(Some(End { exit: None, state: state.clone() }));
            }
        }
        Ok(None)
    }

    /// The exit that is taken, if any, as in [`End::exit`].
    fn body(&mut self, items: &[Item]) -> Result<Option<Option<Origin>>, Fault> {
        for item in items {
            match item {
                Item::Access(access) if self.holds(access.when)? => {
                    let (address, scalar) = (known(self.value(access.address))?, self.graph.scalar(access.value));
                    self.machine.reached.insert(access.origin);
                    if access.is_store {
                        let value = self.value(access.value);
                        self.machine.memory.store(address, scalar, value)?;
                    } else {
                        let loaded = self.machine.memory.load(address, scalar)?;
                        self.define(access.value, loaded);
                    }
                }
                Item::Access(skipped) if !skipped.is_store => self.define(skipped.value, None),
                Item::Call(each) => {
                    let is_made = self.holds(each.when)?;
                    let result = is_made.then(|| call(each.origin, each.args.iter().map(|&arg| self.value(arg))));
                    self.define(each.result.expect("the tests make no call for errno alone"), result.transpose()?);
                }
                Item::Exit(exit) if self.holds(exit.when)? => {
                    return Ok(Some((exit.kind != ExitKind::Latch).then_some(exit.origin)));
                }
                Item::Loop(inner) => {
                    let (is_entered, state) = (self.holds(inner.guard)?, self.initial_state(inner));
                    if is_entered && let Some(exit) = self.finish(inner, state)?.exit {
                        return Ok(Some(Some(exit)));
                    }
                    for &(result, last) in &inner.results {
                        let last = self.value(last).filter(|_| is_entered);
                        self.define(result, last);
                    }
                }
                Item::Access(_) | Item::Exit(_) => {}
            }
        }
        Ok(None)
    }
}
