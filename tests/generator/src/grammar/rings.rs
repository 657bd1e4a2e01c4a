//! Filters whose history is a ring buffer, in the many ways in which an index can be made to wrap.

use super::Builder;
use super::loops::Axis;
use crate::ast::{Binary, Block, Expr, Place};
use crate::dice::Dice;
use crate::signature::{Content, Role};

#[derive(Clone, Copy, PartialEq)]
enum Wrap {
    Remainder,
    /// It makes a ring only of a length that is a power of two.
    Mask,
    Comparison,
    /// Only for a step of one.
    Equality,
}

impl Wrap {
    /// `index + distance` or `index - distance`, for an index and a distance that are less than the length.
    fn moved(self, index: Expr, is_upwards: bool, distance: Expr, length: &Expr) -> Expr {
        let length = length.clone();
        let plain = if is_upwards { index.clone() + distance.clone() } else { index.clone() - distance.clone() };
        match (self, is_upwards) {
            (Self::Mask, _) => plain & (length - 1),
            (Self::Remainder, true) => plain % length,
            (Self::Remainder, false) => (index + length.clone() - distance) % length,
            (Self::Comparison, true) => {
                plain.clone().binary(Binary::Ge, length.clone()).select(plain.clone() - length, plain)
            }
            (Self::Comparison, false) => index.binary(Binary::Lt, distance).select(plain.clone() + length, plain),
            (Self::Equality, true) => plain.clone().binary(Binary::Eq, length).select(0, plain),
            (Self::Equality, false) => index.binary(Binary::Eq, 0).select(length - 1, plain),
        }
    }
}

impl Builder {
    /// Each outer iteration puts a sample into a ring, and filters the ring from there on.
    pub(super) fn ring_buffer(&mut self, _outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let ring = self.array(ty, Content::Values);
        let wrap = self.rng.pick(&[Wrap::Remainder, Wrap::Mask, Wrap::Comparison, Wrap::Equality]);
        let length = match self.rng.u32(..6) {
            0 => inner.extent.clone() + 1,
            1 => self.rng.pick(&[16, 64, 100]).into(),
            2..5 if wrap == Wrap::Mask => self.rng.pick(&[32, 64, 256]).into(),
            _ => inner.extent.clone(),
        };
        let first = if self.rng.bool() { Expr::Int(0) } else { self.parameter(self.index_type, Role::Small) };
        let head = self.state(self.index_type, first);
        let is_upwards = self.rng.chance(65);
        let (cell, advance) = match wrap {
            Wrap::Remainder | Wrap::Mask if is_upwards && self.rng.chance(30) => {
                (wrap.moved(head.get(), true, 0.into(), &length), head.increase(1))
            }
            _ => (head.get(), head.set(wrap.moved(head.get(), is_upwards, 1.into(), &length))),
        };
        let store = ring.at(cell).set(self.value(ty));
        let filter = self.filter_ring(inner, &head, wrap, &length, |index| ring.at(index).get());
        match self.rng.u32(..8) {
            ..3 => [vec![store], filter, vec![advance]].concat(),
            3..5 => [vec![store, advance], filter].concat(),
            5..7 => [vec![advance, store], filter].concat(),
            _ => [filter, vec![store, advance]].concat(),
        }
    }

    /// Goes round the ring in either direction, with an index that is computed or one that is carried.
    fn filter_ring(
        &mut self,
        inner: &Axis,
        head: &Place,
        wrap: Wrap,
        length: &Expr,
        at: impl Fn(Expr) -> Expr,
    ) -> Block {
        let ty = self.main_type;
        let is_upwards = self.rng.bool();
        if wrap != Wrap::Equality && self.rng.chance(70) {
            let sample = at(wrap.moved(head.get(), is_upwards, inner.index(), length));
            return self.sum_along(inner, |builder| sample * builder.load(ty));
        }
        let cursor = self.variable(self.index_type);
        let sum = self.sum_along(inner, |builder| {
            builder.scope.step.push(cursor.set(wrap.moved(cursor.get(), is_upwards, 1.into(), length)));
            at(cursor.get()) * builder.load(ty)
        });
        [vec![cursor.set(head.get())], sum].concat()
    }
}
