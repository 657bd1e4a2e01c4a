//! Makes a single loop of a nest whose inner loop only skips elements.
//!
//! Rust's `for x in v.iter().filter(keep) { body }` reaches the pass as the nest on the left:
//!
//! ```text
//! loop {                                       loop {
//!     do { x = next()? } while !keep(x);           x = next()?;
//!     body                                         if keep(x) { body }
//! }                                            }
//! ```
//!
//! The inner loop goes on from the outer loop's carried values, so the nest can take over after any iteration of the
//! single loop. But the two count their iterations differently.

use itertools::Itertools;

use crate::environment::may_raise;
use crate::ir::form::{Call, Exit, ExitKind, Form, Hints, Item, Loop};
use crate::ir::graph::{Graph, Node, Substitution, Value};

pub fn flatten(form: &Form) -> Option<Form> {
    let outer = &form.root;
    let [Item::Loop(inner), rest @ ..] = &outer.body[..] else { return None };
    let [skipping @ .., Item::Exit(latch)] = &inner.body[..] else { return None };
    let is_filter = outer.loops().len() == 2
        && !form.is_run
        && form.graph.is_true(inner.guard)
        && latch.kind == ExitKind::Latch
        && inner.hints.takes_over
        && inner.stops_at_an_element(&form.graph);
    if !is_filter {
        return None;
    }

    let mut graph = form.graph.clone();
    let is_kept = latch.when;
    let mut body = Loop { body: rest.to_vec(), results: Vec::new(), ..outer.clone() };
    body.substitute(&mut graph, &mut inner.results.iter().copied().collect());
    let mut idled = idle_when_skipped(&mut graph, inner, &body, is_kept);
    body.substitute(&mut graph, &mut idled);
    for item in &mut body.body {
        make_conditional(&mut graph, inner, item, is_kept);
    }
    for carried in &mut body.carried {
        let continued = inner.carried.iter().find(|continued| continued.init == carried.phi);
        carried.next = graph.select(is_kept, carried.next, continued.map_or(carried.phi, |continued| continued.next));
    }

    let skipping = skipping.iter().map(|item| whether_kept_or_not(&mut graph, item, is_kept)).collect_vec();
    let hints = Hints { is_flattened: true, has_assumptions: true, branches: true, trips: None, ..outer.hints };
    let mut root = Loop { body: [skipping, body.body].concat(), hints, ..body };
    root.substitute(&mut graph, &mut inner.carried.iter().map(|carried| (carried.phi, carried.init)).collect());
    Some(Form { graph, root, can_finish: false, ..form.clone() })
}

/// What the statements directly in a loop use, and its next values.
pub fn operands(lp: &Loop) -> impl Iterator<Item = Value> {
    let accessed = lp.accesses().flat_map(|access| [access.address, access.value, access.when]);
    let next = lp.carried.iter().map(|carried| carried.next);
    accessed.chain(lp.calls().flat_map(Call::operands)).chain(lp.exits().map(|exit| exit.when)).chain(next)
}

/// The body's floating-point operations must raise no flag for an element that is skipped.
fn idle_when_skipped(graph: &mut Graph, inner: &Loop, body: &Loop, is_kept: Value) -> Substitution {
    let mut idled: Substitution = graph.cone(operands(inner)).into_iter().map(|value| (value, value)).collect();
    for value in graph.cone(operands(body)) {
        let Node { op, ty, args } = graph[value].clone();
        if may_raise(&op) && !idled.contains_key(&value) {
            let args = args.iter().map(|&arg| graph.substitute(arg, &mut idled)).collect_vec();
            let args = graph.idle_unless(is_kept, &op, &args);
            idled.insert(value, graph.node(op, ty, &args));
        }
    }
    idled
}

fn make_conditional(graph: &mut Graph, inner: &Loop, item: &mut Item, is_kept: Value) {
    match item {
        Item::Access(access) => access.when = graph.and(is_kept, access.when),
        Item::Call(call) => call.when = graph.and(is_kept, call.when),
        Item::Exit(exit) => {
            let is_position = |leaf: &Value| inner.carried.iter().any(|carried| carried.phi == *leaf);
            if !graph.leaves([exit.when]).iter().all(is_position) {
                exit.when = graph.and(is_kept, exit.when);
            }
            if exit.kind == ExitKind::Latch {
                exit.kind = ExitKind::Early;
            }
        }
        Item::Loop(_) => unreachable!("a filter has one inner loop"),
    }
}

/// The end of the elements is tested in either loop, for the skipped and for the kept. Both tests are widened to all
/// elements, so that they can be counted. A plan then merely stops sooner, and the nest runs the rest.
fn whether_kept_or_not(graph: &mut Graph, item: &Item, is_kept: Value) -> Item {
    let Item::Exit(exit) = *item else { return item.clone() };
    let test = graph.as_not(is_kept).unwrap_or(is_kept);
    let (if_it_holds, otherwise) = graph.cofactors(exit.when, test);
    Item::Exit(Exit { when: graph.or(if_it_holds, otherwise), ..exit })
}
