//! Lets LLVM's later passes run on a copy of the function, and finds the sums that they leave fused in another way.
//!
//! The vectorizer puts a reversal between the product and the sum of `y(j) + 0.3 * a(m + 1 - j)`, so only its remainder
//! fuses them. No list of such cases is complete. A rehearsal costs as much as those passes do, so it comes last, for a
//! loop that has a plan and a product that may be contracted.

use lanejam_plan::Refusal;
use rustc_hash::FxHashSet;

use super::fusion;
use crate::lift::Links;
use crate::llvm::host::Host;
use crate::llvm::preview::Preview;
use crate::llvm::value::Value;

/// What follows the pass in LLVM's pipelines, without the passes that only add hints or tables.
fn later_passes(host: Host) -> String {
    let interchange = if host.interchanges_loops() { ",loop-interchange" } else { "" };
    let level = host.speed_level();
    [
        &format!("loop(loop-rotate,loop-deletion{interchange})"),
        "loop-distribute",
        "loop-vectorize",
        "loop-load-elim",
        "instcombine<no-verify-fixpoint>",
        "simplifycfg<forward-switch-cond;switch-range-to-icmp;no-keep-loops;hoist-common-insts;sink-common-insts>",
        "slp-vectorizer",
        "vector-combine",
        "instcombine<no-verify-fixpoint>",
        &format!("loop-unroll<O{level}>"),
        "sroa<preserve-cfg>",
        "instcombine<no-verify-fixpoint>",
        "loop-mssa(licm<allowspeculation>)",
        "loop-sink",
        "instsimplify",
        "simplifycfg<switch-range-to-icmp>",
    ]
    .join(",")
}

/// One function's, which is held when it is first needed.
#[derive(Default)]
pub struct Rehearsal {
    unsettled: Option<FxHashSet<Value>>,
}

impl Rehearsal {
    pub fn confirm(&mut self, host: Host, links: &mut Links) -> Result<(), Refusal> {
        if links.to_rehearse.is_empty() {
            return Ok(());
        }
        let unsettled = self.unsettled.get_or_insert_with(|| unsettled(host));
        match links.to_rehearse.iter().find(|instruction| unsettled.contains(instruction)) {
            Some(&at) => Err(Refusal::UncertainRounding {
                why: "its later passes fuse a product otherwise",
                at: links.origin(at),
            }),
            None => Ok(()),
        }
    }
}

/// The instructions of the function that some copy no longer fuses as they are fused now.
fn unsettled(host: Host) -> FxHashSet<Value> {
    let preview = host.preview(&later_passes(host));
    let changed = |copy| preview.original_of(copy).filter(|&original| !is_fused_alike(&preview, copy, original));
    preview.instructions().filter_map(changed).collect()
}

fn is_fused_alike(preview: &Preview, copy: Value, original: Value) -> bool {
    if fusion::is_product(copy) {
        return fusion::is_fused(copy) == fusion::is_fused(original);
    }
    if !fusion::is_sum(copy) {
        return true;
    }
    match (&fusion::terms(copy)[..], &fusion::terms(original)[..]) {
        ([], []) | ([_], [_]) => true,
        ([first, ..], [expected, ..]) => preview.original_of(first.product) == Some(expected.product),
        _ => false,
    }
}
