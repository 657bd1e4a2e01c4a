//! Covers a loop's iterations with a main loop and ever narrower remainders.

use super::schedule::Mode;

/// A loop that takes `factor` iterations at a time.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub factor: u32,
    /// It runs while at least this many are left. With fewer than `factor`, it moves back over
    /// iterations that are already done, and their stores are masked or harmless.
    pub least: u32,
}

impl Level {
    pub fn whole(factor: u32) -> Self {
        Self { factor, least: factor }
    }

    pub fn overlaps(self) -> bool {
        self.least < self.factor
    }
}

/// A constant count gets exactly the remainder that it needs.
pub fn of_copies(factor: u32, trips: Option<i128>, inner: impl Fn(Mode) -> bool) -> Vec<Level> {
    let is_across = inner(Mode::Across);
    let rest = match trips.map(|trips| (trips % i128::from(factor)) as u32) {
        Some(left) if is_across => (0..4).rev().map(|bit| left & 1 << bit).collect(),
        Some(left) => vec![left],
        None if is_across => vec![if factor > 8 { 8 } else { 0 }, 4, 1],
        None => vec![if factor > 4 { 2 } else { 0 }, 1],
    };
    [factor].into_iter().chain(rest.into_iter().filter(|rest| (1..factor).contains(rest))).map(Level::whole).collect()
}

/// `narrowest` is one vector. `overlap_is_cheap` unless masking the stores would slow the main loop.
pub fn of_lanes(width: u32, narrowest: u32, trips: Option<i128>, overlap_is_cheap: bool) -> Vec<Level> {
    let half = (width >= 4 * narrowest).then_some(width / 2);
    let factors: Vec<_> =
        [width].into_iter().chain(half).chain((width > narrowest || !overlap_is_cheap).then_some(narrowest)).collect();
    let mut left = trips;
    let level = |(at, &factor): (usize, &u32)| {
        // Two steps of the next level would cost about as much as one of this.
        let least = factors
            .get(at + 1)
            .map_or(1, |next| if at == 0 && !overlap_is_cheap { factor } else { (factor / 2).min(2 * next) + 1 });
        let Some(count) = &mut left else { return Some(Level { factor, least }) };
        let (runs, rest) = (*count >= least.into(), *count % i128::from(factor));
        let takes_rest = rest >= least.into();
        *count = if takes_rest { 0 } else { rest };
        runs.then_some(Level { factor, least: if takes_rest { least } else { factor } })
    };
    factors.iter().enumerate().filter_map(level).collect()
}
