//! Every string distance, between texts of many lengths and copies of them with mistakes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

fn pairs() -> Vec<(String, String)> {
    let mut state = 1u64;
    let mut random = move |bound: u64| {
        state = state * 48271 % 0x7fff_ffff;
        (state % bound) as u8
    };
    let pair = |length| {
        let letters = (0..length).map(|_| {
            let letter = b'a' + random(26);
            (char::from(letter), char::from(if random(8) == 0 { b'a' + random(26) } else { letter }))
        });
        letters.collect()
    };
    (0..300).map(pair).collect()
}

fn job<T: Hash>(name: &str, distance: impl Fn(&str, &str) -> T) {
    let (pairs, mut digest) = (pairs(), DefaultHasher::new());
    let start = Instant::now();
    for (text, copy) in &pairs {
        distance(text, copy).hash(&mut digest);
    }
    println!("{name}\t{:016x}\t{:.9}", digest.finish(), start.elapsed().as_secs_f64());
}

fn main() {
    job("hamming", |a, b| strsim::hamming(a, b).ok());
    job("levenshtein", strsim::levenshtein);
    job("osa_distance", strsim::osa_distance);
    job("damerau_levenshtein", strsim::damerau_levenshtein);
    job("jaro_winkler", |a, b| strsim::jaro_winkler(a, b).to_bits());
    job("sorensen_dice", |a, b| strsim::sorensen_dice(a, b).to_bits());
}
