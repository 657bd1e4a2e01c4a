//! Which functions may be changed, and for which CPUs.

use lanejam_formats::Options;
use lanejam_plan::Target;
use llvm_sys::LLVMCallConv;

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

/// This many functions show a module's own target. Asking them all for each loop would take quadratic time.
const FUNCTIONS_TO_COMPARE: usize = 100;

/// A set of instructions that is chosen at run time.
pub struct Level {
    /// What the CPU test reports for CPUs that have it.
    pub number: u32,
    pub name: &'static str,
    pub target: Target,
    /// Ends the name of the function that holds this version.
    pub suffix: &'static str,
}

/// AVX2 comes without FMA, so that nothing can be fused that the baseline build leaves apart.
pub const AVX2: Level = Level { number: 2, name: "AVX2", target: Target::AVX2, suffix: ".lanejam.avx2" };
pub const AVX512: Level = Level { number: 3, name: "AVX-512", target: Target::AVX512, suffix: ".lanejam.avx512" };

const AVX2_FEATURES: [&str; 5] = ["avx2", "bmi", "bmi2", "lzcnt", "popcnt"];
const AVX512_FEATURES: [&str; 5] = ["avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd"];

/// What LLVM turns on along with each of those.
const IMPLIED_BY_AVX2: [&str; 7] = ["sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx"];
const IMPLIED_BY_AVX512: [&str; 3] = ["fma", "f16c", "evex512"];

impl Level {
    pub fn features(&self) -> impl Iterator<Item = &'static str> {
        AVX2_FEATURES.into_iter().chain(self.if_avx512(&AVX512_FEATURES))
    }

    /// Whether the build leaves this level open: it neither turns off one of its features nor asks for shorter vectors.
    pub fn is_allowed(&self, function: Value) -> bool {
        let listed = function.attribute("target-features").unwrap_or_default();
        let turned_off: Vec<_> = listed.split(',').filter_map(|feature| feature.strip_prefix('-')).collect();
        let mut needed = self.features().chain(IMPLIED_BY_AVX2).chain(self.if_avx512(&IMPLIED_BY_AVX512));
        !needed.any(|feature| turned_off.contains(&feature)) && allows_vectors_of(function, self.target.vector_bytes)
    }

    fn if_avx512(&self, features: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
        let features = if self.target.avx512 { features } else { &[] };
        features.iter().copied()
    }
}

fn allows_vectors_of(function: Value, bytes: u32) -> bool {
    let preferred = function.attribute("prefer-vector-width").and_then(|bits| bits.parse::<u32>().ok());
    preferred.is_none_or(|bits| bits >= 8 * bytes)
}

#[derive(Clone, Copy)]
pub enum Machine {
    /// The function's own target has AVX2.
    Native(Target),
    Dispatched,
}

impl Machine {
    /// `None` if the function is to be left alone.
    pub fn of(host: Host, options: &Options) -> Option<Self> {
        if !may_use_vectors(host) {
            return None;
        }
        if host.has_feature("avx2") {
            return Some(Self::Native(native_target(host)));
        }
        if options.no_dispatch || is_freestanding(host) || !AVX2.is_allowed(host.function) {
            return None;
        }
        Some(Self::Dispatched)
    }
}

/// Whether callers may count on their vector registers, whose upper halves are lost around a call of vector code.
fn keeps_vectors(host: Host) -> bool {
    use LLVMCallConv::{LLVMCCallConv, LLVMFastCallConv, LLVMWin64CallConv, LLVMX8664SysVCallConv};
    let ordinary = [LLVMCCallConv, LLVMFastCallConv, LLVMX8664SysVCallConv, LLVMWin64CallConv];
    !ordinary.into_iter().any(|convention| convention as u32 == host.calling_convention())
        || host.function.attribute("no_caller_saved_registers").is_some()
}

/// A kernel or a boot loader may have no clock and no memory for verdicts, and a recursion no stack to spare.
pub fn may_race(host: Host) -> bool {
    !is_freestanding(host) && !host.calls_itself()
}

fn is_freestanding(host: Host) -> bool {
    !host.platform().is_hosted() || host.function.attribute("no-builtins").is_some()
}

/// In a handler of Windows' exceptions, LLVM drops a call that does not name that handler.
fn has_funclets(host: Host) -> bool {
    let starts_handler = |instruction: Value| matches!(&*instruction.opcode(), "catchpad" | "cleanuppad");
    !host.platform().is_hosted() && host.instructions().any(starts_handler)
}

pub fn may_use_vectors(host: Host) -> bool {
    let function = host.function;
    let has_soft_floats = function.attribute("use-soft-float").is_some_and(|soft| soft == "true")
        || function.attribute("target-features").is_some_and(|features| features.contains("+soft-float"));
    host.platform().is_x86_64
        && !has_soft_floats
        && allows_vectors_of(function, AVX2.target.vector_bytes)
        && !host.never_ran()
        && !keeps_vectors(host)
        && !has_funclets(host)
        // A resolver may run before the stack's canary, which a larger frame could come to need, has been set up.
        && !function.users().any(Value::is_indirect_function)
        && LEAVE_ALONE.iter().all(|name| function.attribute(name).is_none())
}

fn native_target(host: Host) -> Target {
    let avx512 = AVX512_FEATURES.iter().all(|feature| host.has_feature(feature));
    let tuning = host.function.attribute("tune-cpu").or_else(|| host.function.attribute("target-cpu"));
    let is_intel = tuning.is_some_and(|cpu| INTEL.iter().any(|name| cpu.starts_with(name)));
    Target {
        vector_bytes: if avx512 && host.vector_bits() == 512 { 64 } else { 32 },
        avx512,
        vbmi2: avx512 && host.has_feature("avx512vbmi2"),
        fast_masked_stores: avx512 || is_intel,
    }
}

/// Whether the source gave this function a target of its own, as `target` and `target_clones` do.
pub fn has_own_target(host: Host) -> bool {
    let features = |function: Value| function.attribute("target-features").map(|list| list.len());
    let own = features(host.function);
    // The referee of the races has the least target of all.
    let is_users = |function: &Value| !function.symbol().starts_with("lanejam.");
    let others = host.module_functions().filter(|&other| other != host.function).filter(is_users);
    let others = others.filter_map(features).take(FUNCTIONS_TO_COMPARE).min();
    // With nothing to compare with, features that the CPU lacks may as well come from an attribute as from a flag.
    let exceeds_cpu = host.function.attribute("target-cpu").is_some_and(|cpu| cpu == "x86-64")
        && ["sse3", "popcnt"].iter().any(|f| host.has_feature(f));
    host.is_version() || others.map_or(exceeds_cpu, |other| Some(other) < own)
}
