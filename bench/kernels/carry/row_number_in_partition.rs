// ROW_NUMBER() over sorted keys, and the start of each partition. Shape seen in: query engines.
// prototype: size_t kernel(size_t n, const uint64_t *keys, uint32_t *number, size_t room, uint32_t *starts);
// inputs: change = flags(n, p); keys = np.cumsum(change); number = zeros(n); room = int(change[1:].sum()); starts = zeros(room)
use std::slice::{from_raw_parts, from_raw_parts_mut};

#[no_mangle]
pub unsafe extern "C" fn kernel(n: usize, keys: *const u64, number: *mut u32, room: usize, starts: *mut u32) -> usize {
    let (keys, number, starts) = (from_raw_parts(keys, n), from_raw_parts_mut(number, n), from_raw_parts_mut(starts, room));
    let (mut row, mut found) = (1, 0);
    for (i, (pair, slot)) in keys.windows(2).zip(number).enumerate() {
        *slot = row;
        if pair[0] == pair[1] {
            row += 1;
        } else {
            row = 1;
            starts[found] = i as u32 + 1;
            found += 1;
        }
    }
    found
}
