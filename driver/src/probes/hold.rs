#[inline(never)]
pub fn hold(x: &[i32], y: &mut [i32]) {
    let mut last = 0;
    for (slot, &value) in y.iter_mut().zip(x) {
        if value > 0 {
            last = value;
        }
        *slot = last;
    }
}
