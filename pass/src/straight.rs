//! Offers a function without loops to the planner of blocks, as the body of a loop that runs once.
//!
//! ```c
//! void transpose(const short *in, long pitch, short *out) {
//!     for (int r = 0; r < 8; r++) for (int c = 0; c < 8; c++) out[8 * c + r] = in[r * pitch + c];
//! }
//! ```
//!
//! LLVM has unrolled these loops completely before the pass runs. The new loop is taken away again if it gets no plan.

use itertools::Itertools;
use lanejam_plan::cost::block::LEAST_LOADS_IN_FUNCTION;

use crate::llvm::edit::Editor;
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::{Block, Value};
use crate::machine;

/// The loop around the body of a function.
struct Wrapper {
    header: Block,
    /// The block with the return.
    exit: Block,
    latch_branch: Value,
    /// A phi that carries the function's result, since a plan can hand back only carried values.
    result: Option<Value>,
}

/// `run` returns whether it has changed the function, and so does this.
pub fn with_wrapper(host: Host, run: impl FnOnce() -> bool) -> bool {
    let Some(only_return) = return_of_candidate(host) else { return run() };
    let wrapper = Wrapper::add(host, only_return);
    if !run() {
        wrapper.remove();
    }
    true
}

/// Whether this is such a loop. The source has none there, so it gets no remark unless it is transformed.
pub fn is_wrapper(lp: Loop) -> bool {
    lp.ends().and_then(|(_, latch)| latch.condition()).is_some_and(Value::is_constant)
}

/// Before a link, the function may yet be inlined, which a plan would prevent.
fn return_of_candidate(host: Host) -> Option<Value> {
    if host.is_before_link || !host.loops_in(None).is_empty() {
        return None;
    }
    let blocks = Editor::new(host).function.get_basic_block_iter().map(Block::of).collect_vec();
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    let loads = instructions().filter(|instruction| instruction.opcode() == "load" && !instruction.is_pointer());
    let most_of_one_type = loads.filter_map(Value::scalar).counts().into_values().max()?;
    if most_of_one_type < LEAST_LOADS_IN_FUNCTION {
        return None;
    }
    let goes_on = |instruction: &Value| instruction.block().is_some_and(|block| !crate::lift::is_fatal(block));
    let has_call = instructions().filter(goes_on).any(|call| call.opcode() == "call" && call.intrinsic().is_empty());
    let only_return = instructions().filter(|instruction| instruction.opcode() == "ret").exactly_one().ok()?;
    let is_allocation = |instruction: &Value| instruction.opcode() == "alloca";
    let allocates_later = instructions().skip_while(is_allocation).any(|instruction| is_allocation(&instruction));
    (!has_call && !allocates_later && machine::may_use_vectors(host)).then_some(only_return)
}

impl Wrapper {
    fn add(host: Host, only_return: Value) -> Self {
        let ir = Editor::new(host);
        let entry = Block::of(ir.function.get_first_basic_block().expect("a function with a return has a block"));
        let first = entry.instructions().find(|instruction| instruction.opcode() != "alloca");
        let header = first.expect("a block ends in a terminator").split_block();
        let latch = only_return.block().expect("an instruction is in a block");
        let exit = only_return.split_block();

        latch.terminator().instruction().erase_from_basic_block();
        ir.builder.position_at_end(latch.basic());
        let always = ir.context.bool_type().const_all_ones();
        let branch = ir.builder.build_conditional_branch(always, exit.basic(), header.basic());
        let latch_branch = Value::of(branch.expect("the builder has a position"));

        let result = only_return.operands().pop().map(|returned| {
            ir.builder.position_at(header.basic(), &header.basic().get_first_instruction().expect("it is not empty"));
            let ty = returned.basic().get_type();
            let phi = Value::of(ir.builder.build_phi(ty, "").expect("the builder has a position"));
            phi.add_incoming(entry, ty.const_zero());
            phi.add_incoming(latch, returned.basic());
            phi
        });
        host.reanalyze_loops();
        Self { header, exit, latch_branch, result }
    }

    fn remove(self) {
        let latch = self.latch_branch.block().expect("an instruction is in a block");
        for added in self.result.into_iter().chain([self.latch_branch]) {
            added.instruction().erase_from_basic_block();
        }
        let builder = latch.basic().get_context().create_builder();
        builder.position_at_end(latch.basic());
        builder.build_unconditional_branch(self.exit.basic()).expect("the builder has a position");
        self.exit.merge_into_predecessor();
        self.header.merge_into_predecessor();
    }
}
