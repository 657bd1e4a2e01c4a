//! Splits the carried values into cycles and finds a method for each, looking at no other.
//!
//! In `if (c[i]) last = x[i]; sum += last;` there are two cycles. Once `last` is solved it is an ordinary vector, and
//! `sum` is a prefix sum of that.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::clamped::{self, ClampedSum};
use super::finals::Wanted;
use super::linear::{self, Recurrence};
use super::update::{self, Update};
use crate::analysis::affine::Affine;
use crate::carry::body::Body;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::types::Scalar;
use crate::lower::bits::BitMoves;
use crate::refusal::Refusal;

/// Carried values that all depend on one another.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub members: Vec<Carried>,
    pub solution: Solution,
    pub wanted: Wanted,
}

#[derive(Clone, Debug)]
pub enum Solution {
    /// The cycle has one member.
    Exact(Method),
    /// A method for each member, whose inputs may depend on the members: applied to a guess, then checked.
    Guess(Vec<Method>),
    /// The lanes take turns.
    Serial,
}

/// How one carried value is found in every lane.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    Scan {
        update: Update,
        /// The fresh value, the operand or the identity, whichever each lane contributes.
        operands: Value,
        /// The lanes in which the update may not describe the source.
        doubt: Option<Value>,
    },
    /// The new bit, if the old one is clear and if it is set.
    Bit([Value; 2], BitMoves),
    Clamp(ClampedSum),
    Linear(Recurrence),
}

/// When a cycle that keeps or replaces its value replaces it, and by what.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub when: Value,
    pub value: Value,
}

impl Method {
    pub fn inputs(&self) -> Vec<Value> {
        match self {
            Self::Scan { update, operands, doubt } => update.inputs().chain([*operands]).chain(*doubt).collect(),
            Self::Bit(outcomes, _) => outcomes.to_vec(),
            Self::Linear(Recurrence { map, .. }) => vec![map.factor, map.addend],
            Self::Clamp(ClampedSum { steps, .. }) => {
                [steps.add].into_iter().chain(steps.low).chain(steps.high).collect()
            }
        }
    }
}

impl Cycle {
    pub fn first(&self) -> Carried {
        self.members[0]
    }

    pub fn has(&self, phi: Value) -> bool {
        self.members.iter().any(|member| member.phi == phi)
    }

    /// Whether each step works out its value in every lane.
    pub fn is_scanned(&self) -> bool {
        matches!(self.wanted, Wanted::EveryLane | Wanted::Carry)
    }

    pub fn update(&self) -> Option<Update> {
        if let Solution::Exact(Method::Scan { update, .. }) = self.solution { Some(update) } else { None }
    }

    /// Whether every iteration replaces the value, as in `previous = x[i]`.
    pub fn only_shifts(&self, graph: &Graph) -> bool {
        self.update().is_some_and(|update| graph.is_true(update.replaced))
    }

    pub fn recurrence(&self) -> Option<Recurrence> {
        if let Solution::Exact(Method::Linear(recurrence)) = self.solution { Some(recurrence) } else { None }
    }

    pub fn definition(&self, graph: &mut Graph) -> Option<Definition> {
        match self.solution {
            Solution::Exact(Method::Scan { update, .. }) if update.op.is_none() => {
                Some(Definition { when: update.replaced, value: update.fresh? })
            }
            Solution::Exact(Method::Bit([if_clear, if_set], _)) if graph.is_true(if_set) => {
                Some(Definition { when: if_clear, value: if_set })
            }
            Solution::Exact(Method::Bit([if_clear, if_set], _)) if graph.is_false(if_clear) => {
                Some(Definition { when: graph.not(if_set), value: if_clear })
            }
            _ => None,
        }
    }
}

pub fn find(body: &mut Body, affine: &mut Affine) -> Result<Vec<Cycle>, Refusal> {
    let states = body.states(affine);
    let sources = transitive_sources(body, &states);
    let reads = |user: &Carried, used: &Carried| sources[&user.phi].contains(&used.phi);
    let mut cycles: Vec<Cycle> = Vec::new();
    for state in &states {
        if cycles.iter().any(|cycle| cycle.has(state.phi)) {
            continue;
        }
        let is_member = |other: &&Carried| other.phi == state.phi || reads(state, other) && reads(other, state);
        let members = states.iter().filter(is_member).copied().collect_vec();
        refuse_effects_within(body, &members, &sources[&state.phi])?;
        cycles.push(Cycle { solution: solve(body, &members), members, wanted: Wanted::EveryLane });
    }
    Ok(cycles)
}

/// For each state, the leaves that it depends on over any number of iterations.
fn transitive_sources(body: &Body, states: &[Carried]) -> FxHashMap<Value, Vec<Value>> {
    let mut sources: FxHashMap<_, _> = states.iter().map(|state| (state.phi, body.sources([state.next]))).collect();
    for (via, user) in states.iter().cartesian_product(states) {
        if sources[&user.phi].contains(&via.phi) {
            let all = sources[&user.phi].iter().chain(&sources[&via.phi]).copied().unique().collect();
            sources.insert(user.phi, all);
        }
    }
    sources
}

/// A step makes a cycle's loads and calls before it solves the cycle, so they cannot depend on it.
fn refuse_effects_within(body: &Body, members: &[Carried], sources: &[Value]) -> Result<(), Refusal> {
    let reads_member = |value: Value| {
        let leaves = body.sources([value]);
        members.iter().any(|member| leaves.contains(&member.phi))
    };
    for load in body.loads().filter(|load| sources.contains(&load.value)) {
        if reads_member(load.address) {
            return Err(Refusal::PointerChase(load.origin));
        }
        if reads_member(load.when) {
            return Err(Refusal::Serial(members[0].origin));
        }
    }
    match sources.iter().filter_map(|&leaf| body.call_of(leaf)).find(|call| call.operands().any(reads_member)) {
        Some(call) => Err(Refusal::ScalarCall(call.origin)),
        None => Ok(()),
    }
}

fn solve(body: &mut Body, members: &[Carried]) -> Solution {
    if let [only] = *members
        // A bit is solved for both of its values, which is speculation if arithmetic depends on it.
        && !(body.graph.scalar(only.phi) == Scalar::Bool && body.graph.has_raiser_of(only.next, only.phi))
        && let Some(method) = exact_method(body, only).or_else(|| linear_method(body, only))
    {
        return Solution::Exact(method);
    }
    let mut guessed = Reach::from(members.iter().map(|member| member.phi));
    let methods: Option<_> = members.iter().map(|&member| guessing_method(body, member, &mut guessed)).collect();
    methods.map_or(Solution::Serial, Solution::Guess)
}

fn guessing_method(body: &mut Body, member: Carried, guessed: &mut Reach) -> Option<Method> {
    let method = exact_method(body, member)
        .filter(|method| !matches!(method, Method::Scan { doubt: Some(_), .. }))
        .or_else(|| clamped::read(&mut body.graph, member.phi, member.next).map(Method::Clamp))
        .or_else(|| guessing_scan(body, member))?;
    // A value that changes in every iteration, by an amount that depends on the guess, never settles.
    if let Method::Scan { update, .. } = method {
        let changes = body.graph.or(update.replaced, update.applied);
        let mut amounts = update.fresh.into_iter().chain(update.operand);
        if amounts.any(|amount| guessed.includes(&body.graph, amount))
            && body.logic.set(&body.graph, changes).is_everything()
        {
            return None;
        }
    }
    Some(method)
}

fn guessing_scan(body: &mut Body, member: Carried) -> Option<Method> {
    let update = update::guess(&mut body.graph, member.phi, member.next)?;
    let update = tidied(body, update);
    Some(Method::Scan { update, operands: scan_operands(&mut body.graph, update, member), doubt: None })
}

fn exact_method(body: &mut Body, member: Carried) -> Option<Method> {
    if body.graph.scalar(member.phi) == Scalar::Bool {
        return Some(bit_method(body, member));
    }
    let update = update::read(&mut body.graph, member.phi, member.next)?;
    let update = tidied(body, update);
    let operands = scan_operands(&mut body.graph, update, member);
    let doubt = update.doubt(&mut body.graph);
    if let Some(caveats) = update.caveats {
        let starts_odd = caveats.applies_to_state(&mut body.graph, member.init);
        body.assumptions.passing.push(body.graph.not(starts_odd));
    }
    Some(Method::Scan { update, operands, doubt })
}

fn linear_method(body: &mut Body, member: Carried) -> Option<Method> {
    let recurrence = linear::read(&mut body.graph, member.phi, member.next)?;
    let graph = &mut body.graph;
    if graph.signed_of(recurrence.kept) != Some(-1) {
        body.assumptions.lasting.push(recurrence.keeps_low_bits(graph));
        // A seed may have more bits than the values that follow it.
        let excess = graph.and_not(member.init, recurrence.kept);
        body.assumptions.passing.push(graph.equals(excess, 0));
    }
    Some(Method::Linear(recurrence))
}

fn bit_method(body: &mut Body, member: Carried) -> Method {
    let Body { graph, logic, .. } = body;
    let [if_clear, if_set] = [false, true].map(|state| {
        let state = graph.truth(state);
        let outcome = graph.replace(member.next, member.phi, state);
        logic.tidy(graph, outcome)
    });
    let differs = graph.xor(if_clear, if_set);
    let toggles = !logic.implies(graph, if_clear, if_set);
    let overwrites = !logic.set(graph, differs).is_everything();
    Method::Bit([if_clear, if_set], BitMoves { toggles, overwrites })
}

/// The same update with its simplest conditions.
fn tidied(body: &mut Body, mut update: Update) -> Update {
    let Body { graph, logic, .. } = body;
    update.replaced = logic.tidy(graph, update.replaced);
    let either = graph.or(update.replaced, update.applied);
    if update.op.is_some() && logic.set(graph, either).is_everything() {
        update.applied = graph.truth(true);
    }
    update.applied = logic.tidy(graph, update.applied);
    update
}

fn scan_operands(graph: &mut Graph, update: Update, member: Carried) -> Value {
    match (update.fresh, update.neutral_operand(graph)) {
        (Some(fresh), Some(operand)) => graph.select(update.replaced, fresh, operand),
        (fresh, operand) => fresh.or(operand).unwrap_or(member.init),
    }
}
