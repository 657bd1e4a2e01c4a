//! Where in its array an iteration reads and writes.

use super::Builder;
use super::loops::Axis;
use crate::ast::{Access, ArrayId, Base, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

/// A flat array seen as rows.
#[derive(Clone)]
pub struct Matrix {
    array: ArrayId,
    leading: Expr,
    /// Whether the second subscript picks the row.
    transposed: bool,
}

impl Matrix {
    pub fn at(&self, first: Expr, second: Expr) -> Place {
        let (row, column) = if self.transposed { (second, first) } else { (first, second) };
        self.array.at(row * self.leading.clone() + column)
    }
}

impl Builder {
    /// A matrix to be indexed along these two axes, with `margin` spare elements to a row.
    pub(super) fn matrix(&mut self, first: &Axis, second: &Axis, margin: i64) -> Matrix {
        let transposed = self.rng.chance(25);
        let leading = self.leading(if transposed { first } else { second }, margin);
        Matrix { array: self.array(self.main_type, Content::Values), leading, transposed }
    }

    fn leading(&mut self, along: &Axis, margin: i64) -> Expr {
        match self.rng.u32(..20) {
            0 => Expr::Int(self.rng.pick(&[16, 67, 128, 320])),
            1..9 => self.parameter(self.index_type, Role::Leading(along.number)).shifted(margin),
            _ => along.extent.clone().shifted(margin),
        }
    }

    /// An element to read, often one that this loop reads already.
    pub(super) fn input(&mut self, ty: Type, content: Content) -> Place {
        let arrays = &self.program.signature.arrays;
        let fits = |place: &&Place| match place {
            Place::Element(access) => {
                let array = arrays[access.base.array().0];
                array.ty == ty
                    && (array.content == content || content == Content::Values && array.content == Content::Holes)
            }
            Place::Variable(_) => false,
        };
        let known: Vec<_> = self.scope.inputs.iter().filter(fits).cloned().collect();
        if !known.is_empty() && self.rng.chance(65) {
            return self.rng.pick(&known);
        }
        let place = self.element(ty, content, 35);
        self.scope.inputs.push(place.clone());
        place
    }

    /// An element to write, at times one that this loop reads.
    pub(super) fn output(&mut self, ty: Type) -> Place {
        if self.scope.axes.len() == 1 && self.rng.chance(15) {
            self.input(ty, Content::Values)
        } else {
            self.element(ty, Content::Values, 6)
        }
    }

    /// A place for what the innermost loop leaves behind: one for each iteration of those around it.
    pub(super) fn final_output(&mut self, ty: Type) -> Place {
        let array = self.array(ty, Content::Values);
        let outer = self.scope.axes[..self.scope.axes.len() - 1].to_vec();
        array.at(self.flat_index(&outer))
    }

    /// An element of a new array. In a nest, `shared` percent of them ignore an axis or slide along it.
    fn element(&mut self, ty: Type, content: Content, shared: u32) -> Place {
        let fields = if self.rng.chance(5) { self.rng.usize(2..=4) } else { 1 };
        let array = self.struct_array(ty, fields, content);
        let mut axes = self.scope.axes.clone();
        let inner = self.innermost();
        let access = if axes.len() == 1 {
            self.stream(array, &inner)
        } else if self.rng.chance(shared) {
            let dropped = axes.remove(self.rng.usize(..axes.len() - 1));
            let index = self.flat_index(&axes);
            Base::Array(array).at(if self.rng.chance(30) { index + dropped.index() } else { index })
        } else if self.rng.chance(15) {
            let row = self.pointer(array);
            let start = self.flat_index(&axes[..axes.len() - 1]) * self.leading(&inner, 0);
            self.scope.before.push(Stmt::Point(row, start));
            Base::Pointer(row).at(inner.index())
        } else {
            if self.rng.chance(35) {
                axes.rotate_right(1);
            }
            Base::Array(array).at(self.flat_index(&axes))
        };
        Place::Element(Access { field: self.rng.usize(..fields), ..access })
    }

    fn stream(&mut self, array: ArrayId, axis: &Axis) -> Access {
        let index = match self.rng.u32(..100) {
            ..3 => axis.index() * self.rng.i64(2..=4),
            3..8 => axis.index() * self.parameter(self.index_type, Role::Stride),
            8..13 => axis.index() + self.rng.i64(1..=9),
            13..15 => axis.extent.clone() - axis.index(),
            15..23 => {
                let pointer = self.pointer(array);
                let step = if self.rng.chance(25) { self.parameter(Type::I64, Role::Stride) } else { Expr::Int(1) };
                self.scope.step.push(Stmt::Advance(pointer, step));
                return Base::Pointer(pointer).at(0);
            }
            _ => axis.index(),
        };
        Base::Array(array).at(index)
    }

    fn flat_index(&mut self, axes: &[Axis]) -> Expr {
        match axes {
            [] => Expr::Int(0),
            [only] => only.index(),
            [outer @ .., last] => self.flat_index(outer) * self.leading(last, 0) + last.index(),
        }
    }
}
