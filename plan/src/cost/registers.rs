//! Estimates what an innermost loop loses when its values do not fit the registers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::work::SCALAR_LOAD;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Op;
use crate::ir::program::Statement;
use crate::ir::types::Scalar;
use crate::target::Target;

/// The general registers that are left for invariants, beside the stack pointer, the counter and temporaries.
const SCALAR_REGISTERS: f64 = 12.0;
/// With fewer vector registers free than this, LLVM may evict a carried value for an invariant, and then moves all the
/// others along.
const TIGHT_REGISTERS: f64 = 2.0;
/// The spills that this costs for each invariant without a register.
const SPILLS_PER_EVICTION: f64 = 0.5;

/// For one pass through a loop.
#[derive(Default)]
pub(super) struct Pressure {
    /// The values that are stored to the stack and loaded again.
    pub spills: f64,
    /// The loads of invariants that have no register.
    pub reloads: f64,
}

/// The statements between which a value needs a register.
struct Life {
    first: usize,
    last: usize,
}

/// A loop with another inside it has no pressure of its own, since its spills are rare in comparison.
pub(super) fn pressure(graph: &Graph, target: Target, body: &[Statement]) -> Pressure {
    if body.iter().any(|statement| matches!(statement, Statement::Block(block) if block.repeats)) {
        return Pressure::default();
    }
    let needs_vector_register = |value: Value| {
        let ty = graph[value].ty;
        let has_mask_register = ty.scalar == Scalar::Bool && target.avx512;
        (ty.is_vector() || ty.scalar.is_float()) && !has_mask_register
    };
    let (mut lives, invariants) = lives_and_invariants(graph, body);
    lives.retain(|&value, _| needs_vector_register(value));
    let (vectors, scalars): (Vec<_>, Vec<_>) = invariants.into_iter().partition(|&value| needs_vector_register(value));
    // A scalar constant is a part of its instruction.
    let scalars = scalars.into_iter().filter(|&value| graph.bits_of(value).is_none()).count() as f64;
    let vectors = vectors.len() as f64;

    let free = f64::from(target.registers()) - f64::from(most_live(lives.values(), body.len()));
    let homeless = vectors - free.max(0.0);
    let mut spills = (-free).max(0.0);
    if vectors > free && free < TIGHT_REGISTERS {
        spills += (SPILLS_PER_EVICTION * homeless).max(1.0);
    }
    let reloads = homeless.max(0.0) + SCALAR_LOAD * (scalars - SCALAR_REGISTERS).max(0.0);
    Pressure { spills, reloads }
}

/// The lives of the values that a body defines, and the values that it takes from outside.
fn lives_and_invariants(graph: &Graph, body: &[Statement]) -> (FxHashMap<Value, Life>, FxHashSet<Value>) {
    let mut defined = FxHashSet::default();
    let mut lives = FxHashMap::default();
    let mut invariants = FxHashSet::default();
    for (time, statement) in body.iter().enumerate() {
        for value in registers_read(graph, statement) {
            if defined.contains(&value) {
                // A load has no life yet, since it moves down to its first use.
                lives.entry(value).or_insert(Life { first: time - 1, last: time }).last = time;
            } else {
                invariants.insert(value);
            }
        }
        defined.extend(statement.result());
        match *statement {
            Statement::Get(value, _) => lives.insert(value, Life { first: 0, last: time }),
            Statement::Compute(value) => lives.insert(value, Life { first: time, last: time }),
            _ => None,
        };
    }
    (lives, invariants)
}

/// A frozen value stays in the register of its operand.
fn registers_read(graph: &Graph, statement: &Statement) -> Vec<Value> {
    let is_frozen = |value: Value| graph[value].op == Op::Freeze;
    let values = match *statement {
        Statement::Compute(value) if is_frozen(value) => vec![],
        Statement::Compute(value) => graph[value].args.to_vec(),
        _ => statement.uses(),
    };
    values.into_iter().map(|value| if is_frozen(value) { graph[value].args[0] } else { value }).collect()
}

fn most_live<'a>(lives: impl Iterator<Item = &'a Life>, statements: usize) -> i32 {
    let mut changes = vec![0; statements];
    for life in lives {
        changes[life.first] += 1;
        changes[life.last] -= 1;
    }
    let mut live = 0;
    let mut most = 0;
    for change in changes {
        live += change;
        most = live.max(most);
    }
    most
}
