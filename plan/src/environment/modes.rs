//! Leaves to the original loop the floating-point modes under which a plan could behave differently.
//!
//! LLVM folds constants and moves signs as if MXCSR were at its default, and does so differently in each version of a
//! loop. So every plan that computes with floats reads MXCSR on entry, and declines another rounding mode or an
//! unmasked exception.
//!
//! Audio and fast-math programs flush denormals all the time, so that mode is declined only where it can matter: where
//! one version may make an operation that flushes and the other a copy that does not. A running minimum is an
//! instruction in one and a blend in the other, and `x * (c ? y : 1)` may leave `x` alone when `c` is false.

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
    let holds_for_any = |test: fn(&Graph, Value) -> bool| {
        lifted.iter().any(|&value| test(&form.graph, value))
            || computed.iter().any(|&value| test(&program.graph, value))
    };
    let computes = holds_for_any(computes_with_floats);
    let mut bits = 0;
    if computes || exits_on_floats(form) {
        bits |= EXCEPTION_MASKS | ROUNDING;
    }
    if holds_for_any(may_flush_or_copy) || (computes && may_be_expanded(&form.root)) {
        bits |= DENORMALS_ARE_ZERO | FLUSH_TO_ZERO;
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

/// A plan may expand a short loop whole. Its counter and its tables then become constants, which LLVM folds.
fn may_be_expanded(root: &Loop) -> bool {
    root.loops().into_iter().any(|lp| lp.hints.trips.is_some_and(|trips| trips <= MOST_EXPANDED_TRIPS))
}

/// Lanes past the exit compare numbers that the source never sees, which may be signalling NaNs.
fn exits_on_floats(form: &Form) -> bool {
    let exits = form.root.exits().map(|exit| exit.when);
    form.graph.cone(exits).into_iter().any(|value| form.graph.scalar(value).is_float())
}

/// Whether this does more with a float than copy or compare it.
fn computes_with_floats(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    let has_float = node.args.iter().chain([&value]).any(|&part| graph.scalar(part).is_float());
    match node.op {
        Op::Cast(Cast::Bits, _) | Op::Math(Math::Fence | Math::Negate | Math::FloatAbs) => false,
        Op::Binary(..) | Op::Cast(..) | Op::Math(_) => has_float,
        _ => false,
    }
}

fn may_flush_or_copy(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    let any_operand = |test: fn(&Graph, Value) -> bool| node.args.iter().any(|&operand| test(graph, operand));
    // `s + -0.0` stands for `s`.
    let may_add_nothing = matches!(node.op, Op::Binary(Binary::FAdd, _)) && any_operand(may_be_minus_zero);
    // LLVM may fold the operation for the constant, or leave it out under a mask if that is its identity.
    let may_be_folded = computes_with_floats(graph, value) && any_operand(is_chosen_constant);
    may_add_nothing || may_be_folded || is_min_or_max(&node.op) || selects_an_extreme(graph, value)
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
        Op::Math(Math::Negate | Math::FloatAbs) | Op::Cast(Cast::FpExt | Cast::FpTrunc, _) => {
            is_chosen_constant(graph, node.args[0])
        }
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
