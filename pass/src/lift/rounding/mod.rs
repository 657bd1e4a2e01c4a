//! Decides whether the bits that stock LLVM will give a region are known now.
//!
//! `y[i] = a * b + c` is rounded once if the back end fuses it and twice if not, and the back end runs after the
//! vectorizers and the unroller. The lifter can match it only where those passes cannot change its choice:
//!
//! | Shape | Is | Provided that | See |
//! |---|---|---|---|
//! | `llvm.fmuladd`, as C has by default | fused | its factors never become constants | `folding` |
//! | a sum with a product that is in its block and has no other use | fused | the same, and the two stay together | `fusion`, `twins` |
//! | a sum of two such products | fused with the first | nothing can swap them | `fusion`, `packing` |
//! | any other product | rounded | it cannot become one of those | `fusion` |
//!
//! Every instruction is judged, lifted or not, since the copies of the original loop must round as it does. Those
//! rules speak for every copy; `rehearsal` then checks the original by running the passes.

mod folding;
pub mod fusion;
mod packing;
pub mod rehearsal;
mod surroundings;
mod twins;

use lanejam_plan::Refusal;

use self::folding::Folding;
use super::{Lifter, Links, intrinsics};
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Value;

/// An instruction whose rounding LLVM has yet to settle.
#[derive(Clone, Copy)]
struct Doubt {
    why: &'static str,
    at: Value,
}

const CALL_MAY_FOLD: &str =
    "an argument of a call may become a constant, and LLVM then give other bits than the library";

impl Doubt {
    fn refusal(self, links: &mut Links) -> Refusal {
        match self.why {
            // This one alone would stay with contraction off, so it must not get that advice.
            CALL_MAY_FOLD => Refusal::UncertainBits(self.why),
            why => Refusal::UncertainRounding { why, at: links.origin(self.at) },
        }
    }
}

/// Whether the back end has fused multiply-adds for this function.
pub fn has_fma(host: Host) -> bool {
    host.has_feature("fma") || host.has_feature("fma4")
}

/// Whether the back end could fuse this instruction, or one with it, if the target let it.
pub fn multiplies_floats(instruction: Value) -> bool {
    instruction.opcode() == "fmul" || matches!(&*instruction.intrinsic(), "llvm.fmuladd" | "llvm.powi")
}

pub fn computes_float(instruction: Value) -> bool {
    instruction.is_float() && !matches!(&*instruction.opcode(), "phi" | "select" | "load")
}

/// Whether unrolling may give a floating-point operation a constant other than the zero that sums start from, or a
/// comparison a denormal one.
pub fn may_fold_floats(host: Host, instructions: &[Value]) -> bool {
    let mut folding = Folding::new(host);
    let operations = instructions.iter().filter(|&&instruction| computes_float(instruction));
    let mut operands = operations.flat_map(|operation| operation.operands());
    let comparisons = instructions.iter().filter(|instruction| instruction.opcode() == "fcmp");
    operands.any(|operand| operand.scalar().is_some() && !operand.is_pointer() && folding.may_become_nonzero(operand))
        || comparisons.flat_map(|comparison| comparison.operands()).any(|operand| folding.may_become_denormal(operand))
}

/// Whether the source leaves the bits of all this arithmetic open.
pub fn is_fast_math(instructions: &[Value]) -> bool {
    let is_strict = |&instruction: &Value| match &*instruction.opcode() {
        _ if is_float_arithmetic(instruction) => !instruction.may_reassociate(),
        "fcmp" | "fptrunc" | "fpext" => !instruction.is_relaxed(),
        "call" => instruction.is_float() && !instruction.is_relaxed(),
        _ => false,
    };
    // A pragma that only lets one sum be regrouped says nothing of what has no flags, such as a conversion to an integer.
    let is_fast = |instruction: &Value| instruction.may_reassociate() && instruction.may_use_reciprocal();
    instructions.iter().any(is_fast) && !instructions.iter().any(is_strict)
}

/// The back end makes `sincos` of two that have one operand. Unrolling may bring that about, with one outside the loop too.
fn may_join_sine_and_cosine(host: Host, instructions: &[Value]) -> bool {
    let calls = |call: Value, name: &str| {
        let is_named = |callee: Value| callee.symbol().trim_end_matches('f') == name;
        call.opcode() == "call"
            && (call.intrinsic().strip_prefix("llvm.") == Some(name) || call.operands().pop().is_some_and(is_named))
            && !host.effects(call).touches_memory
    };
    [("sin", "cos"), ("cos", "sin")].into_iter().any(|(own, other)| {
        instructions.iter().any(|&call| calls(call, own)) && host.instructions().any(|call| calls(call, other))
    })
}

/// The loop that carries this value, if it is a phi in a loop's header.
fn carrying_loop(host: Host, value: Value) -> Option<Loop> {
    let block = value.block().filter(|_| value.opcode() == "phi")?;
    host.loop_of(block).filter(|lp| lp.header() == block)
}

/// Whether a pragma such as `omp simd` lets LLVM regroup the sum or product that this phi carries.
fn is_regrouped_by_pragma(host: Host, phi: Value) -> bool {
    let Some(lp) = carrying_loop(host, phi).filter(|_| phi.is_float()) else { return false };
    // A request to distribute keeps one to vectorize in its follow-up.
    let is_requested = lp.option("llvm.loop.vectorize.enable") == Some(1)
        || lp.option("llvm.loop.distribute.enable") == Some(1)
        || lp.option("llvm.loop.vectorize.width").is_some_and(|width| width > 1);
    is_requested && phi.users().any(is_float_arithmetic)
}

fn is_float_arithmetic(instruction: Value) -> bool {
    matches!(&*instruction.opcode(), "fadd" | "fsub" | "fdiv") || multiplies_floats(instruction)
}

fn is_inexact_call(call: Value) -> bool {
    call.opcode() == "call" && !intrinsics::is_known(&call.intrinsic())
}

/// Whether LLVM may write powers out as products that they share, or drop an addend of minus zero.
fn may_gain_products(folding: &mut Folding, instructions: &[Value]) -> bool {
    let is_multiply_add =
        |call: Value| matches!(&*call.intrinsic(), "llvm.fma" | "llvm.fmuladd") && call.may_contract();
    instructions.iter().filter(|&&instruction| fusion::is_power(instruction)).count() > 1
        || instructions.iter().any(|&call| is_multiply_add(call) && folding.may_fold(call.operands()[2]))
}

/// A call with effects is refused for those.
fn may_be_inlined_at_link(host: Host, call: Value) -> bool {
    call.opcode() == "call" && call.intrinsic().is_empty() && {
        let effects = host.effects(call);
        effects.is_simple && effects.only_errno && !effects.is_builtin
    }
}

fn doubt_about_call(host: Host, folding: &mut Folding, call: Value) -> Option<Doubt> {
    // Without FMA in the function, it is the AVX-512 version that could fuse.
    let may_fuse = call.may_contract() || !has_fma(host);
    if host.is_before_link && call.is_float() && may_fuse {
        return Some(Doubt { why: "the link may inline a call and fuse a product in it", at: call });
    }
    folding.doubt_about_call(call)
}

impl Lifter<'_> {
    pub(super) fn check_rounding(&mut self, instructions: &[Value]) -> Result<(), Refusal> {
        let host = self.host;
        if instructions.iter().any(|&call| is_inexact_call(call) && host.has_vector_variant(call)) {
            return Err(Refusal::UncertainBits(
                "LLVM may replace one of its calls by a vector library's, with other results",
            ));
        }
        if host.is_before_link && instructions.iter().any(|&call| may_be_inlined_at_link(host, call)) {
            return Err(Refusal::UncertainBits("the link may inline a call, and round what is in it otherwise"));
        }
        if is_fast_math(instructions) {
            return Ok(());
        }
        if may_join_sine_and_cosine(host, instructions) {
            return Err(Refusal::UncertainBits("LLVM may make one call of a sine and a cosine, with other results"));
        }
        if instructions.iter().any(|&phi| is_regrouped_by_pragma(host, phi)) {
            return Err(Refusal::UncertainBits("a pragma lets LLVM regroup one of its sums, with other results"));
        }
        let mut folding = Folding::new(host);
        for &call in instructions.iter().filter(|&&call| is_inexact_call(call)) {
            if let Some(doubt) = doubt_about_call(host, &mut folding, call) {
                return Err(doubt.refusal(self.links));
            }
        }
        if let Some(doubt) = instructions.iter().find_map(|&instruction| folding.doubt(instruction)) {
            return Err(doubt.refusal(self.links));
        }
        if !self.has_fma {
            return self.check_link(instructions);
        }
        let mut nearby = self.region.preheader.instructions().chain(instructions.iter().copied());
        if let Some(product) = nearby.find(|&instruction| fusion::is_product(instruction)) {
            if host.is_before_link {
                let why = "the link will optimize a product again";
                return Err(Refusal::UncertainRounding { why, at: self.origin(product) });
            }
            if self.is_sanitized() {
                let why = "a sanitizer's check may come between a product and its sum";
                return Err(Refusal::UncertainRounding { why, at: self.origin(product) });
            }
            self.links.to_rehearse = instructions.to_vec();
        } else if may_gain_products(&mut folding, instructions) {
            self.links.to_rehearse = instructions.to_vec();
        }
        // A product just above the region may be the first value of a sum within it.
        let above = self.region.preheader.instructions();
        let doubt = above
            .chain(instructions.iter().copied())
            .find_map(|instruction| fusion::doubt(host, &mut folding, instruction))
            .or_else(|| packing::doubt(host, self.region));
        doubt.map_or(Ok(()), |doubt| Err(doubt.refusal(self.links)))
    }

    /// A function without fused multiply-adds gets them if the link inlines it into one that has them.
    fn check_link(&mut self, instructions: &[Value]) -> Result<(), Refusal> {
        let may_fuse = |product: Value| product.intrinsic() == "llvm.fmuladd" || product.may_contract();
        match instructions.iter().find(|&&product| multiplies_floats(product) && may_fuse(product)) {
            Some(&product) if self.host.is_before_link => Err(Refusal::UncertainRounding {
                why: "the link may inline a product into a function that fuses it",
                at: self.origin(product),
            }),
            _ => Ok(()),
        }
    }
}
