//! Estimates the cycles that a program takes, from the operations that will be emitted.
//!
//! A loop costs the most of three limits: its busiest kind of execution port, its front end, and the
//! longest path from a variable back to itself. The figures lie between Zen 3, Zen 4 and recent Intel cores.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Math, Op};
use crate::ir::program::{LoadKind, Program, Statement, Variable};
use crate::ir::types::{Scalar, Type};
use crate::target::Target;

#[derive(Clone, Copy)]
enum Port {
    Scalar,
    Vector,
    Shuffle,
    Multiply,
    Divide,
    Load,
    Store,
}

const PER_CYCLE: [f64; 7] = [4.0, 3.5, 1.6, 2.0, 1.0, 2.0, 1.0];
const ISSUED_PER_CYCLE: f64 = 5.0;
/// Entering a loop and, some of the time, mispredicting its end.
const LOOP_OVERHEAD: f64 = 6.0;
const CYCLES_PER_SPILL: f64 = 2.0;
const SCALAR_REGISTERS: f64 = 12.0;

/// Operations for each kind of port.
#[derive(Clone, Copy, Default)]
pub struct Work([f64; 7]);

impl Work {
    fn add(&mut self, port: Port, count: f64) {
        self.0[port as usize] += count;
        if matches!(port, Port::Shuffle | Port::Multiply) {
            self.0[Port::Vector as usize] += count;
        }
    }

    pub fn add_scaled(&mut self, other: Self, scale: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more * scale);
    }

    pub fn cycles(self) -> f64 {
        let issued: f64 =
            [Port::Scalar, Port::Vector, Port::Load, Port::Store].map(|p| self.0[p as usize]).iter().sum();
        let busiest = self.0.iter().zip(PER_CYCLE).map(|(count, rate)| count / rate).fold(0.0, f64::max);
        // No machine overlaps its limits perfectly, and fewer operations should win a tie.
        0.8 * busiest.max(issued / ISSUED_PER_CYCLE) + 0.3 * issued / ISSUED_PER_CYCLE
    }

    pub fn of_access(is_store: bool) -> Self {
        let mut work = Self::default();
        work.add(if is_store { Port::Store } else { Port::Load }, if is_store { 0.6 } else { 0.7 });
        work
    }
}

fn registers(target: Target, ty: Type) -> f64 {
    ty.bytes().div_ceil(target.vector_bytes).into()
}

/// The work of a pure operation, and its latency.
pub fn operation(graph: &Graph, target: Target, value: Value) -> (Work, f64) {
    let node = &graph[value];
    let operand = node.args.first().map_or(node.ty, |&arg| graph[arg].ty);
    let (lanes, is_vector) = (f64::from(node.ty.lanes), node.ty.is_vector());
    let size = registers(target, node.ty).max(registers(target, operand));
    let simple =
        if is_vector || node.ty.scalar.is_float() || operand.scalar.is_float() { Port::Vector } else { Port::Scalar };
    let is_memory = |value: Value| {
        let loaded = if graph[value].op == Op::Freeze { graph[value].args[0] } else { value };
        matches!(graph[loaded].op, Op::Defined(_))
    };
    let is_extended = |value: Value| {
        let inner = if graph[value].op == Op::Splat { graph[value].args[0] } else { value };
        matches!(graph[inner].op, Op::Cast(Cast::SExt | Cast::ZExt, _))
    };
    let constant = node.args.get(1).and_then(|&b| graph.bits_of(b));
    let lacks_64 = is_vector && !target.avx512 && [node.ty.scalar, operand.scalar].contains(&Scalar::I64);
    let (port, count, latency) = match &node.op {
        Op::Const(_) | Op::Input(_) | Op::Defined(_) | Op::Errno | Op::Freeze | Op::Table(_) | Op::Buffer { .. } => {
            (simple, 0.0, 0.0)
        }
        Op::Lanes(_) | Op::Cast(Cast::Bits, _) | Op::Math(Math::Fence) => (simple, 0.0, 0.0),
        // Addressing modes absorb these.
        Op::Offset => (simple, if constant.is_some() { 0.0 } else { 0.15 }, 0.0),
        Op::Binary(Binary::Mul, _) if !is_vector && constant.is_some() => (simple, 0.3, 1.0),
        Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt, _) if !is_vector => (simple, 0.2, 0.0),
        Op::Binary(Binary::Xor, _) if node.ty.scalar == Scalar::Bool && constant.is_some() => (simple, 0.2, 0.0),
        Op::Binary(op, _) if op.divides_integers() => match constant {
            Some(divisor) if divisor.is_power_of_two() => (simple, 3.0, 3.0),
            Some(_) if node.ty.scalar != Scalar::I64 || !is_vector => (simple, 7.0, 8.0),
            _ => (Port::Divide, 8.0 * lanes / size, 14.0),
        },
        Op::Binary(Binary::Mul, _)
            if constant.is_some_and(|by| by.is_power_of_two() || by == node.ty.scalar.all_ones()) =>
        {
            (simple, 1.0, 1.0)
        }
        Op::Binary(Binary::Mul, _) if lacks_64 && node.args.iter().all(|&arg| is_extended(arg)) => {
            (Port::Multiply, 1.0, 4.0)
        }
        Op::Binary(Binary::Mul, _) if lacks_64 || is_vector && node.ty.scalar == Scalar::I8 => (simple, 6.0, 8.0),
        Op::Binary(Binary::Mul, _) => (if is_vector { Port::Multiply } else { simple }, 1.0, 3.0),
        Op::Binary(Binary::Shl | Binary::LShr | Binary::AShr, _) if is_vector && node.ty.scalar.bytes() < 4 => {
            (simple, if constant.is_some() { 1.5 } else { 7.0 }, 2.0)
        }
        Op::Binary(Binary::FDiv, _) => (Port::Divide, 4.0, 12.0),
        Op::Math(Math::Sqrt) => (Port::Divide, 6.0, 16.0),
        Op::Binary(Binary::FMul, _) => (Port::Multiply, 1.0, 3.5),
        Op::Math(Math::Fma) => (Port::Multiply, 1.0, 4.0),
        Op::Binary(Binary::FAdd | Binary::FSub, _) => (simple, 1.3, 3.0),
        Op::Binary(..) => (simple, 1.0, 1.0),
        Op::Cast(Cast::SiToFp | Cast::UiToFp | Cast::FpToSi | Cast::FpToUi, _) if lacks_64 => {
            (Port::Shuffle, 2.5 * lanes / size, 12.0)
        }
        Op::Cast(Cast::Trunc, _) => (Port::Shuffle, 1.5, 4.0),
        Op::Cast(Cast::ZExt | Cast::SExt, _) => (Port::Shuffle, 1.0, 3.0),
        Op::Cast(..) => (simple, 1.5, 4.0),
        // A blend tests the sign by itself.
        Op::Compare(_) if is_vector && constant == Some(0) && !target.avx512 => (simple, 0.5, 0.5),
        Op::Compare(_) => (simple, 1.0, 1.0),
        // With its comparison, this is one min or max instruction.
        Op::Select
            if is_vector && node.args[1..].iter().all(|arm| graph[node.args[0]].args.contains(arm)) && !lacks_64 =>
        {
            (simple, 0.1, 0.5)
        }
        // A mask already is all ones or zero.
        Op::Select
            if is_vector
                && !target.avx512
                && graph.signed_of(node.args[1]) == Some(-1)
                && graph.is_false(node.args[2]) =>
        {
            (simple, 0.0, 0.0)
        }
        Op::Select => (simple, 1.3, 1.0),
        Op::Math(Math::LeadingZeros | Math::TrailingZeros | Math::CountOnes | Math::ReverseBits)
            if is_vector && !target.avx512 =>
        {
            (simple, 12.0, 10.0)
        }
        Op::Math(Math::MinNum | Math::MaxNum | Math::Round | Math::FunnelLeft | Math::FunnelRight) => {
            (simple, 3.0, 4.0)
        }
        Op::Math(Math::Minimum | Math::Maximum) => (simple, 6.0, 6.0),
        Op::Math(Math::ToSignedSat | Math::ToUnsignedSat) => (simple, 6.0 * lanes / size, 10.0),
        Op::Math(_) => (simple, 1.0, 1.5),
        Op::Splat if is_memory(node.args[0]) && node.ty.scalar.bytes() >= 4 => (Port::Load, 0.3, 0.0),
        Op::Splat => (Port::Shuffle, 2.0, 5.0),
        Op::Build => (Port::Shuffle, 1.1 * lanes / size, 3.0 + lanes / 2.0),
        Op::Extract(_) => (Port::Shuffle, 1.2, 4.0),
        Op::Shuffle(picks) => {
            let group = 16 / node.ty.scalar.bytes();
            let stays = picks.iter().zip(0..).all(|(pick, lane)| pick % operand.lanes / group == lane / group);
            match () {
                _ if node.ty.lanes > operand.lanes && is_memory(node.args[1]) => (simple, 0.7, 1.0),
                _ if node.ty.lanes < operand.lanes && stays => (simple, 0.0, 0.0),
                _ if stays => (Port::Shuffle, 0.8, 1.0),
                _ => (Port::Shuffle, 1.6, 4.0),
            }
        }
        Op::Blend => (simple, 1.3, 1.0),
        Op::Permute => (Port::Shuffle, 1.6, 5.0),
        Op::PermuteBytes | Op::PackWords => (Port::Shuffle, 1.0, 2.0),
        Op::Compress => (Port::Shuffle, 3.0, 5.0),
        Op::ToBits | Op::SignBits => (Port::Shuffle, 1.0, 4.0),
        Op::FromBits => (Port::Vector, if target.avx512 { 1.0 } else { 4.0 }, 6.0),
    };
    let mut work = Work::default();
    work.add(port, count * size * wide_penalty(target, node.ty.bytes().max(operand.bytes())));
    (work, latency)
}

/// 512-bit operations issue on fewer ports, or in two halves.
fn wide_penalty(target: Target, bytes: u32) -> f64 {
    if target.vector_bytes > 32 && bytes > 32 { 1.8 } else { 1.0 }
}

pub fn price(program: &Program, target: Target) -> f64 {
    let (work, nested) = Pricer { graph: &program.graph, target }.tally(&program.body);
    work.cycles() + nested
}

struct Pricer<'a> {
    graph: &'a Graph,
    target: Target,
}

impl Pricer<'_> {
    /// The straight-line work of a body, and the cycles of the loops in it.
    fn tally(&self, body: &[Statement]) -> (Work, f64) {
        let (mut work, mut nested) = (Work::default(), 0.0);
        // An unaligned vector often straddles two cache lines.
        let lines = |value: Value| {
            let bytes = self.graph[value].ty.bytes();
            if bytes <= 8 { 0.7 } else { 0.8 + f64::from(bytes) / 64.0 }
        };
        for statement in body {
            match statement {
                Statement::Compute(value) => work.add_scaled(operation(self.graph, self.target, *value).0, 1.0),
                Statement::Load { result, kind, .. } => {
                    work.add(Port::Load, lines(*result));
                    if matches!(kind, LoadKind::Masked(_) | LoadKind::Expanding(_)) {
                        work.add(Port::Vector, 1.5);
                    }
                }
                Statement::Store { value, mask, .. } => {
                    let is_slow = mask.is_some() && !self.target.fast_masked_stores;
                    work.add(
                        Port::Store,
                        if is_slow { 4.0 + f64::from(self.graph[*value].ty.lanes) } else { lines(*value) },
                    );
                }
                Statement::Copy { .. } | Statement::Fill { .. } => nested += 40.0,
                Statement::Prefetch(_) => work.add(Port::Load, 1.0),
                Statement::Call { .. } => nested += 20.0,
                Statement::Block(block) => {
                    let (mut inner, deeper) = self.tally(&block.body);
                    work.add(Port::Scalar, 0.5);
                    if block.repeats {
                        let (spilled, reloaded) = self.spills(&block.body);
                        inner.add(Port::Load, reloaded);
                        let once =
                            inner.cycles().max(self.recurrence(&block.body)).max(1.0) + CYCLES_PER_SPILL * spilled;
                        let once = once.max(block.traffic) + 0.15 * once.min(block.traffic) + deeper;
                        nested += block.frequency * once + LOOP_OVERHEAD;
                    } else {
                        work.add_scaled(inner, block.frequency);
                        nested += block.frequency * deeper;
                    }
                }
                _ => {}
            }
        }
        (work, nested)
    }

    /// The longest latency from reading a variable to writing it.
    fn recurrence(&self, body: &[Statement]) -> f64 {
        let mut paths: FxHashMap<Value, Vec<(Variable, f64)>> = FxHashMap::default();
        let mut longest: f64 = 0.0;
        for statement in body {
            let (inputs, latency) = match statement {
                Statement::Get(value, variable) => {
                    paths.insert(*value, vec![(*variable, 0.0)]);
                    continue;
                }
                Statement::Set(variable, value) => {
                    let back = paths.get(value).into_iter().flatten().filter(|path| path.0 == *variable);
                    longest = back.fold(longest, |longest, path| longest.max(path.1));
                    continue;
                }
                Statement::Compute(value) => {
                    (self.graph[*value].args.to_vec(), operation(self.graph, self.target, *value).1)
                }
                Statement::Load { .. } => (statement.uses(), 6.0),
                _ => continue,
            };
            let mut reached: Vec<_> = inputs.iter().filter_map(|input| paths.get(input)).flatten().copied().collect();
            reached.sort_by(|a, b| a.0.0.cmp(&b.0.0).then(b.1.total_cmp(&a.1)));
            reached.dedup_by_key(|path| path.0);
            reached.iter_mut().for_each(|path| path.1 += latency);
            paths.extend(statement.result().map(|result| (result, reached)));
        }
        longest
    }

    /// For an innermost loop, the values that find no register, and the invariants that have to be read again.
    fn spills(&self, body: &[Statement]) -> (f64, f64) {
        let is_vector = |value: &Value| {
            let ty = self.graph[*value].ty;
            (ty.is_vector() || ty.scalar.is_float()) && (ty.scalar != Scalar::Bool || !self.target.avx512)
        };
        let named = |value: Value| if self.graph[value].op == Op::Freeze { self.graph[value].args[0] } else { value };
        let (mut defined, mut invariant) = (FxHashSet::default(), FxHashSet::default());
        let mut lives: FxHashMap<Value, (usize, usize)> = FxHashMap::default();
        for (time, statement) in body.iter().enumerate() {
            let uses = match statement {
                Statement::Block(block) if block.repeats => return (0.0, 0.0),
                Statement::Compute(value) if self.graph[*value].op == Op::Freeze => vec![],
                Statement::Compute(value) => self.graph[*value].args.to_vec(),
                _ => statement.uses(),
            };
            for value in uses.into_iter().map(named) {
                // A load moves down to its first use; anything else is computed where it stands.
                if defined.contains(&value) {
                    lives.entry(value).or_insert((time - 1, time)).1 = time;
                } else if is_vector(&value) || self.graph.bits_of(value).is_none() {
                    invariant.insert(value);
                }
            }
            defined.extend(statement.result());
            match *statement {
                Statement::Get(value, _) => lives.insert(value, (0, time)),
                Statement::Compute(value) => lives.insert(value, (time, time)),
                _ => None,
            };
        }
        let mut changes = vec![0.0; body.len()];
        for (_, &(first, last)) in lives.iter().filter(|life| is_vector(life.0)) {
            changes[first] += 1.0;
            changes[last] -= 1.0;
        }
        let live = changes.iter().scan(0.0, |live, change| {
            *live += change;
            Some(*live)
        });
        let free = f64::from(self.target.registers()) - live.fold(0.0, f64::max);
        let vectors = invariant.iter().filter(|value| is_vector(value)).count() as f64;
        let scalars = invariant.len() as f64 - vectors;
        // LLVM's allocator may evict a carried value for an invariant, and then shuffles all the others along.
        let is_tight = vectors > free && free < 2.0;
        (
            (-free).max(0.0) + if is_tight { (0.5 * (vectors - free.max(0.0))).max(1.0) } else { 0.0 },
            (vectors - free.max(0.0)).max(0.0) + 0.7 * (scalars - SCALAR_REGISTERS).max(0.0),
        )
    }
}
