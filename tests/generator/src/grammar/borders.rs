//! Neighbours of an element that may lie outside the array: `x[i - 1] + x[i] + x[i + 1]` at `i = 0`.

use super::Builder;
use crate::ast::{Binary, Block, Expr, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

#[derive(Clone, Copy, PartialEq)]
enum Border {
    Clamped,
    Wrapped,
    Tested,
}

/// A subscript, and the condition under which it may be used.
struct Neighbour {
    index: Expr,
    inside: Option<Expr>,
}

impl Builder {
    pub(super) fn clamped_border(&mut self) -> Block {
        self.filter(Border::Clamped)
    }

    pub(super) fn wrapped_border(&mut self) -> Block {
        self.filter(Border::Wrapped)
    }

    pub(super) fn tested_border(&mut self) -> Block {
        self.filter(Border::Tested)
    }

    /// A sum over neighbours along the last two axes, written out or as a loop over taps.
    fn filter(&mut self, border: Border) -> Block {
        let ty = self.main_type;
        let sum = self.variable(ty);
        let column = self.innermost();
        let row = self.scope.axes.iter().rev().nth(1).cloned();
        let image = match &row {
            Some(row) => self.matrix(row, &column, 0),
            None => self.single_row(ty),
        };
        let add_tap = |builder: &mut Self, down: Expr, across: Expr, weight: Expr| {
            let across = builder.neighbour(border, column.index(), column.extent.clone(), across);
            let down = match &row {
                Some(row) => builder.neighbour(border, row.index(), row.extent.clone(), down),
                None => Neighbour { index: Expr::Int(0), inside: None },
            };
            let term = image.at(down.index, across.index).get() * weight;
            match down.inside.into_iter().chain(across.inside).reduce(|a, b| a.binary(Binary::And, b)) {
                None => sum.increase(term),
                Some(inside) if builder.rng.bool() => Stmt::when(inside, vec![sum.increase(term)]),
                Some(inside) => sum.increase(inside.select(term, builder.constant(ty))),
            }
        };
        let mut block = vec![sum.set(self.invariant(ty))];
        if self.rng.chance(30) {
            let tap = self.variable(Type::I32);
            let radius =
                if self.rng.bool() { self.parameter(Type::I32, Role::Step) } else { self.rng.i64(1..=2).into() };
            let weight = self.array(ty, Content::Values).at(tap.get()).get();
            let offset = tap.get() - radius.clone();
            let down = self.rng.pick(&[Expr::Int(0), Expr::Int(0), offset.clone()]);
            block.push(Stmt::count(&tap, 0, radius * 2 + 1, vec![add_tap(self, down, offset, weight)]));
        } else {
            for _ in 0..self.rng.u32(2..=5) {
                let down = self.rng.pick(&[-1, 0, 0, 1]);
                let across = self.rng.pick(&[-2, -1, -1, 0, 1, 1, 3]);
                let weight = self.invariant(ty);
                block.push(add_tap(self, down.into(), across.into(), weight));
            }
        }
        block.push(self.output(ty).set(sum.get()));
        self.scope.results.push(sum.get());
        block
    }

    fn neighbour(&mut self, border: Border, index: Expr, extent: Expr, offset: Expr) -> Neighbour {
        if offset == Expr::Int(0) {
            return Neighbour { index, inside: None };
        }
        let index = self.signed(index);
        let extent = self.signed(extent);
        let last = extent.clone() - 1;
        let moved = index.clone() + offset.clone();
        let may_be_low = !matches!(offset, Expr::Int(0..));
        let may_be_high = !matches!(offset, Expr::Int(..0));
        let is_low = moved.clone().binary(Binary::Lt, 0);
        let is_high = moved.clone().binary(Binary::Ge, extent.clone());
        if border == Border::Tested {
            let inside = match (may_be_low, may_be_high) {
                (true, false) => !is_low,
                (false, true) => !is_high,
                _ if self.rng.bool() => (!is_low).binary(Binary::And, !is_high),
                _ => moved.clone().cast(Type::U64).binary(Binary::Lt, extent.cast(Type::U64)),
            };
            return Neighbour { index: moved, inside: Some(inside) };
        }
        let wraps = border == Border::Wrapped;
        let by_equality = self.rng.bool();
        let index = match offset {
            Expr::Int(-1) if by_equality => {
                index.binary(Binary::Eq, 0).select(if wraps { last } else { 0.into() }, moved)
            }
            Expr::Int(1) if by_equality => {
                index.binary(Binary::Eq, last.clone()).select(if wraps { 0.into() } else { last }, moved)
            }
            _ if wraps && self.rng.bool() => (moved + extent.clone()) % extent,
            _ if wraps => is_low.select(moved.clone() + extent.clone(), is_high.select(moved.clone() - extent, moved)),
            _ if !may_be_high => moved.at_least(0),
            _ if !may_be_low => moved.at_most(last),
            _ => moved.at_least(0).at_most(last),
        };
        Neighbour { index, inside: None }
    }

    fn signed(&self, index: Expr) -> Expr {
        if self.program.type_of(&index).is_unsigned() { index.cast(Type::I64) } else { index }
    }
}
