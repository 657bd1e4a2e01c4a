//! Memory that is not what it seems on entry: null, not yet computed, or about to change its type.

use super::Builder;
use super::kinds::Kind;
use super::loops::Axis;
use crate::ast::{ArrayId, Base, Binary, Block, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Element, Partners, Role, Storage};

impl Builder {
    fn make_partners(&mut self, host: ArrayId, guest: ArrayId) {
        self.program.signature.partners.push(Partners { host: host.0, guest: guest.0 });
    }

    fn unrestricted_array(&mut self, ty: Type, content: Content) -> ArrayId {
        self.declare_array(ty, Element::Scalar, content, Storage::Argument)
    }

    /// `max(channel, 0)`, where the channel may be negative.
    pub(super) fn clamped_channel(&mut self) -> Expr {
        self.parameter(Type::I32, Role::Channel).at_least(0)
    }

    /// At times, an end for the axis that is loaded in every iteration.
    pub(super) fn loaded_bound(&mut self, axis: usize) -> Option<Expr> {
        let ty = self.index_type;
        if self.draws(Kind::ClampedIndex) {
            return Some(self.array(ty, Content::Count(axis)).at(self.clamped_channel()).get());
        }
        if !self.draws(Kind::LoadedBound) {
            return None;
        }
        let count = self.array(ty, Content::Count(axis));
        if self.rng.bool() {
            return Some(count.at(0).get());
        }
        // `*(config ? config->limit : count)`
        let limits = self.unrestricted_array(ty, Content::Count(axis));
        let rows = Content::Rows { array: limits.0, axis, optional: false };
        let config = self.declare_array(Type::U64, Element::Scalar, rows, Storage::Optional);
        let limit = Place::Element(Base::Row(limits, Box::new(Base::Array(config).at(0))).at(0));
        Some(Expr::Given(config).select(limit.get(), count.at(0).get()))
    }

    pub(super) fn null_pointer(&mut self) -> Block {
        let ty = self.any_type();
        let axis = self.innermost();
        let index = self.rng.pick(&[Expr::Int(0), axis.index()]);
        let mut block = match self.rng.u32(..4) {
            // The cells do not exist for the inputs on which the condition always or never holds.
            0 => {
                let ty = self.integer_type();
                let [good, bad] = [(); 2].map(|()| self.array(ty, Content::Values).at(0).increase(1));
                vec![Stmt::If(self.condition(), vec![good], vec![bad])]
            }
            1 => {
                let array = self.declare_array(ty, Element::Scalar, Content::Values, Storage::Optional);
                vec![Stmt::when(Expr::Given(array), vec![array.at(index).set(self.value(ty))])]
            }
            2 => {
                let array = self.declare_array(ty, Element::Scalar, Content::Values, Storage::Optional);
                let value = Expr::Given(array).select(array.at(index).get(), self.invariant(ty));
                self.publish(value, ty)
            }
            _ => {
                let (table, array) = self.row_table(ty, axis.number, true);
                let row = Base::Array(table).at(index);
                let column = self.rng.pick(&[Expr::Int(0), axis.index()]);
                let element = Place::Element(Base::Row(array, Box::new(row.clone())).at(column));
                let value = Expr::HasRow(row).select(element.get(), self.invariant(ty));
                self.publish(value, ty)
            }
        };
        block.extend(self.maybe_cycle(50));
        block
    }

    /// `*view` may be null until the store to `*slot`, which may be the same cell.
    pub(super) fn replaced_pointer(&mut self) -> Block {
        let ty = self.main_type;
        let axis = self.innermost();
        let buffer = self.unrestricted_array(ty, Content::Values);
        let rows = Content::Rows { array: buffer.0, axis: axis.number, optional: true };
        let [slot, view] = [(); 2].map(|()| self.unrestricted_array(Type::U64, rows));
        self.make_partners(view, slot);
        let row = self.pointer(buffer);
        let mut replace = Stmt::SetRow(Base::Array(slot).at(0), buffer);
        if self.rng.chance(25) {
            replace = Stmt::when(self.condition(), vec![replace]);
        }
        let next = self.next_of(row.at(axis.index()).get(), ty);
        vec![replace, Stmt::PointAtRow(row, Base::Array(view).at(0)), row.at(axis.index() + 1).set(next)]
    }

    /// Runs the loops only if `*on`, which the store in front of them may clear, and takes their
    /// bound from a pointer that may then be null.
    pub(super) fn under_replaced_condition(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let on = self.unrestricted_array(Type::I32, Content::Flags);
        let sums = self.unrestricted_array(Type::I32, Content::Values);
        self.make_partners(on, sums);
        let count = self.array(self.index_type, Content::Count(inner.number));
        let inner = Axis { end: count.at(0).get(), ..inner.clone() };
        let sum = sums.at(outer.index());
        let loops = self.repeat(&inner, |builder| vec![sum.increase(builder.value(Type::I32))]);
        vec![sum.set(0), Stmt::when(on.at(0).get(), loops)]
    }

    pub(super) fn followed_link(&mut self) -> Block {
        let ty = self.main_type;
        let index = self.innermost().index();
        let links = self.array(Type::I32, Content::Links);
        let link = links.at(index.clone()).get();
        let entry = self.array(ty, Content::Values).at(link.clone()).get();
        let sum = self.fresh_state(ty);
        let chosen = entry.binary(self.ordering(), self.parameter(ty, Role::Threshold));
        let update = vec![Stmt::when(chosen, vec![sum.increase(self.value(ty))])];
        let mut block = self.observed(&sum, update);
        block.push(links.at(index + self.parameter(self.index_type, Role::Lag)).set(link ^ 1));
        block
    }

    pub(super) fn retyped_memory(&mut self) -> Block {
        let float = self.float_type();
        let integer = float.as_integer();
        let index = self.flat_index(&self.scope.axes.clone());
        let source = self.unrestricted_array(integer, Content::Values);
        let target = self.unrestricted_array(float, Content::Values);
        self.make_partners(source, target);
        let sample = self.variable(integer);
        let held = self.fresh_state(integer);
        let keeps = sample.get().binary(self.rng.pick(&[Binary::Ne, Binary::Gt]), 0);
        let update = vec![self.set_if(keeps, &held, sample.get())];
        let mut block = vec![sample.set(source.at(index.clone()).get())];
        block.extend(self.observed(&held, update));
        block.push(target.at(index).set(sample.get().cast(float) * self.constant(float)));
        block
    }

    /// In Fortran the two elements are distinct within one call, but not from one call to the next.
    pub(super) fn element_call(&mut self) -> Block {
        let ty = self.main_type;
        let index = self.innermost().index();
        let array = self.array(ty, Content::Values);
        let lag = self.lag();
        let [new, old] = [(); 2].map(|()| self.pointer(array));
        let body = vec![new.at(0).set(self.next_of(old.at(0).get(), ty))];
        let mut block = vec![Stmt::Call(vec![(new, index.clone() + lag), (old, index)], body)];
        block.extend(self.maybe_cycle(80));
        block
    }

    /// The same for two columns.
    pub(super) fn column_call(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let array = self.array(ty, Content::Values);
        let [new, old] = [(); 2].map(|()| self.pointer(array));
        let inner = Axis { first: Expr::Int(0), end: inner.extent.clone(), ..inner.clone() };
        let column = |offset| outer.index().shifted(offset) * (inner.extent.clone() + 1);
        let arguments = vec![(new, column(self.rng.pick(&[1, 1, 2, 5]))), (old, column(0))];
        let body = self.repeat(&inner, |builder| {
            let state = builder.fresh_state(ty);
            let sample = old.at(inner.index().shifted(builder.rng.i64(0..=1))).get();
            vec![state.set(builder.damped(state.get(), 2) + sample), new.at(inner.index()).set(state.get())]
        });
        vec![Stmt::Call(arguments, body)]
    }
}
