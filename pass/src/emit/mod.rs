//! Writes planned programs into the function. Nothing here can refuse.

mod assembly;
mod bound;
mod counters;
mod cpu;
mod fallback;
mod floats;
mod memory;
mod operations;
mod outline;
mod race;
mod raisers;
mod referee;
mod scalar;
mod site;
mod statements;
mod statics;

use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::values::{BasicValueEnum, PointerValue};
use itertools::Itertools;
use lanejam_plan::Plan;
use lanejam_plan::ir::graph::{self, Graph};
use lanejam_plan::ir::program::Label;
use rustc_hash::{FxHashMap, FxHashSet};

use self::bound::Bound;
use self::counters::Counters;
pub use self::counters::Slot;
use self::outline::Outline;
use self::site::Site;
use crate::lift::aliases::has_inlined_tag;
use crate::lift::{Links, Region};
use crate::llvm::edit::{self, Editor};
use crate::llvm::host::Host;
use crate::llvm::value::{Block, Value};
use crate::machine::Level;

/// Loop metadata that keeps the pass from taking a loop twice, and LLVM's own passes free to.
/// As an attribute, it keeps the pass out of a function that it has made.
pub const DONE: &str = "lanejam.done";

type Emitted<T = ()> = Result<T, BuilderError>;

pub struct Version {
    pub plan: Plan,
    /// The instructions that it needs, if the function's own target lacks them.
    pub level: Option<&'static Level>,
}

pub struct Job {
    pub region: Region,
    pub links: Links,
    /// The narrowest first.
    pub versions: Vec<Version>,
    /// Where to count which code runs, if that is wanted.
    pub slot: Option<Slot>,
}

/// What the programs of one function have in common.
#[derive(Default)]
struct Shared {
    variables: Vec<Value>,
    outlines: Vec<Outline>,
    /// What its raced sites share with the referee.
    card: Option<Value>,
}

/// Emits one program.
struct Emitter<'a, 'e> {
    ir: &'e Editor<'a>,
    shared: &'e mut Shared,
    graph: &'e Graph,
    inputs: &'e [Value],
    /// If the program stands for a loop: its site, and where it goes to decline.
    site: Option<(&'e Site<'a, 'e>, BasicBlock<'a>)>,
    counters: Option<Counters<'a, 'e>>,
    /// Comparisons may raise invalid for a quiet NaN.
    may_signal: bool,
    /// The vectors that get a fence, since some of their lanes may go unused.
    partly_used: FxHashSet<graph::Value>,
    variables: Vec<PointerValue<'a>>,
    values: FxHashMap<graph::Value, BasicValueEnum<'a>>,
    ends: FxHashMap<Label, BasicBlock<'a>>,
    buffers: FxHashMap<u32, PointerValue<'a>>,
    /// New blocks go in front of this one.
    next_block: BasicBlock<'a>,
    /// The blocks so far, if they are to move into a function of their own.
    outlined: Option<Vec<Block>>,
}

impl<'a, 'e> Emitter<'a, 'e> {
    fn new(
        ir: &'e Editor<'a>,
        shared: &'e mut Shared,
        graph: &'e Graph,
        inputs: &'e [Value],
        variables: Vec<PointerValue<'a>>,
        next_block: BasicBlock<'a>,
    ) -> Self {
        Self {
            ir,
            shared,
            graph,
            inputs,
            site: None,
            counters: None,
            may_signal: false,
            partly_used: FxHashSet::default(),
            variables,
            values: FxHashMap::default(),
            ends: FxHashMap::default(),
            buffers: FxHashMap::default(),
            next_block,
            outlined: None,
        }
    }

    fn site(&self) -> &'e Site<'a, 'e> {
        self.site.expect("the program stands for a loop").0
    }
}

/// Returns whether the result is valid IR.
pub fn emit(host: Host, jobs: &[Job]) -> Emitted<bool> {
    let ir = Editor::new(host);
    let mut shared = Shared::default();
    let static_variables = statics::named(host);
    // This needs LLVM's analyses, which the first new block outdates.
    for job in jobs {
        prepare_original(host, job);
    }
    let bounds = jobs.iter().map(|job| Bound::find(host, job)).collect_vec();
    for marker in jobs.iter().flat_map(|job| &job.links.needless_markers).unique() {
        marker.instruction().erase_from_basic_block();
    }
    for (job, bound) in jobs.iter().zip(bounds) {
        site::emit(&ir, &mut shared, job, bound)?;
        // Taken site by site, the copies of one loop get their phis in the same order, and can share a function.
        ir.promote(std::mem::take(&mut shared.variables));
    }
    if !outline::outline_all(host, &ir, &shared.outlines) {
        return Ok(false);
    }
    if statics::may_escape(host, &static_variables) {
        host.reanalyze_globals();
    }
    Ok(edit::is_valid(ir.function))
}

/// What a pragma can ask for, and LLVM may no longer manage in a loop that pauses.
const REQUESTS: [&str; 5] = [
    "llvm.loop.unroll_and_jam.",
    "llvm.loop.unroll.enable",
    "llvm.loop.unroll.full",
    "llvm.loop.unroll.count",
    "llvm.loop.distribute.enable",
];

fn prepare_original(host: Host, job: &Job) {
    // LLVM's vectorizer believes these across iterations. Stock code may be right by luck, at the width that it is given.
    let instructions = job.region.blocks.iter().flat_map(|block| block.instructions());
    for access in instructions.filter(|&each| each.address().is_some() && has_inlined_tag(host.function, each)) {
        access.drop_tag();
    }
    for lp in job.region.blocks.iter().filter_map(|&block| host.loop_of(block).filter(|lp| lp.header() == block)) {
        let latch = lp.ends().expect("a lifted loop has a latch").1;
        // With a second way in, LLVM forgets the tests before a loop, and would no longer unroll one that ends on `>`.
        host.exit_on_equality(lp);
        // The plan stands in for what was requested, so LLVM must not warn that it could not do that.
        if lp.option("llvm.loop.vectorize.enable") == Some(1) {
            latch.set_loop_option("llvm.loop.isvectorized", 1, &["llvm.loop.vectorize."]);
        }
        latch.set_loop_option(DONE, 1, &REQUESTS);
    }
}

impl Shared {
    fn variable<'a>(&mut self, ir: &Editor<'a>, ty: inkwell::types::BasicTypeEnum<'a>) -> Emitted<PointerValue<'a>> {
        let entry = ir.function.get_first_basic_block().expect("a function with a loop has a block");
        let variable = memory::builder_at_start(ir, entry).build_alloca(ty, "")?;
        self.variables.push(Value::of(variable));
        Ok(variable)
    }
}
