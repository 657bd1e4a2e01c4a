//! Inner loops whose count differs by lane: `while (x * x <= 4) x = x * x + c[i];`

use super::Builder;
use crate::ast::{Binary, Block, Expr, Place, Stmt, Unary};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

/// `start; while (goes_on) body;`
struct Iteration {
    start: Block,
    goes_on: Expr,
    body: Block,
    result: Place,
}

impl Builder {
    pub(super) fn lane_counts(&mut self) -> Block {
        let steps = self.variable(Type::I32);
        let Iteration { start: mut block, goes_on, mut body, result } = match self.rng.u32(..5) {
            0 => self.escape_time(),
            1 => self.newton_steps(),
            2 => self.halving(),
            _ => self.binary_search(),
        };
        block.push(steps.set(0));
        body.push(steps.increase(1));
        let below_limit = steps.get().binary(Binary::Lt, self.parameter(Type::I32, Role::Lag));
        if self.rng.bool() {
            block.push(Stmt::repeat_while(below_limit.binary(Binary::And, goes_on), body));
        } else {
            body.insert(0, Stmt::when(!goes_on, vec![Stmt::Break]));
            block.push(Stmt::repeat_while(below_limit, body));
        }
        for place in self.rng.pick(&[vec![&steps], vec![&result], vec![&steps, &result]]) {
            block.extend(self.publish(place.get(), self.program.type_at(place)));
        }
        block
    }

    fn escape_time(&mut self) -> Iteration {
        let ty = self.float_type();
        let [point, constant] = [(); 2].map(|()| self.variable(ty));
        let start = vec![constant.set(self.value(ty) * Expr::Float(ty, 0.02)), point.set(0)];
        let square = point.get() * point.get();
        let goes_on = square.clone().binary(Binary::Le, 4);
        Iteration { start, goes_on, body: vec![point.set(square + constant.get())], result: point }
    }

    fn newton_steps(&mut self) -> Iteration {
        let ty = self.float_type();
        let [root, square] = [(); 2].map(|()| self.variable(ty));
        let start = vec![square.set(self.value(ty).unary(Unary::Abs)), root.set(1)];
        let error = (root.get() * root.get() - square.get()).unary(Unary::Abs);
        let step = root.set((root.get() + square.get() / root.get()) * Expr::Float(ty, 0.5));
        Iteration { start, goes_on: error.binary(Binary::Gt, Expr::Float(ty, 0.01)), body: vec![step], result: root }
    }

    /// Shifts a number down to nothing, and at times stores in each step.
    fn halving(&mut self) -> Iteration {
        let ty = self.integer_type();
        let rest = self.variable(ty);
        let mut body = vec![rest.set(rest.get() >> self.rng.i64(1..=2))];
        if self.rng.bool() {
            body.push(self.output(ty).increase(rest.get() & 3));
        }
        Iteration {
            start: vec![rest.set(self.value(ty))],
            goes_on: rest.get().binary(Binary::Gt, 0),
            body,
            result: rest,
        }
    }

    fn binary_search(&mut self) -> Iteration {
        let ty = self.main_type;
        let [low, high, middle] = [(); 3].map(|()| self.variable(self.index_type));
        let key = self.variable(ty);
        let length = self.parameter(self.index_type, Role::Leading(self.innermost().number));
        let start = vec![key.set(self.value(ty)), low.set(0), high.set(length)];
        let entry = self.array(ty, Content::Values).at(middle.get()).get();
        let mut body = vec![middle.set(low.get() + (high.get() - low.get()) / 2)];
        if self.rng.chance(25) {
            body.push(Stmt::when(
                entry.clone().binary(Binary::Eq, key.get()),
                vec![low.set(middle.get()), Stmt::Break],
            ));
        }
        let is_before = entry.binary(self.ordering(), key.get());
        body.push(Stmt::If(is_before, vec![low.set(middle.get() + 1)], vec![high.set(middle.get())]));
        Iteration { start, goes_on: low.get().binary(Binary::Lt, high.get()), body, result: low }
    }
}
