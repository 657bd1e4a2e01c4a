//! Makes each iteration of a single loop pack one whole word of flags, as [`packed_flags`](super::rewrite) needs.
//!
//! ```c
//! for (i = 0; i < n; i++) {                           // unrolled by 64
//!   word |= (uint64_t)(x[i] > 0) << i % 64;
//!   if (i % 64 == 63) out[i / 64] = word, word = 0;
//! }
//! for (i = 0; i < n; i += 8) {                        // stops before a byte that is not full
//!   for (j = 0, byte = 0; j < 8 && i + j < n; j++) byte |= (x[i + j] > 0) << j;
//!   out[i / 8] = byte;
//! }
//! ```

use itertools::Itertools;

use super::words;
use crate::analysis::affine::Affine;
use crate::ir::depth::Depths;
use crate::ir::form::{Access, Carried, Exit, ExitKind, Form, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Cast, Op};

/// Assumes that the tests of the counter let every load be made. LLVM has unrolled the inner loop.
pub fn without_end_tests(source: &Form) -> Option<Form> {
    let lp = &source.root;
    let is_tested = |access: &&Access| !access.is_store && !source.graph.is_true(access.when);
    let tested = lp.accesses().filter(is_tested).collect_vec();
    if tested.len() < u8::BITS as usize - 1 || !lp.accesses().any(|store| store.is_store) {
        return None;
    }
    let mut form = Form { can_finish: false, ..source.clone() };
    let tests = tested.iter().flat_map(|load| form.graph.parts(load.when, Binary::And)).unique().collect_vec();
    let mut affine = Affine::for_loop(lp, []);
    let leaves = form.graph.leaves(tests.iter().copied());
    if leaves.is_empty() || !leaves.into_iter().all(|leaf| affine.is_induction(&mut form.graph, leaf)) {
        return None;
    }
    let exits = words::assume(&mut form, tests, tested[0].origin);
    form.root.body.splice(..0, exits);
    words::join_ends(&mut form.graph, &mut form.root)?;
    words::forgo_head_starts_if_updates_differ(&mut form, lp);
    Some(form)
}

/// Unrolls a loop that stores a word in every so many iterations. The result is right only from the loop's start, or from
/// the start of a later word.
pub fn unrolled(source: &Form) -> Option<Form> {
    let lp = &source.root;
    let mut stores = lp.accesses().filter(|access| access.is_store);
    let period = stores.find_map(|store| Period::of(&source.graph, lp, store.when))?;
    if !words::shifts_and_combines(&source.graph, lp) {
        return None;
    }

    let mut form = Form { can_finish: false, ..source.clone() };
    let graph = &mut form.graph;
    let mut state = lp.carried.iter().map(|carried| carried.phi).collect_vec();
    form.root.body.clear();
    let mut depths = Depths::default();
    for copy in 0..period.length {
        if !depths.are_within_limit(graph, 1) {
            return None;
        }
        let mut values = period.known_in(graph, lp, copy);
        values.extend(lp.carried.iter().map(|carried| carried.phi).zip(state));
        form.root.body.extend(copy_of_body(graph, lp, copy, &mut values)?);
        state = lp.carried.iter().map(|carried| graph.substitute(carried.next, &mut values)).collect();
    }
    set_next_values(graph, &mut form.root, state);
    form.root.hints.trips = lp.hints.trips.map(|trips| trips / period.length);
    form.root.hints.is_unrolled = true;
    words::join_ends(graph, &mut form.root)?;
    words::copy_aliases(source, &mut form);
    Some(form)
}

/// A value that every word starts anew becomes that constant, and is carried unchanged.
fn set_next_values(graph: &mut Graph, lp: &mut Loop, next_values: Vec<Value>) {
    let mut restarted = Substitution::default();
    for (carried, next) in lp.carried.iter_mut().zip(next_values) {
        carried.next = next;
        if next == carried.init {
            restarted.insert(carried.phi, next);
        }
    }
    lp.substitute(graph, &mut restarted.clone());
    for carried in lp.carried.iter_mut().filter(|carried| restarted.contains_key(&carried.phi)) {
        carried.next = carried.phi;
    }
}

fn copy_of_body(graph: &mut Graph, lp: &Loop, copy: u32, values: &mut Substitution) -> Option<Vec<Item>> {
    let mut items = Vec::new();
    for item in &lp.body {
        match *item {
            Item::Access(access) => {
                let access = words::copy_of_access(graph, access, copy, values);
                if !access.is_store || !graph.is_false(access.when) {
                    items.push(Item::Access(access));
                }
            }
            Item::Exit(exit) => {
                let when = graph.substitute(exit.when, values);
                if !graph.is_false(when) {
                    items.push(Item::Exit(Exit { when, kind: ExitKind::Early, ..exit }));
                }
            }
            Item::Call(_) | Item::Loop(_) => return None,
        }
    }
    Some(items)
}

/// A counter that starts at zero and counts by one, and the number of bits in a word.
struct Period {
    counter: Value,
    length: u32,
}

impl Period {
    /// `Some` if a condition tests the low bits of such a counter.
    fn of(graph: &Graph, lp: &Loop, condition: Value) -> Option<Self> {
        let [counter] = graph.leaves([condition])[..] else { return None };
        let counts_up = |carried: &Carried| {
            graph.is_false(carried.init) && graph.as_with(carried.next, Binary::Add) == Some((counter, 1))
        };
        let is_counter = lp.carried.iter().any(|carried| carried.phi == counter && counts_up(carried));
        let (_, mask) = graph.cone([condition]).into_iter().find_map(|value| graph.as_with(value, Binary::And))?;
        let length = [u8::BITS, u16::BITS, u32::BITS, u64::BITS].into_iter().find(|&bits| mask == (bits - 1).into())?;
        is_counter.then_some(Self { counter, length })
    }

    /// In one copy, the counter's low bits are constants, and its high bits are those of the first copy.
    fn known_in(&self, graph: &mut Graph, lp: &Loop, copy: u32) -> Substitution {
        let number = graph.constant_like(self.counter, copy.into());
        let mut known = Substitution::default();
        for value in graph.cone(super::flatten::operands(lp)) {
            if let Some((whole, mask)) = graph.as_with(value, Binary::And)
                && (0..self.length.into()).contains(&mask)
                && self.gives_low_bits_of(graph, whole)
            {
                known.insert(value, graph.replace(value, self.counter, number));
            } else if graph.as_with(value, Binary::LShr) == Some((self.counter, self.length.ilog2().into())) {
                known.insert(value, value);
            }
        }
        known
    }

    /// Whether a value's low bits follow from the counter's low bits alone.
    fn gives_low_bits_of(&self, graph: &Graph, value: Value) -> bool {
        graph.cone([value]).into_iter().all(|part| match graph[part].op {
            Op::Const(_) | Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt, _) => true,
            Op::Binary(op, _) => op.is_logic() || matches!(op, Binary::Add | Binary::Sub),
            _ => part == self.counter,
        })
    }
}
