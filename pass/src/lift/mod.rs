//! Lifts a loop or nest of LLVM IR into the form. Nothing here changes the IR.

pub mod aliases;
mod arithmetic;
mod breaks;
mod bulk;
mod calls;
mod control;
mod effects;
mod forks;
mod hints;
mod intrinsics;
mod locals;
mod movable;
mod nearest;
mod openmp;
mod overflow;
mod pairs;
mod region;
pub mod rounding;
mod ruled_out;
mod skipped;
mod tables;
mod triples;
mod variable_arrays;

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::analysis::logic::Logic;
use lanejam_plan::ir::form::{Form, Origin};
use lanejam_plan::ir::graph::{self, Graph};
use rustc_hash::FxHashMap;

pub use self::control::is_fatal;
pub use self::region::Region;
use crate::llvm::host::Host;
use crate::llvm::value::{Block, Value};

/// A function or an outer loop with more blocks than this outside a loop is mainly about something else.
const BLOCKS_AROUND_A_KERNEL: usize = 16;

const SANITIZERS: [&str; 5] =
    ["sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_thread", "sanitize_type"];

/// What the form's numbers stand for in the IR.
#[derive(Clone, Default)]
pub struct Links {
    pub inputs: Vec<Value>,
    pub origins: Vec<Value>,
    /// The instruction of each leaf that a statement defines.
    pub leaves: FxHashMap<graph::Value, Value>,
    /// The phis of the original loop that a program's first variables stand for.
    pub state: Vec<Value>,
    /// The lifetime markers, anywhere in the function, that have to go if the region is transformed.
    pub needless_markers: Vec<Value>,
    /// For the calls that give a complex number, the part that each origin stands for.
    pub call_parts: FxHashMap<Origin, u32>,
    pub multiplies_floats: bool,
    /// The instructions whose rounding a rehearsal has to confirm.
    pub to_rehearse: Vec<Value>,
    /// It calls `round`, which a copy with newer instructions would expand into a sum that obeys the rounding mode.
    pub rounds_in_library: bool,
    /// Stock LLVM raises invalid for any NaN that the region tests with `<` and the like.
    pub signals_on_nan: bool,
}

impl Links {
    pub fn origin(&mut self, instruction: Value) -> Origin {
        self.origins.push(instruction);
        Origin(self.origins.len() as u32 - 1)
    }

    pub fn instruction(&self, origin: Origin) -> Value {
        self.origins[origin.0 as usize]
    }
}

struct Lifter<'a> {
    host: Host,
    region: &'a Region,
    has_fma: bool,
    /// Whether the loop being lifted has none inside, and whether a load in it has been forked.
    is_in_innermost_loop: bool,
    has_forked_load: bool,
    /// The phi that each carried value stands for.
    phis: FxHashMap<graph::Value, Value>,
    graph: Graph,
    logic: Logic,
    links: &'a mut Links,
    values: FxHashMap<Value, graph::Value>,
    /// The two parts of each pair, by their numbers.
    parts: FxHashMap<(Value, u32), graph::Value>,
    moves_records: bool,
    /// The kind of three-field record that the region loads, if any.
    loaded_triple: Option<triples::Triple>,
    /// When each block is reached within an iteration.
    reached: FxHashMap<Block, graph::Value>,
    /// What holds whenever an instruction is needed.
    conditions: FxHashMap<Value, Vec<skipped::Condition>>,
    /// When each edge within an iteration is taken.
    edges: FxHashMap<(Block, Block), graph::Value>,
    /// What each stack variable that lives for one iteration holds so far.
    locals: FxHashMap<Value, Option<graph::Value>>,
    variable_arrays: Vec<(graph::Value, Origin)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Transforming,
    /// Finding what would be in the way if the rounding were certain. No plan for such a form may be emitted.
    LookingPastRounding,
}

/// `links` is filled as far as lifting gets, so that a refusal can name its culprit.
pub fn lift(host: Host, region: &Region, links: &mut Links, purpose: Purpose) -> Result<Form, Refusal> {
    region.check_size(host)?;
    let mut lifter = Lifter {
        host,
        region,
        has_fma: rounding::has_fma(host),
        is_in_innermost_loop: false,
        has_forked_load: false,
        phis: FxHashMap::default(),
        graph: Graph::default(),
        logic: Logic::default(),
        links,
        values: FxHashMap::default(),
        parts: FxHashMap::default(),
        moves_records: false,
        loaded_triple: None,
        reached: FxHashMap::default(),
        conditions: FxHashMap::default(),
        edges: FxHashMap::default(),
        locals: FxHashMap::default(),
        variable_arrays: Vec::new(),
    };
    for &lp in &region.loops {
        lifter.check_cycles_are_loops(lp)?;
    }
    lifter.find_locals()?;
    let always = lifter.graph.truth(true);
    let mut root = match region.loops[..] {
        [only] => {
            lifter.links.state = region.header.phis().collect();
            lifter.lift_loop(only, always)?
        }
        _ => lifter.lift_run()?,
    };
    lifter.check_movable()?;
    let instructions = region.instructions().collect_vec();
    if purpose == Purpose::Transforming {
        lifter.check_rounding(&instructions)?;
    }
    lifter.links.multiplies_floats = instructions.iter().copied().any(rounding::multiplies_floats);
    lifter.links.rounds_in_library = instructions.iter().any(|call| call.intrinsic() == "llvm.round");
    lifter.links.signals_on_nan = lifter.signals_on_nan(&instructions);
    lifter.mark_readable(&mut root);
    root.hints.moves_records = lifter.moves_records;
    root.hints.tests_overflow = instructions.iter().any(|call| overflow::Checked::named(&call.intrinsic()).is_some());
    lifter.read_tables(&root);
    let aliases = lifter.aliases(&root)?;
    let can_finish = lifter.can_finish();
    let parent = host.loop_of(region.preheader);
    let surroundings = parent.map_or(host.block_count(), |parent| host.blocks(parent).len());
    let skips_elements = parent.is_some() && root.stops_at_an_element(&lifter.graph);
    let is_incidental = skips_elements || surroundings > region.blocks.len() + BLOCKS_AROUND_A_KERNEL;
    let uses_field = lifter.links.inputs.iter().any(|&input| is_integer_field(input));
    let sanitized = lifter.is_sanitized();
    Ok(Form {
        graph: lifter.graph,
        root,
        aliases,
        is_run: region.loops.len() > 1,
        can_finish,
        sanitized,
        regroups: instructions.iter().any(|instruction| instruction.may_reassociate()),
        is_fast_math: rounding::is_fast_math(&instructions),
        has_open_bits: instructions.iter().any(|instruction| instruction.is_relaxed()),
        computes_floats: instructions.iter().copied().any(rounding::computes_float),
        may_fold_floats: rounding::may_fold_floats(host, &instructions),
        is_incidental,
        loops_around: loops_around(host, region.preheader),
        uses_field,
        variable_arrays: lifter.variable_arrays,
    })
}

fn loops_around(host: Host, block: Block) -> usize {
    let child_around = |parent| host.loops_in(parent).into_iter().find(|lp| lp.contains(block));
    std::iter::successors(child_around(None), |&lp| child_around(Some(lp))).count()
}

/// Fortran's arguments are loaded too, but straight from a pointer that was passed.
fn is_integer_field(value: Value) -> bool {
    let is_integer = value.scalar().is_some_and(|scalar| !scalar.is_float()) && !value.is_pointer();
    is_integer && value.opcode() == "load" && !value.operands()[0].is_argument()
}

impl Lifter<'_> {
    fn origin(&mut self, instruction: Value) -> Origin {
        self.links.origin(instruction)
    }

    fn unsupported<T>(&mut self, what: &'static str, instruction: Value) -> Result<T, Refusal> {
        Err(Refusal::Unsupported { what, at: self.origin(instruction) })
    }

    fn is_sanitized(&self) -> bool {
        SANITIZERS.iter().any(|name| self.host.function.attribute(name).is_some())
    }

    fn is_inside(&self, value: Value) -> bool {
        value.block().is_some_and(|block| self.region.blocks.contains(&block))
    }

    /// Whether the code after the region needs nothing from it but what its carried values would be next.
    fn can_finish(&self) -> bool {
        let from_latch = |phi: Value| phi.incoming_from(self.region.latch);
        let nexts = self.links.state.iter().copied().map(from_latch).collect_vec();
        let is_available = |value: Value| nexts.contains(&value) || !self.is_inside(value);
        self.region.exit.is_some_and(|exit| exit.phis().map(from_latch).all(is_available))
    }

    /// A leaf for a value that a statement of the form defines.
    fn define(&mut self, instruction: Value) -> Result<graph::Value, Refusal> {
        let scalar = self.scalar(instruction)?;
        let leaf = self.graph.define(scalar);
        if instruction.is_pointer() {
            self.graph.pointers.insert(leaf);
        }
        self.values.insert(instruction, leaf);
        self.links.leaves.insert(leaf, instruction);
        Ok(leaf)
    }
}
