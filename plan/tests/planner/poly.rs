//! Polynomials, against their values at points.

use lanejam_plan::analysis::poly::Poly;
use lanejam_plan::analysis::range;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::types::Scalar;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::dice::for_all;
use crate::sketch::Sketch;

/// Polynomials in the first three values of a graph.
pub fn polys(most_degree: usize, coefficients: impl Strategy<Value = i128>) -> impl Strategy<Value = Poly> {
    let term = (vec(0..3u32, 0..=most_degree), coefficients).prop_map(|(mut atoms, coefficient)| {
        atoms.sort_unstable();
        (atoms.into_iter().map(Value).collect(), coefficient)
    });
    vec(term, 0..5).prop_map(Poly::from_iter)
}

/// `point` has a number for each value of the graph.
pub fn at(poly: &Poly, point: &[i128]) -> i128 {
    poly.terms()
        .map(|(atoms, factor)| atoms.iter().fold(factor, |product, atom| product * point[atom.0 as usize]))
        .sum()
}

fn small() -> impl Strategy<Value = Poly> {
    polys(3, -9..=9i128)
}

#[test]
fn arithmetic_agrees_with_the_values() {
    for_all(2000, (small(), small(), vec(-50..50i128, 3)), |(p, q, point)| {
        let (x, y) = (at(&p, &point), at(&q, &point));
        let results = [&p + &q, &p - &q, &p * &q, -&p, &p + 7, &p - 7, &p * 7];
        prop_assert_eq!(results.map(|result| at(&result, &point)), [x + y, x - y, x * y, -x, x + 7, x - 7, x * 7]);
        prop_assert_eq!(at(&p.substitute(Value(1), &q), &point), at(&p, &[point[0], y, point[2]]));
        Ok(())
    });
}

#[test]
fn equal_polynomials_have_one_spelling() {
    for_all(2000, (small(), small(), small()), |(p, q, r)| {
        prop_assert_eq!(&p * &(&q + &r), &(&r * &p) + &(&q * &p));
        prop_assert!((&(&(&p + &q) - &q) - &p).is_zero());
        Ok(())
    });
}

#[test]
fn a_coefficient_is_the_change_for_one_step() {
    for_all(2000, (small(), small(), vec(-50..50i128, 3)), |(slope, rest, point)| {
        let [slope, rest] = [slope, rest].map(|poly| poly.filter(|atoms| !atoms.contains(&Value(0))));
        let line = &(&slope * &Value(0).into()) + &rest;
        let change = at(&line, &[point[0] + 1, point[1], point[2]]) - at(&line, &point);
        prop_assert_eq!(at(&line.coefficient(Value(0)), &point), change);
        Ok(())
    });
}

#[test]
fn division_is_exact_for_the_divisors_of_the_content() {
    for_all(2000, (small(), 1..7i128, 1..13i128), |(p, factor, divisor)| {
        let p = &p * factor;
        let quotient = p.divide_exactly(divisor);
        prop_assert_eq!(quotient.is_some(), p.content() % divisor == 0);
        prop_assert!(quotient.is_none_or(|quotient| &quotient * divisor == p));
        Ok(())
    });
}

#[test]
fn materialized_code_computes_the_value_modulo_64_bits() {
    for_all(2000, (polys(2, any::<i32>().prop_map(i128::from)), any::<(i8, i32, i32)>()), |(p, (a, b, c))| {
        let (mut s, point) = (Sketch::new(0), [a.into(), b.into(), c.into()]);
        for (scalar, number) in [Scalar::I8, Scalar::I32, Scalar::I64].into_iter().zip(point) {
            s.input(scalar, number as u64);
        }
        let (value, mut machine) = (p.materialize(&mut s), s.machine.clone());
        prop_assert_eq!(machine.value_of(&s, value), Some(at(&p, &point) as u64));
        Ok(())
    });
}

#[test]
fn a_range_holds_every_value() {
    for_all(1000, (small(), vec((-4..3i128, 0..4i128), 3)), |(p, sides)| {
        let sides: Vec<_> = sides.into_iter().map(|(low, length)| low..=low + length).collect();
        let (low, high) = range::of_poly(&p, |atom| sides[atom.0 as usize].clone().into_inner());
        for (a, b, c) in itertools::iproduct!(sides[0].clone(), sides[1].clone(), sides[2].clone()) {
            prop_assert!((low..=high).contains(&at(&p, &[a, b, c])));
        }
        Ok(())
    });
}
