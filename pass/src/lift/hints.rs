//! Reads what pragmas, profiles and LLVM's analyses say of a loop.

use itertools::Itertools;
use lanejam_plan::ir::form::{Hints, JamHint};

use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Block;

pub fn hints(host: Host, lp: Loop) -> Hints {
    let width = lp.option("llvm.loop.vectorize.width");
    let no_vectors = width == Some(1)
        || lp.option("llvm.loop.vectorize.enable") == Some(0)
        || lp.option("llvm.loop.vectorize.disable").is_some();
    let branches_within =
        |block: Block| block.successors().into_iter().filter(|&next| lp.contains(next)).unique().count() > 1;
    Hints {
        branches: host.blocks(lp).into_iter().any(branches_within),
        forks_load: false,
        jam: jam_hint(lp),
        no_vectors,
        moves_records: false,
        lacks_byte_shuffles: !host.has_feature("ssse3"),
        tests_overflow: false,
        takes_over: takes_over(host, lp),
        is_flattened: false,
        has_assumptions: false,
        is_unrolled: false,
        width: width.filter(|width| (2..=64).contains(width) && width.is_power_of_two()),
        trips: host.expected_trips(lp),
    }
}

fn takes_over(host: Host, lp: Loop) -> bool {
    lp.header().phis().all(|phi| {
        let Some((preheader, first)) = phi.incoming().into_iter().find(|&(from, _)| !lp.contains(from)) else {
            return false;
        };
        let is_carried = |outer: Loop| outer.header().phis().any(|carried| carried == first);
        host.loop_of(preheader).is_some_and(is_carried) && first.users().all(|user| user == phi)
    })
}

fn jam_hint(lp: Loop) -> JamHint {
    if lp.option("llvm.loop.unroll_and_jam.disable").is_some() {
        return JamHint::Forbidden;
    }
    match lp.option("llvm.loop.unroll_and_jam.count") {
        Some(0 | 1) => JamHint::Forbidden,
        Some(factor) => JamHint::Factor(factor),
        None if lp.option("llvm.loop.unroll_and_jam.enable").is_some() => JamHint::Wanted,
        None => JamHint::Free,
    }
}
