//! How each access moves through memory, and so how its lanes are read or written.
//!
//! In `if (x[i] > 0) out[k++] = x[i];` the load moves with the counter. The store moves with `k`, a *cursor*: its lanes
//! are neighbours once those that do not store are squeezed out.

use itertools::Itertools;

use super::cycles::Cycle;
use super::slots::{self, Slots};
use crate::analysis::affine::{Affine, Linear};
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::poly::Poly;
use crate::carry::body::{Body, Role, define_count};
use crate::ir::form::{Access, Origin};
use crate::ir::graph::Value;
use crate::lower::loads::Site;
use crate::lower::pack::Reading;
use crate::lower::scan::Combine;
use crate::refusal::Refusal;
use crate::target::Target;

/// With a larger step or a narrower type, a cursor would soon wrap and fail its guards.
const LARGEST_CURSOR_STEP: u64 = (1 << 16) - 1;
const LEAST_CURSOR_BITS: u32 = 32;

/// A carried value that moves by a constant in some iterations.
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
    /// Made in the step itself.
    Direct,
    /// A conditional store whose lanes are listed, and written at the end of the episode.
    Listed,
    /// An access at a cursor. A store is compressed into a buffer, and written at the end of the episode.
    AtCursor { cursor: usize, reading: Reading },
}

/// An access as the vector loop makes it.
pub struct VectorAccess {
    pub source: Access,
    pub site: Site,
    /// The address in terms of counters and cursors, for the overlap checks.
    pub bounded: Poly,
    pub motion: Motion,
    pub role: Role,
    /// The stores that it interleaves, if several share its cursor.
    pub slots: Vec<Access>,
    /// Every access of the source whose work it does.
    pub stands_for: Vec<Origin>,
}

impl VectorAccess {
    pub fn is_store(&self) -> bool {
        self.source.is_store
    }

    pub fn origin(&self) -> Origin {
        self.source.origin
    }

    /// The bytes of one element.
    pub fn size(&self) -> u32 {
        self.site.scalar.bytes()
    }

    pub fn cursor(&self) -> Option<usize> {
        if let Motion::AtCursor { cursor, .. } = self.motion { Some(cursor) } else { None }
    }

    /// The cursor that a load reads at.
    pub fn expands(&self) -> Option<usize> {
        self.cursor().filter(|_| !self.is_store())
    }

    pub fn is_delayed(&self) -> bool {
        self.is_store() && self.motion != Motion::Direct
    }

    pub fn overlap(&self, other: &Self, aliases: &Aliases, movement: Movement) -> Overlap {
        let pairs = self.stands_for.iter().cartesian_product(&other.stands_for);
        pairs.map(|(&a, &b)| aliases.overlap(a, b, movement)).max().expect("an access stands for itself")
    }
}

/// The accesses in source order, and the cursors that they refer to.
pub fn classify(
    body: &mut Body,
    cycles: &[Cycle],
    target: Target,
    needs: &mut Vec<Poly>,
) -> Result<(Vec<VectorAccess>, Vec<Cursor>), Refusal> {
    let plain = body.affine();
    let with_cursors = body.affine();
    let mut classifier = Classifier { body, target, needs, plain, with_cursors, cursors: vec![], shared: vec![] };
    for cycle in cycles {
        classifier.find_cursor(cycle);
    }
    for &address in &classifier.body.assumptions.addresses {
        classifier.needs.extend(classifier.with_cursors.of(&mut classifier.body.graph, address).needs);
    }
    let mut accesses = Vec::new();
    for access in classifier.body.lp.accesses().copied().collect_vec() {
        match classifier.shared_cursor_of(&access) {
            Some(shared) => {
                accesses.extend(classifier.interleaved(access, shared));
                // A store that has been merged into a slot is at that slot only if its own index does not wrap.
                classifier.needs.extend(classifier.plain.of(&mut classifier.body.graph, access.address).needs);
            }
            None => accesses.push(classifier.single(access)?),
        }
    }
    Ok((accesses, classifier.cursors))
}

/// A cursor at which several stores take turns.
struct SharedCursor {
    phi: Value,
    cursor: usize,
    slots: Slots,
}

struct Classifier<'a> {
    body: &'a mut Body,
    target: Target,
    needs: &'a mut Vec<Poly>,
    plain: Affine,
    /// Knows each cursor as a multiple of its advances.
    with_cursors: Affine,
    cursors: Vec<Cursor>,
    shared: Vec<SharedCursor>,
}

impl Classifier<'_> {
    fn find_cursor(&mut self, cycle: &Cycle) {
        let Some(update) = cycle.update() else { return };
        if update.op != Some(Combine::ADD) || !self.body.graph.is_false(update.replaced) {
            return;
        }
        let member = cycle.first();
        if let Some(slots) = slots::find(self.body, member, self.needs) {
            let written = define_count(&mut self.body.graph);
            let most = slots.stores.len() as i128;
            self.shared.push(SharedCursor { phi: member.phi, cursor: self.cursors.len(), slots });
            self.cursors.push(Cursor { advances: update.applied, before: written, after: written, most });
            return;
        }

        let graph = &mut self.body.graph;
        let Some(step) = update.operand.and_then(|step| graph.signed_of(step)) else { return };
        if step.unsigned_abs() > LARGEST_CURSOR_STEP || graph.scalar(member.phi).bits() < LEAST_CURSOR_BITS {
            return;
        }
        let start = self.plain.of(graph, member.init);
        let [before, after] = [member.phi, member.next].map(|value| {
            let advances = define_count(graph);
            let position = &start.poly + &(&Poly::from(advances) * i128::from(step));
            self.with_cursors.declare(value, Linear::congruent(position, start.needs.clone()), advances);
            advances
        });
        self.cursors.push(Cursor { advances: update.applied, before, after, most: 1 });
    }

    fn shared_cursor_of(&self, access: &Access) -> Option<&SharedCursor> {
        let is_at = |shared: &&SharedCursor| self.body.graph.leaves([access.address]).contains(&shared.phi);
        self.shared.iter().find(is_at).filter(|_| access.is_store)
    }

    /// The last of the stores at a shared cursor stands for all of them, in the overlap checks too.
    fn interleaved(&self, store: Access, shared: &SharedCursor) -> Option<VectorAccess> {
        let Slots { stores, start } = &shared.slots;
        let last = stores.iter().max_by_key(|slot| self.body.position(slot.origin))?;
        if last.origin != store.origin {
            return None;
        }
        let scalar = self.body.graph.scalar(store.value);
        let address = start + &(&Poly::from(self.cursors[shared.cursor].before) * i128::from(scalar.bytes()));
        Some(VectorAccess {
            source: store,
            site: Site { address: address.clone(), scalar, when: store.when, origin: store.origin },
            bounded: address,
            motion: Motion::AtCursor { cursor: shared.cursor, reading: Reading::Advancing },
            role: Role::Live,
            slots: stores.clone(),
            stands_for: stores.iter().flat_map(|slot| self.body.roles.stands_for(slot.origin)).collect(),
        })
    }

    fn single(&mut self, access: Access) -> Result<VectorAccess, Refusal> {
        let graph = &mut self.body.graph;
        let exact = self.plain.of(graph, access.address);
        let where_made = self.body.logic.assuming(graph, access.address, access.when);
        let is_affine = self.plain.is_affine(graph, &exact.poly);
        let bounded = if is_affine { exact.clone() } else { self.with_cursors.of(graph, where_made) };
        self.needs.extend(exact.needs.into_iter().chain(bounded.needs));

        let site =
            Site { address: exact.poly, scalar: graph.scalar(access.value), when: access.when, origin: access.origin };
        let role = self.body.roles.of(access.origin);
        let at_cursor = (0..self.cursors.len()).find_map(|cursor| self.at_cursor(&access, &bounded.poly, cursor));
        let motion = match at_cursor {
            Some(motion) => motion,
            None if access.is_store && role == Role::Live => self.motion_of_store(&site)?,
            None => Motion::Direct,
        };
        let stands_for = self.body.roles.stands_for(access.origin);
        Ok(VectorAccess { source: access, site, bounded: bounded.poly, motion, role, slots: vec![], stands_for })
    }

    fn at_cursor(&mut self, access: &Access, address: &Poly, at: usize) -> Option<Motion> {
        let cursor = self.cursors[at];
        let counter = [cursor.before, cursor.after].into_iter().find(|&counter| address.has(counter))?;
        let graph = &self.body.graph;
        let mut reading = if counter == cursor.before && self.body.logic.equivalent(graph, access.when, cursor.advances)
        {
            Reading::Advancing
        } else if !graph.is_true(access.when) {
            return None;
        } else if counter == cursor.before {
            Reading::Before
        } else {
            Reading::After
        };

        let size = Poly::from(i128::from(self.body.size_of(access)));
        let stride = address.coefficient(counter);
        if !access.is_store && reading == Reading::Advancing && stride == -&size {
            reading = Reading::Retreating;
        }
        let takes_any_stride = access.is_store && reading != Reading::After;
        let is_usable = takes_any_stride || stride == size || reading == Reading::Retreating;
        let start = address.substitute(counter, &Poly::default());
        (is_usable && self.with_cursors.is_invariant(graph, &start)).then_some(Motion::AtCursor { cursor: at, reading })
    }

    fn motion_of_store(&self, store: &Site) -> Result<Motion, Refusal> {
        let graph = &self.body.graph;
        let counter = self.body.lp.counter;
        if !self.plain.is_affine(graph, &store.address) || !store.address.has(counter) {
            return Err(Refusal::Scatter(store.origin));
        }
        let stride = store.address.coefficient(counter).as_constant();
        let is_dense = stride.is_some_and(|stride| stride.abs() == store.scalar.bytes().into());
        let is_masked_well =
            is_dense && self.target.fast_masked_stores && self.target.has_masked_access(store.scalar.lanes(16));
        Ok(if is_masked_well || !self.plain.varies(graph, store.when) { Motion::Direct } else { Motion::Listed })
    }
}
