//! Bounds what an access may touch in the whole nest, and any other polynomial with clamps or under tests.
//!
//! `a[i > 0 ? i - 1 : 0][j]` and `if (i > 0) s += a[i - 1][j];` never reach row -1. An extent that held that row would
//! overlap whatever was allocated just before `a`. So each [case](super::cases) of such an access is bounded by itself,
//! under its own conditions.
//!
//! In `for (i = first; i < end; i++) s += a[i == n - 1 ? i : i + 1][j];` nothing relates `end` to `n`. The case
//! `i > n - 1` would reach row `end`, so it counts only if a test at run time finds that the loop gets that far.

use itertools::Itertools;

use super::cases;
use crate::analysis::guards::Extent;
use crate::analysis::inequalities::is_contradictory;
use crate::analysis::poly::Poly;
use crate::analysis::range;
use crate::ir::form::Origin;
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::{Binary, Cast, Op};
use crate::ir::types::Scalar;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Family};

/// Three clamped coordinates have 27.
const MOST_CASES: usize = 32;
/// An index with more values than this is no index of a table, so its range says little about its array.
const LARGEST_WRAPPING_TABLE: i128 = 1 << 14;
/// Offsets below this can be compared in 64 bits.
const LARGEST_OFFSET: i128 = 1 << 62;

/// A polynomial that counts only where `when` holds, in those iterations in which none of the `conditions` is negative.
#[derive(Clone)]
struct Part {
    poly: Poly,
    when: Value,
    conditions: Vec<Poly>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extreme {
    Least,
    Greatest,
}

/// For an access of the source's tree.
pub fn of(nest: &mut Nest, access: &Access) -> Option<Extent> {
    let when = when_made(nest, access.origin, access.when);
    of_any_tree(nest, &Access { when, ..access.clone() })
}

/// A rewrite may have moved an access from under the guards of its loops, so this goes by its own condition alone.
pub fn of_any_tree(nest: &mut Nest, access: &Access) -> Option<Extent> {
    if access.family == Family::Ring {
        return nest.ring.as_ref().map(|ring| ring.cells.clone());
    }
    let mut least_of = |address: &Poly| {
        let lowered = at_the_ends_of_positions(nest, address);
        let whole = Part::whole(&lowered, access.when);
        least(nest, &whole).or_else(|| {
            let poly = at_the_ends_of_periods(nest, &lowered)?;
            least(nest, &Part { poly, ..whole })
        })
    };
    let start = least_of(&access.address)?;
    let negated_last = least_of(&-&access.address)?;
    Some(Extent { start, end: &-&negated_last + i128::from(access.scalar.bytes()) })
}

/// Assumes that a polynomial is not negative in any iteration that reaches `origin` and in which `when` holds.
pub fn assume_at(nest: &mut Nest, need: &Poly, origin: Origin, when: Value) -> Option<()> {
    let part = Part::whole(need, when_made(nest, origin, when));
    assume_part(nest, &part)
}

/// Assumes that a polynomial is not negative in any iteration.
pub fn assume(nest: &mut Nest, need: &Poly) -> Option<()> {
    let always = nest.graph.truth(true);
    assume_part(nest, &Part::whole(need, always))
}

impl Part {
    fn whole(poly: &Poly, when: Value) -> Self {
        Self { poly: poly.clone(), when, conditions: vec![] }
    }
}

/// A statement's own condition, with the guards of the loops that are around it in the source.
fn when_made(nest: &mut Nest, origin: Origin, when: Value) -> Value {
    let is_reached = nest.reached.get(&origin).copied();
    nest.graph.all(is_reached.into_iter().chain([when]))
}

fn assume_part(nest: &mut Nest, part: &Part) -> Option<()> {
    if nest.guards.always_holds(&nest.graph, &part.poly) {
        return Some(());
    }
    // The constant may be as large as the type allows.
    let least = least(nest, &Part { poly: part.poly.without_constant(), ..part.clone() })?;
    nest.guards.assume(&nest.graph, &(&least + part.poly.constant_term())).ok()
}

fn least(nest: &mut Nest, whole: &Part) -> Option<Poly> {
    let overall = nest.guards.least(&nest.graph, &whole.poly);
    let guards = nest.guards.clone();
    let by_cases = least_by_cases(nest, whole, overall.clone());
    if by_cases.is_none() {
        nest.guards = guards;
    }
    by_cases.or(overall)
}

fn least_by_cases(nest: &mut Nest, whole: &Part, overall: Option<Poly>) -> Option<Poly> {
    let poly = at_the_ends_of_windows(nest, &whole.poly)?;
    let parts = parts(nest, &Part { poly, ..whole.clone() })?;
    let least = least_of_parts(nest, &parts)?;
    // A condition such as `j < limit` may allow more than the loops do.
    extreme(nest, Extreme::Greatest, overall.into_iter().chain([least]).collect())
}

fn least_of_parts(nest: &mut Nest, parts: &[Part]) -> Option<Poly> {
    let mut certain = Vec::new();
    let mut doubtful = Vec::new();
    for part in parts {
        let bound = least_under(nest, &part.poly, &part.conditions)?;
        match when_beyond_border(nest, part) {
            Some(occurs) => doubtful.push((bound, occurs)),
            None => certain.push(bound),
        }
    }
    if certain.is_empty() {
        certain.extend(doubtful.drain(..).map(|(bound, _)| bound));
    }
    let mut least = extreme(nest, Extreme::Least, certain)?;
    for (bound, occurs) in doubtful {
        let lower = extreme(nest, Extreme::Least, vec![least.clone(), bound])?;
        if lower != least {
            let base = base(nest, &least);
            let with_part = computed(nest, &(&lower - &base))?;
            let without_part = computed(nest, &(&least - &base))?;
            least = &base + &Poly::from(nest.graph.select(occurs, with_part, without_part));
        }
    }
    Some(least)
}

/// A test that holds if the part occurs at all. `None` unless it lies beyond a border: some condition grows as the
/// polynomial falls, and so does nothing to bound it.
fn when_beyond_border(nest: &mut Nest, part: &Part) -> Option<Value> {
    let mut tests = Vec::new();
    for condition in &part.conditions {
        let mut counters = nest.guards.counters.iter().map(|&(counter, _)| counter);
        let is_downhill = counters.any(|counter| {
            condition.coefficient(counter).leading_sign() * part.poly.coefficient(counter).leading_sign() < 0
        });
        let mut trial = nest.guards.clone();
        let Some(greatest) = trial.greatest(&nest.graph, condition).filter(|_| is_downhill) else { continue };
        let (low, high) = range::of_poly(&greatest, |atom| range::of_value(&nest.graph, atom));
        let is_exact = trial.assumptions() == nest.guards.assumptions() && high.max(-low) < LARGEST_OFFSET;
        if is_exact && !trial.proves(&nest.graph, &greatest) {
            let greatest = greatest.materialize(&mut nest.graph);
            let never_holds = nest.graph.less_than(greatest, 0);
            tests.push(nest.graph.not(never_holds));
        }
    }
    (!tests.is_empty()).then(|| nest.graph.all(tests))
}

/// A lower bound without the whole parts of fixed-point positions, such as `i * step >> 16`.
fn at_the_ends_of_positions(nest: &mut Nest, poly: &Poly) -> Poly {
    let mut lowered = poly.clone();
    for atom in poly.atoms().unique() {
        let Some(factor) = poly.coefficient(atom).as_constant() else { continue };
        let guards = nest.guards.clone();
        match whole_part(nest, atom, if factor > 0 { Extreme::Least } else { Extreme::Greatest }) {
            Some(bound) => lowered = lowered.substitute(atom, &bound.into()),
            None => nest.guards = guards,
        }
    }
    lowered
}

/// This assumes that the position does not wrap.
fn whole_part(nest: &mut Nest, atom: Value, which: Extreme) -> Option<Value> {
    let (position, shift) = nest.graph.as_with(atom, Binary::LShr)?;
    let (_, most) = range::of_value(&nest.graph, atom);
    let is_known = nest.affine.variance().covers(&nest.graph, position);
    if !is_known || most < LARGEST_WRAPPING_TABLE || !nest.affine.varies(&nest.graph, position) {
        return None;
    }
    let Nest { graph, affine, guards, probe, .. } = nest;
    let position = affine.exactly(graph, position, false).filter(|position| affine.is_affine(graph, &position.poly))?;
    if probe.as_ref().is_some_and(|probe| probe.has_no_limit(&position.poly)) {
        return None;
    }
    guards.assume_all(graph, &position.needs).ok()?;
    let end = match which {
        Extreme::Least => guards.least(graph, &position.poly)?,
        Extreme::Greatest => guards.greatest(graph, &position.poly)?,
    };
    let end = computed(nest, &end)?;
    Some(nest.graph.with(Binary::AShr, end, shift))
}

/// A lower bound without wrapped indexes, such as `i & mask` and `i % n`, whatever `i` is. `None` if there are none.
fn at_the_ends_of_periods(nest: &mut Nest, poly: &Poly) -> Option<Poly> {
    let mut lowered = poly.clone();
    let mut guards = nest.guards.clone();
    for atom in poly.atoms().unique() {
        let Some(last) = last_of_period(nest, atom) else { continue };
        let stride = lowered.coefficient(atom);
        let sign = stride.leading_sign();
        guards.assume_all(&nest.graph, [&last, &(&stride * sign)]).ok()?;
        lowered = lowered.substitute(atom, &if sign > 0 { Poly::default() } else { last });
    }
    guards.least(&nest.graph, &lowered)?;
    nest.guards = guards;
    (lowered != *poly).then_some(lowered)
}

/// The greatest value of a wrapped index, provided that this is not negative. The least is zero.
fn last_of_period(nest: &Nest, index: Value) -> Option<Poly> {
    let graph = &nest.graph;
    let is_fixed = |value: Value| !nest.guards.varies(graph, &value.into());
    match (&graph[index].op, &graph[index].args[..]) {
        _ if is_fixed(index) => None,
        (Op::Cast(Cast::SExt | Cast::ZExt, _), &[narrow]) if graph.scalar(narrow) != Scalar::Bool => {
            last_of_period(nest, narrow)
        }
        (Op::Binary(Binary::And, _), &[mask, _] | &[_, mask]) if is_fixed(mask) => Some(mask.into()),
        (Op::Binary(Binary::URem, _), &[_, period]) if is_fixed(period) => Some(&Poly::from(period) - 1),
        _ => None,
    }
    // A constant mask such as `0x7fffffff` says nothing about the array. Small ones give the index a range.
    .filter(|last| last.atoms().any(|atom| graph.signed_of(atom).is_none()))
}

/// A lower bound without the counters of the loops whose counts are clamped. The clamps take their place.
fn at_the_ends_of_windows(nest: &mut Nest, poly: &Poly) -> Option<Poly> {
    let mut lowered = poly.clone();
    for (counter, last) in nest.guards.counters.clone().into_iter().rev() {
        let stride = lowered.coefficient(counter);
        let Some((_, leading)) = stride.terms().max_by_key(|(atoms, _)| atoms.len()) else { continue };
        if last.atoms().any(|atom| !nest.guards.is_counter(atom) && nest.guards.varies(&nest.graph, &atom.into())) {
            nest.guards.assume(&nest.graph, &(&stride * leading.signum())).ok()?;
            lowered = lowered.substitute(counter, &if leading > 0 { Poly::default() } else { last });
        }
    }
    Some(lowered)
}

/// Splits a part until no choice is left in its polynomial or its condition.
fn parts(nest: &mut Nest, whole: &Part) -> Option<Vec<Part>> {
    let mut pending = vec![whole.clone()];
    let mut parts = Vec::new();
    while let Some(part) = pending.pop() {
        let values = nest.graph.cone(part.poly.atoms().chain([part.when]));
        nest.graph.budget.spend(values.len() as u64).ok()?;
        match values.into_iter().find_map(|value| Some((value, cases::of(nest, value)?))) {
            Some((value, choice)) => pending.extend(split(nest, &part, value, choice)?),
            None => parts.push(part),
        }
        if parts.len() > MOST_CASES {
            return None;
        }
    }
    Some(parts)
}

fn split(nest: &mut Nest, part: &Part, value: Value, choice: cases::Choice) -> Option<Vec<Part>> {
    assume_under(nest, &choice.needs, &part.conditions)?;
    let mut parts = Vec::new();
    for mut case in choice.cases {
        case.conditions.retain(|condition| !nest.guards.always_holds(&nest.graph, condition));
        let conditions = [&part.conditions[..], &case.conditions].concat();
        let mut decided = Substitution::from_iter([(value, case.outcome)]);
        let when = nest.graph.substitute(part.when, &mut decided);
        if nest.graph.is_false(when) || never_hold(nest, &conditions) {
            continue;
        }
        let mut needs = Vec::new();
        let poly = cases::refine(nest, &part.poly, &mut decided, &mut needs);
        assume_under(nest, &needs, &conditions)?;
        parts.push(Part { poly, when, conditions });
    }
    Some(parts)
}

fn never_hold(nest: &Nest, conditions: &[Poly]) -> bool {
    let mut system = conditions.to_vec();
    for (counter, last) in &nest.guards.counters {
        if conditions.iter().any(|condition| condition.has(*counter)) {
            system.extend([Poly::from(*counter), last - &Poly::from(*counter)]);
        }
    }
    is_contradictory(&nest.graph.budget, &system)
}

fn assume_under(nest: &mut Nest, needs: &[Poly], conditions: &[Poly]) -> Option<()> {
    let always = nest.graph.truth(true);
    for need in needs.iter().unique() {
        assume_part(nest, &Part { poly: need.clone(), when: always, conditions: conditions.to_vec() })?;
    }
    Some(())
}

/// A lower bound over the iterations in which no condition is negative. Taking a positive multiple of a condition from
/// the polynomial can only lower it there, and the right multiple takes a counter out of it.
fn least_under(nest: &mut Nest, poly: &Poly, conditions: &[Poly]) -> Option<Poly> {
    let mut lowered = poly.clone();
    for condition in conditions.iter().sorted_by_key(|condition| condition.constant_term()) {
        let mut counters = nest.guards.counters.iter().map(|&(counter, _)| counter);
        let multiple = counters.find_map(|counter| {
            let step = condition.coefficient(counter).as_constant().filter(|&step| step != 0)?;
            let multiple = lowered.coefficient(counter).divide_exactly(step)?;
            let (_, leading) = multiple.terms().max_by_key(|(atoms, _)| atoms.len())?;
            (leading > 0).then_some(multiple)
        });
        if let Some(multiple) = multiple {
            nest.guards.assume(&nest.graph, &multiple).ok()?;
            lowered = &lowered - &(&multiple * condition);
        }
    }
    nest.guards.least(&nest.graph, &lowered)
}

/// The least or greatest of some invariants, or of addresses in one array. It is found at run time if need be.
pub fn extreme(nest: &mut Nest, which: Extreme, polys: Vec<Poly>) -> Option<Poly> {
    let base = polys.iter().map(|poly| base(nest, poly)).dedup().exactly_one().ok()?;
    let beats =
        |a: &Poly, b: &Poly| nest.guards.proves(&nest.graph, &if which == Extreme::Least { b - a } else { a - b });
    let mut rivals: Vec<Poly> = Vec::new();
    for offset in polys.iter().map(|poly| poly - &base) {
        if !rivals.iter().any(|rival| beats(rival, &offset)) {
            rivals.retain(|rival| !beats(&offset, rival));
            rivals.push(offset);
        }
    }
    if let [only] = &rivals[..] {
        return Some(&base + only);
    }
    let values: Vec<Value> = rivals.iter().map(|rival| computed(nest, rival)).collect::<Option<_>>()?;
    let graph = &mut nest.graph;
    let found =
        values.into_iter().reduce(|a, b| if which == Extreme::Least { graph.min(a, b) } else { graph.max(a, b) })?;
    Some(&base + &Poly::from(found))
}

/// The terms of an address that have a pointer.
fn base(nest: &Nest, address: &Poly) -> Poly {
    address.filter(|atoms| atoms.iter().any(|atom| nest.graph.pointers.contains(atom)))
}

/// An offset as a value, with guards that it does not wrap.
fn computed(nest: &mut Nest, offset: &Poly) -> Option<Value> {
    // An atom is a value already.
    if !offset.atoms().any(|atom| *offset == atom.into()) {
        nest.guards.assume_all(&nest.graph, &[offset + LARGEST_OFFSET, &-offset + LARGEST_OFFSET]).ok()?;
    }
    Some(offset.materialize(&mut nest.graph))
}
