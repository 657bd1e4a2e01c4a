//! Lifts the intrinsics that work lane by lane with exact results.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Binary, Compare, Math, NoWrap, Op};
use lanejam_plan::ir::types::Scalar;

use super::Lifter;
use super::overflow::Checked;
use crate::llvm::value::Value;
use crate::math::{self, MATH};

const SPELLED_OUT: [&str; 8] =
    ["llvm.fmuladd", "llvm.smax", "llvm.smin", "llvm.umax", "llvm.umin", "llvm.scmp", "llvm.ucmp", "llvm.is.fpclass"];

pub fn is_known(name: &str) -> bool {
    SPELLED_OUT.contains(&name) || MATH.iter().any(|math| math.1 == name) || Checked::named(name).is_some()
}

impl Lifter<'_> {
    pub(super) fn intrinsic(&mut self, call: Value, scalar: Scalar, depth: u32) -> Result<graph::Value, Refusal> {
        let (name, operands) = (call.intrinsic(), call.operands());
        let mut args: Vec<_> =
            operands[..operands.len() - 1].iter().map(|&arg| self.value_within(arg, depth)).try_collect()?;
        if let Some(&(op, _)) = MATH.iter().find(|math| math.1 == name) {
            args.truncate(args.len() - usize::from(math::has_poison_flag(op)));
            return self.node_for(call, Op::Math(op), scalar, &args);
        }
        if name == "llvm.fmuladd" {
            return self.multiply_add(call, scalar, &args);
        }
        let graph = &mut self.graph;
        let less = if name.starts_with("llvm.s") { Compare::SignedLess } else { Compare::UnsignedLess };
        Ok(match &*name {
            "llvm.is.fpclass" => in_classes(graph, args[0], graph.bits_of(args[1]).unwrap_or(0)),
            "llvm.scmp" | "llvm.ucmp" => {
                let (below, above) = (graph.compare(less, args[0], args[1]), graph.compare(less, args[1], args[0]));
                let [minus, zero, plus] = [u64::MAX, 0, 1].map(|bits| graph.constant(scalar, bits));
                let rest = graph.select(above, plus, zero);
                graph.select(below, minus, rest)
            }
            _ => {
                let (is_less, is_max) = (graph.compare(less, args[0], args[1]), name.ends_with("max"));
                graph.select(is_less, args[usize::from(is_max)], args[usize::from(!is_max)])
            }
        })
    }

    /// The back end fuses it exactly if the target can.
    fn multiply_add(&mut self, call: Value, scalar: Scalar, args: &[graph::Value]) -> Result<graph::Value, Refusal> {
        if self.has_fma {
            return self.node_for(call, Op::Math(Math::Fma), scalar, args);
        }
        let product = self.node_for(call, Op::Binary(Binary::FMul, NoWrap::default()), scalar, &args[..2])?;
        let fenced = self.graph.math(Math::Fence, &[product]);
        self.node_for(call, Op::Binary(Binary::FAdd, NoWrap::default()), scalar, &[fenced, args[2]])
    }
}

/// Each of LLVM's ten floating-point classes is a range of bit patterns, or for NaNs two.
fn in_classes(graph: &mut graph::Graph, number: graph::Value, classes: u64) -> graph::Value {
    let scalar = graph.scalar(number);
    let (bits, sign) = (graph.reinterpret(number, scalar.as_integer()), 1 << (scalar.bits() - 1));
    let infinity = scalar.float_bits(f64::INFINITY);
    let normal = 1 << infinity.trailing_zeros();
    let quiet = infinity + normal / 2;
    let starts = [0, 1, normal, infinity, infinity + 1, quiet, sign];
    let mut tests = Vec::new();
    for (base, numbers) in [(0, [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
        for (is_wanted, run) in &(0..6).chunk_by(|&at| classes >> numbers[at] & 1 == 1) {
            let run = run.collect_vec();
            let (start, end) = (starts[run[0]], starts[run[run.len() - 1] + 1]);
            let (above, count) =
                (graph.with(Binary::Sub, bits, (base + start) as i64), graph.constant_like(bits, (end - start) as i64));
            tests.extend(is_wanted.then(|| graph.compare(Compare::UnsignedLess, above, count)));
        }
    }
    graph.any(tests)
}
