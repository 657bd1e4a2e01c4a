//! Scalar promotion: keeps a cell of memory in a register while a loop runs.
//!
//! ```c
//! for (i = 0; i < n; i++)             t = *total; dirty = false;
//!     if (x[i] > 0)                   for (i = 0; i < n; i++)
//!         *total += x[i];                 if (x[i] > 0) t += x[i], dirty = true;
//!                                     if (dirty) *total = t;
//! ```
//!
//! The caller shows that nothing else touches the cell, and that it may be read before the loop. It then replays the
//! cell's accesses on a [`Cell`], in source order.

use crate::ir::form::{Carried, Origin};
use crate::ir::graph::{Graph, Value};
use crate::ir::types::Scalar;

/// A cell, some way through an iteration.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// What it holds before the loop.
    pub init: Value,
    /// What it holds at the top of an iteration.
    pub top: Value,
    /// What it holds after the accesses replayed so far.
    pub contents: Value,
    /// Whether one of those has stored to it.
    pub written: Value,
}

impl Cell {
    /// `is_stored` says whether the loop has a store to the cell.
    pub fn new(graph: &mut Graph, init: Value, is_stored: bool) -> Self {
        let top = if is_stored { graph.define_like(init) } else { init };
        Self { init, top, contents: top, written: graph.truth(false) }
    }

    /// What a load of this type gives. It has the size of the cell.
    pub fn load(&self, graph: &mut Graph, scalar: Scalar) -> Value {
        graph.reinterpret(self.contents, scalar)
    }

    /// `value` must already have the earlier loads of the cell replaced.
    pub fn store(&mut self, graph: &mut Graph, value: Value, when: Value) {
        let value = graph.reinterpret(value, graph.scalar(self.top));
        self.contents = graph.select(when, value, self.contents);
        self.written = graph.or(self.written, when);
    }

    /// The carried value that takes the cell's place, once all accesses have been replayed.
    pub fn carried(&self, origin: Origin) -> Carried {
        Carried { phi: self.top, init: self.init, next: self.contents, origin }
    }

    /// A carried flag that says whether any iteration has stored. If none has, the plan may not store either: the
    /// memory could be read-only, or another thread's.
    pub fn dirty_flag(&self, graph: &mut Graph, origin: Origin) -> Carried {
        let phi = graph.define(Scalar::Bool);
        let init = graph.truth(false);
        let next = graph.or(phi, self.written);
        Carried { phi, init, next, origin }
    }
}
