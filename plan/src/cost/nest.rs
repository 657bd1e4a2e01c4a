//! The tuning of nests: which schedules are tried, how often their loops run, and what gain is worth having.
//!
//! `bench/yardstick/yardstick time bench/kernels/nest/*` shows what a change to one of these does.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::analysis::variance::LoopTree;
use crate::ir::form::{self, Carried, Form};
use crate::ir::graph::Reach;
use crate::nest::context::Nest;
use crate::nest::legal::Legal;
use crate::nest::loops::{Access, Loop};
use crate::nest::schedule::Mode;
use crate::nest::tree::Tree;
use crate::target::Target;

// What the search tries.

/// The numbers of copies of the root.
pub const COPIES: [u32; 7] = [2, 3, 4, 6, 8, 12, MOST_COPIES];
pub const MOST_COPIES: u32 = 16;
/// The numbers of vectors in a step.
const VECTORS: [u32; 5] = [1, 2, 3, 4, 8];
/// A constant trip count up to this is tried as the number of copies too, which expands the loop whole.
const MOST_EXPANDED: u32 = 8;
/// The most operations, counting every copy and vector, that a main loop may grow to.
const MOST_GROWTH: usize = 1200;
/// This many copies, or vectors, are tried however large the nest is.
const ALWAYS_AFFORDABLE: u32 = 2;
/// More copies or vectors mean longer remainders, so they have to be this much better than the best so far.
pub const MORE_MUST_GAIN: f64 = 1.03;
/// Copies in lanes leave as many iterations over as copies alone.
pub const ACROSS_MUST_GAIN: f64 = 1.0;
/// A loop is cold if another runs this many times as often.
const HOT_TO_COLD: f64 = 32.0;
/// A split row runs in lanes without the branches that the other schedules are priced as predicting, so it wins ties.
pub const SPLIT_MUST_GAIN: f64 = 1.0 / MORE_MUST_GAIN;
/// The iterations that skewed copies run alone grow with the square of their number, and each copy has its own loops.
pub const MORE_SKEWED_MUST_GAIN: f64 = 1.1;
const MOST_SKEWED_COPIES: u32 = 8;
/// The numbers of skewed copies that may run in lanes.
pub const DIAGONAL_LANES: [u32; 2] = [4, MOST_SKEWED_COPIES];

/// The trip count, if it is a constant small enough to expand the loop whole.
pub fn short_count(lp: &Loop) -> Option<u32> {
    u32::try_from(lp.trips.as_constant()?).ok().filter(|&trips| trips <= MOST_EXPANDED)
}

/// Whether the search can stop at so many copies, because the last doubling has brought nothing.
pub fn has_enough_copies(root: &Loop, copies: u32, best_copies: u32) -> bool {
    copies.is_power_of_two() && best_copies <= copies / 2 && short_count(root).is_none()
}

pub fn vectors_to_try(tree: &Tree, lp: &Loop, copies: u32) -> &'static [u32] {
    // After a loop of integer sums, LLVM adds up the lanes of four or eight copies together, but not those of six.
    let are_added_up_singly =
        !lp.carried.is_empty() && !copies.is_power_of_two() && short_count(&tree.root) != Some(copies);
    match () {
        _ if are_added_up_singly => &[],
        _ if is_cold(tree, lp) => &[1],
        _ => &VECTORS,
    }
}

/// Whether an innermost loop is long, carries nothing and walks along rows, of which `outer` crosses some.
pub fn prefers_own_lanes(lp: &Loop, outer: &Loop, lanes: u32) -> bool {
    let is_long = lp.hints.trips.is_none_or(|trips| trips >= 4 * lanes)
        && lp.trips.as_constant().is_none_or(|trips| trips >= (4 * lanes).into());
    let is_near = |access: &Access, counter| {
        let near = MOST_ELEMENTS_BETWEEN_NEAR_LANES * i128::from(access.scalar.bytes());
        access.address.coefficient(counter).as_constant().is_some_and(|bytes| bytes.abs() <= near)
    };
    let is_gathered_across = |access: &Access| !is_near(access, outer.counter);
    is_long
        && lp.carried.is_empty()
        && lp.accesses().all(|access| is_near(access, lp.counter))
        && lp.accesses().any(is_gathered_across)
}

/// Whether a loop takes little of the nest's time, as the one that clears a row before a matrix product does.
pub fn is_cold(tree: &Tree, lp: &Loop) -> bool {
    let mut own: f64 = 0.0;
    let mut most: f64 = 0.0;
    for nested in tree.root.nested_accesses() {
        let runs = nested.loops.iter().map(|around| steps(tree, around, 1.0)).product();
        most = most.max(runs);
        if nested.depth_of(lp.counter).is_some() {
            own = own.max(runs);
        }
    }
    own > 0.0 && own * HOT_TO_COLD <= most
}

/// Whether a nest of so many operations may be copied so often.
pub fn may_copy(operations: usize, copies: u32) -> bool {
    copies <= ALWAYS_AFFORDABLE || operations * copies as usize <= MOST_GROWTH
}

pub fn may_skew(operations: usize, copies: u32) -> bool {
    copies <= MOST_SKEWED_COPIES && may_copy(operations, copies)
}

/// Whether it may work on so many vectors at once, over all copies.
pub fn may_widen(operations: usize, vectors: u32, target: Target) -> bool {
    vectors <= target.registers() && may_copy(operations, vectors)
}

// How often loops run.

/// The trip count for which a loop is priced, if nothing better is known.
pub const USUAL_TRIPS: u32 = 120;
/// That of a loop over the channels of a frame of sound, or of a pixel.
pub const USUAL_CHANNELS: u32 = 4;
/// What a loop's remainders cost, in steps of its main loop.
const REMAINDER_STEPS: f64 = 0.35;
/// How often a remainder loop's body runs each time it is reached. This only guides the layout of the code.
pub const REMAINDER_FREQUENCY: f64 = 0.5;

/// How often a main loop runs that takes so many iterations in a step, with a share for its remainders.
pub fn steps(tree: &Tree, lp: &Loop, iterations_per_step: f64) -> f64 {
    if let Some(trips) = lp.trips.as_constant() {
        // A remainder costs something between its share of a step and a whole one.
        let steps = trips as f64 / iterations_per_step;
        return (steps + steps.ceil()) / 2.0;
    }
    // The rows of a triangle are half as long on average.
    let usual = if tree.is_ragged(lp) { USUAL_TRIPS / 2 } else { USUAL_TRIPS };
    let trips = usual.min(lp.hints.trips.unwrap_or(usual));
    // Such a loop is too short to enter its vector code.
    if trips <= USUAL_CHANNELS && f64::from(trips) < iterations_per_step {
        return trips.into();
    }
    let remainders = if iterations_per_step > 1.0 { REMAINDER_STEPS } else { 0.0 };
    f64::from(trips) / iterations_per_step + remainders
}

/// How often a loop without a count runs for so many lanes or copies, which all wait for the slowest.
pub fn steps_until_exit(together: u32) -> f64 {
    USUAL_TRIPS_UNTIL_EXIT * (1.0 + WAIT_PER_DOUBLING * f64::from(together).log2())
}

/// How many of those steps come before the fastest is through.
pub fn steps_until_first_exit(together: u32) -> f64 {
    USUAL_TRIPS_UNTIL_EXIT * (1.0 - WAIT_PER_DOUBLING * f64::from(together).log2())
}

const USUAL_TRIPS_UNTIL_EXIT: f64 = 24.0;
const WAIT_PER_DOUBLING: f64 = 0.08;

// Probed strips.

/// The iterations in a strip, in whole steps of so many. Rows that are crossed cost the square of that.
pub fn probed_iterations(step: u32, has_crossings: bool) -> u32 {
    u32::next_multiple_of(if has_crossings { 24 } else { 256 }, step)
}

/// The rows that one row of a strip is compared with, on average.
pub const ROWS_CROSSED: f64 = 6.0;
/// While the probe keeps failing, the original runs twice as many iterations each time, up to this.
pub const MOST_ITERATIONS_UNPROBED: i64 = 256;

// Panels.

/// The stack for what is packed for one panel.
pub const PANEL_BYTES: u32 = 4096;
/// Products of order 500 to 2,000 are about as fast with panels of 64 rows as of 256. At 16 the sums' loads and stores show.
const LONGEST_PANEL: u32 = 64;
const SHORTEST_PANEL: u32 = 24;

/// The most iterations in a panel, if each packs so many bytes. `None` if too few would fit.
pub fn panel_length(packed_bytes: u32) -> Option<u32> {
    let length = LONGEST_PANEL.min(PANEL_BYTES / packed_bytes.max(1));
    (length >= SHORTEST_PANEL).then_some(length)
}

// Remainders.

/// The sizes of the loops that take what a jammed loop leaves, before a last one takes single iterations.
pub fn copies_in_remainders(copies: u32, are_in_lanes: bool) -> &'static [u32] {
    match copies {
        9.. if are_in_lanes => &[8, 4],
        5.. if are_in_lanes => &[4],
        5.. => &[2],
        _ => &[],
    }
}

/// Whether so many iterations of an innermost loop are better written out than left in a loop.
pub fn may_expand_tail(lp: &Loop, iterations: i128) -> bool {
    iterations * lp.body.len().max(1) as i128 <= MOST_STATEMENTS_IN_A_TAIL
}

const MOST_STATEMENTS_IN_A_TAIL: i128 = 14;

/// Whether a main loop of so many vectors is followed by one of half as many, and not just by single vectors.
pub fn has_half_width_remainder(vectors: u32) -> bool {
    vectors >= 4
}

/// The fewest iterations for which a step that moves back beats the next narrower loop. Two steps of that cost about as
/// much as one of this.
pub fn least_worth_a_step(width: u32, narrower_width: u32) -> u32 {
    (width / 2).min(2 * narrower_width) + 1
}

/// Lanes no more elements apart than this are loaded as the fields of records, which beats transposing blocks.
pub const MOST_ELEMENTS_BETWEEN_NEAR_LANES: i128 = 4;

// What LLVM makes of the original.

/// The vectors in a step of a loop that LLVM vectorizes.
pub const STOCK_VECTORS: u32 = 2;
/// The longest stride, in bytes, at which LLVM still finds a reduction worth vectorizing.
const STOCK_LONGEST_STRIDE: i128 = 32;

/// The share of its lanes' speed that a reduction keeps under LLVM, after its horizontal sum and its remainder.
pub fn stock_efficiency(target: Target) -> f64 {
    if target.vector_bytes > 32 { 0.35 } else { 0.55 }
}

/// Whether an innermost loop carries values, and LLVM would vectorize it all the same.
pub fn llvm_vectorizes_carried_values(nest: &Nest, lp: &Loop) -> bool {
    let is_dense = lp.accesses().all(|access| {
        let stride = access.address.coefficient(lp.counter).as_constant();
        stride.is_some_and(|bytes| bytes.abs() <= STOCK_LONGEST_STRIDE)
    });
    is_dense && !lp.carried.is_empty() && lp.carried.iter().all(|carried| llvm_handles(nest, lp, carried))
}

/// Whether LLVM's vector code for an innermost loop never runs. It tests an update in place for overlap once for all of
/// the loop around it, and that test fails if some array is walked from its last row to its first.
pub fn fails_llvms_overlap_check(nest: &Nest, tree: &Tree, lp: &Loop) -> bool {
    let is_parent = |outer: &&Loop| outer.children().any(|child| child.counter == lp.counter);
    let Some(parent) = tree.root.loops().into_iter().find(is_parent) else { return false };
    if !lp.is_innermost() || lp.bulk || tree.changes_in(nest, parent, lp.trips.atoms()) {
        return false;
    }
    let descends = |access: &Access| {
        tree.is_affine(nest, &access.address) && access.address.coefficient(parent.counter).leading_sign() < 0
    };
    let is_update =
        |store: &&Access| store.is_store && lp.accesses().any(|load| !load.is_store && load.address == store.address);
    let is_checked = |a: &Access, b: &Access| {
        nest.form.aliases.evidence(a.origin, b.origin).is_none() && (&a.address - &b.address).as_constant().is_none()
    };
    let mut updates = lp.accesses().filter(is_update);
    updates.any(|update| lp.accesses().any(|other| is_checked(update, other) && (descends(update) || descends(other))))
}

/// LLVM handles a reduction that stands alone, and a value that is only handed on to the next iteration.
fn llvm_handles(nest: &Nest, lp: &Loop, carried: &Carried) -> bool {
    let graph = &nest.graph;
    let sources = graph.leaves([carried.next]);
    if !sources.contains(&carried.phi) {
        return true;
    }
    let may_regroup = nest.form.regroups || !graph.scalar(carried.phi).is_float();
    let mut from_state = Reach::from([carried.phi]);
    let is_stored = lp.accesses().any(|access| access.is_store && from_state.includes(graph, access.value));
    let needs_another = lp.carried.iter().any(|other| other.phi != carried.phi && sources.contains(&other.phi));
    may_regroup && !is_stored && !needs_another
}

// Nests that are not worth pricing.

/// Whether a nest of integers walks a linked list, amid other code or for each entry of a struct's table. Large programs
/// have many such nests. Their lists have a link or two, not the usual trips, and each plan would take kilobytes.
pub fn is_bookkeeping(form: &Form) -> bool {
    let loops = form.root.loops();
    may_keep_books(form) && loops[1..].iter().any(|lp| walks_a_list(form, lp))
}

/// Likewise if it picks fields from a table of large structs for each entry of another, as the data say.
pub fn walks_tables_of_structs(nest: &Nest, tree: &Tree) -> bool {
    let picks_fields = |lp: &Loop| {
        let stride = |access: &Access| access.address.coefficient(lp.counter).as_constant();
        lp.accesses().all(|access| stride(access).is_some_and(|bytes| bytes.abs() > STOCK_LONGEST_STRIDE))
    };
    let mut innermost = tree.root.loops().into_iter().filter(|lp| lp.is_innermost());
    nest.probe.is_some() && may_keep_books(nest.form) && innermost.all(picks_fields)
}

fn may_keep_books(form: &Form) -> bool {
    let mut accesses = form.root.loops().into_iter().flat_map(|lp| lp.accesses());
    (form.is_incidental || form.uses_field) && !accesses.any(|access| form.graph.scalar(access.value).is_float())
}

/// `for (p = first; p; p = p->next)`
fn walks_a_list(form: &Form, lp: &form::Loop) -> bool {
    let graph = &form.graph;
    lp.carried.iter().filter(|carried| graph.pointers.contains(&carried.phi)).any(|carried| {
        let link = lp.accesses().find(|access| !access.is_store && access.value == carried.next);
        link.is_some_and(|link| graph.leaves([link.address]).into_iter().eq([carried.phi]))
    })
}

// The margins: the least estimated gain for which a plan is emitted.

/// For a plan that is raced. It cannot lose, so this only has to be worth the code.
const LEAST_RACED_GAIN: f64 = 1.08;
/// For one with a probe, which brings another copy of the nest and may turn any row away.
const LEAST_PROBED_GAIN: f64 = 1.3;
/// For a plan that is not raced. The model has been seen to err by this much on loops that LLVM leaves scalar.
const LEAST_UNRACED_GAIN: f64 = 1.6;
/// Where LLVM has vectors too, the model errs alike on both sides.
const LEAST_UNRACED_GAIN_OVER_VECTORS: f64 = 1.35;
/// Copies two loops above the lanes may do worse than copies of the loop in between, which is tried next. Copies
/// without any lanes only hide latency, most of which the CPU hides by itself.
const LEAST_GAIN_WITHOUT_NEAR_LANES: f64 = 1.7;

pub fn least_gain(nest: &Nest, legal: &Legal, estimate: Estimate, is_raced: bool) -> f64 {
    let root = &legal.tree().root;
    if is_raced && root.children().all(|child| child.is_innermost() && chooses_its_state(nest, child)) {
        return LEAST_RACED_GAIN;
    }
    let has_near_lanes = nest.form.is_run
        || !legal.tree().edges.is_empty()
        || matches!(legal.mode(root), Some(Mode::Lanes(_)))
        || root.children().any(|child| legal.mode(child).is_some());
    if !has_near_lanes || copies_share_nothing(legal) {
        return LEAST_GAIN_WITHOUT_NEAR_LANES;
    }
    match nest.probe {
        None if !is_raced && estimate.stock_cycles < estimate.scalar_cycles => LEAST_UNRACED_GAIN_OVER_VECTORS,
        _ if !is_raced => LEAST_UNRACED_GAIN,
        Some(_) => LEAST_PROBED_GAIN,
        None => LEAST_RACED_GAIN,
    }
}

/// Such copies only save some counting, and the new code may cost the original a register or two.
fn copies_share_nothing(legal: &Legal) -> bool {
    let root = &legal.tree().root;
    let accesses = root.nested_accesses();
    let pitch = |address: &Poly| address.coefficient(root.counter);
    let is_a_row_on = |a: &Poly, b: &Poly| (&(a - b) - &pitch(a)).as_constant().is_some();
    let addresses = accesses.iter().map(|nested| &nested.access.address);
    matches!(legal.mode(root), Some(Mode::Copies(_)))
        && root.children().all(|child| child.is_innermost() && child.carried.is_empty())
        && addresses.clone().all(|address| pitch(address).as_constant().is_none())
        && !addresses.clone().cartesian_product(addresses).any(|(a, b)| is_a_row_on(a, b))
}

/// Whether a recurrence has a select. The back end may make that a branch, whose mispredictions no price includes.
fn chooses_its_state(nest: &Nest, lp: &Loop) -> bool {
    let graph = &nest.graph;
    lp.carried.iter().any(|carried| {
        let mut from_state = Reach::from([carried.phi]);
        let mut selects = graph.cone([carried.next]).into_iter().filter_map(|value| graph.as_select(value));
        selects.any(|(condition, ..)| from_state.includes(graph, condition))
    })
}

/// Whether LLVM vectorizes a sum that a plan would keep in order.
pub fn replaces_a_vector_reduction(nest: &Nest, tree: &Tree) -> bool {
    let is_reduction = |carried: &Carried| nest.graph.leaves([carried.next]).contains(&carried.phi);
    let mut innermost = tree.root.loops().into_iter().filter(|lp| lp.is_innermost());
    innermost.any(|lp| lp.carried.iter().any(is_reduction) && llvm_vectorizes_carried_values(nest, lp))
}

/// Whether LLVM vectorizes such a sum, and leaves no inner loop scalar for what it carries.
pub fn llvm_vectorizes_throughout(nest: &Nest, tree: &Tree) -> bool {
    let mut innermost = tree.root.loops().into_iter().filter(|lp| lp.is_innermost());
    replaces_a_vector_reduction(nest, tree)
        && innermost.all(|lp| lp.carried.is_empty() || llvm_vectorizes_carried_values(nest, lp))
}

/// The fewest copies that pay for transposing what they share.
const LEAST_COPIES_TO_TRANSPOSE: u32 = 4;

/// Whether sums in outer lanes need no race against LLVM's sums along the inner loop. They load less, which counts unless
/// it goes on transposing rows, as in `y = A x`, or the lanes of a triangle are often short.
pub fn beats_a_vector_reduction(legal: &Legal) -> bool {
    let tree = legal.tree();
    let is_outer_in_lanes = |lp: &&Loop| matches!(legal.mode(lp), Some(Mode::Lanes(_))) && !lp.is_innermost();
    let Ok(lanes) = tree.root.loops().into_iter().filter(is_outer_in_lanes).exactly_one() else { return false };
    let is_whole_vector = |access: &Access| {
        let apart = access.address.coefficient(lanes.counter).as_constant();
        let is_gathered = access.address.atoms().any(|atom| lanes.own_definitions().contains(&atom));
        apart.is_some_and(|bytes| bytes.abs() <= access.scalar.bytes().into()) && !is_gathered
    };
    let transposes = !lanes.children().flat_map(Loop::accesses).all(is_whole_vector);
    !tree.root.loops().into_iter().any(|lp| tree.is_ragged(lp))
        && (!transposes || legal.copies() >= LEAST_COPIES_TO_TRANSPOSE)
}

// The thresholds: the least work, in innermost iterations, for which the new code is entered at run time.

/// With fewer iterations in all, the guards cost more than the schedule saves.
const LEAST_WORK: f64 = 128.0;
/// A plan with a smaller gain than this needs more work in proportion.
const LARGE_GAIN: f64 = 5.0;
/// A triangle is counted as its square, and its rows are short at one end, so it needs this multiple.
const TRIANGLE_FACTOR: f64 = 4.0;
/// An iteration that takes the original this many cycles is heavy. It repays the guards sooner, even in half a vector.
const HEAVY_ITERATION: f64 = 8.0;
const LEAST_HEAVY_WORK: f64 = 32.0;
/// A vector of fewer lanes is not worth halving.
pub const LEAST_LANES_TO_HALVE: u32 = 8;

/// The cycles for one run of a nest, at the usual trip counts.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub scalar_cycles: f64,
    /// With the vectors that LLVM would give it.
    pub stock_cycles: f64,
    pub cycles: f64,
}

impl Estimate {
    pub fn gain(self) -> f64 {
        self.stock_cycles / self.cycles
    }

    /// For a nest that is `depth` loops deep.
    pub fn is_heavy(self, depth: usize) -> bool {
        self.stock_cycles >= HEAVY_ITERATION * f64::from(USUAL_TRIPS).powi(depth as i32)
    }

    pub fn least_work(self, depth: usize, is_triangle: bool) -> i64 {
        let least =
            if self.is_heavy(depth) { LEAST_HEAVY_WORK } else { LEAST_WORK * (LARGE_GAIN / self.gain()).max(1.0) };
        (least * if is_triangle { TRIANGLE_FACTOR } else { 1.0 }) as i64
    }
}
