//! Refuses code that cannot move into another function, as the vector code and its copy of the loop must.
//!
//! ```text
//! for (i = 0; i < n; i++) if (op[i]) code[k++] = &&label;
//! ```

use lanejam_plan::Refusal;

use super::Lifter;
use crate::llvm::value::Value;

/// Such an intrinsic tells about the running function or the machine, as `llvm.returnaddress` does.
fn reads_its_surroundings(instruction: Value) -> bool {
    // A saved stack pointer is only ever restored.
    let is_intrinsic = !["", "llvm.stacksave"].contains(&&*instruction.intrinsic());
    is_intrinsic && instruction.scalar().is_some() && instruction.operands().into_iter().all(Value::is_constant)
}

impl Lifter<'_> {
    /// Call this once all inputs are known.
    pub(super) fn check_movable(&mut self) -> Result<(), Refusal> {
        let is_label = |value: &Value| value.mentions(Value::is_label_address);
        if self.links.inputs.iter().any(is_label) {
            return self.unsupported("the address of a label", self.region.header.terminator());
        }
        // The phis of the exits get their values from the moved blocks.
        let exit_phis = self.region.blocks.iter().flat_map(|block| block.successors()).flat_map(|next| next.phis());
        for instruction in self.region.instructions().chain(exit_phis) {
            if instruction.operands().iter().any(is_label) {
                return self.unsupported("the address of a label", instruction);
            }
            if reads_its_surroundings(instruction) {
                return self.unsupported("an operation that depends on the function that it is in", instruction);
            }
        }
        Ok(())
    }
}
