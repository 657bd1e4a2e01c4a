//! One-bit states, solved by integer arithmetic on lane masks.
//!
//! In `if (c == '"') quoted = !quoted; else if (c == '\n') quoted = false;` each iteration toggles, clears, sets or keeps
//! the bit. The toggles so far are a running `xor` of their mask. With those taken out, a lane sets, clears or keeps,
//! which is what a bit of an adder does to the carry. So one addition solves all lanes.

use super::scan::Scanned;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::types::low_bits;

/// What the iterations can do to the bit; the fewer, the cheaper.
#[derive(Clone, Copy, Debug)]
pub struct BitMoves {
    pub toggles: bool,
    /// Some may set or clear it, whatever it was.
    pub overwrites: bool,
}

impl Builder {
    /// `if_clear` and `if_set` give each lane's new bit for either old one. `carry` is 0 or 1, coming and going.
    pub fn scan_bit(&mut self, [if_clear, if_set]: [Value; 2], moves: BitMoves, width: u32, carry: Value) -> Scanned {
        let all = low_bits(width) as i64;
        let toggles = match (moves.toggles, moves.overwrites) {
            (true, true) => self.and_not(if_clear, if_set),
            (true, false) => if_clear,
            (false, _) => self.int(0),
        };
        let parity = self.running_parity(toggles, width);
        let untoggled = match (moves.toggles, moves.overwrites) {
            (true, true) => {
                let keeps = self.xor(if_clear, if_set);
                let written = self.xor(if_clear, parity);
                let sets = self.and_not(written, keeps);
                let passes = self.or(sets, keeps);
                self.carries_out(sets, passes, carry)
            }
            (false, true) => self.carries_out(if_clear, if_set, carry),
            (_, false) => self.with(Binary::Mul, carry, all),
        };
        let after = self.xor(untoggled, parity);
        let after = self.with(Binary::And, after, all);
        let raised = self.with(Binary::Shl, after, 1);
        let before = self.or(raised, carry);
        let before = self.with(Binary::And, before, all);
        let carry = self.with(Binary::LShr, after, width - 1);
        Scanned { before, after, carry }
    }

    /// Each of the low `width` bits becomes the `xor` of itself and all below it.
    fn running_parity(&mut self, bits: Value, width: u32) -> Value {
        let mut parity = bits;
        for round in 0..width.ilog2() {
            let earlier = self.with(Binary::Shl, parity, 1 << round);
            parity = self.xor(parity, earlier);
        }
        parity
    }

    /// The carry out of each bit of an adder. The bits in `sets` make a carry, and those in `passes` let one through.
    /// `passes` includes `sets`.
    fn carries_out(&mut self, sets: Value, passes: Value, carry: Value) -> Value {
        let sum = self.add(sets, passes);
        let without_carries = self.xor(sets, passes);
        let sum = self.add(sum, carry);
        let incoming = self.xor(sum, without_carries);
        let passed = self.and(incoming, passes);
        self.or(passed, sets)
    }
}
