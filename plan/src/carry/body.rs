//! A single loop on its way to being solved: the form, and what the rewrites have added to it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::affine::Affine;
use crate::analysis::logic::Logic;
use crate::ir::form::{Access, Carried, ExitKind, Form, Item, Loop, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::types::Scalar;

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
    /// Stores that stand for earlier ones too, and so are out of source order.
    pub moved: FxHashSet<Origin>,
    /// Stores of single fields, and the wider ones that they have become.
    pub joined: FxHashSet<Origin>,
    /// Conditional loads that are made in every lane, within the page of an episode's first iteration.
    pub speculated: FxHashSet<Origin>,
    /// Loads made as an episode starts.
    pub prelude: Vec<Access>,
    pub sunk: Vec<Sunk>,
    /// Each is a leaf of the prelude, and accesses one of which must have been seen before it may be loaded.
    pub witnesses: Vec<(Value, Vec<Origin>)>,
    /// The prelude reads what the iteration before it accessed.
    pub needs_previous: bool,
    /// Addresses whose polynomials a rewrite has relied on.
    pub relied: Vec<Value>,
    /// Must hold for the vector code ever to run.
    pub versioned: Vec<Value>,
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
            moved: <_>::default(),
            joined: <_>::default(),
            speculated: <_>::default(),
            prelude: vec![],
            sunk: vec![],
            witnesses: vec![],
            needs_previous: false,
            relied: vec![],
            versioned: vec![],
            required: vec![],
            doubts: vec![],
        }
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

    /// The carried values that are not inductions.
    pub fn states(&mut self, affine: &mut Affine) -> Vec<Carried> {
        self.lp.carried.iter().filter(|carried| !affine.is_induction(&mut self.graph, carried.phi)).copied().collect()
    }

    pub fn carry(&mut self, phi: Value, init: Value, next: Value, origin: Origin) {
        self.lp.carried.push(Carried { phi, init, next, origin });
    }

    /// Replaces a value in every use.
    pub fn replace(&mut self, old: Value, new: Value) {
        let map = &mut Substitution::from_iter([(old, new)]);
        self.lp.substitute(&mut self.graph, map);
        let sunk = self.sunk.iter_mut().flat_map(|sunk| [&mut sunk.value, &mut sunk.written]);
        for value in self.state.iter_mut().chain(&mut self.relied).chain(&mut self.doubts).chain(sunk) {
            *value = self.graph.substitute(*value, map);
        }
    }
}
