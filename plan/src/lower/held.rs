//! A value for every lane, kept in variables across blocks.

use super::widen::Wide;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::Variable;

#[derive(Clone)]
pub struct Held {
    variables: Vec<Variable>,
    shape: fn(Vec<Value>) -> Wide,
}

fn parts(wide: &Wide) -> &[Value] {
    match wide {
        Wide::Uniform(value) | Wide::Bits(value) => std::slice::from_ref(value),
        Wide::Cuts(cuts) => &cuts[0],
    }
}

impl Held {
    pub fn new(b: &mut Builder, initial: &Wide) -> Self {
        let shape: fn(Vec<Value>) -> Wide = match initial {
            Wide::Uniform(_) => |values| Wide::Uniform(values[0]),
            Wide::Bits(_) => |values| Wide::Bits(values[0]),
            Wide::Cuts(_) => Wide::from,
        };
        Self { variables: parts(initial).iter().map(|&part| b.variable(part)).collect(), shape }
    }

    pub fn pieces(&self, b: &mut Builder) -> Vec<Value> {
        self.variables.iter().map(|&variable| b.get(variable)).collect()
    }

    pub fn get(&self, b: &mut Builder) -> Wide {
        (self.shape)(self.pieces(b))
    }

    pub fn set(&self, b: &mut Builder, wide: &Wide) {
        for (&variable, &part) in itertools::zip_eq(&self.variables, parts(wide)) {
            b.set(variable, part);
        }
    }
}
