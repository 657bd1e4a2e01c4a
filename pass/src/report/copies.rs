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

use lanejam_formats::Place;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::debug::{Location, Scope};
use crate::llvm::host::{Host, Loop};

/// One loop of the function. A list of them has outer loops before inner ones.
pub struct Node {
    pub lp: Loop,
    pub number: u32,
    /// The position in the list of the loop around it.
    pub parent: Option<usize>,
    pub is_special_case: bool,
    pub source: SourceLoop,
}

/// Equal for the copies of one source loop, also if it was inlined in several places.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SourceLoop {
    /// All the loops of a macro have one place, and so have those of an operation on arrays in Fortran.
    At {
        place: Place,
        scope: Scope,
        depth_at_place: usize,
    },
    Unknown(Loop),
}

pub fn nodes(host: Host) -> Vec<Node> {
    let mut nodes = Vec::new();
    add_loops_in(host, None, &mut nodes);
    mark_special_cases(&mut nodes);
    nodes
}

fn add_loops_in(host: Host, parent: Option<usize>, nodes: &mut Vec<Node>) {
    for lp in host.loops_in(parent.map(|parent| nodes[parent].lp)) {
        let source = source_loop(lp, parent.map(|parent| &nodes[parent].source));
        let position = nodes.len();
        nodes.push(Node { lp, number: position as u32 + 1, parent, is_special_case: false, source });
        add_loops_in(host, Some(position), nodes);
    }
}

fn source_loop(lp: Loop, parent: Option<&SourceLoop>) -> SourceLoop {
    let Some((location, place)) = lp.location().zip(lp.place()) else { return SourceLoop::Unknown(lp) };
    let depth_at_place = match parent {
        Some(SourceLoop::At { place: outer, depth_at_place, .. }) if *outer == place => depth_at_place + 1,
        _ => 0,
    };
    SourceLoop::At { place, scope: location.scope(), depth_at_place }
}

fn mark_special_cases(nodes: &mut [Node]) {
    let mut inner_loops = vec![FxHashSet::<SourceLoop>::default(); nodes.len()];
    for (position, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            let deeper = inner_loops[position].clone();
            inner_loops[parent].extend(deeper.into_iter().chain([node.source.clone()]));
        }
    }
    // A copy that was inlined elsewhere is no special case of this one, whatever it has lost there.
    let site = |node: &Node| (node.source.clone(), node.lp.location());
    let mut copies = FxHashMap::<(SourceLoop, Option<Location>), Vec<usize>>::default();
    for (position, node) in nodes.iter().enumerate() {
        copies.entry(site(node)).or_default().push(position);
    }
    for position in 0..nodes.len() {
        let own = &inner_loops[position];
        let has_more = |&other: &usize| inner_loops[other].len() > own.len() && inner_loops[other].is_superset(own);
        let node = &nodes[position];
        nodes[position].is_special_case =
            node.parent.is_some_and(|parent| nodes[parent].is_special_case) || copies[&site(node)].iter().any(has_more);
    }
}
