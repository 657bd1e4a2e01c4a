//! Structs, unions, pixels and complex numbers.

use super::Builder;
use crate::ast::{ArrayId, Block, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Element, Role};

impl Builder {
    fn record_array(&mut self, ty: Type, element: Element) -> ArrayId {
        let storage = self.argument_storage();
        self.declare_array(ty, element, Content::Values, storage)
    }

    /// The parts of this iteration's record in a new array: fields, or elements at a step.
    fn record(&mut self, ty: Type, parts: usize) -> Vec<Place> {
        let index = self.flat_index(&self.scope.axes.clone());
        if self.rng.bool() {
            let array = self.struct_array(ty, parts, Content::Values);
            return (0..parts).map(|part| array.field(index.clone(), part)).collect();
        }
        let array = self.array(ty, Content::Values);
        (0..parts as i64).map(|part| array.at((index.clone() * parts as i64).shifted(part))).collect()
    }

    /// A carried integer for the stores to use.
    fn running_count(&mut self) -> Block {
        let ty = self.integer_type();
        let count = self.fresh_state(ty);
        let update = count.increase(self.value(ty));
        self.scope.results.push(count.get());
        vec![update]
    }

    /// Stores to these places, perhaps in another order, and perhaps under a condition.
    fn store_group(&mut self, mut places: Vec<Place>) -> Block {
        match self.rng.u32(..5) {
            0 => self.rng.shuffle(&mut places),
            1 | 2 => places.reverse(),
            _ => {}
        }
        let stores = places.iter().map(|place| place.set(self.value(self.program.type_at(place)))).collect();
        if self.rng.chance(35) { vec![Stmt::when(self.condition(), stores)] } else { stores }
    }

    pub(super) fn neighbouring_fields(&mut self) -> Block {
        let fields = self.rng.pick(&[2, 2, 2, 3, 4]);
        let (ty, element) = match self.rng.u32(..3) {
            0 => (self.any_type(), Element::Struct(fields)),
            _ => (self.rng.pick(&[Type::F32, Type::F32, Type::F64]), Element::MixedStruct(fields)),
        };
        let index = self.flat_index(&self.scope.axes.clone());
        let target = self.record_array(ty, element);
        let mut block = self.running_count();
        if self.rng.bool() {
            let source = self.record_array(ty, element).field(index.clone(), self.rng.usize(..fields));
            block.extend(self.publish(source.get(), self.program.type_at(&source)));
        }
        for offset in self.rng.pick(&[&[0][..], &[0], &[0, 1], &[0, 1], &[1, 0], &[0, 0], &[0, 3]]) {
            let places = (0..fields).map(|field| target.field(index.clone().shifted(*offset), field));
            block.extend(self.store_group(places.collect()));
        }
        block
    }

    pub(super) fn union_stores(&mut self) -> Block {
        let ty = self.rng.pick(&[Type::U16, Type::U16, Type::U32]);
        let index = self.flat_index(&self.scope.axes.clone());
        let array = self.record_array(ty, Element::Union);
        let half = ty.bytes();
        let mut block = self.running_count();
        let conditions = [self.condition(), self.condition()];
        for turn in 0..self.rng.usize(2..=4) {
            let fields = self.rng.pick(&[0..1, 1..2, 0..1, 1..2, 0..2, 2..2 + half, 2..2 + 2 * half, 2..2 + 2 * half]);
            let store = |field| array.field(index.clone(), field).set(self.value(ty));
            let stores: Block = fields.map(store).collect();
            if self.rng.chance(75) {
                block.push(Stmt::when(conditions[turn % 2].clone(), stores));
            } else {
                block.extend(stores);
            }
        }
        block
    }

    /// Reads all parts of a record, and writes their mixtures to one of the same or another size.
    pub(super) fn small_record(&mut self) -> Block {
        let ty = self.rng.pick(&[self.main_type, self.main_type, Type::U8]);
        let parts = self.rng.pick(&[2, 3, 3, 4]);
        let source = self.record(ty, parts);
        let locals: Vec<_> = source.iter().map(|_| self.variable(ty)).collect();
        let mut block: Block = locals.iter().zip(&source).map(|(local, part)| local.set(part.get())).collect();
        let target = match self.rng.u32(..6) {
            0 => source,
            1 => vec![self.output(ty)],
            2 => self.record(ty, parts % 3 + 2),
            3 => (0..parts).map(|_| self.fresh_state(ty)).collect(),
            _ => self.record(ty, parts),
        };
        let mut stores = Block::new();
        for part in target {
            let mut mixture = self.rng.pick(&locals).get();
            for _ in 0..self.rng.u32(0..=2) {
                mixture = mixture + self.rng.pick(&locals).get() * self.invariant(ty);
            }
            if matches!(part, Place::Variable(_)) {
                stores.push(part.increase(mixture));
                self.keep_final(part.get());
            } else {
                stores.push(part.set(mixture));
            }
        }
        block.extend(if self.rng.chance(20) { vec![Stmt::when(self.condition(), stores)] } else { stores });
        block
    }

    /// Three fields and a constant, at a step that may be less than the record.
    pub(super) fn padded_record(&mut self) -> Block {
        let ty = self.rng.pick(&[Type::U8, Type::U8, Type::U16]);
        let array = self.array(ty, Content::Values);
        let step = self.parameter(self.index_type, Role::Stride) + self.rng.pick(&[0, 2, 3]);
        let start = self.innermost().index() * step;
        let mut block: Block = (0..3).map(|field| array.at(start.clone().shifted(field)).set(self.value(ty))).collect();
        block.push(array.at(start.shifted(3)).set(255));
        if self.rng.chance(30) {
            self.rng.shuffle(&mut block);
        }
        block
    }

    fn complex_operand(&mut self, ty: Type) -> [Expr; 2] {
        if self.rng.chance(25) {
            return [self.invariant(ty), self.invariant(ty)];
        }
        let parts = self.record(ty, 2);
        [parts[0].get(), parts[1].get()]
    }

    /// A product by C's operator, which has a helper for infinities, or spelled out.
    pub(super) fn complex(&mut self) -> Block {
        let ty = self.float_type();
        let factors = [self.complex_operand(ty), self.complex_operand(ty)];
        let product = [self.variable(ty), self.variable(ty)];
        let mut block = if self.rng.chance(65) {
            vec![Stmt::ComplexProduct { factors, product: product.clone() }]
        } else {
            let [[a, b], [c, d]] = factors;
            vec![product[0].set(a.clone() * c.clone() - b.clone() * d.clone()), product[1].set(a * d + b * c)]
        };
        if self.rng.chance(25) {
            for part in &product {
                let sum = self.fresh_state(ty);
                block.push(sum.increase(part.get()));
                self.keep_final(sum.get());
            }
            return block;
        }
        let accumulates = self.rng.bool();
        for (target, part) in self.record(ty, 2).iter().zip(&product) {
            block.push(if accumulates { target.increase(part.get()) } else { target.set(part.get()) });
        }
        block
    }
}
