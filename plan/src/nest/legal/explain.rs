//! Describes a nest's dependences for `lanejam report --explain`. No decision rests on this.

use itertools::Itertools;

use super::meetings::{Meetings, are_related, between};
use crate::analysis::poly::Poly;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, NestedAccess};
use crate::nest::tree::Tree;
use crate::{Explanation, Mention};

/// A longer distance is shown by its direction.
const LONGEST_SHOWN: i128 = 16;
const FAR: i128 = u32::MAX as i128;

/// A line for each pair of related accesses, with a dependence value for each loop around both.
pub fn dependences(nest: &mut Nest, tree: &Tree) -> Explanation {
    // Asking for an explanation must not change the plan.
    let guards = nest.guards.clone();
    let accesses = tree.root.nested_accesses();
    let mut lines = Vec::new();
    for (position, a) in accesses.iter().enumerate() {
        for b in &accesses[position..] {
            if are_related(nest, a, b) {
                let values = values(nest, tree, a, b);
                let array = Mention::Name(a.access.origin);
                lines.push(format!("{array}: {} to {}: ({values})", name(a.access), name(b.access)));
            }
        }
    }
    nest.guards = guards;
    lines
}

fn name(access: &Access) -> String {
    format!("{} at {}", if access.is_store { "store" } else { "load" }, Mention::Place(access.origin))
}

fn values(nest: &mut Nest, tree: &Tree, a: &NestedAccess, b: &NestedAccess) -> String {
    let meetings = Meetings::of(nest, tree, a, b, 0);
    if !meetings.exist() {
        return "none".to_owned();
    }
    let mut values = a.loops[..a.common_depth(b)].iter().map(|lp| {
        if a.access.address.has(lp.counter) || b.access.address.has(lp.counter) {
            value(&meetings, &nest.distance(lp.counter))
        } else {
            "index absent".to_owned()
        }
    });
    values.join(", ")
}

fn value(meetings: &Meetings, distance: &Poly) -> String {
    let can_be = |low: i128, high: i128| meetings.include(&between(distance, low, high));
    let lowest = (-LONGEST_SHOWN..=LONGEST_SHOWN).find(|&number| can_be(number, number));
    match lowest.filter(|&number| !can_be(-FAR, number - 1) && !can_be(number + 1, FAR)) {
        Some(0) => "same location".to_owned(),
        Some(number) => format!("distance {number}"),
        None if !can_be(-FAR, -1) => "forward".to_owned(),
        None if !can_be(1, FAR) => "backward".to_owned(),
        None => "either".to_owned(),
    }
}
