//! The piece of a function that is lifted and replaced as a whole, and the limits on its size.

use itertools::Itertools;
use lanejam_plan::{MOST_DEPTH, MOST_INSTRUCTIONS, MOST_LOOPS, Refusal};

use crate::llvm::host::{Host, Loop};
use crate::llvm::value::{Block, Value};

/// A nest, or a run of loops that follow one another directly.
#[derive(Clone)]
pub struct Region {
    pub loops: Vec<Loop>,
    /// It is one loop with none inside.
    pub is_single_loop: bool,
    pub preheader: Block,
    pub header: Block,
    /// The last loop's latch, and the block that it leaves to.
    pub latch: Block,
    pub exit: Option<Block>,
    pub blocks: Vec<Block>,
}

impl Region {
    /// Each loop's exit must be the next one's preheader, or lead straight to it through the blocks `between`.
    pub fn new(host: Host, loops: &[Loop], between: &[Block]) -> Option<Self> {
        let first = *loops.first()?;
        let last = *loops.last()?;
        let (preheader, _) = first.ends()?;
        let (_, latch) = last.ends()?;
        Some(Self {
            loops: loops.to_vec(),
            is_single_loop: first == last && host.loops_in(Some(first)).is_empty(),
            preheader,
            header: first.header(),
            latch,
            exit: last.latch_exit(),
            blocks: loops.iter().flat_map(|&lp| host.blocks(lp)).chain(between.iter().copied()).collect(),
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// These limits also bound how deeply lifting recurses.
    pub fn check_size(&self, host: Host) -> Result<(), Refusal> {
        let cases = self.blocks.iter().map(|block| block.successors().len().saturating_sub(2)).sum::<usize>();
        check_limit(
            self.instructions().take(MOST_INSTRUCTIONS + 1).count() + cases,
            MOST_INSTRUCTIONS,
            "instructions",
        )?;
        let mut level = self.loops.clone();
        let mut depth = 0;
        let mut loops = 0;
        while !level.is_empty() {
            depth += 1;
            loops += level.len();
            level = level.iter().flat_map(|&lp| host.loops_in(Some(lp))).collect_vec();
        }
        check_limit(depth, MOST_DEPTH, "levels of nesting")?;
        check_limit(loops, MOST_LOOPS, "loops")
    }
}

pub fn check_limit(count: usize, limit: usize, what: &'static str) -> Result<(), Refusal> {
    if count > limit { Err(Refusal::TooLarge { what, limit }) } else { Ok(()) }
}
