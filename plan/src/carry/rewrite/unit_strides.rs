//! Versions the loop on each run-time stride being one element, as `inc` nearly always is in `y[i * inc]`.
//!
//! In `out[0] = r; out[1] = g; out[2] = b; out += step;` the element is the whole record.

use itertools::Itertools;

use crate::Note;
use crate::analysis::affine::Affine;
use crate::carry::body::Body;
use crate::lower::records::MOST_FIELDS;
use crate::rewrite::versioning::UnitStride;

pub fn assume(body: &mut Body) {
    // That takes any step, and leaves no other variable one.
    if super::padded_records::join(body).is_some() {
        return;
    }
    super::repeat(body, |body| {
        let mut affine = body.affine();
        if let Some(stride) = of_record(body, &mut affine)
            && let Some(mut replacements) = body.assumptions.versioning.assume(&mut body.graph, &mut affine, stride)
        {
            body.substitute(&mut replacements);
            body.notes.push(Note::plain("records at a variable step"));
            return true;
        }
        let replacements = body.live_accesses().iter().find_map(|access| {
            let stride = UnitStride::of(&mut body.graph, &mut affine, access, body.lp.counter)?;
            body.assumptions.versioning.assume(&mut body.graph, &mut affine, stride)
        });
        let Some(mut replacements) = replacements else { return false };
        body.substitute(&mut replacements);
        true
    });
}

/// The stride at which stores to neighbouring fields would leave no gap.
fn of_record(body: &mut Body, affine: &mut Affine) -> Option<UnitStride> {
    let mut stores = Vec::new();
    for store in body.live_accesses().iter().filter(|access| access.is_store) {
        stores.push((affine.of(&mut body.graph, store.address).poly, i128::from(body.size_of(store))));
    }
    let sorted = stores.iter().sorted_by_key(|(address, _)| address.constant_term());
    sorted.into_iter().find_map(|(first, size)| {
        let is_stored = |field: &i128| stores.contains(&(first + field * size, *size));
        let fields = (0..MOST_FIELDS as i128).take_while(is_stored).count() as i128;
        UnitStride::of_size(&first.coefficient(body.lp.counter), fields * size).filter(|_| fields > 1)
    })
}
