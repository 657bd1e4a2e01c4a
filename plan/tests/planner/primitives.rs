//! Each lane primitive against a scalar loop: for every mask of up to 16 lanes, and for samples of wider ones.

use itertools::{Itertools, iproduct};
use lanejam_plan::Target;
use lanejam_plan::analysis::poly::Poly;
use lanejam_plan::ir::builder::Builder;
use lanejam_plan::ir::form::Origin;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::{Binary, Compare};
use lanejam_plan::ir::program::{Program, Variable};
use lanejam_plan::ir::types::Scalar::{self, Bool, F32, F64, I8, I16, I32, I64};
use lanejam_plan::ir::types::{Type, low_bits};
use lanejam_plan::lower::bits::BitMoves;
use lanejam_plan::lower::clamp::Clamped;
use lanejam_plan::lower::masks::Mask;
use lanejam_plan::lower::pack::Reading;
use lanejam_plan::lower::place::Place;
use lanejam_plan::lower::scan::{Combine, Order, Scanned};
use lanejam_plan::lower::transpose::block_columns;
use lanejam_plan::lower::vectors::Span;

use crate::comparison::TARGETS;
use crate::dice::{Dice, Elements};
use lanejam_plan::audit::interpreter::{Lane, Machine, PAGE, ProgramRun};

const SAMPLES: usize = 1500;
const INTEGERS: [Scalar; 4] = [I8, I16, I32, I64];

/// A program that takes its arguments in its first variables and leaves its results in the next ones.
struct Function {
    program: Program,
    results: std::ops::Range<usize>,
}

impl Function {
    fn new<const N: usize>(
        target: Target,
        parameters: [Type; N],
        body: impl FnOnce(&mut Builder, [Value; N]) -> Vec<Value>,
    ) -> Self {
        let mut b = Builder::new(target, parameters);
        let arguments = std::array::from_fn(|at| b.get(Variable(at as u32)));
        let results = body(&mut b, arguments).into_iter().map(|result| b.variable(result).0 as usize).collect_vec();
        let results = results.first().map_or(N..N, |&first| first..first + results.len());
        Self { program: b.finish(results.end), results }
    }

    fn start<'a>(&'a self, machine: &'a mut Machine) -> ProgramRun<'a> {
        ProgramRun::new(&self.program, None, machine)
    }

    fn call(&self, run: &mut ProgramRun, arguments: &[&[u64]]) -> Vec<Vec<u64>> {
        for (variable, argument) in run.variables.iter_mut().zip(arguments) {
            *variable = argument.iter().copied().map(Some).collect();
        }
        run.run().expect("the primitive is well defined");
        let known = |lanes: &[Lane]| lanes.iter().map(|lane| lane.expect("no lane is poison")).collect();
        run.variables[self.results.clone()].iter().map(|lanes| known(lanes)).collect()
    }
}

fn masks(lanes: u32) -> Vec<u64> {
    if lanes <= 16 {
        return (0..1 << lanes).collect();
    }
    let mut dice = Dice(0);
    let sampled = (0..SAMPLES).map(|at| (0..=at % 5).fold(u64::MAX, |mask, _| mask & dice.bits()));
    let sparse = sampled.chain((0..lanes).map(|lane| 1 << lane)).chain([0]);
    sparse.flat_map(|mask| [mask, !mask]).map(|mask| mask & low_bits(lanes)).collect()
}

fn lanes_of(mask: u64, lanes: u32) -> Vec<u64> {
    (0..lanes).map(|lane| mask >> lane & 1).collect()
}

fn elements(dice: &mut Dice, ty: Type) -> Vec<u64> {
    (0..ty.lanes).map(|_| dice.element(ty.scalar)).collect()
}

/// Each vector type of up to `most` lanes, with the first target that takes it whole.
fn shapes(scalars: &[Scalar], most: impl Fn(&Builder, Scalar) -> u32) -> Vec<(Target, Type)> {
    let all = iproduct!(TARGETS, scalars, [2, 4, 8, 16, 32, 64]);
    let fitting = all.filter(|&(target, &scalar, lanes)| lanes <= most(&Builder::new(target, []), scalar));
    fitting.map(|(target, scalar, lanes)| (target, scalar.lanes(lanes))).collect()
}

fn scan_shapes(scalars: &[Scalar]) -> impl Iterator<Item = (Target, Type)> {
    shapes(scalars, Builder::scan_lanes).into_iter().unique_by(|shape| shape.1)
}

/// The state before each lane, after each lane, and at the end in every lane.
fn scalar_scan(lanes: u32, carry: u64, mut step: impl FnMut(u64, usize) -> u64) -> Vec<Vec<u64>> {
    let (lanes, mut states) = (lanes as usize, vec![carry]);
    (0..lanes).for_each(|lane| states.push(step(states[lane], lane)));
    vec![states[..lanes].to_vec(), states[1..].to_vec(), vec![states[lanes]; lanes]]
}

fn outputs(scanned: Scanned) -> Vec<Value> {
    vec![scanned.before, scanned.after, scanned.carry]
}

/// `step` takes the state, a lane's operand, and whether the lane is in the mask.
fn check_scan(
    (target, ty): (Target, Type),
    operand: impl Fn(&mut Dice) -> u64,
    lower: impl FnOnce(&mut Builder, [Value; 3]) -> Scanned,
    step: impl Fn(u64, u64, bool) -> u64,
) {
    let function = Function::new(target, [ty, Bool.lanes(ty.lanes), ty], |b, arguments| outputs(lower(b, arguments)));
    let (mut machine, mut dice) = (Machine::default(), Dice(0));
    let mut run = function.start(&mut machine);
    // Few lanes have few masks, so each is tried with more data.
    for mask in masks(ty.lanes).repeat(if ty.lanes <= 8 { 8 } else { 1 }) {
        let (values, carry) = ((0..ty.lanes).map(|_| operand(&mut dice)).collect_vec(), dice.element(ty.scalar));
        let found = function.call(&mut run, &[&values, &lanes_of(mask, ty.lanes), &vec![carry; values.len()]]);
        let next = |state, lane: usize| step(state, values[lane], mask >> lane & 1 == 1) & ty.scalar.all_ones();
        assert_eq!(found, scalar_scan(ty.lanes, carry, next), "{ty} {values:x?} from {carry:x} under {mask:b}");
    }
}

fn both_forms(b: &mut Builder, vector: Value) -> Mask {
    Mask { vector, bits: b.mask_bits(vector) }
}

#[test]
fn propagation_holds_the_latest_definition() {
    for (target, ty) in scan_shapes(&[I8, I16, I32, I64, F32, F64]) {
        let lower = |b: &mut Builder, [values, mask, carry]: [Value; 3]| {
            let mask = both_forms(b, mask);
            b.propagate(values, mask, carry)
        };
        let step = |held, value, is_defined| if is_defined { value } else { held };
        check_scan((target, ty), |dice| dice.bits() & ty.scalar.all_ones(), lower, step);
    }
}

fn combine(op: Combine, scalar: Scalar, best: u64, later: u64) -> u64 {
    let Order { less, is_max, ties_replace } = match op {
        Combine::Plain(Binary::Add) => return best.wrapping_add(later),
        Combine::Plain(Binary::And) => return best & later,
        Combine::Plain(Binary::Or) => return best | later,
        Combine::Plain(_) => return best ^ later,
        Combine::Extreme(order) => order,
    };
    let order = match (less, scalar) {
        (Compare::SignedLess, _) => scalar.signed(later).partial_cmp(&scalar.signed(best)),
        (Compare::UnsignedLess, _) => later.partial_cmp(&best),
        (_, F32) => f32::from_bits(later as u32).partial_cmp(&f32::from_bits(best as u32)),
        _ => f64::from_bits(later).partial_cmp(&f64::from_bits(best)),
    };
    let replaces = order.is_some_and(|order| if order.is_eq() { ties_replace } else { order.is_gt() == is_max });
    if replaces { later } else { best }
}

fn extremes(less: Compare) -> impl Iterator<Item = Combine> {
    iproduct!([true, false], [false, true])
        .map(move |(is_max, ties_replace)| Combine::Extreme(Order { less, is_max, ties_replace }))
}

/// The callers keep NaNs out of the operands, though not out of the carry.
fn scan_operand(dice: &mut Dice, scalar: Scalar) -> u64 {
    let float = [0.0, -0.0, 0.0, -0.0, 1.5, -1.5, f64::INFINITY, f64::NEG_INFINITY][dice.below(8) as usize];
    if scalar.is_float() { scalar.float_bits(float) } else { dice.element(scalar) }
}

fn operations(scalar: Scalar) -> Vec<Combine> {
    if scalar.is_float() {
        return extremes(Compare::FloatLess).collect();
    }
    let plain = [Binary::Add, Binary::Xor, Binary::Or, Binary::And].map(Combine::Plain);
    plain.into_iter().chain(extremes(Compare::SignedLess)).chain(extremes(Compare::UnsignedLess)).collect()
}

#[test]
fn scans_combine_all_earlier_lanes() {
    for (target, ty) in scan_shapes(&[I8, I16, I32, I64, F32, F64]) {
        for op in operations(ty.scalar) {
            let function =
                Function::new(target, [ty, ty], |b, [values, carry]| outputs(b.scan(op, values, None, carry)));
            let (mut machine, mut dice) = (Machine::default(), Dice(0));
            let mut run = function.start(&mut machine);
            for _ in 0..200 {
                let values = (0..ty.lanes).map(|_| scan_operand(&mut dice, ty.scalar)).collect_vec();
                let carry = dice.element(ty.scalar);
                let step = |state, lane: usize| combine(op, ty.scalar, state, values[lane]) & ty.scalar.all_ones();
                let found = function.call(&mut run, &[&values, &vec![carry; values.len()]]);
                assert_eq!(found, scalar_scan(ty.lanes, carry, step), "{op:?} of {ty} {values:x?} from {carry:x}");
            }
        }
    }
}

#[test]
fn scans_start_afresh_at_each_reset() {
    for (target, ty) in scan_shapes(&[I8, I16, I32, I64, F32]) {
        // A sum, `Xor` and the idempotent operations are the three ways in which resets are lowered.
        let ways = if ty.lanes != 16 {
            usize::MAX
        } else if ty.scalar.is_float() {
            1
        } else {
            3
        };
        for op in operations(ty.scalar).into_iter().take(ways) {
            let lower = |b: &mut Builder, [values, mask, carry]: [Value; 3]| {
                let resets = both_forms(b, mask);
                b.scan(op, values, Some(resets), carry)
            };
            let step = |state, value, resets| if resets { value } else { combine(op, ty.scalar, state, value) };
            check_scan((target, ty), |dice| scan_operand(dice, ty.scalar), lower, step);
        }
    }
}

#[test]
fn counts_add_a_step_in_the_lanes_of_the_mask() {
    for (target, ty) in scan_shapes(&INTEGERS) {
        let lower = |b: &mut Builder, [_, mask, carry]: [Value; 3]| {
            let (step, counted) = (b.constant(ty.scalar, 3), both_forms(b, mask));
            b.count(step, counted, None, carry)
        };
        check_scan((target, ty), |_| 0, lower, |count, _, is_counted| count.wrapping_add(3 * u64::from(is_counted)));
    }
}

#[test]
fn counts_restart_at_each_reset() {
    for (target, ty) in scan_shapes(&INTEGERS) {
        // The lanes with an odd restart value are counted.
        let lower = |b: &mut Builder, [restarts, mask, carry]: [Value; 3]| {
            let (step, odd) = (b.constant(ty.scalar, 3), b.with(Binary::And, restarts, 1));
            let odd = b.nonzero(odd);
            let (counted, resets) = (both_forms(b, odd), both_forms(b, mask));
            b.count(step, counted, Some((resets, restarts)), carry)
        };
        let step = |count: u64, restart, resets| if resets { restart } else { count.wrapping_add(3 * (restart & 1)) };
        check_scan((target, ty), |dice| dice.element(ty.scalar), lower, step);
    }
}

#[test]
fn a_bit_is_set_cleared_toggled_or_kept() {
    for (width, toggles, overwrites) in iproduct!([2, 4, 8, 16, 32, 64], [false, true], [false, true]) {
        let function = Function::new(Target::AVX2, [I64.into(); 3], |b, [if_clear, if_set, carry]| {
            outputs(b.scan_bit([if_clear, if_set], BitMoves { toggles, overwrites }, width, carry))
        });
        let (mut machine, mut dice, masks) = (Machine::default(), Dice(0), masks(width));
        let mut run = function.start(&mut machine);
        let pairs = match width {
            ..=8 => iproduct!(masks.clone(), masks).collect_vec(),
            _ => masks.iter().map(|&mask| (mask, masks[dice.below(masks.len() as u64) as usize])).collect(),
        };
        for ((first, second), carry) in iproduct!(pairs, [0, 1]) {
            let (if_clear, if_set) = match (toggles, overwrites) {
                (true, true) => (first, second),
                (true, false) => (first, first ^ low_bits(width)),
                (false, true) => (first, first | second),
                (false, false) => (0, low_bits(width)),
            };
            let states = scalar_scan(width, carry, |bit, lane| [if_clear, if_set][bit as usize] >> lane & 1);
            let bits = |lanes: &[u64]| lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane);
            let found = function.call(&mut run, &[&[if_clear], &[if_set], &[carry]]).concat();
            assert_eq!(found, [bits(&states[0]), bits(&states[1]), states[2][0]], "{if_clear:b}, {if_set:b}, {carry}");
        }
    }
}

#[test]
fn a_clamped_sum_is_exact_while_nothing_wraps() {
    for ((target, ty), has_low, has_high) in
        iproduct!(scan_shapes(&[I32, I64]).collect_vec(), [true, false], [true, false])
    {
        let function = Function::new(target, [ty; 4], |b, [add, low, high, carry]| {
            outputs(b.scan_clamped(Clamped { add, low: has_low.then_some(low), high: has_high.then_some(high) }, carry))
        });
        let (mut machine, mut dice) = (Machine::default(), Dice(0));
        let mut run = function.start(&mut machine);
        for _ in 0..SAMPLES {
            // The bounds differ from lane to lane, and sometimes cross.
            let [add, low, high, carry] = [-20, -45, 5, -20].map(|least: i64| {
                (0..ty.lanes).map(|_| (least + dice.below(60) as i64) as u64 & ty.scalar.all_ones()).collect_vec()
            });
            let step = |state, lane: usize| {
                let [state, add, low, high] =
                    [state, add[lane], low[lane], high[lane]].map(|bits| ty.scalar.signed(bits));
                let raised = if has_low { low.max(state + add) } else { state + add };
                (if has_high { high.min(raised) } else { raised }) as u64 & ty.scalar.all_ones()
            };
            let found = function.call(&mut run, &[&add, &low, &high, &vec![carry[0]; add.len()]]);
            assert_eq!(found, scalar_scan(ty.lanes, carry[0], step), "{ty} {add:x?} {low:x?} {high:x?}");
        }
    }
}

#[test]
fn packing_moves_the_kept_lanes_to_the_front() {
    let shapes = shapes(&[I8, I16, I32, I64, F64], Builder::pack_lanes);
    for (target, ty) in shapes.into_iter().unique_by(|&(target, ty)| (target.has_compress(ty.scalar), ty)) {
        let function = Function::new(target, [ty, Bool.lanes(ty.lanes)], |b, [values, mask]| {
            let kept = both_forms(b, mask);
            vec![b.pack(values, kept)]
        });
        let (mut machine, mut dice) = (Machine::default(), Dice(0));
        let mut run = function.start(&mut machine);
        for mask in masks(ty.lanes) {
            let (values, mask) = (elements(&mut dice, ty), lanes_of(mask, ty.lanes));
            let kept = values.iter().zip(&mask).filter(|lane| *lane.1 == 1).map(|lane| *lane.0).collect_vec();
            assert_eq!(function.call(&mut run, &[&values, &mask])[0][..kept.len()], kept, "{ty} under {mask:?}");
        }
    }
}

#[test]
fn unpacking_reads_no_further_than_the_last_element_used() {
    for reading in [Reading::Advancing, Reading::Retreating, Reading::Before, Reading::After] {
        let shapes = shapes(&INTEGERS, |b, scalar| b.unpack_lanes(scalar, reading)).into_iter();
        for (target, ty) in shapes.unique_by(|&(target, ty)| (target.avx512, target.has_compress(ty.scalar), ty)) {
            let function = Function::new(target, [I64.into(), Bool.lanes(ty.lanes)], |b, [cursor, mask]| {
                let advances = both_forms(b, mask);
                vec![b.unpack(ty.scalar, cursor, advances, reading, Origin(0))]
            });
            let (mut machine, size, count) =
                (Machine::default(), u64::from(ty.scalar.bytes()), u64::from(ty.lanes) + 1);
            let dense = (1..=count).map(Some).collect_vec();
            // The array ends at the end of a page, or in the middle of one.
            let arrays = [PAGE - count * size, 64].map(|into_page| machine.memory.place(ty.scalar, &dense, into_page));
            let mut run = function.start(&mut machine);
            for (mask, array) in iproduct!(masks(ty.lanes), arrays) {
                let reads = (0..ty.lanes).filter(|lane| reading.is_by_every_lane() || mask >> lane & 1 == 1);
                let passed = |lane| (mask & low_bits(lane + u32::from(reading == Reading::After))).count_ones();
                let reads = reads.map(|lane| (lane as usize, u64::from(passed(lane)))).collect_vec();
                let used = reads.last().map_or(0, |read| read.1 + 1);
                let (first, step) = if reading == Reading::Retreating { (count - 1, -1) } else { (count - used, 1) };
                let found = function.call(&mut run, &[&[array + first * size], &lanes_of(mask, ty.lanes)]);
                for (lane, offset) in reads {
                    assert_eq!(
                        found[0][lane],
                        first.wrapping_add_signed(step * offset as i64) + 1,
                        "lane {lane} of {ty}, {reading:?} under {mask:b}"
                    );
                }
            }
        }
    }
}

/// Each type with a number of rows that fills whole blocks.
fn block_shapes() -> impl Iterator<Item = (Target, Type)> {
    let shapes = shapes(&[I8, I16, F32, I64], |b, scalar| b.target.lanes(scalar));
    shapes.into_iter().filter(|shape| shape.1.bytes() >= 16).unique_by(|shape| shape.1)
}

/// Rows of one block and one element more.
fn rows(address: Value, ty: Type) -> Vec<Place> {
    let scalar = ty.scalar;
    let mut place = Place::row(address, scalar);
    place.stride = Poly::from(i128::from(16 + scalar.bytes()));
    (0..ty.lanes).map(|row| place.moved(&(&place.stride * i128::from(row)))).collect()
}

#[test]
fn a_block_is_loaded_as_its_columns() {
    for (target, ty) in block_shapes() {
        let function = Function::new(target, [I64.into()], |b, [address]| {
            b.load_block(&rows(address, ty), Span { first: 0, lanes: ty.lanes }, Origin(0))
        });
        let (mut machine, mut dice, side) = (Machine::default(), Dice(0), block_columns(ty.scalar) as usize);
        let cells = (1..ty.lanes as usize * (side + 1)).map(|_| dice.bits() & ty.scalar.all_ones()).collect_vec();
        let address = machine.memory.place(ty.scalar, &cells.iter().copied().map(Some).collect_vec(), 0);
        let columns = (0..side).map(|column| cells[column..].iter().step_by(side + 1).copied().collect_vec());
        assert_eq!(function.call(&mut function.start(&mut machine), &[&[address]]), columns.collect_vec(), "{ty}");
    }
}

#[test]
fn a_block_is_stored_in_the_wanted_rows_only() {
    for (target, ty) in block_shapes() {
        let (side, size) = (block_columns(ty.scalar), u64::from(ty.scalar.bytes()));
        let cell = |row: u32, column: u32| Dice((row * side + column).into()).bits() & ty.scalar.all_ones() | 1;
        let function = Function::new(target, [I64.into(), Bool.lanes(ty.lanes)], |b, [address, mask]| {
            let column = |column| b.lane_constants(ty.scalar, (0..ty.lanes).map(|row| cell(row, column) as i64));
            let columns = (0..side).map(column).collect();
            let wanted = (0..ty.lanes).map(|row| b.extract(mask, row)).collect_vec();
            b.store_block(&rows(address, ty), Span { first: 0, lanes: ty.lanes }, columns, &wanted, Origin(0));
            vec![]
        });
        // Each row has its own bit, so wide blocks need no more than a sample of the masks.
        for mask in masks(ty.lanes).into_iter().step_by(if ty.lanes > 8 { 37 } else { 1 }) {
            let mut machine = Machine::default();
            let address = machine.memory.place(ty.scalar, &vec![Some(0); (ty.lanes * (side + 1)) as usize], 0);
            function.call(&mut function.start(&mut machine), &[&[address], &lanes_of(mask, ty.lanes)]);
            for ((row, column), at) in iproduct!(0..ty.lanes, 0..=side).zip(0..) {
                let expected = if mask >> row & 1 == 1 && column < side { cell(row, column) } else { 0 };
                assert_eq!(
                    machine.memory.load(address + at * size, ty.scalar),
                    Ok(Some(expected)),
                    "{ty} under {mask:b}"
                );
            }
        }
    }
}
