// Nesting depth at each byte, stopping at the first unmatched closer; indexed with bounds checks. Shape seen in: tokenizers.
// prototype: size_t kernel(size_t n, const uint8_t *src, size_t room, int32_t *depths);
// inputs: src = text(n, p, b'(((())'); src[:min(n, 8)] = 40; room = n; depths = zeros(n)
#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, src: *const u8, room: usize, depths: *mut i32) -> usize {
    let (src, depths) = (std::slice::from_raw_parts(src, n), std::slice::from_raw_parts_mut(depths, room));
    let mut depth = 0i32;
    for i in 0..src.len() {
        match src[i] {
            b'(' => depth += 1,
            b')' => depth -= 1,
            _ => {}
        }
        if depth < 0 {
            return i;
        }
        depths[i] = depth;
    }
    n
}
