//! Puts the values of a block into lanes, by finding what they have in common.
//!
//! `a0 * 3 + b0` and `a1 * 5 + b1` are both `A * K + B`. That is their *template*, and its leaves are *columns*, such as a
//! cell or a known value for each lane. The values and their template are a *pack*.
//!
//! In `(a + b) >> 1` and `(a - b) >> 1` only the shifts are alike. Their operands are *picked* from other packs: one of
//! all such sums in the block, and one of all such differences.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cells::{Address, Position, Stored};
use super::shapes::{Shapes, Source, commutes, without_promises};
use super::totals::{self, Total};
use super::unroll::Unrolled;
use crate::analysis::poly::Poly;
use crate::cost::block as cost;
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::lower::scan::Combine;
use crate::target::Target;

/// Which stores share a vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Those that one statement makes in different iterations.
    Iterations,
    /// Those that follow one another, as the copies of a loop's body do that LLVM has unrolled.
    Copies,
    /// Up to this many that are neighbours in a row.
    Neighbours(usize),
}

#[derive(Clone)]
pub enum Column {
    Cells(Vec<Address>),
    /// Values that need no load.
    Known(Vec<Value>),
    /// Values that have their homes in other packs.
    Picked(Vec<Value>),
    /// A total, at the top of each of these iterations.
    Running {
        total: Value,
        iterations: Vec<u32>,
    },
    Total(PackedTotal),
}

#[derive(Clone, Copy)]
pub struct Pack {
    pub template: Value,
    /// The lanes that have values of their own. Any others repeat the last of those.
    pub count: u32,
}

#[derive(Clone)]
pub struct PackedTotal {
    /// `None` keeps the latest term whose condition holds.
    pub op: Option<Combine>,
    pub init: Value,
    pub terms: Vec<Pack>,
    pub conditions: Vec<Pack>,
}

/// A template, and a lane of it.
pub type Home = (Value, u32);

pub struct Packed {
    pub layout: Layout,
    pub width: u32,
    /// A leaf that nothing uses, since no lane is an iteration of the outermost loop to the widener.
    pub lane_counter: Value,
    pub stores: Vec<(Address, Home)>,
    /// The templates of what [`Unrolled`] has under the same names.
    pub finals: Vec<Value>,
    pub checks: Vec<Value>,
    pub unchecked: Vec<Value>,
    /// The leaves of the templates.
    pub columns: FxHashMap<Value, Column>,
    pub homes: FxHashMap<Value, Home>,
}

/// What the stores of one pack have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Statement(Position),
    Array(Scalar, Poly),
    Row(Scalar, Poly),
}

struct Packer<'a> {
    graph: &'a mut Graph,
    width: usize,
    known: Substitution,
    /// The cell that each leaf is the first contents of.
    cells: FxHashMap<Value, &'a Address>,
    totals: &'a [Total],
    shapes: Shapes,
    templates: FxHashMap<Vec<Value>, Value>,
    columns: FxHashMap<Value, Column>,
    /// Values that some column picks, and that may have no home yet.
    wanted: Vec<Value>,
}

impl Layout {
    pub fn worth_trying(unrolled: &Unrolled) -> Vec<Self> {
        let statements = unrolled.stores().map(|(_, stored)| stored.position).unique().count();
        let stores = unrolled.stores().count();
        match statements {
            0 | 1 => vec![Self::Iterations],
            _ if statements == stores => {
                cost::ROW_LENGTHS.map(Self::Neighbours).into_iter().chain([Self::Copies]).collect()
            }
            _ => vec![Self::Iterations, Self::Copies],
        }
    }
}

/// `None` if conditions that would share a mask are not computed alike.
pub fn pack(unrolled: &mut Unrolled, layout: Layout, target: Target) -> Option<Packed> {
    let shapes = shapes_of_leaves(unrolled);
    let groups = group_stores(unrolled, layout);
    let mut width = width(unrolled, &groups, target)?;
    if let Layout::Neighbours(most) = layout {
        width = width.min(most);
    }
    let Unrolled { graph, cells, known, totals, finals, checks, unchecked, .. } = unrolled;
    let mut packer = Packer {
        graph,
        width,
        known: known.clone(),
        cells: cells.iter().map(|(address, cell)| (cell.leaf, address)).collect(),
        totals,
        shapes,
        templates: FxHashMap::default(),
        columns: FxHashMap::default(),
        wanted: Vec::new(),
    };
    let mut stores = Vec::new();
    for group in groups {
        let (addresses, values): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        stores.extend(addresses.into_iter().zip(packer.homes(&values)?));
    }
    let finals = finals.iter().map(|&value| packer.uniform(value)).collect::<Option<_>>()?;
    let checks = packer.packs_by_shape(checks)?.into_iter().map(|pack| pack.template).collect();
    let above_checks = cone_through_totals(packer.graph, totals, unchecked.iter().copied().collect());
    let homes = packer.find_homes(&above_checks)?;
    let templates = packer.templates.iter().filter(|(values, _)| values.iter().all(|each| unchecked.contains(each)));
    let unchecked = templates.map(|(_, &template)| template).sorted().collect();
    let lane_counter = packer.graph.define(Scalar::I64);
    let columns = packer.columns;
    Some(Packed { layout, width: width as u32, lane_counter, stores, finals, checks, unchecked, columns, homes })
}

/// All that these values are computed from, in order. A total is a leaf, but is computed from its terms.
fn cone_through_totals(graph: &Graph, totals: &[Total], mut roots: Vec<Value>) -> Vec<Value> {
    let mut unreached = totals.iter().collect_vec();
    loop {
        let cone = graph.cone(roots.iter().copied());
        let is_reached = |total: &mut &Total| {
            total.running.iter().chain([&total.result]).any(|leaf| cone.binary_search(leaf).is_ok())
        };
        let reached = unreached.extract_if(.., is_reached).collect_vec();
        if reached.is_empty() {
            return cone;
        }
        for total in reached {
            roots.extend(total.terms.iter().chain(&total.conditions).chain([&total.init]));
        }
    }
}

fn shapes_of_leaves(unrolled: &Unrolled) -> Shapes {
    let mut shapes = Shapes::default();
    shapes.sources.extend(unrolled.cells.values().map(|cell| (cell.leaf, Source::Cell)));
    for (number, total) in unrolled.totals.iter().enumerate() {
        shapes.sources.extend(total.running.iter().map(|&leaf| (leaf, Source::Running(number))));
        shapes.sources.insert(total.result, Source::Result(number));
    }
    shapes
}

fn group_stores(unrolled: &Unrolled, layout: Layout) -> Vec<Vec<(Address, Value)>> {
    let graph = &unrolled.graph;
    let kind = |address: &Address, stored: Stored| match layout {
        Layout::Iterations => Kind::Statement(stored.position),
        Layout::Copies => Kind::Array(graph.scalar(stored.value), address.array(graph)),
        Layout::Neighbours(_) => Kind::Row(graph.scalar(stored.value), address.row.clone()),
    };
    let mut stores = unrolled.stores().map(|(address, stored)| (kind(address, stored), address, stored)).collect_vec();
    if !matches!(layout, Layout::Neighbours(_)) {
        stores.sort_by_key(|(.., stored)| stored.order);
    }
    stores.sort_by(|a, b| a.0.cmp(&b.0));
    let groups = stores.chunk_by(|a, b| a.0 == b.0);
    groups.map(|group| group.iter().map(|&(_, address, stored)| (address.clone(), stored.value)).collect()).collect()
}

/// As many lanes as the longest group fills, within one register of the narrowest result.
fn width(unrolled: &Unrolled, groups: &[Vec<(Address, Value)>], target: Target) -> Option<usize> {
    let graph = &unrolled.graph;
    let of_stores = groups.iter().map(|group| (group.len(), group[0].1));
    let of_totals = unrolled.totals.iter().map(|total| (total.terms.len(), total.result));
    let (counts, results): (Vec<_>, Vec<_>) = of_stores.chain(of_totals).unzip();
    let most_lanes = results.into_iter().map(|result| target.lanes(graph.scalar(result)) as usize).max();
    match counts.into_iter().max() {
        Some(count @ 2..) => Some(count.next_power_of_two().min(most_lanes?)),
        // Only trees of terms can fill the lanes.
        _ => Some(target.lanes(Scalar::I32) as usize),
    }
}

impl Packer<'_> {
    fn packs(&mut self, values: &[Value]) -> Option<Vec<Pack>> {
        let mut packs = Vec::new();
        for chunk in values.chunks(self.width) {
            let lanes = (0..self.width).map(|lane| chunk[lane.min(chunk.len() - 1)]).collect();
            packs.push(Pack { template: self.template(lanes)?, count: chunk.len() as u32 });
        }
        Some(packs)
    }

    fn packs_by_shape(&mut self, values: &[Value]) -> Option<Vec<Pack>> {
        let groups = self.shapes.groups(self.graph, values.iter().copied());
        Some(groups.iter().map(|group| self.packs(group)).collect::<Option<Vec<_>>>()?.concat())
    }

    fn homes(&mut self, values: &[Value]) -> Option<Vec<Home>> {
        let packs = self.packs(values)?;
        Some(packs.into_iter().flat_map(|pack| (0..pack.count).map(move |lane| (pack.template, lane))).collect())
    }

    /// The values of one shape are equally deep, so no pack comes to need itself.
    ///
    /// What is computed above the checks is not speculated, so it shares no pack with the rest. `above_checks` is sorted.
    fn find_homes(&mut self, above_checks: &[Value]) -> Option<FxHashMap<Value, Home>> {
        let mut homes = FxHashMap::default();
        while !self.wanted.is_empty() {
            let homeless = self.wanted.drain(..).unique().filter(|value| !homes.contains_key(value)).collect_vec();
            let (above, below): (Vec<_>, Vec<_>) =
                homeless.into_iter().partition(|value| above_checks.binary_search(value).is_ok());
            for group in [above, below].map(|values| self.shapes.groups(self.graph, values)).concat() {
                homes.extend(group.iter().copied().zip(self.homes(&group)?));
            }
        }
        Some(homes)
    }

    fn uniform(&mut self, value: Value) -> Option<Value> {
        self.template(vec![value; self.width])
    }

    fn template(&mut self, values: Vec<Value>) -> Option<Value> {
        if let Some(&known) = self.templates.get(&values) {
            return Some(known);
        }
        self.graph.budget.spend(1).ok()?;
        let first = values[0];
        let is_uniform = values.iter().all_equal();
        let template = if is_uniform && self.shapes.is_known(self.graph, first) {
            self.graph.substitute(first, &mut self.known)
        } else if is_uniform && let Some((op, terms)) = self.long_tree(first) {
            let init = op.identity(self.graph, self.graph[first].ty);
            let terms = self.packs_by_shape(&terms)?;
            self.leaf(first, Column::Total(PackedTotal { op: Some(op), init, terms, conditions: Vec::new() }))
        } else if self.are_alike(&values) {
            self.operation(&values)?
        } else {
            let column = self.column(&values)?;
            self.leaf(first, column)
        };
        self.templates.insert(values, template);
        Some(template)
    }

    fn leaf(&mut self, model: Value, column: Column) -> Value {
        let leaf = self.graph.define(self.graph[model].ty);
        self.columns.insert(leaf, column);
        leaf
    }

    /// A tree of one operation, if many of its terms have one shape.
    fn long_tree(&mut self, root: Value) -> Option<(Combine, Vec<Value>)> {
        let (op, terms) = totals::of_tree(self.graph, root)?;
        let longest = self.shapes.groups(self.graph, terms.iter().copied()).iter().map(Vec::len).max()?;
        (longest >= cost::LEAST_TERMS_IN_TREE).then_some((op, terms))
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
        let mut lanes = values.iter().map(|&value| self.graph[value].args.clone()).collect_vec();
        if commutes(&node.op) {
            let model = self.shapes.of(self.graph, node.args[0]);
            for operands in &mut lanes {
                if self.shapes.of(self.graph, operands[0]) != model && self.shapes.of(self.graph, operands[1]) == model
                {
                    operands.swap(0, 1);
                }
            }
        }
        let mut operands = Vec::new();
        for at in 0..node.args.len() {
            operands.push(self.template(lanes.iter().map(|operands| operands[at]).collect())?);
        }
        Some(self.graph.node(without_promises(&node.op), node.ty, &operands))
    }

    fn column(&mut self, values: &[Value]) -> Option<Column> {
        if self.graph.scalar(values[0]) == Scalar::Bool {
            return None;
        }
        if values.iter().all(|&value| self.shapes.is_known(self.graph, value)) {
            return Some(Column::Known(
                values.iter().map(|&each| self.graph.substitute(each, &mut self.known)).collect(),
            ));
        }
        let source = |&value: &Value| matches!(self.graph[value].op, Op::Defined(_)).then(|| self.shapes.source(value));
        match values.iter().map(source).all_equal_value() {
            Ok(Some(Source::Cell)) => Some(Column::Cells(values.iter().map(|leaf| self.cells[leaf].clone()).collect())),
            Ok(Some(Source::Running(number))) => self.running(&self.totals[number], values),
            Ok(Some(Source::Result(number))) => self.total(&self.totals[number]),
            _ => {
                self.wanted.extend(values);
                Some(Column::Picked(values.to_vec()))
            }
        }
    }

    fn running(&mut self, total: &Total, leaves: &[Value]) -> Option<Column> {
        let iteration_of = |leaf| total.running.iter().position(|each| each == leaf).map(|number| number as u32);
        let iterations = leaves.iter().map(iteration_of).collect::<Option<_>>().filter(|_| total.can_be_scanned)?;
        Some(Column::Running { total: self.uniform(total.result)?, iterations })
    }

    fn total(&mut self, total: &Total) -> Option<Column> {
        let init = self.uniform(total.init)?;
        let terms = self.packs(&total.terms)?;
        let conditions = self.packs(&total.conditions)?;
        Some(Column::Total(PackedTotal { op: total.op, init, terms, conditions }))
    }
}
