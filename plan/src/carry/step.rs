//! One step of the vector loop: exits first, then every cycle, and only then anything that lasts.

use itertools::Itertools;

use super::Solved;
use super::body::Role;
use super::cycles::{Method, Solution};
use super::finals::Wanted;
use super::guess::Guess;
use super::solve;
use super::staging::Staged;
use super::streams::{Motion, Stream};
use super::trackers::Tracker;
use crate::analysis::poly::Poly;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Compare};
use crate::ir::program::{Label, Statement, Variable};
use crate::ir::types::low_bits;
use crate::lower::loads::PAGE;
use crate::lower::pack::Reading;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};
use crate::refusal::Refusal;

pub struct Step<'a, 'b> {
    pub solved: &'a Solved,
    pub b: &'b mut Builder,
    pub lanes: Lanes<'a>,
    pub trackers: &'b [Tracker],
    /// How far each cursor has moved in the episode.
    pub advanced: &'b [Variable],
    /// For each checked exit, how much of its room is left.
    pub rooms: &'b [Option<Variable>],
    /// Leaving this block hands the step to scalar code.
    pub steps: Label,
    pub credit: Variable,
    pub sanitized: bool,
    /// A condition, and how often it has changed from one iteration to the next.
    pub flips: Option<(Value, Variable)>,
    /// The first exit not yet passed by all lanes. Loads made meanwhile run ahead of the source.
    pub open_exit: Option<usize>,
    /// Changes to variables, made once the step is certain to complete.
    pub updates: Vec<(Variable, Value)>,
}

impl Step<'_, '_> {
    /// A trial changes no memory, and only counts flips.
    pub fn emit(mut self, staged: &[Staged], position: Value, is_trial: bool) -> Result<(), Refusal> {
        let solved = self.solved;
        for (exit, room) in solved.exits.checked.iter().zip(self.rooms) {
            self.open_exit = Some(exit.place);
            if solved.may_stop_early() {
                self.b.begin_speculation();
            }
            self.pass_exit(exit.when, *room)?;
            if solved.may_stop_early() {
                self.b.end_speculation(self.steps);
            }
        }
        self.open_exit = None;
        for (at, (cycle, wanted)) in solved.cycles.iter().zip(&solved.wanted).enumerate() {
            match (wanted, &cycle.solution) {
                (Wanted::EveryLane, _) => self.know([cycle.members[0].phi])?,
                (Wanted::Carry, _) => self.solve(at)?,
                (Wanted::Latest { defined, .. }, _) => self.know([*defined])?,
                (Wanted::Follower, _) => {}
                (_, Solution::Exact(method)) => {
                    self.prepare(method)?;
                    if let Wanted::Best(best) = wanted {
                        self.know(best.followers.iter().filter(|f| !f.is_recomputed).map(|follower| follower.value))?;
                    }
                }
                _ => unreachable!("only an exact cycle has a cheaper final value"),
            }
        }
        // These move their cursors, even if nothing uses what they load.
        self.know(solved.streams.iter().filter(|stream| stream.expands().is_some()).map(|stream| stream.access.value))?;
        solved.body.doubts.iter().try_for_each(|&doubt| self.leave_if_any(doubt))?;
        let direct = solved
            .streams
            .iter()
            .filter(|s| s.access.is_store && s.role == Role::Live && !s.is_delayed() && !is_trial)
            .collect_vec();
        self.know(direct.iter().flat_map(|store| [store.access.value, store.access.when]))?;
        self.know(self.flips.map(|flips| flips.0))?;
        self.know(staged.iter().flat_map(Staged::inputs).chain(solved.body.lp.calls().map(|call| call.when)))?;

        let (b, lanes) = (self.b, &mut self.lanes);
        for (tracker, (cycle, wanted)) in self.trackers.iter().zip(solved.cycles.iter().zip(&solved.wanted)) {
            tracker.advance(b, lanes, cycle, wanted, position);
        }
        if let Some((condition, flips)) = self.flips {
            let bits = lanes.bits(b, condition);
            let shifted = b.with(Binary::LShr, bits, 1);
            let changes = b.xor(bits, shifted);
            let changes = b.with(Binary::And, changes, low_bits(lanes.width - 1) as i64);
            let count = b.count_ones(changes);
            b.increase(flips, count);
        }
        if !is_trial {
            solved.fetch_ahead(b, lanes, self.advanced);
        }
        for store in direct {
            let pieces = lanes.pieces(b, store.access.value);
            lanes.store(b, &store.site, &pieces);
        }
        staged.iter().for_each(|staged| staged.stage(b, lanes, position));
        for call in solved.body.lp.calls().filter(|_| !is_trial) {
            let (wanted, args) = (lanes.any(b, call.when), call.args.iter().map(|&arg| lanes.scalar(b, arg)).collect());
            b.when(wanted, RARELY, |b| b.push(Statement::Call { result: None, args, origin: call.origin }));
        }
        self.updates.into_iter().for_each(|(variable, value)| b.set(variable, value));
        Ok(())
    }

    /// Leaves the step if any lane exits, or if more do than there is room for.
    fn pass_exit(&mut self, when: Value, room: Option<Variable>) -> Result<(), Refusal> {
        let Some(room) = room else { return self.leave_if_any(when) };
        self.know([when])?;
        let bits = self.lanes.bits(self.b, when);
        let used = self.b.count_ones(bits);
        let before = self.b.get(room);
        let after = self.b.sub(before, used);
        let is_full = self.b.less_than(after, 0);
        self.b.leave_if(is_full, self.steps);
        self.updates.push((room, after));
        Ok(())
    }

    fn leave_if_any(&mut self, condition: Value) -> Result<(), Refusal> {
        self.know([condition])?;
        let any = self.lanes.any(self.b, condition);
        self.b.leave_if(any, self.steps);
        Ok(())
    }

    /// Emits the loads and solves the cycles that these values need.
    fn know(&mut self, values: impl IntoIterator<Item = Value>) -> Result<(), Refusal> {
        let solved = self.solved;
        for leaf in solved.body.graph.leaves(values) {
            if self.lanes.is_known(leaf) {
                continue;
            }
            match solved.cycle_of(leaf) {
                Some(at) if matches!(solved.wanted[at], Wanted::EveryLane) => self.solve(at)?,
                Some(_) => {
                    // Its use set is empty, so any value will do.
                    let zero = self.b.constant(solved.body.graph[leaf].ty, 0);
                    self.lanes.bind_scalar(leaf, zero);
                }
                None => {
                    let stream =
                        solved.streams.iter().find(|stream| !stream.access.is_store && stream.access.value == leaf);
                    let loaded = self.load(stream.expect("any other leaf is a load"))?;
                    self.lanes.bind(leaf, loaded);
                }
            }
        }
        Ok(())
    }

    fn prepare(&mut self, method: &Method) -> Result<(), Refusal> {
        self.know(method.inputs())?;
        if let Method::Scan { doubt: Some(doubt), .. } = *method { self.leave_if_any(doubt) } else { Ok(()) }
    }

    fn solve(&mut self, at: usize) -> Result<(), Refusal> {
        let (cycle, graph) = (&self.solved.cycles[at], &self.solved.body.graph);
        let Tracker::Carries(variables, spares) = &self.trackers[at] else {
            unreachable!("a scanned cycle has carries")
        };
        let mut inputs = graph.leaves(cycle.members.iter().map(|member| member.next));
        inputs.retain(|&leaf| cycle.members.iter().all(|member| member.phi != leaf));
        match &cycle.solution {
            Solution::Exact(method) => self.prepare(method)?,
            _ => self.know(inputs)?,
        }
        let (b, lanes, members) = (&mut *self.b, &mut self.lanes, &cycle.members[..]);
        let carries = &variables.iter().map(|&variable| b.get(variable)).collect_vec();
        let found =
            match &cycle.solution {
                Solution::Exact(method) => vec![method.find(b, lanes, graph.scalar(members[0].phi), carries[0])],
                Solution::Guess(methods) => Guess { members, methods, carries, retry_cost: self.solved.retry_cost }
                    .solve(b, lanes, spares, self.steps, self.credit),
                Solution::Serial => solve::in_turn(b, lanes, members, carries),
            };
        for ((member, found), &variable) in members.iter().zip(found).zip(variables) {
            self.updates.push((variable, found.carry));
            if matches!(self.solved.wanted[at], Wanted::EveryLane) {
                lanes.bind(member.phi, found.before);
                if graph.leaves([member.next]).contains(&member.phi) && member.next != member.phi {
                    lanes.bind(member.next, found.after);
                }
            }
        }
        Ok(())
    }

    fn load(&mut self, stream: &Stream) -> Result<Wide, Refusal> {
        let (solved, site) = (self.solved, &stream.site);
        let is_ahead = self.open_exit.is_some();
        let cannot_read_ahead = Err(Refusal::ReadAhead(site.origin));
        if let Some(bitmap) = solved.bitmaps.iter().find(|bitmap| bitmap.bit == stream.access.value) {
            return if is_ahead { cannot_read_ahead } else { Ok(Wide::Bits(bitmap.load(self.b, &mut self.lanes))) };
        }
        if let Motion::AtCursor { cursor, reading } = stream.motion {
            if is_ahead || self.sanitized && site.scalar.bytes() < 4 {
                return cannot_read_ahead;
            }
            return self.expand(stream, cursor, reading);
        }
        self.know(site.address.atoms().chain([site.when]))?;
        let (b, lanes) = (&mut *self.b, &mut self.lanes);
        if solved.body.speculated.contains(&site.origin) {
            let mut start = lanes.fork();
            start.set_counter(solved.body.lp.counter, Poly::default());
            let (first, place) =
                (start.place(b, &site.address, site.scalar).lane(b, 0), lanes.place(b, &site.address, site.scalar));
            let (page_end, beyond) = (b.with(Binary::Or, first, PAGE - 1), place.lane(b, lanes.width));
            let last = b.with(Binary::Add, beyond, -1);
            let leaves_page = b.compare(Compare::UnsignedLess, page_end, last);
            b.leave_if(leaves_page, self.steps);
            return Ok(lanes.load_within_page(b, &place));
        }
        if !is_ahead {
            return Ok(lanes.load(b, site, self.sanitized));
        }
        // The first lane's load must be one that the source is certain to make.
        let is_certain =
            lanes.source.is_true(site.when) && Some(solved.body.exits_above(site.origin)) <= self.open_exit;
        if !is_certain || self.sanitized || !lanes.irregular_atoms(&site.address).is_empty() {
            return cannot_read_ahead;
        }
        let place = lanes.place(b, &site.address, site.scalar);
        if place.direction().is_none() {
            return if place.stride.is_zero() { Ok(lanes.load(b, site, true)) } else { cannot_read_ahead };
        }
        let lowest = place.lowest(b, Span { first: 0, lanes: lanes.width });
        let crosses = b.crosses_page(lowest, lanes.width * site.scalar.bytes());
        b.leave_if(crosses, self.steps);
        Ok(lanes.load_within_page(b, &place))
    }

    fn expand(&mut self, stream: &Stream, at: usize, reading: Reading) -> Result<Wide, Refusal> {
        let (cursor, site) = (self.solved.cursors[at], &stream.site);
        self.know([cursor.advances])?;
        let (b, lanes) = (&mut *self.b, &mut self.lanes);
        let mut advanced = b.get(self.advanced[at]);

        let pieces = Span::cut(lanes.width, b.unpack_lanes(site.scalar, reading)).map(|span| {
            let mut here = lanes.fork();
            [cursor.before, cursor.after].into_iter().for_each(|counter| here.set_counter(counter, advanced.into()));
            let (address, advances) =
                (here.place(b, &stream.bounded, site.scalar).lane(b, 0), lanes.mask(b, cursor.advances, span));
            let more = b.count_ones(advances.bits);
            advanced = b.add(advanced, more);
            b.unpack(site.scalar, address, advances, reading, site.origin)
        });
        let pieces = pieces.collect_vec();
        self.updates.push((self.advanced[at], advanced));
        Ok(pieces.into())
    }
}
