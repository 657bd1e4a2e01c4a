//! Reads a test, a clamp or a wrap of an index as a few cases, in each of which the index is a polynomial.
//!
//! `(j + 1) % n` is `j + 1` where `n - 2 - j` is not negative, and `j + 1 - n` where `j + 1 - n` is not. A clamp is a
//! select, so deciding its test is enough.

use itertools::Itertools;

use super::meetings::between;
use crate::analysis::cyclic;
use crate::analysis::poly::Poly;
use crate::ir::graph::{Node, Substitution, Value};
use crate::ir::op::{Binary, Compare, Math, Op};
use crate::ir::types::Scalar;
use crate::nest::context::Nest;

/// A wrapped index is less than this many periods, as `(j + shift + n) % n` is.
const MOST_PERIODS: i64 = 3;
/// The most by which one iteration moves a wrapped index, as in a filter that decimates.
const LONGEST_STEP: i128 = 4;

/// All the ways in which one operation can turn out.
pub struct Choice {
    pub cases: Vec<Case>,
    /// The cases are right, and one of them applies, wherever none of these is negative.
    pub needs: Vec<Poly>,
}

#[derive(Clone)]
pub struct Case {
    /// The case applies where none of these is negative.
    pub conditions: Vec<Poly>,
    /// What the operation gives there.
    pub outcome: Value,
    /// It is expected in all but a few iterations, although the loop's count does not show that.
    pub is_usual: bool,
}

/// `None` unless the operation is of a kind that has cases, and nothing but counters changes its operands.
pub fn of(nest: &mut Nest, value: Value) -> Option<Choice> {
    let Node { op, args, .. } = nest.graph[value].clone();
    let has_cases = matches!(
        op,
        Op::Compare(Compare::Equal | Compare::SignedLess | Compare::UnsignedLess)
            | Op::Math(Math::Abs | Math::UnsignedSubSat)
            | Op::Binary(Binary::SRem | Binary::URem | Binary::And, _)
    );
    let is_known = nest.affine.variance().covers(&nest.graph, value);
    if !has_cases || !is_known || nest.graph.scalar(args[0]) == Scalar::Bool || !nest.affine.varies(&nest.graph, value)
    {
        return None;
    }
    let mut needs = Vec::new();
    let operands: Vec<Poly> = args.iter().map(|&arg| signed(nest, arg, &mut needs)).collect::<Option<_>>()?;
    let cases = match (&op, &operands[..]) {
        (&Op::Compare(test), [a, b]) => of_test(nest, test, a, b, &mut needs)?,
        (Op::Math(Math::Abs), [a, ..]) => {
            let zero = nest.graph.constant_like(value, 0);
            vec![case([a.clone()], args[0]), case([below_zero(a)], nest.graph.sub(zero, args[0]))]
        }
        (Op::Math(Math::UnsignedSubSat), [a, b]) => {
            needs.extend([a.clone(), b.clone()]);
            let difference = a - b;
            let zero = nest.graph.constant_like(value, 0);
            vec![case([below_zero(&difference)], zero), case([difference], nest.graph.sub(args[0], args[1]))]
        }
        (Op::Binary(Binary::And, _), [a, b]) if nest.affine.is_invariant(&nest.graph, a) => {
            of_wrap(nest, Binary::And, &[args[1], args[0]], b, a, &mut needs)?
        }
        (&Op::Binary(op, _), [a, b]) => of_wrap(nest, op, &args, a, b, &mut needs)?,
        _ => return None,
    };
    let is_hopeless =
        |need: &Poly| !nest.guards.varies(&nest.graph, need) && nest.guards.proves_negative(&nest.graph, need);
    if needs.iter().any(is_hopeless) { None } else { Some(Choice { cases, needs }) }
}

/// A polynomial in which the decided operations have been replaced, and what has become affine has been spelled out.
pub fn refine(nest: &mut Nest, poly: &Poly, decided: &mut Substitution, needs: &mut Vec<Poly>) -> Poly {
    poly.map_atoms(|atom| {
        let value = nest.graph.substitute(atom, decided);
        if value == atom || !nest.affine.variance().covers(&nest.graph, value) {
            return value.into();
        }
        let linear = match nest.graph.scalar(value) {
            Scalar::I64 => Some(nest.affine.of(&mut nest.graph, value)),
            _ => nest.affine.exactly(&mut nest.graph, value, true),
        };
        let Some(linear) = linear else { return value.into() };
        needs.extend(linear.needs);
        linear.poly
    })
}

fn case(conditions: impl Into<Vec<Poly>>, outcome: Value) -> Case {
    Case { conditions: conditions.into(), outcome, is_usual: false }
}

/// The condition for a polynomial to be negative.
fn below_zero(poly: &Poly) -> Poly {
    &-poly - 1
}

/// Even an unsigned index is read as signed, since it is -1 just outside the border.
fn signed(nest: &mut Nest, value: Value, needs: &mut Vec<Poly>) -> Option<Poly> {
    let linear = nest.affine.exactly(&mut nest.graph, value, true)?;
    let has_pointer = linear.poly.atoms().any(|atom| nest.graph.pointers.contains(&atom));
    if has_pointer || !nest.affine.is_affine(&nest.graph, &linear.poly) {
        return None;
    }
    needs.extend(linear.needs);
    Some(linear.poly)
}

fn of_test(nest: &mut Nest, test: Compare, a: &Poly, b: &Poly, needs: &mut Vec<Poly>) -> Option<Vec<Case>> {
    let yes = nest.graph.truth(true);
    let no = nest.graph.truth(false);
    let excess = a - b;
    let is_less = below_zero(&excess);
    let is_fixed = |poly| nest.affine.is_invariant(&nest.graph, poly);
    Some(match test {
        Compare::Equal => vec![case([is_less], no), case([&excess - 1], no), case(between(&excess, 0, 0), yes)],
        Compare::SignedLess => vec![case([is_less], yes), case([excess], no)],
        // Without its sign, a negative number is greater than any other.
        _ if is_fixed(b) => {
            needs.push(b.clone());
            vec![case([a.clone(), is_less], yes), case([below_zero(a)], no), case([excess], no)]
        }
        _ if is_fixed(a) => {
            needs.push(a.clone());
            vec![case([b.clone(), excess], no), case([below_zero(b)], yes), case([is_less], yes)]
        }
        _ => return None,
    })
}

/// `index % period` or `index & (period - 1)`, where the period is about as long as the loop that moves the index.
fn of_wrap(
    nest: &mut Nest,
    op: Binary,
    operands: &[Value],
    index: &Poly,
    divisor: &Poly,
    needs: &mut Vec<Poly>,
) -> Option<Vec<Case>> {
    let is_mask = op == Binary::And;
    let period = divisor + i128::from(is_mask);
    let decimates = decimates(nest, index, &period);
    if !nest.affine.is_invariant(&nest.graph, &period) || !decimates && !spans_one_period(nest, index, &period) {
        return None;
    }
    if is_mask {
        needs.push(cyclic::need_for_power_of_two(&mut nest.graph, &period));
    }
    let fewest_periods = if op == Binary::URem { 0 } else { -1 };
    let graph = &mut nest.graph;
    let period_value = graph.with(Binary::Add, operands[1], i64::from(is_mask));
    let mut cases = Vec::new();
    for periods in fewest_periods..MOST_PERIODS {
        let within = index - &(&period * i128::from(periods));
        let conditions = [within.clone(), below_zero(&(&within - &period))];
        // A signed remainder leaves a small negative number as it is.
        let taken = if op == Binary::SRem { periods.max(0) } else { periods };
        let taken = graph.with(Binary::Mul, period_value, taken);
        cases.push(Case { is_usual: decimates && periods == 0, ..case(conditions, graph.sub(operands[0], taken)) });
    }
    let least = &(&period * i128::from(fewest_periods)) + i128::from(op == Binary::SRem);
    needs.extend([&period - 1, index - &least, below_zero(&(index - &(&period * i128::from(MOST_PERIODS))))]);
    Some(cases)
}

fn spans_one_period(nest: &Nest, index: &Poly, period: &Poly) -> bool {
    let moving = nest.guards.counters.iter().filter(|&&(counter, _)| index.has(counter)).collect_vec();
    let is_period = |last: &Poly| {
        let surplus = (period - last).as_constant();
        surplus.is_some_and(|surplus| surplus.abs() <= MOST_PERIODS.into())
    };
    steps(nest, index).all(|step| step == Some(1)) && moving.iter().any(|(_, last)| is_period(last))
}

/// Whether an index is like `2 * i + t`, a window that moves by a few elements. Its loop's count is then a fraction of
/// the period, and seldom spelled in terms of it.
fn decimates(nest: &Nest, index: &Poly, period: &Poly) -> bool {
    let steps = steps(nest, index).collect_vec();
    let is_offset_by_period = period.atoms().any(|atom| index.has(atom));
    matches!(steps[..], [Some(2..=LONGEST_STEP), Some(1)]) && period.degree() > 0 && !is_offset_by_period
}

/// How far each loop that moves an index moves it, outer before inner.
fn steps(nest: &Nest, index: &Poly) -> impl Iterator<Item = Option<i128>> {
    let moving = nest.guards.counters.iter().filter(|&&(counter, _)| index.has(counter));
    moving.map(|&(counter, _)| index.coefficient(counter).as_constant().map(i128::abs))
}
