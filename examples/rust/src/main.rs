//! Fills each gap (NaN) in a series with the last reading before it.

const LENGTH: usize = 16384;
const ROUNDS: usize = 10000;

#[inline(never)]
fn forward_fill(x: &[f64], y: &mut [f64]) {
    let mut last = 0.0;
    for (slot, &reading) in y.iter_mut().zip(x) {
        if !reading.is_nan() {
            last = reading;
        }
        *slot = last;
    }
}

fn main() {
    let mut random: u64 = 1;
    let mut readings = vec![f64::NAN; LENGTH];
    for reading in &mut readings {
        random = random * 48271 % 2147483647;
        if random % 2 == 0 {
            *reading = (random % 1000) as f64;
        }
    }
    let mut filled = vec![0.0; LENGTH];
    let mut checksum = 0.0;
    for round in 0..ROUNDS {
        forward_fill(&readings, &mut filled);
        checksum += filled[round];
    }
    println!("checksum {checksum}");
}
