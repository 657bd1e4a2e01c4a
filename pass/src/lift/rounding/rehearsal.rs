//! Lets LLVM's later passes run on a copy of the function, and finds the sums that they leave fused in another way.
//!
//! The vectorizer puts a reversal between the product and the sum of `y(j) + 0.3 * a(m + 1 - j)`, so only its remainder
//! fuses them. No list of such cases is complete. A rehearsal costs as much as those passes do, so it comes last, for a
//! loop that has a plan and a product that may be contracted.

use std::cell::OnceCell;

use lanejam_plan::Refusal;
use rustc_hash::FxHashSet;

use super::{Doubt, fusion, has_fma, surroundings, twins};
use crate::lift::{Links, Region};
use crate::llvm::host::Host;
use crate::llvm::preview::Preview;
use crate::llvm::value::Value;

/// What follows the pass in LLVM's pipelines, without the passes that only add hints or tables.
fn later_passes(host: Host) -> String {
    let chosen = host.later_passes();
    let interchange = if chosen.interchanges { ",loop-interchange" } else { "" };
    let [vectorize, interleave] = [chosen.vectorizes, chosen.interleaves].map(|is_on| if is_on { "no-" } else { "" });
    let packing = if chosen.packs { "slp-vectorizer" } else { "no-op-function" };
    let level = host.speed_level();
    [
        &format!("loop(loop-rotate,loop-deletion{interchange})"),
        "loop-distribute",
        &format!("loop-vectorize<{vectorize}vectorize-forced-only;{interleave}interleave-forced-only>"),
        "loop-load-elim",
        "instcombine<no-verify-fixpoint>",
        "simplifycfg<forward-switch-cond;switch-range-to-icmp;no-keep-loops;hoist-common-insts;sink-common-insts>",
        packing,
        "vector-combine",
        "instcombine<no-verify-fixpoint>",
        &format!("loop-unroll<O{level}>"),
        "sroa<preserve-cfg>",
        "instcombine<no-verify-fixpoint>",
        "loop-mssa(licm<allowspeculation>)",
        "loop-sink",
        "instsimplify",
        "simplifycfg<switch-range-to-icmp>",
        // Instruction selection merges equal products, which then have two uses.
        "early-cse",
    ]
    .join(",")
}

/// What has been found out about one function. Each part is worked out when it is first needed.
#[derive(Default)]
pub struct Rehearsal {
    unsettled: OnceCell<FxHashSet<Value>>,
    doubt_anywhere: OnceCell<Option<Doubt>>,
    has_bfloats: OnceCell<bool>,
}

impl Rehearsal {
    pub fn confirm(&self, host: Host, region: &Region, links: &mut Links) -> Result<(), Refusal> {
        if *self.has_bfloats.get_or_init(|| surroundings::has_bfloats(host)) {
            return Err(Refusal::UncertainBits("its function has a `__bf16`, which new branches could change"));
        }
        let mut doubt = self.doubt_among(host, links.to_rehearse.iter().copied());
        if doubt.is_none() && surroundings::may_be_unrolled_whole(host, region) {
            if surroundings::may_fold_results(host, region) {
                return Err(Refusal::UncertainBits("LLVM may unroll it, and fold floating-point work on its results"));
            }
            let anywhere = || surroundings::doubt(host).or_else(|| self.doubt_about_parted_products(host));
            doubt = *self.doubt_anywhere.get_or_init(anywhere);
        }
        doubt.map_or(Ok(()), |doubt| Err(doubt.refusal(links)))
    }

    /// Any product that is rounded now may be waiting for the loops before its sum to go.
    fn doubt_about_parted_products(&self, host: Host) -> Option<Doubt> {
        let is_rounded = |&product: &Value| fusion::is_product(product) && !fusion::is_fused(product);
        let is_parted = |product: &Value| product.users().any(|user| user.block() != product.block());
        if !has_fma(host) {
            return None;
        }
        self.doubt_among(host, host.instructions().filter(is_rounded).filter(is_parted))
    }

    fn doubt_among(&self, host: Host, mut instructions: impl Iterator<Item = Value>) -> Option<Doubt> {
        let at = instructions.find(|each| self.unsettled.get_or_init(|| unsettled(host)).contains(each))?;
        Some(Doubt { why: "its later passes fuse a product otherwise", at })
    }
}

/// The instructions of the function that some copy no longer fuses as they are fused now.
fn unsettled(host: Host) -> FxHashSet<Value> {
    let preview = host.preview(&later_passes(host));
    let twins = twins::plain_twins(preview.instructions());
    let may_be_merged = |copy: Value| twins.contains(&copy) && (fusion::is_fused(copy) || fusion::is_power(copy));
    let changed = |copy| {
        preview.original_of(copy).filter(|&original| may_be_merged(copy) || !is_fused_alike(&preview, copy, original))
    };
    preview.instructions().filter_map(changed).collect()
}

fn is_fused_alike(preview: &Preview, copy: Value, original: Value) -> bool {
    if fusion::is_product(copy) {
        return fusion::is_fused(copy) == fusion::is_fused(original);
    }
    if !fusion::is_sum(copy) {
        return true;
    }
    // Joined blocks and forwarded stores can show the back end a sign or a constant that the original hides.
    let terms = fusion::terms(copy);
    if fusion::doubt_about_back_end(&terms).is_some() {
        return false;
    }
    match (&terms[..], &fusion::terms(original)[..]) {
        ([], []) | ([_], [_]) => true,
        // A sum that starts from minus zero, unrolled, adds the products of two iterations.
        ([first, second], [_]) if preview.original_of(first.product) == preview.original_of(second.product) => false,
        ([first, ..], [expected, ..]) => preview.original_of(first.product) == Some(expected.product),
        _ => false,
    }
}
