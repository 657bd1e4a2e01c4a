//! Runs one inner loop of a jammed nest in lanes, a copy in each, while the code around it stays scalar.
//!
//! In `for (i...) { s = 0; for (j...) s += a[i][j]; y[i] = expf(s); }` the sums gain from lanes and the calls cannot
//! have them. So the copies' values are packed into vectors before the inner loop, and taken out again after it.

use itertools::Itertools;

use super::{Emitter, Iterations, State};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::loops::Loop;

impl<'a> Emitter<'a> {
    pub(super) fn iterate_across(
        &mut self,
        lp: &'a Loop,
        copies: &mut [Lanes<'a>],
        states: &[State],
        iterations: Iterations,
    ) {
        let mut lanes = self.pack_inputs(lp, copies);
        let packed = pack_states(&mut self.b, states);
        self.iterate(lp, std::slice::from_mut(&mut lanes), std::slice::from_ref(&packed), iterations);
        self.unpack_states(lp, &mut lanes, &packed, states);
    }

    /// Gives each copy its lane of the packed state.
    pub(super) fn unpack_states(&mut self, lp: &Loop, lanes: &mut Lanes, packed: &State, states: &[State]) {
        let leaves = lp.carried.iter().map(|carried| carried.phi).chain(lp.results.iter().map(|result| result.after));
        for (number, leaf) in leaves.enumerate() {
            lanes.bind(leaf, packed[number].get(&mut self.b));
            for (state, lane) in states.iter().zip(0..) {
                let scalar = lanes.lane(&mut self.b, leaf, lane);
                state[number].set(&mut self.b, &Wide::Uniform(scalar));
            }
        }
    }

    /// Lanes that hold each copy's value of all that the loop reads from above it.
    pub(super) fn pack_inputs(&mut self, lp: &Loop, copies: &mut [Lanes<'a>]) -> Lanes<'a> {
        let mut lanes = copies[0].widened(self.legal.tree().root.counter, copies.len() as u32);
        for leaf in self.nest.graph.leaves(lp.values()) {
            if copies[0].binding(leaf).is_none() {
                continue;
            }
            let scalars = copies.iter_mut().map(|copy| copy.scalar(&mut self.b, leaf)).collect_vec();
            if !scalars.iter().all_equal() {
                lanes.bind(leaf, pack(&mut self.b, &scalars));
            }
        }
        lanes
    }
}

pub(super) fn pack_states(b: &mut Builder, states: &[State]) -> State {
    let mut packed = Vec::new();
    for number in 0..states[0].len() {
        let scalars = states.iter().map(|state| state[number].pieces(b)[0]).collect_vec();
        let wide = pack(b, &scalars);
        packed.push(Held::new(b, &wide));
    }
    packed
}

pub(super) fn pack(b: &mut Builder, scalars: &[Value]) -> Wide {
    let scalar = b.scalar(scalars[0]);
    let pieces = scalars.chunks(b.target.lanes(scalar) as usize).map(|piece| b.build(piece)).collect_vec();
    if scalar != Scalar::Bool {
        return pieces.into();
    }
    let whole = b.concat(&pieces);
    Wide::Bits(b.mask_bits(whole))
}
