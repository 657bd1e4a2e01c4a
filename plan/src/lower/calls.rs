//! Calls that the source makes in a loop. They have no vector forms, so the lanes take turns.

use itertools::Itertools;

use super::held::Held;
use super::widen::Lanes;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::{Call, Origin};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Op;
use crate::ir::program::{LoadKind, Statement};
use crate::ir::types::{Scalar, Type};

/// The result and the most arguments of a call that only some lanes make.
const MOST_OPERANDS: u32 = 5;
/// All such calls share this buffer. No plan has so many others.
const OPERANDS_BUFFER: u32 = 1 << 31;

/// Whether the arguments of a call are few, and have the type of its result. The lanes of a mask have no addresses.
fn fits_the_buffer(graph: &Graph, call: &Call) -> bool {
    let is_like_result = |&arg: &Value| call.result.is_some_and(|result| graph[result].ty == graph[arg].ty);
    let is_mask = call.result.is_some_and(|result| graph.scalar(result) == Scalar::Bool);
    call.args.len() < MOST_OPERANDS as usize && call.args.iter().all(is_like_result) && !is_mask
}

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
        let is_sparse = (call.is_rare || self.varies(when)) && fits_the_buffer(self.source, call);
        let frequency = if call.is_rare || is_sparse { RARELY } else { 1.0 };
        if !call.args.iter().any(|&arg| self.varies(arg)) {
            let args = call.args.iter().map(|&arg| self.scalar(b, arg)).collect();
            return self.bind_scalar(leaf, b.call_if(is_made, frequency, ty, args, origin));
        }
        let unmade =
            self.spans(b, ty.scalar).iter().map(|span| b.constant(ty.scalar.lanes(span.lanes), 0)).collect_vec();
        let results = Held::new(b, &unmade.into());
        b.when(is_made, frequency, |b| {
            let pieces =
                if is_sparse { self.call_in_loop(b, call, when, ty) } else { self.call_in_turn(b, call, when, ty) };
            results.set(b, &pieces.into());
        });
        self.bind(leaf, results.get(b));
    }

    fn call_in_turn(&mut self, b: &mut Builder, call: &Call, when: Value, ty: Type) -> Vec<Value> {
        let mut results = Vec::new();
        for lane in 0..self.width {
            let is_made = self.holds_in_lane(b, when, lane);
            let args = call.args.iter().map(|&arg| self.lane(b, arg, lane)).collect();
            results.push(b.call_if(is_made, 1.0, ty, args, call.origin));
        }
        let lanes = b.target.lanes(ty.scalar) as usize;
        results.chunks(lanes).map(|piece| b.build(piece)).collect()
    }

    /// A loop goes over the lanes that call, with the operands on the stack. That takes little code, and no branch for
    /// each lane.
    fn call_in_loop(&mut self, b: &mut Builder, call: &Call, when: Value, ty: Type) -> Vec<Value> {
        let bits = self.predicate(when).bits(self, b);
        let vector_bytes = b.target.vector_bytes;
        let results =
            b.node(Op::Buffer { number: OPERANDS_BUFFER, bytes: MOST_OPERANDS * vector_bytes }, Scalar::I64, &[]);
        let operands = (1..=call.args.len() as u32).map(|at| b.offset_by(results, at * vector_bytes)).collect_vec();
        let mut pieces = Vec::new();
        for span in self.spans(b, ty.scalar) {
            let zeros = b.constant(ty.scalar.lanes(span.lanes), 0);
            b.store(results, zeros, None);
            for (&arg, &address) in call.args.iter().zip(&operands) {
                let vector = self.vector(b, arg, span);
                b.store(address, vector, None);
            }
            let wanted = b.bits_in(bits, span);
            b.for_each_bit(wanted, 1.0, |b, lane| {
                let addresses = operands.iter().map(|&vector| b.element(vector, lane, ty.bytes())).collect_vec();
                let args = addresses.into_iter().map(|address| b.load(ty, address, LoadKind::Plain, None)).collect();
                let result = b.define(ty);
                b.push(Statement::Call { result: Some(result), args, origin: call.origin });
                let address = b.element(results, lane, ty.bytes());
                b.store(address, result, None);
            });
            pieces.push(b.load(ty.scalar.lanes(span.lanes), results, LoadKind::Plain, None));
        }
        pieces
    }
}

impl Builder {
    /// The result of a call, or zero if it is not made.
    fn call_if(&mut self, is_made: Value, frequency: f64, ty: Type, args: Vec<Value>, origin: Origin) -> Value {
        let kept = self.zeroed(ty);
        self.when(is_made, frequency, |b| {
            let result = b.define(ty);
            b.push(Statement::Call { result: Some(result), args, origin });
            b.set(kept, result);
        });
        self.get(kept)
    }
}
