//! Makes one store of a record that ends in a constant, and whose step is known only at run time.
//!
//! ```c
//! out[0] = r; out[1] = g; out[2] = b; out[3] = 255; out += step;
//! ```
//!
//! Such a loop serves a step of 3 as well as one of 4, since the next pixel then overwrites the padding. So it is not
//! versioned on either. Each lane stores its record as one integer, in the source's order, which is right for any step.

use itertools::Itertools;

use super::fields;
use crate::Note;
use crate::carry::body::Body;
use crate::ir::form::Access;
use crate::ir::types::Scalar;

/// `None` if the loop has no such record.
pub fn join(body: &mut Body) -> Option<()> {
    let [red, green, blue, padding] = record(body)?;
    let half = Scalar::integer(2 * body.size_of(&red) * u8::BITS)?;
    let whole = Scalar::integer(2 * half.bits())?;
    let low = fields::join_pair(body, red, green, half);
    let high = fields::join_pair(body, blue, padding, half);
    let store = fields::join_pair(body, low, high, whole);
    body.notes.push(Note::of("padded records", store.origin));
    Some(())
}

/// The stores in the order of their addresses, if no other access has a variable step.
fn record(body: &mut Body) -> Option<[Access; 4]> {
    let mut affine = body.affine();
    let mut fields = Vec::new();
    for access in body.live_accesses() {
        let address = affine.of(&mut body.graph, access.address).poly;
        if address.coefficient(body.lp.counter).as_constant().is_none() {
            fields.push((access, address));
        }
    }
    fields.sort_by_key(|(_, address)| address.constant_term());
    let (first, start) = fields.first()?;
    let size = body.size_of(first);
    for ((field, address), number) in fields.iter().zip(0..) {
        let is_in_place = body.size_of(field) == size && *address == start + number * i128::from(size);
        if !is_in_place || !field.is_store || !body.graph.is_true(field.when) {
            return None;
        }
    }
    let record: [Access; 4] = fields.into_iter().map(|(field, _)| field).collect_array()?;
    body.graph.bits_of(record[3].value).map(|_| record)
}
