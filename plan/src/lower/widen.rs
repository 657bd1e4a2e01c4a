//! Computes the form's pure operations for one copy of a loop body, as scalars or across lanes.
//!
//! Nothing is computed until it is asked for, and then in pieces that fit a register, so that a loop
//! may mix element widths freely. Whoever emits the statements binds their results here first.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::active::Active;
use super::emulated::is_emulated;
use super::masks::Mask;
use super::vectors::Span;
use crate::analysis::poly::Poly;
use crate::environment::{may_raise, may_signal};
use crate::ir::builder::Builder;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Math, NoWrap, Op};
use crate::ir::types::{Scalar, low_bits};

/// A value in every lane of a step.
#[derive(Clone, Debug, PartialEq)]
pub enum Wide {
    Uniform(Value),
    /// Equal pieces that cover the step. A load offers several such cuts; the first is the register-sized one.
    Cuts(Vec<Vec<Value>>),
    /// A mask, a bit for each lane.
    Bits(Value),
}

impl From<Vec<Value>> for Wide {
    fn from(pieces: Vec<Value>) -> Self {
        Self::Cuts(vec![pieces])
    }
}

#[derive(Clone)]
pub struct Lanes<'a> {
    pub source: &'a Graph,
    /// Inductions and the like, as polynomials in the counters.
    closed_forms: &'a FxHashMap<Value, Poly>,
    pub width: u32,
    /// The counter that grows by one from lane to lane.
    pub lane_counter: Option<Value>,
    /// The lanes whose loads, stores and calls count.
    pub(super) active: Active,
    /// Each counter in the first lane, in terms of the program's values.
    counters: FxHashMap<Value, Poly>,
    /// The lane counter as a vector of each integer type, where the loop keeps one.
    pub ramps: FxHashMap<Scalar, Value>,
    /// Masks will be wanted eight bits at a time, so they are not packed further.
    pub moves_by_tables: bool,
    bound: FxHashMap<Value, Wide>,
    varying: FxHashMap<Value, bool>,
    scalars: FxHashMap<Value, Value>,
    vectors: FxHashMap<(Value, Span), Value>,
    bits: FxHashMap<Value, Value>,
    grains: FxHashMap<Value, Option<u32>>,
}

impl<'a> Lanes<'a> {
    pub fn new(source: &'a Graph, closed_forms: &'a FxHashMap<Value, Poly>) -> Self {
        Self {
            source,
            closed_forms,
            width: 1,
            lane_counter: None,
            active: Active::default(),
            counters: <_>::default(),
            ramps: <_>::default(),
            moves_by_tables: false,
            bound: <_>::default(),
            varying: <_>::default(),
            scalars: <_>::default(),
            vectors: <_>::default(),
            bits: <_>::default(),
            grains: <_>::default(),
        }
    }

    /// The same bindings with nothing computed yet, ready for counters and leaves to be bound anew.
    pub fn fork(&self) -> Self {
        Self {
            width: self.width,
            lane_counter: self.lane_counter,
            active: self.active.clone(),
            counters: self.counters.clone(),
            ramps: self.ramps.clone(),
            moves_by_tables: self.moves_by_tables,
            bound: self.bound.clone(),
            ..Self::new(self.source, self.closed_forms)
        }
    }

    pub fn widened(&self, counter: Value, width: u32) -> Self {
        Self { width, lane_counter: Some(counter), ..self.fork() }
    }

    /// For lanes that are not the step's iterations, and so have only its uniform values.
    pub fn with_other_lanes(&self, width: u32) -> Self {
        let mut other = Self { width, ..self.fork() };
        other.bound.retain(|_, wide| matches!(wide, Wide::Uniform(_)));
        other
    }

    pub fn set_counter(&mut self, counter: Value, position: Poly) {
        self.counters.insert(counter, position);
    }

    pub fn bind(&mut self, value: Value, wide: impl Into<Wide>) {
        self.bound.insert(value, wide.into());
    }

    pub fn bind_scalar(&mut self, value: Value, scalar: Value) {
        self.bind(value, Wide::Uniform(scalar));
    }

    pub fn binding(&self, value: Value) -> Option<&Wide> {
        self.bound.get(&value)
    }

    pub fn is_known(&self, leaf: Value) -> bool {
        self.bound.contains_key(&leaf) || self.counters.contains_key(&leaf) || self.closed_forms.contains_key(&leaf)
    }

    /// Register-sized spans for elements of this type.
    pub fn spans(&self, b: &Builder, scalar: Scalar) -> Vec<Span> {
        Span::cut(self.width, b.target.lanes(scalar)).collect()
    }

    pub fn varies(&mut self, value: Value) -> bool {
        if let Some(&known) = self.varying.get(&value) {
            return known;
        }
        let varies = match (self.bound.get(&value), self.closed_forms.get(&value)) {
            _ if self.width == 1 => false,
            (Some(wide), _) => !matches!(wide, Wide::Uniform(_)),
            (_, Some(form)) => self.lane_counter.is_some_and(|counter| form.has(counter)),
            _ => self.lane_counter == Some(value) || self.source[value].args.iter().any(|&arg| self.varies(arg)),
        };
        self.varying.insert(value, varies);
        varies
    }

    /// A polynomial of the form, in the first lane, as one of the program.
    pub fn translate(&mut self, b: &mut Builder, poly: &Poly) -> Poly {
        poly.map_atoms(|atom| {
            self.counters.get(&atom).cloned().unwrap_or_else(|| {
                let value = self.scalar(b, atom);
                b.signed_of(value).map_or(value.into(), |number| i128::from(number).into())
            })
        })
    }

    pub fn evaluate(&mut self, b: &mut Builder, poly: &Poly) -> Value {
        let poly = self.translate(b, poly);
        b.sum(&poly)
    }

    /// A value that is the same in all lanes, or the first lane of one that has a closed form.
    pub fn scalar(&mut self, b: &mut Builder, value: Value) -> Value {
        if let Some(&known) = self.scalars.get(&value) {
            return known;
        }
        let node = &self.source[value];
        let scalar = match (self.bound.get(&value), self.closed_forms.get(&value), &node.op) {
            (Some(&Wide::Uniform(scalar)), ..) => scalar,
            (Some(_), ..) => self.lane(b, value, 0),
            (_, Some(form), _) => {
                let whole = self.evaluate(b, form);
                b.cast(Cast::Trunc, whole, node.ty.scalar)
            }
            (.., Op::Defined(_)) => b.sum(&self.counters[&value]),
            (.., Op::Input(_)) => {
                let input = b.node(node.op.clone(), node.ty, &[]);
                if self.source.pointers.contains(&value) { input } else { b.freeze(input) }
            }
            _ => {
                let args = node.args.iter().map(|&arg| self.scalar(b, arg)).collect_vec();
                self.apply(b, value, &args, 1)
            }
        };
        self.scalars.insert(value, scalar);
        scalar
    }

    pub fn lane(&mut self, b: &mut Builder, value: Value, lane: u32) -> Value {
        let node = &self.source[value];
        if !self.varies(value) {
            return self.scalar(b, value);
        }
        if node.ty.scalar == Scalar::Bool {
            let bits = self.bits(b, value);
            return b.bits_mask(bits, Span { first: lane, lanes: 1 });
        }
        if matches!(node.op, Op::Cast(Cast::ZExt | Cast::SExt, _)) && !self.bound.contains_key(&value) {
            let narrow = self.lane(b, node.args[0], lane);
            return self.apply(b, value, &[narrow], 1);
        }
        self.vector(b, value, Span { first: lane, lanes: 1 })
    }

    pub fn pieces(&mut self, b: &mut Builder, value: Value) -> Vec<Value> {
        let spans = self.spans(b, self.source.scalar(value));
        spans.into_iter().map(|span| self.vector(b, value, span)).collect()
    }

    pub fn wide(&mut self, b: &mut Builder, value: Value) -> Wide {
        match self.source.scalar(value) {
            _ if !self.varies(value) => Wide::Uniform(self.scalar(b, value)),
            Scalar::Bool => Wide::Bits(self.bits(b, value)),
            _ => self.pieces(b, value).into(),
        }
    }

    pub fn vector(&mut self, b: &mut Builder, value: Value, span: Span) -> Value {
        if let Some(&known) = self.vectors.get(&(value, span)) {
            return known;
        }
        let vector = self.compute(b, value, span);
        self.vectors.insert((value, span), vector);
        vector
    }

    fn compute(&mut self, b: &mut Builder, value: Value, span: Span) -> Value {
        if !self.varies(value) {
            return self.scaled_splat(b, value, span).unwrap_or_else(|| {
                let scalar = self.scalar(b, value);
                b.splat(scalar, span.lanes)
            });
        }
        if let Some(Wide::Cuts(cuts)) = self.bound.get(&value) {
            let fitting = cuts.iter().find(|cut| b.lanes_of(cut[0]) == span.lanes);
            return b.take(fitting.unwrap_or(&cuts[0]), span);
        }
        let node = &self.source[value];
        let Some(natural) = self.grain(b, value) else {
            let bits = self.bits(b, value);
            return b.bits_mask(bits, span);
        };
        // A mask is made as narrow as its user, since cutting one up is slow.
        if span.lanes > natural || span.lanes < natural && node.ty.scalar != Scalar::Bool {
            let first = span.first / natural * natural;
            let parts = Span::cut(span.lanes.max(natural), natural);
            let parts =
                parts.map(|part| self.vector(b, value, Span { first: first + part.first, ..part })).collect_vec();
            return b.take(&parts, Span { first: span.first - first, ..span });
        }
        if matches!(node.op, Op::Defined(_)) || self.closed_forms.contains_key(&value) {
            let form = self.closed_forms.get(&value).cloned().unwrap_or_else(|| value.into());
            return self.progression(b, &form, node.ty.scalar, span);
        }
        let args = node.args.iter().map(|&arg| self.vector(b, arg, span)).collect_vec();
        let args = self.idle_inactive(b, value, &args, span);
        self.apply(b, value, &args, span.lanes)
    }

    /// `alpha * b[j]` in every lane. Multiplying after the load has broadcast it saves a shuffle.
    fn scaled_splat(&mut self, b: &mut Builder, value: Value, span: Span) -> Option<Value> {
        let source = self.source;
        if self.bound.contains_key(&value) {
            return None;
        }
        if source[value].op == Op::Math(Math::Fence) {
            let product = self.scaled_splat(b, source[value].args[0], span)?;
            return Some(b.math(Math::Fence, &[product]));
        }
        let (x, y) = source.as_binary(value, Binary::FMul).filter(|_| span.lanes > 1)?;
        let is_scaling = |&(loaded, factor): &(Value, Value)| {
            matches!(source[loaded].op, Op::Defined(_)) && matches!(source[factor].op, Op::Input(_))
        };
        let (loaded, factor) = [(x, y), (y, x)].into_iter().find(is_scaling)?;
        let [loaded, factor] = [loaded, factor].map(|operand| self.vector(b, operand, span));
        // LLVM would move the product back in front of the broadcasts.
        let factor = b.math(Math::Fence, &[factor]);
        let operands = b.speculate(&source[value].op, source.scalar(value), &[loaded, factor]);
        Some(b.binary(Binary::FMul, operands[0], operands[1]))
    }

    fn progression(&mut self, b: &mut Builder, form: &Poly, scalar: Scalar, span: Span) -> Value {
        let counter = self.lane_counter.expect("a value that varies has lanes");
        let step = form.coefficient(counter);
        let skipped = Poly::from(i128::from(span.first));
        let (start, numbers) = match self.ramps.get(&scalar) {
            Some(&ramp) => (form.substitute(counter, &skipped), ramp),
            None => (form.clone(), b.lane_numbers(scalar, span)),
        };
        let [start, step] = [start, step].map(|poly| {
            let whole = self.evaluate(b, &poly);
            let narrow = b.cast(Cast::Trunc, whole, scalar);
            b.splat(narrow, span.lanes)
        });
        let steps = b.binary(Binary::Mul, numbers, step);
        b.add(start, steps)
    }

    fn apply(&self, b: &mut Builder, value: Value, args: &[Value], lanes: u32) -> Value {
        let node = &self.source[value];
        let (op, may_be_poison) = match node.op {
            Op::Binary(op, _) => {
                let shifts = matches!(op, Binary::Shl | Binary::LShr | Binary::AShr);
                let in_range = self.source.bits_of(node.args[1]).is_some_and(|by| by < node.ty.scalar.bits().into());
                (Op::Binary(op, NoWrap::default()), shifts && !in_range)
            }
            Op::Cast(op, _) => (Op::Cast(op, NoWrap::default()), matches!(op, Cast::FpToSi | Cast::FpToUi)),
            Op::Compare(test) => (Op::Compare(test), !b.freezes_loads),
            // A select may pass poison on, as the source does; only masks that are combined or that steer need freezing.
            Op::Select if b[args[0]].op == Op::Freeze && matches!(b[b[args[0]].args[0]].op, Op::Compare(_)) => {
                let test = b[args[0]].args[0];
                return b.select(test, args[1], args[2]);
            }
            ref op => (op.clone(), false),
        };
        let mut args = b.speculate(&op, node.ty.scalar, args);
        if may_signal(&op) {
            b.compared.extend(&node.args);
        }
        if may_raise(&op) || may_signal(&op) {
            args = args.into_iter().map(|arg| b.fence_dropped_lanes(arg)).collect();
        }
        let ty = node.ty.scalar.lanes(lanes);
        let result = match op {
            Op::Cast(Cast::FpToUi, _) => b.to_unsigned(args[0], ty.scalar),
            Op::Math(Math::Fence) => {
                let operand = b.hide_uniform_condition(args[0]);
                b.node(op, ty, &[operand])
            }
            Op::Cast(cast @ (Cast::ZExt | Cast::UiToFp), _)
                if let Some(wide) = b.widen_fields(cast, args[0], ty.scalar) =>
            {
                wide
            }
            Op::Cast(cast @ (Cast::SiToFp | Cast::UiToFp), _) if b.lacks_conversion(args[0], ty.scalar) => {
                b.long_to_double(args[0], cast == Cast::SiToFp)
            }
            _ if lanes > 1 && is_emulated(self.source, value) => b.emulate(&op, ty.scalar, &args),
            _ => b.node(op, ty, &args),
        };
        if may_be_poison { b.freeze(result) } else { result }
    }

    /// How many lanes of a varying value one register holds; `None` for a mask that is best kept as bits.
    fn grain(&mut self, b: &Builder, value: Value) -> Option<u32> {
        self.room(b, value).map(|lanes| lanes.min(self.width))
    }

    /// The grain in a step of any width.
    fn room(&mut self, b: &Builder, value: Value) -> Option<u32> {
        let node = &self.source[value];
        if node.ty.scalar != Scalar::Bool {
            return Some(b.target.lanes(node.ty.scalar));
        }
        if let Some(&known) = self.grains.get(&value) {
            return known;
        }
        let grain = match self.bound.get(&value) {
            Some(Wide::Cuts(cuts)) => Some(b.lanes_of(cuts[0][0])),
            Some(_) => None,
            None => {
                let varying = node.args.iter().copied().filter(|&arg| self.varies(arg)).collect_vec();
                varying.into_iter().map(|arg| self.room(b, arg)).min().flatten()
            }
        };
        self.grains.insert(value, grain);
        grain
    }

    /// A mask for the whole step, a bit for each lane.
    pub fn bits(&mut self, b: &mut Builder, value: Value) -> Value {
        if let Some(&known) = self.bits.get(&value) {
            return known;
        }
        let node = &self.source[value];
        let bits = if !self.varies(value) {
            let holds = self.scalar(b, value);
            let all = b.int(low_bits(self.width) as i64);
            let none = b.int(0);
            b.select(holds, all, none)
        } else if let Some(&Wide::Bits(bits)) = self.bound.get(&value) {
            bits
        } else if let Op::Binary(op, _) = &node.op
            && (!self.has_one_grain(b, value) || self.builds_on_bits(value))
        {
            let x = self.bits(b, node.args[0]);
            let y = self.bits(b, node.args[1]);
            b.binary(*op, x, y)
        } else {
            let grain = self.grain(b, value).expect("a mask that is not bits has a grain");
            self.span_bits(b, value, Span { first: 0, lanes: self.width }, grain)
        };
        self.bits.insert(value, bits);
        bits
    }

    fn span_bits(&mut self, b: &mut Builder, mask: Value, span: Span, grain: u32) -> Value {
        let parts = Span::cut(span.lanes, grain).map(|part| Span { first: span.first + part.first, ..part });
        let masks = parts.map(|part| self.vector(b, mask, part)).collect_vec();
        b.joined_bits(&masks, if self.moves_by_tables && !b.target.avx512 { 8 } else { 32 })
    }

    /// Whether a condition that a mask joins, up to three operations down, has been turned into bits already.
    fn builds_on_bits(&self, mask: Value) -> bool {
        let is_part = |part: &Value| self.bits.contains_key(part) && self.source.bits_of(*part).is_none();
        let mut level = vec![mask];
        (0..3).any(|_| {
            level = level
                .iter()
                .filter(|&&part| {
                    self.source.scalar(part) == Scalar::Bool && matches!(self.source[part].op, Op::Binary(..))
                })
                .flat_map(|&part| self.source[part].args.clone())
                .collect();
            level.iter().any(is_part)
        })
    }

    /// Whether a mask and its operands are vectors of one size, so that they combine before becoming bits.
    fn has_one_grain(&mut self, b: &Builder, mask: Value) -> bool {
        // Mask registers are all alike.
        let size = if b.target.avx512 { Self::grain } else { Self::room };
        let grain = size(self, b, mask);
        let is_logic = matches!(self.source[mask].op, Op::Binary(..)) && !self.bound.contains_key(&mask);
        let mut operands = self.source[mask].args.iter();
        grain.is_some() && (!is_logic || operands.all(|&arg| !self.varies(arg) || size(self, b, arg) == grain))
    }

    pub fn mask(&mut self, b: &mut Builder, value: Value, span: Span) -> Mask {
        let vector = self.vector(b, value, span);
        if self.varies(value)
            && self.has_one_grain(b, value)
            && let Some(grain) = self.grain(b, value).filter(|&grain| grain <= span.lanes)
        {
            return Mask { vector, bits: self.span_bits(b, value, span, grain) };
        }
        let bits = self.bits(b, value);
        Mask { vector, bits: b.bits_in(bits, span) }
    }

    /// Whether a condition holds in some lane, active or not.
    pub(super) fn in_some_lane(&mut self, b: &mut Builder, value: Value) -> Value {
        if !self.varies(value) {
            return self.scalar(b, value);
        }
        let (bits, _) = self.folded_bits(b, value, Binary::Or);
        b.nonzero(bits)
    }

    /// Whether a condition holds in every lane, active or not.
    pub(super) fn in_every_lane(&mut self, b: &mut Builder, value: Value) -> Value {
        if !self.varies(value) {
            return self.scalar(b, value);
        }
        let (bits, count) = self.folded_bits(b, value, Binary::And);
        b.equals(bits, low_bits(count) as i64)
    }

    /// The bits of a mask and their number, after its vectors have been combined where that is cheap.
    fn folded_bits(&mut self, b: &mut Builder, mask: Value, joint: Binary) -> (Value, u32) {
        match self.grain(b, mask) {
            Some(grain) if self.has_one_grain(b, mask) => {
                let masks = Span::cut(self.width, grain).map(|span| self.vector(b, mask, span)).collect_vec();
                let joined = masks[1..].iter().fold(masks[0], |a, &other| b.binary(joint, a, other));
                (b.mask_bits(joined), grain)
            }
            _ => (self.bits(b, mask), self.width),
        }
    }
}
