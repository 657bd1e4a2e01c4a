//! Integer sums of an innermost loop that runs in lanes.
//!
//! In `for (j...) s += a[i][j] * x[j];` integers may be added in any order. Each lane keeps a sum of its own, and these
//! are added to `s` after the loop.

use itertools::Itertools;

use super::State;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Op};
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::loops::Loop;

/// The fewest words that fill a register.
const LEAST_WORDS: u32 = 8;

/// One copy's sums: a vector for each carried value.
pub struct Sums(Vec<Variable>);

/// An integer of at most 16 bits, and how it is extended.
type Word = (Value, Cast);

impl Sums {
    pub fn new(b: &mut Builder, graph: &Graph, lp: &Loop, width: u32) -> Self {
        let zeroed = |carried: &Carried| {
            let scalar = graph.scalar(carried.phi);
            let lanes = b.target.lanes(scalar).min(width);
            b.zeroed(scalar.lanes(lanes))
        };
        Self(lp.carried.iter().map(zeroed).collect())
    }

    /// Adds one step's terms, from `lanes` in which every sum has started as zero. Only the `wanted` lanes count.
    pub fn add_step(&self, b: &mut Builder, lp: &Loop, lanes: &mut Lanes, wanted: Value) {
        for (carried, &variable) in lp.carried.iter().zip(&self.0) {
            let mut sum = b.get(variable);
            let bytes = b[sum].ty.bytes();
            let terms = terms(b, carried, lanes, wanted);
            let total = terms.into_iter().reduce(|total, more| b.add(total, more)).expect("a step has lanes");
            let total = b.padded(total, bytes);
            sum = b.add(sum, total);
            b.set(variable, sum);
        }
    }

    /// Adds the lanes' sums to the carried values, and gives those to the results.
    pub fn finish(&self, b: &mut Builder, lp: &Loop, state: &State) {
        for ((carried, &variable), held) in lp.carried.iter().zip(&self.0).zip(state) {
            let vector = b.get(variable);
            let in_lanes = b.reduce(&[vector], |b, x, y| b.add(x, y));
            let before = held.pieces(b)[0];
            let total = Wide::Uniform(b.add(before, in_lanes));
            held.set(b, &total);
            for (result, held) in lp.results.iter().zip(&state[lp.carried.len()..]) {
                if result.inside == carried.next {
                    held.set(b, &total);
                }
            }
        }
    }
}

/// Vectors whose lanes add up to what the step adds.
fn terms(b: &mut Builder, sum: &Carried, lanes: &mut Lanes, wanted: Value) -> Vec<Value> {
    let graph = lanes.source;
    let Some(factors) = word_factors(graph, sum).filter(|_| lanes.width >= LEAST_WORDS) else {
        let spans = lanes.spans(b, graph.scalar(sum.phi));
        let term = |span| {
            let term = lanes.vector(b, sum.next, span);
            zero_unless(b, lanes, wanted, term, span)
        };
        return spans.into_iter().map(term).collect();
    };
    let spans = lanes.spans(b, Scalar::I16);
    let pair_sums = |span: Span| {
        let [x, y] = factors.map(|(narrow, extension)| {
            let narrow = lanes.vector(b, narrow, span);
            b.cast(extension, narrow, Scalar::I16)
        });
        let x = zero_unless(b, lanes, wanted, x, span);
        b.node(Op::MultiplyPairs, Scalar::I32.lanes(span.lanes / 2), &[x, y])
    };
    spans.into_iter().map(pair_sums).collect_vec()
}

fn zero_unless(b: &mut Builder, lanes: &mut Lanes, wanted: Value, vector: Value, span: Span) -> Value {
    let mask = lanes.vector(b, wanted, span);
    let zero = b.constant_like(vector, 0);
    b.select(mask, vector, zero)
}

/// The factors, if an iteration adds one 32-bit product of integers that fit a signed word.
fn word_factors(graph: &Graph, sum: &Carried) -> Option<[Word; 2]> {
    let (left, right) = graph.as_binary(sum.next, Binary::Add).filter(|_| graph.scalar(sum.phi) == Scalar::I32)?;
    let term = [left, right].into_iter().filter(|&operand| operand != sum.phi).exactly_one().ok()?;
    let (x, y) = graph.as_binary(term, Binary::Mul)?;
    Some([as_word(graph, x)?, as_word(graph, y)?])
}

fn as_word(graph: &Graph, value: Value) -> Option<Word> {
    let Op::Cast(extension, _) = graph[value].op else { return None };
    let narrow = graph[value].args[0];
    let fits =
        matches!((extension, graph.scalar(narrow)), (Cast::SExt, Scalar::I8 | Scalar::I16) | (Cast::ZExt, Scalar::I8));
    fits.then_some((narrow, extension))
}
