//! Finds runs of loops that follow one another directly, as a short outer loop leaves them once LLVM has unrolled it.

use std::iter::successors;

use itertools::Itertools;
use lanejam_plan::MOST_LOOPS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lift::Region;
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::{Block, Value};

/// How many blocks of straight-line code may lie between two loops of a run.
const MOST_BLOCKS_BETWEEN: usize = 4;

/// The loop that straight-line code leads to from the end of another.
struct Follower {
    lp: Loop,
    between: Vec<Block>,
}

/// Both loops must be innermost.
fn follower(host: Host, lp: Loop) -> Option<Follower> {
    let onward = |block: &Block| block.successors().into_iter().exactly_one().ok();
    let between = successors(lp.latch_exit(), onward)
        .take(MOST_BLOCKS_BETWEEN)
        .take_while(|block| block.predecessors() == 1)
        .collect_vec();
    let last = *between.last()?;
    let next = host.loop_of(onward(&last)?)?;
    let (preheader, _) = next.ends()?;
    let are_innermost = host.loops_in(Some(lp)).is_empty() && host.loops_in(Some(next)).is_empty();
    (preheader == last && are_innermost && are_copies(host, lp, next)).then_some(Follower { lp: next, between })
}

/// Whether two loops look like copies of one. Their metadata could tell, but differ with `-g`, which must not change the
/// code. Unrolling may simplify a copy's addresses and share its loads, but leaves its stores and its float operations.
fn are_copies(host: Host, a: Loop, b: Loop) -> bool {
    let is_telling = |instruction: &Value| match &*instruction.opcode() {
        "store" => true,
        "load" | "phi" => false,
        _ => instruction.is_float(),
    };
    let outline = |lp: Loop| {
        let instructions = host.blocks(lp).into_iter().flat_map(Block::instructions);
        instructions.filter(is_telling).map(Value::opcode).collect_vec()
    };
    outline(a) == outline(b)
}

fn has_results(region: &Region) -> bool {
    let users = region.instructions().flat_map(Value::users);
    users.filter_map(Value::block).any(|block| !region.blocks.contains(&block))
}

/// The runs among these siblings whose values nothing after them uses.
pub fn runs(host: Host, siblings: &[Loop]) -> Vec<Region> {
    let followers: FxHashMap<_, _> = siblings.iter().filter_map(|&lp| Some((lp, follower(host, lp)?))).collect();
    let following: FxHashSet<_> = followers.values().map(|follower| follower.lp).collect();
    let mut runs = Vec::new();
    for first in siblings.iter().filter(|lp| followers.contains_key(lp) && !following.contains(lp)) {
        let mut loops = vec![*first];
        let mut between = Vec::new();
        for follower in successors(followers.get(first), |previous| followers.get(&previous.lp)).take(MOST_LOOPS - 1) {
            loops.push(follower.lp);
            between.extend(&follower.between);
        }
        runs.extend(Region::new(host, &loops, &between).filter(|region| !has_results(region)));
    }
    runs
}
