//! The prelude: loads that are made before the guards, because the guards need their values.
//!
//! In `for (i = 0; i < s->count; i++) s->data[i] = 0;` no overlap can be tested until `s->count` and `s->data` are known.
//! Nothing protects these loads but their own conditions, so each must read an address that the source reads too:
//!
//! - An address such as `table[max(k, 0)]` may have been simplified to `table[k]` under an assumption. The load is made
//!   only if the assumptions behind its address hold.
//! - In `*slot = buffer; y = *view; t = y[0];` the source may replace the pointer before it follows it. A load that
//!   is steered by an earlier one is refused if a store above it could change that one.
//! - In `s = sqrtf(x[i]); t = table[errno];` the call is such a store.

use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::errno;
use crate::analysis::guards::Guards;
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::ir::builder::Builder;
use crate::ir::form::{Access, Origin};
use crate::ir::graph::{Graph, Value};
use crate::lower::widen::Lanes;

/// A load that the source makes whenever `load.when` holds, and what it takes to make it early.
pub struct Hoist<'a> {
    pub load: Access,
    /// The needs of the polynomial that the address was made from, if it is not the source's own value.
    pub needs: &'a [Poly],
    /// The tests of all versioning that has been applied to the loop so far.
    pub versions: &'a [Value],
    /// The stores that the source may make before it first makes this load.
    pub stores_above: &'a [Origin],
    /// Those stores have been made when the prelude runs, and may have given the memory another type.
    pub follows_the_stores: bool,
    /// The source may make a call that sets `errno` before it first makes this load.
    pub follows_errno_call: bool,
}

impl Hoist<'_> {
    /// Whether the source may change what an earlier load of the prelude has read, before it makes this one.
    fn may_outdate(&self, graph: &Graph, aliases: &Aliases, earlier: &Access) -> bool {
        let may_be_errno = errno::may_be_loaded_as(graph.scalar(earlier.value));
        let movement = if self.follows_the_stores { Movement::LoadBelowStore } else { Movement::LoadAboveStore };
        let may_overlap = |&store| aliases.overlap(earlier.origin, store, movement) == Overlap::Possible;
        (self.follows_errno_call && may_be_errno) || self.stores_above.iter().any(may_overlap)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Prelude {
    /// Each may use the values of those before it.
    loads: Vec<Access>,
    /// Unless these hold, some load has been skipped that the source makes.
    tests: Vec<Value>,
}

impl Prelude {
    /// Returns the leaf that holds the loaded value, or `None` if the load cannot be made early.
    ///
    /// The caller still has to keep the loop's stores apart from every one of [`Self::loads`].
    pub fn hoist(&mut self, graph: &mut Graph, variance: &Variance, aliases: &Aliases, hoist: &Hoist) -> Option<Value> {
        if variance.varies(graph, hoist.load.address) || variance.varies(graph, hoist.load.when) {
            return None;
        }
        let mut guards = Guards::for_loop(variance.clone());
        guards.assume_all(graph, hoist.needs).ok()?;
        let needs_hold = guards.test(graph).ok()?;
        let assumptions = graph.all(hoist.versions.iter().chain(&self.tests).copied().chain([needs_hold]));
        let steering = self.steering(graph, [hoist.load.address, hoist.load.when, assumptions]);
        if steering.iter().any(|earlier| hoist.may_outdate(graph, aliases, earlier)) {
            return None;
        }
        let load = Access { when: graph.and(hoist.load.when, assumptions), ..hoist.load };
        let value = self.earlier_value(graph, &load).unwrap_or_else(|| graph.define_like(load.value));
        self.loads.push(Access { value, ..load });
        if !graph.is_true(needs_hold) {
            self.tests.push(needs_hold);
        }
        Some(value)
    }

    /// The loads that these values are computed from, and those that steer these in turn.
    pub fn steering(&self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> Vec<Access> {
        let mut leaves = graph.leaves(values);
        let mut steering = Vec::new();
        for load in self.loads.iter().rev() {
            if leaves.contains(&load.value) {
                leaves.extend(graph.leaves([load.address, load.when]));
                steering.push(*load);
            }
        }
        steering
    }

    /// The leaf of a load of the same thing that is made whenever this one would be.
    fn earlier_value(&self, graph: &Graph, load: &Access) -> Option<Value> {
        let is_same = |earlier: &&Access| {
            earlier.address == load.address
                && graph[earlier.value].ty == graph[load.value].ty
                && Logic::default().implies(graph, load.when, earlier.when)
        };
        self.loads.iter().find(is_same).map(|earlier| earlier.value)
    }

    /// Two loads of the same thing share a leaf.
    pub fn loads(&self) -> &[Access] {
        &self.loads
    }

    /// The leaves that the prelude defines. They are fixed while the loop runs.
    pub fn leaves(&self) -> impl Iterator<Item = Value> + '_ {
        self.loads.iter().map(|load| load.value)
    }

    /// These must hold, like the guards, before the plan uses the leaves.
    pub fn tests(&self) -> &[Value] {
        &self.tests
    }

    /// Makes the loads and binds their leaves. A load whose condition fails gives an arbitrary value.
    pub fn emit(&self, b: &mut Builder, lanes: &mut Lanes) {
        for load in &self.loads {
            if !lanes.is_known(load.value) {
                lanes.load_ahead(b, load);
            }
        }
    }
}
