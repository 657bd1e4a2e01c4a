//! Checks that every leaf of a tree is defined once, and above its uses.
//!
//! A rewrite that drops a load, or moves a use out of the loop that defines it, is a fault in lanejam, so this panics.

use itertools::Itertools;

use super::context::Nest;
use super::loops::{Loop, Statement};
use super::tree::Tree;
use crate::ir::graph::Value;
use crate::ir::verify::Scope;

struct Verifier<'a> {
    nest: &'a Nest<'a>,
    tree: &'a Tree,
}

pub fn verify(nest: &Nest, tree: &Tree) {
    let verifier = Verifier { nest, tree };
    let mut scope = Scope::new(&nest.graph, tree.symbols().iter().copied());
    verifier.check_statements(&mut scope, &tree.before);
    verifier.check_loop(&mut scope, &tree.root);
}

impl Verifier<'_> {
    /// A leaf with a closed form may be read wherever the atoms of that form may.
    fn read(&self, scope: &mut Scope, values: impl IntoIterator<Item = Value>) {
        for leaf in self.nest.graph.leaves(values) {
            match self.tree.closed_forms.get(&leaf) {
                Some(closed_form) => self.read(scope, closed_form.atoms().collect_vec()),
                None => scope.read(leaf),
            }
        }
    }

    fn check_statements(&self, scope: &mut Scope, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Access(load) if !load.is_store => {
                    self.read(scope, load.address.atoms().chain([load.when]));
                    scope.define(load.value);
                }
                Statement::Access(_) | Statement::Check(_) => self.read(scope, statement.values()),
                Statement::Call(call) => {
                    self.read(scope, statement.values());
                    if let Some(result) = call.result {
                        scope.define(result);
                    }
                }
                Statement::Loop(inner) => self.check_loop(scope, inner),
            }
        }
    }

    fn check_loop(&self, scope: &mut Scope, lp: &Loop) {
        self.read(scope, lp.trips.atoms().chain([lp.guard, lp.entered]));
        self.read(scope, lp.carried.iter().map(|carried| carried.init));
        scope.nested(|scope| {
            scope.define(lp.counter);
            for carried in &lp.carried {
                scope.define(carried.phi);
            }
            self.check_statements(scope, &lp.body);
            self.read(scope, lp.outputs().chain(lp.until));
        });
        for result in &lp.results {
            scope.define(result.after);
        }
    }
}
