// The gradient of a dense layer's weights and biases over a batch, indexed with bounds checks. Shape seen in: small neural-network libraries.
// prototype: void kernel(size_t n, size_t m, size_t k, const float *input, const float *delta, float *dw, float *db);
// depth: 3
// inputs: input = rand(n * k) - 0.5; delta = rand(n * m) - 0.5; dw = zeros(m * k); db = zeros(m)
use std::slice::{from_raw_parts, from_raw_parts_mut};

fn accumulate(batch: usize, outs: usize, ins: usize, input: &[f32], delta: &[f32], dw: &mut [f32], db: &mut [f32]) {
    for o in 0..outs {
        for b in 0..batch {
            let d = delta[b * outs + o];
            db[o] += d;
            for i in 0..ins {
                dw[o * ins + i] += d * input[b * ins + i];
            }
        }
    }
}

#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, m: usize, k: usize, input: *const f32, delta: *const f32, dw: *mut f32, db: *mut f32) {
    let (input, delta) = (from_raw_parts(input, n * k), from_raw_parts(delta, n * m));
    accumulate(n, m, k, input, delta, from_raw_parts_mut(dw, m * k), from_raw_parts_mut(db, m));
}
