//! Reads the constant tables that a short loop uses, since unrolling it tells which entry each iteration gets.
//!
//! ```text
//! for (i = 0; i < 64; i++) out[zigzag[i]] = in[i];
//! ```

use lanejam_plan::MOST_BLOCK_TRIPS;
use lanejam_plan::ir::form;

use super::Lifter;

const LARGEST_TABLE_BYTES: u32 = 1024;

impl Lifter<'_> {
    pub(super) fn read_tables(&mut self, root: &form::Loop) {
        if !root.loops().iter().any(|lp| lp.hints.trips.is_some_and(|trips| trips <= MOST_BLOCK_TRIPS)) {
            return;
        }
        for input in &self.links.inputs {
            if let Some(bytes) = input.constant_bytes(LARGEST_TABLE_BYTES) {
                self.graph.tables.insert(self.values[input], bytes.into());
            }
        }
    }
}
