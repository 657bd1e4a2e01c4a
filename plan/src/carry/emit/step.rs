//! One step of the vector loop: exits first, then every cycle, and only then anything that lasts.
//!
//! Until its last test a step has changed nothing, so it can miss: scalar code then runs its iterations from the start.
//! Loads and calls are made, and cycles solved, when a value first needs them.

use itertools::Itertools;

use super::episode::Episode;
use super::guess::Guess;
use super::loads::Loader;
use super::staging::Staged;
use super::trackers::Tracker;
use super::{bit_stores, loads, prefetch, solve};
use crate::carry::body::{BitStore, Role};
use crate::carry::legal::accesses::VectorAccess;
use crate::carry::legal::arms::CostlyArm;
use crate::carry::legal::cycles::{Method, Solution};
use crate::carry::legal::finals::Wanted;
use crate::carry::legal::{Analysis, order};
use crate::cost::carry::COSTLY_ARM_FREQUENCY;
use crate::ir::builder::Builder;
use crate::ir::form::Call;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Label, Variable};
use crate::lower::held::Held;
use crate::lower::records::WideStore;
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;

/// `position` is the step's first iteration within the episode. A miss leaves `steps`.
pub fn emit(b: &mut Builder, episode: &Episode, position: Value, steps: Label) -> Result<(), Refusal> {
    let analysis = episode.job.analysis;
    let mut lanes = episode.lanes.fork();
    lanes.set_counter(analysis.body.lp.counter, position.into());
    let mut updates = Vec::new();
    for (scalar, variable) in episode.ramps {
        let ramp = b.get(variable);
        lanes.ramps.insert(scalar, ramp);
        updates.push((variable, b.with(Binary::Add, ramp, lanes.width)));
    }

    episode.caller.start_step(b, steps);
    let mut step = Step { analysis, episode, b, lanes, steps, open_exit: None, updates };
    step.test_exits()?;
    let (early_doubts, late_doubts) = analysis.doubts_around_cycles();
    step.test_doubts(early_doubts)?;
    step.solve_cycles()?;
    step.test_doubts(late_doubts)?;
    step.prepare_effects()?;
    step.commit(position);
    Ok(())
}

struct Step<'a, 'b> {
    analysis: &'a Analysis,
    episode: &'b Episode<'a>,
    b: &'b mut Builder,
    lanes: Lanes<'a>,
    steps: Label,
    /// The first exit not yet passed by all lanes. Loads made meanwhile run ahead of the source.
    open_exit: Option<usize>,
    /// Changes to variables, made once the step is certain to complete.
    updates: Vec<(Variable, Value)>,
}

impl<'a> Step<'a, '_> {
    fn test_exits(&mut self) -> Result<(), Refusal> {
        for (check, &room) in self.analysis.exits.checked.iter().zip(&self.episode.rooms) {
            self.open_exit = Some(check.position);
            // The lanes beyond an exit must raise no floating-point flag. Even a panic can be caught.
            self.b.begin_speculation();
            match room {
                Some(room) => self.use_room(check.when, room)?,
                None => self.miss_if_any(check.when)?,
            }
            self.b.end_speculation(self.steps);
        }
        self.open_exit = None;
        Ok(())
    }

    fn use_room(&mut self, advances: Value, room: Variable) -> Result<(), Refusal> {
        self.know([advances])?;
        let bits = self.lanes.bits(self.b, advances);
        let used = self.b.count_ones(bits);
        let before = self.b.get(room);
        let after = self.b.sub(before, used);
        let is_full = self.b.less_than(after, 0);
        self.b.leave_if(is_full, self.steps);
        self.updates.push((room, after));
        Ok(())
    }

    fn test_doubts(&mut self, doubts: &[Value]) -> Result<(), Refusal> {
        doubts.iter().try_for_each(|&doubt| self.miss_if_any(doubt))
    }

    fn miss_if_any(&mut self, condition: Value) -> Result<(), Refusal> {
        self.know([condition])?;
        let any = self.lanes.any(self.b, condition);
        self.b.leave_if(any, self.steps);
        Ok(())
    }

    fn solve_cycles(&mut self) -> Result<(), Refusal> {
        for (at, cycle) in self.analysis.cycles.iter().enumerate() {
            match (&cycle.wanted, &cycle.solution) {
                (Wanted::EveryLane, _) => self.know([cycle.first().phi])?,
                (Wanted::Carry, _) => self.solve(at)?,
                (Wanted::Latest(definition), _) => self.know([definition.when])?,
                (Wanted::Follower, _) => {}
                (Wanted::Best(best), Solution::Exact(method)) => {
                    self.prepare(method)?;
                    self.know(best.kept_followers().map(|follower| follower.value))?;
                }
                (_, Solution::Exact(method)) => self.prepare(method)?,
                _ => unreachable!("only an exact cycle has a cheaper final value"),
            }
        }
        Ok(())
    }

    fn direct_stores(&self) -> impl Iterator<Item = &'a VectorAccess> + use<'a> {
        let stores = self.analysis.accesses.iter().filter(|access| access.is_store());
        stores.filter(|store| store.role == Role::Live && !store.is_delayed())
    }

    /// Makes the loads and calls that are still missing.
    fn prepare_effects(&mut self) -> Result<(), Refusal> {
        let body = &self.analysis.body;
        // These move their cursors, even if nothing uses what they load.
        let expanded = self.analysis.accesses.iter().filter(|access| access.expands().is_some());
        self.know(expanded.map(|load| load.source.value))?;
        for arm in &self.analysis.costly_arms {
            self.skip_unless_taken(arm)?;
        }
        self.know(self.direct_stores().flat_map(|store| [store.source.value, store.source.when]))?;
        self.know(self.episode.staged.iter().flat_map(Staged::inputs))?;
        self.know(body.bit_stores.iter().flat_map(BitStore::inputs))?;
        for call in body.lp.calls() {
            if !call.result.is_some_and(|result| self.lanes.is_known(result)) {
                self.call(call)?;
            }
        }
        Ok(())
    }

    /// Operations are placed where they are first needed, so those of the arm alone end up in the block.
    fn skip_unless_taken(&mut self, arm: &CostlyArm) -> Result<(), Refusal> {
        self.know([arm.choice])?;
        let Self { b, lanes, .. } = self;
        let is_taken = if arm.outcome {
            lanes.any(b, arm.condition)
        } else {
            let is_never_taken = lanes.all(b, arm.condition);
            b.not(is_never_taken)
        };
        let with_arm = lanes.pieces(b, arm.choice);
        let without_arm = lanes.pieces(b, arm.other_arm);
        let chosen = Held::new(b, &without_arm.into());
        b.when(is_taken, COSTLY_ARM_FREQUENCY, |b| chosen.set(b, &with_arm.into()));
        *lanes = lanes.fork();
        lanes.bind(arm.choice, chosen.get(b));
        Ok(())
    }

    fn commit(mut self, position: Value) {
        for (tracker, cycle) in self.episode.trackers.iter().zip(&self.analysis.cycles) {
            tracker.advance(self.b, &mut self.lanes, cycle, position);
        }
        prefetch::ahead(self.b, self.analysis, &self.lanes, &self.episode.advanced);
        let mut stores = self.direct_stores().collect_vec();
        if order::reverses_stores(self.analysis) {
            stores.reverse();
        }
        let widen = |store: &VectorAccess| WideStore {
            site: store.site.clone(),
            pieces: self.lanes.pieces(self.b, store.source.value),
        };
        let stores = stores.into_iter().map(widen).collect_vec();
        self.lanes.store_all(self.b, &stores);
        for store in &self.analysis.body.bit_stores {
            bit_stores::store(self.b, &mut self.lanes, store);
        }
        for staged in &self.episode.staged {
            staged.stage(self.b, &mut self.lanes, position);
        }
        for (variable, value) in self.updates {
            self.b.set(variable, value);
        }
    }

    /// Makes the loads and solves the cycles that these values need.
    fn know(&mut self, values: impl IntoIterator<Item = Value>) -> Result<(), Refusal> {
        let analysis = self.analysis;
        for leaf in analysis.body.graph.leaves(values) {
            if self.lanes.is_known(leaf) {
                continue;
            }
            match analysis.cycle_of(leaf) {
                Some(at) if matches!(analysis.cycles[at].wanted, Wanted::EveryLane) => self.solve(at)?,
                Some(_) => {
                    // Its use set is empty, so any value will do.
                    let zero = self.b.constant(analysis.body.graph[leaf].ty, 0);
                    self.lanes.bind_scalar(leaf, zero);
                }
                None => match analysis.body.call_of(leaf) {
                    Some(call) => self.call(call)?,
                    None => self.load(analysis.load_of(leaf).expect("any other leaf is a load"))?,
                },
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &Call) -> Result<(), Refusal> {
        // A lane beyond an exit must not make it.
        if self.open_exit.is_some() {
            return Err(Refusal::ScalarCall(call.origin));
        }
        self.know(call.operands())?;
        self.episode.caller.call(self.b, &mut self.lanes, call, self.steps);
        Ok(())
    }

    fn load(&mut self, load: &VectorAccess) -> Result<(), Refusal> {
        self.know(loads::inputs(self.analysis, load))?;
        if self.open_exit.is_none()
            && let Some(record) = loads::whole_record(self.analysis, load)
        {
            let fields = self.lanes.load_records(self.b, &record[0].site, record.len() as u32);
            for (load, field) in record.iter().zip(fields) {
                self.lanes.bind(load.source.value, field);
            }
            return Ok(());
        }
        let mut loader = Loader {
            analysis: self.analysis,
            b: self.b,
            lanes: &mut self.lanes,
            steps: self.steps,
            open_exit: self.open_exit,
            advanced: &self.episode.advanced,
            updates: &mut self.updates,
        };
        let loaded = loader.load(load)?;
        self.lanes.bind(load.source.value, loaded);
        Ok(())
    }

    fn prepare(&mut self, method: &Method) -> Result<(), Refusal> {
        self.know(method.inputs())?;
        if let Method::Scan { doubt: Some(doubt), .. } = *method {
            self.miss_if_any(doubt)?;
        }
        Ok(())
    }

    fn solve(&mut self, at: usize) -> Result<(), Refusal> {
        let cycle = &self.analysis.cycles[at];
        let graph = &self.analysis.body.graph;
        let members = &cycle.members[..];
        let Tracker::Carries { carries: variables, spares } = &self.episode.trackers[at] else {
            unreachable!("a scanned cycle has carries")
        };
        if let Solution::Exact(method) = &cycle.solution {
            self.prepare(method)?;
        } else {
            let leaves = graph.leaves(members.iter().map(|member| member.next));
            self.know(leaves.into_iter().filter(|&leaf| !cycle.has(leaf)))?;
        }

        let carries = &variables.iter().map(|&variable| self.b.get(variable)).collect_vec();
        let found = match &cycle.solution {
            Solution::Exact(method) => {
                vec![solve::by_method(self.b, &mut self.lanes, method, members[0].phi, carries[0])]
            }
            Solution::Guess(methods) => {
                let retry_cost = self.episode.job.tuning.retry_cost;
                let guess =
                    Guess { members, methods, carries, steps: self.steps, credit: self.episode.credit, retry_cost };
                guess.solve(self.b, &mut self.lanes, spares)
            }
            Solution::Serial => solve::in_turn(self.b, &mut self.lanes, members, carries),
        };
        for ((member, found), &variable) in members.iter().zip(found).zip(variables) {
            self.updates.push((variable, found.carry));
            if matches!(cycle.wanted, Wanted::EveryLane) {
                self.lanes.bind(member.phi, found.before);
                if member.next != member.phi && graph.leaves([member.next]).contains(&member.phi) {
                    self.lanes.bind(member.next, found.after);
                }
            }
        }
        Ok(())
    }
}
