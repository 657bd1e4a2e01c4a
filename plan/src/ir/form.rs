//! The loop form: predicated SSA over a tree of loops.
//!
//! A loop's body is a straight list of effects, each under a predicate. Joins are selects. An exit
//! ends the iteration where it stands, so predicates need not mention the exits above them.

use super::graph::{Graph, Substitution, Value};
use crate::analysis::alias::Aliases;

/// Names a source instruction to whoever lifted it, for remarks and for alias metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin(pub u32);

/// The region to transform.
#[derive(Clone, Debug)]
pub struct Form {
    pub graph: Graph,
    pub root: Loop,
    pub aliases: Aliases,
    /// The root is no loop of the source. It runs once, and holds a run of loops that follow one another.
    pub is_run: bool,
    /// The code after the loop needs only the carried values, so it can be entered without the original loop.
    pub can_finish: bool,
    /// A sanitizer checks the loads, so none may read bytes that the source does not.
    pub sanitized: bool,
    /// The source lets floating-point sums be regrouped, so LLVM vectorizes them itself.
    pub regroups: bool,
    /// That goes for all of its arithmetic, as under `-ffast-math`.
    pub is_fast_math: bool,
    /// Fast-math flags let LLVM's version of the region give other bits than a plan does.
    pub has_open_bits: bool,
    /// The region computes a float, perhaps one that only the code after an exit needs and that has not been lifted.
    pub computes_floats: bool,
    /// An operand of a floating-point operation may become a constant when LLVM unrolls the original.
    pub may_fold_floats: bool,
    /// The region is a small part of what is around it, or a search in another loop, and so more likely short.
    pub is_incidental: bool,
    /// The loops of its function that the region lies in.
    pub loops_around: usize,
    /// Some integer that it starts from is a field of a struct or a global, as the length of a small table is.
    pub uses_field: bool,
    /// The inputs that stand for arrays of variable length, which each iteration of a nest's root allocates anew. A
    /// plan may neither access them nor keep their addresses.
    pub variable_arrays: Vec<(Value, Origin)>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// Counts iterations from zero.
    pub counter: Value,
    /// Whether the loop is entered; it then runs until an exit is taken.
    pub guard: Value,
    pub carried: Vec<Carried>,
    pub body: Vec<Item>,
    /// Each pair is a value after the loop and the value in its last iteration that it stands for.
    pub results: Vec<(Value, Value)>,
    pub hints: Hints,
    /// The loop stands for a `memset`, or with a load for a `memcpy`, a byte at a time.
    pub bulk: bool,
}

/// What pragmas, profiles and LLVM's analyses say of a loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    pub jam: JamHint,
    pub no_vectors: bool,
    /// The body has branches besides its exits.
    pub branches: bool,
    /// A load at a choice of addresses, which LLVM would gather, has been lifted as one load for each.
    pub forks_load: bool,
    /// The source loads or stores a record as one value, of a type that LLVM does not put in vectors.
    pub moves_records: bool,
    /// The original is compiled for a CPU that cannot shuffle bytes, although the plan is not.
    pub lacks_byte_shuffles: bool,
    /// The source has an intrinsic that tests for overflow, which LLVM does not put in vectors.
    pub tests_overflow: bool,
    /// Each carried value starts from one of the loop around it, which has no other use, not even after that loop.
    pub takes_over: bool,
    /// The loop was made from a nest or on assumptions, and the original's count of iterations does not give its carried values.
    pub is_flattened: bool,
    /// The loop was simplified for conditions that an exit tests. The original's iterations need not have met them.
    pub has_assumptions: bool,
    /// One iteration stands for several of the original, which can therefore take over only for all the rest.
    pub is_unrolled: bool,
    pub width: Option<u32>,
    /// A bound on the trip count, or a profile's estimate.
    pub trips: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JamHint {
    #[default]
    Free,
    Forbidden,
    Wanted,
    Factor(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Carried {
    /// The value at the top of an iteration.
    pub phi: Value,
    pub init: Value,
    pub next: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Item {
    Access(Access),
    Call(Call),
    Exit(Exit),
    Loop(Loop),
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub is_store: bool,
    pub address: Value,
    /// The value stored, or the leaf that the load defines.
    pub value: Value,
    pub when: Value,
    /// The address is known to be readable throughout the loop.
    pub readable: bool,
    pub origin: Origin,
}

/// A call that always returns and touches no memory but `errno`.
#[derive(Clone, Debug)]
pub struct Call {
    /// `None` for a call that is made only to set `errno`, always to the same code.
    pub result: Option<Value>,
    pub args: Vec<Value>,
    pub when: Value,
    pub sets_errno: bool,
    /// It gives the result where the instructions beside it cannot: for a complex product in which there is an
    /// infinity, or a float that rounds to no 32-bit integer.
    pub is_rare: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub when: Value,
    pub kind: ExitKind,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// The test at the bottom of the loop.
    Latch,
    /// Leaves the whole region.
    Early,
    /// Leaves the whole region to panic, throw or abort. That is rare, but the program may go on afterwards.
    Fatal,
}

impl Access {
    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        self.address = graph.substitute(self.address, map);
        self.when = graph.substitute(self.when, map);
        if self.is_store {
            self.value = graph.substitute(self.value, map);
        }
    }
}

impl Call {
    /// The arguments and the predicate.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        self.args.iter().copied().chain([self.when])
    }

    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        for value in self.args.iter_mut().chain([&mut self.when]) {
            *value = graph.substitute(*value, map);
        }
    }
}

impl Carried {
    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        self.init = graph.substitute(self.init, map);
        self.next = graph.substitute(self.next, map);
    }
}

impl Loop {
    /// This loop and all inside it, outer before inner.
    pub fn loops(&self) -> Vec<&Loop> {
        let inner = self.body.iter().filter_map(|item| if let Item::Loop(inner) = item { Some(inner) } else { None });
        std::iter::once(self).chain(inner.flat_map(Loop::loops)).collect()
    }

    /// The accesses directly in this loop's body.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.body.iter().filter_map(|item| if let Item::Access(access) = item { Some(access) } else { None })
    }

    pub fn exits(&self) -> impl Iterator<Item = &Exit> {
        self.body.iter().filter_map(|item| if let Item::Exit(exit) = item { Some(exit) } else { None })
    }

    /// Whether it stands for straight code.
    pub fn runs_once(&self, graph: &Graph) -> bool {
        self.exits().any(|exit| exit.kind == ExitKind::Latch && graph.is_true(exit.when))
    }

    /// Whether an exit tests what the loop has just loaded from a moving address, as a search does.
    pub fn stops_at_an_element(&self, graph: &Graph) -> bool {
        let exits = self.exits().filter(|exit| exit.kind != ExitKind::Fatal);
        let tested = graph.leaves(exits.map(|exit| exit.when));
        self.accesses().any(|load| tested.contains(&load.value) && !graph.leaves([load.address]).is_empty())
    }

    /// The calls that LLVM is free to move, in this loop and those inside it.
    pub fn pure_calls(&self) -> Vec<Origin> {
        let calls = self.loops().into_iter().flat_map(Loop::calls);
        calls.filter(|call| !call.sets_errno).map(|call| call.origin).collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.body.iter().filter_map(|item| if let Item::Call(call) = item { Some(call) } else { None })
    }

    /// The leaves that this loop, and those inside it, define.
    pub fn definitions(&self) -> Vec<Value> {
        let mut defined = Vec::new();
        for each in self.loops() {
            defined.push(each.counter);
            defined.extend(each.carried.iter().map(|carried| carried.phi));
            defined.extend(each.results.iter().map(|result| result.0));
            defined.extend(each.accesses().filter(|access| !access.is_store).map(|access| access.value));
            defined.extend(each.calls().filter_map(|call| call.result));
        }
        defined
    }

    /// Applies replacements to every use in the tree.
    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        self.guard = graph.substitute(self.guard, map);
        self.carried.iter_mut().for_each(|carried| carried.substitute(graph, map));
        self.results.iter_mut().for_each(|result| result.1 = graph.substitute(result.1, map));
        for item in &mut self.body {
            match item {
                Item::Access(access) => access.substitute(graph, map),
                Item::Call(call) => call.substitute(graph, map),
                Item::Exit(exit) => exit.when = graph.substitute(exit.when, map),
                Item::Loop(inner) => inner.substitute(graph, map),
            }
        }
    }
}
