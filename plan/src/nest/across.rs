//! Runs one inner loop of a jammed nest in lanes, a copy in each, while the code around it stays scalar.

use super::generate::{Generator, State, Stretch};
use super::tree::Counted;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::widen::{Lanes, Wide};
use itertools::Itertools;

impl<'a> Generator<'a> {
    pub(super) fn across(&mut self, lp: &'a Counted, copies: &mut [Lanes<'a>], states: &[State], stretch: Stretch) {
        let (b, graph) = (&mut self.b, &self.facts.graph);
        let mut lanes = copies[0].widened(self.shape.root.counter, copies.len() as u32);
        let join = |b: &mut Builder, scalars: Vec<Value>| -> Wide {
            let pieces =
                scalars.chunks(b.target.lanes(b.scalar(scalars[0])) as usize).map(|piece| b.build(piece)).collect_vec();
            if b.scalar(scalars[0]) != Scalar::Bool {
                return pieces.into();
            }
            let whole = b.concat(&pieces);
            Wide::Bits(b.mask_bits(whole))
        };
        for leaf in graph.leaves(lp.uses()).into_iter().filter(|&leaf| copies[0].binding(leaf).is_some()).collect_vec()
        {
            let scalars = copies.iter_mut().map(|copy| copy.scalar(b, leaf)).collect_vec();
            if !scalars.iter().all_equal() {
                lanes.bind(leaf, join(b, scalars));
            }
        }
        let joined = (0..states[0].len()).map(|at| {
            let scalars = states.iter().map(|state| state[at].pieces(b)[0]).collect();
            let wide = join(b, scalars);
            Held::new(b, &wide)
        });
        let joined = joined.collect_vec();
        self.stretch(lp, std::slice::from_mut(&mut lanes), std::slice::from_ref(&joined), stretch);
        let leaves = lp.carried.iter().map(|carried| carried.phi).chain(lp.results.iter().map(|result| result.0));
        for (at, leaf) in leaves.enumerate() {
            lanes.bind(leaf, joined[at].get(&mut self.b));
            for (state, lane) in states.iter().zip(0..) {
                let scalar = lanes.lane(&mut self.b, leaf, lane);
                state[at].set(&mut self.b, &Wide::Uniform(scalar));
            }
        }
    }
}
