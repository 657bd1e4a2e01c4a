//! Joins stores to neighbouring fields of a small record, so that an array of such records is a plain vector.
//!
//! `out[k].first = a; out[k].second = b;` becomes one store of twice the size, where the later of the two stood.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::carry::body::Body;
use crate::ir::form::Access;
use crate::ir::op::{Binary, Cast};
use crate::ir::types::Scalar;

struct Field {
    access: Access,
    address: Poly,
}

pub fn join(body: &mut Body) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let mut fields = Vec::new();
        for access in body.live_accesses() {
            fields.push(Field { access, address: affine.of(&mut body.graph, access.address).poly });
        }
        let stores = fields.iter().filter(|field| field.access.is_store);
        for (low, high) in stores.clone().cartesian_product(stores) {
            if let Some(joined) = joined_type(body, low, high)
                && !is_read_back(body, &fields, low, high)
            {
                join_pair(body, low.access, high.access, joined);
                return true;
            }
        }
        false
    });
}

/// `Some` if `high` is stored just above `low`, and in the same iterations.
fn joined_type(body: &mut Body, low: &Field, high: &Field) -> Option<Scalar> {
    let size = body.size_of(&low.access);
    let stride = low.address.coefficient(body.lp.counter).as_constant()?;
    // Shuffles put wider fields together for less, where every iteration stores them.
    if size >= Scalar::I32.bytes() && body.graph.is_true(low.access.when) && stride > 0 {
        return None;
    }
    let is_pair = (&high.address - &low.address).as_constant() == Some(size.into())
        && body.size_of(&high.access) == size
        && body.logic.equivalent(&body.graph, low.access.when, high.access.when)
        && stride % i128::from(2 * size) == 0;
    Scalar::integer(2 * size * u8::BITS).filter(|_| is_pair)
}

/// Whether a load below the first of the stores may read part of the pair. The overlap checks would refuse that.
fn is_read_back(body: &Body, fields: &[Field], low: &Field, high: &Field) -> bool {
    let first_store = body.position(low.access.origin).min(body.position(high.access.origin));
    let near = 1 - i128::from(Scalar::I64.bytes())..i128::from(2 * body.size_of(&low.access));
    fields.iter().any(|other| {
        let is_near = (&other.address - &low.address).as_constant().is_some_and(|gap| near.contains(&gap));
        is_near && !other.access.is_store && body.position(other.access.origin) > first_store
    })
}

/// Returns the joined store.
pub fn join_pair(body: &mut Body, low: Access, high: Access, joined: Scalar) -> Access {
    let graph = &mut body.graph;
    let [low_bits, high_bits] = [low, high].map(|store| {
        let bits = graph.reinterpret(store.value, graph.scalar(store.value).as_integer());
        graph.cast(Cast::ZExt, bits, joined)
    });
    let raised = graph.with(Binary::Shl, high_bits, joined.bits() / 2);
    let value = graph.or(low_bits, raised);

    let mut origins = [low.origin, high.origin];
    origins.sort_by_key(|&origin| body.position(origin));
    let [earlier, later] = origins;
    // They are neighbours only if the address that is dropped does not wrap.
    body.assumptions.addresses.push(high.address);
    *body.access(later) = Access { value, origin: later, ..low };
    body.roles.absorb(earlier, later);
    *body.access(later)
}
