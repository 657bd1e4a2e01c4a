//! Seeded random choices.

use fastrand::Rng;

pub trait Dice {
    /// The stream with this number among those of a seed. Neighbouring numbers are unrelated.
    fn stream(seed: u64, number: usize) -> Self;
    fn chance(&mut self, percent: u32) -> bool;
    /// List an option several times to make it likelier.
    fn pick<T: Clone>(&mut self, options: &[T]) -> T;
}

impl Dice for Rng {
    fn stream(seed: u64, number: usize) -> Rng {
        let mixed = Rng::with_seed(seed).u64(..) ^ number as u64;
        Rng::with_seed(mixed).fork()
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.usize(..options.len())].clone()
    }
}
