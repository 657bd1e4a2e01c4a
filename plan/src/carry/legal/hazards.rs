//! Which accesses must not meet, given how a step reorders them.
//!
//! A step makes all its loads and then its stores, as [`order`] says; a delayed store waits for the end of the episode.
//! So in `out[i] = sum += in[i]`, `out == in` is harmless, but with `out == in + 1` a step would read elements that its own
//! earlier lanes have yet to write.

use itertools::Itertools;

use super::accesses::VectorAccess;
use super::{Analysis, finals, order};
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::errno;
use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::carry::body::{Bitmap, Role};
use crate::ir::form::Origin;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

/// What an episode at this width needs.
pub fn guards(analysis: &mut Analysis, aliases: &Aliases, width: u32) -> Result<Guards, Refusal> {
    let mut guards = Guards::for_loop(analysis.variance.clone());
    guards.counters = counters(analysis);
    guards.assume_all(&analysis.body.graph, &analysis.needs)?;
    let extents = extents(analysis, &mut guards);

    let hazards = Hazards {
        analysis,
        width,
        reread: finals::reread_loads(analysis),
        reverses_stores: order::reverses_stores(analysis),
    };
    let mut denied = Vec::new();
    for [(a, of_a), (b, of_b)] in analysis.accesses.iter().zip(&extents).array_combinations() {
        let Some(movement) = hazards.movement(a, b) else { continue };
        let pair = Pair { a, b, of_a, of_b, movement };
        match a.overlap(b, aliases, movement) {
            Overlap::Possible => hazards.separate(&mut guards, &pair)?,
            Overlap::Denied if analysis.is_regular(a) && analysis.is_regular(b) => denied.push(pair),
            Overlap::Denied | Overlap::Never => {}
        }
    }
    // Metadata is believed only where no check is possible.
    for pair in denied {
        let mut checked = guards.clone();
        match hazards.separate(&mut checked, &pair) {
            Ok(()) => guards = checked,
            Err(Refusal::TooLarge { .. } | Refusal::UnboundedLoad(_)) => {}
            Err(refusal) => return Err(refusal),
        }
    }

    if analysis.body.lp.calls().next().is_some() {
        for (access, extent) in analysis.accesses.iter().zip(&extents) {
            if errno::may_be_accessed_as(access.site.scalar) {
                errno::keep_outside(&mut guards, &mut analysis.body.graph, bounded(access, extent)?)?;
            }
        }
    }
    Ok(guards)
}

/// Each counter with its last value in an episode.
fn counters(analysis: &Analysis) -> Vec<(Value, Poly)> {
    let length = Poly::from(analysis.length);
    let mut counters = vec![(analysis.body.lp.counter, &length - 1)];
    for cursor in &analysis.cursors {
        counters.push((cursor.before, &(&length * cursor.most) - 1));
        if cursor.after != cursor.before {
            counters.push((cursor.after, length.clone()));
        }
    }
    counters
}

/// The bytes that each access may touch in an episode, if they can be told.
fn extents(analysis: &mut Analysis, guards: &mut Guards) -> Vec<Option<Extent>> {
    let body = &mut analysis.body;
    let extent = |access: &VectorAccess| match body.bitmap_at(access.origin()).cloned() {
        Some(bitmap) => Some(extent_of_bitmap(&mut body.graph, &bitmap, body.lp.counter, analysis.length)),
        None => guards.extent(&body.graph, &access.bounded, access.size()),
    };
    analysis.accesses.iter().map(extent).collect()
}

/// The source reads whole words, so there is room for the largest on both sides.
fn extent_of_bitmap(graph: &mut Graph, bitmap: &Bitmap, counter: Value, length: Value) -> Extent {
    let first_bit = bitmap.index.substitute(counter, &Poly::default()).materialize(graph);
    let [skipped, bytes] = [first_bit, length].map(|bits| Poly::from(graph.with(Binary::LShr, bits, u8::BITS.ilog2())));
    let first_byte = &bitmap.base + &skipped;
    let word = i128::from(Scalar::I64.bytes());
    Extent { start: &first_byte - (word - 1), end: &(&first_byte + &bytes) + (word + 1) }
}

fn bounded<'a>(access: &VectorAccess, extent: &'a Option<Extent>) -> Result<&'a Extent, Refusal> {
    extent.as_ref().ok_or(Refusal::UnboundedLoad(access.origin()))
}

/// Two accesses that the plan may reorder. `a` stands above `b`.
struct Pair<'a> {
    a: &'a VectorAccess,
    b: &'a VectorAccess,
    of_a: &'a Option<Extent>,
    of_b: &'a Option<Extent>,
    movement: Movement,
}

/// How two accesses move that keep their distance.
struct Lockstep {
    counter: Value,
    stride: i128,
    /// From the address of `a` to that of `b`.
    gap: Poly,
}

struct Hazards<'a> {
    analysis: &'a Analysis,
    width: u32,
    reread: Vec<Origin>,
    reverses_stores: bool,
}

impl Hazards<'_> {
    /// The accesses that do the work of either.
    fn doers(&self, a: &VectorAccess, b: &VectorAccess) -> impl Iterator<Item = &VectorAccess> {
        let origins = [a.origin(), b.origin()];
        self.analysis.accesses.iter().filter(move |doer| origins.iter().any(|origin| doer.stands_for.contains(origin)))
    }

    /// `None` if their order does not matter, or a rewrite has already taken care of it.
    fn movement(&self, a: &VectorAccess, b: &VectorAccess) -> Option<Movement> {
        let roles = &self.analysis.body.roles;
        let carries = |x: &VectorAccess, y: &VectorAccess| {
            roles.sharing_register(x.origin()).is_some_and(|all| all.contains(&y.origin()))
        };
        let does_both =
            |doer: &VectorAccess| doer.stands_for.contains(&a.origin()) && doer.stands_for.contains(&b.origin());
        let keep_their_order = self.analysis.lag.is_some() && a.role == Role::Live && b.role == Role::Live;
        if !a.is_store() && !b.is_store() || keep_their_order || carries(a, b) || carries(b, a) {
            None
        } else if a.is_store() && b.is_store() {
            (!self.doers(a, b).any(does_both)).then_some(Movement::StorePastStore)
        } else if self.reread.contains(&a.origin()) || self.reread.contains(&b.origin()) {
            Some(Movement::LoadBelowStore)
        } else {
            Some(Movement::LoadAboveStore)
        }
    }

    fn separate(&self, guards: &mut Guards, pair: &Pair) -> Result<(), Refusal> {
        let graph = &self.analysis.body.graph;
        graph.budget.spend(1)?;
        let outcome = if pair.movement == Movement::LoadBelowStore {
            guards.keep_apart(graph, bounded(pair.a, pair.of_a)?, bounded(pair.b, pair.of_b)?)
        } else {
            match self.lockstep(guards, pair) {
                Some(lockstep) if are_fields_of_one_record(pair, &lockstep) => Ok(()),
                Some(lockstep) if lockstep.counter == self.analysis.body.lp.counter => {
                    self.separate_by_distance(guards, pair, &lockstep)
                }
                _ => self.separate_by_extents(guards, pair),
            }
        };
        let culprit = if pair.b.is_store() { pair.a } else { pair.b };
        match outcome {
            Err(Refusal::GuardsFail) => Err(Refusal::ShortDependence(culprit.origin())),
            outcome => outcome,
        }
    }

    fn lockstep(&self, guards: &Guards, &Pair { a, b, .. }: &Pair) -> Option<Lockstep> {
        if !a.slots.is_empty() || !b.slots.is_empty() {
            return None;
        }
        let counters = guards.counters.iter().map(|&(counter, _)| counter);
        let counter = counters.filter(|&counter| a.bounded.has(counter)).exactly_one().ok()?;
        let stride = a.bounded.coefficient(counter).as_constant()?;
        let start = a.bounded.substitute(counter, &Poly::default());
        let gap = &b.bounded - &a.bounded;
        let graph = &self.analysis.body.graph;
        (!guards.varies(graph, &start) && !guards.varies(graph, &gap)).then_some(Lockstep { counter, stride, gap })
    }

    fn separate_by_distance(&self, guards: &mut Guards, pair: &Pair, lockstep: &Lockstep) -> Result<(), Refusal> {
        let Lockstep { stride, ref gap, .. } = *lockstep;
        let body = &self.analysis.body;
        let size_a = i128::from(pair.a.size());
        let size_b = i128::from(pair.b.size());
        // Merging has settled the order of the accesses to one element.
        let [class_a, class_b] = [pair.a, pair.b].map(|access| body.roles.first_of_class.get(&access.origin()));
        let is_one_element = class_a == class_b && gap.is_zero() && size_a == size_b && stride.abs() >= size_a;
        if is_one_element && !self.has_promoted(pair) {
            return Ok(());
        }
        // In iterations `lag` apart, `b` is `gap + lag * stride` bytes after `a`.
        let [least, most] = self.reordered_lags(pair).map(|lag| &lag * -stride);
        let (low, high) = if stride > 0 { (most, least) } else { (least, most) };
        guards.forbid(&body.graph, gap, &(&low - (size_b - 1)), &(&high + (size_a - 1)))
    }

    /// The least and the greatest lag, `b`'s iteration less `a`'s, at which the plan may not keep their order.
    fn reordered_lags(&self, pair: &Pair) -> [Poly; 2] {
        let &Pair { a, b, .. } = pair;
        let is_delayed = self.doers(a, b).any(VectorAccess::is_delayed);
        let is_merged = self.doers(a, b).any(|doer| doer.stands_for.len() > 1);
        let window = if is_delayed { Poly::from(self.analysis.length) } else { Poly::from(i128::from(self.width)) };
        let farthest = &window - 1;
        if self.has_promoted(pair) {
            [-&window, window]
        } else if !b.is_store() {
            [Poly::default(), farthest]
        } else if a.is_store() && (is_delayed || is_merged) {
            [-&farthest, farthest]
        } else if a.is_store() && self.reverses_stores {
            [Poly::default(), farthest]
        } else {
            [-&farthest, Poly::from(-1)]
        }
    }

    fn separate_by_extents(&self, guards: &mut Guards, pair: &Pair) -> Result<(), Refusal> {
        let graph = &self.analysis.body.graph;
        let of_a = bounded(pair.a, pair.of_a)?;
        let of_b = bounded(pair.b, pair.of_b)?;
        let Some(load_stride) = self.stride_ahead_of_compaction(guards, pair) else {
            return guards.keep_apart(graph, of_a, of_b);
        };
        let gap = &of_b.start - &of_a.start;
        let low = Poly::from(load_stride - i128::from(pair.b.size()) + 1);
        let high = &(&of_a.end - &of_a.start) - 1;
        guards.forbid(graph, &gap, &low, &high)
    }

    /// A compaction may write behind a load above it, which it can never catch up with. This is that load's stride.
    fn stride_ahead_of_compaction(&self, guards: &Guards, &Pair { a, b, .. }: &Pair) -> Option<i128> {
        if a.is_store() || self.is_promoted(a) || !b.slots.is_empty() {
            return None;
        }
        let body = &self.analysis.body;
        let load_stride = a.bounded.coefficient(body.lp.counter).as_constant()?;
        let store_stride = b.bounded.coefficient(self.analysis.cursors[b.cursor()?].before).as_constant()?;
        let load_start = a.bounded.substitute(body.lp.counter, &Poly::default());
        ((1..=load_stride).contains(&store_stride) && !guards.varies(&body.graph, &load_start)).then_some(load_stride)
    }

    fn is_promoted(&self, access: &VectorAccess) -> bool {
        self.analysis.body.roles.sharing_register(access.origin()).is_some()
    }

    fn has_promoted(&self, pair: &Pair) -> bool {
        self.is_promoted(pair.a) || self.is_promoted(pair.b)
    }
}

/// Such fields never meet, however the records are reordered.
fn are_fields_of_one_record(pair: &Pair, lockstep: &Lockstep) -> bool {
    let record = lockstep.stride.abs();
    let beside = i128::from(pair.a.size())..=record - i128::from(pair.b.size());
    lockstep.gap.as_constant().is_some_and(|gap| beside.contains(&gap.rem_euclid(record)))
}
