//! All the randomness in these tests, which is the same in every run.

pub use lanejam_plan::audit::dice::Dice;
use lanejam_plan::ir::types::Scalar;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// Panics with the smallest failing value.
pub fn for_all<S: Strategy>(cases: u32, values: S, property: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    let config = ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() };
    if let Err(failure) = TestRunner::new(config).run(&values, property) {
        panic!("{failure}");
    }
}

/// For bulk data that is not worth shrinking.
pub trait Elements {
    fn element(&mut self, scalar: Scalar) -> u64;
}

impl Elements for Dice {
    /// Mostly small numbers, so that there are ties; sometimes the ends of the type, a NaN or a negative zero.
    fn element(&mut self, scalar: Scalar) -> u64 {
        let (small, pick, sign) = (self.below(41) as i64 - 20, self.below(4) as usize, 1 << (scalar.bits() - 1));
        match (scalar.is_float(), self.percent(3)) {
            (true, true) => scalar.float_bits([f64::NAN, -0.0, 0.0, -1e9][pick]),
            (true, false) => scalar.float_bits(small as f64 / 7.0),
            (false, true) => [sign, sign - 1, u64::MAX, self.bits()][pick] & scalar.all_ones(),
            (false, false) => small as u64 & scalar.all_ones(),
        }
    }
}
