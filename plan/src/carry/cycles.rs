//! Splits the carried values into cycles and finds a method for each, looking at no other.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::body::Body;
use super::clamped::{self, ClampedSum};
use super::update::{self, Update};
use crate::analysis::affine::Affine;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::types::Scalar;
use crate::lower::bits::BitMoves;
use crate::lower::scan::Combine;
use crate::refusal::Refusal;

/// How one carried value is found in every lane.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    Scan {
        update: Update,
        /// The fresh value, the operand or the identity, whichever each lane contributes.
        operands: Value,
        doubt: Option<Value>,
    },
    /// The new bit, if the old one is clear and if it is set.
    Bit([Value; 2], BitMoves),
    Clamp(ClampedSum),
}

#[derive(Clone, Debug)]
pub enum Solution {
    Exact(Method),
    /// A method for each member, whose inputs may depend on the members: applied to a guess, then checked.
    Guess(Vec<Method>),
    /// The lanes take turns.
    Serial,
}

/// Carried values that all depend on one another.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub members: Vec<Carried>,
    pub solution: Solution,
}

impl Method {
    pub fn inputs(&self) -> Vec<Value> {
        match self {
            Self::Scan { update, operands, doubt } => update.inputs().chain([*operands]).chain(*doubt).collect(),
            Self::Bit(outcomes, _) => outcomes.to_vec(),
            Self::Clamp(ClampedSum { steps, .. }) => {
                [steps.add].into_iter().chain(steps.low).chain(steps.high).collect()
            }
        }
    }

    pub fn kind(&self, graph: &Graph) -> &'static str {
        match self {
            Self::Scan { update, .. } => match (update.op, graph.is_false(update.replaced)) {
                (None, _) if graph.is_true(update.replaced) => "previous element",
                (None, _) => "conditional scalar",
                (Some(Combine::ADD), true) => "prefix sum",
                (Some(Combine::ADD), false) => "segmented sum",
                (Some(Combine::Extreme(_)), _) => "running extreme",
                (Some(_), _) => "bitwise scan",
            },
            Self::Bit(..) => "one-bit state",
            Self::Clamp(_) => "clamped sum",
        }
    }
}

impl Cycle {
    pub fn update(&self) -> Option<Update> {
        if let Solution::Exact(Method::Scan { update, .. }) = self.solution { Some(update) } else { None }
    }
}

impl Body {
    /// The leaves that values are computed from, looking through loads to their addresses and predicates.
    pub fn sources(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut sources = self.graph.leaves(roots);
        let mut followed = 0;
        while let Some(&leaf) = sources.get(followed) {
            if let Some(load) = self.lp.accesses().find(|access| !access.is_store && access.value == leaf) {
                let more = self.graph.leaves([load.address, load.when]);
                sources.extend(more.into_iter().filter(|leaf| !sources.contains(leaf)).collect_vec());
            }
            followed += 1;
        }
        sources
    }

    pub fn cycles(&mut self, affine: &mut Affine) -> Result<Vec<Cycle>, Refusal> {
        let states = self.states(affine);
        let mut needs: FxHashMap<Value, Vec<Value>> = states.iter().map(|c| (c.phi, self.sources([c.next]))).collect();
        for (via, from) in states.iter().cartesian_product(&states) {
            if needs[&from.phi].contains(&via.phi) {
                let all = needs[&from.phi].iter().chain(&needs[&via.phi]).copied().unique().collect();
                needs.insert(from.phi, all);
            }
        }
        let mut cycles: Vec<Cycle> = Vec::new();
        for state in &states {
            if cycles.iter().any(|cycle| cycle.members.iter().any(|member| member.phi == state.phi)) {
                continue;
            }
            let is_mutual =
                |other: &&Carried| needs[&state.phi].contains(&other.phi) && needs[&other.phi].contains(&state.phi);
            let members =
                states.iter().filter(|other| other.phi == state.phi || is_mutual(other)).copied().collect_vec();
            let has_member = |leaves: Vec<Value>| members.iter().any(|member| leaves.contains(&member.phi));
            for load in self.lp.accesses().filter(|load| !load.is_store && needs[&state.phi].contains(&load.value)) {
                if has_member(self.sources([load.address])) {
                    return Err(Refusal::PointerChase(load.origin));
                }
                if has_member(self.sources([load.when])) {
                    return Err(Refusal::Serial(state.origin));
                }
            }
            cycles.push(Cycle { solution: self.solve(&members), members });
        }
        Ok(cycles)
    }

    fn solve(&mut self, members: &[Carried]) -> Solution {
        if let [only] = *members
            // A bit is solved for both of its values, which is speculation if arithmetic depends on it.
            && !(self.graph.scalar(only.phi) == Scalar::Bool && self.graph.has_raiser_of(only.next, only.phi))
            && let Some(method) = self.exact_method(only)
        {
            return Solution::Exact(method);
        }
        let mut reach = Reach::from(members.iter().map(|member| member.phi));
        let mut guess = |&member: &Carried| {
            let exact =
                self.exact_method(member).filter(|method| !matches!(method, Method::Scan { doubt: Some(_), .. }));
            let clamp = |body: &mut Self| clamped::read(&mut body.graph, member.phi, member.next).map(Method::Clamp);
            let method = exact.or_else(|| clamp(self)).or_else(|| self.scan(member, true))?;
            // A value that changes in every iteration, by an amount that depends on the guess, never settles.
            if let Method::Scan { update, .. } = method {
                let changes = self.graph.or(update.replaced, update.applied);
                let mut is_guessed =
                    |value: Option<Value>| value.is_some_and(|value| reach.includes(&self.graph, value));
                if (is_guessed(update.fresh) || is_guessed(update.operand))
                    && self.logic.set(&self.graph, changes).is_everything()
                {
                    return None;
                }
            }
            Some(method)
        };
        members.iter().map(&mut guess).collect::<Option<_>>().map_or(Solution::Serial, Solution::Guess)
    }

    fn exact_method(&mut self, member: Carried) -> Option<Method> {
        let Carried { phi, next, .. } = member;
        if self.graph.scalar(phi) != Scalar::Bool {
            let method = self.scan(member, false)?;
            if let Method::Scan { update: Update { caveats: Some(caveats), .. }, .. } = method {
                let odd = caveats.applies(&mut self.graph, member.init, false);
                self.required.push(self.graph.not(odd));
            }
            return Some(method);
        }
        let [if_clear, if_set] = [false, true].map(|state| {
            let state = self.graph.truth(state);
            let outcome = self.graph.replace(next, phi, state);
            self.logic.tidy(&mut self.graph, outcome)
        });
        let differs = self.graph.xor(if_clear, if_set);
        let toggles = !self.logic.implies(&self.graph, if_clear, if_set);
        let overwrites = !self.logic.set(&self.graph, differs).is_everything();
        Some(Method::Bit([if_clear, if_set], BitMoves { toggles, overwrites }))
    }

    fn scan(&mut self, member: Carried, guessing: bool) -> Option<Method> {
        let graph = &mut self.graph;
        let mut update = update::read(graph, member.phi, member.next, guessing)?;
        update.replaced = self.logic.tidy(graph, update.replaced);
        let either = graph.or(update.replaced, update.applied);
        if update.op.is_some() && self.logic.set(graph, either).is_everything() {
            update.applied = graph.truth(true);
        }
        update.applied = self.logic.tidy(graph, update.applied);
        let operands = match (update.fresh, update.neutral_operand(graph)) {
            (Some(fresh), Some(operand)) => graph.select(update.replaced, fresh, operand),
            (fresh, operand) => fresh.or(operand).unwrap_or(member.init),
        };
        Some(Method::Scan { update, operands, doubt: update.doubt(graph).filter(|_| !guessing) })
    }
}
