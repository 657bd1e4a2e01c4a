//! One-bit states, solved by integer arithmetic on lane masks.

use super::scan::Scanned;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::types::low_bits;

/// What the iterations can do to the bit; the fewer, the cheaper.
#[derive(Clone, Copy, Debug)]
pub struct BitMoves {
    pub toggles: bool,
    pub overwrites: bool,
}

impl Builder {
    /// `if_clear` and `if_set` give each lane's new bit for either old one. `carry` is 0 or 1, coming and going.
    pub fn scan_bit(&mut self, [if_clear, if_set]: [Value; 2], moves: BitMoves, width: u32, carry: Value) -> Scanned {
        let all = low_bits(width) as i64;
        let mut parity = match (moves.toggles, moves.overwrites) {
            (true, true) => self.and_not(if_clear, if_set),
            (true, false) => if_clear,
            (false, _) => self.int(0),
        };
        for round in 0..width.ilog2() {
            let earlier = self.with(Binary::Shl, parity, 1 << round);
            parity = self.xor(parity, earlier);
        }
        // With the toggles so far taken out, a lane sets, clears or keeps: just what a bit of an adder does to a carry.
        let untoggled = if moves.overwrites {
            let (keeps, value) = (self.xor(if_clear, if_set), self.xor(if_clear, parity));
            let (sets, passes) = if moves.toggles {
                let sets = self.and_not(value, keeps);
                (sets, self.or(sets, keeps))
            } else {
                (if_clear, if_set)
            };
            let (sum, unchanged) = (self.add(sets, passes), self.xor(sets, passes));
            let sum = self.add(sum, carry);
            let incoming = self.xor(sum, unchanged);
            let passed = self.and(incoming, passes);
            self.or(passed, sets)
        } else {
            self.with(Binary::Mul, carry, all)
        };
        let after = self.xor(untoggled, parity);
        let after = self.with(Binary::And, after, all);
        let raised = self.with(Binary::Shl, after, 1);
        let before = self.or(raised, carry);
        Scanned { before: self.with(Binary::And, before, all), after, carry: self.with(Binary::LShr, after, width - 1) }
    }
}
