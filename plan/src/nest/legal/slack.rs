//! Decides how far an access may move from its own iteration, when an outer loop is in lanes.
//!
//! Emission would like to load and store 16 bytes of each row at once, which moves loads up and stores down by several
//! iterations. In `a[6 * i + j] = f(a[6 * i + j])` with `j` falling, lanes of `i` are legal, since each lane reaches a
//! cell six iterations after the lane before it. A block of eight `short` is not: it would load the cell too soon.

use itertools::Itertools;

use super::meetings::{Meetings, between};
use crate::ir::graph::Value;
use crate::lower::transpose::block_columns;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

/// For each statement of an innermost loop, by how many iterations a load may be made early or a store late.
///
/// The lanes come from the loop with the counter `lanes`. `has_copies` says whether the root's copies run beside them.
pub fn of_statements(nest: &mut Nest, tree: &Tree, lp: &Loop, lanes: Value, has_copies: bool) -> Vec<u32> {
    let slack = |statement: &Statement| {
        let Some(access) = statement.as_access() else { return 0 };
        let family = lp.accesses().filter(|other| other.family == access.family).collect_vec();
        let wanted = block_columns(access.scalar) - 1;
        let may_move = family.iter().all(|member| !member.is_store)
            || !has_copies && is_update_in_place(&family) && !lanes_meet_within(nest, tree, access, lanes, wanted);
        if may_move { wanted } else { 0 }
    };
    lp.body.iter().map(slack).collect()
}

/// Whether the accesses are all alike, and none but the last is a store.
fn is_update_in_place(accesses: &[&Access]) -> bool {
    let are_alike = accesses.iter().map(|access| (&access.address, access.scalar, access.when)).all_equal();
    are_alike && accesses.iter().rev().skip(1).all(|access| !access.is_store)
}

/// Whether two lanes may make this access to one byte within `reach` iterations of its own loop.
fn lanes_meet_within(nest: &mut Nest, tree: &Tree, access: &Access, lanes: Value, reach: u32) -> bool {
    let accesses = tree.root.nested_accesses();
    let nested = accesses.iter().find(|nested| std::ptr::eq(nested.access, access)).expect("it is in the tree");
    let depth = nested.depth_of(lanes).expect("the lanes are around it");
    let (own_loop, loops_between) = nested.loops[depth + 1..].split_last().expect("the lanes are an outer loop's");
    let mut conditions = vec![&nest.distance(lanes) - 1];
    for lp in loops_between {
        conditions.extend(between(&nest.distance(lp.counter), 0, 0));
    }
    conditions.extend(between(&nest.distance(own_loop.counter), -i128::from(reach), reach.into()));
    Meetings::of(nest, tree, nested, nested, depth).include(&conditions)
}
