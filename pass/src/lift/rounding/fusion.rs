//! Which product the back end fuses into a sum, and whether the passes before it could change that.
//!
//! It sees one block at a time, and fuses only a product that has no other use. So in
//! `y(i) = p + s; p = a(i) * c(i)` the product is rounded, unless the loop is unrolled first.

use lanejam_plan::ir::fold;
use rustc_hash::FxHashSet;

use super::folding::Folding;
use super::{Doubt, carrying_loop, has_fma, twins};
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Value;

/// LLVM unrolls no longer scalar loop completely.
pub(super) const MOST_UNROLLED_TRIPS: u32 = 128;

/// How many operations are looked through; the back end's limit is six.
pub(super) const DEPTH: u32 = 6;

/// A product that the back end can fuse into a sum.
#[derive(Clone, Copy)]
pub struct Term {
    /// Which operand of the sum it is.
    pub side: usize,
    pub product: Value,
    pub is_negated: bool,
}

pub(super) fn is_sum(value: Value) -> bool {
    matches!(&*value.opcode(), "fadd" | "fsub") && value.may_contract()
}

pub(super) fn is_product(value: Value) -> bool {
    value.opcode() == "fmul" && value.may_contract()
}

/// The back end writes a whole power out as products.
pub(super) fn is_power(value: Value) -> bool {
    value.intrinsic() == "llvm.powi" && value.may_contract()
}

/// The products that the back end can fuse into this instruction. It takes the first.
pub fn terms(sum: Value) -> Vec<Term> {
    let is_own = |value: Value| value.block() == sum.block() && value.users().count() == 1;
    let term = |(side, operand): (usize, Value)| {
        let is_negated = operand.opcode() == "fneg" && is_own(operand);
        let product = if is_negated { operand.operands()[0] } else { operand };
        (is_product(product) && is_own(product)).then_some(Term { side, product, is_negated })
    };
    if is_sum(sum) { sum.operands().into_iter().enumerate().filter_map(term).collect() } else { Vec::new() }
}

pub(super) fn doubt(host: Host, folding: &mut Folding, instruction: Value) -> Option<Doubt> {
    let why = if assumes_of_product(instruction) {
        Some("an assumption reads a product, and is dropped before the product is fused")
    } else if twins::shares_base(host, instruction) {
        Some("a power is written out as products, which may be merged with another")
    } else if is_product(instruction) || is_power(instruction) {
        doubt_about_product(host, folding, instruction)
    } else {
        doubt_about_sum(host, instruction)
    };
    why.map(|why| Doubt { why, at: instruction }).or_else(|| doubt_about_quotient(host, folding, instruction))
}

/// `x / 4` becomes `x * 0.25`. That is exact unless it overflows or is denormal, which a fused product never does.
pub(super) fn doubt_about_quotient(host: Host, folding: &mut Folding, quotient: Value) -> Option<Doubt> {
    let may_become_product = quotient.opcode() == "fdiv"
        && quotient.may_contract()
        && has_fma(host)
        && folding.may_become_power_of_two(quotient.operands()[1]);
    (may_become_product && may_meet_sum(host, folding, quotient, DEPTH))
        .then_some(Doubt { why: "a divisor may become a constant, and its division a product", at: quotient })
}

fn assumes_of_product(instruction: Value) -> bool {
    let mut pending = if instruction.intrinsic() == "llvm.assume" { instruction.operands() } else { Vec::new() };
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if is_product(value) {
            return true;
        }
        if value.block().is_some() && value.opcode() != "load" && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    false
}

fn doubt_about_sum(host: Host, sum: Value) -> Option<&'static str> {
    let terms = terms(sum);
    if terms.iter().any(|term| may_be_parted(term.product, sum)) {
        return Some("a branch may come between a product and its sum");
    }
    let lp = sum.block().and_then(|block| host.loop_of(block));
    if lp.is_some_and(|lp| terms.iter().any(|term| may_be_hoisted(lp, term.product))) {
        return Some("a product may be moved out of its loop");
    }
    if lp.is_some_and(|lp| terms.iter().any(|term| twins::has_twin(host, lp, term.product))) {
        return Some("a product is made twice, and the two may be merged");
    }
    doubt_about_back_end(&terms)
}

/// What the back end may do to the terms of a sum as they stand, before it fuses one.
pub(super) fn doubt_about_back_end(terms: &[Term]) -> Option<&'static str> {
    if terms.iter().flat_map(|term| term.product.operands()).any(|factor| number(factor) == Some(-2.0)) {
        return Some("a product with -2 may become a sum");
    }
    if terms.len() == 2 && may_be_rewritten(terms[0]) {
        return Some("a sum has two products, and either may be the one that is fused");
    }
    None
}

fn doubt_about_product(host: Host, folding: &mut Folding, product: Value) -> Option<&'static str> {
    (!is_fused(product) && may_meet_sum(host, folding, product, DEPTH))
        .then_some("a product may meet its sum once the loop is unrolled or vectorized")
}

/// Whether a value is one of the terms of a sum.
pub fn is_fused(product: Value) -> bool {
    if !is_product(product) {
        return false;
    }
    let Some(user) = product.users().next() else { return false };
    let sum = if user.opcode() == "fneg" { user.users().next() } else { Some(user) };
    sum.is_some_and(|sum| terms(sum).iter().any(|term| term.product == product))
}

/// Whether the preparation for the back end may split the block between the two.
fn may_be_parted(product: Value, sum: Value) -> bool {
    let block = sum.block().expect("a sum is in a block");
    let mut between = block.instructions().skip_while(|&other| other != product).take_while(|&other| other != sum);
    between.any(may_become_branch)
}

fn divides_integers(value: Value) -> bool {
    matches!(&*value.opcode(), "sdiv" | "udiv" | "srem" | "urem")
}

/// A select that can skip a slow operation does, and so do `sqrt` with `errno` and division with a fast path.
pub fn may_become_branch(instruction: Value) -> bool {
    let is_slow = |arm: Value| {
        let is_quick_call = matches!(&*arm.intrinsic(), "llvm.fabs" | "llvm.fmuladd" | "llvm.fma" | "llvm.copysign");
        divides_integers(arm) || arm.opcode() == "fdiv" || arm.opcode() == "call" && !is_quick_call
    };
    let skips_work = |select: Value| {
        select.opcode() == "select"
            && (select.has_profile()
                || select.operands()[1..].iter().any(|&arm| is_slow(arm) && arm.users().count() == 1))
    };
    match &*instruction.opcode() {
        // Selects on one condition share a branch.
        "select" => instruction.operands()[0].users().any(skips_work),
        "call" => matches!(&*instruction.intrinsic(), "" | "llvm.ctlz" | "llvm.cttz"),
        _ => divides_integers(instruction) && instruction.operands()[1].constant_bits().is_none(),
    }
}

/// Whether only a store that might alias keeps a value in its loop. The vectorizer's checks remove that obstacle.
pub fn may_be_hoisted(lp: Loop, value: Value) -> bool {
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(block) = value.block().filter(|&block| lp.contains(block)) else { continue };
        if block == lp.header() && value.opcode() == "phi" {
            return false;
        }
        if seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    true
}

/// Whether the back end may rewrite the first of two products, as it does `-a * b + c * d` into `c * d - a * b`,
/// and `2 * a` into `a + a`, before it fuses.
fn may_be_rewritten(first: Term) -> bool {
    let is_two = |factor: Value| magnitude(factor) == Some(2.0);
    first.is_negated || first.product.operands().into_iter().any(is_two) || has_negation(first.product, DEPTH)
}

fn has_negation(value: Value, depth: u32) -> bool {
    let within = |operand: Value| operand.block() == value.block() && has_negation(operand, depth - 1);
    match &*value.opcode() {
        "fneg" => true,
        "call" if !matches!(&*value.intrinsic(), "llvm.powi" | "llvm.sin") => false,
        "fmul" | "fdiv" | "fpext" | "fptrunc" | "select" | "call" => {
            depth > 0 && value.operands().into_iter().any(within)
        }
        _ => false,
    }
}

/// Whether a sum may become the only reader of a value, in its block.
fn may_meet_sum(host: Host, folding: &mut Folding, value: Value, depth: u32) -> bool {
    let loop_of = |value: Value| value.block().and_then(|block| host.loop_of(block));
    let own_loop = loop_of(value);
    let is_after_loop = |user: &Value| own_loop.zip(user.block()).is_some_and(|(lp, block)| !lp.contains(block));
    // Of the copies in an unrolled loop, only the last is read after it.
    let (after, within): (Vec<_>, Vec<_>) = value.users().partition(is_after_loop);
    let readers = if within.is_empty() && own_loop.is_some_and(|lp| is_short(host, lp)) { after } else { within };
    // A reader that may vanish can pass the value on, or leave it to the others.
    let (fleeting, lasting): (Vec<_>, Vec<_>) =
        readers.into_iter().partition(|&reader| may_vanish(host, folding, value, reader));
    match lasting[..] {
        [] => fleeting.into_iter().any(|reader| depth == 0 || may_meet_sum(host, folding, reader, depth - 1)),
        [reader] => {
            let may_be_dropped = |other: Value| is_choice(host, other) && folding.may_decide(other);
            is_sum(reader) && loop_of(reader) == own_loop && fleeting.into_iter().all(may_be_dropped)
        }
        _ => false,
    }
}

/// Whether a reader may be replaced by the value that it reads.
fn may_vanish(host: Host, folding: &mut Folding, value: Value, reader: Value) -> bool {
    let operands = reader.operands();
    match (&*reader.opcode(), carrying_loop(host, reader)) {
        (_, Some(lp)) => value.block().and_then(|block| host.loop_of(block)) == Some(lp) || is_short(host, lp),
        ("fneg" | "freeze", _) => true,
        ("phi", _) if operands.len() == 1 => true,
        // With mask registers, `s + (c ? p : 0)` becomes a masked multiply-add.
        ("phi" | "select", _) if host.has_feature("avx512f") && operands.iter().copied().any(is_zero) => true,
        ("phi" | "select", _) => folding.may_decide(reader),
        ("fmul" | "fdiv", _) => operands.into_iter().any(|other| other != value && folding.may_become_one(other)),
        _ => false,
    }
}

fn is_choice(host: Host, value: Value) -> bool {
    matches!(&*value.opcode(), "phi" | "select") && value.operands().len() > 1 && carrying_loop(host, value).is_none()
}

fn is_short(host: Host, lp: Loop) -> bool {
    host.expected_trips(lp).is_some_and(|trips| trips <= MOST_UNROLLED_TRIPS)
}

fn is_zero(value: Value) -> bool {
    magnitude(value) == Some(0.0)
}

/// The absolute value of a constant.
pub(super) fn magnitude(value: Value) -> Option<f64> {
    number(value).map(f64::abs)
}

fn number(constant: Value) -> Option<f64> {
    let lane = constant.first_lane();
    Some(fold::float(lane.scalar().filter(|scalar| scalar.is_float())?, lane.constant_bits()?))
}
