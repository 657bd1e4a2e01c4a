//! How long a processor takes for a mix of operations that do not wait for one another.
//!
//! The figures lie between Zen 3, Zen 4 and recent Intel cores.

/// The operations that the front end issues in a cycle.
const ISSUED_PER_CYCLE: f64 = 5.0;
/// The share of the tightest limit, and of the front end's, in the time. They add up to more than one because no
/// machine overlaps its limits perfectly. The second also lets fewer operations win a tie.
const WEIGHT_OF_BOTTLENECK: f64 = 0.8;
const WEIGHT_OF_FRONT_END: f64 = 0.3;
/// What a scalar load and a scalar store count for. Cores have more ports for them than for vectors.
pub(super) const SCALAR_LOAD: f64 = 0.7;
const SCALAR_STORE: f64 = 0.6;

/// A kind of execution port.
#[derive(Clone, Copy)]
pub(super) enum Port {
    Scalar,
    Vector,
    /// Some of the vector ports.
    Shuffle,
    /// Some of the vector ports.
    Multiply,
    /// Its work is counted in cycles.
    Divide,
    Load,
    Store,
}

impl Port {
    const ALL: [Self; 7] =
        [Self::Scalar, Self::Vector, Self::Shuffle, Self::Multiply, Self::Divide, Self::Load, Self::Store];

    /// The operations that the ports of this kind finish in a cycle.
    fn per_cycle(self) -> f64 {
        match self {
            Self::Scalar => 4.0,
            Self::Vector => 3.5,
            Self::Shuffle => 1.6,
            Self::Multiply | Self::Load => 2.0,
            Self::Divide | Self::Store => 1.0,
        }
    }
}

/// Operations for each kind of port.
#[derive(Clone, Copy, Default)]
pub struct Work([f64; Port::ALL.len()]);

impl Work {
    pub(super) fn on(port: Port, count: f64) -> Self {
        let mut work = Self::default();
        work.add(port, count);
        work
    }

    /// A scalar load or store.
    pub fn of_access(is_store: bool) -> Self {
        if is_store { Self::on(Port::Store, SCALAR_STORE) } else { Self::on(Port::Load, SCALAR_LOAD) }
    }

    pub(super) fn add(&mut self, port: Port, count: f64) {
        self.0[port as usize] += count;
        if matches!(port, Port::Shuffle | Port::Multiply) {
            self.0[Port::Vector as usize] += count;
        }
    }

    pub fn add_scaled(&mut self, other: Self, scale: f64) {
        for (own, more) in self.0.iter_mut().zip(other.0) {
            *own += more * scale;
        }
    }

    pub fn cycles(self) -> f64 {
        let count = |port: Port| self.0[port as usize];
        let issued: f64 = [Port::Scalar, Port::Vector, Port::Load, Port::Store].map(count).iter().sum();
        let busiest = Port::ALL.iter().map(|&port| count(port) / port.per_cycle()).fold(0.0, f64::max);
        let bottleneck = busiest.max(issued / ISSUED_PER_CYCLE);
        WEIGHT_OF_BOTTLENECK * bottleneck + WEIGHT_OF_FRONT_END * issued / ISSUED_PER_CYCLE
    }
}
