//! Leaves to the original loop the floating-point modes under which a plan could behave differently.
//!
//! LLVM folds constants, moves signs and drops a product by one as if MXCSR were at its default, and does so differently
//! in each version of a loop. So every plan that computes with floats reads MXCSR on entry, and declines any other mode.

use crate::ir::form::Form;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Cast, Math, Op};
use crate::ir::program::{self, Block, Label, Milestone, Program, Statement};
use crate::ir::types::Scalar;

/// MXCSR as a program starts: every exception masked, rounding to nearest, and denormals kept.
pub const DEFAULT: u16 = EXCEPTION_MASKS;

const DENORMALS_ARE_ZERO: u16 = 0x0040;
const EXCEPTION_MASKS: u16 = 0x1f80;
const ROUNDING: u16 = 0x6000;
const FLUSH_TO_ZERO: u16 = 0x8000;

/// Adds the test to a finished program, if it needs one.
pub fn test_on_entry(form: &Form, program: &mut Program) {
    let mut has_float_work = (0..form.graph.size()).any(|number| depends_on_mode(&form.graph, Value(number)));
    // Scalar iterations may be compiled for another CPU than the original is.
    has_float_work |= form.computes_floats && program.runs_scalar();
    has_float_work |= may_compare_known_denormal(&form.graph);
    let mut free_label = 0;
    program::walk(&program.body, &mut |statement| match statement {
        // A plan may divide integers as floats.
        Statement::Compute(value) => has_float_work |= depends_on_mode(&program.graph, *value),
        Statement::Block(block) => free_label = free_label.max(block.label.0 + 1),
        _ => {}
    });
    if !has_float_work && !exits_on_floats(form) {
        return;
    }
    // A fast-math program flushes denormals from its start, and has left its bits open.
    let flushing = if form.regroups { 0 } else { DENORMALS_ARE_ZERO | FLUSH_TO_ZERO };
    let bits = EXCEPTION_MASKS | ROUNDING | flushing;
    let when = program.graph.node(Op::UnusualMode(bits), Scalar::Bool, &[]);
    let body = vec![Statement::Decline];
    let decline = Block { label: Label(free_label), when, repeats: false, frequency: 0.0, traffic: 0.0, body };
    // A copy of the original starts from unknown values, so it may fold less than the original, which only a test before
    // the dispatch can still reach. That costs every call a stack frame.
    let dispatch = program.entry().0.len();
    let at = if form.may_fold_floats { dispatch } else { dispatch + 1 };
    program.body.splice(at..at, [Statement::Compute(when), Statement::Block(decline)]);
    if form.may_fold_floats {
        program.body.insert(at, Statement::Reached(Milestone::Guards));
    }
}

fn depends_on_mode(graph: &Graph, value: Value) -> bool {
    computes_with_floats(graph, value) || selects_an_extreme(graph, value)
}

/// Whether unrolling may leave a comparison of a constant denormal, which folds as if that were never taken for zero.
fn may_compare_known_denormal(graph: &Graph) -> bool {
    let mut values = (0..graph.size()).map(Value);
    let compares_floats =
        |value: Value| matches!(graph[value].op, Op::Compare(_)) && graph.scalar(graph[value].args[0]).is_float();
    let may_be_denormal = |value: Value| match (&graph[value].op, graph.scalar(value)) {
        (Op::Cast(Cast::Bits, _), scalar) => scalar.is_float(),
        (&Op::Const(bits), Scalar::F32) => f32::from_bits(bits as u32).is_subnormal(),
        (&Op::Const(bits), Scalar::F64) => f64::from_bits(bits).is_subnormal(),
        _ => false,
    };
    values.clone().any(compares_floats) && (!graph.tables.is_empty() || values.any(may_be_denormal))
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

/// Whether this may be `a < b ? a : b`, which LLVM makes a blend that keeps a denormal or an instruction that flushes it.
fn selects_an_extreme(graph: &Graph, value: Value) -> bool {
    let Some((condition, yes, no)) = graph.as_select(value) else { return false };
    let compares_arms = |test: Value| {
        let node = &graph[test];
        matches!(node.op, Op::Compare(_)) && node.args.contains(&yes) && node.args.contains(&no)
    };
    graph.scalar(value).is_float() && graph.cone([condition]).into_iter().any(compares_arms)
}
