//! Which accesses must not meet, given how a vector step reorders them.
//!
//! A step makes all its loads and then its stores, in source order; a delayed store waits for the end of
//! the episode. So a load may not read what a recent iteration stored, but `out == in` is harmless.

use itertools::Itertools;

use super::Solved;
use super::body::Role;
use super::skeleton::TRIAL;
use super::streams::{Motion, Stream};
use crate::analysis::alias::{Movement, Overlap};
use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::ir::form::Form;
use crate::ir::graph::Reach;
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

impl Solved {
    /// What an episode at this width needs.
    pub fn guards(&mut self, form: &Form, width: u32) -> Result<Guards, Refusal> {
        let mut guards = Guards::new(self.body.lp.definitions());
        let length = Poly::from(self.length);
        guards.counters.push((self.body.lp.counter, &length - 1));
        guards.counters.extend(
            self.cursors
                .iter()
                .flat_map(|c| [(c.before, &(&length * c.most) - 1), (c.after, length.clone())])
                .unique_by(|c| c.0),
        );
        guards.assume_all(&self.body.graph, &self.needs)?;
        let extents = (0..self.streams.len()).map(|at| self.extent(&mut guards, at)).collect_vec();
        let reread = self.reread_loads();
        let mut denied = Vec::new();
        for [first, second] in self.streams.iter().zip(&extents).array_combinations() {
            let (a, b) = (first.0, second.0);
            let is_partner = |x: &Stream, y: &Stream| matches!(&x.role, Role::Remembered(partners) if partners.contains(&y.site.origin));
            let is_one = self.streams.iter().any(|s| [a, b].iter().all(|own| s.origins.contains(&own.site.origin)));
            let movement = match (a.access.is_store, b.access.is_store) {
                (false, false) => continue,
                _ if is_one || is_partner(a, b) || is_partner(b, a) => continue,
                (true, true) => Movement::StorePastStore,
                _ if [a, b].iter().any(|s| reread.contains(&s.site.origin)) => Movement::LoadBelowStore,
                _ => Movement::LoadAboveStore,
            };
            match a.overlap(b, &form.aliases, movement) {
                Overlap::Never => {}
                Overlap::Denied if self.is_regular(a) && self.is_regular(b) => denied.push((first, second, movement)),
                Overlap::Denied => {}
                Overlap::Possible => self.separate(&mut guards, first, second, movement, width)?,
            }
        }
        for (first, second, movement) in denied {
            let mut checked = guards.clone();
            match self.separate(&mut checked, first, second, movement, width) {
                Ok(()) => guards = checked,
                Err(Refusal::TooLarge { .. } | Refusal::UnboundedLoad(_)) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        if self.body.lp.calls().next().is_some() {
            let errno = Poly::from(self.body.graph.node(Op::Errno, Scalar::I64, &[]));
            let errno = Extent { end: &errno + 4, start: errno };
            for (stream, extent) in
                self.streams.iter().zip(&extents).filter(|(stream, _)| !stream.site.scalar.is_float())
            {
                guards.keep_apart(
                    &self.body.graph,
                    &errno,
                    extent.as_ref().ok_or(Refusal::UnboundedLoad(stream.site.origin))?,
                )?;
            }
        }
        Ok(guards)
    }

    /// Whether only counters and cursors move the address, so that a guard can tell exactly where it goes.
    pub fn is_regular(&self, stream: &Stream) -> bool {
        let data = self.body.lp.definitions().into_iter().filter(|&leaf| leaf != self.body.lp.counter);
        let mut data = Reach::from(data);
        !stream.bounded.atoms().any(|atom| data.includes(&self.body.graph, atom))
    }

    fn separate(
        &self,
        guards: &mut Guards,
        (a, of_a): (&Stream, &Option<Extent>),
        (b, of_b): (&Stream, &Option<Extent>),
        movement: Movement,
        width: u32,
    ) -> Result<(), Refusal> {
        let is_reread = movement == Movement::LoadBelowStore;
        let in_step = if is_reread { None } else { self.separate_in_step(guards, a, b, width) };
        let outcome = in_step.unwrap_or_else(|| {
            let unbounded = |stream: &Stream| Refusal::UnboundedLoad(stream.site.origin);
            let ends = (of_a.as_ref().ok_or(unbounded(a))?, of_b.as_ref().ok_or(unbounded(b))?);
            match is_reread {
                true => guards.keep_apart(&self.body.graph, ends.0, ends.1),
                false => self.separate_extents(guards, (a, b), ends),
            }
        });
        let culprit = if b.access.is_store { a } else { b };
        outcome.map_err(|refusal| {
            if refusal == Refusal::GuardsFail { Refusal::ShortDependence(culprit.site.origin) } else { refusal }
        })
    }

    fn extent(&mut self, guards: &mut Guards, at: usize) -> Option<Extent> {
        let (stream, graph) = (&self.streams[at], &mut self.body.graph);
        match self.bitmaps.iter().find(|bitmap| bitmap.origin == stream.site.origin) {
            Some(bitmap) => Some(bitmap.extent(graph, self.body.lp.counter, self.length)),
            None => guards.extent(graph, &stream.bounded, stream.site.scalar.bytes()),
        }
    }

    /// For accesses that move together, so that their distance decides. `a` stands above `b`.
    fn separate_in_step(&self, guards: &mut Guards, a: &Stream, b: &Stream, width: u32) -> Option<Result<(), Refusal>> {
        (a.slots.is_empty() && b.slots.is_empty()).then_some(())?;
        let graph = &self.body.graph;
        let gap = &b.bounded - &a.bounded;
        let (size_a, size_b) = (i128::from(a.site.scalar.bytes()), i128::from(b.site.scalar.bytes()));
        let (counter, stride) = guards
            .counters
            .iter()
            .map(|c| (c.0, a.bounded.coefficient(c.0)))
            .filter(|c| !c.1.is_zero())
            .exactly_one()
            .ok()?;
        let stride = stride.as_constant()?;
        let rest = a.bounded.substitute(counter, &Poly::default());
        if [&gap, &rest].iter().any(|poly| guards.varies(graph, poly)) {
            return None;
        }
        // Fields of one record never meet, however the records are reordered.
        if gap.as_constant().is_some_and(|gap| (size_a..=stride.abs() - size_b).contains(&gap.rem_euclid(stride.abs())))
        {
            return Some(Ok(()));
        }
        if counter != self.body.lp.counter {
            return None;
        }
        let class = |stream: &Stream| self.body.first_of_class.get(&stream.site.origin);
        let is_same = gap.is_zero() && size_a == size_b && stride.abs() >= size_a;
        let is_remembered = [a, b].iter().any(|stream| matches!(stream.role, Role::Remembered(_)));
        if is_same && !is_remembered && class(a) == class(b) {
            return Some(Ok(()));
        }
        let doers = self.streams.iter().filter(|s| [a, b].iter().any(|own| s.origins.contains(&own.site.origin)));
        let is_late = doers.clone().any(Stream::is_delayed);
        let is_moved = is_late || doers.clone().any(|doer| doer.origins.len() > 1);
        let at_once = if self.wager.is_some() { width.max(TRIAL) } else { width };
        let window = if is_late { Poly::from(self.length) } else { i128::from(at_once).into() };
        // The forbidden lags: b's iteration less a's.
        let (earliest, latest) = match (a.access.is_store, b.access.is_store) {
            _ if is_remembered => (-&window, window),
            (true, true) if is_moved => (&-&window + 1, &window - 1),
            (_, true) => (&-&window + 1, Poly::from(-1)),
            (_, false) => (Poly::default(), &window - 1),
        };
        let (least, most) =
            if stride > 0 { (&earliest * stride, &latest * stride) } else { (&latest * stride, &earliest * stride) };
        Some(guards.forbid(graph, &gap, &(&-&most - (size_b - 1)), &(&-&least + (size_a - 1))))
    }

    fn separate_extents(
        &self,
        guards: &mut Guards,
        (a, b): (&Stream, &Stream),
        (of_a, of_b): (&Extent, &Extent),
    ) -> Result<(), Refusal> {
        // A compaction may also write behind a load above it, which it can never catch up with.
        if let (false, Role::Live | Role::Merged, Motion::AtCursor { cursor, .. }) =
            (a.access.is_store, &a.role, b.motion)
            && let Some(reading) = a.bounded.coefficient(self.body.lp.counter).as_constant()
            && let Some(writing) = b.bounded.coefficient(self.cursors[cursor].before).as_constant()
            && (1..=reading).contains(&writing)
            && b.slots.is_empty()
            && !guards.varies(&self.body.graph, &a.bounded.substitute(self.body.lp.counter, &Poly::default()))
        {
            let low = Poly::from(reading - i128::from(b.site.scalar.bytes()) + 1);
            return guards.forbid(
                &self.body.graph,
                &(&of_b.start - &of_a.start),
                &low,
                &(&(&of_a.end - &of_a.start) - 1),
            );
        }
        guards.keep_apart(&self.body.graph, of_a, of_b)
    }
}
