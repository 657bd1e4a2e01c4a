//! Runs a program as the code that the pass emits for it would run.

use std::ops::ControlFlow::{self, Break, Continue};

use lanejam_plan::ir::form::Form;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Op;
use lanejam_plan::ir::program::{Block, Label, LoadKind, Program, Statement};
use lanejam_plan::ir::types::Scalar;
use smallvec::{SmallVec, smallvec};

use super::{End, Fault, FormRun, Lane, Lanes, Machine, call, known};

const MOST_PASSES: u32 = 1 << 20;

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
    original: Option<&'a Form>,
    machine: &'a mut Machine,
    pub variables: Vec<Lanes>,
    values: Vec<Lanes>,
}

impl<'a> ProgramRun<'a> {
    pub fn new(program: &'a Program, original: Option<&'a Form>, machine: &'a mut Machine) -> Self {
        let variables = program.variables.iter().map(|ty| smallvec![None; ty.lanes as usize]).collect();
        Self { program, original, machine, variables, values: vec![Lanes::new(); program.graph.size() as usize] }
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

    pub fn state(&self) -> Vec<Lane> {
        let count = self.original.map_or(0, |form| form.root.carried.len());
        self.variables[..count].iter().map(|lanes| lanes[0]).collect()
    }

    pub fn set_state(&mut self, state: Vec<Lane>) {
        self.variables.iter_mut().zip(state).for_each(|(variable, lane)| variable[0] = lane);
    }

    fn lanes(&self, value: Value) -> &Lanes {
        let lanes = &self.values[value.0 as usize];
        assert_eq!(lanes.len(), self.program.graph[value].ty.lanes as usize, "{value} is used before it is computed");
        lanes
    }

    fn number(&self, value: Value) -> Result<u64, Fault> {
        known(self.lanes(value)[0])
    }

    fn is_on(&self, mask: Option<Value>, lane: u32) -> Result<bool, Fault> {
        mask.map_or(Ok(true), |mask| Ok(known(self.lanes(mask)[lane as usize])? == 1))
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<ControlFlow<Jump>, Fault> {
        for statement in statements {
            match *statement {
                Statement::Compute(value) => self.values[value.0 as usize] = self.compute(value),
                Statement::Get(value, from) => self.values[value.0 as usize] = self.variables[from.0 as usize].clone(),
                Statement::Set(to, value) => self.variables[to.0 as usize] = self.lanes(value).clone(),
                Statement::Load { result, address, kind, .. } => {
                    self.values[result.0 as usize] = self.load(result, address, kind)?;
                }
                Statement::Store { address, value, mask, .. } => self.store(address, value, mask)?,
                Statement::Copy { to, from, bytes } => self.copy(to, from, bytes)?,
                Statement::Fill { to, byte, bytes } => {
                    let (to, byte) = (self.number(to)?, self.lanes(byte)[0]);
                    (0..self.number(bytes)?).try_for_each(|at| self.machine.memory.store(to + at, Scalar::I8, byte))?;
                }
                Statement::Call { result, ref args, origin } => {
                    let returned = call(origin, args.iter().map(|&arg| self.lanes(arg)[0]))?;
                    result.into_iter().for_each(|result| self.values[result.0 as usize] = smallvec![Some(returned)]);
                }
                Statement::Block(ref block) => match self.block(block)? {
                    Break(Jump::Leave(label)) if label == block.label => {}
                    Break(jump) => return Ok(Break(jump)),
                    Continue(()) => {}
                },
                Statement::Break(label) => return Ok(Break(Jump::Leave(label))),
                Statement::Scalar { iterations, ref witnesses } => {
                    if let Some(end) = self.run_original(iterations)? {
                        return Ok(Break(Jump::Out(end)));
                    }
                    for witness in witnesses.iter().filter(|witness| self.machine.reached.contains(&witness.0)) {
                        self.variables[witness.1.0 as usize] = smallvec![Some(1)];
                    }
                }
                Statement::Dispatch | Statement::Prefetch(_) => {}
                Statement::Decline => return Ok(Break(Jump::Decline)),
                Statement::Finish => {
                    assert!(self.original.is_some_and(|form| form.can_finish), "the original loop cannot be skipped");
                    return Ok(Break(Jump::Out(End { exit: None, state: self.state() })));
                }
            }
        }
        Ok(Continue(()))
    }

    fn block(&mut self, block: &Block) -> Result<ControlFlow<Jump>, Fault> {
        if self.number(block.when)? == 0 {
            return Ok(Continue(()));
        }
        for _ in 0..MOST_PASSES {
            let flow = self.statements(&block.body)?;
            if flow.is_break() || !block.repeats {
                return Ok(flow);
            }
        }
        Err(Fault::Endless)
    }

    fn run_original(&mut self, iterations: Value) -> Result<Option<End>, Fault> {
        let (form, mut state) = (self.original.expect("the program is for a loop"), self.state());
        let iterations = Some(self.number(iterations)?).filter(|&count| count as i64 > 0).ok_or(Fault::NoIterations)?;
        self.machine.reached.clear();
        let end = FormRun::new(&form.graph, self.machine).advance(&form.root, &mut state, iterations)?;
        self.set_state(state);
        Ok(end)
    }

    fn compute(&mut self, value: Value) -> Lanes {
        let (graph, earlier, memory) = (&self.program.graph, &self.values[value.0 as usize], &mut self.machine.memory);
        match graph[value].op {
            Op::Table(_) | Op::Buffer { .. } if !earlier.is_empty() => earlier.clone(),
            Op::Table(ref bytes) => {
                let bytes: Vec<Lane> = bytes.iter().map(|&byte| Some(byte.into())).collect();
                smallvec![Some(memory.place(Scalar::I8, &bytes, 0))]
            }
            Op::Buffer { bytes, .. } => smallvec![Some(memory.allocate(bytes.into(), 0))],
            _ => {
                let args: SmallVec<[_; 3]> =
                    graph[value].args.iter().map(|arg| &self.values[arg.0 as usize][..]).collect();
                self.machine.evaluate(graph, &graph[value], &args)
            }
        }
    }

    fn load(&mut self, result: Value, address: Value, kind: LoadKind) -> Result<Lanes, Fault> {
        let (ty, mut address) = (self.program.graph[result].ty, self.number(address)?);
        let mask = if let LoadKind::Masked(mask) | LoadKind::Expanding(mask) = kind { Some(mask) } else { None };
        let lane = |lane| {
            let (is_on, memory) = (self.is_on(mask, lane)?, &mut self.machine.memory);
            let loaded = match kind {
                _ if !is_on => Some(0),
                LoadKind::WithinPage => memory.load_within_page(address, ty.scalar)?,
                _ => memory.load(address, ty.scalar)?,
            };
            if is_on || !matches!(kind, LoadKind::Expanding(_)) {
                address = address.wrapping_add(ty.scalar.bytes().into());
            }
            Ok(loaded)
        };
        (0..ty.lanes).map(lane).collect()
    }

    fn store(&mut self, address: Value, value: Value, mask: Option<Value>) -> Result<(), Fault> {
        let (ty, address) = (self.program.graph[value].ty, self.number(address)?);
        for lane in 0..ty.lanes {
            if self.is_on(mask, lane)? {
                let (offset, element) = (lane * ty.scalar.bytes(), self.lanes(value)[lane as usize]);
                self.machine.memory.store(address.wrapping_add(offset.into()), ty.scalar, element)?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: Value, from: Value, bytes: Value) -> Result<(), Fault> {
        let (to, from, bytes) = (self.number(to)?, self.number(from)?, self.number(bytes)?);
        if (1..bytes).contains(&to.abs_diff(from)) {
            return Err(Fault::OverlappingCopy);
        }
        let memory = &mut self.machine.memory;
        (0..bytes).try_for_each(|at| {
            let byte = memory.load(from + at, Scalar::I8)?;
            memory.store(to + at, Scalar::I8, byte)
        })
    }
}
