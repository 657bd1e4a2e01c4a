//! How each access moves through memory, and so how its lanes are read or written.

use itertools::Itertools;

use super::body::{Body, MOST_ITERATIONS, Role};
use super::cycles::Cycle;
use crate::analysis::affine::Linear;
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::poly::Poly;
use crate::ir::form::{Access, Origin};
use crate::ir::graph::Value;
use crate::ir::types::Scalar;
use crate::lower::loads::Site;
use crate::lower::pack::Reading;
use crate::lower::scan::Combine;
use crate::refusal::Refusal;
use crate::target::Target;

/// A counter that moves by a constant in some iterations.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub advances: Value,
    /// The advances made in this episode before the iteration, and after it.
    pub before: Value,
    pub after: Value,
    /// The most advances in one iteration.
    pub most: i128,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// Made in the vector step itself.
    Direct,
    /// A conditional store whose lanes are listed, and written at the end of the episode.
    Listed,
    /// An access at a cursor. A store is compressed into a buffer, and written at the end of the episode.
    AtCursor { cursor: usize, reading: Reading },
}

pub struct Stream {
    pub access: Access,
    pub site: Site,
    /// The address in terms of counters and cursors, for the overlap checks.
    pub bounded: Poly,
    pub motion: Motion,
    pub role: Role,
    /// The stores that this one stands for, if several share its cursor.
    pub slots: Vec<Access>,
    /// Every access of the source whose work it does.
    pub origins: Vec<Origin>,
}

impl Stream {
    pub fn cursor(&self) -> Option<usize> {
        if let Motion::AtCursor { cursor, .. } = self.motion { Some(cursor) } else { None }
    }

    /// The cursor that a load reads at.
    pub fn expands(&self) -> Option<usize> {
        self.cursor().filter(|_| !self.access.is_store)
    }

    pub fn overlap(&self, other: &Self, aliases: &Aliases, movement: Movement) -> Overlap {
        let pairs = self.origins.iter().cartesian_product(&other.origins);
        pairs.map(|(&a, &b)| aliases.overlap(a, b, movement)).max().expect("a stream has an origin")
    }

    pub fn is_delayed(&self) -> bool {
        self.access.is_store && self.motion != Motion::Direct
    }
}

impl Body {
    pub fn streams(
        &mut self,
        cycles: &[Cycle],
        target: Target,
        needs: &mut Vec<Poly>,
    ) -> Result<(Vec<Stream>, Vec<Cursor>), Refusal> {
        let (mut plain, mut counted) = (self.affine(), self.affine());
        let (mut cursors, mut shared) = (Vec::new(), Vec::new());
        for cycle in cycles {
            let Some(update) = cycle.update().filter(|u| u.op == Some(Combine::ADD) && self.graph.is_false(u.replaced))
            else {
                continue;
            };
            if let Some(slots) = self.slots(cycle.members[0], needs) {
                let written = self.graph.define(Scalar::I64);
                self.graph.ranges.insert(written, (0, MOST_ITERATIONS));
                cursors.push(Cursor {
                    advances: update.applied,
                    before: written,
                    after: written,
                    most: slots.stores.len() as i128,
                });
                shared.push((cursors.len() - 1, slots, cycle.members[0].phi));
                continue;
            }
            let step =
                update.operand.and_then(|step| self.graph.signed_of(step)).filter(|step| step.unsigned_abs() < 1 << 16);
            let Some(step) = step.filter(|_| self.graph.scalar(cycle.members[0].phi).bits() >= 32) else { continue };
            let (member, start) = (cycle.members[0], plain.of(&mut self.graph, cycle.members[0].init));
            let [before, after] = [member.phi, member.next].map(|value| {
                let advances = self.graph.define(Scalar::I64);
                self.graph.ranges.insert(advances, (0, MOST_ITERATIONS));
                let poly = &start.poly + &(&Poly::from(advances) * i128::from(step));
                counted.declare(value, Linear::congruent(poly, start.needs.clone()), advances);
                advances
            });
            cursors.push(Cursor { advances: update.applied, before, after, most: 1 });
        }
        for &address in &self.relied {
            needs.extend(counted.of(&mut self.graph, address).needs);
        }
        let mut streams = Vec::new();
        for access in self.lp.accesses().copied().collect_vec() {
            let (graph, role) = (&mut self.graph, self.roles.get(&access.origin).cloned().unwrap_or_default());
            let is_at = |phi| access.is_store && graph.leaves([access.address]).contains(&phi);
            if let Some((cursor, slots, _)) = shared.iter().find(|shared| is_at(shared.2)) {
                let scalar = graph.scalar(access.value);
                let bounded = &slots.start + &(&Poly::from(cursors[*cursor].before) * i128::from(scalar.bytes()));
                let (site, motion) = (
                    Site { address: bounded.clone(), scalar, when: access.when, origin: access.origin },
                    Motion::AtCursor { cursor: *cursor, reading: Reading::Advancing },
                );
                // The last of them in the source stands for all, in the overlap checks too.
                if slots.stores.iter().map(|store| store.origin).max() == Some(access.origin) {
                    let origins = slots.stores.iter().flat_map(|store| self.origins_of(store.origin)).collect();
                    streams.push(Stream { access, site, bounded, motion, role, slots: slots.stores.clone(), origins });
                }
                continue;
            }
            let exact = plain.of(graph, access.address);
            let decided = self.logic.assuming(graph, access.address, access.when);
            let bounded = if plain.is_affine(graph, &exact.poly) { exact.clone() } else { counted.of(graph, decided) };
            needs.extend(exact.needs.into_iter().chain(bounded.needs));
            let site = Site {
                address: exact.poly,
                scalar: graph.scalar(access.value),
                when: access.when,
                origin: access.origin,
            };
            let size = Poly::from(i128::from(site.scalar.bytes()));
            let at_cursor = cursors.iter().enumerate().find_map(|(at, cursor)| {
                let counter = [cursor.before, cursor.after].into_iter().find(|&counter| bounded.poly.has(counter))?;
                let reading = match counter == cursor.before {
                    true if self.logic.equivalent(graph, access.when, cursor.advances) => Reading::Advancing,
                    _ if !graph.is_true(access.when) => return None,
                    true => Reading::Before,
                    false => Reading::After,
                };
                let (stride, start) =
                    (bounded.poly.coefficient(counter), bounded.poly.substitute(counter, &Poly::default()));
                let retreats = !access.is_store && reading == Reading::Advancing && stride == -&size;
                let is_usable = if access.is_store { reading != Reading::After } else { stride == size || retreats };
                let reading = if retreats { Reading::Retreating } else { reading };
                (is_usable && counted.is_invariant(graph, &start)).then_some(Motion::AtCursor { cursor: at, reading })
            });
            let motion = match at_cursor {
                Some(motion) => motion,
                None if !access.is_store || role != Role::Live => Motion::Direct,
                None if !plain.is_affine(graph, &site.address) || !site.address.has(self.lp.counter) => {
                    return Err(Refusal::Scatter(access.origin));
                }
                None => {
                    let stride = site.address.coefficient(self.lp.counter);
                    let is_masked_well = target.fast_masked_stores
                        && target.has_masked_access(site.scalar.lanes(16))
                        && (stride == size || stride == -&size);
                    if is_masked_well || !plain.varies(graph, access.when) { Motion::Direct } else { Motion::Listed }
                }
            };
            let origins = self.origins_of(access.origin);
            streams.push(Stream { access, site, bounded: bounded.poly, motion, role, slots: vec![], origins });
        }
        Ok((streams, cursors))
    }
}
