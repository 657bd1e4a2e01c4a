//! Loop headers, exits, and the single loop made of several cycles.

use super::{Builder, Kind, Scope};
use crate::ast::{Base, Binary, Block, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

/// A loop, as the statements in it see it.
#[derive(Clone)]
pub struct Axis {
    /// Which of the input's extents it spans.
    pub number: usize,
    pub counter: Place,
    pub first: Expr,
    /// One past the highest value of the counter.
    pub end: Expr,
    /// The length of a row along this axis, even where a triangular loop covers less.
    pub extent: Expr,
    pub reversed: bool,
}

impl Axis {
    pub fn index(&self) -> Expr {
        self.counter.get()
    }
}

impl Builder {
    pub(super) fn single_loop(&mut self) -> Block {
        let mut axis = self.axis(0);
        if self.rng.chance(3) {
            let narrow = self.rng.pick(&[Type::U8, Type::I16, Type::U16]);
            axis.counter = self.variable(narrow);
            axis.end = axis.end.cast(narrow);
        } else if self.rng.chance(4) {
            axis.end = Expr::Int(self.rng.pick(&[64, 65, 100, 127, 256]));
        } else if self.rng.chance(5) {
            axis.first = self.parameter(self.index_type, Role::Small);
        }
        if self.rng.chance(8) { self.pointer_loop(&axis) } else { self.repeat(&axis, Self::carrying_body) }
    }

    pub(super) fn axis(&mut self, number: usize) -> Axis {
        let extent = self.parameter(self.index_type, Role::Extent(number));
        let extent =
            if self.draws(Kind::ConstantCount) { self.rng.pick(&[4, 8, 8, 16, 16, 64]).into() } else { extent };
        Axis {
            number,
            counter: self.variable(self.index_type),
            first: Expr::Int(self.rng.pick(&[0, 0, 0, 0, 1])),
            end: self.loaded_bound(number).unwrap_or(extent.clone()),
            extent,
            reversed: self.rng.chance(14),
        }
    }

    /// A loop along the axis, with what its body needs before and after it.
    pub(super) fn repeat(&mut self, axis: &Axis, body: impl FnOnce(&mut Self) -> Block) -> Block {
        let (counter, first, end) = (&axis.counter, axis.first.clone(), axis.end.clone());
        let stride = self.counter_step();
        let mut top = Block::new();
        let (start, condition, step) = if !axis.reversed {
            let condition = match self.rng.u32(..10) {
                0 if first == Expr::Int(0) && stride == Expr::Int(1) => counter.get().binary(Binary::Ne, end),
                1 if !self.index_type.is_unsigned() => counter.get().binary(Binary::Le, end - 1),
                2 => (counter.get() + 1).binary(Binary::Lt, end),
                _ => counter.get().binary(Binary::Lt, end),
            };
            (counter.set(first), condition, vec![counter.increase(stride)])
        } else if self.program.type_at(counter).is_unsigned() {
            top.push(counter.set(counter.get() - 1));
            (counter.set(end), counter.get().binary(Binary::Gt, first), Block::new())
        } else {
            (counter.set(end - 1), counter.get().binary(Binary::Ge, first), vec![counter.set(counter.get() - stride)])
        };
        self.enclose(axis, vec![start], condition, step, |builder| [top, body(builder)].concat())
    }

    fn counter_step(&mut self) -> Expr {
        if self.draws(Kind::RunTimeStep) {
            return self.parameter(self.index_type, Role::Step);
        }
        Expr::Int(if self.rng.chance(4) { self.rng.i64(2..=3) } else { 1 })
    }

    /// `for (p = a; p != a + n; p++)`, with a counter beside it for the other arrays.
    fn pointer_loop(&mut self, axis: &Axis) -> Block {
        let axis = Axis { reversed: false, first: Expr::Int(0), ..axis.clone() };
        let array = self.array(self.main_type, Content::Values);
        let pointer = self.pointer(array);
        let start = vec![axis.counter.set(0), Stmt::Point(pointer, Expr::Int(0))];
        let step = vec![axis.counter.increase(1), Stmt::Advance(pointer, Expr::Int(1))];
        self.enclose(&axis, start, Expr::NotAt(pointer, Box::new(axis.end.clone())), step, |builder| {
            builder.scope.inputs.push(Place::Element(Base::Pointer(pointer).at(0)));
            builder.carrying_body()
        })
    }

    fn enclose(
        &mut self,
        axis: &Axis,
        start: Block,
        condition: Expr,
        step: Block,
        body: impl FnOnce(&mut Self) -> Block,
    ) -> Block {
        let axes = [self.scope.axes.clone(), vec![axis.clone()]].concat();
        let inner = Scope { axes, results: self.scope.results.clone(), step, ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        let body = body(self);
        let Scope { before, step, after, .. } = std::mem::replace(&mut self.scope, outer);
        [before, vec![Stmt::For { start, condition, step, body }], after].concat()
    }

    /// Cycles that may build on one another, and at times a way to skip an iteration or to leave.
    pub(super) fn carrying_body(&mut self) -> Block {
        let is_plain = self.scope.axes.len() == 1 && self.wanted.is_empty();
        let counts: &[usize] = if is_plain { &[1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4] } else { &[1, 1, 2] };
        let mut body = Block::new();
        for _ in 0..self.rng.pick(counts) {
            let cycle = self.cycle();
            if self.rng.chance(7) {
                body.push(Stmt::when(self.condition(), cycle));
            } else {
                body.extend(cycle);
            }
        }
        if self.rng.chance(6) {
            let skip = Stmt::when(self.condition(), vec![Stmt::Continue]);
            body.insert(self.rng.usize(..body.len()), skip);
        }
        for _ in 0..self.rng.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2]) {
            let exit = self.exit();
            body.insert(self.rng.usize(..=body.len()), exit);
        }
        body
    }

    fn exit(&mut self) -> Stmt {
        let condition = match self.rng.u32(..5) {
            0 => {
                // Like a bounds check, this one only shortens the trip count.
                let axis = self.innermost();
                let length = self.parameter(self.index_type, Role::Leading(axis.number));
                axis.index().binary(Binary::Ge, length)
            }
            1 if !self.scope.results.is_empty() => {
                self.rng.pick(&self.scope.results).binary(Binary::Gt, self.rng.pick(&[20, 99, 1000]))
            }
            2 => self.input(self.main_type, Content::Values).get().binary(Binary::Eq, self.rng.i64(0..100)),
            _ => self.condition(),
        };
        Stmt::when(condition, self.leave())
    }

    /// Leaves the loop or the kernel, and perhaps says where.
    pub(super) fn leave(&mut self) -> Block {
        let position = self.array(self.index_type, Content::Values).at(0).set(self.innermost().index());
        self.rng.pick(&[vec![Stmt::Break], vec![position.clone(), Stmt::Break], vec![position, Stmt::Return]])
    }

    pub(super) fn innermost(&self) -> Axis {
        self.scope.axes.last().expect("statements are built inside a loop").clone()
    }
}
