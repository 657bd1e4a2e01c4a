//! Sorts the live accesses by address, for the rewrites of memory.

use itertools::Itertools;

use crate::analysis::affine::Affine;
use crate::analysis::poly::Poly;
use crate::carry::body::Body;
use crate::ir::form::{Access, Origin};

/// Live accesses of one size to the same address, in source order.
pub struct Class {
    pub address: Poly,
    pub size: u32,
    pub accesses: Vec<Access>,
    /// What the polynomial needs, to be the address of each of them.
    pub needs: Vec<Poly>,
}

pub fn of(body: &mut Body, affine: &mut Affine) -> Vec<Class> {
    let mut classes: Vec<Class> = Vec::new();
    for access in body.live_accesses() {
        let address = affine.of(&mut body.graph, access.address);
        let size = body.size_of(&access);
        match classes.iter_mut().find(|class| class.address == address.poly && class.size == size) {
            Some(class) => {
                class.accesses.push(access);
                class.needs.extend(address.needs);
            }
            None => classes.push(Class { address: address.poly, size, accesses: vec![access], needs: address.needs }),
        }
    }
    classes
}

impl Class {
    pub fn origins(&self) -> Vec<Origin> {
        self.accesses.iter().map(|access| access.origin).collect()
    }

    /// Its accesses, and those to the same address that are no longer made.
    pub fn with_merged(&self, body: &mut Body, affine: &mut Affine) -> Self {
        let mut all = Self { address: self.address.clone(), size: self.size, accesses: Vec::new(), needs: Vec::new() };
        for access in body.lp.accesses().copied().collect_vec() {
            let address = affine.of(&mut body.graph, access.address);
            if body.size_of(&access) == self.size && address.poly == self.address {
                all.accesses.push(access);
                all.needs.extend(address.needs);
            }
        }
        all
    }

    pub fn first_load(&self) -> Option<Access> {
        self.accesses.iter().find(|access| !access.is_store).copied()
    }

    pub fn first_store(&self) -> Option<Access> {
        self.accesses.iter().find(|access| access.is_store).copied()
    }

    /// Whether every iteration that passes this many exits may read the address.
    pub fn is_certain(&self, body: &mut Body, exits: usize) -> bool {
        let above = self.accesses.iter().filter(|access| body.exits_above(access.origin) <= exits);
        let conditions = above.map(|access| access.when).collect_vec();
        let covered = body.graph.any(conditions);
        self.accesses.iter().any(|access| access.readable) || body.logic.set(&body.graph, covered).is_everything()
    }
}
