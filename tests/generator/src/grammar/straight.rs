//! Statements that keep a single loop scalar although they are no ordinary cycle.

use super::Builder;
use crate::ast::{Binary, Block, Expr, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

impl Builder {
    pub(super) fn nan_skipping_extreme(&mut self) -> Block {
        let ty = self.float_type();
        let sample = self.variable(ty);
        let content = self.rng.pick(&[Content::Holes, Content::Values]);
        let mut loaded = self.input(ty, content).get();
        if self.rng.chance(30) {
            loaded = self.combine(loaded, ty);
        }
        let initial = self.rng.pick(&[f64::NAN, f64::NAN, f64::NEG_INFINITY, 0.0]);
        let best = self.state(ty, Expr::Float(ty, initial));
        let is_number = sample.get().binary(Binary::Eq, sample.get());
        let is_empty = best.get().binary(Binary::Ne, best.get());
        let beats = sample.get().binary(self.ordering(), best.get());
        let mut wins = match self.rng.u32(..3) {
            0 => beats.binary(Binary::Or, is_empty),
            1 => is_number.binary(Binary::And, beats.binary(Binary::Or, is_empty)),
            _ => beats.binary(Binary::Or, is_empty.binary(Binary::And, is_number)),
        };
        let mut update = vec![best.set(sample.get())];
        if self.rng.bool() {
            let position = self.state(self.index_type, Expr::Int(0));
            if self.rng.bool() {
                wins = wins.binary(Binary::Or, position.get().binary(Binary::Eq, 0));
            }
            update.push(position.set(self.innermost().index() + 1));
            self.keep_final(position.get());
        }
        self.keep_final(best.get());
        vec![sample.set(loaded), Stmt::when(wins, update)]
    }

    /// A running total, or arithmetic on each element, that leaves, saturates or notes it on overflow.
    pub(super) fn overflow_test(&mut self) -> Block {
        let ty = self.integer_type();
        let result = self.variable(ty);
        let overflows = self.variable(Type::Bool);
        let is_total = self.rng.chance(65);
        let target = if is_total { self.fresh_state(ty) } else { self.output(ty) };
        let left = if is_total { target.get() } else { self.load(ty) };
        let rare = if is_total { Binary::Add } else { Binary::Mul };
        let operator = self.rng.pick(&[Binary::Add, Binary::Add, Binary::Sub, rare]);
        let operands = [left, self.value(ty)];
        let operation = Stmt::Checked { operator, operands, result: result.clone(), overflows: overflows.clone() };
        let response = match self.rng.u32(..5) {
            0 => Stmt::when(overflows.get(), vec![result.set(ty.limits().1)]),
            1 => {
                let ever = self.state(Type::Bool, Expr::Int(0));
                self.keep_final(ever.get());
                ever.set(ever.get() | overflows.get())
            }
            _ => Stmt::when(overflows.get(), self.leave()),
        };
        let block = vec![operation, response, target.set(result.get())];
        if is_total { self.observed(&target, block) } else { block }
    }

    pub(super) fn hash(&mut self) -> Block {
        let ty = self.rng.pick(&[Type::U32, Type::U32, Type::U64, Type::U64, Type::U16, Type::U8]);
        let hash = self.fresh_state(ty);
        let wide = hash.get().cast(ty.max(Type::U32));
        let scaled = match self.rng.u32(..6) {
            0 => (wide.clone() << 5) + wide,
            1 => wide * self.parameter(ty, Role::Threshold),
            _ => wide * self.rng.pick(&[31, 33, 2, 256, 65599, 1103515245, -1]),
        };
        let term = match self.rng.u32(..4) {
            0 => Expr::Int(12345),
            1 => self.load(Type::U8),
            _ => self.value(ty),
        };
        let next = scaled
            .cast(ty.max(Type::U32))
            .binary(self.rng.pick(&[Binary::Add, Binary::Add, Binary::Sub, Binary::BitXor]), term);
        let update = self.maybe_conditional(15, &hash, next);
        let update = self.maybe_reset(15, &hash, update);
        if self.rng.bool() {
            return self.observed(&hash, update);
        }
        self.keep_final(hash.get());
        update
    }

    pub(super) fn packed_flags(&mut self) -> Block {
        let (ty, shift) =
            self.rng.pick(&[(Type::U8, 3), (Type::U8, 3), (Type::U16, 4), (Type::U32, 5), (Type::U64, 6)]);
        let last = (1 << shift) - 1;
        let bitmap = self.array(ty, Content::Bitmap);
        let mut index = self.flat_index(&self.scope.axes.clone());
        if self.rng.chance(20) {
            index = index + self.parameter(self.index_type, Role::Small);
        }
        let word = bitmap.at(index.clone() >> shift);
        let position = index.clone() & last;
        let bit = |value: Expr, position: Expr| value.cast(ty) << position;
        let gathered = self.state(ty, Expr::Int(0));
        match self.rng.u32(..8) {
            5 => self.counted_bits(ty),
            6 => self.bits_by_moving_mask(ty),
            7 => {
                self.keep_final(gathered.get());
                let gather = gathered.set((gathered.get() << 1) | self.condition().cast(ty));
                let flush = vec![word.set(gathered.get()), gathered.set(0)];
                vec![gather, Stmt::when(position.binary(Binary::Eq, last), flush)]
            }
            0 => vec![word.set(word.get() | bit(self.condition(), position))],
            1 | 2 => {
                let mask = bit(1.into(), position);
                let clear = vec![word.set(word.get() & (mask.clone() ^ -1))];
                let otherwise = self.rng.pick(&[Block::new(), clear]);
                vec![Stmt::If(self.condition(), vec![word.set(word.get() | mask)], otherwise)]
            }
            3 => {
                let gather = gathered.set(gathered.get() | bit(self.condition(), position.clone()));
                self.keep_final(gathered.get());
                vec![
                    gather,
                    Stmt::when(position.binary(Binary::Eq, last), vec![word.set(gathered.get()), gathered.set(0)]),
                ]
            }
            _ => {
                let counter = self.variable(Type::I32);
                let flag = self.array(self.main_type, Content::Values).at(index.clone() * (last + 1) + counter.get());
                let holds = flag.get().binary(self.ordering(), self.parameter(self.main_type, Role::Threshold));
                let position = self.rng.pick(&[counter.get(), counter.get(), Expr::Int(last) - counter.get()]);
                let gather = gathered.set(gathered.get() | bit(holds, position));
                vec![
                    gathered.set(0),
                    Stmt::count(&counter, 0, last + 1, vec![gather]),
                    bitmap.at(index).set(gathered.get()),
                ]
            }
        }
    }

    /// Assignments among a few arrays at small offsets, so that dependences run both ways in the text.
    pub(super) fn out_of_order(&mut self) -> Block {
        let ty = self.main_type;
        let axis = self.innermost();
        let index = self.flat_index(&self.scope.axes.clone());
        let arrays: Vec<_> = (0..self.rng.u32(2..=3)).map(|_| self.array(ty, Content::Values)).collect();
        let mut block = Block::new();
        for turn in 0..self.rng.usize(2..=4) {
            let read = match self.rng.u32(..12) {
                0 => axis.extent.clone() - 1 - axis.index(),
                _ => index.clone().shifted(self.rng.pick(&[0, 1, 1, 2, 2])),
            };
            let value = self.rng.pick(&arrays).at(read).get();
            let value = self.combine(value, ty);
            let target = arrays[turn % arrays.len()].at(index.clone().shifted(self.rng.pick(&[1, 1, 1, 0, 2])));
            block.push(self.maybe_conditional(15, &target, value));
        }
        block
    }

    pub(super) fn peeled_first(&mut self) -> Block {
        let ty = self.main_type;
        let axis = self.innermost();
        let array = self.array(ty, Content::Values);
        let cell = array.at(axis.index());
        match self.rng.u32(..4) {
            0 => {
                let is_first = axis.index().binary(Binary::Eq, axis.first.clone());
                vec![Stmt::If(is_first, vec![cell.set(self.value(ty))], vec![cell.increase(self.value(ty))])]
            }
            // The first iteration writes the cell that all read.
            1 => vec![cell.set(self.combine(array.at(axis.first).get(), ty))],
            // Subscripts that start at the far end and then trail the counter.
            _ => {
                let mut total = cell.get();
                let mut updates = Block::new();
                let mut ahead = axis.index();
                for distance in 1..=self.rng.i64(1..=2) {
                    let trailing = self.state(self.index_type, axis.extent.clone() + 1 - distance);
                    total = total + array.at(trailing.get()).get();
                    updates.insert(0, trailing.set(ahead));
                    ahead = trailing.get();
                }
                [vec![self.output(ty).set(total)], updates].concat()
            }
        }
    }

    pub(super) fn short_distance(&mut self) -> Block {
        let ty = self.rng.pick(&[self.main_type, self.main_type, Type::U8]);
        let index = self.flat_index(&self.scope.axes.clone());
        let array = self.array(ty, Content::Values);
        let role = self.rng.pick(&[Role::Lag, Role::Lag, Role::Step, Role::Distance]);
        let low = array.at(index.clone());
        let high = array.at(index + self.parameter(self.index_type, role));
        let (cell, earlier) = if self.innermost().reversed { (low, high) } else { (high, low) };
        let next = if self.rng.chance(40) { cell.get() + earlier.get() } else { self.next_of(earlier.get(), ty) };
        vec![cell.set(next)]
    }

    /// A wider copy trails a counter that wraps around at about the end of the loop.
    pub(super) fn wrapping_counter(&mut self) -> Block {
        let (narrow, signed) = self.rng.pick(&[(Type::U8, Type::I8), (Type::U16, Type::I16), (Type::U32, Type::I32)]);
        let seen_as = self.rng.pick(&[narrow, signed]);
        let start = self.parameter(narrow, Role::NearLimit(self.innermost().number));
        let counter = self.state(narrow, start.clone());
        let copy = self.state(Type::I64, start.cast(seen_as));
        self.keep_final(copy.get());
        let mut block = self.publish(copy.get(), Type::I64);
        if narrow != Type::U32 && self.rng.chance(40) {
            let element = self.array(self.main_type, Content::Values).at(copy.get());
            block.extend(self.publish(element.get(), self.main_type));
        }
        block.extend(self.maybe_cycle(80));
        block.extend([counter.increase(1), copy.set(counter.get().cast(seen_as))]);
        block
    }

    /// Whether such a product is fused with its sum depends on what LLVM does to the loop later.
    pub(super) fn distant_product(&mut self) -> Block {
        let ty = self.float_type();
        let product = self.load(ty) * self.value(ty);
        let mut block = self.maybe_cycle(80);
        if self.rng.bool() {
            let carried = self.fresh_state(ty);
            block.push(self.output(ty).set(carried.get() + self.value(ty)));
            block.push(carried.set(product));
        } else {
            let choice = self.condition().select(self.load(ty) / self.load(ty), self.value(ty));
            block.push(self.output(ty).set(product + choice));
        }
        block
    }
}
