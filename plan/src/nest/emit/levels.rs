//! Covers a loop's iterations with a main loop and ever narrower remainders.
//!
//! 45 iterations in vectors of 8 could take one step of 32, one of 8, and a last one of 8 that starts at 37.

use crate::cost::nest as cost;

/// A loop that takes `factor` iterations at a time.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub factor: u32,
    /// It runs while at least this many are left. With fewer than `factor`, it moves back over
    /// iterations that are finished, and their lanes are inactive or harmless.
    pub least: u32,
}

impl Level {
    pub const SERIAL: Self = Self::whole(1);

    const fn whole(factor: u32) -> Self {
        Self { factor, least: factor }
    }

    pub fn moves_back(self) -> bool {
        self.least < self.factor
    }
}

pub fn of_unrolling(factor: u32) -> Vec<Level> {
    if factor > 1 { vec![Level::whole(factor), Level::SERIAL] } else { vec![Level::SERIAL] }
}

/// Lanes that never move back.
pub fn of_whole_steps(width: u32, one_vector: u32) -> Vec<Level> {
    let mut factors = vec![width, one_vector, 1];
    factors.dedup();
    factors.into_iter().map(Level::whole).collect()
}

/// A constant count gets exactly the remainder that it needs. Copies that `are_in_lanes` come in powers of two.
pub fn of_copies(copies: u32, count: Option<i128>, are_in_lanes: bool) -> Vec<Level> {
    let mut factors = vec![copies];
    match count.map(|count| (count % i128::from(copies)) as u32) {
        Some(left) if are_in_lanes => factors.extend((0..copies.ilog2()).rev().map(|bit| left & 1 << bit)),
        Some(left) => factors.push(left),
        None => factors.extend(cost::copies_in_remainders(copies, are_in_lanes).iter().chain(&[1])),
    }
    factors.into_iter().filter(|&factor| factor > 0).map(Level::whole).collect()
}

/// The last level takes whatever is left, provided that the loop has `one_vector` of iterations in all.
///
/// The main loop moves back only if `moving_back_is_cheap`, since it would otherwise mask its stores in every step.
pub fn of_lanes(width: u32, one_vector: u32, count: Option<i128>, moving_back_is_cheap: bool) -> Vec<Level> {
    let mut factors = vec![width];
    if cost::has_half_width_remainder(width / one_vector) {
        factors.push(width / 2);
    }
    if width > one_vector || !moving_back_is_cheap {
        factors.push(one_vector);
    }
    let mut levels = Vec::new();
    for (number, &factor) in factors.iter().enumerate() {
        let least = match factors.get(number + 1) {
            None => 1,
            Some(_) if number == 0 && !moving_back_is_cheap => factor,
            Some(&narrower) => cost::least_worth_a_step(factor, narrower),
        };
        levels.push(Level { factor, least });
    }
    match count {
        Some(count) => needed_for(count, &levels),
        None => levels,
    }
}

/// The levels that run for this count. Those that would never move back lose the means to.
fn needed_for(count: i128, levels: &[Level]) -> Vec<Level> {
    let mut needed = Vec::new();
    let mut left = count;
    for &level in levels {
        if left < level.least.into() {
            continue;
        }
        left %= i128::from(level.factor);
        if left >= level.least.into() {
            needed.push(level);
            break;
        }
        needed.push(Level::whole(level.factor));
    }
    needed
}
