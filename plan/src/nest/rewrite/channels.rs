//! Marks the loop over interleaved channels as short, where it is the innermost loop of a filter.
//!
//! ```c
//! for (i...) for (t...) for (c = 0; c < channels; c++) sum[c] += w[t] * x[(i + t) * channels + c];
//! ```
//!
//! At the usual trip count LLVM's lanes over `c` would be as good as any schedule. Two or six channels fill no vector.

use crate::cost::nest::USUAL_CHANNELS;
use crate::nest::context::Nest;
use crate::nest::loops::NestedAccess;
use crate::nest::tree::Tree;

/// Every loop with the same count is marked too, such as the one that stores the sums.
pub fn mark_as_short(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let accesses = tree.root.nested_accesses();
    let channels = accesses.iter().find(|nested| slides_by_frames(nested))?.loops.last()?;
    let mut parts = tree.parts();
    parts.root.change_loops(&mut |lp| {
        if lp.trips == channels.trips && lp.is_innermost() && !lp.bulk {
            lp.hints.trips = Some(lp.hints.trips.map_or(USUAL_CHANNELS, |most| most.min(USUAL_CHANNELS)));
        }
    });
    Some(Tree::new(nest, parts))
}

/// Whether two outer loops each move the access by all that its innermost loop covers, which is not a constant.
fn slides_by_frames(nested: &NestedAccess) -> bool {
    let Some((channels, outer)) = nested.loops.split_last() else { return false };
    let address = &nested.access.address;
    let frame = &address.coefficient(channels.counter) * &channels.trips;
    let strides = outer.iter().map(|lp| address.coefficient(lp.counter));
    let sliding = strides.filter(|stride| *stride == frame || *stride == -&frame);
    channels.is_innermost() && channels.trips.degree() > 0 && !frame.is_zero() && sliding.count() >= 2
}
