//! Computes the templates of a block, and each column when a template first needs it.

use itertools::Itertools;

use super::emit::Emitter;
use super::packs::{Column, Home, Pack, PackedTotal};
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::types::low_bits;
use crate::lower::scan::Combine;
use crate::lower::shuffles::Pick;
use crate::lower::widen::Wide;

impl Emitter<'_> {
    /// Gives the widener all the columns that a template needs.
    pub fn bind_columns(&mut self, template: Value) {
        if !self.bound.insert(template) {
            return;
        }
        let Some(column) = self.packed.columns.get(&template) else {
            for &operand in &self.unrolled.graph[template].args {
                self.bind_columns(operand);
            }
            return;
        };
        let wide = match column {
            Column::Cells(cells) => self.load_column(cells),
            Column::Known(values) => self.build_column(values),
            Column::Picked(values) => {
                let picks = values.iter().map(|value| self.pick(self.packed.homes[value])).collect_vec();
                self.gather(&picks)
            }
            Column::Running { total, iterations } => self.running_column(*total, iterations),
            Column::Total(total) => Wide::Uniform(self.total(total)),
        };
        self.lanes.bind(template, wide);
    }

    pub fn scalar(&mut self, template: Value) -> Value {
        self.bind_columns(template);
        self.lanes.scalar(&mut self.b, template)
    }

    fn pieces(&mut self, template: Value) -> Vec<Value> {
        self.bind_columns(template);
        self.lanes.pieces(&mut self.b, template)
    }

    pub fn pick(&mut self, (template, lane): Home) -> Pick {
        self.bind_columns(template);
        if !self.lanes.varies(template) {
            return Pick { vector: self.scalar(template), lane: 0 };
        }
        let pieces = self.pieces(template);
        Pick::of(&self.b, &pieces, lane)
    }

    fn gather(&mut self, picks: &[Pick]) -> Wide {
        if picks.iter().all_equal() {
            return Wide::Uniform(self.b.pick_lanes(&picks[..1]));
        }
        self.moves_lanes = true;
        let lanes = self.b.target.lanes(self.b.scalar(picks[0].vector));
        picks.chunks(lanes as usize).map(|picks| self.b.pick_lanes(picks)).collect_vec().into()
    }

    fn build_column(&mut self, values: &[Value]) -> Wide {
        let b = &mut self.b;
        let scalars = values.iter().map(|&value| self.lanes.scalar(b, value)).collect_vec();
        let scalar = b.scalar(scalars[0]);
        let lanes = b.target.lanes(scalar) as usize;
        let build = |piece: &[Value]| match piece.iter().map(|&lane| b.signed_of(lane)).collect::<Option<Vec<_>>>() {
            Some(constants) => b.lane_constants(scalar, constants),
            None => b.build(piece),
        };
        scalars.chunks(lanes).map(build).collect_vec().into()
    }

    fn total(&mut self, total: &PackedTotal) -> Value {
        let init = self.scalar(total.init);
        let Some(op) = total.op else { return self.latest(total, init) };
        let (single, packed): (Vec<Pack>, Vec<Pack>) = total.terms.iter().partition(|pack| pack.count == 1);
        let mut parts = single.iter().map(|pack| self.scalar(pack.template)).collect_vec();
        let pieces = self.terms(&packed, op);
        if !pieces.is_empty() {
            parts.push(self.b.reduce(&pieces, |b, x, y| op.apply(b, x, y)));
        }
        parts.into_iter().fold(init, |so_far, part| op.apply(&mut self.b, so_far, part))
    }

    /// In order, and with the operation's identity in the lanes that only repeat another.
    fn terms(&mut self, packs: &[Pack], op: Combine) -> Vec<Value> {
        let mut terms = Vec::new();
        for pack in packs {
            let pieces = self.pieces(pack.template);
            let ty = self.b[pieces[0]].ty;
            let identity = op.identity(&mut self.b, ty);
            for (piece, first) in pieces.into_iter().zip((0..pack.count).step_by(ty.lanes as usize)) {
                let kept = (0..ty.lanes).map(|lane| if first + lane < pack.count { lane } else { ty.lanes + lane });
                terms.push(self.b.shuffle(piece, identity, kept));
            }
        }
        terms
    }

    fn latest(&mut self, total: &PackedTotal, init: Value) -> Value {
        let mut bits = self.b.int(0);
        let mut count = 0;
        for pack in &total.conditions {
            self.bind_columns(pack.template);
            let own = self.lanes.bits(&mut self.b, pack.template);
            let raised = self.b.with(Binary::Shl, own, count);
            bits = self.b.or(bits, raised);
            count += pack.count;
        }
        let pieces = total.terms.iter().flat_map(|pack| self.pieces(pack.template)).collect_vec();
        let b = &mut self.b;
        let bits = b.with(Binary::And, bits, low_bits(count) as i64);
        let never_empty = b.with(Binary::Or, bits, 1);
        let lane = b.highest_bit(never_empty);
        let latest = b.pick(&pieces, lane);
        let is_found = b.nonzero(bits);
        b.select(is_found, latest, init)
    }

    /// The scan is made anew for each column, which gives the same nodes.
    fn running_column(&mut self, total: Value, iterations: &[u32]) -> Wide {
        let Column::Total(PackedTotal { op: Some(op), init, ref terms, .. }) = self.packed.columns[&total] else {
            unreachable!("only a combination is scanned")
        };
        let init = self.scalar(init);
        let terms = self.terms(terms, op);
        let b = &mut self.b;
        let lanes = b.lanes_of(terms[0]);
        let mut carry = b.splat(init, lanes);
        let mut running = Vec::new();
        for piece in terms {
            let scanned = b.scan(op, piece, None, carry);
            running.push(scanned.before);
            carry = scanned.carry;
        }
        let picks = iterations.iter().map(|&iteration| Pick::of(b, &running, iteration)).collect_vec();
        self.gather(&picks)
    }
}
