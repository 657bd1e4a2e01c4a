//! Moves between lanes that lie in different rows and blocks of 16 bytes from each row.

use itertools::Itertools;

use super::place::Place;
use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;

/// The columns in a block. A transposition within 16 bytes needs only the cheapest shuffles.
pub fn block_columns(scalar: Scalar) -> u32 {
    16 / scalar.bytes()
}

impl Builder {
    /// Transposes the square in each 16 bytes of the vectors.
    fn transpose(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let side = vectors.len() as u32;
        let lanes = self.lanes_of(vectors[0]);
        for _ in 0..side.ilog2() {
            let (upper, lower) = vectors.split_at(vectors.len() / 2);
            let pairs = upper.iter().zip(lower).cartesian_product([0, side / 2]);
            let interleaved = pairs.map(|((&a, &b), half)| {
                self.shuffle(a, b, (0..lanes).map(|at| at / side * side + half + at % side / 2 + at % 2 * lanes))
            });
            vectors = interleaved.collect();
        }
        vectors
    }

    /// A vector for each column of the block whose rows start at `places`, with the span's rows in its lanes.
    pub fn load_block(&mut self, places: &[Place], rows: Span, origin: Origin) -> Vec<Value> {
        let scalar = places[0].scalar;
        let side = block_columns(scalar);
        let gathered = (0..side).map(|first| {
            let parts = rows.range().skip(first as usize).step_by(side as usize).map(|row| {
                let address = places[row as usize].lane(self, 0);
                self.read(scalar, side, address, LoadKind::Plain, Some(origin))
            });
            let parts = parts.collect_vec();
            self.concat(&parts)
        });
        let gathered = gathered.collect();
        self.transpose(gathered)
    }

    /// `wanted` says for each lane of the step whether its row is stored.
    pub fn store_block(&mut self, places: &[Place], rows: Span, columns: Vec<Value>, wanted: &[Value], origin: Origin) {
        let side = block_columns(places[0].scalar);
        let gathered = self.transpose(columns);
        for row in 0..rows.lanes {
            let part = self.slice(gathered[(row % side) as usize], Span { first: row / side * side, lanes: side });
            let is_wanted = wanted[(rows.first + row) as usize];
            let address = places[(rows.first + row) as usize].lane(self, 0);
            let address = self.address_if(is_wanted, address);
            let origin = self.is_true(is_wanted).then_some(origin);
            self.store(address, part, origin);
        }
    }
}
