//! Finds products that LLVM may merge with a twin. A merged product has two uses, and is no longer fused.
//!
//! In `w * a(i - 1) + w * a(i + 1)`, an unrolled loop has each product twice. Within one iteration, `x * 0.3` is a twin of
//! `x * -0.3`, since the back end moves signs. Two values that are alike as deep as the search goes count as twins.

use std::hash::BuildHasher;
use std::iter::successors;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::fusion::{DEPTH, MOST_UNROLLED_TRIPS, is_product, magnitude, may_be_hoisted, terms};
use super::{carrying_loop, is_float_arithmetic};
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Value;

pub(super) fn has_twin(host: Host, lp: Loop, product: Value) -> bool {
    // The vectorizer makes one block of a loop's own.
    let blocks = host.blocks(lp).into_iter().filter(|&block| host.loop_of(block) == Some(lp));
    let instructions = blocks.flat_map(|block| block.instructions());
    let mut others = instructions.filter(|&other| other != product && other.opcode() == "fmul");
    others.any(|other| may_recur(host, lp, [product, other], DEPTH) || may_be_equal(host, [product, other], DEPTH))
}

/// Whether this is a whole power of a value of which another is computed too. The back end writes them out as products.
pub(super) fn shares_base(host: Host, power: Value) -> bool {
    let is_power = |value: Value| value.intrinsic() == "llvm.powi";
    let Some(block) = power.block().filter(|_| is_power(power)) else { return false };
    let is_base = |value: Value| {
        let pair = [power.operands()[0], value];
        may_be_equal(host, pair, DEPTH) || host.loop_of(block).is_some_and(|lp| may_recur(host, lp, pair, DEPTH))
    };
    block.instructions().filter(|&other| other != power).any(|other| {
        let is_square = is_product(other) && other.operands().into_iter().all(is_base);
        is_square || is_power(other) && is_base(other.operands()[0])
    })
}

/// The products and powers that the back end can merge with another as they stand, with no pass left to run.
pub(super) fn plain_twins(instructions: impl Iterator<Item = Value>) -> FxHashSet<Value> {
    let mut shapes = FxHashMap::default();
    let mut alike = FxHashMap::<_, Vec<Value>>::default();
    for instruction in instructions {
        let is_power = instruction.intrinsic() == "llvm.powi";
        let operands = match &*instruction.opcode() {
            _ if is_power => vec![instruction.operands()[0]; 2],
            "fmul" => instruction.operands(),
            _ => continue,
        };
        // A power is written out from the square of its base.
        let factors = operands.into_iter().map(|factor| shape(factor, DEPTH, &mut shapes)).sorted().collect_vec();
        alike.entry((instruction.block(), factors)).or_default().push(instruction);
    }
    alike.into_values().filter(|twins| twins.len() > 1).flatten().collect()
}

/// A number that is the same for values that differ only in signs and in spelling.
fn shape(value: Value, depth: u32, known: &mut FxHashMap<(Value, u32), u64>) -> u64 {
    let value = without_sign(value);
    if let Some(&shape) = known.get(&(value, depth)) {
        return shape;
    }
    let is_pure = || matches!(&*value.opcode(), "fptrunc" | "fpext" | "select") || !value.intrinsic().is_empty();
    let is_arithmetic = value.block().is_some() && (is_float_arithmetic(value) || is_pure());
    let shape = match magnitude(value) {
        Some(number) => number.to_bits(),
        None if is_arithmetic && depth > 0 => {
            let (opcode, operands) = spelling(value);
            let operands = operands.into_iter().map(|operand| shape(operand, depth - 1, known)).sorted().collect_vec();
            FxBuildHasher.hash_one((opcode, operands))
        }
        None => FxBuildHasher.hash_one(value),
    };
    known.insert((value, depth), shape);
    shape
}

/// Whether two values of one iteration differ only in signs, and in loads that the vectorizer's checks let LLVM merge.
fn may_be_equal(host: Host, pair: [Value; 2], depth: u32) -> bool {
    let [a, b] = pair.map(without_sign);
    if is_same(a, b) {
        return true;
    }
    let loop_of = |value: Value| value.block().map(|block| host.loop_of(block));
    if a.block().is_none() || loop_of(a) != loop_of(b) {
        return false;
    }
    match &*a.opcode() {
        "phi" => false,
        "load" => b.opcode() == "load" && a.scalar().is_some() && host.distance(a, b) == Some(0),
        _ => are_alike(a, b, |operands| depth == 0 || may_be_equal(host, operands, depth - 1)),
    }
}

/// Whether one value may be what the other is in another iteration.
fn may_recur(host: Host, lp: Loop, pair: [Value; 2], depth: u32) -> bool {
    let [a, b] = pair.map(without_sign);
    if is_same(a, b) {
        return may_be_hoisted(lp, a);
    }
    let [a, b] = [a, b].map(|value| undelayed(host, lp, value));
    if a == b {
        return true;
    }
    if [a, b].iter().any(|value| value.block().is_none_or(|at| !lp.contains(at))) {
        return false;
    }
    match &*a.opcode() {
        "load" => {
            b.opcode() == "load" && a.scalar().is_some() && !may_be_hoisted(lp, a) && may_read_again(host, lp, [a, b])
        }
        _ => are_alike(a, b, |operands| depth == 0 || may_recur(host, lp, operands, depth - 1)),
    }
}

fn without_sign(value: Value) -> Value {
    if value.opcode() == "fneg" { value.operands()[0] } else { value }
}

fn is_same(a: Value, b: Value) -> bool {
    a == b || magnitude(a).is_some() && magnitude(a) == magnitude(b)
}

/// Whether two instructions apply one operation to operands that match.
fn are_alike(a: Value, b: Value, do_match: impl Fn([Value; 2]) -> bool) -> bool {
    let (opcode, operands) = spelling(a);
    let (other_opcode, others) = spelling(b);
    let all_match = |others: &[Value]| operands.iter().zip(others).all(|(&one, &other)| do_match([one, other]));
    let commutes = matches!(&*opcode, "fadd" | "fmul" | "fma");
    let swapped = || [&[others[1], others[0]], &others[2..]].concat();
    opcode == other_opcode && (all_match(&others) || commutes && all_match(&swapped()))
}

/// The opcode and the operands that the back end gives an instruction: `x * 2` becomes `x + x`, and a multiply-add is
/// the same however it was written.
fn spelling(instruction: Value) -> (String, Vec<Value>) {
    let opcode = instruction.opcode().to_string();
    let operands = instruction.operands();
    if let Some(term) = terms(instruction).first() {
        return ("fma".to_owned(), [term.product.operands(), vec![operands[1 - term.side]]].concat());
    }
    if matches!(&*instruction.intrinsic(), "llvm.fma" | "llvm.fmuladd") {
        return ("fma".to_owned(), operands[..3].to_vec());
    }
    match operands[..] {
        [term, two] if opcode == "fmul" && magnitude(two) == Some(2.0) => ("fadd".to_owned(), vec![term, term]),
        _ => (opcode, operands),
    }
}

/// Whether two loads may read one element in iterations that an unrolled loop runs together.
fn may_read_again(host: Host, lp: Loop, [a, b]: [Value; 2]) -> bool {
    // The vectorizer tests whether an unknown stride is one.
    let stride = host.stride(a, lp).unwrap_or(1);
    host.distance(a, b)
        .is_some_and(|distance| distance % stride == 0 && (distance / stride).abs() <= MOST_UNROLLED_TRIPS.into())
}

/// What a carried value was in the iteration that computed it.
fn undelayed(host: Host, lp: Loop, value: Value) -> Value {
    let earlier = |&value: &Value| {
        let (_, latch) = carrying_loop(host, value).filter(|&own| own == lp)?.ends()?;
        Some(value.incoming_from(latch))
    };
    successors(Some(value), earlier).take(lanejam_plan::MOST_CARRIED).last().unwrap_or(value)
}
