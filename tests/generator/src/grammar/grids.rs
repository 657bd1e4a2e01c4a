//! Sweeps over a grid, with the bookkeeping that real programs add to them.

use super::Builder;
use super::loops::Axis;
use crate::ast::{Binary, Block, Expr, Unary};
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
}
