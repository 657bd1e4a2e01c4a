//! Runs the main loop of a [wavefront](super::skew) with a copy in each lane.
//!
//! ```text
//! copy 0    . . p s        s: the cells that this step stores
//! copy 1    . p s          p: those of the step before it, which the next copy loads now
//! copy 2    p s
//! ```
//!
//! Where a store [feeds](crate::nest::legal::diagonal) a load, its vector moves up by one lane instead.

use itertools::Itertools;

use super::across::{pack, pack_states};
use super::loops::{at_iteration, outputs};
use super::memory::site;
use super::{Emitter, State};
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::held::Held;
use crate::lower::loads::Site;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::legal::diagonal::{Diagonal, Feed};
use crate::nest::loops::{Access, Loop, Statement};

/// What a store has stored in the latest steps, the oldest first.
struct History {
    feed: Feed,
    stored: Vec<Held>,
}

impl<'a> Emitter<'a> {
    /// So many iterations of every copy, each from its lead on.
    pub(super) fn run_diagonals(
        &mut self,
        lp: &'a Loop,
        diagonal: &Diagonal,
        copies: &mut [Lanes<'a>],
        states: &[State],
        leads: &[Poly],
        count: &Poly,
    ) {
        let mut outside = self.pack_inputs(lp, copies);
        let packed = pack_states(&mut self.b, states);
        let histories = diagonal.feeds.iter().map(|&feed| self.first_history(lp, feed, copies, leads)).collect_vec();

        // Lane `i` runs iteration `counter - lag * i`.
        let behind = &Poly::from(self.legal.tree().root.counter) * i128::from(diagonal.lag);
        let iteration = &Poly::from(lp.counter) - &behind;
        let first_counter = &leads[0] + &outside.translate(&mut self.b, &behind);
        self.main_loop_of_wavefront(lp, count, |emitter, time| {
            let values = packed.iter().map(|held| held.get(&mut emitter.b)).collect_vec();
            let mut lanes = at_iteration(lp, &outside, &(&first_counter + time), &values);
            let mut first_copy = at_iteration(lp, &copies[0], &(&leads[0] + time), &[]);
            for (position, statement) in lp.body.iter().enumerate() {
                match histories.iter().find(|history| history.feed.load == position) {
                    Some(history) => history.load(&mut emitter.b, lp, &mut lanes, &mut first_copy),
                    None => emitter.diagonal_statement(statement, lp.counter, &iteration, &mut lanes),
                }
            }
            let b = &mut emitter.b;
            for history in &histories {
                history.advance(b, lp, &mut lanes);
            }
            for (held, value) in packed.iter().zip(outputs(b, lp, &mut lanes)) {
                held.set(b, &value);
            }
        });
        self.unpack_states(lp, &mut outside, &packed, states);
    }

    fn diagonal_statement(&mut self, statement: &Statement, counter: Value, iteration: &Poly, lanes: &mut Lanes) {
        let b = &mut self.b;
        match statement {
            Statement::Access(access) => {
                let site = Site { address: access.address.substitute(counter, iteration), ..site(access) };
                if access.is_store {
                    let pieces = lanes.pieces(b, access.value);
                    lanes.store(b, &site, &pieces);
                } else {
                    let contents = lanes.load(b, &site, true);
                    lanes.bind(access.value, contents);
                }
            }
            Statement::Call(call) => lanes.call(b, call, call.when),
            Statement::Check(_) | Statement::Loop(_) => unreachable!("a wavefront has no checks, and one inner loop"),
        }
    }

    /// What the first steps load has been stored before them, so it comes from memory.
    fn first_history(&mut self, lp: &Loop, feed: Feed, copies: &[Lanes<'a>], leads: &[Poly]) -> History {
        let b = &mut self.b;
        let load = access_at(lp, feed.load);
        let mut stored = Vec::new();
        for time in 0..i128::from(feed.delay) {
            let mut elements = Vec::new();
            for (copy, lead) in copies.iter().zip(leads).skip(1) {
                elements.push(load_one(b, load, &mut at_iteration(lp, copy, &(lead + time), &[])));
            }
            // The last lane feeds no other.
            elements.push(b.constant(load.scalar, 0));
            let vector = pack(b, &elements);
            stored.push(Held::new(b, &vector));
        }
        History { feed, stored }
    }
}

impl History {
    /// Only the first lane reads memory.
    fn load(&self, b: &mut Builder, lp: &Loop, lanes: &mut Lanes, first_copy: &mut Lanes) {
        let load = access_at(lp, self.feed.load);
        let oldest = self.stored[0].pieces(b);
        let first = load_one(b, load, first_copy);
        let width = b.lanes_of(oldest[0]);
        let before = [b.splat(first, width)].into_iter().chain(oldest.iter().copied());
        let pieces = before.zip(&oldest).map(|(before, &piece)| b.shift_in(before, piece)).collect_vec();
        lanes.bind(load.value, pieces);
    }

    fn advance(&self, b: &mut Builder, lp: &Loop, lanes: &mut Lanes) {
        let mut later = self.stored[1..].iter().map(|held| held.get(b)).collect_vec();
        later.push(Wide::from(lanes.pieces(b, access_at(lp, self.feed.store).value)));
        for (held, value) in self.stored.iter().zip(later) {
            held.set(b, &value);
        }
    }
}

fn access_at(lp: &Loop, position: usize) -> &Access {
    lp.body[position].as_access().expect("a feed joins two accesses")
}

fn load_one(b: &mut Builder, load: &Access, copy: &mut Lanes) -> Value {
    let contents = copy.load(b, &site(load), true);
    copy.bind(load.value, contents);
    copy.scalar(b, load.value)
}
