//! Converts 64-bit integers to floats by way of 32 bits.
//!
//! AVX2 has no vector form of `(double)(i - last)` for a `long`, but what is made from an index nearly always fits 32
//! bits. Scalar code takes the steps in which it does not.

use crate::carry::body::Body;
use crate::ir::form::Call;
use crate::ir::op::{Binary, Cast, Op};
use crate::ir::types::Scalar;

pub fn narrow(body: &mut Body) {
    // Only the stores come after the test, so nothing else may depend on the conversion.
    let loads = body.loads().flat_map(|load| [load.address, load.when]);
    let exits = body.lp.exits().map(|exit| exit.when);
    let carried = body.lp.carried.iter().map(|carried| carried.next);
    let calls = body.lp.calls().flat_map(Call::operands);
    let doubts = body.assumptions.doubts.iter().copied();
    let before_test = body.graph.cone(loads.chain(exits).chain(carried).chain(calls).chain(doubts));
    let stores = body.lp.accesses().filter(|access| access.is_store);
    let stored = body.graph.cone(stores.flat_map(|store| [store.value, store.when]));

    for value in stored.into_iter().rev().filter(|value| !before_test.contains(value)) {
        let Op::Cast(Cast::SiToFp | Cast::UiToFp, _) = body.graph[value].op else { continue };
        let wide = body.graph[value].args[0];
        let is_from_index = body.graph.leaves([wide]).iter().any(|leaf| body.entry.resumed.contains(leaf));
        // A test that can raise a flag might read another conversion whose own test is still to come.
        let may_raise = !body.graph.raisers([wide]).is_empty();
        if body.graph.scalar(wide) == Scalar::I64 && is_from_index && !may_raise {
            let narrow = body.graph.cast(Cast::Trunc, wide, Scalar::I32);
            let converted = body.graph.cast(Cast::SiToFp, narrow, body.graph.scalar(value));
            body.replace(value, converted);
            let excess = body.graph.with(Binary::LShr, wide, i32::BITS - 1);
            body.assumptions.doubts.push(body.graph.nonzero(excess));
        }
    }
}
