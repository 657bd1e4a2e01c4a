//! Finds runs of loops that follow one another directly, as a short outer loop leaves them once LLVM has unrolled it.

use itertools::Itertools;
use lanejam_plan::MOST_LOOPS;

use crate::lift::Region;
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Block;

/// The straight-line blocks from the end of one innermost loop to the start of the next.
fn blocks_between(host: Host, first: Loop, second: Loop) -> Option<Vec<Block>> {
    let is_plain = |lp| host.loops_in(Some(lp)).is_empty() && lp.header().instructions().count() > 1;
    let exit = first.ends()?.1.successors().into_iter().filter(|&next| !first.contains(next)).exactly_one().ok()?;
    let onward = |block: &Block| block.successors().into_iter().exactly_one().ok();
    let blocks =
        std::iter::successors(Some(exit), onward).take(4).take_while(|&block| block != second.header()).collect_vec();
    let has_one_entry = |block: &Block| block.predecessors() == 1;
    (is_plain(first)
        && is_plain(second)
        && blocks.last() == Some(&second.ends()?.0)
        && blocks.iter().all(has_one_entry))
    .then_some(blocks)
}

/// The longest run that starts with the first of these siblings, if nothing after it uses its values.
pub fn run_from(host: Host, siblings: &[Loop]) -> Option<Region> {
    let gaps = siblings
        .iter()
        .take(MOST_LOOPS)
        .tuple_windows()
        .map_while(|(&first, &second)| blocks_between(host, first, second));
    let gaps = gaps.collect_vec();
    let region = Region::new(host, &siblings[..=gaps.len()], &gaps.concat()).filter(|_| !gaps.is_empty())?;
    let mut users =
        region.blocks.iter().flat_map(|block| block.instructions()).flat_map(|instruction| instruction.users());
    let is_closed = users.all(|user| user.block().is_some_and(|block| region.blocks.contains(&block)));
    drop(users);
    is_closed.then_some(region)
}
