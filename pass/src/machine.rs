//! Which functions may be changed, and for which CPUs.

use lanejam_formats::Options;
use lanejam_plan::Target;

use crate::llvm::host::Host;
use crate::llvm::value::Value;

const LEAVE_ALONE: [&str; 8] =
    ["optnone", "strictfp", "noimplicitfloat", "optsize", "minsize", "naked", "cold", "presplitcoroutine"];
/// CPUs on which masked stores are known to be fast, by the start of their names.
const INTEL: [&str; 12] = [
    "haswell",
    "broadwell",
    "skylake",
    "core-avx2",
    "alderlake",
    "raptorlake",
    "meteorlake",
    "arrowlake",
    "lunarlake",
    "pantherlake",
    "sierraforest",
    "clearwaterforest",
];

/// A set of instructions that is chosen at run time.
pub struct Level {
    /// What the CPU test reports for CPUs that have it.
    pub number: u32,
    pub name: &'static str,
    pub target: Target,
    pub features: &'static str,
}

/// AVX2 comes without FMA, so that nothing can be fused that the baseline build leaves apart.
pub const AVX2: Level =
    Level { number: 2, name: "AVX2", target: Target::AVX2, features: "+avx2,+bmi,+bmi2,+lzcnt,+popcnt" };
pub const AVX512: Level = Level {
    number: 3,
    name: "AVX-512",
    target: Target::AVX512,
    features: "+avx2,+bmi,+bmi2,+lzcnt,+popcnt,+avx512f,+avx512vl,+avx512bw,+avx512dq,+avx512cd",
};

#[derive(Clone, Copy)]
pub enum Machine {
    /// The function's own target has AVX2.
    Native(Target),
    Dispatched,
}

impl Machine {
    pub fn of(host: Host, options: &Options) -> Option<Self> {
        let (attribute, platform) = (|name| host.function.attribute(name), host.platform());
        let is_soft = attribute("use-soft-float").is_some_and(|soft| soft == "true");
        let prefers_narrow = attribute("prefer-vector-width").is_some_and(|bits| bits == "128");
        if !platform.is_x86_64
            || is_soft
            || prefers_narrow
            || host.never_ran()
            || LEAVE_ALONE.iter().any(|name| attribute(name).is_some())
        {
            return None;
        }
        if host.has_feature("avx2") {
            let avx512 =
                ["avx512vl", "avx512bw", "avx512dq", "avx512cd"].iter().all(|feature| host.has_feature(feature));
            let tuning = attribute("tune-cpu").or_else(|| attribute("target-cpu")).unwrap_or_default();
            return Some(Self::Native(Target {
                vector_bytes: if avx512 && host.vector_bits() == 512 { 64 } else { 32 },
                avx512,
                vbmi2: avx512 && host.has_feature("avx512vbmi2"),
                fast_masked_stores: avx512 || INTEL.iter().any(|name| tuning.starts_with(name)),
            }));
        }
        let features = attribute("target-features").unwrap_or_default();
        let is_narrowed =
            features.split(',').any(|feature| ["-avx", "-avx2", "-sse", "-sse2", "+soft-float"].contains(&feature));
        let is_freestanding = !platform.is_hosted || attribute("no-builtins").is_some();
        (!options.no_dispatch && !is_narrowed && !is_freestanding).then_some(Self::Dispatched)
    }
}

/// Whether the source gave this function a target of its own, as `target` and `target_clones` do.
pub fn has_own_target(host: Host) -> bool {
    let features = |function: Value| function.attribute("target-features").map(|list| list.len());
    let own = features(host.function);
    let others = host.module_functions().filter(|&other| other != host.function).filter_map(features).min();
    // With nothing to compare with, features that the CPU lacks may as well come from an attribute as from a flag.
    let exceeds_cpu = host.function.attribute("target-cpu").is_some_and(|cpu| cpu == "x86-64")
        && ["sse3", "popcnt"].iter().any(|f| host.has_feature(f));
    host.is_version() || others.map_or(exceeds_cpu, |other| Some(other) < own)
}
