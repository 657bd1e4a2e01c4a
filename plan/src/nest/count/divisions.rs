//! Replaces an index that is found by division with one that is counted.
//!
//! ```c
//! for (c = 0; c < width; c += group)             for (k = 0; k < steps; k++)
//!     use(scale[(r * width + c) / group]);  =>       use(scale[r * (width / group) + k]);
//! ```
//!
//! The divisor has to divide some loop's step. That it divides the other strides, here `width`, becomes a guard.

use itertools::Itertools;

use super::Source;
use crate::analysis::poly::Poly;
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::{Binary, Cast, Op};

struct Division {
    dividend: Poly,
    divisor: Poly,
    /// Under these, both are the numbers that the source divides, and neither is negative.
    needs: Vec<Poly>,
}

pub(super) fn count_quotients(source: &mut Source) {
    let loops = source.root.loops();
    let addresses = loops.iter().flat_map(|lp| lp.accesses()).map(|access| access.address).collect_vec();
    let mut replacements = Substitution::default();
    for value in source.graph.cone(addresses) {
        let Some(mut division) = as_division(source, value) else { continue };
        let Some(quotient) = quotient(source, &mut division) else { continue };
        source.needs.extend(division.needs);
        let wide = quotient.materialize(&mut source.graph);
        let scalar = source.graph.scalar(value);
        replacements.insert(value, source.graph.cast(Cast::Trunc, wide, scalar));
    }
    if !replacements.is_empty() {
        source.substitute(replacements);
    }
}

fn as_division(source: &mut Source, value: Value) -> Option<Division> {
    let Source { graph, affine, .. } = source;
    let Op::Binary(op, _) = graph[value].op else { return None };
    let left = graph[value].args[0];
    let right = graph[value].args[1];
    if !affine.varies(graph, left) || affine.varies(graph, right) {
        return None;
    }
    let is_signed = matches!(op, Binary::SDiv | Binary::AShr);
    let (divisor, mut needs) = match (op, graph.signed_of(right)) {
        (Binary::SDiv | Binary::UDiv, _) => {
            let divisor = affine.exactly(graph, right, is_signed)?;
            (divisor.poly, divisor.needs)
        }
        // Longer shifts are LLVM's way to extend the low half of an integer.
        (Binary::LShr | Binary::AShr, Some(shift @ 1..24)) => (Poly::from(1 << shift), vec![]),
        _ => return None,
    };
    let dividend = affine.exactly(graph, left, is_signed)?;
    needs.extend(dividend.needs);
    needs.push(dividend.poly.clone());
    needs.push(&divisor - 1);
    Some(Division { dividend: dividend.poly, divisor, needs })
}

fn quotient(source: &mut Source, division: &mut Division) -> Option<Poly> {
    let Source { graph, affine, .. } = source;
    let Division { dividend, divisor, needs } = division;
    let mut quotient = Poly::default();
    let mut start = dividend.clone();
    let mut divides_a_step = false;
    for counter in dividend.atoms().unique().filter(|&atom| affine.variance().is_counter(atom)) {
        let stride = dividend.coefficient(counter);
        // A product of two counters would be counted once for each.
        if !affine.is_invariant(graph, &stride) {
            return None;
        }
        let steps = divided_exactly(&stride, divisor);
        divides_a_step |= steps.is_some();
        let steps = match steps {
            Some(steps) => steps,
            None if stride.degree() == 0 => return None,
            None => affine.quotient(graph, &stride, divisor, &Poly::default(), needs)?,
        };
        quotient = &quotient + &(&steps * &counter.into());
        start = start.substitute(counter, &Poly::default());
    }
    if !divides_a_step || !affine.is_invariant(graph, &start) {
        return None;
    }
    let first = match divided_exactly(&start, divisor) {
        Some(first) => first,
        None => affine.quotient(graph, &start, divisor, &(&*divisor - 1), needs)?,
    };
    Some(&quotient + &first)
}

/// `None` unless the divisor is one term, and a factor of every term of the dividend.
fn divided_exactly(dividend: &Poly, divisor: &Poly) -> Option<Poly> {
    let (atoms, factor) = divisor.terms().exactly_one().ok()?;
    let quotient = atoms.iter().fold(dividend.divide_exactly(factor)?, |rest, &atom| rest.coefficient(atom));
    (&quotient * divisor == *dividend).then_some(quotient)
}
