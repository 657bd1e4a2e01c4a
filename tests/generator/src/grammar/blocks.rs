//! Short loops that return totals, transforms without loops, filters with a few taps, and indexes that wrap round.

use super::Builder;
use crate::ast::{Binary, Block, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Element, Role, Storage};

/// A short loop, and what its statements share.
struct Short {
    counter: Place,
    count: i64,
    /// Which block of the arrays it works on.
    number: Expr,
    before: Block,
    body: Block,
    after: Block,
}

impl Builder {
    /// By itself, or as an iteration of the loops around it.
    pub(super) fn block_totals(&mut self) -> Block {
        let count = self.rng.pick(&[5, 8, 11, 15, 16, 16, 16, 24, 32, 64]);
        let number = self.flat_index(&self.scope.axes.clone());
        let counter = self.variable(Type::I32);
        let mut short = Short { counter, count, number, before: Block::new(), body: Block::new(), after: Block::new() };
        let level = self.variable(Type::I32);
        let mixture = self.mixture(&short);
        short.body.push(level.set(mixture));
        for _ in 0..self.rng.pick(&[1, 1, 2, 3]) {
            self.add_total(&mut short, level.get());
        }
        [short.before, vec![Stmt::count(&short.counter, 0, count, short.body)], short.after].concat()
    }

    /// The place of this iteration in its block, perhaps by way of a constant permutation.
    fn place_in_block(&mut self, short: &Short) -> Expr {
        let mut within = short.counter.get();
        if self.rng.chance(40) {
            let storage = Storage::Table(short.count as usize);
            within = self.declare_array(Type::U8, Element::Scalar, Content::Values, storage).at(within).get();
        }
        short.number.clone() * short.count + within
    }

    fn mixture(&mut self, short: &Short) -> Expr {
        let ty = self.rng.pick(&[Type::U8, Type::I8, Type::I16]);
        let fields = self.rng.pick(&[1, 1, 2, 3, 4]);
        let array = self.struct_array(ty, fields, Content::Values);
        let index = self.place_in_block(short);
        let mut mixture = array.field(index.clone(), 0).get();
        for field in 1..fields.min(3) {
            mixture = mixture + array.field(index.clone(), field).get() * self.rng.pick(&[-1, 1, 3]);
        }
        mixture
    }

    fn add_total(&mut self, short: &mut Short, level: Expr) {
        let total = self.returned(short, Type::U32);
        let holds = level.clone().binary(Binary::Gt, self.invariant(Type::I32));
        let index = short.counter.get();
        let width = (32 / short.count).max(1);
        let statement = match self.rng.u32(..7) {
            0 => total.increase(level.clone() * level),
            1 => total.set(total.get() << width | holds.select(1, 0)),
            2 => total.set((total.get() << width) + level),
            3 => total.set(total.get() | holds.cast(Type::U32) << (index & 31)),
            4 => Stmt::when(holds, vec![total.set(self.rng.pick(&[index, level]))]),
            5 => {
                let best = self.returned(short, Type::I32);
                let test = self.rng.pick(&[Binary::Lt, Binary::Le, Binary::Gt, Binary::Ge]);
                Stmt::when(level.clone().binary(test, best.get()), vec![best.set(level), total.set(index)])
            }
            _ => {
                let running = self.array(Type::U32, Content::Values).at(self.place_in_block(short));
                short.body.push(running.set(total.get()));
                total.increase(level)
            }
        };
        short.body.push(statement);
    }

    /// A variable that starts anew for each block, and is stored after it.
    fn returned(&mut self, short: &mut Short, ty: Type) -> Place {
        let variable = self.variable(ty);
        short.before.push(variable.set(self.invariant(ty)));
        short.after.push(self.array(ty, Content::Values).at(short.number.clone()).set(variable.get()));
        variable
    }

    /// Two passes of butterflies over a 4x4 block, written out, whose result is added to rows of a picture.
    pub(super) fn written_out_transform(&mut self) -> Block {
        let number = self.flat_index(&self.scope.axes.clone());
        let ty = self.rng.pick(&[Type::I8, Type::I16, Type::U8]);
        let source = self.array(ty, Content::Values);
        let cells: Vec<_> = (0..16).map(|_| self.variable(Type::I32)).collect();
        let mut block: Block =
            cells.iter().zip(0..).map(|(cell, at)| cell.set(source.at(number.clone() * 16 + at).get())).collect();
        for distance in [1, 2, 4, 8] {
            let shift = self.rng.i64(0..=1);
            for low in (0..16).filter(|at| at & distance == 0) {
                let sum = self.variable(Type::I32);
                let (a, b) = (&cells[low], &cells[low + distance]);
                block.extend([sum.set(a.get() + (b.get() >> shift)), b.set(a.get() - b.get()), a.set(sum.get())]);
            }
        }
        let picture = self.array(ty, Content::Values);
        let pitch = self.parameter(Type::I32, Role::Step);
        for (cell, at) in cells.iter().zip(0..) {
            block.push(picture.at((number.clone() * 4 + at / 4) * pitch.clone() + at % 4).increase(cell.get()));
        }
        block
    }

    /// Each channel of a pixel is a weighted sum over a few taps, whose number may be only bounded.
    pub(super) fn tapped_pixels(&mut self) -> Block {
        let ty = self.rng.pick(&[Type::I32, Type::F32]);
        let channels = self.rng.usize(2..=4);
        let most = self.rng.pick(&[5, 7, 9]);
        let taps = self.declare_array(Type::U8, Element::Scalar, Content::Values, Storage::Table(most));
        let pixels = self.struct_array(Type::U8, channels, Content::Values);
        let weights = self.array(ty, Content::Values);
        let tap = self.variable(Type::I32);
        let index = self.flat_index(&self.scope.axes.clone());
        let sums: Vec<_> = (0..channels).map(|_| self.variable(ty)).collect();

        let neighbour = index.clone() + taps.at(tap.get()).get();
        let weighted = |channel| pixels.field(neighbour.clone(), channel).get() * weights.at(tap.get()).get();
        let body = sums.iter().zip(0..).map(|(sum, channel)| sum.increase(weighted(channel))).collect();
        let count = (self.parameter(Type::I32, Role::Step) * 2).at_most(most as i64);
        let mut block: Block = sums.iter().map(|sum| sum.set(0)).collect();
        block.push(Stmt::count(&tap, 0, count, body));
        let out = self.struct_array(ty, channels, Content::Values);
        block.extend(sums.iter().zip(0..).map(|(sum, channel)| out.field(index.clone(), channel).set(sum.get())));
        block
    }

    /// A column that wraps at the end of its row, and perhaps a row that then moves on.
    pub(super) fn wrapping_index(&mut self) -> Block {
        let ty = self.main_type;
        let column = self.state(self.index_type, Expr::Int(0));
        let row = self.state(self.index_type, Expr::Int(0));
        let width = self.parameter(self.index_type, Role::Lag);
        let has_rows = self.rng.bool();
        let index = if has_rows { row.get() * (width.clone() + 1) + column.get() } else { column.get() };
        let element = self.array(ty, Content::Values).at(index);
        let mut block = vec![self.output(ty).set(element.get())];
        if self.rng.bool() {
            block.push(element.set(self.value(ty)));
        }
        let wraps = column.get().binary(self.rng.pick(&[Binary::Eq, Binary::Ge]), width);
        block.extend([column.increase(1), Stmt::when(wraps, vec![column.set(0), row.increase(1)])]);
        self.keep_final(column.get());
        block
    }
}
