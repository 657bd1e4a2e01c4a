// A low-pass filter that keeps every second output. Shape seen in: resamplers.
// prototype: void kernel(size_t n, size_t m, const float *input, const float *taps, float *output);
// depth: 2
// inputs: input = rand(2 * n + m) - 0.5; taps = rand(m) - 0.5; output = zeros(n)
use std::slice::{from_raw_parts, from_raw_parts_mut};

#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, m: usize, input: *const f32, taps: *const f32, output: *mut f32) {
    let (input, taps) = (from_raw_parts(input, 2 * n + m), from_raw_parts(taps, m));
    for (i, out) in from_raw_parts_mut(output, n).iter_mut().enumerate() {
        let window = &input[2 * i..2 * i + m];
        *out = window.iter().zip(taps.iter().rev()).fold(0.0, |sum, (x, h)| sum + x * h);
    }
}
