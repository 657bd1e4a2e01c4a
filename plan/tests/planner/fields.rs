//! Accesses of mixed sizes to records and unions, which the planner merges, joins and delays.

use itertools::Itertools;
use lanejam_plan::analysis::alias::Evidence;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar::{self, I8, I16, I32, I64};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::comparison::{Case, Tally, targets};
use crate::dice::for_all;
use crate::sketch::Sketch;

const TRIPS: u64 = 80;
const RECORD_BYTES: i64 = 8;

#[derive(Clone, Copy, Debug)]
struct Field {
    scalar: Scalar,
    /// In elements. It may lie in the next record.
    position: i64,
    is_store: bool,
    /// Its neighbour is stored too, after this many other accesses.
    neighbour_after: Option<usize>,
    /// Which of the two conditions it is made under, if any.
    condition: Option<usize>,
    through_second_pointer: bool,
}

#[derive(Clone, Debug)]
struct Recipe {
    fields: Vec<Field>,
    /// From the first pointer to the second, in records.
    distance: i64,
    /// Type metadata claims, falsely, that no two accesses meet.
    has_false_tags: bool,
    seed: u64,
}

fn fields() -> impl Strategy<Value = Field> {
    let scalars = select(&[I32, I16, I8][..]);
    let neighbours = prop::option::weighted(0.6, 0..3usize);
    let conditions = prop::option::of(0..2usize);
    (scalars, 0..4i64, prop::bool::weighted(0.7), neighbours, conditions, prop::bool::weighted(0.3)).prop_map(
        |(scalar, position, is_store, neighbour_after, condition, through_second_pointer)| Field {
            scalar,
            position,
            is_store,
            neighbour_after: neighbour_after.filter(|_| is_store),
            condition,
            through_second_pointer,
        },
    )
}

fn recipes() -> impl Strategy<Value = Recipe> {
    let distances = select(&[0, 1, -1, 20, -20, 90, -90][..]);
    (vec(fields(), 1..4), distances, any::<bool>(), 0..1000u64)
        .prop_map(|(fields, distance, has_false_tags, seed)| Recipe { fields, distance, has_false_tags, seed })
}

fn load_element(s: &mut Sketch, index: Value) -> Value {
    let array = s.array(I32, TRIPS);
    let array = s.pointer(array);
    let address = s.element(array, index, 4);
    s.load(I32, address, None)
}

impl Recipe {
    fn in_source_order(&self) -> Vec<Field> {
        let mut fields = self.fields.clone();
        for (at, field) in self.fields.iter().enumerate().rev() {
            if let Some(later) = field.neighbour_after {
                let neighbour = Field { position: field.position ^ 1, ..*field };
                fields.insert((at + 1 + later).min(fields.len()), neighbour);
            }
        }
        fields
    }

    fn case(&self) -> Case {
        let mut s = Sketch::new(self.seed);
        let middle = s.array(I64, 4 * TRIPS) + 100 * RECORD_BYTES as u64;
        let first = s.pointer(middle);
        let second = s.pointer(middle.wrapping_add_signed(self.distance * RECORD_BYTES));
        let zero = s.int(0);
        let trips = s.input(I64, TRIPS);
        let index = s.begin(zero, 1);
        let conditions = [(); 2].map(|()| {
            let flag = load_element(&mut s, index);
            s.is_positive(flag)
        });
        let init = s.number(I32, 0);
        let sum = s.carry(init);
        let term = load_element(&mut s, index);
        let mut latest = s.add(sum, term);
        s.set_next(sum, latest);

        for field in self.in_source_order() {
            let array = if field.through_second_pointer { second } else { first };
            let record = s.element(array, index, RECORD_BYTES);
            let address = s.with(Binary::Add, record, field.position * i64::from(field.scalar.bytes()));
            let when = field.condition.map(|at| conditions[at]);
            if field.is_store {
                latest = s.with(Binary::Mul, latest, 77);
                let value = s.convert(latest, field.scalar);
                s.store(address, value, when);
            } else {
                let loaded = s.load(field.scalar, address, when);
                let loaded = s.convert(loaded, I32);
                let more = s.add(latest, loaded);
                latest = when.map_or(more, |when| s.select(when, more, latest));
            }
        }

        let mut case = s.end(trips);
        if self.has_false_tags {
            let origins = case.form.root.accesses().map(|access| access.origin).collect_vec();
            for [a, b] in origins.into_iter().array_combinations() {
                case.form.aliases.record(a, b, Evidence::Types);
            }
        }
        case
    }
}

#[test]
fn fields_and_unions_keep_their_order_whatever_their_tags_claim() {
    let tally = Tally::default();
    for_all(2000, (recipes(), targets()), |(recipe, target)| tally.check(&recipe.case(), target, "force;width=8"));
    tally.assert_covers(600, &["prefix sum"]);
}
