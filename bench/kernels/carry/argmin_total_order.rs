// Position of the smallest value, the last on ties, passing over NaN. Shape seen in: Rust data-frame libraries.
// prototype: int64_t kernel(size_t n, const float *x);
// inputs: x = np.round(holes(n, p) * 1000)
#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, x: *const f32) -> i64 {
    let values = std::slice::from_raw_parts(x, n).iter().copied().enumerate();
    let (at, _) = values
        .filter(|(_, v)| !v.is_nan())
        .fold((-1, f32::INFINITY), |(at, low), (i, v)| if v <= low { (i as i64, v) } else { (at, low) });
    at
}
