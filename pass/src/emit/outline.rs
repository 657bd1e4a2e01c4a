//! Moves vector code into a function of its own, so that short loops do not pay for its registers and its stack.
//!
//! The copies that inlining has made of one loop share that function.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::FunctionValue;
use lanejam_formats::Place;

use crate::later_passes::ONLY_PLAN;
use crate::llvm::edit::{self, Editor};
use crate::llvm::host::Host;
use crate::llvm::value::Block;
use crate::machine::Level;

/// These run code before a function's prologue that may change registers which the C convention does not keep.
const ENTRY_HOOKS: [&str; 2] = ["split-stack", "patchable-function-entry"];

/// These describe a function that the user wrote, or ask for reports on it.
const USERS_OWN: [&str; 10] = [
    "fentry-call",
    "function-instrument",
    "xray-instruction-threshold",
    "alloc-family",
    "modular-format",
    "warn-stack-size",
    "dontcall-error",
    "dontcall-warn",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
];

/// The blocks of one version of one loop. Only the first is entered from outside.
pub struct Outline {
    pub blocks: Vec<Block>,
    pub level: Option<&'static Level>,
    /// Where the loop stands in the source. Profiles tell loops apart by that, so only its copies share a function.
    pub place: Option<Place>,
    /// It has instructions of the original, whose alias metadata holds only in their own place.
    pub runs_scalar: bool,
    pub holds_fallback: bool,
}

/// Returns whether all the new functions are valid IR.
pub fn outline_all(host: Host, ir: &Editor, outlines: &[Outline]) -> bool {
    let saves_registers = ENTRY_HOOKS.iter().all(|hook| host.function.attribute(hook).is_none());
    let mut sharable: Vec<(&Outline, FunctionValue)> = Vec::new();
    for outline in outlines {
        let suffix = outline.level.map_or(".lanejam", |level| level.suffix);
        let Some(function) = ir.outline(&outline.blocks, suffix, saves_registers) else { return false };
        set_attributes(host, ir, function, outline.level);
        if !outline.holds_fallback {
            function.add_attribute(AttributeLoc::Function, ir.context.create_string_attribute(ONLY_PLAN, "true"));
        }
        if !edit::is_valid(function) {
            return false;
        }
        if outline.runs_scalar {
            continue;
        }
        let is_twin =
            |(other, twin): &&(&Outline, _)| other.place == outline.place && edit::are_identical(*twin, function);
        match sharable.iter().find(is_twin) {
            Some(&(_, twin)) => edit::replace_function(function, twin),
            None => sharable.push((outline, function)),
        }
    }
    true
}

/// The new function starts out with its caller's attributes.
fn set_attributes(host: Host, ir: &Editor, function: FunctionValue, level: Option<&Level>) {
    let set = |name, value: &str| {
        function.add_attribute(AttributeLoc::Function, ir.context.create_string_attribute(name, value));
    };
    // The pass gets to this function too, and the loops of a race have no mark of their own.
    set(super::DONE, "true");
    for name in USERS_OWN {
        function.remove_string_attribute(AttributeLoc::Function, name);
    }
    // A list may exempt the caller from coverage hooks by its name, which this function lacks.
    let no_coverage = Attribute::get_named_enum_kind_id("nosanitize_coverage");
    function.add_attribute(AttributeLoc::Function, ir.context.create_enum_attribute(no_coverage, 0));
    // A frame of more than a page could reach past the stack's guard page. Windows probes every such frame anyway.
    if !host.platform().is_windows && host.function.attribute("probe-stack").is_none() {
        set("probe-stack", "inline-asm");
    }
    let mut features = Vec::from_iter(host.function.attribute("target-features").filter(|list| !list.is_empty()));
    features.extend(level.iter().flat_map(|level| level.features()).map(|feature| format!("+{feature}")));
    // The inline assembly has no encoding for the registers that APX adds.
    if host.has_feature("egpr") {
        features.push("-egpr".to_owned());
    }
    if !features.is_empty() {
        set("target-features", &features.join(","));
    }
    if let Some(level) = level {
        set("prefer-vector-width", &(level.target.vector_bytes * 8).to_string());
    }
}
