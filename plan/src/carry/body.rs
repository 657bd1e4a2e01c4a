//! A single loop, with what the rewrites have found out about it.
//!
//! Vector code runs in *episodes*. Each starts from the original loop's carried values and hands them back, so the
//! loop's counter here counts from the start of an episode.

use rustc_hash::{FxHashMap, FxHashSet};

use super::early::EarlyLoads;
use crate::Note;
use crate::analysis::affine::Affine;
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::ir::form::{Access, Call, Carried, Item, Loop, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::types::Scalar;
use crate::rewrite::versioning::Versioning;

/// More iterations than any loop runs.
pub const MOST_ITERATIONS: i128 = 1 << 48;

pub struct Body {
    pub graph: Graph,
    pub logic: Logic,
    pub lp: Loop,
    /// The loop before any rewrite.
    pub source: Loop,
    pub entry: Entry,
    pub roles: Roles,
    pub early: EarlyLoads,
    pub assumptions: Assumptions,
    pub sunk: Vec<SunkStore>,
    pub bitmaps: Vec<Bitmap>,
    pub bit_stores: Vec<BitStore>,
    pub packed: Vec<PackedFlags>,
    /// What the loop has, besides its cycles, that LLVM's own vectorizer does badly or not at all.
    pub notes: Vec<Note>,
}

/// How an episode takes over from the original loop.
pub struct Entry {
    /// The iterations run before the episode.
    pub done: Value,
    /// The original loop's carried values. They stay the first of the body's, in the same order.
    pub values: Vec<HandedOver>,
    /// The inductions that keep the source's first value, and so have a head start of `done` iterations.
    pub resumed: Vec<Value>,
}

/// A carried value of the original loop.
pub struct HandedOver {
    /// The leaf that holds it when the episode starts.
    pub leaf: Value,
    /// Its value at the top of an iteration of the rewritten loop.
    pub at_top: Value,
    pub source_init: Value,
}

/// What has become of an access. All of them stay in the loop, where the overlap checks see them.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Live,
    /// Another access does its work.
    Merged,
    /// Its value is kept in a register, which is right only if nothing but these accesses touches the memory.
    Promoted(Vec<Origin>),
}

#[derive(Default)]
pub struct Roles {
    roles: FxHashMap<Origin, Role>,
    /// For a store that does the work of earlier ones too, those stores.
    absorbed: FxHashMap<Origin, Vec<Origin>>,
    /// For each access that has been put in order with those to the same address, the first of them.
    pub first_of_class: FxHashMap<Origin, Origin>,
    /// For each load that takes from a register what the previous iteration has stored, those stores.
    pub forwarded: FxHashMap<Origin, Vec<Origin>>,
    /// Conditional loads that are made in every lane, within the page of an episode's first iteration.
    pub speculated: FxHashSet<Origin>,
}

/// What the rewrites have taken for granted, by when it is tested.
#[derive(Default)]
pub struct Assumptions {
    pub versioning: Versioning,
    /// Unless these hold when an episode starts, scalar code runs all the rest.
    pub lasting: Vec<Value>,
    /// These must hold when an episode starts; some scalar iterations may bring that about.
    pub passing: Vec<Value>,
    /// If one holds in some lane, scalar code runs that step.
    pub doubts: Vec<Value>,
    /// Polynomials that must not be negative in any iteration of an episode.
    pub needs: Vec<Poly>,
    /// Addresses whose polynomials a rewrite has relied on, so that the guards must cover their needs.
    pub addresses: Vec<Value>,
    /// Counts of iterations that an episode must not exceed.
    pub limits: Vec<Value>,
    /// Some limit does not end the vector code, as where an index wraps round. Scalar code runs past it.
    pub wraps: bool,
}

/// A store to a fixed address, made once when an episode ends.
pub struct SunkStore {
    pub address: Value,
    pub value: Value,
    /// Whether any iteration has stored.
    pub written: Value,
    pub origin: Origin,
}

/// An access to one bit in each iteration.
#[derive(Clone)]
pub struct Bitmap {
    pub bit: Value,
    pub origin: Origin,
    pub base: Poly,
    /// The number of the bit, which grows by one in each iteration.
    pub index: Poly,
    pub needs: Vec<Poly>,
}

/// A load and a store that change one bit of a bitmap in each iteration.
pub struct BitStore {
    pub bitmap: Bitmap,
    /// The accesses of the source whose work it does.
    pub stands_for: Vec<Origin>,
    pub when: Value,
    /// The new bit, if the old one is clear and if it is set.
    pub outcomes: [Value; 2],
    /// The first bit of each byte is its highest.
    pub is_reversed: bool,
}

impl BitStore {
    pub fn inputs(&self) -> [Value; 3] {
        [self.when, self.outcomes[0], self.outcomes[1]]
    }
}

/// A word with one bit for each element of a group, where each iteration reads the next group.
pub struct PackedFlags {
    pub word: Value,
    /// The bit of a group's first element.
    pub test: Value,
    /// The leaves of the loads that `test` reads.
    pub loads: Vec<Value>,
    /// The first element has the highest bit.
    pub is_reversed: bool,
}

impl Assumptions {
    /// Ends an episode after this many iterations, and lets another follow.
    pub fn pause_after(&mut self, count: Value) {
        self.limits.push(count);
        self.wraps = true;
    }
}

impl Roles {
    pub fn of(&self, origin: Origin) -> Role {
        self.roles.get(&origin).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, origin: Origin, role: Role) {
        self.roles.insert(origin, role);
    }

    /// `Some` if a register stands for the memory of an access. No others than these may then change that memory.
    pub fn sharing_register(&self, origin: Origin) -> Option<&Vec<Origin>> {
        match self.roles.get(&origin) {
            Some(Role::Promoted(all)) => Some(all),
            _ => self.forwarded.get(&origin),
        }
    }

    /// Records that the store `later` does the work of the store `earlier` as well.
    pub fn absorb(&mut self, earlier: Origin, later: Origin) {
        self.set(earlier, Role::Merged);
        let origins = self.stands_for(earlier);
        self.absorbed.entry(later).or_default().extend(origins);
    }

    /// The accesses of the source whose work this one does, itself among them.
    pub fn stands_for(&self, origin: Origin) -> Vec<Origin> {
        self.absorbed.get(&origin).into_iter().flatten().copied().chain([origin]).collect()
    }
}

/// A new leaf for a count of iterations, or of something that happens a few times in each.
pub fn define_count(graph: &mut Graph) -> Value {
    let count = graph.define(Scalar::I64);
    graph.ranges.insert(count, (0, MOST_ITERATIONS));
    count
}

impl Entry {
    fn new(graph: &mut Graph, lp: &mut Loop) -> Self {
        let mut affine = Affine::for_loop(lp, []);
        let mut entry = Self { done: define_count(graph), values: Vec::new(), resumed: Vec::new() };
        for carried in &mut lp.carried {
            let leaf = graph.define_like(carried.phi);
            entry.values.push(HandedOver { leaf, at_top: carried.phi, source_init: carried.init });
            if affine.is_induction(graph, carried.phi) && !lp.hints.is_flattened {
                entry.resumed.push(carried.phi);
            } else {
                carried.init = leaf;
            }
        }
        entry
    }
}

impl Body {
    pub fn new(mut graph: Graph, logic: Logic, mut lp: Loop) -> Self {
        Self {
            entry: Entry::new(&mut graph, &mut lp),
            graph,
            logic,
            source: lp.clone(),
            lp,
            roles: Roles::default(),
            early: EarlyLoads::default(),
            assumptions: Assumptions::default(),
            sunk: Vec::new(),
            bitmaps: Vec::new(),
            bit_stores: Vec::new(),
            packed: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The leaves that get their values before an episode's first iteration.
    pub fn fixed_leaves(&self) -> Vec<Value> {
        let handed_over = self.entry.values.iter().map(|value| value.leaf);
        handed_over.chain([self.entry.done]).chain(self.early.prelude.leaves()).collect()
    }

    /// The analysis of the loop as it is now. Any change to the loop outdates it.
    pub fn affine(&self) -> Affine {
        let mut affine = Affine::for_loop(&self.lp, self.fixed_leaves());
        affine.head_starts = self.entry.resumed.iter().map(|&phi| (phi, self.entry.done)).collect();
        affine
    }

    /// The carried values that are not inductions. One that a rewrite has made too intricate for a closed form loses its
    /// head start here, and starts from the episode's entry like any other.
    pub fn states(&mut self, affine: &mut Affine) -> Vec<Carried> {
        let mut states = Vec::new();
        for (at, carried) in self.lp.carried.iter_mut().enumerate() {
            if affine.is_induction(&mut self.graph, carried.phi) {
                continue;
            }
            if self.entry.resumed.contains(&carried.phi) {
                self.entry.resumed.retain(|&phi| phi != carried.phi);
                carried.init = self.entry.values[at].leaf;
            }
            states.push(*carried);
        }
        states
    }

    pub fn live_accesses(&self) -> Vec<Access> {
        self.lp.accesses().filter(|access| self.roles.of(access.origin) == Role::Live).copied().collect()
    }

    pub fn loads(&self) -> impl Iterator<Item = &Access> {
        self.lp.accesses().filter(|access| !access.is_store)
    }

    /// The bitmap that an access of the source goes through, a bit in each iteration.
    pub fn bitmap_at(&self, origin: Origin) -> Option<&Bitmap> {
        let stored = self.bit_stores.iter().find(|store| store.stands_for.contains(&origin));
        stored.map(|store| &store.bitmap).or_else(|| self.bitmaps.iter().find(|bitmap| bitmap.origin == origin))
    }

    pub fn call_of(&self, leaf: Value) -> Option<&Call> {
        self.lp.calls().find(|call| call.result == Some(leaf))
    }

    /// The bytes that an access reads or writes.
    pub fn size_of(&self, access: &Access) -> u32 {
        self.graph[access.value].ty.bytes()
    }

    /// Where an access stands among the statements.
    pub fn position(&self, origin: Origin) -> usize {
        let is_it = |item: &Item| matches!(item, Item::Access(access) if access.origin == origin);
        self.lp.body.iter().position(is_it).expect("an origin names an access of the loop")
    }

    pub fn access(&mut self, origin: Origin) -> &mut Access {
        let position = self.position(origin);
        let Item::Access(access) = &mut self.lp.body[position] else { unreachable!("an access stands there") };
        access
    }

    /// How many exits stand above an access.
    pub fn exits_above(&self, origin: Origin) -> usize {
        self.lp.body[..self.position(origin)].iter().filter(|item| matches!(item, Item::Exit(_))).count()
    }

    /// The leaves that values are computed from, looking through loads and calls to their operands and predicates.
    pub fn sources(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut sources = self.graph.leaves(roots);
        let mut followed = 0;
        while let Some(&leaf) = sources.get(followed) {
            let load = self.loads().find(|load| load.value == leaf);
            let of_load = load.into_iter().flat_map(|load| [load.address, load.when]);
            let of_call = self.call_of(leaf).into_iter().flat_map(Call::operands);
            let mut more = self.graph.leaves(of_load.chain(of_call));
            more.retain(|leaf| !sources.contains(leaf));
            sources.extend(more);
            followed += 1;
        }
        sources
    }

    /// Replaces a value in every use.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.substitute(&mut Substitution::from_iter([(old, new)]));
    }

    pub fn substitute(&mut self, map: &mut Substitution) {
        self.lp.substitute(&mut self.graph, map);
        let handed_over = self.entry.values.iter_mut().map(|value| &mut value.at_top);
        let assumed = self.assumptions.addresses.iter_mut().chain(&mut self.assumptions.doubts);
        let sunk = self.sunk.iter_mut().flat_map(|store| [&mut store.value, &mut store.written]);
        let bits = self.bit_stores.iter_mut().flat_map(|store| store.outcomes.iter_mut().chain([&mut store.when]));
        for value in handed_over.chain(assumed).chain(sunk).chain(bits) {
            *value = self.graph.substitute(*value, map);
        }
    }
}
