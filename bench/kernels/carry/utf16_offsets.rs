// The UTF-16 offset of every character of UTF-8 text. Shape seen in: language servers and text editors.
// prototype: size_t kernel(size_t n, const uint8_t *utf8, uint32_t *offsets);
// inputs: utf8 = text(n, p, bytes([0x80, 0x9f, 0xbf, 0xc3, 0xe2, 0xf0])); offsets = zeros(np.sum(utf8 & 0xc0 != 0x80))
#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, utf8: *const u8, offsets: *mut u32) -> usize {
    let (mut units, mut chars) = (0u32, 0);
    for &byte in std::slice::from_raw_parts(utf8, n).iter().filter(|&&byte| byte as i8 >= -0x40) {
        offsets.add(chars).write(units);
        chars += 1;
        units += if byte >= 0xf0 { 2 } else { 1 };
    }
    chars
}
