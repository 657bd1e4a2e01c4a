//! Arrays that belong to the kernel, and blocks of a small constant size.

use super::Builder;
use super::loops::Axis;
use crate::ast::{ArrayId, Block, Expr, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Element, Role, Storage};

impl Builder {
    fn own_array(&mut self, ty: Type, storage: Storage) -> ArrayId {
        self.declare_array(ty, Element::Scalar, Content::Values, storage)
    }

    /// The body for each of a constant number of indexes, as a loop or written out.
    fn for_constant(&mut self, count: i64, body: impl Fn(Expr) -> Block) -> Block {
        if count <= 8 && self.rng.chance(40) {
            return (0..count).flat_map(|index| body(index.into())).collect();
        }
        let counter = self.variable(Type::I32);
        vec![Stmt::count(&counter, 0, count, body(counter.get()))]
    }

    /// Filled at constant subscripts, and read at one that is invariant or varies.
    pub(super) fn local_array(&mut self) -> Block {
        let ty = self.any_type();
        let length = self.rng.pick(&[2, 2, 4]);
        let local = self.own_array(ty, Storage::Local(length as usize));
        let mut block = vec![Stmt::Declare(local, None)];
        block.extend((0..length).map(|index| local.at(index).set(self.value(ty))));
        let index = match self.rng.u32(..4) {
            0 => self.condition(),
            1 => self.flag() & (length - 1),
            _ => self.parameter(Type::I32, Role::Small) & (length - 1),
        };
        let state = self.fresh_state(ty);
        let update = vec![state.increase(local.at(index).get())];
        block.extend(self.observed(&state, update));
        block
    }

    /// One loop fills a local row and the next reads it, perhaps backwards.
    pub(super) fn local_row(&mut self, _outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let capacity = self.rng.pick(&[320, 500, 2000]);
        let row = self.own_array(ty, Storage::Local(capacity));
        let length = (inner.extent.clone() + 1).cast(Type::I64);
        let length = self.rng.pick(&[None, Some(length)]);
        let fill = self.repeat(inner, |builder| vec![row.at(inner.index()).set(builder.value(ty))]);
        let drained = Axis { reversed: self.rng.chance(40), ..inner.clone() };
        let drain = self.repeat(&drained, |builder| {
            let state = builder.fresh_state(ty);
            let update = vec![state.set(builder.damped(state.get(), 2) + row.at(inner.index()).get())];
            builder.observed(&state, update)
        });
        [vec![Stmt::Declare(row, length)], fill, drain].concat()
    }

    /// Each outer iteration stands for a tile of rows, whose sums are kept in a local array.
    pub(super) fn hand_tiled(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let tile = self.rng.pick(&[2, 3, 4, 4, 8]);
        let sums = self.own_array(ty, Storage::Local(tile as usize));
        let weights = self.matrix(outer, inner, 0);
        let results = self.array(ty, Content::Values);
        let row = |part: Expr| outer.index() * tile + part;
        let start = self.invariant(ty);
        let clear = self.for_constant(tile, |part| vec![sums.at(part).set(start.clone())]);
        let accumulate = self.repeat(inner, |builder| {
            let sample = builder.variable(ty);
            let load = sample.set(builder.value(ty));
            let update = |part: Expr| {
                vec![sums.at(part.clone()).increase(sample.get() * weights.at(row(part), inner.index()).get())]
            };
            [vec![load], builder.for_constant(tile, update)].concat()
        });
        let store = self.for_constant(tile, |part| vec![results.at(row(part.clone())).set(sums.at(part).get())]);
        [vec![Stmt::Declare(sums, None)], clear, accumulate, store].concat()
    }

    /// Where this iteration's block of so many elements starts.
    fn block_start(&mut self, size: i64) -> Expr {
        self.flat_index(&self.scope.axes.clone()) * size
    }

    /// A pass over the rows of a block into a local one, and a pass over its columns.
    pub(super) fn small_block(&mut self) -> Block {
        let ty = self.main_type;
        let (rows, columns) = self.rng.pick(&[(1, 8), (1, 16), (4, 4), (2, 8), (8, 8), (8, 8)]);
        let start = self.block_start(rows * columns);
        let source = self.array(ty, Content::Values);
        let target = if self.rng.chance(25) { source } else { self.array(ty, Content::Values) };
        let local = self.own_array(ty, Storage::Local((rows * columns) as usize));
        let scale = self.invariant(ty);
        let partner = self.rng.pick(&[1, columns / 2, columns - 1]);
        let line = self.variable(Type::I32);
        let butterfly = self.for_constant(columns, |column| {
            let element = |column: Expr| source.at(start.clone() + line.get() * columns + column).get();
            let mixed = element(column.clone()) + element(column.clone() ^ partner) * scale.clone();
            vec![local.at(line.get() * columns + column).set(mixed)]
        });
        let transpose = self.for_constant(rows, |row| {
            let element = local.at(row.clone() * columns + line.get()).get();
            vec![target.at(start.clone() + line.get() * rows + row).set(element)]
        });
        vec![
            Stmt::Declare(local, None),
            Stmt::count(&line, 0, rows, butterfly),
            Stmt::count(&line, 0, columns, transpose),
        ]
    }

    pub(super) fn permutation(&mut self) -> Block {
        let ty = self.main_type;
        let size = self.rng.pick(&[8, 16, 16, 64]);
        let start = self.block_start(size);
        let index_type = self.rng.pick(&[Type::U8, Type::I32]);
        let order = self.own_array(index_type, Storage::Table(size as usize));
        let scales = match self.rng.u32(..3) {
            0 => self.own_array(ty, Storage::Table(size as usize)),
            _ => self.array(ty, Content::Values),
        };
        let [source, target] = [(); 2].map(|()| self.array(ty, Content::Values));
        let scatters = self.rng.chance(70);
        self.for_constant(size, |index| {
            let straight = start.clone() + index.clone();
            let permuted = start.clone() + order.at(index.clone()).get();
            let (from, to) = if scatters { (straight, permuted) } else { (permuted, straight) };
            vec![target.at(to).set(source.at(from).get() * scales.at(index).get())]
        })
    }

    /// Two static rows: one is written at a subscript known only at run time, while a fixed cell is read.
    pub(super) fn static_array(&mut self) -> Block {
        const COLUMNS: i64 = 320;
        let ty = self.main_type;
        let grid = self.own_array(ty, Storage::Static(2 * COLUMNS as usize));
        let mut axis = self.axis(0);
        axis.end = axis.end.at_most(COLUMNS);
        let row = (self.parameter(Type::I32, Role::Small) & 1).cast(Type::I64) * COLUMNS;
        let fixed = grid.at(self.rng.pick(&[0, 3, 70, COLUMNS + 3])).get();
        let update = self.repeat(&axis, |builder| {
            let mut body = builder.carrying_body();
            body.push(grid.at(row + axis.index()).set(builder.value(ty) + fixed));
            body
        });
        let outside = self.array(ty, Content::Values);
        let copy_in = self.for_constant(2 * COLUMNS, |index| vec![grid.at(index.clone()).set(outside.at(index).get())]);
        let copy_out =
            self.for_constant(2 * COLUMNS, |index| vec![outside.at(index.clone()).set(grid.at(index).get())]);
        [copy_in, update, copy_out].concat()
    }
}
