//! Sorts accesses by array, and keeps different arrays apart with one guard for the whole nest.

use itertools::Itertools;

use super::dependence::are_related;
use super::tree::{Counted, Facts, Step, Touch};
use crate::analysis::alias::{Movement, Overlap};
use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::ir::form::Form;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

/// The family of the loads that are made before the guards.
const EARLY: usize = usize::MAX;

/// Accesses that one extent covers.
struct Group<'a> {
    touches: Vec<&'a Touch>,
    extent: Option<Extent>,
}

/// What is known of two accesses, however a schedule may reorder them.
fn overlap(form: &Form, a: &Touch, b: &Touch) -> Overlap {
    let is_early = [a, b].iter().any(|touch| touch.family == EARLY);
    let movements: &[Movement] = match (a.is_store, b.is_store) {
        (false, false) => return Overlap::Never,
        (true, true) => &[Movement::StorePastStore],
        _ if is_early => &[Movement::LoadAboveStore],
        _ => &[Movement::LoadAboveStore, Movement::LoadBelowStore],
    };
    let overlaps = movements.iter().map(|&movement| form.aliases.overlap(a.site.origin, b.site.origin, movement));
    overlaps.fold(Overlap::Never, Overlap::max)
}

fn unbounded(touch: &Touch) -> Refusal {
    if touch.is_store { Refusal::Scatter(touch.site.origin) } else { Refusal::UnboundedLoad(touch.site.origin) }
}

impl Group<'_> {
    /// Metadata is believed only if one of the two has no extent to check.
    fn keep_apart(&self, other: &Self, overlap: Overlap, graph: &Graph, guards: &mut Guards) -> Result<(), Refusal> {
        match (&self.extent, &other.extent, overlap) {
            (_, _, Overlap::Never) => Ok(()),
            (Some(own), Some(theirs), _) => guards.keep_apart(graph, own, theirs),
            (_, _, Overlap::Denied) => Ok(()),
            (None, ..) => Err(unbounded(self.touches[0])),
            (_, None, _) => Err(unbounded(other.touches[0])),
        }
    }
}

impl Facts {
    /// A family is a pointer with any offset that has nothing to do with the loops, as in `a + first_row`.
    pub fn sort_into_families(&mut self, root: &mut Counted) {
        let counters = root.loops().iter().map(|lp| lp.counter).collect_vec();
        let strides = root
            .touches()
            .cartesian_product(&counters)
            .map(|(touch, &counter)| touch.site.address.coefficient(counter));
        let shapes = strides.chain(root.loops().iter().map(|lp| lp.trips.clone())).collect_vec();
        let related = shapes.iter().flat_map(Poly::atoms).chain(counters).collect_vec();
        let defined = root.definitions();
        let is_foreign = |atom: &Value| {
            self.graph.pointers.contains(atom)
                || !related.contains(atom)
                    && self
                        .graph
                        .leaves([*atom])
                        .iter()
                        .all(|leaf| !defined.contains(leaf) && !self.closed_forms.contains_key(leaf))
        };
        let mut bases = Vec::new();
        root.each_touch(&mut |touch| {
            let base = touch.site.address.filter(|atoms| atoms.iter().any(is_foreign));
            touch.family = bases.iter().position(|known| *known == base).unwrap_or_else(|| {
                bases.push(base);
                bases.len() - 1
            });
        });
        self.prelude.iter_mut().for_each(|load| load.touch.family = EARLY);
    }

    pub fn keep_families_apart(&mut self, form: &Form, root: &Counted) -> Result<(), Refusal> {
        self.keep_fields_apart(form, root)?;
        let (graph, guards) = (&mut self.graph, &mut self.guards);
        let mut groups: Vec<Group> = Vec::new();
        let all = root.touches().chain(self.prelude.iter().map(|load| &load.touch)).collect_vec();
        let sets_errno = root.steps().any(|step| matches!(step, Step::Call(call) if call.sets_errno));
        let conflict = |a: &Touch, b: &Touch| {
            if a.family == b.family { Overlap::Never } else { overlap(form, a, b) }
        };
        let may_be_errno = |touch: &Touch| sets_errno && !touch.site.scalar.is_float();
        for &touch in all
            .iter()
            .filter(|touch| may_be_errno(touch) || all.iter().any(|other| conflict(touch, other) != Overlap::Never))
        {
            let extent = guards.extent(graph, &touch.site.address, touch.site.scalar.bytes());
            let joined = groups.iter_mut().find_map(|group| {
                let is_kin = (group.touches[0].family, group.touches[0].is_store) == (touch.family, touch.is_store);
                let union = guards.union(graph, group.extent.as_ref().filter(|_| is_kin)?, extent.as_ref()?)?;
                Some((group, union))
            });
            match joined {
                Some((group, union)) => {
                    group.touches.push(touch);
                    group.extent = Some(union);
                }
                None => groups.push(Group { touches: vec![touch], extent }),
            }
        }
        for [a, b] in groups.iter().array_combinations() {
            let overlaps = a.touches.iter().cartesian_product(&b.touches).map(|(a, b)| conflict(a, b));
            a.keep_apart(b, overlaps.fold(Overlap::Never, Overlap::max), graph, guards)?;
        }
        let errno = Poly::from(graph.node(Op::Errno, Scalar::I64, &[]));
        let errno = Extent { end: &errno + 4, start: errno };
        let mut suspects = groups.iter().filter(|group| group.touches.iter().any(|touch| may_be_errno(touch)));
        suspects.try_for_each(|group| {
            guards.keep_apart(graph, &errno, group.extent.as_ref().ok_or(unbounded(group.touches[0]))?)
        })
    }

    /// Checks the accesses of one family that metadata tells apart, such as those to two arrays in one struct.
    fn keep_fields_apart(&mut self, form: &Form, root: &Counted) -> Result<(), Refusal> {
        for [a, b] in root.located().iter().array_combinations() {
            let overlap = overlap(form, a.touch, b.touch);
            let is_denied = a.touch.family == b.touch.family && overlap != Overlap::Never && !are_related(form, a, b);
            if is_denied && self.meetings(a, b, 0).include(&[]) {
                let [a, b] = [a.touch, b.touch].map(|touch| Group {
                    touches: vec![touch],
                    extent: self.guards.extent(&self.graph, &touch.site.address, touch.site.scalar.bytes()),
                });
                a.keep_apart(&b, overlap, &self.graph, &mut self.guards)?;
            }
        }
        Ok(())
    }
}
