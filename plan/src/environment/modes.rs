//! Leaves to the original loop the floating-point modes under which a plan could behave differently.
//!
//! Most plans make the source's operations on the source's operands, which agree in any mode. But a running minimum
//! is an instruction that flushes denormals in one version and a blend that keeps them in another. Such a plan reads
//! MXCSR once, on entry.

use itertools::Itertools;

use super::is_min_or_max;
use crate::ir::fold;
use crate::ir::form::{Form, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::program::{self, Block, Label, Program, Statement};
use crate::ir::types::Scalar;

/// MXCSR as a program starts: every exception masked, rounding to nearest, and denormals kept.
pub const DEFAULT: u16 = EXCEPTION_MASKS;

const DENORMALS_ARE_ZERO: u16 = 0x0040;
const EXCEPTION_MASKS: u16 = 0x1f80;
const ROUNDING: u16 = 0x6000;
const FLUSH_TO_ZERO: u16 = 0x8000;
const ALL_MODES: u16 = DENORMALS_ARE_ZERO | EXCEPTION_MASKS | ROUNDING | FLUSH_TO_ZERO;

/// The most iterations of one loop that any plan takes at a time.
const MOST_EXPANDED_TRIPS: u32 = 128;

/// Adds the test to a finished program, if it needs one.
pub fn test_on_entry(form: &Form, program: &mut Program) {
    let mut computed = Vec::new();
    let mut free_label = 0;
    program::walk(&program.body, &mut |statement| match statement {
        Statement::Compute(value) => computed.push(*value),
        Statement::Block(block) => free_label = free_label.max(block.label.0 + 1),
        _ => {}
    });
    let lifted = (0..form.graph.size()).map(Value).collect_vec();
    let mut bits = assumed(&form.graph, &lifted) | assumed(&program.graph, &computed);
    if speculates(form, program, &computed) {
        bits |= EXCEPTION_MASKS | ROUNDING;
    }
    if may_fold_floats(&form.graph, &form.root, &lifted) {
        bits |= ALL_MODES;
    }
    if bits == 0 {
        return;
    }
    let when = program.graph.node(Op::UnusualMode(bits), Scalar::Bool, &[]);
    let body = vec![Statement::Decline];
    let decline = Block { label: Label(free_label), when, repeats: false, frequency: 0.0, traffic: 0.0, body };
    let at = program.entry().0.len() + 1;
    program.body.splice(at..at, [Statement::Compute(when), Statement::Block(decline)]);
}

/// A plan may expand a short loop whole. Its counter and its tables then become constants, which LLVM folds as if the
/// modes were at their defaults.
fn may_fold_floats(graph: &Graph, root: &Loop, lifted: &[Value]) -> bool {
    let is_short = |lp: &Loop| lp.hints.trips.is_some_and(|trips| trips <= MOST_EXPANDED_TRIPS);
    root.loops().into_iter().any(is_short) && lifted.iter().any(|&value| graph.scalar(value).is_float())
}

/// The bits of MXCSR that these operations need at their defaults.
fn assumed(graph: &Graph, values: &[Value]) -> u16 {
    values.iter().fold(0, |bits, &value| bits | assumed_by(graph, value))
}

fn assumed_by(graph: &Graph, value: Value) -> u16 {
    let node = &graph[value];
    let any_operand = |test: fn(&Graph, Value) -> bool| node.args.iter().any(|&operand| test(graph, operand));
    let is_test = matches!(node.op, Op::Compare(_));
    let is_copy = matches!(node.op, Op::Select | Op::Freeze | Op::Math(Math::Fence)) || moves_lanes(&node.op);
    match node.op {
        // LLVM may fold the operation for the constant, or leave it out under a mask if that is its identity.
        _ if !is_test && !is_copy && any_operand(is_chosen_constant) => ALL_MODES,
        // Their vector forms are made of additions.
        Op::Math(Math::Round) => ROUNDING | EXCEPTION_MASKS,
        Op::Cast(Cast::UiToFp, _) if graph.scalar(node.args[0]) >= Scalar::I32 => ROUNDING | EXCEPTION_MASKS,
        // Their vector forms begin with a subtraction, which may underflow or be inexact.
        Op::Cast(Cast::FpToUi, _) | Op::Math(Math::ToUnsignedSat) if node.ty.scalar >= Scalar::I32 => EXCEPTION_MASKS,
        // These get no idle operands, since they can only be inexact.
        Op::Cast(Cast::SiToFp, _) if graph.scalar(node.args[0]).bits() >= node.ty.scalar.bits() => EXCEPTION_MASKS,
        Op::Math(Math::Rint) => EXCEPTION_MASKS,
        // LLVM moves a sign across a product, which is the same only when rounding is symmetric.
        Op::Binary(Binary::FMul | Binary::FDiv, _) if any_operand(has_minus_sign) => ROUNDING,
        Op::Math(Math::Negate) if any_operand(is_rounded_product) => ROUNDING,
        Op::Binary(Binary::FSub, _) if is_rounded_product(graph, node.args[1]) => ROUNDING,
        // `s + -0.0` stands for `s`. If that is a denormal, the sum may be flushed or trap as an underflow.
        Op::Binary(Binary::FAdd, _) if any_operand(may_be_minus_zero) => ALL_MODES,
        _ if is_min_or_max(&node.op) || selects_an_extreme(graph, value) => DENORMALS_ARE_ZERO,
        _ => 0,
    }
}

fn moves_lanes(op: &Op) -> bool {
    matches!(op, Op::Extract(_) | Op::Shuffle(_) | Op::Splat)
}

/// Whether this is `c ? x : 1.0` or the like. A NaN stands for a skipped operand, whose result nothing reads.
fn is_chosen_constant(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    let is_number = |arm: Value| graph.bits_of(arm).is_some_and(|bits| !fold::float(node.ty.scalar, bits).is_nan());
    match node.op {
        _ if !node.ty.scalar.is_float() => false,
        Op::Select => node.args[1..].iter().any(|&arm| is_number(arm)),
        Op::Cast(Cast::SiToFp | Cast::UiToFp, _) => is_chosen_integer(graph, node.args[0]),
        ref op => moves_lanes(op) && is_chosen_constant(graph, node.args[0]),
    }
}

fn is_chosen_integer(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    match node.op {
        _ if node.ty.scalar == Scalar::Bool => true,
        Op::Select => node.args[1..].iter().any(|&arm| graph.bits_of(arm).is_some()),
        Op::Cast(..) => is_chosen_integer(graph, node.args[0]),
        _ => false,
    }
}

fn has_minus_sign(graph: &Graph, value: Value) -> bool {
    match graph[value].op {
        Op::Const(bits) => fold::float(graph.scalar(value), bits).is_sign_negative(),
        Op::Math(Math::Negate) => true,
        _ => false,
    }
}

fn is_rounded_product(graph: &Graph, value: Value) -> bool {
    match graph[value].op {
        Op::Math(Math::Fence) => is_rounded_product(graph, graph[value].args[0]),
        ref op => matches!(op, Op::Binary(Binary::FMul | Binary::FDiv, _)),
    }
}

fn may_be_minus_zero(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    match node.op {
        Op::Const(bits) => bits == node.ty.scalar.float_bits(-0.0),
        Op::Extract(_) | Op::Shuffle(_) => may_be_minus_zero(graph, node.args[0]),
        Op::Select => node.args[1..].iter().any(|&arm| graph.bits_of(arm).is_some() && may_be_minus_zero(graph, arm)),
        _ => false,
    }
}

/// Whether this is `a < b ? a : b` or the like, which LLVM may or may not make one instruction.
fn selects_an_extreme(graph: &Graph, value: Value) -> bool {
    let Some((condition, yes, no)) = graph.as_select(value) else { return false };
    let Some((test, a, b, _)) = graph.as_test(condition) else { return false };
    matches!(test, Compare::FloatLess | Compare::FloatLessOrEqual) && ((a, b) == (yes, no) || (b, a) == (yes, no))
}

/// Whether operands that the source never sees may underflow, be signalling NaNs, or overflow when rounded up.
fn speculates(form: &Form, program: &Program, computed: &[Value]) -> bool {
    let exits = form.root.exits().map(|exit| exit.when);
    let exits_on_floats = form.graph.cone(exits).into_iter().any(|value| form.graph.scalar(value).is_float());
    exits_on_floats || program.runs_scalar() && computed.iter().any(|&value| program.graph.is_idle_constant(value))
}
