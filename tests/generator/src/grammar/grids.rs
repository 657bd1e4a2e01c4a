//! Sweeps over a grid, with the bookkeeping that real programs add to them.

use super::Builder;
use super::loops::Axis;
use crate::ast::{Binary, Block, Expr, Stmt, Unary};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

impl Builder {
    /// The length of a row is read from memory, as a bound and as a stride, and the output may overlap it.
    pub(super) fn shape_in_memory(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let width = self.array(self.index_type, Content::Count(inner.number)).at(0).get();
        let row = Axis { end: width.clone(), reversed: false, ..inner.clone() };
        let index = outer.index() * width + row.index();
        let source = self.array(ty, Content::Values).at(index.clone());
        let stored_type = self.rng.pick(&[Type::U8, self.index_type]);
        let target = self.array(stored_type, Content::Values).at(index);
        self.repeat(&row, |builder| {
            let state = builder.fresh_state(ty);
            let is_above = source.get().binary(Binary::Gt, state.get());
            vec![target.set(is_above), state.set(builder.damped(state.get(), 2) + source.get())]
        })
    }

    /// A smoothing pass along each row, and an extreme of its changes over all rows.
    pub(super) fn largest_change(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let extreme = self.fresh_state(ty);
        let cell = self.matrix(outer, inner, 0).at(outer.index(), inner.index());
        let mut block = self.repeat(inner, |builder| {
            let smooth = builder.fresh_state(ty);
            let mut change = cell.get() - smooth.get();
            if ty.is_float() && builder.rng.bool() {
                change = change.unary(Unary::Abs);
            }
            let test = builder.rng.pick(&[Binary::Lt, Binary::Gt]);
            let chosen = match builder.rng.bool() {
                true => change.clone().binary(test, extreme.get()).select(change, extreme.get()),
                false => change.clone().binary(test, extreme.get()).select(extreme.get(), change),
            };
            vec![extreme.set(chosen), smooth.set(builder.damped(smooth.get(), 2) + builder.load(ty))]
        });
        block.extend(self.publish(extreme.get(), ty));
        block
    }

    /// The row that counts as the border is a parameter of its own, as where threads share the rows among them.
    pub(super) fn separate_border(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let border = match self.rng.u32(..3) {
            0 => self.parameter(self.index_type, Role::Small),
            _ => self.parameter(self.index_type, Role::Extent(outer.number)) - 1,
        };
        let grid = self.matrix(outer, inner, 0);
        let further = outer.index().shifted(self.rng.pick(&[1, 1, -1]));
        let neighbour = outer.index().binary(Binary::Eq, border).select(outer.index(), further);
        let left = inner.index().binary(Binary::Eq, 0).select(Expr::Int(0), inner.index() - 1);
        let sum = grid.at(neighbour, inner.index()).get() + grid.at(outer.index(), left).get();
        self.repeat(inner, |builder| vec![builder.output(ty).set(sum)])
    }

    /// A filter along frames whose channels are interleaved.
    pub(super) fn channels(&mut self) -> Block {
        self.program.signature.depth = 2;
        let ty = self.main_type;
        let frames = self.axis(0);
        let taps = self.axis(1);
        let count = self.parameter(self.index_type, Role::Small);
        let channel = self.variable(self.index_type);
        let mut frame = frames.index() + taps.index();
        if self.rng.bool() {
            frame = frame.at_most(frames.extent.clone() - 1);
        }
        let source = self.array(ty, Content::Values);
        let target = if self.rng.chance(15) { source } else { self.array(ty, Content::Values) };
        let sample = source.at(frame * count.clone() + channel.get()).get();
        let result = target.at(frames.index() * count.clone() + channel.get());
        let sum = self.variable(ty);
        self.repeat(&frames, |builder| {
            let filter = builder.repeat(&taps, |builder| vec![sum.set(builder.damped(sum.get(), 2) + sample)]);
            let body = [vec![sum.set(0)], filter, vec![result.set(sum.get())]].concat();
            vec![Stmt::count(&channel, 0, count, body)]
        })
    }

    pub(super) fn tested_wavefront(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let grid = self.matrix(outer, inner, 0);
        let cell = |down: i64, across: i64| grid.at(outer.index().shifted(down), inner.index().shifted(across));
        let sum = self.variable(ty);
        let mut body = vec![sum.set(cell(0, 0).get())];
        for (down, across) in [(0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1)] {
            let has_column = match across {
                -1 => inner.index().binary(self.rng.pick(&[Binary::Gt, Binary::Ne]), 0),
                1 => (inner.index() + 1).binary(Binary::Lt, inner.extent.clone()),
                _ => Expr::Int(1),
            };
            let has_row = if down < 0 { outer.index().binary(Binary::Gt, 0) } else { Expr::Int(1) };
            if self.rng.chance(60) {
                body.push(Stmt::when(
                    has_row.binary(Binary::And, has_column),
                    vec![sum.increase(cell(down, across).get())],
                ));
            }
        }
        body.push(cell(0, 0).set(self.damped(sum.get(), 8)));
        self.repeat(inner, |_| body)
    }

    /// A window that moves by a fraction of an element, or by a few elements round a circle.
    pub(super) fn moving_window(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let index = match self.rng.u32(..3) {
            0 => {
                (outer.index() * self.rng.i64(2..=4) + inner.index())
                    % (self.parameter(self.index_type, Role::Extent(outer.number)) + 1)
            }
            1 => (outer.index() + inner.index()) & (outer.extent.clone() - 1),
            _ => {
                let step = (self.parameter(Type::I32, Role::Step) * 9_000).cast(Type::U32);
                ((outer.index().cast(Type::U32) * step) >> 16).cast(self.index_type) + inner.index()
            }
        };
        let sample = self.array(ty, Content::Values).at(index).get();
        self.sum_along(inner, |builder| sample * builder.load(ty))
    }
}
