//! Finds the carried values that no lane needs from another, and cheaper ways to their final values.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Solved;
use super::body::Role;
use super::cycles::{Cycle, Method, Solution};
use super::demand;
use super::streams::Motion;
use super::update::Update;
use crate::analysis::alias::{Movement, Overlap};
use crate::analysis::logic::Set;
use crate::ir::form::{Form, Origin};
use crate::ir::graph::{Reach, Value};
use crate::lower::scan::{Combine, Order};

/// What the loop wants of a cycle.
#[derive(Clone, Debug)]
pub enum Wanted {
    EveryLane,
    /// Only the final value, as the scan leaves it.
    Carry,
    /// The value of the last iteration that defines it, computed again after the loop.
    Latest {
        defined: Value,
        value: Value,
    },
    /// A count of mask bits, perhaps since the last reset.
    Tally,
    /// A result in each lane, combined at the end.
    Reduction {
        op: Combine,
        operands: Value,
    },
    Best(Best),
    /// Part of another cycle's [`Best`].
    Follower,
}

/// An extreme in each lane with the step that found it, so that ties fall as in the source.
#[derive(Clone, Debug)]
pub struct Best {
    pub order: Order,
    pub taken: Value,
    pub next: Value,
    pub followers: Vec<Follower>,
}

/// A value that is defined whenever the extreme is replaced.
#[derive(Clone, Copy, Debug)]
pub struct Follower {
    pub phi: Value,
    pub value: Value,
    pub is_recomputed: bool,
}

impl Solved {
    /// When a cycle that keeps or replaces its value replaces it, and by what.
    fn definition(&mut self, cycle: &Cycle) -> Option<(Value, Value)> {
        let graph = &mut self.body.graph;
        match cycle.solution {
            Solution::Exact(Method::Scan { update: Update { op: None, replaced, fresh, .. }, .. }) => {
                Some((replaced, fresh?))
            }
            Solution::Exact(Method::Bit([if_clear, if_set], _)) if graph.is_true(if_set) => Some((if_clear, if_set)),
            Solution::Exact(Method::Bit([if_clear, if_set], _)) if graph.is_false(if_clear) => {
                Some((graph.not(if_set), if_clear))
            }
            _ => None,
        }
    }

    /// The use sets, with the conditions of the cycles in `ignored` left out.
    fn use_sets(&mut self, ignored: &[Value]) -> FxHashMap<Value, Set> {
        let always = self.body.graph.truth(true);
        let mut roots = Vec::new();
        for stream in self.streams.iter().filter(|stream| stream.role == Role::Live) {
            let access = stream.access;
            roots.extend(stream.slots.iter().map(|slot| (slot.value, slot.when)));
            let address = if stream.cursor().is_some() { always } else { access.address };
            roots.extend([(address, access.when), (if access.is_store { access.value } else { always }, access.when)]);
        }
        let calls = self.body.lp.calls().map(|call| call.when);
        let checks = self.exits.checked.iter().map(|exit| exit.when).chain(self.body.doubts.iter().copied());
        roots.extend(checks.chain(calls).map(|condition| (condition, always)));
        for cycle in self.cycles.clone() {
            match (self.definition(&cycle), &cycle.solution) {
                (Some((_, value)), _) if ignored.contains(&cycle.members[0].phi) => roots.push((value, always)),
                (Some((defined, value)), _) => roots.push((value, defined)),
                (_, Solution::Exact(method)) => roots.extend(method.inputs().into_iter().map(|input| (input, always))),
                _ => {
                    roots.extend(cycle.members.iter().flat_map(|member| [(member.phi, always), (member.next, always)]))
                }
            }
        }
        demand::use_sets(&self.body.graph, &mut self.body.logic, &roots)
    }

    /// Whether one iteration's value can be worked out after the loop, from memory that is still as it was.
    fn is_recomputable(&mut self, form: &Form, value: Value) -> bool {
        let stores = self.streams.iter().filter(|stream| stream.access.is_store).collect_vec();
        self.body.sources([value]).into_iter().all(|leaf| {
            match self.streams.iter().find(|stream| !stream.access.is_store && stream.access.value == leaf) {
                Some(load) => {
                    self.bitmaps.iter().all(|bitmap| bitmap.bit != leaf)
                        && !self.body.speculated.contains(&load.site.origin)
                        && stores.iter().all(|store| {
                            let overlap = |movement| store.overlap(load, &form.aliases, movement);
                            overlap(Movement::LoadBelowStore) != Overlap::Possible
                                || overlap(Movement::LoadAboveStore) == Overlap::Denied && self.is_regular(load)
                        })
                }
                None => self.cycle_of(leaf).is_none(),
            }
        })
    }

    /// The loads that are made again after the episode's stores.
    pub fn reread_loads(&self) -> Vec<Origin> {
        let mut values = Vec::new();
        for wanted in &self.wanted {
            match wanted {
                Wanted::Latest { value, .. } => values.push(*value),
                Wanted::Best(best) => values.extend(best.followers.iter().filter(|f| f.is_recomputed).map(|f| f.value)),
                _ => {}
            }
        }
        let sources = self.body.sources(values);
        let loads = self.body.lp.accesses().filter(|access| !access.is_store && sources.contains(&access.value));
        loads.map(|load| load.origin).collect()
    }

    pub fn cycle_of(&self, phi: Value) -> Option<usize> {
        self.cycles.iter().position(|cycle| cycle.members.iter().any(|member| member.phi == phi))
    }

    pub fn find_wanted(&mut self, form: &Form) {
        let uses = self.use_sets(&[]);
        let is_idle = |uses: &FxHashMap<Value, Set>, cycle: &Cycle| {
            matches!(cycle.solution, Solution::Exact(_)) && uses.get(&cycle.members[0].phi).is_none_or(Set::is_empty)
        };
        let cycles = self.cycles.clone();
        self.wanted = cycles
            .iter()
            .map(|cycle| if is_idle(&uses, cycle) { self.cheapest(form, cycle) } else { Wanted::EveryLane })
            .collect();
        for (at, cycle) in cycles.iter().enumerate() {
            let Some(Update { op: Some(Combine::Extreme(order)), operand: Some(operand), replaced, applied, .. }) =
                cycle.update()
            else {
                continue;
            };
            let (phi, is_float) = (cycle.members[0].phi, self.body.graph.scalar(operand).is_float());
            let idle = cycles
                .iter()
                .filter(|other| is_idle(&uses, other))
                .filter_map(|other| Some((other.members[0].phi, self.definition(other)?)));
            let idle = idle.collect_vec();
            // Equal integers are alike, so there the followers alone say which of them wins.
            let orders = [order, Order { ties_replace: true, ..order }].into_iter().take(if is_float { 1 } else { 2 });
            for order in orders.filter(|_| self.body.graph.is_false(replaced)).collect_vec() {
                let graph = &mut self.body.graph;
                let (replaces, combined) =
                    (order.replaces(graph, phi, operand), Combine::Extreme(order).apply(graph, phi, operand));
                let (taken, next) = (graph.and(applied, replaces), graph.select(applied, combined, phi));
                let mut followers = Vec::new();
                for &(other, (defined, value)) in &idle {
                    let graph = &self.body.graph;
                    if self.body.logic.equivalent(graph, defined, taken) && !Reach::from([phi]).includes(graph, value) {
                        followers.push(Follower {
                            phi: other,
                            value,
                            is_recomputed: self.is_recomputable(form, value),
                        });
                    }
                }
                let ignored = followers.iter().map(|follower| follower.phi).collect_vec();
                if (is_float || !followers.is_empty()) && is_idle(&self.use_sets(&ignored), cycle) {
                    ignored
                        .iter()
                        .filter_map(|&phi| self.cycle_of(phi))
                        .collect_vec()
                        .into_iter()
                        .for_each(|at| self.wanted[at] = Wanted::Follower);
                    self.wanted[at] = Wanted::Best(Best { order, taken, next, followers });
                    break;
                }
            }
        }
        self.explain(&uses);
    }

    fn cheapest(&mut self, form: &Form, cycle: &Cycle) -> Wanted {
        if let Some((defined, value)) = self.definition(cycle).filter(|&(_, value)| self.is_recomputable(form, value)) {
            return Wanted::Latest { defined, value };
        }
        let Solution::Exact(Method::Scan { update: update @ Update { op: Some(op), .. }, operands, .. }) =
            cycle.solution
        else {
            return Wanted::Carry;
        };
        let (graph, mut varying) = (&self.body.graph, Reach::from(self.body.lp.definitions()));
        let is_fixed =
            [update.fresh, update.operand].into_iter().flatten().all(|value| !varying.includes(graph, value));
        match op {
            Combine::ADD if is_fixed => Wanted::Tally,
            _ if graph.is_false(update.replaced) && !graph.scalar(operands).is_float() => {
                Wanted::Reduction { op, operands }
            }
            _ => Wanted::Carry,
        }
    }

    /// Writes the notes for the remark, and the predicate sets behind them.
    fn explain(&mut self, uses: &FxHashMap<Value, Set>) {
        for (cycle, wanted) in self.cycles.clone().iter().zip(self.wanted.clone()) {
            let member = cycle.members[0];
            let (before, after) = (uses.get(&member.phi), uses.get(&member.next));
            let defined = self.definition(cycle).map(|(defined, _)| self.body.logic.set(&self.body.graph, defined));
            let (graph, logic) = (&self.body.graph, &self.body.logic);
            let is_used = before.is_some();
            // The new value alone would want the old one exactly where it is used and not defined.
            let through_new = after.zip(defined.as_ref()).map(|(after, defined)| after.without(defined));
            let is_inclusive = before.zip(through_new).is_some_and(|(before, through_new)| before.equals(&through_new));
            let is_cursor = self.streams.iter().any(|stream| {
                matches!(stream.motion, Motion::AtCursor { cursor, .. } if cycle.update().is_some_and(|u| u.applied == self.cursors[cursor].advances))
            });
            let (kind, how) = match (&cycle.solution, &wanted) {
                (Solution::Serial, _) => ("serial cycle", ", lane by lane"),
                (Solution::Guess(methods), _) if matches!(methods[..], [Method::Clamp(_)]) => ("clamped sum", ""),
                (Solution::Guess(_), _) => ("guessed state", ", checked in every lane"),
                (_, Wanted::Best(best)) if !best.followers.is_empty() => ("extreme with its position", ""),
                (_, Wanted::Best(_)) => ("final extreme", ""),
                (_, Wanted::Follower) => continue,
                (_, Wanted::Tally) if is_cursor => ("cursor", ""),
                (_, Wanted::Tally) => ("count", ""),
                (_, Wanted::Reduction { .. }) => ("reduction", ""),
                (Solution::Exact(method), _) if method.kind(graph) != "conditional scalar" => (method.kind(graph), ""),
                (_, Wanted::EveryLane) if is_inclusive => ("conditional scalar", ", propagated (inclusive)"),
                (_, Wanted::EveryLane) => ("conditional scalar", ", propagated (exclusive)"),
                _ if is_used => ("conditional scalar", ", private (no propagation needed)"),
                _ => ("conditional scalar", ", last value only (no propagation needed)"),
            };
            if self.body.sunk.iter().any(|sunk| sunk.written == member.phi) {
                continue;
            }
            self.notes.push(crate::Note { kind, how: how.to_owned(), about: Some(member.origin) });
            let show = |set: Option<&Set>| set.map_or("never".to_owned(), |set| logic.describe(set));
            let defined = defined.map_or(String::new(), |set| format!("defined: {}; ", logic.describe(&set)));
            let line = format!(
                "{{}} ({}): {defined}new value used: {}; old value used: {}",
                member.phi,
                show(after),
                show(before)
            );
            self.explanation.push((Some(member.origin), line));
        }
    }
}
