//! Finds multiply-adds whose factors may become constants, since LLVM then rounds their product.
//!
//! With `s` starting at 0.1, `s * 0.7 + x` is fused in the loop, but not in a copy of its first iteration.
//! `w[j] * 0.1 + x`, with a constant table, is fused unless the loop is unrolled completely.

use lanejam_plan::ir::fold;
use lanejam_plan::ir::types::Scalar;
use rustc_hash::FxHashSet;

use super::{Doubt, carrying_loop, fusion};
use crate::llvm::host::Host;
use crate::llvm::value::Value;

/// LLVM unrolls no longer loop completely, even after vectorizing it.
const MOST_UNROLLED_TRIPS: u32 = 4096;

/// How many operations are looked through.
const DEPTH: u32 = 10;

#[derive(Clone, Copy)]
enum Constant {
    Known(f64),
    Unknown,
}

pub(super) fn doubt(host: Host, sum: Value) -> Option<Doubt> {
    let mut products: Vec<_> = fusion::terms(sum).iter().map(|term| term.product).collect();
    if sum.intrinsic() == "llvm.fmuladd" {
        products.push(sum);
    }
    let at = products.into_iter().find(|&product| may_fold_inexactly(host, product))?;
    Some(Doubt { why: "both factors of a product may become constants", at })
}

fn may_fold_inexactly(host: Host, product: Value) -> bool {
    let factors = product.operands();
    let Some(factors) = folded(host, factors[0], DEPTH).zip(folded(host, factors[1], DEPTH)) else { return false };
    match factors {
        (Constant::Known(0.0), _) | (_, Constant::Known(0.0)) => false,
        (Constant::Known(a), Constant::Known(b)) if product.scalar() == Some(Scalar::F32) => {
            f64::from((a * b) as f32) != a * b
        }
        (Constant::Known(a), Constant::Known(b)) => a.mul_add(b, -(a * b)) != 0.0,
        _ => true,
    }
}

/// Whether an argument of a call may become a constant. LLVM may then compute it with other bits than the library's, as
/// it does `pow(x, -1)`.
pub(super) fn doubt_about_call(host: Host, call: Value) -> Option<Doubt> {
    let mut arguments = call.operands();
    arguments.pop();
    let may_become_constant = |argument: Value| !argument.is_constant() && folded(host, argument, DEPTH).is_some();
    let may_fold = call.is_float() && arguments.into_iter().any(may_become_constant);
    may_fold.then_some(Doubt { why: "an argument of a call may become a constant", at: call })
}

/// An array on the stack that is given constants. Its elements become registers once its loops are unrolled.
fn is_local_table(host: Host, value: Value) -> bool {
    let is_nonzero_constant = |stored: Value| stored.constant_bits() != Some(0) && needs_no_data(host, stored);
    let fills = |user: Value| {
        user.intrinsic() == "llvm.memcpy" || (user.opcode() == "store" && is_nonzero_constant(user.operands()[0]))
    };
    let fills_element = |user: Value| user.opcode() == "getelementptr" && user.users().any(fills);
    value.opcode() == "alloca" && value.users().any(|user| fills(user) || fills_element(user))
}

/// Link-time optimization may find a constant for an argument, a variable or the result of a call.
fn may_be_known_at_link(host: Host, value: Value) -> bool {
    let source = if value.opcode() == "load" { value.operands()[0] } else { value };
    !value.is_pointer() && source.block().and_then(|block| host.loop_of(block)).is_none()
}

/// What a value folds to, up to its sign, in a copy of a first iteration or in a loop that is unrolled completely.
fn folded(host: Host, value: Value, depth: u32) -> Option<Constant> {
    if let Some((scalar, bits)) = value.scalar().zip(value.constant_bits()) {
        let number = if scalar.is_float() { fold::float(scalar, bits) } else { scalar.signed(bits) as f64 };
        return Some(Constant::Known(number));
    }
    if value.is_constant_global()
        || is_local_table(host, value)
        || (host.is_before_link && may_be_known_at_link(host, value))
    {
        return Some(Constant::Unknown);
    }
    let Some(depth) = depth.checked_sub(1) else {
        return needs_no_data(host, value).then_some(Constant::Unknown);
    };
    if let Some(lp) = carrying_loop(host, value) {
        let first = folded(host, value.incoming_from(lp.ends()?.0), depth)?;
        let is_short = host.expected_trips(lp).is_some_and(|trips| trips <= MOST_UNROLLED_TRIPS);
        return Some(if is_short && host.is_induction(value) { Constant::Unknown } else { first });
    }
    let mut operands = value.operands();
    if value.opcode() == "call" && value.is_pointer() {
        // What `malloc` returns is no constant, although its argument may be.
        return None;
    } else if value.opcode() == "call" {
        operands.pop();
    } else if value.opcode() == "phi" && operands.len() > 1 {
        let condition = value.incoming().into_iter().find_map(|(from, _)| from.condition())?;
        return folded_choice(host, condition, &operands, depth);
    } else if value.opcode() == "select" {
        return folded_choice(host, operands[0], &operands[1..], depth);
    }
    let operands: Vec<_> = operands.into_iter().map(|operand| folded(host, operand, depth)).collect::<Option<_>>()?;
    match (&*value.opcode(), &operands[..]) {
        (_, []) | ("alloca", _) => None,
        ("fneg" | "fpext" | "sext", &[operand]) => Some(operand),
        ("sitofp" | "uitofp" | "zext" | "trunc", &[Constant::Known(number @ (0.0 | 1.0))]) => {
            Some(Constant::Known(number))
        }
        _ => Some(Constant::Unknown),
    }
}

/// A choice that is decided may come to any of its arms.
fn folded_choice(host: Host, condition: Value, arms: &[Value], depth: u32) -> Option<Constant> {
    folded(host, condition, depth)?;
    arms.iter().filter_map(|&arm| folded(host, arm, depth)).reduce(|_, _| Constant::Unknown)
}

/// Whether a value is computed from constants alone in a first iteration, however long the way.
fn needs_no_data(host: Host, value: Value) -> bool {
    let mut seen = FxHashSet::default();
    let mut waiting = vec![value];
    while let Some(value) = waiting.pop() {
        if !seen.insert(value) || value.constant_bits().is_some() || value.is_constant_global() {
            continue;
        }
        let is_call = value.opcode() == "call";
        if value.block().is_none() || value.opcode() == "alloca" || (is_call && value.is_pointer()) {
            return false;
        }
        match carrying_loop(host, value).and_then(|lp| lp.ends()) {
            Some((preheader, _)) => waiting.push(value.incoming_from(preheader)),
            // A call's last operand is its callee.
            None => waiting.extend(value.operands().into_iter().rev().skip(is_call.into())),
        }
    }
    true
}
