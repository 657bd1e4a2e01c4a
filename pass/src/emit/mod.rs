//! Writes planned programs into the function. Nothing here can refuse.

mod assembly;
mod cpu;
mod floats;
mod memory;
mod operations;
mod outline;
mod scalar;
mod statements;

use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::values::{BasicValueEnum, PointerValue};
use itertools::Itertools;
use lanejam_plan::Plan;
use lanejam_plan::ir::graph::{self, Graph};
use lanejam_plan::ir::program::Label;
use rustc_hash::FxHashMap;

use self::outline::Outline;
use crate::lift::{Links, Region};
use crate::llvm::edit::{self, Editor};
use crate::llvm::host::Host;
use crate::llvm::value::{Block, Value};
use crate::machine::Level;

/// Loop metadata that keeps the pass from taking a loop twice, and LLVM's own passes free to.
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
    /// The best first; the first that the CPU can run is used.
    pub versions: Vec<Version>,
}

/// What the programs of one function have in common.
#[derive(Default)]
struct Shared {
    variables: Vec<Value>,
    outlines: Vec<Outline>,
}

/// Emits one program.
struct Emitter<'a, 'e> {
    ir: &'e Editor<'a>,
    shared: &'e mut Shared,
    job: &'e Job,
    graph: &'e Graph,
    /// Comparisons may raise invalid for a quiet NaN.
    may_signal: bool,
    level: Option<&'static Level>,
    variables: Vec<PointerValue<'a>>,
    values: FxHashMap<graph::Value, BasicValueEnum<'a>>,
    ends: FxHashMap<Label, BasicBlock<'a>>,
    buffers: FxHashMap<u32, PointerValue<'a>>,
    /// The ways into the remainder, and into the original loop.
    resume: BasicBlock<'a>,
    declined: BasicBlock<'a>,
    /// Where to go if the CPU cannot run this version.
    otherwise: BasicBlock<'a>,
    /// The vector code, which moves into a function of its own so that short loops do not pay for its registers and stack.
    outlined: Option<Vec<Block>>,
}

/// Returns whether the result is valid IR.
pub fn emit(host: Host, jobs: &[Job]) -> Emitted<bool> {
    let ir = Editor::new(host);
    let mut shared = Shared::default();
    // This needs LLVM's analyses, which the first new block outdates.
    for job in jobs {
        prepare_original(host, job);
    }
    for job in jobs {
        emit_job(&ir, &mut shared, job)?;
    }
    ir.promote(shared.variables);
    Ok(outline::outline_all(host, &ir, &shared.outlines) && edit::is_valid(ir.function))
}

fn prepare_original(host: Host, job: &Job) {
    for lp in job.region.blocks.iter().filter_map(|&block| host.loop_of(block).filter(|lp| lp.header() == block)) {
        let latch = lp.ends().expect("a lifted loop has a latch").1;
        // With a second way in, LLVM forgets the tests before a loop, and would no longer unroll one that ends on `>`.
        host.exit_on_equality(lp);
        // The requests have been met, so LLVM must not warn that they were not.
        if lp.option("llvm.loop.vectorize.enable") == Some(1) {
            latch.set_loop_option("llvm.loop.isvectorized", 1, "llvm.loop.vectorize.");
        }
        latch.set_loop_option(DONE, 1, "llvm.loop.unroll_and_jam.");
    }
}

fn emit_job<'a>(ir: &Editor<'a>, shared: &mut Shared, job: &Job) -> Emitted {
    let Job { region, links, versions } = job;
    let declined = ir.context.prepend_basic_block(region.header.basic(), "lanejam.original");
    let resume = ir.context.prepend_basic_block(declined, "lanejam.resume");
    let starts =
        versions.iter().map(|_| ir.context.prepend_basic_block(resume, "lanejam")).chain([declined]).collect_vec();
    region.preheader.divert(region.header, Block::of(starts[0]), Block::of(declined));
    ir.locate_at(region.latch.terminator());

    let state: Vec<_> = links.state.iter().map(|phi| shared.variable(ir, phi.basic().get_type())).try_collect()?;
    ir.builder.position_at_end(starts[0]);
    for (phi, &variable) in links.state.iter().zip(&state) {
        ir.builder.build_store(variable, phi.incoming_from(Block::of(declined)).basic())?;
    }
    for (version, blocks) in versions.iter().zip(starts.windows(2)) {
        let program = &version.plan.program;
        let mut emitter = Emitter {
            ir,
            shared,
            job,
            graph: &program.graph,
            may_signal: floats::may_signal(links, &program.graph),
            level: version.level,
            variables: state.clone(),
            values: FxHashMap::default(),
            ends: FxHashMap::default(),
            buffers: FxHashMap::default(),
            resume,
            declined,
            otherwise: blocks[1],
            outlined: None,
        };
        for &ty in &program.variables[state.len()..] {
            let variable = emitter.shared.variable(ir, emitter.ty(ty))?;
            emitter.variables.push(variable);
        }
        ir.builder.position_at_end(blocks[0]);
        if emitter.statements(&program.body)? {
            ir.builder.build_unconditional_branch(resume)?;
        }
    }
    ir.builder.position_at_end(declined);
    ir.builder.build_unconditional_branch(region.header.basic())?;
    ir.builder.position_at_end(resume);
    if Block::of(resume).predecessors() == 0 {
        return ir.builder.build_unreachable().map(drop);
    }

    // A copy runs the remainder, so that LLVM still compiles the original exactly as it would have.
    let mut copies = links.state.iter().copied().chain([region.latch.terminator()]).collect_vec();
    let blocks = ir.copy_loop(&region.blocks, Block::of(declined), Block::of(resume), &mut copies);
    for (phi, &variable) in copies.iter().zip(&state) {
        phi.set_incoming(Block::of(resume), ir.builder.build_load(phi.basic().get_type(), variable, "")?);
    }
    if !versions.iter().any(|version| version.plan.program.runs_scalar()) {
        let latch = copies[state.len()].block().expect("a terminator is in a block");
        for option in ["llvm.loop.unroll.disable", "llvm.loop.isvectorized"] {
            latch.set_loop_option(option, 1, option);
        }
    }
    ir.builder.build_unconditional_branch(blocks[0].basic()).map(drop)
}

impl Shared {
    fn variable<'a>(&mut self, ir: &Editor<'a>, ty: inkwell::types::BasicTypeEnum<'a>) -> Emitted<PointerValue<'a>> {
        let entry = ir.function.get_first_basic_block().expect("a function with a loop has a block");
        let variable = memory::builder_at_start(ir, entry).build_alloca(ty, "")?;
        self.variables.push(Value::of(variable));
        Ok(variable)
    }
}
