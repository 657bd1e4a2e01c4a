//! Nests of depth 2 and 3.

use super::loops::Axis;
use super::{Builder, Kind};
use crate::ast::{Binary, Block, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::signature::{Content, Role};

impl Builder {
    /// An outer loop around one to three sibling loops.
    pub(super) fn double_nest(&mut self) -> Block {
        let (outer, inner) = (self.nest_axis(0, 14), self.nest_axis(1, 8));
        self.repeat(&outer, |builder| {
            let mut body = Block::new();
            for _ in 0..builder.rng.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3]) {
                let inner = builder.maybe_ragged(&inner, &outer);
                body.extend(builder.maybe_guarded_loop(&outer, &inner));
            }
            body
        })
    }

    pub(super) fn triple_nest(&mut self) -> Block {
        match self.rng.u32(..10) {
            ..6 => self.matrix_product(),
            6..8 => self.convolution(),
            _ => {
                let (batch, outer, inner) = (self.nest_axis(2, 20), self.nest_axis(0, 10), self.nest_axis(1, 10));
                self.repeat(&batch, |builder| {
                    builder.repeat(&outer, |builder| {
                        let inner = builder.maybe_ragged(&inner, &outer);
                        builder.maybe_guarded_loop(&outer, &inner)
                    })
                })
            }
        }
    }

    /// An axis whose trip count is a small constant in this percentage of nests.
    pub(super) fn nest_axis(&mut self, number: usize, constant: u32) -> Axis {
        let mut axis = self.axis(number);
        if self.rng.chance(constant) {
            axis.end = Expr::Int(self.rng.pick(&[2, 3, 3, 4, 4, 5, 7, 8, 9, 17, 20, 33]));
            axis.extent = axis.end.clone();
        }
        axis
    }

    /// At times makes the inner loop's bounds depend on the outer index.
    fn maybe_ragged(&mut self, inner: &Axis, outer: &Axis) -> Axis {
        let mut inner = inner.clone();
        match self.rng.u32(..32) {
            0 | 1 => inner.end = outer.index().shifted(self.rng.i64(0..=1)),
            2 | 3 => inner.first = outer.index().shifted(self.rng.i64(0..=1)),
            4 => (inner.first, inner.end) = (outer.index(), outer.index() + inner.end),
            5 if !self.index_type.is_unsigned() => inner.end = inner.end - outer.index(),
            6 => inner.end = inner.end.at_most(outer.index().shifted(self.rng.i64(0..=3))),
            7 if !self.index_type.is_unsigned() => inner.first = outer.index().shifted(-3).at_least(0),
            _ => {}
        }
        inner
    }

    fn maybe_guarded_loop(&mut self, outer: &Axis, inner: &Axis) -> Block {
        if !self.draws(Kind::ConditionalLoop) {
            let block = self.inner_loop(outer, inner);
            return match self.rng.u32(..30) {
                0 => vec![Stmt::when(self.parameter(self.index_type, Role::Small), block)],
                _ => block,
            };
        }
        let condition = match self.rng.u32(..8) {
            0 => return self.under_replaced_condition(outer, inner),
            1..4 => self.load(self.main_type).binary(Binary::Ne, 0),
            _ => self.condition(),
        };
        let then = self.inner_loop(outer, inner);
        let otherwise = if self.rng.chance(15) { self.inner_loop(outer, inner) } else { Block::new() };
        vec![Stmt::If(condition, then, otherwise)]
    }

    fn inner_loop(&mut self, outer: &Axis, inner: &Axis) -> Block {
        if let Some(block) = self.special_inner_loops(outer, inner) {
            return block;
        }
        if self.lacks_statements() {
            // In the outer loop, the statements may feed the inner one.
            if self.rng.chance(25) {
                return [self.cycle(), self.inner_loop(outer, inner)].concat();
            }
            return self.repeat(inner, Self::carrying_body);
        }
        match self.rng.u32(..100) {
            // Where rows may overlap, what matters is the order of their updates.
            ..30 if self.wanted.contains(&Kind::CloseRows) => self.filter_in_place(outer, inner),
            ..20 if self.wanted.contains(&Kind::LoadedSubscript) => self.accumulate_row(outer, inner),
            ..30 => self.reduction(inner),
            30..38 => self.repeat(inner, Self::recurrence),
            38..42 => self.filter_in_place(outer, inner),
            42..55 => self.repeat(inner, Self::carrying_body),
            55..67 => self.stencil(outer, inner),
            67..81 => self.dependent_rows(outer, inner),
            81..93 => self.accumulate_row(outer, inner),
            93..96 => self.scratch_row(inner),
            _ => self.repeat(inner, |builder| {
                let ty = builder.main_type;
                let value = if builder.rng.chance(50) { Expr::Int(0) } else { builder.load(ty) };
                vec![builder.output(ty).set(value)]
            }),
        }
    }

    /// An ordered sum for each outer iteration, which then stores it or feeds it to a cycle of its own.
    fn reduction(&mut self, inner: &Axis) -> Block {
        let ty = self.main_type;
        let sum = if self.rng.chance(25) { self.output(ty) } else { self.variable(ty) };
        let mut block = match self.rng.u32(..10) {
            0 => Block::new(),
            1..4 => vec![sum.set(self.load(ty))],
            _ => vec![sum.set(self.constant(ty))],
        };
        block.extend(self.repeat(inner, |builder| {
            let term = if builder.rng.chance(60) { builder.load(ty) * builder.load(ty) } else { builder.value(ty) };
            vec![match builder.rng.u32(..10) {
                0 => Stmt::when(builder.condition(), vec![sum.increase(term)]),
                1 => builder.set_if(term.clone().binary(Binary::Gt, sum.get()), &sum, term),
                2 => sum.set(sum.get() - term),
                _ => sum.increase(term),
            }]
        }));
        match self.rng.u32(..10) {
            0 | 1 => block.extend(self.extreme_of(sum.get(), ty)),
            2 => block.push(self.output(ty).increase(sum.get())),
            3 | 4 => block.push(self.output(ty).set(self.combine(sum.get(), ty))),
            _ => block.push(self.output(ty).set(sum.get())),
        }
        self.scope.results.push(sum.get());
        if self.rng.chance(8) {
            block.extend(self.cycle());
        }
        block
    }

    fn filter_in_place(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let cell = self.matrix(outer, inner, 0).at(outer.index(), inner.index());
        self.repeat(inner, |builder| {
            let state = builder.fresh_state(builder.main_type);
            vec![state.set(builder.damped(state.get(), 2) + cell.get()), cell.set(state.get())]
        })
    }

    fn stencil(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let (source, target) = (self.matrix(outer, inner, 2), self.matrix(outer, inner, 2));
        let target = if self.rng.chance(15) { &source } else { &target };
        let mut total = source.at(outer.index(), inner.index() + 1).get();
        for _ in 0..self.rng.u32(1..=7) {
            let tap = source.at(outer.index().shifted(self.rng.i64(0..=2)), inner.index().shifted(self.rng.i64(0..=2)));
            total = total + if self.rng.chance(40) { tap.get() * self.constant(self.main_type) } else { tap.get() };
        }
        let store = target.at(outer.index() + 1, inner.index() + 1).set(self.damped(total, 8));
        self.repeat(inner, |_| vec![store])
    }

    /// Reads and writes one matrix at distances that decide whether rows may be jammed, and by how many.
    fn dependent_rows(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let (ty, matrix) = (self.main_type, self.matrix(outer, inner, 3));
        let cell = |builder: &mut Self| {
            let row = outer.index().shifted(builder.rng.pick(&[0, 0, 0, 1, 1, 1, 2, 3, 4]));
            let column = match builder.rng.u32(..12) {
                0 => inner.index() + builder.parameter(builder.index_type, Role::Distance),
                roll => inner.index().shifted(i64::from(roll).max(8) - 8),
            };
            matrix.at(row, column)
        };
        self.repeat(inner, |builder| {
            let statements = 0..builder.rng.pick(&[1, 1, 1, 2]);
            let statements = statements.map(|_| {
                let (target, read) = (cell(builder), cell(builder).get());
                let value = match builder.rng.u32(..4) {
                    0 => builder.condition().select(builder.load(ty), read),
                    1 => {
                        let both = read + cell(builder).get();
                        builder.damped(both, 2)
                    }
                    _ => read + builder.value(ty),
                };
                target.set(value)
            });
            statements.collect()
        })
    }

    /// `y[j] += x[i] * a[i][j]`: every outer iteration updates the same row.
    fn accumulate_row(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let (row, weight, scale) = (self.array(ty, Content::Values), self.variable(ty), self.load(ty));
        let mut block = vec![weight.set(scale.clone())];
        let scale = self.rng.pick(&[weight.get(), scale]);
        let cell = if self.draws(Kind::LoadedSubscript) {
            row.at(self.subscript_table(inner).at(outer.index()).get() + inner.index())
        } else {
            row.at(if self.rng.chance(15) { inner.index() + outer.index() } else { inner.index() })
        };
        block.extend(self.repeat(inner, |builder| {
            let next = cell.get() + scale * builder.load(ty);
            if builder.rng.chance(15) {
                vec![Stmt::when(builder.condition(), vec![cell.set(next)])]
            } else {
                vec![cell.set(next)]
            }
        }));
        if self.rng.chance(15) {
            block.push(row.at(outer.index()).increase(weight.get()));
        }
        block
    }

    /// One loop fills a row that every outer iteration overwrites, and the next one reads it.
    fn scratch_row(&mut self, inner: &Axis) -> Block {
        let ty = self.main_type;
        let scratch = self.array(ty, Content::Values);
        let read = scratch.at(inner.index().shifted(self.rng.pick(&[0, 0, 0, 1]))).get();
        let fill = self.repeat(inner, |builder| vec![scratch.at(inner.index()).set(builder.value(ty))]);
        let drain = self.repeat(inner, |builder| vec![builder.output(ty).set(builder.combine(read, ty))]);
        [fill, drain].concat()
    }

    /// `c[i][j] += a[i][k] * b[k][j]`, in any order of the loops.
    fn matrix_product(&mut self) -> Block {
        let ty = self.main_type;
        let (mut i, mut j, k) = (self.nest_axis(0, 8), self.nest_axis(1, 5), self.nest_axis(2, 8));
        let (a, b, c) = (self.matrix(&i, &k, 0), self.matrix(&k, &j, 0), self.matrix(&i, &j, 0));
        // Triangular solves and path searches read the matrix that they write.
        let b = if self.rng.chance(8) { &c } else { &b };
        let (mut left, mut right) = (a.at(i.index(), k.index()), b.at(k.index(), j.index()));
        let cell = c.at(i.index(), j.index());
        if self.rng.chance(30) {
            std::mem::swap(&mut i, &mut j);
            std::mem::swap(&mut left, &mut right);
        }
        let (j, k) = (self.maybe_ragged(&j, &i), self.maybe_ragged(&k, &i));
        let scaled = cell.get() * self.invariant(ty);
        let prepare = self.rng.pick(&[Block::new(), vec![cell.set(0)], vec![cell.set(scaled)]]);
        let min_plus = self.rng.chance(10);
        let alpha = self.rng.chance(30).then(|| self.invariant(ty));
        let update = |total: &Place, mut left: Expr| {
            if let Some(alpha) = &alpha {
                left = alpha.clone() * left;
            }
            if !min_plus {
                return vec![total.increase(left * right.get())];
            }
            let path = left + right.get();
            vec![total.set(path.clone().binary(Binary::Lt, total.get()).select(path, total.get()))]
        };
        let local = self.variable(ty);
        let (outer, middle, inner, prologue, body, epilogue) = match self.rng.u32(..10) {
            ..3 => (&i, &j, &k, vec![local.set(0)], update(&local, left.get()), vec![cell.increase(local.get())]),
            3..5 => (&i, &j, &k, prepare.clone(), update(&cell, left.get()), Block::new()),
            5..7 => (&i, &k, &j, vec![local.set(left.get())], update(&cell, local.get()), Block::new()),
            7..9 => (&i, &k, &j, Block::new(), update(&cell, left.get()), Block::new()),
            _ => (&k, &i, &j, Block::new(), update(&cell, left.get()), Block::new()),
        };
        let prepares_rows = middle.number == k.number && !prepare.is_empty();
        self.repeat(outer, |builder| {
            let first = if prepares_rows { builder.repeat(inner, |_| prepare) } else { Block::new() };
            let rest = builder.repeat(middle, |builder| [prologue, builder.repeat(inner, |_| body), epilogue].concat());
            [first, rest].concat()
        })
    }

    /// A filter along the rows or the columns of an image.
    fn convolution(&mut self) -> Block {
        let ty = self.main_type;
        let (row, column, tap) = (self.nest_axis(0, 5), self.nest_axis(1, 5), self.nest_axis(2, 40));
        let (image, weights, sum) = (self.matrix(&row, &column, 4), self.array(ty, Content::Values), self.variable(ty));
        let pixel = match self.rng.u32(..5) {
            0 => image.at(row.index(), column.index() * 2 + tap.index()),
            1 | 2 => image.at(row.index(), column.index() + tap.index()),
            _ => image.at(row.index() + tap.index(), column.index()),
        };
        self.repeat(&row, |builder| {
            builder.repeat(&column, |builder| {
                let taps = builder.repeat(&tap, |_| vec![sum.increase(pixel.get() * weights.at(tap.index()).get())]);
                let result = if builder.rng.chance(40) { builder.combine(sum.get(), ty) } else { sum.get() };
                [vec![sum.set(0)], taps, vec![builder.output(ty).set(result)]].concat()
            })
        })
    }

    /// Divides by a power of two, so that values fed back through memory stay finite.
    pub(super) fn damped(&self, total: Expr, divisor: u32) -> Expr {
        if self.main_type.is_float() {
            total * Expr::Float(self.main_type, 1.0 / f64::from(divisor))
        } else {
            total >> i64::from(divisor.ilog2())
        }
    }
}
