//! Nests whose counts or subscripts are not affine, or whose rows depend on one another.

use super::Builder;
use super::loops::Axis;
use crate::ast::{Binary, Block, Expr, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

impl Builder {
    /// An axis for one more loop, which makes the inputs those of a deeper nest.
    pub(super) fn third_axis(&mut self) -> Axis {
        self.program.signature.depth = 3;
        self.nest_axis(2, 30)
    }

    /// Clears the sum, adds the term along the axis, and passes the result on.
    pub(super) fn sum_along(&mut self, axis: &Axis, term: impl FnOnce(&mut Self) -> Expr) -> Block {
        let ty = self.main_type;
        let sum = if self.rng.chance(20) { self.output(ty) } else { self.variable(ty) };
        let mut block = vec![sum.set(self.constant(ty))];
        block.extend(self.repeat(axis, |builder| vec![sum.increase(term(builder))]));
        block.extend(self.publish(sum.get(), ty));
        block
    }

    pub(super) fn shared_counter(&mut self, _outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let array = self.array(ty, Content::Values);
        let cursor = self.cursor(array);
        let element = cursor.element(array);
        let step = self.rng.pick(&[1, 1, 1, 2]);
        let mut block = if self.rng.bool() {
            self.sum_along(inner, |builder| {
                builder.scope.step.push(cursor.advance(step));
                element.get() * builder.load(ty)
            })
        } else {
            self.repeat(inner, |builder| {
                let mut body = builder.maybe_cycle(50);
                body.extend([element.set(builder.value(ty)), cursor.advance(step)]);
                body
            })
        };
        if self.rng.chance(30) {
            block.push(cursor.advance(self.parameter(self.index_type, Role::Small)));
        }
        block
    }

    /// A resampler: the phase picks the filter, and carries into the position of the window.
    pub(super) fn phase(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let start = self.parameter(self.index_type, Role::Small);
        let position = self.state(self.index_type, start);
        let phase = self.state(self.index_type, Expr::Int(0));
        let period = self.parameter(self.index_type, Role::Step);
        let filters = self.matrix(outer, inner, 0);
        let samples = self.array(ty, Content::Values);
        let product = filters.at(phase.get(), inner.index()).get() * samples.at(position.get() + inner.index()).get();
        let mut block = self.sum_along(inner, |_| product);
        block.push(position.increase(self.parameter(self.index_type, Role::Stride)));
        block.push(phase.increase(self.parameter(self.index_type, Role::Step) % period.clone()));
        let carry = vec![phase.set(phase.get() - period.clone()), position.increase(1)];
        block.push(Stmt::when(phase.get().binary(Binary::Ge, period), carry));
        if self.rng.chance(70) {
            let available = self.parameter(self.index_type, Role::Leading(outer.number));
            let exit = Stmt::when(position.get().binary(Binary::Ge, available), self.leave());
            block.insert(self.rng.pick(&[0, block.len()]), exit);
        }
        self.keep_final(position.get());
        self.keep_final(phase.get());
        block
    }

    /// The update of an elimination step: one block less the product of those beside and above it.
    pub(super) fn matrix_blocks(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let depth = self.third_axis();
        let array = self.array(self.main_type, Content::Values);
        let leading = self.parameter(self.index_type, Role::Leading(inner.number)) + depth.extent.clone();
        let corner = match self.rng.u32(..4) {
            0 => self.parameter(self.index_type, Role::Leading(depth.number)),
            _ => depth.extent.clone(),
        };
        let row = corner.clone() + outer.index();
        let column = corner + inner.index();
        let cell = |row: Expr, column: Expr| array.at(row * leading.clone() + column);
        let product = cell(row.clone(), depth.index()).get() * cell(depth.index(), column.clone()).get();
        let target = cell(row, column);
        let update = target.set(target.get() - self.damped(product, 128));
        let (middle, innermost) = if self.rng.bool() { (&depth, inner) } else { (inner, &depth) };
        self.repeat(middle, |builder| builder.repeat(innermost, |_| vec![update]))
    }

    pub(super) fn two_loop_sum(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let third = self.third_axis();
        let image = self.matrix(&third, outer, 4);
        let sum = if self.rng.chance(35) { self.output(ty) } else { self.variable(ty) };
        let mut block = vec![sum.set(self.constant(ty))];
        if self.rng.chance(25) {
            for axis in [inner, &third] {
                block.extend(self.repeat(axis, |builder| vec![sum.increase(builder.load(ty) * builder.load(ty))]));
            }
        } else {
            let template = self.matrix(&third, inner, 0).at(third.index(), inner.index()).get();
            let pixel = image.at(third.index(), outer.index() + inner.index()).get();
            let difference = pixel.clone() - template.clone();
            let term = self.rng.pick(&[pixel * template, difference.clone() * difference]);
            block.extend(self.repeat(&third, |builder| builder.repeat(inner, |_| vec![sum.increase(term)])));
        }
        block.extend(self.publish(sum.get(), ty));
        block
    }

    pub(super) fn band_solve(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let [solution, band] = [(); 2].map(|()| self.matrix(outer, inner, 2));
        let width = self.rng.i64(1..=2);
        let mut block = Block::new();
        for reversed in self.rng.pick(&[&[false, true][..], &[false, true], &[false], &[true]]) {
            let column = |distance: i64| inner.index().shifted(if *reversed { distance } else { width - distance });
            let cell = solution.at(outer.index(), column(0));
            let mut value = cell.get();
            for distance in 1..=width {
                let product =
                    band.at(outer.index(), column(distance)).get() * solution.at(outer.index(), column(distance)).get();
                value = value - self.damped(product, 256);
            }
            if self.main_type.is_float() && self.rng.chance(30) {
                value = value / band.at(outer.index(), column(0)).get();
            }
            block.extend(self.repeat(&Axis { reversed: *reversed, ..inner.clone() }, |_| vec![cell.set(value)]));
        }
        block
    }

    /// Relaxation in place, dynamic programming, or an image predictor.
    pub(super) fn wavefront(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let margin = self.rng.pick(&[1, 2, 4, 4]);
        let grid = self.matrix(outer, inner, margin);
        let cell = |down: i64, across: i64| grid.at(outer.index().shifted(1 + down), inner.index().shifted(1 + across));
        let mut offsets = vec![(0, -1), (-1, self.rng.pick(&[0, 0, 1, 1, 2, 3]))];
        let others = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 0), (1, -1), (1, 1), (0, 0)];
        offsets.extend(others.into_iter().filter(|_| self.rng.chance(30)));
        self.rng.shuffle(&mut offsets);
        self.repeat(inner, |builder| {
            let result = builder.variable(ty);
            let minimizes = builder.rng.chance(35);
            let mut neighbours = offsets.iter().map(|&(down, across)| cell(down, across).get());
            let mut body = Block::from_iter(neighbours.next().map(|first| result.set(first)));
            body.extend(
                neighbours
                    .map(|next| result.set(if minimizes { result.get().at_most(next) } else { result.get() + next })),
            );
            let mut value = if minimizes { result.get() } else { builder.damped(result.get(), 8) };
            if minimizes || builder.rng.bool() {
                value = value + builder.value(ty);
            }
            body.push(builder.maybe_conditional(10, &cell(0, 0), value));
            body
        })
    }

    pub(super) fn sparse_row(&mut self) -> Block {
        let ty = self.main_type;
        let row = self.innermost();
        let starts = self.array(self.index_type, Content::Offsets);
        let entries = Axis {
            first: starts.at(row.index()).get(),
            end: starts.at(row.index() + 1).get(),
            counter: self.variable(self.index_type),
            reversed: self.rng.chance(10),
            ..row.clone()
        };
        let index_type = self.rng.pick(&[self.index_type, Type::I32, Type::U16]);
        let column = self.array(index_type, Content::Indexes(row.number)).at(entries.index()).get();
        let entry = self.array(ty, Content::Values).at(entries.index()).get();
        let vector = self.array(ty, Content::Values);
        match self.rng.u32(..8) {
            0 => {
                let scatter = vector.at(column).increase(entry * self.load(ty));
                self.repeat(&entries, |_| vec![scatter])
            }
            // A triangular solve reads the vector that it writes.
            1 => {
                let mut block = self.sum_along(&entries, |_| entry * vector.at(column).get());
                let sum = self.scope.results.last().expect("the sum was passed on").clone();
                block.push(vector.at(row.index()).set(self.damped(sum, 1024)));
                block
            }
            _ => self.sum_along(&entries, |_| entry * vector.at(column).get()),
        }
    }

    /// Loops over one range, each reading what the one before it wrote. They may stand in an outer
    /// loop, which at times has one iteration without LLVM knowing.
    pub(super) fn sibling_loops(&mut self) -> Block {
        let axis = self.axis(0);
        if self.rng.chance(40) {
            return self.chained_loops(&axis);
        }
        self.program.signature.depth = 2;
        let mut outer = self.axis(1);
        if self.rng.bool() {
            outer.first = self.parameter(Type::I32, Role::Channel).cast(self.index_type);
            outer.end = outer.first.clone().at_least(0) + 1;
        }
        self.repeat(&outer, |builder| builder.chained_loops(&axis))
    }

    fn chained_loops(&mut self, axis: &Axis) -> Block {
        let ty = self.main_type;
        let mut source = self.array(ty, Content::Values);
        let mut block = Block::new();
        for _ in 0..self.rng.u32(2..=3) {
            let target = if self.rng.chance(40) { source } else { self.array(ty, Content::Values) };
            let read = source.at(axis.index().shifted(self.rng.pick(&[0, 0, 0, 0, 1, 9]))).get();
            let sibling = self.repeat(axis, |builder| {
                let mut body = builder.maybe_cycle(15);
                body.push(target.at(axis.index()).set(builder.combine(read, ty)));
                body
            });
            match self.rng.u32(..10) {
                ..3 if !self.scope.axes.is_empty() => block.push(Stmt::when(self.condition(), sibling)),
                3 => block.push(Stmt::when(self.parameter(Type::I32, Role::Small), sibling)),
                _ => block.extend(sibling),
            }
            source = target;
        }
        block
    }
}
