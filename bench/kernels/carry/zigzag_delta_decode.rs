// Undo zigzag and delta coding in place. Shape seen in: columnar file readers.
// prototype: int32_t kernel(size_t n, int32_t *values, int32_t first);
// inputs: values = ints(n, 0, 500); first = 1000
#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, values: *mut i32, first: i32) -> i32 {
    let mut last = first;
    for value in std::slice::from_raw_parts_mut(values, n) {
        let delta = ((*value as u32) >> 1) as i32 ^ -(*value & 1);
        last = last.wrapping_add(delta);
        *value = last;
    }
    last
}
