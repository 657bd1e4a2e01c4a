//! Versioning on a stride of one element.
//!
//! In `y[i * inc] += x[i]` the lanes of `y` are neighbours only if `inc` is 1, as it nearly always is. The loop is
//! specialized to that value, and a test leaves every other value to the original.

use itertools::Itertools;

use crate::analysis::affine::Affine;
use crate::analysis::poly::Poly;
use crate::ir::form::Access;
use crate::ir::graph::{Graph, Substitution, Value};

/// Each assumption replaces a symbol but can bring up new ones, so this is what ends the search for them.
const MOST_ASSUMPTIONS: usize = 16;

/// A value for a symbol that makes an access move by one element in each iteration.
#[derive(Clone, Copy, Debug)]
pub struct UnitStride {
    pub symbol: Value,
    unit: i64,
}

impl UnitStride {
    /// `None` unless the access's stride in the loop with this counter is a multiple of a single symbol.
    pub fn of(graph: &mut Graph, affine: &mut Affine, access: &Access, counter: Value) -> Option<Self> {
        let stride = affine.of(graph, access.address).poly.coefficient(counter);
        Self::of_size(&stride, graph[access.value].ty.bytes().into())
    }

    /// The same for elements of any size, such as records.
    pub fn of_size(stride: &Poly, size: i128) -> Option<Self> {
        let (atoms, factor) = stride.terms().exactly_one().ok()?;
        let symbol = atoms.into_iter().exactly_one().ok()?;
        let unit = (size / factor.abs()).max(1) as i64;
        Some(Self { symbol, unit })
    }

    /// The symbol, and every other spelling of it. The polynomial of `(long)(int)step` has the symbol `trunc step`,
    /// although the source may compute it with two shifts and never name that value.
    fn replacements(self, graph: &mut Graph, affine: &mut Affine) -> Substitution {
        let unit = Poly::from(i128::from(self.unit));
        let at_unit = |poly: &Poly| poly.substitute(self.symbol, &unit).as_constant();
        let mut replacements = Substitution::from_iter([(self.symbol, graph.constant_like(self.symbol, self.unit))]);
        for value in affine.invariants_with(graph, self.symbol) {
            let linear = affine.of(graph, value);
            let needs_hold = linear.needs.iter().all(|need| at_unit(need).is_some_and(|number| number >= 0));
            if let Some(number) = at_unit(&linear.poly).filter(|_| needs_hold) {
                replacements.insert(value, graph.constant_like(value, number as i64));
            }
        }
        replacements
    }
}

/// The assumptions that a loop has been specialized to.
#[derive(Clone, Debug, Default)]
pub struct Versioning {
    symbols: Vec<Value>,
    tests: Vec<Value>,
}

impl Versioning {
    /// Makes the assumption, and returns the replacements that the caller has to apply to the loop. Asking for one after
    /// another ends: `None` is the answer for a symbol that has been assumed before or cannot have that value, and once there are
    /// too many.
    pub fn assume(&mut self, graph: &mut Graph, affine: &mut Affine, stride: UnitStride) -> Option<Substitution> {
        if self.symbols.contains(&stride.symbol) || self.symbols.len() == MOST_ASSUMPTIONS {
            return None;
        }
        if stride.unit == 1 && graph.never_one.contains(&stride.symbol) {
            return None;
        }
        self.symbols.push(stride.symbol);
        self.tests.push(graph.equals(stride.symbol, stride.unit));
        Some(stride.replacements(graph, affine))
    }

    /// All of these must hold before any code runs that relies on the assumptions. Each may rely on those before it.
    pub fn tests(&self) -> &[Value] {
        &self.tests
    }
}
