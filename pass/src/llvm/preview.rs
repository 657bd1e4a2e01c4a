//! A copy of the function on which some of LLVM's passes have run.

use llvm_sys::core::LLVMGetDebugLocLine;

use super::ffi;
use super::host::Host;
use super::value::Value;

/// Its instructions are deleted with it.
pub struct Preview {
    host: Host,
    copy: Value,
    originals: Vec<Value>,
}

impl Host {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.function.body()
    }

    /// 2 for `-O2` and 3 for `-O3`.
    pub fn speed_level(self) -> u32 {
        // SAFETY: the host is live.
        unsafe { ffi::bridge_speed_level(self.raw) }
    }

    /// What flags such as `-floop-interchange` and `-fno-vectorize` have chosen.
    pub fn later_passes(self) -> ffi::LaterPasses {
        // SAFETY: it only reads flags.
        unsafe { ffi::bridge_later_passes() }
    }

    /// The passes are written as for `opt -passes`.
    pub fn preview(self, passes: &str) -> Preview {
        // SAFETY: the host is live, and the text outlives the call.
        let copy = Value(unsafe { ffi::bridge_preview(self.raw, passes.into()) });
        Preview { host: self, copy, originals: self.instructions().collect() }
    }
}

impl Preview {
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.copy.body()
    }

    /// The instruction of the real function that this one was made from, unless a pass has merged or hoisted it.
    pub fn original_of(&self, instruction: Value) -> Option<Value> {
        // SAFETY: it is an instruction. The bridge has given each original its number as a line.
        let line = unsafe { LLVMGetDebugLocLine(instruction.0) };
        Some(self.originals[line.checked_sub(1)? as usize])
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the copy.
        unsafe { ffi::bridge_drop_preview(self.host.raw, self.copy.0) }
    }
}
