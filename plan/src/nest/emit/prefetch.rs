//! Prefetches for the walks that the CPU's own prefetchers do not follow.
//!
//! With `j` in lanes, `for (j...) for (i...) s += a[i][j];` visits each row once in every step of `j`. While it is in a
//! row, it asks for the columns that the next step will take.
//!
//! Jammed, `for (i...) for (e = first[i]; e < first[i + 1]; e++) s += value[e];` reads one array as several short
//! streams. While it does, it asks for what follows the last of them, in order. So does a sum over rows of
//! bytes, whose lanes go through a row faster than the CPU can notice it.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::cost::traffic::{self, LINE_BYTES};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::place::Place;
use crate::lower::widen::Lanes;
use crate::nest::context::Nest;
use crate::nest::legal::Legal;
use crate::nest::loops::Loop;
use crate::nest::schedule::Mode;

pub fn next_columns(b: &mut Builder, nest: &Nest, legal: &Legal, lp: &Loop, copies: &[Lanes], iteration: Value) {
    let width = copies[0].width;
    let Some(lane_counter) = copies[0].lane_counter.filter(|&counter| counter != lp.counter) else { return };
    let is_in_main_loop = legal.schedule().get(&lane_counter) == Some(&Mode::Lanes(width));
    if !is_in_main_loop || !lp.is_innermost() {
        return;
    }
    let mut places = Vec::new();
    for access in lp.accesses() {
        if traffic::needs_prefetch(lp, access) && legal.tree().is_strided_in(nest, lp, &access.address) {
            for copy in copies {
                let mut lanes = copy.fork();
                lanes.set_counter(lp.counter, iteration.into());
                places.extend(lanes.regular_place(b, &access.address, access.scalar));
            }
        }
    }
    for place in places.iter().unique() {
        fetch_beyond(b, place, width);
    }
}

pub fn next_rows(b: &mut Builder, nest: &Nest, legal: &Legal, lp: &Loop, copies: &[Lanes], iteration: Value) {
    let tree = legal.tree();
    let [_, .., last] = copies else { return };
    if last.width > 1 || !lp.is_innermost() || tree.is_affine(nest, &lp.trips) {
        return;
    }
    for load in lp.accesses().filter(|access| !access.is_store) {
        let starts_with_count =
            load.address.atoms().any(|atom| lp.trips.has(atom) && !tree.is_affine(nest, &atom.into()));
        if starts_with_count && tree.is_strided_in(nest, lp, &load.address) {
            let mut lanes = last.fork();
            let end = lanes.translate(b, &lp.trips);
            lanes.set_counter(lp.counter, &end + &(&Poly::from(iteration) * copies.len() as i128));
            let address = lanes.place(b, &load.address, load.scalar).lane(b, 0);
            b.prefetch(address, copies.len() as u32 * load.scalar.bytes());
        }
    }
}

pub fn next_narrow_rows(b: &mut Builder, nest: &Nest, legal: &Legal, lp: &Loop, copies: &[Lanes], iteration: Value) {
    let tree = legal.tree();
    let [first, _, ..] = copies else { return };
    let root = tree.root.counter;
    let is_jammed = matches!(legal.schedule().get(&root), Some(Mode::Copies(_)));
    if !is_jammed || !lp.is_innermost() || first.lane_counter != Some(lp.counter) || lp.carried.is_empty() {
        return;
    }
    let number = copies.len() as i128;
    for load in lp.accesses().filter(|access| !access.is_store && access.scalar.bytes() < 4) {
        let is_contiguous = load.address.coefficient(lp.counter) == i128::from(load.scalar.bytes()).into();
        if !is_contiguous || !load.address.has(root) || !tree.is_affine(nest, &load.address) {
            continue;
        }
        let within_row = load.address.filter(|atoms| atoms.iter().any(|&atom| atom != root && tree.is_counter(atom)));
        let next_rows = &load.address + &(&load.address.coefficient(root) * number);
        let ahead = &next_rows + &(&within_row * (number - 1));
        let mut lanes = first.fork();
        lanes.set_counter(lp.counter, iteration.into());
        let address = lanes.place(b, &ahead, load.scalar).lane(b, 0);
        b.prefetch(address, copies.len() as u32 * first.width * load.scalar.bytes());
    }
}

fn fetch_beyond(b: &mut Builder, place: &Place, width: u32) {
    let bytes = width * place.scalar.bytes();
    let first = match place.direction() {
        // The lines are counted back from the last byte, since one that these columns share has been fetched already.
        Some(1) => i128::from(2 * bytes - 1 - (bytes - 1) / LINE_BYTES * LINE_BYTES),
        Some(_) => -i128::from(2 * bytes),
        None => return,
    };
    let address = place.moved(&Poly::from(first)).lane(b, 0);
    b.prefetch(address, bytes);
}
