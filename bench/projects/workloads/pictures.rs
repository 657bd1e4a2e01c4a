//! What the workloads of `image` and `imageproc` share: the pictures, and the timing of a call on them.

use std::hash::{DefaultHasher, Hasher};
use std::hint::black_box;
use std::time::{Duration, Instant};

use image::{ImageBuffer, Pixel};

pub type Picture<P> = ImageBuffer<P, Vec<<P as Pixel>::Subpixel>>;

const LEAST_RUNS: u32 = 2;
const LEAST_TIME: Duration = Duration::from_millis(10);

/// Smooth shades, sharp edges and a little noise, as in a photograph.
fn shade(x: u32, y: u32, channel: usize) -> u8 {
    let edges = 50 * ((x / 37 + y / 29) % 2);
    let mut noise = DefaultHasher::new();
    noise.write(&[x, y, channel as u32].map(u32::to_le_bytes).concat());
    let [x, y, phase] = [f64::from(x), f64::from(y), channel as f64];
    let waves = 50.0 * (0.021 * x + phase).sin() * (0.017 * y).cos() + 20.0 * (0.13 * (x + 2.0 * y) + phase).sin();
    (100.0 + waves) as u8 + edges as u8 + (noise.finish() % 12) as u8
}

fn photograph<P: Pixel<Subpixel = u8>>(width: u32, height: u32, left: u32) -> Picture<P> {
    Picture::from_fn(width, height, |x, y| {
        let channels: [u8; 4] = std::array::from_fn(|channel| shade(left + x, y, channel));
        *P::from_slice(&channels[..P::CHANNEL_COUNT.into()])
    })
}

/// One picture, and a batch of icons.
pub struct Batches<P: Pixel>([Vec<Picture<P>>; 2]);

impl<P: Pixel<Subpixel = u8>> Batches<P> {
    pub fn new() -> Self {
        let icons = (0..16).map(|icon| photograph(32, 32, 32 * icon)).collect();
        Self([vec![photograph(640, 480, 0)], icons])
    }

    pub fn map(&self, change: impl Fn(&Picture<P>) -> Picture<P>) -> Self {
        Self(self.0.each_ref().map(|batch| batch.iter().map(&change).collect()))
    }

    /// Prints, for each batch, a digest of the results and the time of the fastest run.
    pub fn job<Q: Pixel>(&self, call_name: &str, call: impl Fn(&Picture<P>) -> Picture<Q>)
    where
        Q::Subpixel: Into<f64>,
    {
        let chosen = std::env::var("WORKLOAD_CALLS").unwrap_or_default();
        for batch in &self.0 {
            let name = format!("{call_name}, {} of {}x{}", batch.len(), batch[0].width(), batch[0].height());
            if !name.contains(&chosen) {
                continue;
            }
            let mut results = Vec::new();
            let best = fastest(&mut || results = batch.iter().map(|picture| call(black_box(picture))).collect());
            let mut digest = DefaultHasher::new();
            for &sample in results.iter().flat_map(|result| result.as_raw()) {
                digest.write_u64(sample.into().to_bits());
            }
            println!("{name}\t{:016x}\t{:.9}", digest.finish(), best.as_secs_f64());
        }
    }
}

fn fastest(work: &mut dyn FnMut()) -> Duration {
    let first_start = Instant::now();
    let mut best = Duration::MAX;
    let mut runs = 0;
    while runs < LEAST_RUNS || first_start.elapsed() < LEAST_TIME {
        let start = Instant::now();
        work();
        best = best.min(start.elapsed());
        runs += 1;
    }
    best
}
