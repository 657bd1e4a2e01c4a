//! What each pure operation computes. It shares no code with the planner's constant folder.

use super::{Lane, Machine};
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, NoWrap, Op};
use crate::ir::types::Scalar;

/// Where `errno` lies: apart from everything that is placed or invented.
pub(super) const ERRNO: u64 = 1 << 30;

impl Machine {
    /// An operation of the form. Breaking a promise of no overflow gives poison, as it does in the source.
    pub(super) fn evaluate_scalar(&self, graph: &Graph, value: Value, values: &[Lane]) -> Lane {
        let node = &graph[value];
        let to = node.ty.scalar;
        let arg = |number: usize| values[node.args[number].0 as usize];
        let from = node.args.first().map_or(to, |&arg| graph.scalar(arg));
        match node.op {
            // Predicates come from branches, so one side hides poison in the other.
            Op::Binary(Binary::And, _) if to == Scalar::Bool && [arg(0), arg(1)].contains(&Some(0)) => Some(0),
            Op::Binary(Binary::Or, _) if to == Scalar::Bool && [arg(0), arg(1)].contains(&Some(1)) => Some(1),
            Op::Binary(op, promise) if promise != NoWrap::default() && wraps(op, promise, to, arg(0)?, arg(1)?) => None,
            Op::Cast(op, promise) if loses_bits(op, promise, from, to, arg(0)?) => None,
            _ => self.lanewise(node, from, arg),
        }
    }

    /// One lane of an operation that needs no other lane.
    #[inline(always)]
    pub(super) fn lanewise(&self, node: &Node, from: Scalar, arg: impl Fn(usize) -> Lane) -> Lane {
        let to = node.ty.scalar;
        let bits = match node.op {
            Op::Const(bits) => bits,
            Op::Input(number) => self.inputs[number as usize],
            Op::Errno => ERRNO,
            Op::UnusualMode(_) => 0,
            Op::Binary(op, _) => binary(op, to, arg(0)?, arg(1)?)?,
            Op::Offset => arg(0)?.wrapping_add(arg(1)?),
            Op::Cast(op, _) => cast(op, from, to, arg(0)?)?,
            Op::Compare(test) => compare(test, from, arg(0)?, arg(1)?).into(),
            Op::Select => arg(if arg(0)? == 1 { 1 } else { 2 })?,
            Op::Math(op) => {
                let operand = |number| if number < node.args.len() { arg(number) } else { Some(0) };
                math(op, from, to, [operand(0)?, operand(1)?, operand(2)?])
            }
            _ => unreachable!("{:?} is not an operation on one lane", node.op),
        };
        Some(bits & to.all_ones())
    }

    /// An operation of a program, which makes no promises.
    pub(super) fn evaluate_vector(&mut self, graph: &Graph, node: &Node, args: &[&[Lane]], result: &mut [Lane]) {
        let to = node.ty.scalar;
        let from = node.args.first().map_or(to, |&arg| graph.scalar(arg));
        if node.op == Op::Compress {
            return self.compress(args[0], args[1], to, result);
        }
        let lanes = result.len();
        let mut lane = |at: usize| -> Lane {
            let arg = |number: usize| args[number][if args[number].len() == 1 { 0 } else { at }];
            let bits = match node.op {
                Op::Lanes(ref constants) => constants[at],
                Op::Cast(Cast::Bits, _) => reinterpret(args[0], from, to, at)?,
                Op::Freeze => arg(0).unwrap_or_else(|| self.junk.bits()),
                Op::Splat => args[0][0]?,
                Op::Build => args[at][0]?,
                Op::Extract(lane) => args[0][lane as usize]?,
                Op::Shuffle(ref picks) => match (picks[at] as usize).checked_sub(args[0].len()) {
                    Some(pick) => args[1][pick]?,
                    None => args[0][picks[at] as usize]?,
                },
                Op::Permute => args[0][arg(1)? as usize % lanes]?,
                Op::Blend => arg(if to.signed(arg(0)?) < 0 { 1 } else { 2 })?,
                Op::PermuteBytes if arg(1)? >= 128 => 0,
                Op::PermuteBytes => args[0][at / 16 * 16 + arg(1)? as usize % 16]?,
                Op::PackWords => from.signed(args[at / 8 % 2][at / 16 * 8 + at % 8]?).clamp(-128, 127) as u64,
                Op::MultiplyPairs => {
                    let product = |word: usize| Some(from.signed(args[0][word]?) * from.signed(args[1][word]?));
                    (product(2 * at)? + product(2 * at + 1)?) as u64
                }
                Op::ToBits | Op::SignBits => {
                    args[0].iter().rev().try_fold(0, |bits, &lane| Some(bits << 1 | lane? >> (from.bits() - 1)))?
                }
                Op::FromBits => args[0][0]? >> at,
                _ => return self.lanewise(node, from, arg),
            };
            Some(bits & to.all_ones())
        };
        for (at, cell) in result.iter_mut().enumerate() {
            *cell = lane(at);
        }
    }

    fn compress(&mut self, values: &[Lane], mask: &[Lane], scalar: Scalar, result: &mut [Lane]) {
        if mask.contains(&None) {
            return result.fill(None);
        }
        let mut kept = values.iter().zip(mask).filter(|lane| *lane.1 == Some(1)).map(|lane| *lane.0);
        result.fill_with(|| kept.next().unwrap_or_else(|| Some(self.junk.bits() & scalar.all_ones())));
    }
}

fn wraps(op: Binary, promise: NoWrap, scalar: Scalar, a: u64, b: u64) -> bool {
    let leaves = |x: i128, y: i128, (least, most): (i128, i128)| {
        let exact = match op {
            Binary::Add => Some(x + y),
            Binary::Sub => Some(x - y),
            Binary::Mul => x.checked_mul(y),
            Binary::Shl => x.checked_mul(1 << b.min(64)),
            _ => Some(0),
        };
        exact.is_none_or(|exact| exact < least || exact > most)
    };
    promise.signed && leaves(scalar.signed(a).into(), scalar.signed(b).into(), scalar.signed_range())
        || promise.unsigned && leaves(a.into(), b.into(), (0, scalar.all_ones().into()))
}

fn loses_bits(op: Cast, promise: NoWrap, from: Scalar, to: Scalar, a: u64) -> bool {
    match op {
        Cast::ZExt => promise.signed && from.signed(a) < 0,
        Cast::Trunc => promise.signed && to.signed(a) != from.signed(a) || promise.unsigned && a > to.all_ones(),
        _ => false,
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
    let divisor = || {
        let traps = b == 0 || b == scalar.all_ones() && a == 1 << (scalar.bits() - 1);
        if traps { 1 } else { scalar.signed(b) }
    };
    let shift = || Some(b).filter(|&b| b < scalar.bits().into());
    let float = |op: fn(f64, f64) -> f64| rounded(scalar, op(number(scalar, a), number(scalar, b)));
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv => (scalar.signed(a) / divisor()) as u64,
        Binary::SRem => (scalar.signed(a) % divisor()) as u64,
        Binary::UDiv => a.checked_div(b).unwrap_or(a),
        Binary::URem => a.checked_rem(b).unwrap_or(0),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift()?,
        Binary::LShr => a >> shift()?,
        Binary::AShr => (scalar.signed(a) >> shift()?) as u64,
        Binary::FAdd => float(|x, y| x + y),
        Binary::FSub => float(|x, y| x - y),
        Binary::FMul => float(|x, y| x * y),
        Binary::FDiv => float(|x, y| x / y),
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

fn math(op: Math, from: Scalar, to: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    let bits = to.bits();
    let sign = 1 << (bits - 1);
    let [x, y, z] = [a, b, c].map(|bits| number(from, bits));
    let saturated = |exact: i128| exact.clamp(to.signed_range().0, to.signed_range().1) as u64;
    let joined = || u128::from(a) << bits | u128::from(b);
    match op {
        Math::Fence => a,
        Math::Negate => a ^ sign,
        Math::FloatAbs => a & !sign,
        Math::CopySign => a & !sign | b & sign,
        Math::Fma if to == Scalar::F32 => rounded(to, (x as f32).mul_add(y as f32, z as f32).into()),
        Math::Fma => rounded(to, x.mul_add(y, z)),
        Math::Sqrt => rounded(to, x.sqrt()),
        Math::Floor => rounded(to, x.floor()),
        Math::Ceil => rounded(to, x.ceil()),
        Math::Truncate => rounded(to, x.trunc()),
        Math::Round => rounded(to, x.round()),
        Math::Rint | Math::NearbyInt | Math::RoundEven => rounded(to, x.round_ties_even()),
        Math::Minimum | Math::Maximum if x.is_nan() || y.is_nan() => rounded(to, f64::NAN),
        Math::MinNum | Math::MaxNum if x.is_nan() => rounded(to, y),
        Math::MinNum | Math::MaxNum if y.is_nan() => rounded(to, x),
        Math::MinNum | Math::Minimum => rounded(to, std::cmp::min_by(x, y, f64::total_cmp)),
        Math::MaxNum | Math::Maximum => rounded(to, std::cmp::max_by(x, y, f64::total_cmp)),
        Math::Abs => to.signed(a).unsigned_abs(),
        Math::CountOnes => a.count_ones().into(),
        Math::LeadingZeros => (a.leading_zeros() + bits - 64).into(),
        Math::TrailingZeros => a.trailing_zeros().min(bits).into(),
        Math::SwapBytes => a.swap_bytes() >> (64 - bits),
        Math::ReverseBits => a.reverse_bits() >> (64 - bits),
        Math::FunnelLeft => (joined() << (c % u64::from(bits)) >> bits) as u64,
        Math::FunnelRight => (joined() >> (c % u64::from(bits))) as u64,
        Math::SignedAddSat => saturated(i128::from(to.signed(a)) + i128::from(to.signed(b))),
        Math::SignedSubSat => saturated(i128::from(to.signed(a)) - i128::from(to.signed(b))),
        Math::UnsignedAddSat => a.saturating_add(b).min(to.all_ones()),
        Math::UnsignedSubSat => a.saturating_sub(b),
        Math::ToSignedSat => saturated(x as i128),
        Math::ToUnsignedSat => (x as u64).min(to.all_ones()),
    }
}
