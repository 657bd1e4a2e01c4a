//! Finds runs of loops that follow one another directly, as a short outer loop leaves them once LLVM has unrolled it.

use itertools::Itertools;
use lanejam_plan::MOST_LOOPS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lift::Region;
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Block;

/// The innermost loop that straight-line code leads to from the end of this one, and that code's blocks.
fn follower(host: Host, lp: Loop) -> Option<(Loop, Vec<Block>)> {
    let exit = lp.ends()?.1.successors().into_iter().filter(|&next| !lp.contains(next)).exactly_one().ok()?;
    let onward = |block: &Block| block.successors().into_iter().exactly_one().ok();
    let blocks =
        std::iter::successors(Some(exit), onward).take(4).take_while(|block| block.predecessors() == 1).collect_vec();
    let next = host
        .loop_of(onward(blocks.last()?)?)
        .filter(|next| next.ends().map(|ends| ends.0).as_ref() == blocks.last())?;
    [lp, next].iter().all(|&each| host.loops_in(Some(each)).is_empty()).then_some((next, blocks))
}

/// The runs among these siblings whose values nothing after them uses.
pub fn runs(host: Host, siblings: &[Loop]) -> Vec<Region> {
    let followers: FxHashMap<_, _> = siblings.iter().filter_map(|&lp| Some((lp, follower(host, lp)?))).collect();
    let following: FxHashSet<_> = followers.values().map(|follower| follower.0).collect();
    let run_from = |&first: &Loop| {
        let rest = std::iter::successors(followers.get(&first), |previous| followers.get(&previous.0))
            .take(MOST_LOOPS - 1)
            .collect_vec();
        let loops = [first].into_iter().chain(rest.iter().map(|follower| follower.0)).collect_vec();
        let region = Region::new(host, &loops, &rest.iter().flat_map(|follower| follower.1.clone()).collect_vec())?;
        let users =
            region.blocks.iter().flat_map(|block| block.instructions()).flat_map(|instruction| instruction.users());
        users.filter_map(|user| user.block()).all(|block| region.blocks.contains(&block)).then(|| region.clone())
    };
    siblings.iter().filter(|lp| followers.contains_key(lp) && !following.contains(lp)).filter_map(run_from).collect()
}
