//! Finds multiply-adds whose factors may become constants, since LLVM then rounds their product.
//!
//! With `s` starting at 0.1, `s * 0.7 + x` is fused in the loop, but not in a copy of its first iteration.
//! `w[j] * 0.1 + x`, with a constant table, is fused unless the loop is unrolled completely.

use std::iter::successors;

use lanejam_plan::ir::fold;
use lanejam_plan::ir::types::Scalar;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CALL_MAY_FOLD, Doubt, carrying_loop, fusion, has_fma};
use crate::llvm::host::Host;
use crate::llvm::value::{Block, Value};

/// A loop with a constant count may be unrolled whole, and so may what its vectorization leaves over. A higher bound than
/// this comes from the counter's type.
const MOST_CONSTANT_TRIPS: u32 = 1 << 24;

#[derive(Clone, Copy)]
enum Constant {
    Known(f64),
    Unknown,
}

/// How a value may become a constant.
enum Rule {
    Settled(Option<Constant>),
    /// A carried value. `later` is what it takes on, if the loop may be unrolled whole.
    Carried {
        first: Value,
        later: Option<Value>,
    },
    /// A choice that is decided may come to any of its arms. One whose conditions are not at hand may be decided.
    Choice {
        conditions: Vec<Value>,
        arms: Vec<Value>,
    },
    /// The elements of an array on the stack become registers once its loops are unrolled.
    LocalArray {
        stored: Vec<Value>,
    },
    Operation {
        operands: Vec<Value>,
    },
}

impl Rule {
    fn sources(&self, is_for_later: bool) -> Vec<Value> {
        match self {
            Self::Settled(_) => Vec::new(),
            Self::Carried { first, later: Some(later) } if is_for_later => vec![*first, *later],
            Self::Carried { first, .. } => vec![*first],
            Self::Choice { conditions, arms } => [&conditions[..], arms].concat(),
            Self::LocalArray { stored: sources } | Self::Operation { operands: sources } => sources.clone(),
        }
    }
}

/// What values fold to, up to their sign, in a copy of a first iteration or in a loop that is unrolled completely.
pub(super) struct Folding {
    host: Host,
    found: FxHashMap<Value, Option<Constant>>,
    /// The question is about later iterations. In those, a value that needs only itself and constants is a constant.
    is_for_later: bool,
}

impl Folding {
    pub fn new(host: Host) -> Self {
        Self { host, found: FxHashMap::default(), is_for_later: false }
    }

    /// Whether a select or a phi may come down to one of its arms.
    pub fn may_decide(&mut self, choice: Value) -> bool {
        let (conditions, _) = parts_of_choice(choice);
        conditions.is_empty() || conditions.into_iter().any(|condition| self.may_fold(condition))
    }

    /// Whether a factor that is no constant yet may become one or minus one.
    pub fn may_become_one(&mut self, factor: Value) -> bool {
        let is_other_number = matches!(self.folded(factor), Some(Constant::Known(number)) if number.abs() != 1.0);
        self.may_fold(factor) && !is_other_number
    }

    pub fn may_become_nonzero(&mut self, value: Value) -> bool {
        self.may_fold(value) && !matches!(self.folded(value), Some(Constant::Known(0.0)))
    }

    pub fn may_become_denormal(&mut self, value: Value) -> bool {
        let is_other = |number: f64| number == 0.0 || number.abs() >= f32::MIN_POSITIVE.into();
        self.may_fold(value) && !matches!(self.folded(value), Some(Constant::Known(number)) if is_other(number))
    }

    /// Whether a value is no constant yet, but may become one.
    pub fn may_fold(&mut self, value: Value) -> bool {
        !value.is_constant() && self.folded(value).is_some()
    }

    /// Whether a divisor that is no constant yet may become a power of two, which makes its division a product.
    pub fn may_become_power_of_two(&mut self, divisor: Value) -> bool {
        let is_other = |number: f64| number.abs() == 1.0 || !number.is_normal() || number.abs().log2().fract() != 0.0;
        self.may_fold(divisor) && !matches!(self.folded(divisor), Some(Constant::Known(number)) if is_other(number))
    }

    pub fn doubt(&mut self, sum: Value) -> Option<Doubt> {
        let may_fuse = has_fma(self.host);
        let terms = if may_fuse { fusion::terms(sum) } else { Vec::new() };
        let mut products: Vec<_> = terms.iter().map(|term| term.product).collect();
        // Three constants are folded with one rounding, even for a target that would round twice.
        if sum.intrinsic() == "llvm.fmuladd" && (may_fuse || self.folded(sum.operands()[2]).is_some()) {
            products.push(sum);
        }
        let at = products.into_iter().find(|&product| self.may_fold_inexactly(product))?;
        Some(Doubt { why: "both factors of a product may become constants", at })
    }

    /// Whether an argument of a call may become a constant. LLVM may then compute it with other bits than the library's,
    /// as it does `pow(x, -1)`. The two agree on every square root, and on the zero that an empty sum gives.
    pub fn doubt_about_call(&mut self, call: Value) -> Option<Doubt> {
        let is_open = call.is_float() && !self.host.effects(call).is_square_root;
        let may_fold = is_open && arguments(call).into_iter().any(|argument| self.may_become_nonzero(argument));
        may_fold.then_some(Doubt { why: CALL_MAY_FOLD, at: call })
    }

    fn may_fold_inexactly(&mut self, product: Value) -> bool {
        let factors = product.operands();
        let Some(factors) = self.folded(factors[0]).zip(self.folded(factors[1])) else { return false };
        match factors {
            (Constant::Known(0.0), _) | (_, Constant::Known(0.0)) => false,
            (Constant::Known(a), Constant::Known(b)) if product.scalar() == Some(Scalar::F32) => {
                f64::from((a * b) as f32) != a * b
            }
            (Constant::Known(a), Constant::Known(b)) => a.mul_add(b, -(a * b)) != 0.0,
            _ => true,
        }
    }

    /// Keeps a stack of its own, since a chain of operations may be of any length.
    fn folded(&mut self, root: Value) -> Option<Constant> {
        let mut waiting = vec![(root, None)];
        while let Some((value, rule)) = waiting.pop() {
            if let Some(rule) = rule {
                let constant = self.apply(value, rule);
                self.found.insert(value, constant);
            } else if !self.found.contains_key(&value) {
                self.found.insert(value, self.is_for_later.then_some(Constant::Unknown));
                let rule = rule_of(self.host, value);
                let sources = rule.sources(self.is_for_later);
                waiting.push((value, Some(rule)));
                waiting.extend(sources.into_iter().map(|source| (source, None)));
            }
        }
        self.found[&root]
    }

    fn apply(&self, value: Value, rule: Rule) -> Option<Constant> {
        let found = |source: &Value| self.found[source];
        match rule {
            Rule::Settled(constant) => constant,
            Rule::Carried { first, later: None } => found(&first),
            Rule::Carried { first, later: Some(later) } if self.is_for_later => {
                found(&first).and(found(&later)).and(Some(Constant::Unknown))
            }
            Rule::Carried { first, later: Some(later) } => {
                // Its other answers assume that this one is yes, so it is not kept.
                let mut unrolled = Self { is_for_later: true, ..Self::new(self.host) };
                unrolled.folded(later).and(Some(Constant::Unknown)).or(found(&first))
            }
            Rule::Choice { conditions, arms } => {
                let is_decided = conditions.is_empty() || conditions.iter().any(|condition| found(condition).is_some());
                arms.iter().filter_map(found).reduce(|_, _| Constant::Unknown).filter(|_| is_decided)
            }
            Rule::LocalArray { stored } => stored.iter().filter_map(found).reduce(|a, b| match (a, b) {
                (Constant::Known(0.0), Constant::Known(0.0)) => a,
                _ => Constant::Unknown,
            }),
            Rule::Operation { operands } => {
                let has_folded = |operand: &Value| !operand.is_constant() && found(operand).is_some();
                let may_be_absorbed = can_absorb(value) && operands.iter().any(has_folded);
                match operands.iter().map(found).collect::<Option<Vec<_>>>() {
                    Some(constants) => result_of(value, &constants),
                    None => may_be_absorbed.then_some(Constant::Unknown),
                }
            }
        }
    }
}

/// Whether one constant operand can settle the result, as in `0 * n`.
fn can_absorb(operation: Value) -> bool {
    let opcode = operation.opcode();
    let is_integer_call = opcode == "call" && !operation.is_float();
    is_integer_call
        || matches!(&*opcode, "mul" | "and" | "or" | "shl" | "lshr" | "ashr" | "icmp")
        || matches!(&*opcode, "udiv" | "sdiv" | "urem" | "srem")
}

fn result_of(operation: Value, operands: &[Constant]) -> Option<Constant> {
    match (&*operation.opcode(), operands) {
        (_, []) => None,
        ("fneg" | "fpext" | "sext", &[operand]) => Some(operand),
        ("fmul", &[zero @ Constant::Known(0.0), Constant::Known(factor)])
        | ("fmul", &[Constant::Known(factor), zero @ Constant::Known(0.0)])
            if factor.is_finite() =>
        {
            Some(zero)
        }
        ("fdiv", &[zero @ Constant::Known(0.0), Constant::Known(divisor)]) if divisor.is_normal() => Some(zero),
        ("sitofp" | "uitofp" | "zext" | "trunc", &[operand @ Constant::Known(0.0 | 1.0)]) => Some(operand),
        // An array that is only cleared stands for its zeros.
        ("getelementptr" | "load", &[zero @ Constant::Known(0.0), ..]) => Some(zero),
        _ => Some(Constant::Unknown),
    }
}

fn rule_of(host: Host, value: Value) -> Rule {
    if let Some((scalar, bits)) = value.scalar().zip(value.constant_bits()) {
        let number = if scalar.is_float() { fold::float(scalar, bits) } else { scalar.signed(bits) as f64 };
        return Rule::Settled(Some(Constant::Known(number)));
    }
    if value.is_constant_global() || (host.is_before_link && may_be_known_at_link(host, value)) {
        return Rule::Settled(Some(Constant::Unknown));
    }
    if value.is_global() {
        return Rule::Settled(None);
    }
    if let Some(lp) = carrying_loop(host, value) {
        let Some((preheader, latch)) = lp.ends() else { return Rule::Settled(None) };
        // Any unrolling shows a constant to the copies after the first.
        if !value.is_pointer() && value.incoming_from(latch).is_constant() {
            return Rule::Choice { conditions: Vec::new(), arms: value.operands() };
        }
        let may_be_counted = host.expected_trips(lp).is_some_and(|trips| trips <= MOST_CONSTANT_TRIPS);
        let later = may_be_counted.then(|| value.incoming_from(latch));
        return Rule::Carried { first: value.incoming_from(preheader), later };
    }
    let operands = value.operands();
    match &*value.opcode() {
        // An array of variable length stays in memory.
        "alloca" if value.allocated_bytes().is_none() => Rule::Settled(None),
        "alloca" => rule_of_local_array(value),
        "load" if let Some(rule) = rule_of_forwarded_load(host, value) => rule,
        // What `malloc` returns is no constant, although its argument may be.
        "call" if value.is_pointer() => Rule::Settled(None),
        "call" => Rule::Operation { operands: arguments(value) },
        "phi" | "select" if operands.len() > 1 => {
            let (conditions, arms) = parts_of_choice(value);
            Rule::Choice { conditions, arms }
        }
        _ => Rule::Operation { operands },
    }
}

/// A load may be given what a store of its loop has left, once the vectorizer's checks have ruled out other stores.
fn rule_of_forwarded_load(host: Host, load: Value) -> Option<Rule> {
    let lp = host.loop_of(load.block()?).filter(|&lp| load.scalar().is_some() && host.loops_in(Some(lp)).is_empty())?;
    let instructions = Vec::from_iter(host.blocks(lp).into_iter().flat_map(|block| block.instructions()));
    // Distances take long to find, and most loops store no constant.
    if !instructions.iter().any(|store| store.opcode() == "store" && store.operands()[0].is_constant()) {
        return None;
    }
    let mut arms = Vec::new();
    let mut is_below_load = false;
    for store in instructions {
        is_below_load |= store == load;
        if store.opcode() != "store" {
            continue;
        }
        let stored = store.operands()[0];
        let Some(distance) = host.distance(load, store) else { continue };
        if distance == 0 && is_below_load && host.stride(load, lp).is_some() {
            continue;
        }
        if stored.is_constant() && stored.scalar() != load.scalar() {
            return Some(Rule::Settled(Some(Constant::Unknown)));
        }
        arms.push(stored);
    }
    // The address stands for the other constants of a local array.
    (!arms.is_empty()).then(|| Rule::Choice { conditions: Vec::new(), arms: [arms, load.operands()].concat() })
}

/// The conditions and the arms.
fn parts_of_choice(choice: Value) -> (Vec<Value>, Vec<Value>) {
    let operands = choice.operands();
    if choice.opcode() == "select" {
        return (vec![operands[0]], operands[1..].to_vec());
    }
    let deciding = |from: Block| successors(Some(from), |block| block.only_predecessor()).find_map(Block::condition);
    let conditions: Option<_> = choice.incoming().into_iter().map(|(from, _)| deciding(from)).collect();
    (conditions.unwrap_or_default(), operands)
}

fn rule_of_local_array(array: Value) -> Rule {
    let mut stored = Vec::new();
    let mut addresses = vec![array];
    let mut seen = FxHashSet::default();
    while let Some(address) = addresses.pop() {
        for user in address.users() {
            match &*user.opcode() {
                "getelementptr" | "phi" | "select" if seen.insert(user) => addresses.push(user),
                "store" => stored.push(user.operands()[0]),
                _ if user.intrinsic() == "llvm.memset" => stored.push(user.operands()[1]),
                _ if user.intrinsic() == "llvm.memcpy" => return Rule::Settled(Some(Constant::Unknown)),
                _ => {}
            }
        }
    }
    Rule::LocalArray { stored }
}

/// Link-time optimization may find a constant for an argument, a variable or the result of a call.
fn may_be_known_at_link(host: Host, value: Value) -> bool {
    let source = if value.opcode() == "load" { value.operands()[0] } else { value };
    !value.is_pointer() && source.block().and_then(|block| host.loop_of(block)).is_none()
}

/// A call's last operand is its callee.
fn arguments(call: Value) -> Vec<Value> {
    let mut operands = call.operands();
    operands.pop();
    operands
}
