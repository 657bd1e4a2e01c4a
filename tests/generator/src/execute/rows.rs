//! Arrays of pointers. Each build has its arrays at other addresses, so inputs and results hold a pointer
//! as its distance in bytes from element 0 of the array that it points into.

pub const NULL_OFFSET: i64 = i64::MIN;

pub fn to_pointers(bytes: &mut [u8], origin: i64) {
    convert(bytes, |offset| if offset == NULL_OFFSET { 0 } else { origin.wrapping_add(offset) });
}

pub fn to_offsets(bytes: &mut [u8], origin: i64) {
    convert(bytes, |pointer| if pointer == 0 { NULL_OFFSET } else { pointer.wrapping_sub(origin) });
}

fn convert(bytes: &mut [u8], conversion: impl Fn(i64) -> i64) {
    for word in bytes.as_chunks_mut().0 {
        *word = conversion(i64::from_le_bytes(*word)).to_le_bytes();
    }
}
