//! Where in its array an iteration reads and writes.

use super::loops::Axis;
use super::{Builder, Kind};
use crate::ast::{Access, ArrayId, Base, Binary, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Element, Role, Storage};

/// An array seen as rows.
#[derive(Clone)]
pub struct Matrix {
    array: ArrayId,
    rows: Rows,
    /// Whether the second subscript picks the row.
    transposed: bool,
}

/// How the start of a row is found.
#[derive(Clone)]
enum Rows {
    Only,
    Leading(Expr),
    Pointers(ArrayId),
    Offsets(ArrayId),
}

impl Matrix {
    pub fn at(&self, first: Expr, second: Expr) -> Place {
        let (row, column) = if self.transposed { (second, first) } else { (first, second) };
        match &self.rows {
            Rows::Only => self.array.at(column),
            Rows::Leading(leading) => self.array.at(row * leading.clone() + column),
            Rows::Pointers(table) => {
                Place::Element(Base::Row(self.array, Box::new(Base::Array(*table).at(row))).at(column))
            }
            Rows::Offsets(table) => self.array.at(table.at(row).get() + column),
        }
    }
}

impl Builder {
    /// A matrix to be indexed along these two axes, with `margin` spare elements to a row.
    pub(super) fn matrix(&mut self, first: &Axis, second: &Axis, margin: i64) -> Matrix {
        let transposed = self.rng.chance(25);
        let along = if transposed { first } else { second };
        if self.draws(Kind::RowPointers) {
            let (table, array) = self.row_table(self.main_type, along.number, false);
            return Matrix { array, rows: Rows::Pointers(table), transposed };
        }
        let rows = if self.draws(Kind::LoadedSubscript) {
            Rows::Offsets(self.subscript_table(along))
        } else {
            Rows::Leading(self.leading(along, margin))
        };
        Matrix { array: self.array(self.main_type, Content::Values), rows, transposed }
    }

    /// A matrix that ignores its first subscript.
    pub(super) fn single_row(&mut self, ty: Type) -> Matrix {
        Matrix { array: self.array(ty, Content::Values), rows: Rows::Only, transposed: false }
    }

    /// An array of pointers to rows, and the array that they point into.
    pub(super) fn row_table(&mut self, ty: Type, axis: usize, optional: bool) -> (ArrayId, ArrayId) {
        let array = self.declare_array(ty, Element::Scalar, Content::Values, Storage::Argument);
        (self.array(Type::U64, Content::Rows { array: array.0, axis, optional }), array)
    }

    pub(super) fn subscript_table(&mut self, axis: &Axis) -> ArrayId {
        let ty = self.rng.pick(&[self.index_type, Type::I32, Type::U8, Type::U16]);
        self.array(ty, Content::Indexes(axis.number))
    }

    fn leading(&mut self, along: &Axis, margin: i64) -> Expr {
        if self.draws(Kind::CloseRows) {
            return self.rng.i64(1..=17).into();
        }
        if self.draws(Kind::RunTimeStep) {
            return self.parameter(self.index_type, Role::Step);
        }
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
        if content == Content::Values
            && let Some(place) = self.maybe_behind_pointer(ty)
        {
            return place;
        }
        let fields = if self.rng.chance(5) { self.rng.usize(2..=4) } else { 1 };
        let array = self.struct_array(ty, fields, content);
        let mut axes = self.scope.axes.clone();
        let inner = self.innermost();
        let access = if let Some(column) = self.irregular_subscript(&inner) {
            let outer = &axes[..axes.len() - 1];
            let has_rows = !outer.is_empty() && !self.rng.chance(shared);
            let index = if has_rows { self.flat_index(outer) * self.leading(&inner, 0) + column } else { column };
            Base::Array(array).at(index)
        } else if axes.len() > 1 && self.draws(Kind::LoadedSubscript) {
            let start = self.subscript_table(&inner).at(axes[axes.len() - 2].index()).get();
            Base::Array(array).at(start + inner.index())
        } else if axes.len() == 1 {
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

    /// At times, an element of a row whose pointer is loaded in the loop or in front of it.
    fn maybe_behind_pointer(&mut self, ty: Type) -> Option<Place> {
        let inner = self.innermost();
        let outer = self.scope.axes.iter().rev().nth(1).cloned();
        let (row, along) = match outer {
            _ if self.draws(Kind::ClampedIndex) => (self.clamped_channel(), inner),
            Some(outer) if self.draws(Kind::RowPointers) => {
                if self.rng.chance(75) {
                    (outer.index(), inner)
                } else {
                    (inner.index(), outer)
                }
            }
            _ => return None,
        };
        let (table, array) = self.row_table(ty, along.number, false);
        let is_invariant = along.counter == self.innermost().counter;
        let row = Base::Array(table).at(row);
        if is_invariant && self.rng.chance(30) {
            let pointer = self.pointer(array);
            self.scope.before.push(Stmt::PointAtRow(pointer, row));
            return Some(pointer.at(along.index()));
        }
        Some(Place::Element(Base::Row(array, Box::new(row)).at(along.index())))
    }

    /// At times, a subscript along the axis that is not simply its counter.
    fn irregular_subscript(&mut self, axis: &Axis) -> Option<Expr> {
        let index = axis.index();
        if self.draws(Kind::NarrowStride) {
            let narrow = self.rng.pick(&[Type::I32, Type::I32, Type::U32, Type::I16, Type::U8]);
            let passed_as = self.rng.pick(&[Type::I64, Type::I64, narrow]);
            Some(index * self.parameter(passed_as, Role::Stride).cast(narrow))
        } else if self.draws(Kind::DividedIndex) {
            let group = if self.rng.bool() {
                self.parameter(self.index_type, Role::Lag)
            } else {
                self.rng.pick(&[2, 3, 8, 32]).into()
            };
            let flat = self.flat_index(&self.scope.axes.clone());
            Some(self.rng.pick(&[index.clone() / group.clone(), index % group.clone(), flat / group]))
        } else if self.draws(Kind::ChosenIndex) {
            let chosen = self.flag().binary(Binary::Ne, 0);
            let other = self.rng.pick(&[
                index.clone() + 1,
                index.clone() + 2,
                axis.extent.clone() - index.clone(),
                Expr::Int(0),
            ]);
            Some(chosen.select(index, other))
        } else if self.rng.bool() && self.draws(Kind::LoadedSubscript) {
            Some(self.subscript_table(axis).at(index).get())
        } else {
            None
        }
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

    pub(super) fn flat_index(&mut self, axes: &[Axis]) -> Expr {
        match axes {
            [] => Expr::Int(0),
            [only] => only.index(),
            [outer @ .., last] => self.flat_index(outer) * self.leading(last, 0) + last.index(),
        }
    }
}
