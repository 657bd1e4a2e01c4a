//! One episode: sets up the variables, runs the vector loop, and hands the carried values back.

use super::body::Role;
use super::skeleton::{FLIPS_BEHIND, Skeleton};
use super::staging::Staged;
use super::step::Step;
use super::streams::Stream;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::vectors::Span;
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;
use itertools::Itertools;

impl<'a> Skeleton<'a> {
    /// Runs up to `length` iterations and returns how many it ran. Unless it is a trial, it hands back the state.
    pub(super) fn episode(
        &mut self,
        start: &mut Lanes<'a>,
        length: Value,
        expected: f64,
        flips: Option<(Value, Variable)>,
        is_trial: bool,
    ) -> Result<Value, Refusal> {
        let (b, solved, width) = (&mut self.b, self.solved, self.width);
        let (body, counter) = (&solved.body, solved.body.lp.counter);
        let mut lanes = start.widened(counter, width);
        lanes.moves_by_tables = solved.moves_by_tables();
        let delayed =
            solved.streams.iter().filter(|stream| stream.is_delayed() && stream.role == Role::Live && !is_trial);
        let staged = delayed
            .map(|stream| Staged::new(b, stream, &solved.cursors, &lanes, counter, self.strip.unwrap_or(0)))
            .collect_vec();
        let advanced = solved.cursors.iter().map(|_| b.zeroed(Scalar::I64)).collect_vec();
        let expanded =
            solved.streams.iter().filter_map(Stream::expands).map(|at| (solved.cursors[at].advances, advanced[at]));
        let counts = staged.iter().filter_map(Staged::tally).chain(expanded).collect_vec();
        let trackers = solved
            .cycles
            .iter()
            .zip(&solved.wanted)
            .map(|(cycle, wanted)| solved.track(b, &mut lanes, cycle, wanted, &counts))
            .collect_vec();
        let ramps = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].map(|scalar| {
            let numbers = b.lane_numbers(scalar, Span { first: 0, lanes: b.target.lanes(scalar).min(width) });
            (scalar, b.variable(numbers))
        });
        let rooms = solved.exits.checked.iter().map(|exit| exit.room.map(|room| start.scalar(b, room))).collect_vec();
        let rooms = rooms.into_iter().map(|room| room.map(|room| b.variable(room))).collect_vec();
        let run = b.zeroed(Scalar::I64);

        let steps = b.open(true);
        let (position, mut lanes) = (b.get(run), lanes.fork());
        lanes.set_counter(counter, position.into());
        let mut updates = Vec::new();
        for (scalar, variable) in ramps {
            let ramp = b.get(variable);
            lanes.ramps.insert(scalar, ramp);
            updates.push((variable, b.with(Binary::Add, ramp, width)));
        }
        let (credit, sanitized) = (self.credit, self.sanitized);
        Step {
            solved,
            b,
            lanes,
            trackers: &trackers,
            advanced: &advanced,
            rooms: &rooms,
            steps,
            credit,
            sanitized,
            flips,
            open_exit: None,
            updates,
        }
        .emit(&staged, position, is_trial)?;
        let next = b.with(Binary::Add, position, width);
        b.set(run, next);
        if let Some((wager, (_, flips))) = solved.wager.zip(flips).filter(|_| is_trial) {
            let is_behind = wager.is_lost(b, flips, next, FLIPS_BEHIND);
            b.leave_if(is_behind, steps);
        }
        let (is_end, may_miss) = (b.identical(next, length), b.is_left(steps));
        b.leave_if(is_end, steps);
        b.close(steps, expected / f64::from(width));

        // LLVM gives each later use of the position a counter of its own in the loop.
        let run = if may_miss { b.get(run) } else { length };
        if is_trial {
            return Ok(run);
        }
        let mut end = start.fork();
        end.set_counter(counter, run.into());
        for (at, tracker) in trackers.iter().enumerate() {
            solved.merge(b, start, at, tracker, width).into_iter().for_each(|(phi, value)| end.bind_scalar(phi, value));
        }
        staged.iter().for_each(|staged| staged.flush(b, start, expected));
        for sunk in &body.sunk {
            let [address, value, written] = [sunk.address, sunk.value, sunk.written].map(|value| end.scalar(b, value));
            b.when(written, 1.0, |b| b.store(address, value, Some(sunk.origin)));
        }
        for (&state, at) in body.state.iter().zip(0..) {
            let state = end.scalar(b, state);
            b.set(Variable(at), state);
        }
        b.increase(self.done, run);
        b.increase(self.credit, run);
        Ok(run)
    }
}
