//! Calls that the source makes in a loop. They have no vector forms, so the lanes take turns.

use itertools::Itertools;

use super::held::Held;
use super::widen::Lanes;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::{Call, Origin};
use crate::ir::graph::Value;
use crate::ir::program::Statement;
use crate::ir::types::Type;

impl Lanes<'_> {
    /// Makes the call for the active lanes in which `when` holds, and binds its result.
    ///
    /// One call serves all lanes if they have the same arguments. So it does if it has no result: it then only sets
    /// `errno`, always to the same code.
    pub fn call(&mut self, b: &mut Builder, call: &Call, when: Value) {
        let is_made = self.any(b, when);
        let origin = call.origin;
        let Some(leaf) = call.result else {
            let args = call.args.iter().map(|&arg| self.scalar(b, arg)).collect();
            b.when(is_made, RARELY, |b| b.push(Statement::Call { result: None, args, origin }));
            return;
        };
        let ty = self.source[leaf].ty;
        if !call.args.iter().any(|&arg| self.varies(arg)) {
            let args = call.args.iter().map(|&arg| self.scalar(b, arg)).collect();
            return self.bind_scalar(leaf, b.call_if(is_made, ty, args, origin));
        }
        let unmade =
            self.spans(b, ty.scalar).iter().map(|span| b.constant(ty.scalar.lanes(span.lanes), 0)).collect_vec();
        let results = Held::new(b, &unmade.into());
        b.when(is_made, 1.0, |b| {
            let pieces = self.call_in_turn(b, call, when, ty);
            results.set(b, &pieces.into());
        });
        self.bind(leaf, results.get(b));
    }

    fn call_in_turn(&mut self, b: &mut Builder, call: &Call, when: Value, ty: Type) -> Vec<Value> {
        let mut results = Vec::new();
        for lane in 0..self.width {
            let is_made = self.holds_in_lane(b, when, lane);
            let args = call.args.iter().map(|&arg| self.lane(b, arg, lane)).collect();
            results.push(b.call_if(is_made, ty, args, call.origin));
        }
        let lanes = b.target.lanes(ty.scalar) as usize;
        results.chunks(lanes).map(|piece| b.build(piece)).collect()
    }
}

impl Builder {
    /// The result of a call, or zero if it is not made.
    fn call_if(&mut self, is_made: Value, ty: Type, args: Vec<Value>, origin: Origin) -> Value {
        let kept = self.zeroed(ty);
        self.when(is_made, 1.0, |b| {
            let result = b.define(ty);
            b.push(Statement::Call { result: Some(result), args, origin });
            b.set(kept, result);
        });
        self.get(kept)
    }
}
