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
    let mut free_label = 0;
    program::walk(&program.body, &mut |statement| match statement {
        // A plan may divide integers as floats.
        Statement::Compute(value) => has_float_work |= depends_on_mode(&program.graph, *value),
        Statement::Block(block) => free_label = free_label.max(block.label.0 + 1),
        _ => {}
    });
    if !has_float_work {
        return;
    }
    // A fast-math program flushes denormals from its start, and has left its bits open.
    let flushing = if form.is_fast_math { 0 } else { DENORMALS_ARE_ZERO | FLUSH_TO_ZERO };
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

/// Whether this does more with a float than copy it. Even a comparison may be folded in one version and not in another,
/// or become an instruction that flushes a denormal, and lanes past an exit may compare signalling NaNs.
fn depends_on_mode(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    let has_float = node.args.iter().chain([&value]).any(|&part| graph.scalar(part).is_float());
    match node.op {
        Op::Cast(Cast::Bits, _) | Op::Math(Math::Fence | Math::Negate | Math::FloatAbs) => false,
        Op::Binary(..) | Op::Cast(..) | Op::Math(_) | Op::Compare(_) => has_float,
        _ => false,
    }
}
