//! The *totals* of a block: carried values that all its iterations can contribute to at once.
//!
//! ```text
//! nonzero += level[i] != 0;                          an integer sum, extreme or bitwise combination
//! bits = bits << 2 | index[i];                       the same, with each term shifted to its place
//! if (error[i] < least) least = error[i], at = i;    `at` is the latest of some values
//! ```
//!
//! A condition such as the last one reads a *running* value, which a scan gives for every iteration.

use super::unroll::{Iteration, Unroller};
use crate::carry::legal::update;
use crate::ir::form::{Carried, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare, Op};
use crate::lower::scan::{Combine, Order};

/// A tree of operations with more terms than this is not taken apart any further.
const MOST_TERMS: usize = 256;

pub struct Total {
    /// `None` keeps the latest term whose condition holds.
    pub op: Option<Combine>,
    pub init: Value,
    /// One for each iteration.
    pub terms: Vec<Value>,
    pub conditions: Vec<Value>,
    /// The leaves for its value at the top of each iteration, and after the last.
    pub running: Vec<Value>,
    pub result: Value,
    /// A scan of the terms gives the running values.
    pub can_be_scanned: bool,
    /// LLVM's loop vectorizer knows such a reduction.
    pub is_plain: bool,
}

/// Collects a total while its loop is unrolled.
pub struct Reader {
    /// Its place among the loop's carried values.
    pub position: usize,
    pub total: Total,
    /// These two are values of the loop.
    term: Value,
    condition: Value,
    /// The bits by which each iteration first shifts the total to the left.
    shift: u32,
}

/// Whether a load, or the result of an inner loop, goes into a carried value.
pub fn depends_on_data(graph: &Graph, lp: &Loop, carried: &Carried) -> bool {
    let is_carried = |leaf: &Value| *leaf == lp.counter || lp.carried.iter().any(|other| other.phi == *leaf);
    !graph.leaves([carried.next]).iter().all(is_carried)
}

impl Reader {
    pub fn new(graph: &mut Graph, lp: &Loop, position: usize, init: Value, trips: u32) -> Option<Self> {
        let Carried { phi, next, .. } = lp.carried[position];
        let scalar = graph.scalar(phi);
        let (state, next, shift) = without_shift(graph, phi, next).unwrap_or((phi, next, 0));
        let update = update::read(graph, state, next).filter(|_| scalar.bits() > 1)?;
        let term = match update.op {
            None if shift == 0 => update.fresh?,
            Some(op) if !scalar.is_float() && graph.is_false(update.replaced) && (shift == 0 || can_be_shifted(op)) => {
                update.neutral_operand(graph)?
            }
            _ => return None,
        };
        let init = match (shift * trips).checked_sub(scalar.bits()) {
            _ if shift == 0 => init,
            None => graph.with(Binary::Shl, init, shift * trips),
            Some(excess) if excess < shift => graph.constant(scalar, 0),
            Some(_) => return None,
        };
        let can_be_scanned = update.op.is_some() && shift == 0;
        let total = Total {
            op: update.op,
            init,
            terms: Vec::new(),
            conditions: Vec::new(),
            running: Vec::new(),
            result: graph.define_like(phi),
            can_be_scanned,
            is_plain: can_be_scanned && !is_read(graph, lp, phi),
        };
        Some(Self { position, total, term, condition: update.replaced, shift })
    }

    /// Returns the running value.
    pub fn start_iteration(&mut self, graph: &mut Graph) -> Value {
        let running = graph.define_like(self.total.result);
        self.total.running.push(running);
        running
    }

    pub fn end_iteration(&mut self, unroller: &mut Unroller, iteration: &mut Iteration, iterations_left: u32) {
        let graph = &mut unroller.unrolled.graph;
        if self.total.op.is_none() {
            self.total.conditions.push(graph.substitute(self.condition, &mut iteration.symbolic));
        }
        let mut term = graph.substitute(self.term, &mut iteration.symbolic);
        if self.shift > 0 {
            let bits = graph.constant_like(term, (self.shift * iterations_left).into());
            let bits = unroller.known_leaf(bits);
            term = unroller.unrolled.graph.binary(Binary::Shl, term, bits);
        }
        self.total.terms.push(term);
    }
}

fn can_be_shifted(op: Combine) -> bool {
    matches!(op, Combine::Plain(Binary::Add | Binary::Or | Binary::Xor))
}

/// If `next` uses `phi` only shifted: a leaf for the shifted value, `next` in terms of that, and the shift.
fn without_shift(graph: &mut Graph, phi: Value, next: Value) -> Option<(Value, Value, u32)> {
    let shift_of = |value| graph.as_with(value, Binary::Shl).filter(|&(shifted, _)| shifted == phi);
    let (shifted, (_, shift)) = graph.cone([next]).into_iter().find_map(|value| Some((value, shift_of(value)?)))?;
    let shift = u32::try_from(shift).ok().filter(|&shift| shift < graph.scalar(phi).bits())?;
    let leaf = graph.define_like(phi);
    let next = graph.replace(next, shifted, leaf);
    (!graph.leaves([next]).contains(&phi)).then_some((leaf, next, shift))
}

/// Whether anything but its own update reads a carried value.
fn is_read(graph: &Graph, lp: &Loop, phi: Value) -> bool {
    let accessed = lp.accesses().flat_map(|access| [access.when, access.value]);
    let others = lp.carried.iter().filter(|other| other.phi != phi).map(|other| other.next);
    graph.leaves(accessed.chain(others)).contains(&phi)
}

/// Whether the totals can be found one after another. One may be stored, and come back as its own term.
pub fn can_be_ordered(graph: &Graph, totals: &[Total]) -> bool {
    let inputs = |total: &Total| graph.leaves(total.terms.iter().chain(&total.conditions).copied().chain([total.init]));
    let mut waiting: Vec<_> = totals.iter().map(|total| (total, inputs(total))).collect();
    while !waiting.is_empty() {
        let is_missing =
            |leaf: &Value| waiting.iter().any(|(each, _)| each.result == *leaf || each.running.contains(leaf));
        let Some(ready) = waiting.iter().position(|(_, inputs)| !inputs.iter().any(is_missing)) else { return false };
        waiting.swap_remove(ready);
    }
    true
}

/// The terms of a total whose loop LLVM has unrolled, as in `a + b + c + d`.
pub fn of_tree(graph: &Graph, root: Value) -> Option<(Combine, Vec<Value>)> {
    let (op, ..) = combination(graph, root)?;
    let mut terms = Vec::new();
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        match combination(graph, value) {
            Some((each, a, b)) if each == op && terms.len() + pending.len() < MOST_TERMS => pending.extend([b, a]),
            _ => terms.push(value),
        }
    }
    Some((op, terms))
}

fn combination(graph: &Graph, value: Value) -> Option<(Combine, Value, Value)> {
    let node = &graph[value];
    match node.op {
        _ if node.ty.scalar.bits() == 1 => None,
        Op::Binary(op, _) if op == Binary::Add || op.is_logic() => {
            Some((Combine::Plain(op), node.args[0], node.args[1]))
        }
        Op::Select => {
            let (condition, yes, no) = graph.as_select(value)?;
            let (less, a, b, true) = graph.as_test(condition)? else { return None };
            let is_extreme = (a, b) == (yes, no) || (b, a) == (yes, no);
            let order = Order { less, is_max: yes == b, ties_replace: false };
            (is_extreme && matches!(less, Compare::SignedLess | Compare::UnsignedLess)).then_some((
                Combine::Extreme(order),
                a,
                b,
            ))
        }
        _ => None,
    }
}
