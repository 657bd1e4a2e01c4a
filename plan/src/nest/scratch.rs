//! A scratch row that every outer iteration writes before it reads gets one copy for each lane, on the stack.
//!
//! The copies are interleaved, so that the lanes of an element are one vector. The original loop runs the
//! last outer iteration, which leaves the real row as the source would.

use itertools::Itertools;

use super::tree::{Counted, Facts, Located};
use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;

/// No more outer iterations than this can then run together.
pub const COPIES: i128 = 8;
/// A frame's buffers may take 8 KiB. The rest is for the small ones that masked accesses need.
const MOST_BYTES: i128 = 7 * 1024;

#[derive(Clone)]
pub struct Scratch {
    pub buffer: Value,
    /// The first of the outer iterations that are running together.
    pub first: Value,
    pub bytes: u32,
    /// Not negative if the copies fit the buffer.
    pub room: Poly,
}

impl Facts {
    pub fn privatize(&mut self, root: &mut Counted) -> Option<Scratch> {
        let located = root.located();
        let families =
            located.iter().filter(|located| located.touch.is_store).map(|located| located.touch.family).unique();
        let rows = families.filter_map(|family| {
            let members = located.iter().filter(|located| located.touch.family == family).collect_vec();
            Some((family, self.written_first(root, &members)?))
        });
        let rows = rows.collect_vec();
        let (buffer, first) = rows.first().map(|_| (self.graph.define(Scalar::I64), self.graph.define(Scalar::I64)))?;
        self.graph.pointers.insert(buffer);
        let (mut used, lane) = (Poly::default(), &Poly::from(root.counter) - &first.into());
        let mut private = root.clone();
        for (family, row) in rows {
            private.each_touch(&mut |touch| {
                if touch.family == family {
                    let own = &(&(&touch.site.address - &row.start) * COPIES)
                        + &(&lane * i128::from(touch.site.scalar.bytes()));
                    touch.site.address = &(&Poly::from(buffer) + &used) + &own;
                }
            });
            used = &used + &(&(&row.end - &row.start) * COPIES);
        }
        let bytes = used.as_constant().unwrap_or(MOST_BYTES);
        if bytes > MOST_BYTES {
            return None;
        }
        *root = private;
        self.symbols.extend([buffer, first]);
        Some(Scratch { buffer, first, bytes: bytes as u32, room: &-&used + bytes })
    }

    /// The row, if each outer iteration writes all of it, and each element before reading it.
    fn written_first(&mut self, root: &Counted, members: &[&Located]) -> Option<Extent> {
        let (scalar, mut written) = (members[0].touch.site.scalar, None::<Extent>);
        let size = i128::from(scalar.bytes());
        let is_plain = |located: &&Located| {
            let (site, loops) = (&located.touch.site, &located.path[1..]);
            let is_regular = site
                .address
                .atoms()
                .all(|atom| loops.iter().any(|step| step.0.counter == atom) || !self.changes_in(root, [atom]));
            let is_steady = loops
                .iter()
                .all(|(lp, _)| !lp.bulk && !self.changes_in(root, lp.trips.atoms()) && self.graph.is_true(lp.guard));
            let is_aligned = (&site.address - &members[0].touch.site.address).divide_exactly(size).is_some();
            site.scalar == scalar
                && is_regular
                && is_steady
                && is_aligned
                && (!located.touch.is_store || self.graph.is_true(site.when))
        };
        (members.iter().all(is_plain)
            && members.iter().any(|located| !located.touch.is_store && located.path.len() > 1))
        .then_some(())?;
        let (graph, guards) = (&self.graph, &mut self.guards);
        for step in members.chunk_by(|a, b| a.path[0].1 == b.path[0].1) {
            let mut grown = written.clone();
            for (at, located) in step.iter().enumerate() {
                let address = &located.touch.site.address;
                let extent = guards.extent(graph, address, scalar.bytes())?;
                let first = located.path.get(1).and_then(|(lp, _)| {
                    guards.extent(graph, &address.substitute(lp.counter, &Poly::default()), scalar.bytes())
                });
                let is_within = |part: &Extent| {
                    written.as_ref().is_some_and(|all| guards.union(graph, all, part).as_ref() == Some(all))
                };
                let stores = |accesses: &[&Located], wanted: &Poly| {
                    accesses.iter().any(|other| {
                        other.touch.is_store && other.path.len() <= 2 && other.touch.site.address == *wanted
                    })
                };
                let next =
                    located.path.get(1).map(|(lp, _)| address.substitute(lp.counter, &(&Poly::from(lp.counter) + 1)));
                let follows = located.path.len() == 2
                    && next.is_some_and(|next| stores(step, &next))
                    && first.as_ref().is_some_and(is_within);
                if is_within(&extent) || !located.touch.is_store && (stores(&step[..at], address) || follows) {
                    continue;
                }
                let is_dense = located.path[1..]
                    .iter()
                    .all(|(lp, _)| address.coefficient(lp.counter).as_constant().map(i128::abs) == Some(size));
                (located.touch.is_store && is_dense && located.path.len() <= 2).then_some(())?;
                grown = Some(match grown {
                    Some(all)
                        if guards.proves(graph, &(&all.end - &extent.start))
                            && guards.proves(graph, &(&extent.end - &all.start)) =>
                    {
                        guards.union(graph, &all, &extent)?
                    }
                    Some(_) => return None,
                    None => extent,
                });
            }
            written = grown;
        }
        written
    }
}
