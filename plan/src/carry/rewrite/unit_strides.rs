//! Versions the loop on each run-time stride being one element, as `inc` nearly always is in `y[i * inc]`.

use crate::carry::body::Body;
use crate::rewrite::versioning::UnitStride;

pub fn assume(body: &mut Body) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let replacements = body.live_accesses().iter().find_map(|access| {
            let stride = UnitStride::of(&mut body.graph, &mut affine, access, body.lp.counter)?;
            body.assumptions.versioning.assume(&mut body.graph, &mut affine, stride)
        });
        let Some(mut replacements) = replacements else { return false };
        body.substitute(&mut replacements);
        true
    });
}
