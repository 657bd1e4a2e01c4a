//! Decides whether, and under which guards, the iterations of a single loop may share a step.
//!
//! A step tests its exits, makes its loads, solves its cycles, and only then stores. [`analyse`] finds what that takes at
//! any width. [`check`] adds the guards for one width, and alone can make the [`Legal`] that emission requires.

pub mod accesses;
pub mod arms;
pub mod calls;
pub mod clamped;
pub mod cycles;
pub mod demand;
pub mod exits;
pub mod finals;
pub mod fixed_work;
mod hazards;
pub mod lag;
pub mod linear;
pub mod order;
mod slice;
mod slots;
pub mod update;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::accesses::{Cursor, Motion, VectorAccess};
use self::arms::CostlyArm;
use self::cycles::{Cycle, Method, Solution};
use self::exits::Exits;
use self::finals::Wanted;
use self::lag::Lag;
use super::body::{Body, MOST_ITERATIONS};
use crate::analysis::alias::Aliases;
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::environment::may_signal;
use crate::ir::form::Form;
use crate::ir::graph::{Graph, Value};
use crate::ir::types::Scalar;
use crate::refusal::Refusal;
use crate::target::Target;

/// All that is known about a loop before a width is chosen.
pub struct Analysis {
    pub body: Body,
    /// Its counters are the loop's own and those of the cursors.
    pub variance: Variance,
    pub closed_forms: FxHashMap<Value, Poly>,
    pub cycles: Vec<Cycle>,
    pub accesses: Vec<VectorAccess>,
    pub cursors: Vec<Cursor>,
    pub exits: Exits,
    pub costly_arms: Vec<CostlyArm>,
    /// `Some` if the plan is to stay scalar.
    pub lag: Option<Lag>,
    /// The number of iterations that an episode sets out to run.
    pub length: Value,
    /// The floats that the source compares, before any rewrite.
    compared_by_source: Vec<Value>,
    /// No load may read bytes that the source does not.
    pub is_sanitized: bool,
    /// Polynomials that must not be negative in any iteration of an episode.
    needs: Vec<Poly>,
}

/// Shows that an episode at this width, or a narrower one, computes what the source does if its guard holds.
pub struct Legal<'a> {
    analysis: &'a Analysis,
    width: u32,
    guard: Value,
    overlap_checks: usize,
}

pub fn analyse(mut body: Body, form: &Form, target: Target) -> Result<Analysis, Refusal> {
    let bitmaps = body.bitmaps.iter().chain(body.bit_stores.iter().map(|store| &store.bitmap));
    let mut needs = bitmaps.flat_map(|bitmap| bitmap.needs.clone()).collect_vec();
    needs.extend(body.assumptions.needs.iter().cloned());
    let mut exits = exits::sort(&mut body, form.can_finish, &mut needs);
    let mut affine = body.affine();
    fixed_work::check(&body, &exits, affine.variance())?;
    let cycles = cycles::find(&mut body, &mut affine)?;
    for check in &mut exits.checked {
        check.count_room(&mut body, &cycles, affine.variance());
    }
    let (accesses, cursors) = accesses::classify(&mut body, &cycles, target, &mut needs)?;
    let closed_forms = affine.closed_forms(&mut body.graph, &mut needs);

    let length = body.graph.define(Scalar::I64);
    body.graph.ranges.insert(length, (2, MOST_ITERATIONS));
    let mut variance = affine.variance().clone();
    variance.add_fixed(length);
    for cursor in &cursors {
        variance.add_counter(cursor.before);
        variance.add_counter(cursor.after);
    }

    let is_sanitized = form.sanitized;
    let mut analysis = Analysis {
        body,
        variance,
        closed_forms,
        cycles,
        accesses,
        cursors,
        exits,
        costly_arms: Vec::new(),
        lag: None,
        length,
        compared_by_source: compared_floats(&form.graph),
        is_sanitized,
        needs,
    };
    check_rare_calls(&analysis, form)?;
    finals::find_wanted(&mut analysis, &form.aliases);
    analysis.costly_arms = arms::costly(&analysis);
    Ok(analysis)
}

fn compared_floats(graph: &Graph) -> Vec<Value> {
    let nodes = (0..graph.size()).map(|number| &graph[Value(number)]);
    nodes.filter(|node| may_signal(&node.op)).flat_map(|node| node.args.iter().copied()).collect()
}

/// Where a rare call would have been made, a step has a wrong result. It has to miss before anything uses that.
fn check_rare_calls(analysis: &Analysis, form: &Form) -> Result<(), Refusal> {
    let Some(call) = form.root.calls().find(|call| call.is_rare) else { return Ok(()) };
    let (_, late_doubts) = analysis.doubts_around_cycles();
    if analysis.exits.checked.is_empty() && late_doubts.is_empty() {
        return Ok(());
    }
    Err(Refusal::ScalarCall(call.origin))
}

pub fn check<'a>(analysis: &'a mut Analysis, aliases: &Aliases, width: u32) -> Result<Legal<'a>, Refusal> {
    let guards = hazards::guards(analysis, aliases, width)?;
    let guard = guards.test(&mut analysis.body.graph)?;
    Ok(Legal { analysis, width, guard, overlap_checks: guards.overlap_checks() })
}

impl<'a> Legal<'a> {
    pub fn analysis(&self) -> &'a Analysis {
        self.analysis
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// A condition on the values at an episode's start, and on its length.
    pub fn guard(&self) -> Value {
        self.guard
    }

    pub fn overlap_checks(&self) -> usize {
        self.overlap_checks
    }
}

impl Analysis {
    pub fn cycle_of(&self, phi: Value) -> Option<usize> {
        self.cycles.iter().position(|cycle| cycle.has(phi))
    }

    pub fn load_of(&self, leaf: Value) -> Option<&VectorAccess> {
        self.accesses.iter().find(|access| !access.is_store() && access.source.value == leaf)
    }

    /// Whether only counters and cursors move an access, so that a guard can tell exactly where it goes.
    pub fn is_regular(&self, access: &VectorAccess) -> bool {
        self.variance.is_affine(&self.body.graph, &access.bounded)
    }

    /// Whether a value changes in the loop by more than its counters tell.
    pub fn depends_on_data(&self, value: Value) -> bool {
        let graph = &self.body.graph;
        let is_counted = |leaf| self.variance.is_counter(leaf) || self.closed_forms.contains_key(&leaf);
        let is_fixed = |leaf| self.variance.covers(graph, leaf) && !self.variance.varies(graph, leaf);
        graph.leaves([value]).into_iter().any(|leaf| !is_counted(leaf) && !is_fixed(leaf))
    }

    /// The doubts that a step tests before it solves any cycle, and those that it tests afterwards.
    pub fn doubts_around_cycles(&self) -> (&[Value], &[Value]) {
        let doubts = &self.body.assumptions.doubts;
        let needs_cycle = |doubt| self.body.sources([doubt]).into_iter().any(|leaf| self.cycle_of(leaf).is_some());
        doubts.split_at(doubts.iter().copied().position(needs_cycle).unwrap_or(doubts.len()))
    }

    pub fn guesses(&self) -> bool {
        self.cycles.iter().any(|cycle| matches!(cycle.solution, Solution::Guess(_)))
    }

    /// Whether a step may compare floats that the source does not: those past an exit or a doubt, under a wrong guess,
    /// that a state is reset to in the last iteration, or that a rewrite has put among the `compared`.
    pub fn compares_more(&self, compared: &[Value]) -> bool {
        let is_new =
            |value: &Value| !self.compared_by_source.contains(value) && self.body.graph.bits_of(*value).is_none();
        let resets_float = |cycle: &Cycle| {
            let is_reset = cycle.update().is_some_and(|update| update.op.is_some() && update.fresh.is_some());
            is_reset && self.body.graph.scalar(cycle.first().phi).is_float()
        };
        !self.exits.checked.is_empty()
            || !self.body.assumptions.doubts.is_empty()
            || self.guesses()
            || self.cycles.iter().any(resets_float)
            || compared.iter().any(is_new)
    }

    /// Whether lanes are moved by permutes that masks look up, eight lanes at a time.
    pub fn moves_by_tables(&self) -> bool {
        let is_permuted = |cycle: &Cycle| {
            cycle.is_scanned() && !matches!(cycle.solution, Solution::Exact(Method::Bit(..) | Method::Linear(_)))
        };
        self.accesses.iter().any(|access| access.motion != Motion::Direct) || self.cycles.iter().any(is_permuted)
    }

    /// Whether an episode ends by finding the lane of an extreme, or by copying delayed stores.
    pub fn is_costly_to_end(&self) -> bool {
        self.cycles.iter().any(|cycle| matches!(cycle.wanted, Wanted::Best(_)))
            || self.accesses.iter().any(VectorAccess::is_delayed)
    }

    /// Whether the trip count says too little about how much memory the loop touches.
    pub fn is_open_ended(&self) -> bool {
        self.exits.count.is_none()
            || self.body.assumptions.wraps
            || !self.exits.checked.is_empty()
            || order::crossing(self).is_some()
            || self.accesses.iter().any(|access| access.motion != Motion::Direct)
    }
}
