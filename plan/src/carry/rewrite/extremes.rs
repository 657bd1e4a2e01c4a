//! Separates a minimum and a maximum that one test chains together.
//!
//! In `if (x < lo) lo = x; else if (x > hi) hi = x;` the `else` changes nothing once `lo <= hi`.

use crate::carry::body::Body;
use crate::carry::legal::update;
use crate::ir::graph::{Graph, Value};
use crate::lower::scan::{Combine, Order};

pub fn separate(body: &mut Body) {
    let mut affine = body.affine();
    for first in body.states(&mut affine) {
        let graph = &mut body.graph;
        let Some((order, operand)) = plain_extreme(graph, first.phi, first.next) else { continue };
        let is_opposite = |(other, other_operand): (Order, Value)| {
            other.is_max != order.is_max && other.less == order.less && other_operand == operand
        };
        let strict = Order { ties_replace: false, ..order };
        let taken = strict.replaces(graph, first.phi, operand);
        for second in body.lp.carried.iter_mut().filter(|second| second.phi != first.phi) {
            let (if_taken, otherwise) = graph.cofactors(second.next, taken);
            if if_taken == second.phi && plain_extreme(graph, second.phi, otherwise).is_some_and(is_opposite) {
                second.next = otherwise;
                let are_crossed = strict.replaces(graph, first.init, second.init);
                body.assumptions.passing.push(graph.not(are_crossed));
            }
        }
    }
}

/// The order and the operand of a minimum or maximum that has no resets and no special cases.
fn plain_extreme(graph: &mut Graph, phi: Value, next: Value) -> Option<(Order, Value)> {
    let update = update::read(graph, phi, next)?;
    match update.op? {
        Combine::Extreme(order) if graph.is_false(update.replaced) && update.caveats.is_none() => {
            Some((order, update.operand?))
        }
        _ => None,
    }
}
