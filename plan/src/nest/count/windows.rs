//! Counts inner loops whose bounds are clamped to a border.
//!
//! ```c
//! for (j = 0; j < n; j++)
//!     for (k = max(j - r, 0); k <= min(j + r, n - 1); k++) y[j] += x[k];
//! ```
//!
//! The clamps become atoms of the count and of the addresses. They depend on no data, so guards can bound them case by
//! case, and in the interior of a row they disappear.

use rustc_hash::FxHashMap;

use super::{Source, probing};
use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::nest::loops::Loop;

/// Lets counts and first values be computed in any way from the inductions of the loops around them.
pub(super) fn allow_clamped_bounds(source: &mut Source) {
    let mut inductions = Vec::new();
    for lp in source.root.loops().into_iter().filter(|lp| lp.loops().len() > 1) {
        let phis = lp.carried.iter().map(|carried| carried.phi);
        inductions.extend(phis.filter(|&phi| source.affine.is_induction(&mut source.graph, phi)));
        inductions.push(lp.counter);
    }
    source.affine = source.analyse();
    source.affine.known_ahead.extend(inductions);
}

/// Leaves only closed forms that counters alone change. Returns whether every count is fixed while its loop runs.
pub(super) fn settle(source: &mut Source, root: &mut Loop, closed_forms: &mut FxHashMap<Value, Poly>) -> bool {
    let variance = source.affine.variance();
    let is_fixed = |lp: &Loop| !variance.changes_in(&source.graph, lp.counter, lp.trips.atoms());
    let are_fixed = root.loops().into_iter().all(is_fixed);
    let mut spelled_out = probing::spell_out_closed_forms(source, closed_forms);
    root.substitute(&mut source.graph, &mut spelled_out);
    are_fixed
}
