//! Finds multiply-adds that LLVM's SLP vectorizer may fuse differently, once it has paired them.
//!
//! The parts of a complex product, `a * c - b * d` and `a * d + b * c`, are stored side by side. SLP makes one vector
//! of them and is free to swap the second one's products. It starts from neighbouring stores, from the phis of a
//! block, or from the two operands of an instruction, and follows the operands for as long as they are alike.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Doubt, fusion};
use crate::lift::Region;
use crate::llvm::host::Host;
use crate::llvm::value::{Block, Value};

/// SLP's own limit.
const DEPTH: u32 = 12;

pub(super) fn doubt(host: Host, region: &Region) -> Option<Doubt> {
    let mut instructions = region.blocks.iter().flat_map(|block| block.instructions());
    if instructions.all(|sum| fusion::terms(sum).is_empty()) {
        return None;
    }
    let blocks = region.blocks.iter().flat_map(|block| block.successors()).chain([region.header]).unique();
    let at = blocks.into_iter().find_map(|block| unlike_sum(host, block))?;
    Some(Doubt { why: "two sums or products may share a vector, as the parts of a complex number do", at })
}

/// A multiply-add that may be paired with a sum of another shape, starting from this block.
fn unlike_sum(host: Host, block: Block) -> Option<Value> {
    let phis = block.phis().filter(|phi| phi.is_float()).collect_vec();
    let is_float_store = |store: &Value| store.opcode() == "store" && store.operands()[0].is_float();
    let stores = block.instructions().filter(is_float_store).collect_vec();
    let mut tree = Tree::new(host);
    for [a, b] in phis.into_iter().array_combinations() {
        tree.grow(a, b, DEPTH);
    }
    for [a, b] in stores.into_iter().array_combinations() {
        if are_neighbours(host, a, b) {
            tree.grow(a.operands()[0], b.operands()[0], DEPTH);
        }
    }
    // It also starts from the parts that are inserted into one vector or struct.
    let is_insertion = |value: &Value| matches!(&*value.opcode(), "insertelement" | "insertvalue");
    for second in block.instructions().filter(is_insertion) {
        let first = second.operands()[0];
        if is_insertion(&first) {
            tree.grow(first.operands()[1], second.operands()[1], DEPTH);
        }
    }
    tree.unlike_sum.or_else(|| block.instructions().find_map(|root| unlike_sum_below(host, root)))
}

/// Both lanes of a pair below `root` are extracted again, which pays only if the pair comes from vector loads.
fn unlike_sum_below(host: Host, root: Value) -> Option<Value> {
    if !is_binary(root) && root.opcode() != "fcmp" {
        return None;
    }
    let [a, b] = root.operands()[..] else { return None };
    // SLP also looks through one of the two operands, as at the second and third terms of `(p + q) + r`.
    let parts = |whole: Value| if is_binary(whole) { whole.operands() } else { Vec::new() };
    let mut pairs = vec![(a, b)];
    pairs.extend(parts(a).into_iter().map(|part| (part, b)));
    pairs.extend(parts(b).into_iter().map(|part| (a, part)));
    // A vector of a product and a sum costs more than the two do.
    let is_sum = |value: Value| matches!(&*value.opcode(), "fadd" | "fsub");
    pairs.retain(|&(a, b)| a.opcode() == b.opcode() || is_sum(a) && is_sum(b));
    pairs.into_iter().find_map(|(a, b)| {
        let mut tree = Tree::new(host);
        tree.grow(a, b, DEPTH);
        // An extracted product is no longer fused.
        let extracted = [a, b].into_iter().find(|&product| fusion::is_fused(product));
        extracted.or(tree.unlike_sum).filter(|_| tree.has_vector_load)
    })
}

fn are_neighbours(host: Host, a: Value, b: Value) -> bool {
    matches!(host.distance(a, b), Some(-1 | 1))
}

fn is_binary(value: Value) -> bool {
    matches!(&*value.opcode(), "fadd" | "fsub" | "fmul" | "fdiv")
}

/// Whether one instruction is computed from another of its block, so that they cannot be lanes of one vector.
fn needs(user: Value, used: Value) -> bool {
    let mut pending = vec![user];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.block() == used.block() && value.opcode() != "phi" && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    seen.contains(&used)
}

/// Whether a vector of the two is fused just as each is alone.
fn fuse_alike(a: Value, b: Value) -> bool {
    match (&fusion::terms(a)[..], &fusion::terms(b)[..]) {
        ([], []) => true,
        ([first], [second]) => a.opcode() == b.opcode() && (first.side == second.side || a.opcode() == "fadd"),
        _ => false,
    }
}

/// The pairs that SLP may put into vectors.
struct Tree {
    host: Host,
    pairs: FxHashSet<(Value, Value)>,
    has_vector_load: bool,
    unlike_sum: Option<Value>,
}

impl Tree {
    fn new(host: Host) -> Self {
        Self { host, pairs: FxHashSet::default(), has_vector_load: false, unlike_sum: None }
    }

    fn grow(&mut self, a: Value, b: Value, depth: u32) {
        let is_alike = a.opcode() == b.opcode() && a.intrinsic() == b.intrinsic() || is_binary(a) && is_binary(b);
        let can_pair = a != b && a.block().is_some() && a.block() == b.block() && a.scalar() == b.scalar() && is_alike;
        if !can_pair || depth == 0 || !self.pairs.insert((a, b)) || needs(a, b) || needs(b, a) {
            return;
        }
        if !fuse_alike(a, b) {
            self.unlike_sum.get_or_insert(a);
        }
        match &*a.opcode() {
            "load" => self.has_vector_load |= are_neighbours(self.host, a, b),
            "phi" => {
                for (from, incoming) in a.incoming() {
                    self.grow(incoming, b.incoming_from(from), depth - 1);
                }
            }
            _ => {
                let commutes = [a, b].iter().any(|either| matches!(&*either.opcode(), "fadd" | "fmul"));
                let operands =
                    a.operands().into_iter().enumerate().cartesian_product(b.operands().into_iter().enumerate());
                for ((a_side, a), (b_side, b)) in operands {
                    if a_side == b_side || commutes {
                        self.grow(a, b, depth - 1);
                    }
                }
            }
        }
    }
}
