//! Loops whose iterations take different paths to memory: by range, by branch, or by skipping elements.

use super::Builder;
use crate::ast::{Binary, Block, Expr, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

impl Builder {
    /// An index that is linear between the places where it jumps.
    pub(super) fn range_split(&mut self) -> Block {
        let ty = self.main_type;
        let axis = self.innermost();
        let array = self.array(ty, Content::Values);
        let shift = self.parameter(self.index_type, Role::Lag);
        let shifted = axis.index() + shift.clone();
        let has_passed = shifted.clone().binary(self.ordering(), axis.extent.clone());
        let index = match self.rng.u32(..5) {
            0 => shifted % (axis.extent + 1),
            1 => (shifted + 200) & self.rng.pick(&[255, 511]),
            2 => shifted & axis.extent,
            3 => has_passed.select(axis.index(), shifted),
            _ => {
                let other = self.array(ty, Content::Values).at(shifted).get();
                let chosen = has_passed.select(array.at(axis.index()).get(), other);
                return vec![self.output(ty).set(chosen)];
            }
        };
        let cell = array.at(index);
        if self.rng.bool() { vec![cell.increase(self.value(ty))] } else { self.publish(cell.get(), ty) }
    }

    /// Each branch stores to one of two arrays, at this element or the next, and may read what another has stored.
    pub(super) fn stores_in_branches(&mut self) -> Block {
        let ty = self.main_type;
        let index = self.flat_index(&self.scope.axes.clone());
        let arrays = [(); 2].map(|()| self.array(ty, Content::Values));
        let mut rest = Block::new();
        for _ in 0..self.rng.u32(2..=3) {
            let read = self.rng.pick(&arrays).at(index.clone()).get();
            let target = self.rng.pick(&arrays).at(index.clone().shifted(self.rng.pick(&[0, 0, 1])));
            let branch = vec![target.set(self.combine(read, ty))];
            rest = vec![Stmt::If(self.condition(), branch, rest)];
        }
        rest
    }

    /// A branch that divides several times.
    pub(super) fn costly_branch(&mut self) -> Block {
        let ty = self.float_type();
        let result = self.variable(ty);
        let quotient = self.load(ty) / (self.value(ty) + self.invariant(ty) / self.load(ty));
        let branch = Stmt::If(self.condition(), vec![result.set(quotient)], vec![result.set(self.value(ty))]);
        vec![branch, self.output(ty).set(result.get())]
    }

    /// An extreme that takes several values in each iteration, with one spelling for all.
    pub(super) fn chained_extreme(&mut self) -> Block {
        let ty = self.float_type();
        let best = self.fresh_state(ty);
        let ordering = self.ordering();
        let keeps_if_it_holds = self.rng.bool();
        let mut block = Block::new();
        for _ in 0..self.rng.u32(2..=3) {
            let sample = self.variable(ty);
            let content = self.rng.pick(&[Content::Holes, Content::Values, Content::Values]);
            block.push(sample.set(self.input(ty, content).get()));
            let [first, second] = if keeps_if_it_holds { [&best, &sample] } else { [&sample, &best] };
            let next = first.get().binary(ordering, second.get()).select(first.get(), second.get());
            block.push(self.maybe_conditional(15, &best, next));
        }
        self.observed(&best, block)
    }

    /// Flags gathered in a word, which is stored when a count says that it is full. LLVM makes a nest of that.
    pub(super) fn counted_bits(&mut self, ty: Type) -> Block {
        let word = self.state(ty, Expr::Int(0));
        let used = self.state(Type::I32, Expr::Int(0));
        let written = self.state(self.index_type, Expr::Int(0));
        self.keep_final(word.get());
        let store = self.array(ty, Content::Bitmap).at(written.get()).set(word.get());
        let is_full = used.get().binary(Binary::Eq, 8 * ty.bytes() as i64);
        vec![
            word.set(word.get() | (self.condition().cast(ty) << used.get())),
            used.increase(1),
            Stmt::when(is_full, vec![store, written.increase(1), word.set(0), used.set(0)]),
        ]
    }

    /// The same with a mask that moves from the highest bit to the lowest.
    pub(super) fn bits_by_moving_mask(&mut self, ty: Type) -> Block {
        let highest = Expr::Int(1).cast(ty) << (8 * ty.bytes() as i64 - 1);
        let word = self.state(ty, Expr::Int(0));
        let mask = self.state(ty, highest.clone());
        let written = self.state(self.index_type, Expr::Int(0));
        self.keep_final(word.get());
        let store = self.array(ty, Content::Bitmap).at(written.get()).set(word.get());
        let is_full = mask.get().binary(Binary::Eq, 0);
        vec![
            Stmt::when(self.condition(), vec![word.set(word.get() | mask.get())]),
            mask.set(mask.get() >> 1),
            Stmt::when(is_full, vec![store, written.increase(1), word.set(0), mask.set(highest)]),
        ]
    }

    /// What Rust makes of a `for` over `filter()`.
    pub(super) fn filter_loop(&mut self) -> Block {
        let ty = self.main_type;
        let extent = self.parameter(self.index_type, Role::Extent(0));
        let [position, kept] = [(); 2].map(|()| self.variable(self.index_type));
        let [element, previous] = [(); 2].map(|()| self.variable(ty));
        let [input, output] = [(); 2].map(|()| self.array(ty, Content::Values));
        let threshold = self.parameter(ty, Role::Threshold);

        let finish = vec![self.array(self.index_type, Content::Values).at(0).set(kept.get()), Stmt::Return];
        let skipping = vec![
            Stmt::when(position.get().binary(Binary::Ge, extent), finish),
            element.set(input.at(position.get()).get()),
            position.increase(1),
            Stmt::when(element.get().binary(self.ordering(), threshold), vec![Stmt::Break]),
        ];
        let result = match self.rng.u32(..3) {
            0 => element.get(),
            1 => element.get() - previous.get(),
            _ => element.get() * element.get(),
        };
        let always = Expr::Int(1).cast(Type::Bool);
        let body = vec![
            Stmt::repeat_while(always.clone(), skipping),
            output.at(kept.get()).set(result),
            previous.set(element.get()),
            kept.increase(1),
        ];
        vec![position.set(0), kept.set(0), previous.set(self.constant(ty)), Stmt::repeat_while(always, body)]
    }
}
