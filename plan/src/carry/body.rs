//! A single loop on its way to being solved: the form, and what the rewrites have added to it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::affine::Affine;
use crate::analysis::logic::Logic;
use crate::ir::form::{Access, Carried, ExitKind, Form, Item, Loop, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::types::Scalar;
use crate::rewrite::prelude::Prelude;
use crate::rewrite::versioning::Versioning;

/// More iterations than any loop runs.
pub const MOST_ITERATIONS: i128 = 1 << 48;

/// What has become of an access. All of them stay in the loop, where the overlap checks see them.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Live,
    /// Another access to the same address does its work.
    Merged,
    /// Its value is kept in a register, which is right only if nothing but these accesses touches the memory.
    Remembered(Vec<Origin>),
}

/// A store to a fixed address, made once after the vector loop.
pub struct Sunk {
    pub address: Value,
    pub value: Value,
    pub written: Value,
    pub origin: Origin,
}

/// A cell that the source may never touch. The prelude reads it only once scalar code has been seen to access it.
pub struct Witness {
    pub leaf: Value,
    pub address: Value,
    pub accesses: Vec<Origin>,
}

/// Vector code runs in *episodes*. Each starts from the original loop's carried values and hands them back.
pub struct Body {
    pub graph: Graph,
    pub logic: Logic,
    pub lp: Loop,
    /// The iterations run before this episode.
    pub done: Value,
    /// For each carried value of the original loop, the leaf that holds it when the episode starts.
    pub entries: Vec<Value>,
    /// For each, its value at the top of an iteration.
    pub state: Vec<Value>,
    /// The inductions whose closed forms count from the loop's very first iteration.
    pub resumed: Vec<Value>,
    /// The first values that the source gives its carried values.
    pub source_inits: FxHashMap<Value, Value>,
    pub roles: FxHashMap<Origin, Role>,
    /// For a store that stands for earlier ones too, those stores.
    pub absorbed: FxHashMap<Origin, Vec<Origin>>,
    /// For each access that has been merged with those to the same address, the first of them.
    pub first_of_class: FxHashMap<Origin, Origin>,
    /// Conditional loads that are made in every lane, within the page of an episode's first iteration.
    pub speculated: FxHashSet<Origin>,
    /// Loads made as an episode starts.
    pub prelude: Prelude,
    pub sunk: Vec<Sunk>,
    pub witnesses: Vec<Witness>,
    /// The leaves of the prelude that read what the iteration before the episode accessed.
    pub from_previous: Vec<Value>,
    /// Addresses whose polynomials a rewrite has relied on.
    pub relied: Vec<Value>,
    pub versioning: Versioning,
    /// Unless these hold when an episode starts, scalar code runs all the rest.
    pub preconditions: Vec<Value>,
    /// Must hold when an episode starts; scalar iterations may bring that about.
    pub required: Vec<Value>,
    /// If one holds in some lane, scalar code runs that step.
    pub doubts: Vec<Value>,
}

/// Simplifies what stands below an exit by the knowledge that it was not taken. An iterator's `next`
/// advances only if it has an element, and becomes a plain induction here.
fn assume_exits_passed(graph: &mut Graph, logic: &mut Logic, lp: &mut Loop) {
    let mut passed = graph.truth(true);
    for item in &mut lp.body {
        match item {
            Item::Exit(exit) if exit.kind != ExitKind::Latch => passed = graph.and_not(passed, exit.when),
            Item::Access(Access { is_store, address, value, when, .. }) => {
                for used in [address, when].into_iter().chain(is_store.then_some(value)) {
                    *used = logic.assuming(graph, *used, passed);
                }
            }
            _ => {}
        }
    }
    lp.body.retain(|item| !matches!(item, Item::Access(access) if access.is_store && graph.is_false(access.when)));
    lp.carried.iter_mut().for_each(|carried| carried.next = logic.assuming(graph, carried.next, passed));
}

impl Body {
    pub fn new(form: &Form) -> Self {
        let (mut graph, mut lp) = (form.graph.clone(), form.root.clone());
        let mut logic = Logic::default();
        assume_exits_passed(&mut graph, &mut logic, &mut lp);
        let mut affine = Affine::new(&lp);
        let done = graph.define(Scalar::I64);
        graph.ranges.insert(done, (0, MOST_ITERATIONS));
        let (mut entries, mut resumed, mut source_inits) = (Vec::new(), Vec::new(), FxHashMap::default());
        for carried in &mut lp.carried {
            let entry = graph.define_like(carried.phi);
            entries.push(entry);
            source_inits.insert(carried.phi, carried.init);
            if affine.is_induction(&mut graph, carried.phi) {
                resumed.push(carried.phi);
            } else {
                carried.init = entry;
            }
        }
        Self {
            state: lp.carried.iter().map(|carried| carried.phi).collect(),
            graph,
            logic,
            lp,
            done,
            entries,
            resumed,
            source_inits,
            roles: <_>::default(),
            absorbed: <_>::default(),
            first_of_class: <_>::default(),
            speculated: <_>::default(),
            prelude: Prelude::default(),
            sunk: vec![],
            witnesses: vec![],
            from_previous: vec![],
            relied: vec![],
            versioning: Versioning::default(),
            preconditions: vec![],
            required: vec![],
            doubts: vec![],
        }
    }

    pub fn fixed_leaves(&self) -> Vec<Value> {
        self.entries.iter().copied().chain([self.done]).chain(self.prelude.leaves()).collect()
    }

    pub fn affine(&self) -> Affine {
        let mut affine = Affine::new(&self.lp);
        affine.head_starts = self.resumed.iter().map(|&phi| (phi, self.done)).collect();
        affine
    }

    pub fn role(&self, origin: Origin) -> Role {
        self.roles.get(&origin).cloned().unwrap_or_default()
    }

    pub fn live_accesses(&self) -> Vec<Access> {
        self.lp.accesses().filter(|access| self.role(access.origin) == Role::Live).copied().collect()
    }

    pub fn access(&mut self, origin: Origin) -> &mut Access {
        let found = self.lp.body.iter_mut().find_map(|item| match item {
            Item::Access(access) if access.origin == origin => Some(access),
            _ => None,
        });
        found.expect("an origin names an access of the loop")
    }

    /// How many exits stand above an access.
    pub fn exits_above(&self, origin: Origin) -> usize {
        let above = self.lp.body.iter().take_while(|item| !matches!(item, Item::Access(a) if a.origin == origin));
        above.filter(|item| matches!(item, Item::Exit(_))).count()
    }

    /// The carried values that are not inductions. One that a rewrite has made too intricate for a closed form loses its
    /// head start here, and starts from the episode's entry like any other.
    pub fn states(&mut self, affine: &mut Affine) -> Vec<Carried> {
        let mut states = Vec::new();
        for (at, carried) in self.lp.carried.iter_mut().enumerate() {
            if affine.is_induction(&mut self.graph, carried.phi) {
                continue;
            }
            if self.resumed.contains(&carried.phi) {
                self.resumed.retain(|&phi| phi != carried.phi);
                carried.init = self.entries[at];
            }
            states.push(*carried);
        }
        states
    }

    /// Records that the store `later` does the work of the store `earlier` as well.
    pub fn absorb(&mut self, earlier: Origin, later: Origin) {
        self.roles.insert(earlier, Role::Merged);
        let origins = self.origins_of(earlier);
        self.absorbed.entry(later).or_default().extend(origins);
    }

    /// The accesses of the source that this one stands for, itself among them.
    pub fn origins_of(&self, origin: Origin) -> Vec<Origin> {
        self.absorbed.get(&origin).into_iter().flatten().copied().chain([origin]).collect()
    }

    pub fn carry(&mut self, phi: Value, init: Value, next: Value, origin: Origin) {
        self.lp.carried.push(Carried { phi, init, next, origin });
    }

    /// Replaces a value in every use.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.substitute(&mut Substitution::from_iter([(old, new)]));
    }

    pub fn substitute(&mut self, map: &mut Substitution) {
        self.lp.substitute(&mut self.graph, map);
        let sunk = self.sunk.iter_mut().flat_map(|sunk| [&mut sunk.value, &mut sunk.written]);
        for value in self.state.iter_mut().chain(&mut self.relied).chain(&mut self.doubts).chain(sunk) {
            *value = self.graph.substitute(*value, map);
        }
    }
}
