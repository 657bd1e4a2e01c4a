//! Finds the copies that LLVM has made of each source loop, so that it gets one verdict.
//!
//! ```c
//! for (i = 0; i < m; i++) {
//!   for (s = 0, j = 0; j < n; j++) s += f(a[i][j]);
//!   y[i] = last = s > 0 ? s : last;
//! }
//! ```
//!
//! Before the pass runs, LLVM moves the test `n > 0` out, which leaves one copy of the outer loop without the inner.
//! That copy can be vectorized, but hardly ever runs. A copy that lacks inner loops which another has is a *special
//! case*, and has no say in the verdict.

use std::iter::successors;

use lanejam_formats::Place;
use rustc_hash::{FxHashMap, FxHashSet};

use super::text;
use crate::llvm::debug::Location;
use crate::llvm::host::{Host, Loop};

/// Each comparison walks the function, and a macro can give thousands of loops one location.
const MOST_COPIES_COMPARED: usize = 4;

/// One loop of the function. A list of them has outer loops before inner ones.
pub struct Node {
    pub lp: Loop,
    pub number: u32,
    /// The position in the list of the loop around it.
    pub parent: Option<usize>,
    pub location: Option<Location>,
    pub is_special_case: bool,
}

impl Node {
    pub fn place(&self) -> Option<Place> {
        self.location?.place()
    }
}

pub fn nodes(host: Host) -> Vec<Node> {
    let mut nodes = Vec::new();
    add_loops_in(host, None, &mut nodes);
    mark_special_cases(&mut nodes);
    nodes
}

fn add_loops_in(host: Host, parent: Option<usize>, nodes: &mut Vec<Node>) {
    for lp in host.loops_in(parent.map(|parent| nodes[parent].lp)) {
        let position = nodes.len();
        let location = text::location(host, lp);
        nodes.push(Node { lp, number: position as u32 + 1, parent, location, is_special_case: false });
        add_loops_in(host, Some(position), nodes);
    }
}

/// The copies of a loop share a location, unless they were inlined by different calls.
fn mark_special_cases(nodes: &mut [Node]) {
    let mut inner_loops = vec![FxHashSet::<Location>::default(); nodes.len()];
    let mut depths = vec![0; nodes.len()];
    let mut copies = FxHashMap::<_, Vec<usize>>::default();
    for (position, node) in nodes.iter().enumerate() {
        for outer in successors(node.parent, |&outer| nodes[outer].parent) {
            inner_loops[outer].extend(node.location);
            depths[position] += 1;
        }
        // The levels of an operation on arrays in Fortran share a location too.
        copies.entry((node.location, depths[position])).or_default().push(position);
    }
    for position in 0..nodes.len() {
        let node = &nodes[position];
        let own = &inner_loops[position];
        let has_more = |&other: &usize| inner_loops[other].len() > own.len() && inner_loops[other].is_superset(own);
        // The loops of one macro share a location as well, but can run one after the other.
        let is_alternative = |&other: &usize| !leads_to(nodes, position, other) && !leads_to(nodes, other, position);
        let fuller_copies = copies[&(node.location, depths[position])].iter().filter(|other| has_more(other));
        let lacks_loops = node.location.is_some() && fuller_copies.take(MOST_COPIES_COMPARED).any(is_alternative);
        nodes[position].is_special_case = lacks_loops || node.parent.is_some_and(|outer| nodes[outer].is_special_case);
    }
}

/// Whether one loop can be followed by another, within an iteration of the loops around the first.
fn leads_to(nodes: &[Node], from: usize, to: usize) -> bool {
    let around = successors(nodes[from].parent, |&outer| nodes[outer].parent);
    let mut seen: FxHashSet<_> = around.map(|outer| nodes[outer].lp.header()).collect();
    let mut pending = vec![nodes[from].lp.header()];
    while let Some(block) = pending.pop() {
        if block == nodes[to].lp.header() {
            return true;
        }
        if seen.insert(block) {
            pending.extend(block.successors());
        }
    }
    false
}
