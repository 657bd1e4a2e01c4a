//! Cursors: counters and pointers that advance under a condition and address memory.

use super::Builder;
use crate::ast::{Access, ArrayId, Base, Binary, Block, Expr, Place, Pointer, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

pub(super) enum Cursor {
    Index(Place),
    Pointer(Pointer),
}

impl Cursor {
    fn position(&self) -> Expr {
        match self {
            Cursor::Index(counter) => counter.get(),
            Cursor::Pointer(pointer) => Expr::Offset(*pointer),
        }
    }

    fn at(&self, array: ArrayId) -> Access {
        match self {
            Cursor::Pointer(pointer) if pointer.array == array => Base::Pointer(*pointer).at(0),
            _ => Base::Array(array).at(self.position()),
        }
    }

    pub(super) fn element(&self, array: ArrayId) -> Place {
        Place::Element(self.at(array))
    }

    pub(super) fn advance(&self, step: impl Into<Expr>) -> Stmt {
        match self {
            Cursor::Index(counter) => counter.increase(step),
            Cursor::Pointer(pointer) => Stmt::Advance(*pointer, step.into()),
        }
    }
}

impl Builder {
    pub(super) fn cursor(&mut self, array: ArrayId) -> Cursor {
        let start = if self.rng.chance(15) { self.parameter(self.index_type, Role::Small) } else { Expr::Int(0) };
        let cursor = if self.rng.chance(25) {
            let pointer = self.pointer(array);
            self.scope.before.push(Stmt::Point(pointer, start));
            Cursor::Pointer(pointer)
        } else {
            let ty =
                if self.rng.chance(85) { self.index_type } else { self.rng.pick(&[Type::U8, Type::I32, Type::U32]) };
            Cursor::Index(self.state(ty, start))
        };
        if self.rng.chance(80) {
            self.keep_final(cursor.position());
        }
        cursor
    }

    pub(super) fn compress(&mut self) -> Block {
        let ty = self.any_type();
        let fields = if self.rng.chance(12) { self.rng.usize(2..=4) } else { 1 };
        let target = self.struct_array(ty, fields, Content::Values);
        let (cursor, axis) = (self.cursor(target), self.innermost());
        let in_place = !axis.reversed && self.rng.chance(22);
        let source = if in_place { target } else { self.struct_array(ty, fields, Content::Values) };
        let source = Base::Array(source).at(axis.index());
        self.scope.inputs.push(Place::Element(source.clone()));

        let mut keep = self.condition();
        let mut stores = Block::new();
        if fields > 1 && self.rng.chance(50) {
            stores.push(Stmt::Copy { to: cursor.at(target), from: source.clone() });
        } else {
            for field in 0..fields {
                stores.push(Place::Element(Access { field, ..cursor.at(target) }).set(self.value(ty)));
            }
        }
        if self.rng.chance(25) {
            let other = self.any_type();
            stores.push(cursor.element(self.array(other, Content::Values)).set(self.value(other)));
        }

        let mut block = match self.rng.u32(..20) {
            ..4 => {
                // The stores may overwrite what the condition reads.
                let kept = self.variable(Type::Bool);
                [vec![kept.set(keep)], stores, vec![cursor.advance(kept.get())]].concat()
            }
            4 => {
                // As in `std::unique`, the element is compared with the last one written.
                let element = Place::Element(source).get();
                keep = element.clone().binary(Binary::Ne, cursor.element(target).get());
                vec![Stmt::when(keep, vec![cursor.advance(1), cursor.element(target).set(element)])]
            }
            9 => {
                let (rejects, element) = (self.array(ty, Content::Values), Place::Element(source).get());
                let second = self.cursor(rejects);
                let [kept, rejected] = [(&cursor, target), (&second, rejects)]
                    .map(|(cursor, array)| vec![cursor.element(array).set(element.clone()), cursor.advance(1)]);
                vec![Stmt::If(keep, kept, rejected)]
            }
            5 | 6 => vec![Stmt::when(keep, [vec![cursor.advance(1)], stores].concat())],
            7 => {
                let always = vec![cursor.element(target).set(self.value(ty)), cursor.advance(1)];
                [always, vec![Stmt::when(keep, [stores, vec![cursor.advance(1)]].concat())]].concat()
            }
            8 => {
                let step =
                    if self.program.type_of(&cursor.position()).is_unsigned() { 2 } else { self.rng.pick(&[2, -1]) };
                vec![Stmt::when(keep, [stores, vec![cursor.advance(step)]].concat())]
            }
            _ => vec![Stmt::when(keep, [stores, vec![cursor.advance(1)]].concat())],
        };
        if self.rng.chance(5) {
            let full = cursor.position().binary(Binary::Ge, self.rng.pick(&[7, 40, 100]));
            block.push(Stmt::when(full, vec![Stmt::Break]));
        }
        if self.rng.chance(25) {
            self.scope.results.push(cursor.position());
        }
        block
    }

    /// The store is at the cursor's new position or behind it, whether or not it has moved.
    pub(super) fn store_after_cursor(&mut self) -> Block {
        let ty = self.any_type();
        let target = self.array(ty, Content::Values);
        let cursor = self.cursor(target);
        let moves = self.condition();
        let cell = cursor.element(target);
        let value = self.value(ty);
        match self.rng.u32(..5) {
            0 => vec![cursor.advance(moves), cell.set(value)],
            1 => vec![Stmt::when(moves, vec![cursor.advance(1)]), cell.increase(value)],
            2 => vec![Stmt::when(moves, vec![cursor.advance(1)]), Stmt::when(self.condition(), vec![cell.set(value)])],
            3 => vec![Stmt::when(moves, vec![cursor.advance(1), target.at(cursor.position() - 1).set(value)])],
            _ => vec![Stmt::when(moves, vec![cell.set(value), cursor.advance(1), cell.set(self.value(ty))])],
        }
    }

    pub(super) fn expand(&mut self) -> Block {
        let ty = self.any_type();
        let dense = self.array(ty, Content::Values);
        let (cursor, present, output) = (self.cursor(dense), self.condition(), self.output(ty));
        let mut next = cursor.element(dense).get();
        if self.rng.chance(25) {
            next = if self.rng.chance(50) {
                self.combine(next, ty)
            } else {
                next + cursor.element(self.array(ty, Content::Values)).get()
            };
        }
        let can_retreat = !self.program.type_of(&cursor.position()).is_unsigned();
        match self.rng.u32(..9) {
            6 if can_retreat => {
                vec![Stmt::If(present, vec![cursor.advance(-1), output.set(next)], vec![output.set(0)])]
            }
            7 => {
                // LLVM makes one load of the two, at a choice of addresses.
                let other = self.array(ty, Content::Values);
                let second = self.cursor(other);
                let otherwise = vec![output.set(second.element(other).get()), second.advance(1)];
                vec![Stmt::If(present, vec![output.set(next), cursor.advance(1)], otherwise)]
            }
            0 => vec![output.set(next), cursor.advance(present)],
            1 => {
                let held = self.fresh_state(ty);
                self.scope.results.push(held.get());
                vec![Stmt::when(present, vec![held.set(next), cursor.advance(1)]), output.set(held.get())]
            }
            2 => vec![Stmt::when(present, vec![output.set(next), cursor.advance(1)])],
            _ => {
                vec![Stmt::If(present, vec![output.set(next), cursor.advance(1)], vec![output.set(self.invariant(ty))])]
            }
        }
    }
}
