//! What each pure operation costs, as the instructions that LLVM selects for it.
//!
//! Each entry has a port, the number of operations that one register's worth needs there, and the cycles until the
//! result is ready. A fraction stands for an instruction that is often folded into another.

use super::work::{Port, Work};
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Cast, Math, Op};
use crate::ir::types::{Scalar, Type};
use crate::target::Target;

/// A 512-bit operation counts for this many narrower ones, since it issues on fewer ports or in two halves.
const WIDE_OPERATION: f64 = 1.8;
/// Most cores with AVX-512 have two floating-point multipliers of the full width.
const WIDE_PRODUCT: f64 = 1.2;

pub fn work(graph: &Graph, target: Target, value: Value) -> Work {
    let operation = Operation::new(graph, target, value);
    let Timing { port, count, .. } = operation.timing();
    let weight = match operation.node.op {
        _ if target.vector_bytes <= 32 || operation.bytes() <= 32 => 1.0,
        // These work on a lane at a time, in narrow registers.
        Op::Build | Op::Extract(_) => 1.0,
        Op::Math(Math::Fma) | Op::Binary(Binary::FMul, _) => WIDE_PRODUCT,
        _ => WIDE_OPERATION,
    };
    Work::on(port, count * operation.registers() * weight)
}

/// In cycles.
pub fn latency(graph: &Graph, target: Target, value: Value) -> f64 {
    Operation::new(graph, target, value).timing().latency
}

struct Timing {
    port: Port,
    count: f64,
    latency: f64,
}

fn on(port: Port, count: f64, latency: f64) -> Timing {
    Timing { port, count, latency }
}

const FREE: Timing = Timing { port: Port::Scalar, count: 0.0, latency: 0.0 };

struct Operation<'a> {
    graph: &'a Graph,
    target: Target,
    node: &'a Node,
    /// The type of the first operand.
    operand: Type,
    /// The second operand, if it is a constant.
    constant: Option<u64>,
    is_vector: bool,
}

impl<'a> Operation<'a> {
    fn new(graph: &'a Graph, target: Target, value: Value) -> Self {
        let node = &graph[value];
        let operand = node.args.first().map_or(node.ty, |&arg| graph[arg].ty);
        let constant = node.args.get(1).and_then(|&arg| graph.bits_of(arg));
        Self { graph, target, node, operand, constant, is_vector: node.ty.is_vector() }
    }

    fn bytes(&self) -> u32 {
        self.node.ty.bytes().max(self.operand.bytes())
    }

    fn registers(&self) -> f64 {
        self.bytes().div_ceil(self.target.vector_bytes).into()
    }

    /// On any port for values of its kind.
    fn plain(&self, count: f64, latency: f64) -> Timing {
        let is_float = self.node.ty.scalar.is_float() || self.operand.scalar.is_float();
        on(if self.is_vector || is_float { Port::Vector } else { Port::Scalar }, count, latency)
    }

    /// The count for one register of an operation that is done lane by lane.
    fn per_lane(&self, count: f64) -> f64 {
        count * f64::from(self.node.ty.lanes) / self.registers()
    }

    fn is_avx2_vector(&self) -> bool {
        self.is_vector && !self.target.avx512
    }

    /// AVX2 cannot multiply, convert or take the extremes of 64-bit integers.
    fn lacks_64_bits(&self) -> bool {
        self.is_avx2_vector() && [self.node.ty.scalar, self.operand.scalar].contains(&Scalar::I64)
    }

    /// The operation of an operand, looking through one `wrapper`.
    fn op_behind(&self, operand: Value, wrapper: &Op) -> &Op {
        let node = &self.graph[operand];
        if node.op == *wrapper { &self.graph[node.args[0]].op } else { &node.op }
    }

    fn is_loaded(&self, operand: Value) -> bool {
        matches!(self.op_behind(operand, &Op::Freeze), Op::Defined(_))
    }

    fn timing(&self) -> Timing {
        let Node { op, ty, args } = self.node;
        match *op {
            Op::Const(_) | Op::Input(_) | Op::Defined(_) | Op::Errno | Op::UnusualMode(_) | Op::Freeze => FREE,
            Op::Table(_) | Op::Buffer { .. } | Op::Lanes(_) => FREE,
            // Addressing modes absorb these.
            Op::Offset if self.constant.is_some() => FREE,
            Op::Offset => self.plain(0.15, 0.0),
            Op::Binary(op, _) => self.binary(op),
            Op::Cast(op, _) => self.cast(op),
            Op::Math(op) => self.math(op),
            // A blend tests the sign by itself.
            Op::Compare(_) if self.is_avx2_vector() && self.constant == Some(0) => self.plain(0.5, 0.5),
            Op::Compare(_) => self.plain(1.0, 1.0),
            Op::Select => self.select(),
            Op::Blend => self.plain(1.3, 1.0),
            // The load itself broadcasts.
            Op::Splat if self.is_loaded(args[0]) && ty.scalar.bytes() >= 4 => on(Port::Load, 0.3, 0.0),
            Op::Splat => on(Port::Shuffle, 2.0, 5.0),
            Op::Build => on(Port::Shuffle, self.per_lane(1.1), 3.0 + f64::from(ty.lanes) / 2.0),
            Op::Extract(_) => on(Port::Shuffle, 1.2, 4.0),
            Op::Shuffle(ref picks) => self.shuffle(picks),
            Op::Permute => on(Port::Shuffle, 1.6, 5.0),
            Op::PermuteBytes | Op::PackWords => on(Port::Shuffle, 1.0, 2.0),
            Op::MultiplyPairs => on(Port::Vector, 1.0, 3.0),
            Op::Compress => on(Port::Shuffle, 3.0, 5.0),
            Op::ToBits | Op::SignBits => on(Port::Shuffle, 1.0, 4.0),
            Op::FromBits if self.target.avx512 => on(Port::Vector, 1.0, 6.0),
            Op::FromBits => on(Port::Vector, 4.0, 6.0),
        }
    }

    fn binary(&self, op: Binary) -> Timing {
        let scalar = self.node.ty.scalar;
        match op {
            Binary::Mul => self.product(),
            Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem => self.quotient(),
            // A negated condition mostly swaps the arms of its user.
            Binary::Xor if scalar == Scalar::Bool && self.constant.is_some() => self.plain(0.2, 0.0),
            // Bytes and words are shifted as wider elements, and then masked.
            Binary::Shl | Binary::LShr | Binary::AShr if self.is_vector && scalar.bytes() < 4 => {
                self.plain(if self.constant.is_some() { 1.5 } else { 7.0 }, 2.0)
            }
            Binary::FAdd | Binary::FSub => self.plain(1.3, 3.0),
            Binary::FMul => on(Port::Multiply, 1.0, 3.5),
            Binary::FDiv => on(Port::Divide, 4.0, 12.0),
            _ => self.plain(1.0, 1.0),
        }
    }

    fn product(&self) -> Timing {
        let scalar = self.node.ty.scalar;
        let is_extended = |&arg| matches!(self.op_behind(arg, &Op::Splat), Op::Cast(Cast::SExt | Cast::ZExt, _));
        match self.constant {
            // The multiplier of a hash or a generator.
            Some(factor) if !self.is_vector && self.is_irregular(factor) => self.plain(1.0, 3.0),
            // Mostly the scale of an address.
            Some(_) if !self.is_vector => self.plain(0.3, 1.0),
            None if !self.is_vector => self.plain(1.0, 3.0),
            // A shift or a negation.
            Some(factor) if factor.is_power_of_two() || factor == scalar.all_ones() => self.plain(1.0, 1.0),
            _ if self.lacks_64_bits() && self.node.args.iter().all(is_extended) => on(Port::Multiply, 1.0, 4.0),
            // Put together from products of another width.
            _ if self.lacks_64_bits() || scalar == Scalar::I8 => self.plain(6.0, 8.0),
            _ => on(Port::Multiply, 1.0, 3.0),
        }
    }

    /// Whether a product by this constant takes more than a few shifts and additions, and is too large for a stride.
    fn is_irregular(&self, factor: u64) -> bool {
        let magnitude = factor.min(factor.wrapping_neg() & self.node.ty.scalar.all_ones());
        magnitude > u16::MAX.into() && magnitude.count_ones() > 2
    }

    fn quotient(&self) -> Timing {
        match self.constant {
            // Shifts, and a correction for the sign.
            Some(divisor) if divisor.is_power_of_two() => self.plain(3.0, 3.0),
            // A multiplication by the reciprocal.
            Some(_) if self.node.ty.scalar != Scalar::I64 || !self.is_vector => self.plain(7.0, 8.0),
            _ => on(Port::Divide, self.per_lane(8.0), 14.0),
        }
    }

    fn cast(&self, op: Cast) -> Timing {
        match op {
            Cast::Bits => FREE,
            // Mostly a part of the load or of the operation before it.
            Cast::Trunc | Cast::ZExt | Cast::SExt if !self.is_vector => self.plain(0.2, 0.0),
            Cast::Trunc => on(Port::Shuffle, 1.5, 4.0),
            Cast::ZExt | Cast::SExt => on(Port::Shuffle, 1.0, 3.0),
            // The back end converts the low halves.
            Cast::SiToFp | Cast::UiToFp if self.lacks_64_bits() && self.has_short_operand() => self.plain(2.5, 7.0),
            Cast::SiToFp | Cast::UiToFp | Cast::FpToSi | Cast::FpToUi if self.lacks_64_bits() => {
                on(Port::Shuffle, self.per_lane(2.5), 12.0)
            }
            _ => self.plain(1.5, 4.0),
        }
    }

    /// Whether a shift has left the operand no more than 31 bits.
    fn has_short_operand(&self) -> bool {
        self.graph.as_with(self.node.args[0], Binary::LShr).is_some_and(|(_, distance)| distance > u32::BITS.into())
    }

    fn math(&self, op: Math) -> Timing {
        match op {
            Math::Fence => FREE,
            Math::Fma => on(Port::Multiply, 1.0, 4.0),
            Math::Sqrt => on(Port::Divide, 6.0, 16.0),
            // Looked up four bits at a time.
            Math::LeadingZeros | Math::TrailingZeros | Math::CountOnes | Math::ReverseBits if self.is_avx2_vector() => {
                self.plain(12.0, 10.0)
            }
            Math::MinNum | Math::MaxNum | Math::Round | Math::FunnelLeft | Math::FunnelRight => self.plain(3.0, 4.0),
            Math::Minimum | Math::Maximum => self.plain(6.0, 6.0),
            Math::ToSignedSat | Math::ToUnsignedSat => self.plain(self.per_lane(6.0), 10.0),
            _ => self.plain(1.0, 1.5),
        }
    }

    fn select(&self) -> Timing {
        let [condition, yes, no] = self.node.args[..] else { unreachable!("a select has three operands") };
        let compared = &self.graph[condition].args;
        if self.is_vector && compared.contains(&yes) && compared.contains(&no) && !self.lacks_64_bits() {
            // With its comparison, this is one min or max instruction.
            self.plain(0.1, 0.5)
        } else if self.is_avx2_vector() && self.graph.signed_of(yes) == Some(-1) && self.graph.is_false(no) {
            // A mask already is all ones or zero.
            FREE
        } else {
            self.plain(1.3, 1.0)
        }
    }

    fn shuffle(&self, picks: &[u32]) -> Timing {
        let lanes = self.node.ty.lanes;
        let group = 16 / self.node.ty.scalar.bytes();
        let stays_in_16_bytes =
            picks.iter().zip(0..).all(|(pick, lane)| pick % self.operand.lanes / group == lane / group);
        if lanes > self.operand.lanes && self.is_loaded(self.node.args[1]) {
            // The upper half is inserted straight from memory.
            self.plain(0.7, 1.0)
        } else if lanes < self.operand.lanes && stays_in_16_bytes {
            FREE
        } else if stays_in_16_bytes {
            on(Port::Shuffle, 0.8, 1.0)
        } else {
            on(Port::Shuffle, 1.6, 4.0)
        }
    }
}
