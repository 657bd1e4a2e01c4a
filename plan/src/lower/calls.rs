//! Calls that the source makes in a loop.

use super::widen::Lanes;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::Call;
use crate::ir::graph::Value;
use crate::ir::program::Statement;

impl Lanes<'_> {
    /// Makes the call if `when` holds in some lane, and binds its result. `when` is the call's own condition, or that
    /// narrowed to the active lanes.
    ///
    /// A call without a result only sets `errno`, always to the same code, so one call serves all lanes.
    pub fn call(&mut self, b: &mut Builder, call: &Call, when: Value) {
        let is_made = self.any(b, when);
        let args = call.args.iter().map(|&arg| self.scalar(b, arg)).collect();
        let origin = call.origin;
        let Some(leaf) = call.result else {
            b.when(is_made, RARELY, |b| b.push(Statement::Call { result: None, args, origin }));
            return;
        };
        assert_eq!(self.width, 1, "a call with a result is made for one iteration");
        let ty = self.source[leaf].ty;
        let kept = b.zeroed(ty);
        b.when(is_made, 1.0, |b| {
            let result = b.define(ty);
            b.push(Statement::Call { result: Some(result), args, origin });
            b.set(kept, result);
        });
        let result = b.get(kept);
        self.bind_scalar(leaf, result);
    }
}
