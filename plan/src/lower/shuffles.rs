//! Makes a vector from any lanes of any number of others, by the cheapest of three patterns.
//!
//! | The lanes come from | As in | Made by |
//! |---|---|---|
//! | one or two vectors | real and imaginary parts | one shuffle |
//! | the same places of several | a transposition | unpacks, which the other columns share |
//! | anywhere | one field of three, a zigzag | blends that leave each lane in its place, then permutes |

use itertools::Itertools;

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;

/// Unpacks and the other cheap shuffles move nothing out of its 16 bytes.
const BYTES_PER_UNPACK: u32 = 16;

/// One lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pick {
    pub vector: Value,
    pub lane: u32,
}

impl Pick {
    /// A lane of a value that is held in equal pieces.
    pub fn of(b: &Builder, pieces: &[Value], lane: u32) -> Self {
        let lanes = b.lanes_of(pieces[0]);
        Self { vector: pieces[(lane / lanes) as usize], lane: lane % lanes }
    }
}

fn sources(picks: &[Pick]) -> Vec<Value> {
    picks.iter().map(|pick| pick.vector).unique().collect()
}

/// The vectors that cover `length` neighbouring elements. The last one moves back over the one before it.
pub fn cover(length: u32, most_lanes: u32) -> impl Iterator<Item = Span> {
    let lanes = most_lanes.min(1 << length.ilog2());
    (0..length.div_ceil(lanes)).map(move |at| Span { first: (at * lanes).min(length - lanes), lanes })
}

impl Builder {
    /// The number of picks is a power of two, and their elements have one type.
    pub fn pick_lanes(&mut self, picks: &[Pick]) -> Value {
        if let [only] = *picks {
            return self.extract(only.vector, only.lane);
        }
        let mut picks = self.with_equal_lengths(picks);
        let mut run = 1;
        while sources(&picks).len() > 2
            && let Some(unpacked) = self.unpacked(&picks, run)
        {
            picks = unpacked;
            run *= 2;
        }
        if sources(&picks).len() > 2 { self.blend_and_permute(&picks) } else { self.shuffle_two(&picks) }
    }

    fn with_equal_lengths(&mut self, picks: &[Pick]) -> Vec<Pick> {
        let longest = picks.iter().map(|pick| self.lanes_of(pick.vector)).fold(2, u32::max);
        let lengthen = |pick: &Pick| {
            let vector = match self.lanes_of(pick.vector) {
                1 => self.splat(pick.vector, longest),
                lanes => self.rearrange(pick.vector, (0..longest).map(|lane| lane % lanes)),
            };
            Pick { vector, ..*pick }
        };
        picks.iter().map(lengthen).collect()
    }

    fn shuffle_two(&mut self, picks: &[Pick]) -> Value {
        let sources = sources(picks);
        let first = sources[0];
        let second = sources[sources.len() - 1];
        let lanes = self.lanes_of(first);
        self.shuffle(first, second, picks.iter().map(|pick| pick.lane + if pick.vector == first { 0 } else { lanes }))
    }

    /// The same picks from unpacked vectors, if each two runs of `run` picks are from one place in two vectors.
    fn unpacked(&mut self, picks: &[Pick], run: u32) -> Option<Vec<Pick>> {
        let ty = self[picks[0].vector].ty;
        let group = BYTES_PER_UNPACK / ty.scalar.bytes();
        let run_length = run as usize;
        let is_pair_of_runs = |pair: &[Pick]| pair[0].lane.is_multiple_of(run) && pair[0].lane == pair[run_length].lane;
        if 2 * run > group || picks.len() < 2 * run_length || !picks.chunks(2 * run_length).all(is_pair_of_runs) {
            return None;
        }
        let mut unpacked = Vec::new();
        for pair in picks.chunks(2 * run_length) {
            let lane = pair[0].lane;
            // Vectors of less than 16 bytes are unpacked whole, into one of twice the length.
            let half = (group / 2).min(ty.lanes);
            let skipped = lane % group / half * half;
            let source_of = |at: u32| {
                let within = at % group;
                let own = at - within + skipped + within / (2 * run) * run + within % run;
                own + within / run % 2 * ty.lanes
            };
            let lanes = ty.lanes.max(2 * half);
            let vector = self.shuffle(pair[0].vector, pair[run_length].vector, (0..lanes).map(source_of));
            let first = lane - lane % group + 2 * (lane % half);
            unpacked.extend((first..first + 2 * run).map(|lane| Pick { vector, lane }));
        }
        Some(unpacked)
    }

    fn blend_and_permute(&mut self, picks: &[Pick]) -> Value {
        let length = picks.len() as u32;
        let mut result = None;
        for layer in layers(picks) {
            let blended = self.blend_in_place(&layer);
            let lane_of = |pick: &Pick| if layer.contains(pick) { pick.lane } else { layer[0].lane };
            let permuted = self.rearrange(blended, picks.iter().map(lane_of));
            let blend = picks.iter().zip(0..).map(|(pick, at)| if layer.contains(pick) { length + at } else { at });
            result = Some(result.map_or(permuted, |so_far| self.shuffle(so_far, permuted, blend)));
        }
        result.expect("there is a pick")
    }

    fn blend_in_place(&mut self, layer: &[Pick]) -> Value {
        let sources = sources(layer);
        let lanes = self.lanes_of(sources[0]);
        let mut blended = sources[0];
        for &vector in &sources[1..] {
            let blend = (0..lanes).map(|lane| if layer.contains(&Pick { vector, lane }) { lanes + lane } else { lane });
            blended = self.shuffle(blended, vector, blend);
        }
        blended
    }
}

/// Sorts picks into sets in which no two vectors claim the same lane.
fn layers(picks: &[Pick]) -> Vec<Vec<Pick>> {
    let mut layers: Vec<Vec<Pick>> = Vec::new();
    for &pick in picks {
        let has_room = |layer: &&mut Vec<Pick>| layer.iter().all(|other| other.lane != pick.lane || *other == pick);
        match layers.iter_mut().find(has_room) {
            Some(layer) => layer.push(pick),
            None => layers.push(vec![pick]),
        }
    }
    layers
}
