//! Sorts accesses by array, and keeps different arrays apart with one guard for the whole nest.

use itertools::Itertools;

use super::tree::{Counted, Facts, Step, Touch};
use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::form::Form;
use crate::ir::graph::Value;
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

/// Accesses that one extent covers.
struct Group<'a> {
    touches: Vec<&'a Touch>,
    extent: Option<Extent>,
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
        self.prelude.iter_mut().for_each(|load| load.family = usize::MAX);
    }

    pub fn keep_families_apart(&mut self, form: &Form, root: &Counted) -> Result<(), Refusal> {
        let (graph, guards) = (&mut self.graph, &mut self.guards);
        let mut groups: Vec<Group> = Vec::new();
        let all = root.touches().chain(&self.prelude).collect_vec();
        let sets_errno = root.steps().any(|step| matches!(step, Step::Call(call) if call.sets_errno));
        let conflict = |a: &Touch, b: &Touch| {
            a.family != b.family && (a.is_store || b.is_store) && form.may_alias(a.site.origin, b.site.origin)
        };
        let may_be_errno = |touch: &Touch| sets_errno && !touch.site.scalar.is_float();
        for &touch in all.iter().filter(|touch| may_be_errno(touch) || all.iter().any(|other| conflict(touch, other))) {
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
        let extent = |group: &Group| {
            let Touch { is_store, site, .. } = group.touches[0];
            group.extent.clone().ok_or(if *is_store {
                Refusal::Scatter(site.origin)
            } else {
                Refusal::UnboundedLoad(site.origin)
            })
        };
        for [a, b] in groups.iter().array_combinations() {
            if a.touches.iter().cartesian_product(&b.touches).any(|(a, b)| conflict(a, b)) {
                guards.keep_apart(graph, &extent(a)?, &extent(b)?)?;
            }
        }
        let errno = Poly::from(graph.node(Op::Errno, Scalar::I64, &[]));
        let errno = Extent { end: &errno + 4, start: errno };
        let mut suspects = groups.iter().filter(|group| group.touches.iter().any(|touch| may_be_errno(touch)));
        suspects.try_for_each(|group| guards.keep_apart(graph, &errno, &extent(group)?))
    }
}
