//! Runs a program as the code that the pass emits for it would run.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;

use smallvec::SmallVec;

use super::{End, Fault, FormRun, Lane, Machine, Source, known};
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::ir::op::Op;
use crate::ir::program::{Block, Label, LoadKind, Program, Statement, Strips, Variable};
use crate::ir::types::Scalar;

/// No test of the guards, with its retries, goes round loops this often.
const PASSES_THAT_ARRIVE: u32 = 16;

enum Jump {
    Leave(Label),
    /// To the start of the original loop.
    Decline,
    /// Past the original loop.
    Out(End),
}

pub struct ProgramRun<'a> {
    program: &'a Program,
    /// What [`Statement::Scalar`] runs a copy of.
    original: Option<&'a Source<'a>>,
    pub machine: &'a mut Machine,
    pub variables: Vec<Vec<Lane>>,
    /// The lanes of all values, one after another.
    lanes: Vec<Lane>,
    /// Where each value's lanes start.
    starts: Vec<usize>,
    /// A scouting run ends with [`Fault::Arrived`] as soon as it does any of the loop's work.
    pub is_scouting: bool,
    /// Whether the program itself has loaded anything.
    pub has_loaded: bool,
    passes: u32,
}

impl<'a> ProgramRun<'a> {
    pub fn new(program: &'a Program, original: Option<&'a Source>, machine: &'a mut Machine) -> Self {
        let mut variables: Vec<_> = program.variables.iter().map(|ty| vec![None; ty.lanes as usize]).collect();
        if let Some(strips) = program.strips {
            variables[strips.done.0 as usize][0] = Some(0);
            variables[strips.stop.0 as usize][0] = Some(i64::MAX as u64);
        }
        let starts = vec![usize::MAX; program.graph.size() as usize];
        let lanes = Vec::new();
        Self { program, original, machine, variables, lanes, starts, is_scouting: false, has_loaded: false, passes: 0 }
    }

    /// `None` if the original loop is to go on from [`Self::state`].
    pub fn run(&mut self) -> Result<Option<End>, Fault> {
        let initial = self.state();
        Ok(match self.statements(&self.program.body)? {
            Continue(()) => None,
            Break(Jump::Decline) => {
                self.set_state(initial);
                None
            }
            Break(Jump::Out(end)) => Some(end),
            Break(Jump::Leave(label)) => panic!("{label:?} is not an enclosing block"),
        })
    }

    /// Like [`Self::run`], but as a race does it: the program and the original take turns for three strips.
    pub fn run_in_strips(&mut self, length: u64) -> Result<Option<End>, Fault> {
        let Strips { done, stop, .. } = self.program.strips.expect("the program can run in strips");
        let [done, stop] = [done, stop].map(|variable| variable.0 as usize);
        self.variables[stop][0] = Some(length);
        let end = self.run()?;
        let reached = known(self.variables[done][0])?;
        if end.is_some() || reached == 0 {
            return Ok(end);
        }
        let mut state = self.state();
        if let Some(end) = FormRun::new(self.source(), self.machine).advance(&mut state, length)? {
            return Ok(Some(end));
        }
        self.set_state(state);
        self.variables[done][0] = Some(reached + length);
        self.variables[stop][0] = Some(i64::MAX as u64);
        self.run()
    }

    pub fn state(&self) -> Vec<Lane> {
        self.variables[..self.state_count()].iter().map(|lanes| lanes[0]).collect()
    }

    pub fn set_state(&mut self, state: Vec<Lane>) {
        for (variable, lane) in self.variables.iter_mut().zip(state) {
            variable[0] = lane;
        }
    }

    fn state_count(&self) -> usize {
        self.original.map_or(0, |source| source.form.root.carried.len())
    }

    fn span(&self, value: Value) -> Range<usize> {
        let start = self.starts[value.0 as usize];
        start..start + self.program.graph[value].ty.lanes as usize
    }

    /// Makes room for a value when it is first computed, which is after its operands.
    fn room_for(&mut self, value: Value) -> Range<usize> {
        if self.starts[value.0 as usize] == usize::MAX {
            self.starts[value.0 as usize] = self.lanes.len();
            self.lanes.resize(self.span(value).end, None);
        }
        self.span(value)
    }

    fn lane(&self, value: Value, lane: u32) -> Lane {
        self.lanes[self.starts[value.0 as usize] + lane as usize]
    }

    fn number(&self, value: Value) -> Result<u64, Fault> {
        known(self.lane(value, 0))
    }

    fn is_on(&self, mask: Option<Value>, lane: u32) -> Result<bool, Fault> {
        mask.map_or(Ok(true), |mask| Ok(known(self.lane(mask, lane))? == 1))
    }

    /// Whether a statement does some of the loop's work.
    fn arrives(&self, statement: &Statement) -> bool {
        match *statement {
            // Without its origin, a load cannot be given the value that the source will see.
            Statement::Load { result, origin, .. } => origin.is_none() || self.program.graph[result].ty.is_vector(),
            Statement::Set(variable, _) => (variable.0 as usize) < self.state_count(),
            Statement::Store { .. } | Statement::Copy { .. } | Statement::Fill { .. } | Statement::Finish => true,
            _ => self.passes >= PASSES_THAT_ARRIVE,
        }
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<ControlFlow<Jump>, Fault> {
        self.machine.burn(statements.len())?;
        for statement in statements {
            if self.is_scouting && self.arrives(statement) {
                return Err(Fault::Arrived);
            }
            match *statement {
                Statement::Compute(value) => self.compute(value)?,
                Statement::Get(value, from) => {
                    let room = self.room_for(value);
                    self.lanes[room].copy_from_slice(&self.variables[from.0 as usize]);
                }
                Statement::Set(to, value) => {
                    let span = self.span(value);
                    self.variables[to.0 as usize].copy_from_slice(&self.lanes[span]);
                }
                Statement::Load { result, address, kind, origin } => self.load(result, address, kind, origin)?,
                Statement::Store { address, value, mask, .. } => self.store(address, value, mask)?,
                Statement::Copy { to, from, bytes } => self.copy(to, from, bytes)?,
                Statement::Fill { to, byte, bytes } => self.fill(to, byte, bytes)?,
                Statement::Call { result, ref args, origin } => self.call(result, args, origin)?,
                Statement::Block(ref block) => match self.block(block)? {
                    Break(Jump::Leave(label)) if label == block.label => {}
                    Break(jump) => return Ok(Break(jump)),
                    Continue(()) => {}
                },
                Statement::Break(label) => return Ok(Break(Jump::Leave(label))),
                Statement::Scalar { iterations, ref witnesses } => {
                    if let Some(end) = self.run_original(iterations, witnesses)? {
                        return Ok(Break(Jump::Out(end)));
                    }
                }
                Statement::Dispatch(_)
                | Statement::Reached(_)
                | Statement::Prefetch(_)
                | Statement::SaveFlags(_)
                | Statement::RestoreFlags(_) => {}
                Statement::Decline => return Ok(Break(Jump::Decline)),
                Statement::Finish => {
                    assert!(self.source().form.can_finish, "the original loop cannot be skipped");
                    return Ok(Break(Jump::Out(End { exit: None, state: self.state() })));
                }
            }
        }
        Ok(Continue(()))
    }

    fn source(&self) -> &'a Source<'a> {
        self.original.expect("the program is for a loop")
    }

    fn block(&mut self, block: &Block) -> Result<ControlFlow<Jump>, Fault> {
        if self.number(block.when)? == 0 {
            return Ok(Continue(()));
        }
        loop {
            self.machine.burn(1)?;
            let flow = self.statements(&block.body)?;
            if flow.is_break() || !block.repeats {
                return Ok(flow);
            }
            self.passes = self.passes.saturating_add(1);
        }
    }

    fn run_original(
        &mut self,
        iterations: Value,
        witnesses: &[(Origin, Variable, Value)],
    ) -> Result<Option<End>, Fault> {
        let iterations = self.number(iterations)?;
        if iterations as i64 <= 0 {
            return Err(Fault::NoIterations);
        }
        let mut state = self.state();
        self.machine.events.clear();
        let end = FormRun::new(self.source(), self.machine).advance(&mut state, iterations)?;
        self.set_state(state);
        for &(origin, seen, address) in witnesses {
            let address = self.number(address)?;
            if self.machine.events.iter().any(|event| event.origin == origin && event.address == address) {
                self.variables[seen.0 as usize][0] = Some(1);
            }
        }
        Ok(end)
    }

    fn compute(&mut self, value: Value) -> Result<(), Fault> {
        let graph = &self.program.graph;
        let node = &graph[value];
        let room = self.room_for(value);
        match node.op {
            Op::Table(_) | Op::Buffer { .. } if self.lanes[room.start].is_some() => {}
            Op::Table(ref bytes) => {
                self.lanes[room.start] = Some(self.machine.memory.allocate(bytes.len() as u64, Some(bytes)));
            }
            Op::Buffer { bytes, .. } => self.lanes[room.start] = Some(self.machine.memory.allocate(bytes.into(), None)),
            // Guards and addresses make up most of what is run, and need no slices of lanes.
            Op::Binary(..) | Op::Offset | Op::Compare(_) | Op::Select if room.len() == 1 => {
                let arg = |number: usize| self.lane(node.args[number], 0);
                self.lanes[room.start] = self.machine.lanewise(node, graph.scalar(node.args[0]), arg);
            }
            _ => {
                let (earlier, later) = self.lanes.split_at_mut(room.start);
                let lanes_of = |arg: &Value| &earlier[self.starts[arg.0 as usize]..][..graph[*arg].ty.lanes as usize];
                let args: SmallVec<[&[Lane]; 3]> = node.args.iter().map(lanes_of).collect();
                self.machine.evaluate_vector(graph, node, &args, &mut later[..room.len()]);
            }
        }
        self.machine.burn(room.len())
    }

    fn load(&mut self, result: Value, address: Value, kind: LoadKind, origin: Option<Origin>) -> Result<(), Fault> {
        let ty = self.program.graph[result].ty;
        let mask = if let LoadKind::Masked(mask) | LoadKind::Expanding(mask) = kind { Some(mask) } else { None };
        let room = self.room_for(result);
        let mut address = self.number(address)?;
        self.has_loaded = true;
        for lane in 0..ty.lanes {
            let is_on = self.is_on(mask, lane)?;
            self.lanes[room.start + lane as usize] = match kind {
                _ if !is_on => Some(0),
                LoadKind::WithinPage => self.machine.memory.load_within_page(address, ty.scalar)?,
                _ => self.machine.load(address, ty.scalar, origin)?,
            };
            if is_on || !matches!(kind, LoadKind::Expanding(_)) {
                address = address.wrapping_add(ty.scalar.bytes().into());
            }
        }
        self.machine.burn(2 * room.len())
    }

    fn store(&mut self, address: Value, value: Value, mask: Option<Value>) -> Result<(), Fault> {
        let ty = self.program.graph[value].ty;
        let address = self.number(address)?;
        for lane in 0..ty.lanes {
            if self.is_on(mask, lane)? {
                let offset = lane * ty.scalar.bytes();
                self.machine.store(address.wrapping_add(offset.into()), ty.scalar, self.lane(value, lane))?;
            }
        }
        self.machine.burn(2 * ty.lanes as usize)
    }

    fn copy(&mut self, to: Value, from: Value, bytes: Value) -> Result<(), Fault> {
        let to = self.number(to)?;
        let from = self.number(from)?;
        let bytes = self.number(bytes)?;
        if (1..bytes).contains(&to.abs_diff(from)) {
            return Err(Fault::OverlappingCopy);
        }
        self.machine.burn(bytes as usize)?;
        for at in 0..bytes {
            let byte = self.machine.load(from.wrapping_add(at), Scalar::I8, None)?;
            self.machine.store(to.wrapping_add(at), Scalar::I8, byte)?;
        }
        Ok(())
    }

    fn fill(&mut self, to: Value, byte: Value, bytes: Value) -> Result<(), Fault> {
        let to = self.number(to)?;
        let bytes = self.number(bytes)?;
        self.machine.burn(bytes as usize)?;
        for at in 0..bytes {
            self.machine.store(to.wrapping_add(at), Scalar::I8, self.lane(byte, 0))?;
        }
        Ok(())
    }

    fn call(&mut self, result: Option<Value>, args: &[Value], origin: Origin) -> Result<(), Fault> {
        let args: SmallVec<[Lane; 3]> = args.iter().map(|&arg| self.lane(arg, 0)).collect();
        let scalar = result.map(|result| self.program.graph.scalar(result));
        let returned = self.machine.call(self.source().call_at(origin), &args, scalar)?;
        if let Some(result) = result {
            let room = self.room_for(result);
            self.lanes[room.start] = returned;
        }
        Ok(())
    }
}
