//! Makes a failing program smaller, one edit at a time, while it keeps failing.
//!
//! An edit may well make the program undefined. The probe then rejects its inputs, so it does not fail.

use anyhow::Result;

use crate::ast::{Block, Expr, Program, Stmt};
use crate::print;
use crate::trial::{Fault, Trial, Verdict};

pub fn shrink(trial: Trial, mut program: Program, mut fault: Fault) -> Result<(Program, Fault)> {
    // Edits are tried several to a build, unless it is the build that fails.
    let group = if matches!(fault, Fault::Compiler(_)) { 1 } else { 6 };
    let (mut next, mut progressed) = (0, false);
    loop {
        let edits = smaller_blocks(&program, &program.body).into_iter().filter(|body| !jumps_out(body));
        let edits = edits.map(|body| Program { body, ..program.clone() }).filter(print::is_expressible);
        let edited: Vec<_> = edits.skip(next).take(group).collect();
        if edited.is_empty() {
            if !progressed {
                return Ok((program, fault));
            }
            (next, progressed) = (0, false);
            continue;
        }
        for (verdict, smaller) in trial.judge(&edited)?.into_iter().zip(edited) {
            match verdict {
                Verdict::Failed(found) if found.resembles(&fault) => {
                    (program, fault, progressed) = (smaller, found, true);
                    break;
                }
                _ => next += 1,
            }
        }
    }
}

/// Whether the block has a `break` or `continue` that no loop of its own encloses.
fn jumps_out(block: &Block) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Break | Stmt::Continue => true,
        Stmt::If(_, then, otherwise) => jumps_out(then) || jumps_out(otherwise),
        Stmt::Switch(_, arms) => arms.iter().any(jumps_out),
        Stmt::Call(_, body) => jumps_out(body),
        _ => false,
    })
}

/// Every block that is one edit smaller, roughly the largest edits first.
fn smaller_blocks(program: &Program, block: &Block) -> Vec<Block> {
    let replaced = |at: usize, with: &[Stmt]| [&block[..at], with, &block[at + 1..]].concat();
    let mut blocks: Vec<_> = (0..block.len()).map(|at| replaced(at, &[])).collect();
    for (at, stmt) in block.iter().enumerate() {
        blocks.extend(stmt.clone().blocks_mut().into_iter().map(|inner| replaced(at, inner)));
        let variants = vary(stmt, Stmt::blocks_mut, |inner| smaller_blocks(program, inner));
        blocks.extend(variants.into_iter().map(|variant| replaced(at, &[variant])));
    }
    for (at, stmt) in block.iter().enumerate() {
        let variants = vary(stmt, Stmt::expressions_mut, |expr| smaller_expressions(program, expr));
        blocks.extend(variants.into_iter().map(|variant| replaced(at, &[variant])));
    }
    blocks
}

/// Floats stay floats and integers stay integers, or subscripts and bit operations would not compile.
fn smaller_expressions(program: &Program, expr: &Expr) -> Vec<Expr> {
    if matches!(expr, Expr::Int(_) | Expr::Float(..)) {
        return Vec::new();
    }
    let ty = program.type_of(expr);
    let mut smaller: Vec<_> = expr.clone().operands_mut().into_iter().map(|operand| operand.clone()).collect();
    smaller.retain(|operand| program.type_of(operand).is_float() == ty.is_float());
    smaller.push(if ty.is_float() { Expr::Float(ty, 1.0) } else { Expr::Int(1) });
    smaller.extend(vary(expr, Expr::operands_mut, |operand| smaller_expressions(program, operand)));
    smaller
}

/// Copies of `whole`, each with one part replaced by one of its alternatives.
fn vary<Whole: Clone, Part>(
    whole: &Whole,
    parts: fn(&mut Whole) -> Vec<&mut Part>,
    alternatives: impl Fn(&Part) -> Vec<Part>,
) -> Vec<Whole> {
    let mut variants = Vec::new();
    for (position, part) in parts(&mut whole.clone()).into_iter().enumerate() {
        for alternative in alternatives(part) {
            let mut variant = whole.clone();
            *parts(&mut variant)[position] = alternative;
            variants.push(variant);
        }
    }
    variants
}
