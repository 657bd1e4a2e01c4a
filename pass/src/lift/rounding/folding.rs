//! Finds multiply-adds whose factors may become constants, since LLVM then rounds their product.
//!
//! With `s` starting at 0.1, `s * 0.7 + x` is fused in the loop, but not in a copy of its first iteration.
//! `w[j] * 0.1 + x`, with a constant table, is fused unless the loop is unrolled completely.

use lanejam_plan::ir::fold;
use lanejam_plan::ir::types::Scalar;
use rustc_hash::FxHashMap;

use super::{Doubt, carrying_loop, fusion};
use crate::llvm::host::Host;
use crate::llvm::value::Value;

/// LLVM unrolls no longer loop completely, even after vectorizing it.
const MOST_UNROLLED_TRIPS: u32 = 4096;

#[derive(Clone, Copy)]
enum Constant {
    Known(f64),
    Unknown,
}

/// How a value may become a constant.
enum Rule {
    Settled(Option<Constant>),
    /// A carried value, from its first one. A counter of a short loop also takes the later ones.
    Carried {
        first: Value,
        is_short_counter: bool,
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
    fn sources(&self) -> Vec<Value> {
        match self {
            Self::Settled(_) => Vec::new(),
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
}

impl Folding {
    pub fn new(host: Host) -> Self {
        Self { host, found: FxHashMap::default() }
    }

    pub fn doubt(&mut self, sum: Value) -> Option<Doubt> {
        let mut products: Vec<_> = fusion::terms(sum).iter().map(|term| term.product).collect();
        if sum.intrinsic() == "llvm.fmuladd" {
            products.push(sum);
        }
        let at = products.into_iter().find(|&product| self.may_fold_inexactly(product))?;
        Some(Doubt { why: "both factors of a product may become constants", at })
    }

    /// Whether an argument of a call may become a constant. LLVM may then compute it with other bits than the library's,
    /// as it does `pow(x, -1)`.
    pub fn doubt_about_call(&mut self, call: Value) -> Option<Doubt> {
        let may_become_constant = |argument: Value| !argument.is_constant() && self.folded(argument).is_some();
        let may_fold = call.is_float() && arguments(call).into_iter().any(may_become_constant);
        may_fold.then_some(Doubt { why: "an argument of a call may become a constant", at: call })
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
                self.found.insert(value, self.apply(value, rule));
            } else if !self.found.contains_key(&value) {
                // A value that needs itself is no constant on that account.
                self.found.insert(value, None);
                let rule = rule_of(self.host, value);
                let sources = rule.sources();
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
            Rule::Carried { first, is_short_counter: true } => found(&first).and(Some(Constant::Unknown)),
            Rule::Carried { first, is_short_counter: false } => found(&first),
            Rule::Choice { conditions, arms } => {
                let is_decided = conditions.is_empty() || conditions.iter().any(|condition| found(condition).is_some());
                arms.iter().filter_map(found).reduce(|_, _| Constant::Unknown).filter(|_| is_decided)
            }
            Rule::LocalArray { stored } => {
                let is_nonzero = |constant| !matches!(constant, Constant::Known(0.0));
                stored.iter().filter_map(found).any(is_nonzero).then_some(Constant::Unknown)
            }
            Rule::Operation { operands } => {
                let operands: Vec<_> = operands.iter().map(found).collect::<Option<_>>()?;
                match (&*value.opcode(), &operands[..]) {
                    (_, []) => None,
                    ("fneg" | "fpext" | "sext", &[operand]) => Some(operand),
                    ("sitofp" | "uitofp" | "zext" | "trunc", &[Constant::Known(number @ (0.0 | 1.0))]) => {
                        Some(Constant::Known(number))
                    }
                    _ => Some(Constant::Unknown),
                }
            }
        }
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
        let Some((preheader, _)) = lp.ends() else { return Rule::Settled(None) };
        let is_short = host.expected_trips(lp).is_some_and(|trips| trips <= MOST_UNROLLED_TRIPS);
        let is_short_counter = is_short && host.is_induction(value);
        return Rule::Carried { first: value.incoming_from(preheader), is_short_counter };
    }
    let operands = value.operands();
    match &*value.opcode() {
        "alloca" => rule_of_local_array(value),
        // What `malloc` returns is no constant, although its argument may be.
        "call" if value.is_pointer() => Rule::Settled(None),
        "call" => Rule::Operation { operands: arguments(value) },
        "phi" if operands.len() > 1 => {
            let conditions = value.incoming().into_iter().filter_map(|(from, _)| from.condition()).collect();
            Rule::Choice { conditions, arms: operands }
        }
        "select" => Rule::Choice { conditions: vec![operands[0]], arms: operands[1..].to_vec() },
        _ => Rule::Operation { operands },
    }
}

fn rule_of_local_array(array: Value) -> Rule {
    let mut stored = Vec::new();
    let mut addresses = vec![array];
    while let Some(address) = addresses.pop() {
        for user in address.users() {
            match &*user.opcode() {
                "getelementptr" => addresses.push(user),
                "store" => stored.push(user.operands()[0]),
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
