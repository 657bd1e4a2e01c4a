//! Runs the root's copies as a wavefront: each lags some iterations of the inner loop behind the one before it.
//!
//! ```text
//! copy 0   above h h m m m m m m below          h: the heads, copy by copy
//! copy 1   above h m m m m m m t below          m: the main loop, for all copies together
//! copy 2   above m m m m m m t t below          t: the tails, copy by copy
//! ```

use std::slice;

use itertools::Itertools;

use super::body::{bind_results, pass_on};
use super::loops::{at_iteration, outputs};
use super::{Emitter, Iterations, State};
use crate::analysis::poly::Poly;
use crate::cost::nest as cost;
use crate::environment::empty_loops::OptionalLoop;
use crate::ir::builder::Builder;
use crate::ir::op::Math;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::loops::{Loop, Statement};

impl<'a> Emitter<'a> {
    /// One step of the root, whose only inner loop is `lp`.
    pub(super) fn skewed_body(&mut self, lp: &'a Loop, lag: u32, copies: &mut [Lanes<'a>]) {
        let (early, late) = self.legal.tree().early_and_late_carried(self.nest);
        let segments = self.legal.tree().root.body.split(Statement::is_loop);
        let (above, below) = segments.collect_tuple().expect("a skewed root has one inner loop");
        let leads = (0..copies.len() as i128).rev().map(|behind| Poly::from(behind * i128::from(lag))).collect_vec();
        let counts = copies.iter_mut().map(|lanes| lanes.translate(&mut self.b, &lp.trips)).collect_vec();
        let shared = &counts[0] - &leads[0];

        let mut states = Vec::new();
        for (copy, lead) in leads.iter().enumerate() {
            pass_on(&mut self.b, copies, copy, &early);
            let lanes = &mut copies[copy];
            self.segment(above, slice::from_mut(lanes), &[]);
            let state = self.initial_state(lp, lanes);
            self.run_alone(lp, lanes, &state, Poly::default(), lead.clone());
            states.push(state);
        }
        // The few copies of a remainder stay scalar.
        match self.legal.diagonal().filter(|_| copies.len() == self.legal.copies() as usize) {
            Some(diagonal) => self.run_diagonals(lp, diagonal, copies, &states, &leads, &shared),
            None => self.run_together(lp, copies, &states, &leads, &shared),
        }
        for (copy, state) in states.iter().enumerate() {
            self.run_alone(lp, &copies[copy], state, &shared + &leads[copy], counts[copy].clone());
            bind_results(&mut self.b, lp, &mut copies[copy], state);
            pass_on(&mut self.b, copies, copy, &late);
            self.segment(below, &mut copies[copy..=copy], &[]);
        }
    }

    fn run_alone(&mut self, lp: &'a Loop, lanes: &Lanes<'a>, state: &State, from: Poly, to: Poly) {
        if from != to {
            let iterations = Iterations { is_tail: true, ..Iterations::new(from, to) };
            let always = self.b.truth(true);
            let runs = self.condition_to_run(lp, always, &iterations);
            let block = self.b.next_label();
            self.b.optional_loops.push(OptionalLoop { block, runs });
            self.iterate(lp, &mut [lanes.fork()], slice::from_ref(state), iterations);
            self.b.optional_loops.pop();
        }
    }

    /// So many iterations of every copy, each from its lead on.
    fn run_together(&mut self, lp: &'a Loop, copies: &[Lanes<'a>], states: &[State], leads: &[Poly], count: &Poly) {
        self.main_loop_of_wavefront(lp, count, |emitter, time| {
            let mut inside = Vec::new();
            for (lanes, state, lead) in itertools::izip!(copies, states, leads) {
                let values = state.iter().map(|held| held.get(&mut emitter.b)).collect_vec();
                inside.push(at_iteration(lp, lanes, &(lead + time), &values));
            }
            emitter.innermost_body(lp, &mut inside, None);

            let b = &mut emitter.b;
            for (lanes, state) in inside.iter_mut().zip(states) {
                for (held, value) in state.iter().zip(outputs(b, lp, lanes)) {
                    let value = kept_scalar(b, value);
                    held.set(b, &value);
                }
            }
        });
    }

    /// A loop of so many steps. Each is given its number.
    pub(super) fn main_loop_of_wavefront(&mut self, lp: &Loop, count: &Poly, step: impl FnOnce(&mut Self, &Poly)) {
        let b = &mut self.b;
        let end = b.sum(count);
        let zero = b.int(0);
        let next = b.variable(zero);
        let always = b.truth(true);
        let runs = self.condition_to_run(lp, always, &Iterations::up_to(count.clone()));
        let b = &mut self.b;
        let label = b.open(true);
        b.optional_loops.push(OptionalLoop { block: label, runs });
        let time = b.get(next);
        let goes_on = b.less(time, end);
        b.leave_unless(goes_on, label);
        step(self, &time.into());

        let b = &mut self.b;
        let one = b.int(1);
        let after = b.add(time, one);
        b.set(next, after);
        b.optional_loops.pop();
        b.close(label, cost::steps(self.legal.tree(), lp, 1.0));
    }
}

/// LLVM would put the copies' floats into one vector. It then loads neighbours at once that were just stored one by one,
/// and the CPU has to wait for those stores to finish.
fn kept_scalar(b: &mut Builder, value: Wide) -> Wide {
    match value {
        Wide::Uniform(scalar) if b.scalar(scalar).is_float() => Wide::Uniform(b.math(Math::Fence, &[scalar])),
        _ => value,
    }
}
