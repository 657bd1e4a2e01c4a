//! Nests that their data steer: to a row that a search has chosen, down rows behind pointers, or to neighbouring
//! entries of a table.

use super::Builder;
use super::loops::Axis;
use crate::ast::{Base, Binary, Block, Expr, Place, Stmt};
use crate::dice::Dice;
use crate::signature::{Content, Role};

impl Builder {
    /// A step of k-means: finds the nearest centre, and adds the point to a row for that centre.
    pub(super) fn chosen_row(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let third = self.third_axis();
        let points = self.matrix(outer, inner, 0);
        let centres = self.matrix(&third, inner, 0);
        let coordinate = points.at(outer.index(), inner.index()).get();
        let product = coordinate.clone() * centres.at(third.index(), inner.index()).get();
        let score = self.variable(ty);
        let top = self.variable(ty);
        let best = self.variable(self.index_type);

        let mut block = vec![best.set(0), top.set(0)];
        block.extend(self.repeat(&third, |builder| {
            let mut body = vec![score.set(0)];
            body.extend(builder.repeat(inner, |_| vec![score.increase(product)]));
            let choose = vec![top.set(score.get()), best.set(third.index())];
            body.push(Stmt::when(score.get().binary(Binary::Gt, top.get()), choose));
            body
        }));

        // Moving the centres themselves changes what the next search reads.
        let sums = if self.rng.chance(15) { centres } else { self.matrix(&third, inner, 0) };
        let cell = sums.at(best.get(), inner.index());
        let update = if self.rng.chance(80) { cell.increase(coordinate) } else { cell.set(coordinate) };
        let mut endings = vec![
            vec![self.output(self.index_type).set(best.get())],
            vec![self.array(self.index_type, Content::Values).at(best.get()).increase(1)],
            vec![self.array(ty, Content::Values).at(best.get()).increase(top.get())],
        ];
        endings.retain(|_| self.rng.bool());
        if endings.is_empty() || self.rng.chance(85) {
            endings.push(self.repeat(inner, |_| vec![update]));
        }
        self.rng.shuffle(&mut endings);
        block.extend(endings.concat());
        block
    }

    /// One or two loops down a column, which hand on a sum and store to the rows.
    pub(super) fn pointer_columns(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let tables = [(); 2].map(|()| self.row_table(ty, outer.number, false));
        let cell = |builder: &mut Self| {
            let (table, array) = builder.rng.pick(&[tables[0], tables[0], tables[1]]);
            let row = inner.index().shifted(builder.rng.pick(&[0, 0, 0, 0, 0, 0, 0, 1]));
            let column = outer.index().shifted(builder.rng.pick(&[0, 0, 0, 0, 0, 1, 9]));
            Place::Element(Base::Row(array, Box::new(Base::Array(table).at(row))).at(column))
        };
        let sum = self.variable(ty);
        let mut block = vec![sum.set(self.constant(ty))];
        for is_last in self.rng.pick(&[&[true][..], &[false, true]]) {
            block.extend(self.repeat(inner, |builder| {
                let term = cell(builder).get();
                let mut body = vec![sum.set(builder.damped(sum.get(), 4) + term)];
                if *is_last || builder.rng.chance(30) {
                    let value = builder.damped(sum.get(), 4);
                    body.push(cell(builder).set(value));
                }
                body
            }));
        }
        block
    }

    /// Interpolation: each of a few sums takes one of some neighbouring entries of a table. The table's pitch is loaded
    /// below an exit.
    pub(super) fn table_entries(&mut self, outer: &Axis, inner: &Axis) -> Block {
        let ty = self.main_type;
        let table = self.array(ty, Content::Values);
        let samples = self.array(ty, Content::Values);
        let phase = self.subscript_table(outer).at(outer.index()).get();
        let pitch = match self.rng.u32(..3) {
            0 => self.parameter(self.index_type, Role::Step),
            _ => self.array(self.index_type, Content::Count(inner.number)).at(0).get(),
        };
        let first = inner.index() * pitch + phase;
        let mut entries = Vec::from_iter(0..self.rng.pick(&[2, 3, 4, 4, 4, 8]));
        self.rng.shuffle(&mut entries);
        let sums = Vec::from_iter(entries.into_iter().map(|entry| (self.variable(ty), entry)));

        let mut block = Block::new();
        if self.rng.chance(60) {
            let end = self.parameter(self.index_type, Role::Leading(outer.number));
            block.push(Stmt::when(outer.index().binary(Binary::Ge, end), self.leave()));
        }
        block.extend(sums.iter().map(|(sum, _)| sum.set(0)));
        let sample = samples.at(outer.index() + inner.index()).get();
        let term = |entry: i64| sample.clone() * table.at(first.clone().shifted(entry)).get();
        block.extend(self.repeat(inner, |_| sums.iter().map(|(sum, entry)| sum.increase(term(*entry))).collect()));
        let total = sums.iter().map(|(sum, _)| sum.get()).reduce(|total: Expr, sum| sum - total);
        block.extend(self.publish(total.expect("there are sums"), ty));
        block
    }
}
