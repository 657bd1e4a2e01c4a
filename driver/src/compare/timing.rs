//! Sums up the wall-clock times of whole runs.

use serde::Serialize;

use crate::wording::count;

/// Below this, starting the process is a noticeable share of the time.
const SHORT_RUN_SECONDS: f64 = 0.02;

#[derive(Serialize)]
pub struct Timing {
    /// In seconds.
    stock: Spread,
    lanejam: Spread,
    speed_up: Spread,
    runs: usize,
    alternated: bool,
}

impl Timing {
    /// The two lists of seconds have one length, which is not zero.
    pub fn new(stock: Vec<f64>, lanejam: Vec<f64>, alternated: bool) -> Self {
        Self {
            runs: stock.len(),
            speed_up: Spread::of(stock.iter().zip(&lanejam).map(|(stock, lanejam)| stock / lanejam).collect()),
            stock: Spread::of(stock),
            lanejam: Spread::of(lanejam),
            alternated,
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, Spread { low, median, high }) in [("stock", &self.stock), ("lanejam", &self.lanejam)] {
            lines.push(format!("{name:8} {:9.1} ms  ({:.1} to {:.1})", median * 1e3, low * 1e3, high * 1e3));
        }
        let Spread { low, median, high } = self.speed_up;
        let pairs = count(self.runs, "pair");
        lines.push(format!("speed-up {median:9.2}x    ({low:.2} to {high:.2} over {pairs} of runs)"));
        if !self.alternated {
            lines.push("note: one build was timed after the other; build into $LANEJAM_OUT to alternate them".into());
        }
        if self.stock.median < SHORT_RUN_SECONDS {
            lines.push("note: runs this short mostly measure process start-up; give the program more work".into());
        }
        lines
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    low: f64,
    median: f64,
    high: f64,
}

impl Spread {
    fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let last = samples.len() - 1;
        Self { low: samples[0], median: samples[last / 2].midpoint(samples[last.div_ceil(2)]), high: samples[last] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_sample_or_between_the_middle_two() {
        assert_eq!(Spread::of(vec![9.0, 1.0, 2.0]), Spread { low: 1.0, median: 2.0, high: 9.0 });
        assert_eq!(Spread::of(vec![9.0, 1.0, 2.0, 4.0]).median, 3.0);
    }
}
