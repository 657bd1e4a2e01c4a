//! What each pure operation computes. It shares no code with the planner's constant folder.

use lanejam_plan::ir::graph::{Graph, Node};
use lanejam_plan::ir::op::{Binary, Cast, Compare, Math, Op};
use lanejam_plan::ir::types::Scalar;

use super::{Lane, Lanes, Machine};

impl Machine {
    /// Promises of no overflow are ignored, as they are when a program is emitted.
    pub(super) fn evaluate(&mut self, graph: &Graph, node: &Node, args: &[&[Lane]]) -> Lanes {
        let (to, lanes) = (node.ty.scalar, node.ty.lanes as usize);
        let from = node.args.first().map_or(to, |&arg| graph.scalar(arg));
        if node.op == Op::Compress {
            return self.compress(args[0], args[1], to);
        }
        let lane = |at: usize| -> Lane {
            let arg = |number: usize| args[number][if args[number].len() == 1 { 0 } else { at }];
            let bits = match node.op {
                Op::Const(bits) => bits,
                Op::Lanes(ref constants) => constants[at],
                Op::Input(number) => self.inputs[number as usize],
                Op::Binary(op, _) => binary(op, to, arg(0)?, arg(1)?)?,
                Op::Offset => arg(0)?.wrapping_add(arg(1)?),
                Op::Cast(Cast::Bits, _) => reinterpret(args[0], from, to, at)?,
                Op::Cast(op, _) => cast(op, from, to, arg(0)?)?,
                Op::Compare(test) => compare(test, from, arg(0)?, arg(1)?).into(),
                Op::Select => arg(if arg(0)? == 1 { 1 } else { 2 })?,
                Op::Math(op) => {
                    let operand = |number| if number < args.len() { arg(number) } else { Some(0) };
                    math(op, to, [operand(0)?, operand(1)?, operand(2)?])
                }
                Op::Freeze => arg(0).unwrap_or_else(|| self.junk.bits()),
                Op::Splat => args[0][0]?,
                Op::Build => args[at][0]?,
                Op::Extract(lane) => args[0][lane as usize]?,
                Op::Shuffle(ref picks) => args[picks[at] as usize / args[0].len()][picks[at] as usize % args[0].len()]?,
                Op::Permute => args[0][arg(1)? as usize % lanes]?,
                Op::Blend => arg(if to.signed(arg(0)?) < 0 { 1 } else { 2 })?,
                Op::PermuteBytes if arg(1)? >= 128 => 0,
                Op::PermuteBytes => args[0][at / 16 * 16 + arg(1)? as usize % 16]?,
                Op::PackWords => from.signed(args[at / 8 % 2][at / 16 * 8 + at % 8]?).clamp(-128, 127) as u64,
                Op::ToBits | Op::SignBits => {
                    args[0].iter().rev().try_fold(0, |bits, &lane| Some(bits << 1 | lane? >> (from.bits() - 1)))?
                }
                Op::FromBits => args[0][0]? >> at,
                _ => unreachable!("{:?} needs a statement or memory", node.op),
            };
            Some(bits & to.all_ones())
        };
        (0..lanes).map(lane).collect()
    }

    fn compress(&mut self, values: &[Lane], mask: &[Lane], scalar: Scalar) -> Lanes {
        if mask.contains(&None) {
            return Lanes::from_elem(None, values.len());
        }
        let kept = values.iter().zip(mask).filter(|lane| *lane.1 == Some(1)).map(|lane| *lane.0);
        kept.chain(std::iter::repeat_with(|| Some(self.junk.bits() & scalar.all_ones()))).take(values.len()).collect()
    }
}

fn number(scalar: Scalar, bits: u64) -> f64 {
    if scalar == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Arithmetic leaves the payload of a NaN unspecified, so it always gives the same one here.
/// Rounding a float's sum, product, quotient or root through a double is exact.
fn rounded(scalar: Scalar, number: f64) -> u64 {
    scalar.float_bits(if number.is_nan() { f64::NAN } else { number })
}

fn binary(op: Binary, scalar: Scalar, a: u64, b: u64) -> Lane {
    let [signed_a, signed_b] = [a, b].map(|bits| i128::from(scalar.signed(bits)));
    let traps = b == 0 || signed_b == -1 && signed_a == scalar.signed_range().0;
    let (divisor, shift) = (if traps { 1 } else { signed_b }, Some(b).filter(|&b| b < scalar.bits().into()));
    let (x, y) = (number(scalar, a), number(scalar, b));
    Some(match op {
        Binary::Add => (signed_a + signed_b) as u64,
        Binary::Sub => (signed_a - signed_b) as u64,
        Binary::Mul => (signed_a * signed_b) as u64,
        Binary::SDiv => (signed_a / divisor) as u64,
        Binary::SRem => (signed_a % divisor) as u64,
        Binary::UDiv => a.checked_div(b).unwrap_or(a),
        Binary::URem => a.checked_rem(b).unwrap_or(0),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift?,
        Binary::LShr => a >> shift?,
        Binary::AShr => (signed_a >> shift?) as u64,
        Binary::FAdd => rounded(scalar, x + y),
        Binary::FSub => rounded(scalar, x - y),
        Binary::FMul => rounded(scalar, x * y),
        Binary::FDiv => rounded(scalar, x / y),
    })
}

fn reinterpret(lanes: &[Lane], from: Scalar, to: Scalar, at: usize) -> Lane {
    let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
    let covered = &lanes[at * to_bits / from_bits..((at + 1) * to_bits).div_ceil(from_bits)];
    let joined = covered.iter().rev().try_fold(0, |bits, &lane| Some(bits << from_bits | u128::from(lane?)))?;
    Some((joined >> (at * to_bits % from_bits)) as u64)
}

fn cast(op: Cast, from: Scalar, to: Scalar, a: u64) -> Lane {
    let to_integer = |(least, most): (i128, i128)| {
        let number = number(from, a);
        (!number.is_nan() && (least..=most).contains(&(number as i128))).then_some(number as i128 as u64)
    };
    let to_float = |n: i128| if to == Scalar::F32 { (n as f32).to_bits().into() } else { (n as f64).to_bits() };
    match op {
        Cast::Trunc | Cast::ZExt | Cast::Bits => Some(a),
        Cast::SExt => Some(from.signed(a) as u64),
        Cast::FpTrunc | Cast::FpExt => Some(rounded(to, number(from, a))),
        Cast::FpToSi => to_integer(to.signed_range()),
        Cast::FpToUi => to_integer((0, to.all_ones().into())),
        Cast::SiToFp => Some(to_float(from.signed(a).into())),
        Cast::UiToFp => Some(to_float(a.into())),
    }
}

fn compare(test: Compare, scalar: Scalar, a: u64, b: u64) -> bool {
    let (x, y) = (number(scalar, a), number(scalar, b));
    let is_ordered = !x.is_nan() && !y.is_nan();
    match test {
        Compare::Equal => a == b,
        Compare::SignedLess => scalar.signed(a) < scalar.signed(b),
        Compare::UnsignedLess => a < b,
        Compare::FloatEqual => x == y,
        Compare::FloatLess => x < y,
        Compare::FloatLessOrEqual => x <= y,
        Compare::FloatLessOrGreater => is_ordered && x != y,
        Compare::FloatOrdered => is_ordered,
    }
}

/// Only the functions that the planner emits or the tests use.
fn math(op: Math, scalar: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    let (sign, [x, y, z]) = (1 << (scalar.bits() - 1), [a, b, c].map(|bits| number(scalar, bits)));
    let (least, most) = scalar.signed_range();
    match op {
        Math::Fence => a,
        Math::Negate => a ^ sign,
        Math::FloatAbs => a & !sign,
        Math::Fma if scalar == Scalar::F32 => rounded(scalar, (x as f32).mul_add(y as f32, z as f32).into()),
        Math::Fma => rounded(scalar, x.mul_add(y, z)),
        Math::Abs => scalar.signed(a).unsigned_abs(),
        Math::Minimum | Math::Maximum if x.is_nan() || y.is_nan() => rounded(scalar, f64::NAN),
        Math::MinNum | Math::MaxNum if x.is_nan() || y.is_nan() => rounded(scalar, x.max(y)),
        Math::MinNum | Math::Minimum => rounded(scalar, std::cmp::min_by(x, y, f64::total_cmp)),
        Math::MaxNum | Math::Maximum => rounded(scalar, std::cmp::max_by(x, y, f64::total_cmp)),
        Math::CountOnes => a.count_ones().into(),
        Math::LeadingZeros => (a.leading_zeros() + scalar.bits() - 64).into(),
        Math::TrailingZeros => a.trailing_zeros().min(scalar.bits()).into(),
        Math::SignedAddSat => (i128::from(scalar.signed(a)) + i128::from(scalar.signed(b))).clamp(least, most) as u64,
        Math::UnsignedAddSat => a.saturating_add(b).min(scalar.all_ones()),
        Math::UnsignedSubSat => a.saturating_sub(b),
        _ => panic!("the interpreter does not know {op:?}"),
    }
}
