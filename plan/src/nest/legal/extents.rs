//! Finds the bytes that an access may touch in the whole nest.

use crate::analysis::guards::Extent;
use crate::nest::context::Nest;
use crate::nest::loops::Access;

pub fn of(nest: &mut Nest, access: &Access) -> Option<Extent> {
    nest.guards.extent(&nest.graph, &access.address, access.scalar.bytes())
}
