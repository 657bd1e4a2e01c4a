//! A plan that beats the original only where that mispredicts a branch often. It counts how often the branch's condition
//! changes, and gives way while that is seldom.

use super::Job;
use super::episode::Episode;
use crate::cost::carry::GAINS_ON_MISPREDICTIONS;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::Variable;
use crate::ir::types::{Scalar, low_bits};
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;

const CYCLES_PER_FLIP: f64 = 12.0;
const LEAST_FLIPS: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
pub struct Wager {
    pub condition: Value,
    /// In 256 iterations.
    least_flips: u32,
}

#[derive(Clone, Copy)]
pub struct Watch {
    pub wager: Wager,
    pub flips: Variable,
    /// A trial changes no memory.
    pub is_trial: bool,
}

impl Wager {
    pub const TRIAL: u32 = 128;

    pub fn new(condition: Value, original: f64, gain: f64) -> Self {
        let deficit = original * (GAINS_ON_MISPREDICTIONS.end / gain - 1.0);
        Self { condition, least_flips: ((256.0 * deficit / CYCLES_PER_FLIP).ceil() as u32).max(LEAST_FLIPS) }
    }

    /// Looks at the first iterations without running them, so that the untouched original can still have them all.
    pub(super) fn trial<'a>(
        self,
        b: &mut Builder,
        job: Job<'a>,
        start: &mut Lanes<'a>,
        length: Value,
        [done, credit]: [Variable; 2],
    ) -> Result<Watch, Refusal> {
        let done = b.get(done);
        let (is_first, label) = (b.equals(done, 0), b.open(false));
        let watch = Watch { wager: self, flips: b.zeroed(Scalar::I64), is_trial: true };
        let most = b.int(Self::TRIAL);
        let length = b.min(length, most);
        let episode = Episode::start(b, job, start, credit, Some(watch));
        let run = episode.run_steps(b, length, f64::from(Self::TRIAL / 2))?;
        let (is_lost, is_cut_short) = (watch.is_lost(b, run, 0), b.less(run, length));
        let fails = b.or(is_lost, is_cut_short);
        b.decline_if(fails);
        b.close_if(label, is_first, 1.0);
        Ok(Watch { wager: self, flips: b.zeroed(Scalar::I64), is_trial: false })
    }
}

impl Watch {
    pub fn count(self, b: &mut Builder, lanes: &mut Lanes) {
        let bits = lanes.bits(b, self.wager.condition);
        let shifted = b.with(Binary::LShr, bits, 1);
        let changes = b.xor(bits, shifted);
        let changes = b.with(Binary::And, changes, low_bits(lanes.width - 1) as i64);
        let count = b.count_ones(changes);
        b.increase(self.flips, count);
    }

    pub fn is_lost(self, b: &mut Builder, run: Value, forgiven: u32) -> Value {
        let flips = b.get(self.flips);
        let flips = b.with(Binary::Add, flips, forgiven);
        let (seen, needed) = (b.with(Binary::Mul, flips, 256), b.with(Binary::Mul, run, self.wager.least_flips));
        b.less(seen, needed)
    }
}
