//! Runs a form as its source would run: one iteration at a time.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Event, Fault, Lane, Machine, known};
use crate::ir::form::{Access, Call, ExitKind, Form, Item, Loop, Origin};
use crate::ir::graph::Value;
use crate::ir::op::Op;

/// A form, with the point at which each of its operations is evaluated: when the last of its leaves is defined.
pub struct Source<'a> {
    pub form: &'a Form,
    /// The operations that need no leaf.
    invariants: Vec<Value>,
    /// For each leaf, by its number, the operations that it completes.
    completed: Vec<Vec<Value>>,
    calls: FxHashMap<Origin, &'a Call>,
}

/// Lists the leaves in the order in which an iteration defines them, and the values that it uses.
fn survey(lp: &Loop, leaves: &mut Vec<Value>, uses: &mut Vec<Value>) {
    uses.push(lp.guard);
    for carried in &lp.carried {
        leaves.push(carried.phi);
        uses.extend([carried.init, carried.next]);
    }
    leaves.push(lp.counter);
    for item in &lp.body {
        match item {
            Item::Access(access) => {
                uses.extend([access.address, access.when, access.value]);
                leaves.extend((!access.is_store).then_some(access.value));
            }
            Item::Call(call) => {
                uses.push(call.when);
                uses.extend(&call.args);
                leaves.extend(call.result);
            }
            Item::Exit(exit) => uses.push(exit.when),
            Item::Loop(inner) => survey(inner, leaves, uses),
        }
    }
    for &(after, last) in &lp.results {
        leaves.push(after);
        uses.push(last);
    }
}

impl<'a> Source<'a> {
    pub fn new(form: &'a Form) -> Self {
        let graph = &form.graph;
        let mut leaves = Vec::new();
        let mut uses = Vec::new();
        survey(&form.root, &mut leaves, &mut uses);

        // For each value, the place in `leaves` of the last leaf that it needs.
        let mut latest = vec![None; graph.size() as usize];
        for (place, leaf) in leaves.iter().enumerate() {
            latest[leaf.0 as usize] = Some(place);
        }
        let mut invariants = Vec::new();
        let mut completed = vec![Vec::new(); graph.size() as usize];
        for value in graph.cone(uses) {
            if matches!(graph[value].op, Op::Defined(_)) {
                continue;
            }
            let place = graph[value].args.iter().filter_map(|arg| latest[arg.0 as usize]).max();
            latest[value.0 as usize] = place;
            match place {
                Some(place) => completed[leaves[place].0 as usize].push(value),
                None => invariants.push(value),
            }
        }
        let calls = form.root.loops().into_iter().flat_map(Loop::calls).map(|call| (call.origin, call)).collect();
        Self { form, invariants, completed, calls }
    }

    pub(super) fn call_at(&self, origin: Origin) -> &'a Call {
        self.calls[&origin]
    }
}

/// How a loop was left.
#[derive(Debug, PartialEq, Eq)]
pub struct End {
    /// `None` for the latch.
    pub exit: Option<Origin>,
    /// The carried values after the last whole iteration.
    pub state: Vec<Lane>,
}

/// Where control goes at the end of an iteration.
enum Flow {
    Again,
    Latch,
    Region(Origin),
}

pub struct FormRun<'a> {
    source: &'a Source<'a>,
    machine: &'a mut Machine,
    values: Vec<Lane>,
}

impl<'a> FormRun<'a> {
    pub fn new(source: &'a Source, machine: &'a mut Machine) -> Self {
        let graph = &source.form.graph;
        let mut values = vec![None; graph.size() as usize];
        for &value in &source.invariants {
            values[value.0 as usize] = machine.evaluate_scalar(graph, value, &values);
        }
        Self { source, machine, values }
    }

    pub fn initial_state(&self) -> Vec<Lane> {
        self.source.form.root.carried.iter().map(|carried| self.value(carried.init)).collect()
    }

    pub fn finish(&mut self, mut state: Vec<Lane>) -> Result<End, Fault> {
        self.advance(&mut state, u64::MAX)?.ok_or(Fault::OutOfFuel)
    }

    /// Runs at most this many iterations of the root.
    pub fn advance(&mut self, state: &mut [Lane], iterations: u64) -> Result<Option<End>, Fault> {
        let exit = match self.iterate(&self.source.form.root, state, iterations)? {
            Flow::Again => return Ok(None),
            Flow::Latch => None,
            Flow::Region(exit) => Some(exit),
        };
        Ok(Some(End { exit, state: state.to_vec() }))
    }

    fn value(&self, value: Value) -> Lane {
        self.values[value.0 as usize]
    }

    fn holds(&self, condition: Value) -> Result<bool, Fault> {
        Ok(known(self.value(condition))? == 1)
    }

    fn define(&mut self, leaf: Value, lane: Lane) -> Result<(), Fault> {
        let completed = &self.source.completed[leaf.0 as usize];
        self.values[leaf.0 as usize] = lane;
        for &value in completed {
            self.values[value.0 as usize] = self.machine.evaluate_scalar(&self.source.form.graph, value, &self.values);
        }
        self.machine.burn(1 + completed.len())
    }

    fn iterate(&mut self, lp: &Loop, state: &mut [Lane], iterations: u64) -> Result<Flow, Fault> {
        for count in 0..iterations {
            self.machine.scalar_iterations += 1;
            for (carried, &lane) in lp.carried.iter().zip(&*state) {
                self.define(carried.phi, lane)?;
            }
            self.define(lp.counter, Some(count))?;
            for load in lp.accesses().filter(|access| access.readable) {
                if let Some(address) = self.value(load.address) {
                    self.machine.memory.permit(address, self.source.form.graph.scalar(load.value))?;
                }
            }
            let flow = self.body(&lp.body)?;
            if let Flow::Region(_) = flow {
                return Ok(flow);
            }
            for (carried, lane) in lp.carried.iter().zip(&mut *state) {
                *lane = self.value(carried.next);
            }
            if let Flow::Latch = flow {
                return Ok(flow);
            }
        }
        Ok(Flow::Again)
    }

    fn body(&mut self, items: &[Item]) -> Result<Flow, Fault> {
        for item in items {
            match item {
                Item::Access(access) => self.access(access)?,
                Item::Call(call) => self.call(call)?,
                Item::Exit(exit) if self.holds(exit.when)? => {
                    return Ok(if exit.kind == ExitKind::Latch { Flow::Latch } else { Flow::Region(exit.origin) });
                }
                Item::Exit(_) => {}
                Item::Loop(inner) => {
                    if let flow @ Flow::Region(_) = self.inner_loop(inner)? {
                        return Ok(flow);
                    }
                }
            }
        }
        Ok(Flow::Again)
    }

    fn inner_loop(&mut self, lp: &Loop) -> Result<Flow, Fault> {
        let is_entered = self.holds(lp.guard)?;
        let mut state: SmallVec<[Lane; 8]> = lp.carried.iter().map(|carried| self.value(carried.init)).collect();
        let flow = if is_entered { self.iterate(lp, &mut state, u64::MAX)? } else { Flow::Latch };
        for &(after, last) in &lp.results {
            self.define(after, self.value(last).filter(|_| is_entered))?;
        }
        Ok(flow)
    }

    fn access(&mut self, access: &Access) -> Result<(), Fault> {
        let &Access { is_store, origin, value, .. } = access;
        if !self.holds(access.when)? {
            return if is_store { Ok(()) } else { self.define(value, None) };
        }
        let address = known(self.value(access.address))?;
        let scalar = self.source.form.graph.scalar(value);
        self.machine.burn(2)?;
        self.machine.events.push(Event { origin, is_store, address, bytes: scalar.bytes() });
        if is_store {
            return self.machine.store(address, scalar, self.value(value));
        }
        let loaded = self.machine.load(address, scalar, Some(origin))?;
        self.define(value, loaded)
    }

    fn call(&mut self, call: &Call) -> Result<(), Fault> {
        let mut returned = None;
        if self.holds(call.when)? {
            let args: SmallVec<[Lane; 3]> = call.args.iter().map(|&arg| self.value(arg)).collect();
            let scalar = call.result.map(|result| self.source.form.graph.scalar(result));
            returned = self.machine.call(call, &args, scalar)?;
        }
        call.result.map_or(Ok(()), |result| self.define(result, returned))
    }
}
