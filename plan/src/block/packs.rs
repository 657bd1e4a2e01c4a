//! Puts the stores of a block into lanes, by finding what their values have in common.
//!
//! `a0 * 3 + b0` and `a1 * 5 + b1` are both `A * K + B`. That is their *template*, and its leaves are *columns*: a cell
//! or a known value for each lane.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::unroll::{Address, Stored, Unrolled};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{NoWrap, Op};
use crate::ir::types::Scalar;
use crate::target::Target;

/// What differs from lane to lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// The iteration, for one store of the loop.
    Iterations,
    /// The copy of an inner loop's body, which LLVM has unrolled.
    Copies,
}

pub enum Column {
    Cells(Vec<Address>),
    /// Values that need no load.
    Known(Vec<Value>),
}

pub struct Pack {
    pub template: Value,
    /// Where the first lanes are stored. Any others repeat the last of those.
    pub addresses: Vec<Address>,
}

pub struct Packed {
    pub layout: Layout,
    pub width: u32,
    pub packs: Vec<Pack>,
    /// For each total, the templates of its terms.
    pub terms: Vec<Vec<Value>>,
    /// The leaves of the templates.
    pub columns: Vec<(Value, Column)>,
}

struct Packer<'a> {
    graph: &'a mut Graph,
    known: Substitution,
    /// The cell that each leaf is the first contents of.
    cells: FxHashMap<Value, &'a Address>,
    templates: FxHashMap<Vec<Value>, Value>,
    columns: Vec<(Value, Column)>,
}

/// `None` if stores that would share a vector are not computed alike.
pub fn pack(unrolled: &mut Unrolled, layout: Layout, target: Target) -> Option<Packed> {
    let Unrolled { graph, cells, known, totals, .. } = unrolled;
    let mut stores = cells.iter().filter_map(|(address, cell)| Some((address, cell.stored?))).collect_vec();
    if layout == Layout::Copies && stores.iter().map(|(_, stored)| stored.position).all_equal() {
        return None;
    }
    let kind = |graph: &Graph, (address, stored): &(&Address, Stored)| match layout {
        Layout::Iterations => (stored.position, graph.scalar(stored.value), None),
        Layout::Copies => {
            (0, graph.scalar(stored.value), address.row.atoms().find(|atom| graph.pointers.contains(atom)))
        }
    };
    stores.sort_by_key(|store| (kind(graph, store), store.1.iteration, store.1.position));
    let kinds = stores.chunk_by(|a, b| kind(graph, a) == kind(graph, b)).collect_vec();
    let counts = kinds.iter().map(|stores| stores.len()).chain(totals.iter().map(|total| total.terms.len()));
    let results = stores.iter().map(|(_, stored)| stored.value).chain(totals.iter().map(|total| total.term));
    let most_lanes = results.map(|result| target.lanes(graph.scalar(result))).max()?;
    let width = counts.max()?.next_power_of_two().min(most_lanes as usize);
    // A repeated lane would count twice in a sum.
    if width == 1 || totals.iter().any(|total| total.terms.len() % width != 0) {
        return None;
    }

    let cells = cells.iter().map(|(address, cell)| (cell.leaf, address)).collect();
    let mut packer = Packer { graph, known: known.clone(), cells, templates: FxHashMap::default(), columns: vec![] };
    let mut packs = Vec::new();
    for stores in kinds.iter().flat_map(|stores| stores.chunks(width)) {
        let values = (0..width).map(|lane| stores[lane.min(stores.len() - 1)].1.value).collect();
        let addresses = stores.iter().map(|&(address, _)| address.clone()).collect();
        packs.push(Pack { template: packer.template(values)?, addresses });
    }
    let mut terms = Vec::new();
    for total in totals {
        terms.push(total.terms.chunks(width).map(|terms| packer.template(terms.to_vec())).collect::<Option<_>>()?);
    }
    Some(Packed { layout, width: width as u32, packs, terms, columns: packer.columns })
}

/// Promises about overflow may differ between copies, and are never emitted.
fn without_promises(op: &Op) -> Op {
    match *op {
        Op::Binary(op, _) => Op::Binary(op, NoWrap::default()),
        Op::Cast(op, _) => Op::Cast(op, NoWrap::default()),
        ref other => other.clone(),
    }
}

impl Packer<'_> {
    fn template(&mut self, values: Vec<Value>) -> Option<Value> {
        if let Some(&known) = self.templates.get(&values) {
            return Some(known);
        }
        let template = if values.iter().all_equal() && self.graph[values[0]].args.is_empty() && !self.is_leaf(values[0])
        {
            values[0]
        } else if self.are_alike(&values) {
            self.operation(&values)?
        } else {
            self.column(&values)?
        };
        self.templates.insert(values, template);
        Some(template)
    }

    fn is_leaf(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Defined(_))
    }

    /// Whether they are all the same operation, on operands of the same types.
    fn are_alike(&self, values: &[Value]) -> bool {
        let signature = |&value: &Value| {
            let node = &self.graph[value];
            (without_promises(&node.op), node.ty, node.args.first().map(|&operand| self.graph[operand].ty))
        };
        !self.graph[values[0]].args.is_empty() && values.iter().map(signature).all_equal()
    }

    fn operation(&mut self, values: &[Value]) -> Option<Value> {
        let node = self.graph[values[0]].clone();
        let mut operands = Vec::new();
        for at in 0..node.args.len() {
            let of_each = values.iter().map(|&value| self.graph[value].args[at]).collect();
            operands.push(self.template(of_each)?);
        }
        Some(self.graph.node(without_promises(&node.op), node.ty, &operands))
    }

    fn column(&mut self, values: &[Value]) -> Option<Value> {
        let cells: Option<Vec<_>> = values.iter().map(|value| self.cells.get(value).copied().cloned()).collect();
        let column = match cells {
            Some(cells) => Column::Cells(cells),
            None => Column::Known(self.known_values(values)?),
        };
        let leaf = self.graph.define(self.graph[values[0]].ty);
        self.columns.push((leaf, column));
        Some(leaf)
    }

    fn known_values(&mut self, values: &[Value]) -> Option<Vec<Value>> {
        let known = values.iter().map(|&value| self.graph.substitute(value, &mut self.known)).collect_vec();
        let is_mask = self.graph.scalar(values[0]) == Scalar::Bool;
        (!is_mask && self.graph.leaves(known.iter().copied()).is_empty()).then_some(known)
    }
}
