//! Makes a single loop of a nest whose inner loop gathers the bits of one word.
//!
//! ```c
//! for (i = 0; i < n; i++) {
//!   byte |= (x[i] > 0) << used;
//!   if (++used == 8) *out++ = byte, byte = used = 0;
//! }
//! ```
//!
//! LLVM makes a nest of that, and Rust's `chunks(64)` is one. With its inner loop unrolled, the word is an expression
//! that [`packed_flags`](super::rewrite) can read. The single loop stops before a word that is not full, and leaves that
//! to the nest.

use itertools::Itertools;

use super::rewrite::passed_exits;
use crate::analysis::affine::Affine;
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::ir::depth::Depths;
use crate::ir::form::{Access, Exit, ExitKind, Form, Item, Loop, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Compare, Op};
use crate::ir::program::Statement;
use crate::{MOST_INSTRUCTIONS, Mention, Plan};

/// Each copy of a load needs an origin of its own. They are this far apart, which no region's origins are.
const ORIGINS_PER_COPY: u32 = 16 * MOST_INSTRUCTIONS as u32;

pub fn unroll(nest: &Form) -> Option<Form> {
    let [_, inner] = nest.root.loops()[..] else { return None };
    if nest.is_run || !gathers_bits(&nest.graph, inner) {
        return None;
    }
    let mut form = Form { can_finish: false, ..nest.clone() };
    let mut body = assume_full_word(&mut form, inner)?;
    let has_assumptions = !body.is_empty();
    let mut results = Substitution::default();
    for item in std::mem::take(&mut form.root.body) {
        match item {
            Item::Loop(inner) => body.extend(copies(&mut form.graph, &inner, &mut results)?),
            item => body.push(item),
        }
    }
    form.root.body = body;
    form.root.substitute(&mut form.graph, &mut results);
    copy_aliases(nest, &mut form);
    join_ends(&mut form.graph, &mut form.root)?;
    let unassumed = if has_assumptions { nest.root.clone() } else { form.root.clone() };
    forgo_head_starts_if_updates_differ(&mut form, &unassumed);
    Some(form)
}

/// What is known of two accesses holds for all their copies.
pub fn copy_aliases(source: &Form, unrolled: &mut Form) {
    for [a, b] in unrolled.root.accesses().map(|access| access.origin).array_combinations() {
        if let Some(evidence) = source.aliases.evidence(in_source(a), in_source(b)) {
            unrolled.aliases.record(a, b, evidence);
        }
    }
}

/// Adds the leaf of a load to `values`.
pub fn copy_of_access(graph: &mut Graph, access: Access, copy: u32, values: &mut Substitution) -> Access {
    if !access.is_store {
        values.insert(access.value, graph.define_like(access.value));
    }
    let [address, value, when] = [access.address, access.value, access.when].map(|part| graph.substitute(part, values));
    Access { address, value, when, origin: Origin(access.origin.0 + copy * ORIGINS_PER_COPY), ..access }
}

/// Gives the accesses of a plan for the single loop the origins that they have in the nest.
pub fn restore_origins(plan: &mut Plan) {
    for note in &mut plan.notes {
        note.about = note.about.map(in_source);
    }
    let mut pending = plan.program.body.iter_mut().collect_vec();
    while let Some(statement) = pending.pop() {
        match statement {
            Statement::Load { origin, .. } | Statement::Store { origin, .. } => *origin = origin.map(in_source),
            Statement::Call { origin, .. } => *origin = in_source(*origin),
            Statement::Scalar { witnesses, .. } => {
                for (origin, ..) in witnesses {
                    *origin = in_source(*origin);
                }
            }
            Statement::Block(block) => pending.extend(&mut block.body),
            _ => {}
        }
    }
}

/// Does the same for a line of the explanation.
pub fn restore_mentions(line: &str) -> String {
    Mention::fill(line, |mention| match mention {
        Mention::Name(origin) => Mention::Name(in_source(origin)).to_string(),
        Mention::Place(origin) => Mention::Place(in_source(origin)).to_string(),
        Mention::Input(_) | Mention::Leaf(_) => mention.to_string(),
    })
}

fn in_source(origin: Origin) -> Origin {
    Origin(origin.0 % ORIGINS_PER_COPY)
}

/// An assumption, or the exit that tests it, may turn `at += len` into `at += 32`. That is wrong for the short words that
/// scalar code has passed, so the count of iterations no longer gives the carried values.
pub fn forgo_head_starts_if_updates_differ(form: &mut Form, unassumed: &Loop) {
    let mut simplified = form.root.clone();
    passed_exits::assume(&mut form.graph, &mut Logic::default(), &mut simplified);
    form.root.hints.is_flattened = simplified.carried.iter().zip(&unassumed.carried).any(|(a, b)| a.next != b.next);
}

fn gathers_bits(graph: &Graph, inner: &Loop) -> bool {
    let only_loads = inner.accesses().all(|access| !access.is_store && graph.is_true(access.when));
    let counts = !inner.stops_at_an_element(graph) && inner.calls().next().is_none();
    shifts_and_combines(graph, inner) && only_loads && counts
}

/// Whether the carried values are updated as a word of flags would be.
pub fn shifts_and_combines(graph: &Graph, lp: &Loop) -> bool {
    let updates = graph.cone(lp.carried.iter().map(|carried| carried.next));
    let shifts = |&value: &Value| matches!(graph[value].op, Op::Binary(Binary::Shl | Binary::LShr, _));
    let is_doubled = |&value: &Value| graph.as_with(value, Binary::Shl).is_some_and(|(_, distance)| distance == 1);
    let combines = |&value: &Value| match graph[value].op {
        Op::Binary(Binary::Add, _) => graph[value].args.iter().any(is_doubled),
        _ => graph.as_binary(value, Binary::Or).is_some(),
    };
    updates.iter().any(shifts) && updates.iter().any(combines)
}

/// Assumes that the inner loop is entered, and that a count such as `min(left, 64)` is its constant. Returns the exits
/// that see to it.
fn assume_full_word(form: &mut Form, inner: &Loop) -> Option<Vec<Item>> {
    let graph = &mut form.graph;
    let latch = inner.exits().find(|exit| exit.kind == ExitKind::Latch)?;
    let own = inner.definitions();
    let mut assumed = vec![inner.guard];
    for value in graph.cone([latch.when]) {
        let is_fixed = graph.leaves([value]).iter().all(|leaf| !own.contains(leaf));
        match graph.as_select(value).filter(|_| is_fixed) {
            Some((condition, yes, _)) if graph.bits_of(yes).is_some() => assumed.push(condition),
            Some((condition, ..)) => assumed.push(graph.not(condition)),
            None => {}
        }
    }
    assumed.retain(|&condition| !graph.is_true(condition));
    Some(assume(form, assumed, latch.origin))
}

/// Simplifies the loop for conditions that hold, and returns the exits that are taken where they do not.
pub fn assume(form: &mut Form, assumed: Vec<Value>, origin: Origin) -> Vec<Item> {
    let graph = &mut form.graph;
    let mut exits = Vec::new();
    let mut outcomes = Substitution::default();
    for condition in assumed {
        let negated = graph.as_not(condition);
        outcomes.insert(negated.unwrap_or(condition), graph.truth(negated.is_none()));
        exits.push(Item::Exit(Exit { when: graph.not(condition), kind: ExitKind::Early, origin }));
    }
    form.root.substitute(graph, &mut outcomes);
    form.root.hints.has_assumptions |= !exits.is_empty();
    exits
}

/// `None` unless constants alone end the loop, within as many iterations as a word has bits, and the copies make no
/// chain that is too long.
fn copies(graph: &mut Graph, inner: &Loop, results: &mut Substitution) -> Option<Vec<Item>> {
    let mut items = Vec::new();
    let mut values: Substitution = inner.carried.iter().map(|carried| (carried.phi, carried.init)).collect();
    let mut depths = Depths::default();
    for copy in 0..u64::BITS {
        if !depths.are_within_limit(graph, 1) {
            return None;
        }
        values.insert(inner.counter, graph.int(copy));
        for item in &inner.body {
            match *item {
                Item::Access(load) => items.push(Item::Access(copy_of_access(graph, load, copy, &mut values))),
                Item::Exit(exit) => {
                    let when = graph.substitute(exit.when, &mut values);
                    if graph.is_false(when) {
                        continue;
                    }
                    if exit.kind != ExitKind::Latch {
                        items.push(Item::Exit(Exit { when, ..exit }));
                        continue;
                    }
                    for &(after, last) in &inner.results {
                        results.insert(after, graph.substitute(last, &mut values));
                    }
                    return graph.is_true(when).then_some(items);
                }
                Item::Call(_) | Item::Loop(_) => return None,
            }
        }
        values =
            inner.carried.iter().map(|carried| (carried.phi, graph.substitute(carried.next, &mut values))).collect();
    }
    None
}

/// An exit that is taken when `left` is zero.
#[derive(Clone)]
struct End {
    exit: Exit,
    left: Value,
    poly: Poly,
    /// By how much `left` falls in each iteration.
    step: i128,
}

/// `i + 1 == n`, `i + 2 == n` and so on cannot be counted in a loop that steps by 8. They become one exit at the top,
/// which is taken when `n - i` is small. `None` if some exit depends on the data.
pub fn join_ends(graph: &mut Graph, lp: &mut Loop) -> Option<()> {
    let mut affine = Affine::for_loop(lp, []);
    let mut ends = Vec::new();
    let mut exits = Vec::new();
    for &exit in lp.exits() {
        if !graph.leaves([exit.when]).into_iter().all(|leaf| affine.is_induction(graph, leaf)) {
            return None;
        }
        let exit = Exit { kind: ExitKind::Early, ..exit };
        match End::of(graph, &mut affine, exit, lp.counter) {
            Some(end) => ends.push(end),
            None => exits.push(exit),
        }
    }
    while let Some(first) = ends.iter().max_by_key(|end| end.poly.constant_term()).cloned() {
        ends.retain(|end| !first.covers(graph, end));
        let step = graph.constant_like(first.left, first.step as i64);
        exits.push(Exit { when: graph.compare(Compare::UnsignedLess, first.left, step), ..first.exit });
    }
    lp.body.retain(|item| !matches!(item, Item::Exit(_)));
    lp.body.splice(..0, exits.into_iter().map(Item::Exit));
    Some(())
}

impl End {
    fn of(graph: &mut Graph, affine: &mut Affine, exit: Exit, counter: Value) -> Option<Self> {
        let (Compare::Equal, a, b, true) = graph.as_test(exit.when)? else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(limit, position)| {
            let left = graph.sub(limit, position);
            let linear = affine.of(graph, left);
            let step = -linear.poly.coefficient(counter).as_constant()?;
            let fits = step < 1 << graph.scalar(left).bits();
            (step > 1 && fits && linear.needs.is_empty()).then_some(Self { exit, left, poly: linear.poly, step })
        })
    }

    /// Whether `other` is taken only where less than a step is left to this one.
    fn covers(&self, graph: &Graph, other: &Self) -> bool {
        let lead = (&self.poly - &other.poly).as_constant();
        graph[self.left].ty == graph[other.left].ty && lead.is_some_and(|lead| (0..self.step).contains(&lead))
    }
}
