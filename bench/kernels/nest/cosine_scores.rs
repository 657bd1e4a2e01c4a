// Cosine similarity of a query with every row, by iterator sums. Shape seen in: vector search libraries.
// prototype: void kernel(size_t n, size_t m, const float *rows, const float *query, float *scores);
// depth: 2
// inputs: rows = rand(n * m) - 0.5; query = rand(m) - 0.5; scores = zeros(n)
use std::slice::{from_raw_parts, from_raw_parts_mut};

#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, m: usize, rows: *const f32, query: *const f32, scores: *mut f32) {
    if m == 0 {
        return;
    }
    let (rows, query, scores) = (from_raw_parts(rows, n * m), from_raw_parts(query, m), from_raw_parts_mut(scores, n));
    for (row, score) in rows.chunks_exact(m).zip(scores) {
        let dot: f32 = row.iter().zip(query).map(|(a, b)| a * b).sum();
        let norm: f32 = row.iter().map(|a| a * a).sum();
        *score = dot / norm.sqrt();
    }
}
