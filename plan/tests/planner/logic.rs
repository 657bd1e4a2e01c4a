//! Predicate sets, against truth tables.

use lanejam_plan::analysis::logic::{Logic, MOST_CONDITIONS};
use lanejam_plan::ir::graph::{Graph, Value};
use lanejam_plan::ir::op::{Binary, Op};
use lanejam_plan::ir::types::Scalar;
use proptest::prelude::*;
use proptest::sample::select;

use crate::dice::for_all;
use lanejam_plan::audit::interpreter::Machine;

const CONDITIONS: u32 = 4;

#[derive(Clone, Debug)]
enum Formula {
    Condition(u32),
    Not(Box<Self>),
    Join(Binary, Box<Self>, Box<Self>),
}

impl Formula {
    fn build(&self, graph: &mut Graph) -> Value {
        match self {
            Self::Condition(number) => graph.node(Op::Input(*number), Scalar::Bool, &[]),
            Self::Not(inner) => {
                let inner = inner.build(graph);
                graph.not(inner)
            }
            Self::Join(op, a, b) => {
                let (a, b) = (a.build(graph), b.build(graph));
                graph.binary(*op, a, b)
            }
        }
    }

    /// Bit `row` is set if the formula holds where the conditions are the bits of `row`.
    fn table(&self) -> u16 {
        match self {
            Self::Condition(number) => [0xaaaa, 0xcccc, 0xf0f0, 0xff00][*number as usize],
            Self::Not(inner) => !inner.table(),
            Self::Join(Binary::And, a, b) => a.table() & b.table(),
            Self::Join(Binary::Or, a, b) => a.table() | b.table(),
            Self::Join(_, a, b) => a.table() ^ b.table(),
        }
    }
}

fn formulas() -> impl Strategy<Value = Formula> {
    (0..CONDITIONS).prop_map(Formula::Condition).prop_recursive(4, 12, 2, |inner| {
        let joints = select(&[Binary::And, Binary::Or, Binary::Xor][..]);
        prop_oneof![
            1 => inner.clone().prop_map(|a| Formula::Not(a.into())),
            3 => (joints, inner.clone(), inner).prop_map(|(op, a, b)| Formula::Join(op, a.into(), b.into())),
        ]
    })
}

fn in_row(graph: &Graph, value: Value, row: u64) -> u64 {
    let mut machine = Machine::default();
    machine.inputs = (0..CONDITIONS).map(|at| row >> at & 1).collect();
    machine.value_of(graph, value).expect("the conditions are not poison")
}

#[test]
fn relations_hold_exactly_when_the_truth_tables_say_so() {
    for_all(5000, (formulas(), formulas()), |(p, q)| {
        let (mut graph, mut logic) = (Graph::default(), Logic::default());
        let (a, b, x, y) = (p.build(&mut graph), q.build(&mut graph), p.table(), q.table());
        prop_assert_eq!(logic.implies(&graph, a, b), x & !y == 0);
        prop_assert_eq!(logic.equivalent(&graph, a, b), x == y);
        prop_assert_eq!(logic.exclusive(&graph, a, b), x & y == 0);
        let (a, b) = (logic.set(&graph, a), logic.set(&graph, b));
        prop_assert_eq!(a.or(&b).is_everything(), x | y == u16::MAX);
        Ok(())
    });
}

#[test]
fn tidying_keeps_the_meaning() {
    for_all(3000, formulas(), |p| {
        let mut graph = Graph::default();
        let predicate = p.build(&mut graph);
        let tidy = Logic::default().tidy(&mut graph, predicate);
        prop_assert_eq!((0..16).map(|row| in_row(&graph, tidy, row) << row).sum::<u64>(), u64::from(p.table()));
        prop_assert_eq!(graph.bits_of(tidy).is_some(), [0, u16::MAX].contains(&p.table()));
        Ok(())
    });
}

#[test]
fn assuming_a_context_keeps_the_value_within_it() {
    for_all(3000, (formulas(), formulas(), formulas()), |(p, q, context)| {
        let mut graph = Graph::default();
        let ([a, b, within], [one, two, three]) =
            ([&p, &q, &context].map(|formula| formula.build(&mut graph)), [1, 2, 3].map(|number| graph.int(number)));
        let inner = graph.select(b, two, three);
        let value = graph.select(a, one, inner);
        let simpler = Logic::default().assuming(&mut graph, value, within);
        for row in (0..16).filter(|row| context.table() >> row & 1 == 1) {
            prop_assert_eq!(in_row(&graph, simpler, row), in_row(&graph, value, row));
        }
        let is_decided = context.table() != 0 && context.table() & !p.table() == 0;
        prop_assert!(!is_decided || simpler == one);
        Ok(())
    });
}

#[test]
fn nothing_is_proved_of_too_many_conditions() {
    let (mut graph, mut logic) = (Graph::default(), Logic::default());
    let conditions: Vec<_> = (0..MOST_CONDITIONS + 2).map(|_| graph.define(Scalar::Bool)).collect();
    let (all, any) = (graph.all(conditions.iter().copied()), graph.any(conditions.iter().copied()));
    assert!(
        !logic.implies(&graph, any, all) && !logic.equivalent(&graph, any, all) && !logic.exclusive(&graph, any, all)
    );
    assert_eq!(logic.tidy(&mut graph, all), all);
}
