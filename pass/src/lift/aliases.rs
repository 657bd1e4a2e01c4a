//! Records why pairs of accesses are apart, keeping only what holds between any two iterations of the region.
//!
//! Metadata often speaks of one call. Once `step(new, old)` is inlined into
//!
//! ```text
//! for (i = 1; i < n; i++) step(&y[i], &y[i - 1]);
//! ```
//!
//! its scopes and flang's tags still say that `new` is not `old`, yet each iteration's `new` is the next one's `old`.

use itertools::Itertools;
use lanejam_plan::analysis::alias::{Aliases, Evidence};
use lanejam_plan::ir::form::{self, Origin};
use lanejam_plan::{MOST_ACCESSES, MOST_BLOCK_ACCESSES, Refusal};
use rustc_hash::FxHashMap;

use super::region::check_limit;
use super::{Lifter, openmp};
use crate::llvm::aliases::Scope;
use crate::llvm::host::Host;
use crate::llvm::value::Value;

/// The trees of tags in which clang describes the types of C and C++.
const TYPE_ROOTS: [&str; 2] = ["Simple C/C++ TBAA", "Simple C++ TBAA"];

/// flang's tags name the variables of one procedure. The name of their tree is this, and then the procedure's.
const PROCEDURE_ROOT: &str = "Flang function root ";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    Type,
    /// A Fortran variable of the function itself, and not of one that was inlined.
    OwnVariable,
    Untrusted,
}

/// What is known of one load or store.
struct Facts {
    origin: Origin,
    instruction: Value,
    is_store: bool,
    objects: Vec<Value>,
    is_openmp_bound: bool,
    scopes: Vec<Scope>,
    /// Only those that last for the whole region.
    avoided_scopes: Vec<Scope>,
    tag: Tag,
}

impl Facts {
    /// LLVM's rule: there is an inlined call all of whose scopes on `other` this access avoids.
    fn avoids(&self, other: &Self) -> bool {
        other.scopes.iter().any(|&scope| {
            let mut of_same_call = other.scopes.iter().filter(|each| each.shares_domain(scope));
            of_same_call.all(|each| self.avoided_scopes.contains(each))
        })
    }
}

/// Compares accesses. Many share their objects, so LLVM is asked about each pair of those only once.
struct Comparer {
    host: Host,
    objects_differ: FxHashMap<(Value, Value), bool>,
}

impl Comparer {
    fn evidence(&mut self, a: &Facts, b: &Facts) -> Option<Evidence> {
        if a.is_openmp_bound != b.is_openmp_bound
            || a.objects.iter().all(|&x| b.objects.iter().all(|&y| self.differ(x, y)))
        {
            return Some(Evidence::Objects);
        }
        if a.avoids(b) || b.avoids(a) {
            return Some(Evidence::Scopes);
        }
        // Two variables within one object are arguments of a recursive call that was inlined.
        let share_an_object = a.objects.iter().any(|object| b.objects.contains(object));
        let evidence = match (a.tag, b.tag) {
            (Tag::Type, Tag::Type) => Evidence::Types,
            (Tag::OwnVariable, Tag::OwnVariable) if !share_an_object => Evidence::Scopes,
            _ => return None,
        };
        self.host.tags_differ(a.instruction, b.instruction).then_some(evidence)
    }

    fn differ(&mut self, a: Value, b: Value) -> bool {
        *self.objects_differ.entry((a, b)).or_insert_with(|| self.host.objects_differ(a, b))
    }
}

impl Lifter<'_> {
    pub(super) fn aliases(&self, root: &form::Loop) -> Result<Aliases, Refusal> {
        let accesses = root.loops().into_iter().flat_map(form::Loop::accesses).collect_vec();
        let limit = if root.loops().len() == 1 { MOST_BLOCK_ACCESSES } else { MOST_ACCESSES };
        check_limit(accesses.len(), limit, "loads and stores")?;
        let facts = accesses.into_iter().filter_map(|access| self.facts(access)).collect_vec();
        let mut comparer = Comparer { host: self.host, objects_differ: FxHashMap::default() };
        let mut aliases = Aliases::default();
        for [a, b] in facts.iter().array_combinations() {
            if (a.is_store || b.is_store)
                && let Some(evidence) = comparer.evidence(a, b)
            {
                aliases.record(a.origin, b.origin, evidence);
            }
        }
        Ok(aliases)
    }

    /// `None` for a part of a `memset` or `memcpy`.
    fn facts(&self, access: &form::Access) -> Option<Facts> {
        let instruction = self.links.instruction(access.origin);
        Some(Facts {
            origin: access.origin,
            instruction,
            is_store: access.is_store,
            objects: instruction.address()?.underlying_objects(),
            is_openmp_bound: openmp::is_bound(instruction.address()?),
            scopes: instruction.scopes(),
            avoided_scopes: instruction.avoided_scopes().into_iter().filter(|&scope| self.lasts(scope)).collect(),
            tag: self.tag(instruction),
        })
    }

    /// Whether a scope is known to begin before the region, and never again inside it.
    fn lasts(&self, scope: Scope) -> bool {
        let declarations = self.host.declarations(scope);
        !declarations.is_empty() && declarations.iter().all(|&declaration| !self.is_inside(declaration))
    }

    fn tag(&self, access: Value) -> Tag {
        let root = access.tag_root();
        let is_own = root.strip_prefix(PROCEDURE_ROOT).is_some_and(|name| is_named(self.host.function, name));
        // A Fortran loop carries a pointer if it was a tail call. Each iteration is then a call of its own.
        let is_one_call = !self.links.state.iter().any(|phi| phi.is_pointer());
        if TYPE_ROOTS.contains(&root.as_str()) {
            Tag::Type
        } else if is_own && is_one_call {
            Tag::OwnVariable
        } else {
            Tag::Untrusted
        }
    }
}

/// Whether an access has the tag of a Fortran procedure that was inlined, which holds for one call of that only.
pub fn has_inlined_tag(function: Value, access: Value) -> bool {
    access.tag_root().strip_prefix(PROCEDURE_ROOT).is_some_and(|name| !is_named(function, name))
}

/// flang makes its tags before it renames the external procedure `_QPsolve` to `solve_`.
fn is_named(function: Value, procedure: &str) -> bool {
    let symbol = function.symbol();
    symbol == procedure || procedure.strip_prefix("_QP").is_some_and(|name| symbol == format!("{name}_"))
}
