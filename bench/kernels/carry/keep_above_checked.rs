// A filter whose cursor is bounds-checked against a slice that is exactly large enough. Shape seen in: Rust query engines.
// prototype: size_t kernel(size_t n, const float *x, float *out, size_t cap, float limit);
// inputs: x = rand(n).astype('f'); limit = np.float32(1 - p); cap = int((x > limit).sum()); out = zeros(cap)
#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, x: *const f32, out: *mut f32, cap: usize, limit: f32) -> usize {
    let (x, out) = (std::slice::from_raw_parts(x, n), std::slice::from_raw_parts_mut(out, cap));
    let mut k = 0;
    for &v in x {
        if v > limit {
            out[k] = v;
            k += 1;
        }
    }
    k
}
