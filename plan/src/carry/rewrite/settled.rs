//! Drops the tests with which an extreme finds its first value.
//!
//! Fortran's `maxval` is `if (first || x[i] > best || isnan(best) && !isnan(x[i])) best = x[i], first = false;`. Once
//! `first` is clear and `best` is a number, both stay so. Scalar code runs until then, and leaves a plain maximum.

use crate::carry::body::Body;
use crate::carry::legal::update;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Compare, Op};
use crate::ir::types::Scalar;
use crate::lower::scan::Combine;

/// Facts about the carried values that, once they hold, hold in every later iteration.
#[derive(Default)]
struct Settled {
    replacements: Substitution,
    /// The same facts, of the values that an episode starts from.
    at_start: Vec<Value>,
}

pub fn assume(body: &mut Body) {
    for at in 0..body.lp.carried.len() {
        if let Some(mut settled) = settle(&mut body.graph, &body.lp.carried, body.lp.carried[at]) {
            body.assumptions.passing.extend(settled.at_start);
            body.substitute(&mut settled.replacements);
        }
    }
}

/// `Some` if the facts make a plain extreme of `state`, which then never takes a NaN.
fn settle(graph: &mut Graph, all: &[Carried], state: Carried) -> Option<Settled> {
    // An extreme chooses between its old value and another.
    graph.as_select(state.next)?;
    let mut settled = Settled::default();
    settled.assume_number(graph, state);
    let next = graph.substitute(state.next, &mut settled.replacements.clone());
    let update = update::read(graph, state.phi, next)?;
    if !matches!(update.op, Some(Combine::Extreme(_))) || update.caveats.is_some() {
        return None;
    }
    let causes_of_reset = graph.leaves([update.replaced]);
    for &flag in all.iter().filter(|flag| causes_of_reset.contains(&flag.phi)) {
        settled.assume_latched(graph, flag);
    }
    let replaced = graph.substitute(update.replaced, &mut settled.replacements.clone());
    (graph.is_false(replaced) && !settled.at_start.is_empty()).then_some(settled)
}

impl Settled {
    fn assume_number(&mut self, graph: &mut Graph, state: Carried) {
        for test in graph.cone([state.next]) {
            if graph[test].op != Op::Compare(Compare::FloatOrdered) || !graph[test].args.contains(&state.phi) {
                continue;
            }
            let other = graph[test].args.iter().copied().find(|&operand| operand != state.phi);
            let rest = match other {
                Some(other) => graph.compare(Compare::FloatOrdered, other, other),
                None => graph.truth(true),
            };
            self.replacements.insert(test, rest);
            self.at_start.push(graph.compare(Compare::FloatOrdered, state.init, state.init));
        }
    }

    /// Takes a flag to have the value that no iteration changes, if it has one.
    fn assume_latched(&mut self, graph: &mut Graph, flag: Carried) {
        if graph.scalar(flag.phi) != Scalar::Bool {
            return;
        }
        for truth in [false, true] {
            let latched = graph.truth(truth);
            if graph.replace(flag.next, flag.phi, latched) == latched {
                self.replacements.insert(flag.phi, latched);
                self.at_start.push(graph.compare(Compare::Equal, flag.init, latched));
                return;
            }
        }
    }
}
