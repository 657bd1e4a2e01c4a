//! The kinds of carried scalar, each in several spellings.

use super::Builder;
use crate::ast::{Binary, Block, Expr, Place, Stmt, Unary};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

impl Builder {
    /// Statements that update a carried value and use it.
    pub(super) fn cycle(&mut self) -> Block {
        if let Some(block) = self.special_statements() {
            return block;
        }
        match self.rng.u32(..100) {
            ..11 => self.hold(),
            11..16 => self.several_definitions(),
            16..19 => self.switched(),
            19..22 => self.covered_use(),
            22..34 => self.compress(),
            34..40 => self.expand(),
            40..49 => self.prefix_sum(),
            49..52 => self.clamped_sum(),
            52..57 => self.limit_counter(),
            57..68 => self.extreme(),
            68..71 => self.both_extremes(),
            71..74 => self.bitwise_scan(),
            74..83 => self.one_bit(),
            83..88 => self.previous_element(),
            88..91 => self.read_back(),
            91..95 => self.self_reading(),
            95..98 => self.float_sum(),
            _ => self.recurrence(),
        }
    }

    pub(super) fn maybe_cycle(&mut self, percent: u32) -> Block {
        if self.rng.chance(percent) { self.cycle() } else { Block::new() }
    }

    /// Stores the value, and lets later statements build on it.
    pub(super) fn publish(&mut self, value: Expr, ty: Type) -> Block {
        let local = self.variable(ty);
        let block = vec![local.set(value), self.store(&local)];
        self.scope.results.push(local.get());
        block
    }

    /// A carried scalar: a local, or a cell in memory that outputs may alias.
    pub(super) fn state(&mut self, ty: Type, initial: Expr) -> Place {
        let in_memory = ty != Type::Bool && self.rng.chance(10);
        let state = if in_memory { self.final_output(ty) } else { self.variable(ty) };
        // Without this, an inner loop's scalar is carried through the outer loop too.
        if self.rng.chance(95) {
            self.scope.before.push(state.set(initial));
        }
        state
    }

    pub(super) fn fresh_state(&mut self, ty: Type) -> Place {
        let initial = self.invariant(ty);
        self.state(ty, initial)
    }

    pub(super) fn keep_final(&mut self, value: Expr) {
        let output = self.final_output(self.program.type_of(&value));
        self.scope.after.push(output.set(value));
    }

    /// Uses the state before its update, after it, after the loop, or in several of those places.
    pub(super) fn observed(&mut self, state: &Place, mut update: Block) -> Block {
        let roll = self.rng.u32(..100);
        let (before, after) = ((50..72).contains(&roll), roll < 56);
        if before {
            update.insert(0, self.store(state));
        }
        if after {
            update.push(self.store(state));
        }
        if !before && !after || self.rng.chance(45) {
            self.keep_final(state.get());
        }
        self.scope.results.push(state.get());
        update
    }

    fn store(&mut self, state: &Place) -> Stmt {
        let ty = self.program.type_at(state);
        let value = if ty != Type::Bool && self.rng.chance(25) { self.combine(state.get(), ty) } else { state.get() };
        let store = self.output(ty).set(value);
        if self.rng.chance(18) { Stmt::when(self.condition(), vec![store]) } else { store }
    }

    /// Assigns under a condition, with a branch or a select.
    pub(super) fn set_if(&mut self, condition: Expr, state: &Place, value: Expr) -> Stmt {
        match self.rng.u32(..10) {
            ..7 => Stmt::when(condition, vec![state.set(value)]),
            7..9 => state.set(condition.select(value, state.get())),
            _ => state.set((!condition).select(state.get(), value)),
        }
    }

    pub(super) fn maybe_conditional(&mut self, percent: u32, state: &Place, value: Expr) -> Stmt {
        if !self.rng.chance(percent) {
            return state.set(value);
        }
        let condition = self.condition();
        self.set_if(condition, state, value)
    }

    pub(super) fn maybe_reset(&mut self, percent: u32, state: &Place, update: Stmt) -> Block {
        if !self.rng.chance(percent) {
            return vec![update];
        }
        let ty = self.program.type_at(state);
        let (head, start) = (self.condition(), if self.rng.chance(60) { self.constant(ty) } else { self.value(ty) });
        match self.rng.u32(..3) {
            0 => vec![Stmt::If(head, vec![state.set(start)], vec![update])],
            1 => vec![update, self.set_if(head, state, start)],
            _ => vec![self.set_if(head, state, start), update],
        }
    }

    fn hold(&mut self) -> Block {
        let ty = self.any_type();
        let state = self.fresh_state(ty);
        let (condition, value) = (self.condition(), self.value(ty));
        if self.rng.chance(15) {
            let cell = self.input(ty, Content::Values);
            self.scope.results.push(state.get());
            return vec![Stmt::If(condition, vec![state.set(cell.get())], vec![cell.set(state.get())])];
        }
        let update = self.set_if(condition, &state, value);
        self.observed(&state, vec![update])
    }

    fn several_definitions(&mut self) -> Block {
        let ty = self.any_type();
        let state = self.fresh_state(ty);
        let (outer, first) = (self.condition(), vec![state.set(self.value(ty))]);
        let (inner, second) = (self.condition(), vec![state.set(self.value(ty))]);
        let update = match self.rng.u32(..4) {
            0 => vec![Stmt::If(outer, first, vec![Stmt::when(inner, second)])],
            1 => vec![Stmt::when(outer, vec![Stmt::If(inner, first, second)])],
            2 => vec![Stmt::when(outer, first), self.store(&state), Stmt::when(inner, second)],
            _ => vec![Stmt::when(outer, first), Stmt::when(inner, second)],
        };
        self.observed(&state, update)
    }

    fn switched(&mut self) -> Block {
        let ty = self.any_type();
        let state = self.fresh_state(ty);
        let mut arms = vec![Block::new(), vec![state.set(self.value(ty))]];
        for _ in 0..self.rng.u32(1..=3) {
            arms.push(match self.rng.u32(..4) {
                0 => vec![self.store(&state)],
                1 if !ty.is_float() => vec![state.increase(1)],
                2 => vec![state.set(self.constant(ty))],
                _ => vec![state.set(self.value(ty))],
            });
        }
        self.rng.shuffle(&mut arms);
        let update = Stmt::Switch(self.flag(), arms);
        self.observed(&state, vec![update])
    }

    /// With `&&` the use is covered by the definition; with `||` it only looks so.
    fn covered_use(&mut self) -> Block {
        let ty = self.any_type();
        let state = self.fresh_state(ty);
        let defined = self.condition();
        let used = defined.clone().binary(self.rng.pick(&[Binary::And, Binary::And, Binary::Or]), self.condition());
        if self.rng.chance(50) {
            self.keep_final(state.get());
        }
        vec![Stmt::when(defined, vec![state.set(self.value(ty))]), Stmt::when(used, vec![self.store(&state)])]
    }

    fn prefix_sum(&mut self) -> Block {
        let ty = self.integer_type();
        let state = self.fresh_state(ty);
        let next = match self.rng.u32(..10) {
            ..2 => state.get() + 1,
            2 => state.get() + self.condition(),
            3 => state.get() - self.value(ty),
            4 => state.get() + self.condition().select(1, -1),
            _ => state.get() + self.value(ty),
        };
        let update = self.maybe_conditional(40, &state, next);
        let update = self.maybe_reset(50, &state, update);
        self.observed(&state, update)
    }

    fn clamped_sum(&mut self) -> Block {
        let ty = self.integer_type();
        let state = self.fresh_state(ty);
        let mut update = vec![state.increase(self.value(ty))];
        for side in self.rng.pick(&[&[Binary::Lt][..], &[Binary::Lt], &[Binary::Gt], &[Binary::Lt, Binary::Gt]]) {
            let bound = if self.rng.chance(20) { self.load(ty) } else { self.invariant(ty) };
            update.push(self.set_if(state.get().binary(*side, bound.clone()), &state, bound));
        }
        self.observed(&state, update)
    }

    /// A fill that gives up after a number of steps.
    fn limit_counter(&mut self) -> Block {
        let (ty, age_type) = (self.any_type(), self.rng.pick(&[Type::I32, Type::I32, Type::I64, Type::U8, Type::U32]));
        let (held, age) = (self.fresh_state(ty), self.state(age_type, Expr::Int(0)));
        let young = age.get().binary(Binary::Lt, self.parameter(age_type, Role::Small));
        let fill = self.output(ty).set(held.get());
        let gap = if self.rng.chance(50) {
            vec![Stmt::when(young, vec![fill, age.increase(1)])]
        } else {
            vec![age.increase(1), Stmt::when(young, vec![fill])]
        };
        let update = Stmt::If(self.condition(), vec![held.set(self.value(ty)), age.set(0)], gap);
        if self.rng.chance(40) { self.observed(&age, vec![update]) } else { vec![update] }
    }

    fn extreme_state(&mut self, ty: Type, ordering: Binary) -> Place {
        let rises = matches!(ordering, Binary::Gt | Binary::Ge);
        let initial = match self.rng.u32(..12) {
            ..4 => self.invariant(ty),
            4 if ty.is_float() => Expr::Float(ty, f64::NAN),
            _ if ty.is_float() => Expr::Float(ty, if rises { f64::NEG_INFINITY } else { f64::INFINITY }),
            _ => Expr::Int(if rises { ty.limits().0 } else { ty.limits().1 }),
        };
        self.state(ty, initial)
    }

    fn extreme(&mut self) -> Block {
        let ty = self.any_type();
        let candidate = self.value(ty);
        self.extreme_of(candidate, ty)
    }

    /// A minimum or maximum, perhaps with its position. The spellings differ on ties and NaN.
    pub(super) fn extreme_of(&mut self, candidate: Expr, ty: Type) -> Block {
        let candidate = self.convert(candidate, ty);
        let ordering = self.ordering();
        let best = self.extreme_state(ty, ordering);
        let mut wins = match self.rng.u32(..10) {
            0 => !best.get().binary(ordering, candidate.clone()),
            1 if ty.is_float() => {
                let is_nan = self.rng.pick(&[best.get(), candidate.clone()]);
                candidate
                    .clone()
                    .binary(ordering, best.get())
                    .binary(Binary::Or, is_nan.clone().binary(Binary::Ne, is_nan))
            }
            _ => candidate.clone().binary(ordering, best.get()),
        };
        if self.rng.chance(20) {
            wins = self.condition().binary(Binary::And, wins);
        }
        if self.rng.chance(55) {
            let update = self.set_if(wins, &best, candidate);
            let update = self.maybe_reset(20, &best, update);
            return self.observed(&best, update);
        }
        let position_type = if self.rng.chance(80) { self.index_type } else { self.integer_type() };
        let position = self.state(position_type, Expr::Int(-1));
        let update = vec![Stmt::when(wins, vec![best.set(candidate), position.set(self.innermost().index())])];
        if self.rng.chance(50) {
            self.keep_final(best.get());
        }
        if self.rng.chance(40) {
            return self.observed(&position, update);
        }
        self.keep_final(position.get());
        update
    }

    fn both_extremes(&mut self) -> Block {
        let ty = self.any_type();
        let sample = self.load(ty);
        let (low, high) = (self.fresh_state(ty), self.fresh_state(ty));
        let raise = Stmt::when(sample.clone().binary(Binary::Gt, high.get()), vec![high.set(sample.clone())]);
        let update = Stmt::If(sample.clone().binary(Binary::Lt, low.get()), vec![low.set(sample)], vec![raise]);
        self.keep_final(low.get());
        self.observed(&high, vec![update])
    }

    fn bitwise_scan(&mut self) -> Block {
        let ty = self.integer_type();
        let state = self.fresh_state(ty);
        let next = state.get().binary(self.rng.pick(&[Binary::BitAnd, Binary::BitOr, Binary::BitXor]), self.value(ty));
        let update = self.maybe_conditional(30, &state, next);
        let update = self.maybe_reset(50, &state, update);
        self.observed(&state, update)
    }

    fn one_bit(&mut self) -> Block {
        let ty = self.rng.pick(&[Type::Bool, Type::Bool, Type::I32, Type::I32, Type::U8]);
        // A flag that arrives as a parameter may be true without being 1.
        let initial =
            if self.rng.chance(25) { self.parameter(ty, Role::Small) } else { Expr::Int(self.rng.i64(0..=1)) };
        let bit = self.state(ty, initial);
        let mut update = Block::new();
        for _ in 0..self.rng.u32(1..=3) {
            let event = self.condition();
            let next = self.rng.pick(&[Expr::Int(0), Expr::Int(1), !bit.get(), bit.get() ^ 1]);
            update = match self.rng.u32(..8) {
                0 => vec![Stmt::If(bit.get(), vec![bit.set(0)], vec![bit.set(event)])],
                1 => [update, vec![bit.set(bit.get() ^ event)]].concat(),
                2 => [update, vec![Stmt::when(event, vec![bit.set(next)])]].concat(),
                _ => vec![Stmt::If(event, vec![bit.set(next)], update)],
            };
        }
        self.scope.conditions.push(bit.get().binary(Binary::Ne, 0));
        self.observed(&bit, update)
    }

    fn previous_element(&mut self) -> Block {
        let ty = self.any_type();
        let (previous, older) = (self.fresh_state(ty), self.fresh_state(ty));
        let (current, changed) = (self.value(ty), self.variable(Type::Bool));
        let mut block = vec![changed.set(current.clone().binary(Binary::Ne, previous.get()))];
        let reference = self.rng.pick(&[&previous, &previous, &older]);
        block.push(self.output(ty).set(current.clone() - reference.get()));
        block.extend([older.set(previous.get()), previous.set(current)]);
        self.scope.conditions.push(changed.get());
        if self.rng.chance(40) {
            self.keep_final(previous.get());
        }
        block
    }

    /// The state is an element that an earlier iteration wrote, as in `y[i] = c ? x[i] : y[i - 1]`.
    fn read_back(&mut self) -> Block {
        let (ty, axis) = (self.any_type(), self.innermost());
        let array = self.array(ty, Content::Values);
        let distance = self.rng.pick(&[1, 1, 1, 1, 1, 1, 2, 5, 16]);
        let (low, high) = (array.at(axis.index()), array.at(axis.index() + distance));
        let (cell, earlier) = if axis.reversed { (low, high.get()) } else { (high, low.get()) };
        vec![cell.set(self.next_of(earlier, ty))]
    }

    /// The next value of a sum, an extreme or a hold whose state is in memory.
    pub(super) fn next_of(&mut self, earlier: Expr, ty: Type) -> Expr {
        let value = self.value(ty);
        match self.rng.u32(..4) {
            0 => earlier + value,
            1 => value.clone().binary(self.ordering(), earlier.clone()).select(value, earlier),
            _ => self.condition().select(value, earlier),
        }
    }

    /// A dependence distance, constant or not.
    pub(super) fn lag(&mut self) -> Expr {
        if self.rng.chance(30) {
            self.rng.pick(&[1, 2, 5, 16]).into()
        } else {
            self.parameter(self.index_type, Role::Lag)
        }
    }

    fn self_reading(&mut self) -> Block {
        let ty = self.any_type();
        let (held, sample, band) = (self.fresh_state(ty), self.load(ty), self.parameter(ty, Role::Small));
        let moved = match self.rng.u32(..3) {
            0 => sample.clone().binary(Binary::Gt, held.get() + band),
            1 if ty.is_float() => (sample.clone() - held.get()).unary(Unary::Abs).binary(Binary::Gt, band),
            1 => ((sample.clone() ^ held.get()) & 96).binary(Binary::Ne, 0),
            _ => self.condition().binary(Binary::And, sample.clone().binary(Binary::Ne, held.get())),
        };
        let next = if self.rng.chance(25) { sample + 1 } else { sample };
        let update = self.set_if(moved, &held, next);
        self.observed(&held, vec![update])
    }

    fn float_sum(&mut self) -> Block {
        let ty = self.float_type();
        let sum = self.fresh_state(ty);
        let next = sum.get() + self.value(ty);
        let update = self.maybe_conditional(50, &sum, next);
        let update = self.maybe_reset(25, &sum, update);
        self.observed(&sum, update)
    }

    /// A first- or second-order filter, which no scan solves exactly.
    pub(super) fn recurrence(&mut self) -> Block {
        let ty = self.main_type;
        let (state, older, next) = (self.fresh_state(ty), self.fresh_state(ty), self.variable(ty));
        let damp = |state: &Place, by| if ty.is_float() { state.get() * Expr::Float(ty, by) } else { state.get() >> 2 };
        let mut value = damp(&state, 0.7) + self.value(ty);
        if self.rng.chance(40) {
            value = value - damp(&older, 0.2);
        }
        self.observed(&state, vec![next.set(value), older.set(state.get()), state.set(next.get())])
    }
}
