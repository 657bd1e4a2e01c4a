//! How many iterations one episode may run.

use super::{best, staging};
use crate::MOST_STACK_BYTES;
use crate::carry::body::Role;
use crate::carry::legal::Analysis;
use crate::carry::legal::accesses::VectorAccess;
use crate::carry::legal::finals::Wanted;
use crate::cost::carry as cost;
use crate::ir::types::Scalar;
use crate::lower::loads::LONGEST_RECORD;
use crate::refusal::Refusal;

/// The buffer that [`Builder::dump`](crate::ir::builder::Builder::dump) gives.
const DUMP_BYTES: u32 = 64;

/// `None` if one episode can run the whole loop.
pub fn longest(analysis: &Analysis, width: u32) -> Result<Option<u32>, Refusal> {
    let mut limits = Vec::from_iter(fitting_the_stack(analysis, width)?);
    if analysis.is_open_ended() {
        limits.push(cost::LONGEST_OPEN_EPISODE);
    }
    for cycle in analysis.cycles.iter().filter(|cycle| matches!(cycle.wanted, Wanted::Best(_))) {
        limits.extend(best::most_iterations(analysis.body.graph.scalar(cycle.first().phi), width));
    }
    Ok(limits.into_iter().min())
}

/// The most iterations whose delayed stores fit the stack, if there are any.
fn fitting_the_stack(analysis: &Analysis, width: u32) -> Result<Option<u32>, Refusal> {
    let mut per_iteration = 0;
    let mut fixed = DUMP_BYTES;
    for access in analysis.accesses.iter().filter(|access| access.role == Role::Live) {
        if access.is_delayed() {
            per_iteration += staging::bytes_per_iteration(access);
            fixed += staging::MOST_BYTES_BESIDES;
        } else {
            fixed += width * copied_bytes(analysis, access);
        }
    }
    for cycle in &analysis.cycles {
        if let Wanted::Best(best) = &cycle.wanted {
            // The winning lane of each value is picked through memory.
            fixed += (1 + best.followers.len() as u32) * width * Scalar::I64.bytes();
        }
    }
    match MOST_STACK_BYTES.saturating_sub(fixed).checked_div(per_iteration) {
        Some(fitting) if fitting < width => {
            Err(Refusal::TooLarge { what: "bytes of stores to hold back", limit: MOST_STACK_BYTES as usize })
        }
        Some(fitting) => Ok(Some(fitting.min(cost::LONGEST_STAGED_EPISODE) / width * width)),
        None => Ok(None),
    }
}

/// For each lane. Narrow elements and the fields of records have no masked load, so at the end of a page they are read from
/// a copy on the stack.
fn copied_bytes(analysis: &Analysis, access: &VectorAccess) -> u32 {
    if access.cursor().is_none() && analysis.body.graph.is_true(access.site.when) {
        return 0;
    }
    let stride = access.site.address.coefficient(analysis.body.lp.counter).as_constant();
    match stride.map(|stride| stride / i128::from(access.size())) {
        Some(fields @ 2..=LONGEST_RECORD) => fields as u32 * access.size(),
        _ if access.size() < Scalar::I32.bytes() => 2 * access.size(),
        _ => 0,
    }
}
