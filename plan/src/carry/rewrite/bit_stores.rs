//! Finds stores that change one bit of a bitmap in each iteration, so that a lane mask can be stored instead.
//!
//! `bits[i >> 3] |= (x[i] > 0) << (i & 7);` is one, and so is setting the bit in one branch and clearing it in another.

use rustc_hash::FxHashMap;

use super::bitmaps::{read_bitmap, uncast};
use super::classes;
use crate::Note;
use crate::analysis::poly::Poly;
use crate::carry::body::{BitStore, Body, Role};
use crate::carry::notes::PACKED_FLAGS;
use crate::ir::form::{Access, Call};
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::types::Scalar;

pub fn find(body: &mut Body) {
    let mut affine = body.affine();
    for class in classes::of(body, &mut affine) {
        if let [load, store] = class.accesses[..]
            && !load.is_store
            && store.is_store
            && !affine.is_affine(&body.graph, &class.address)
            && let Some(bit_store) = read(body, load, store)
        {
            assume_whole_bytes(body, &bit_store);
            for &origin in &bit_store.stands_for {
                body.roles.set(origin, Role::Promoted(bit_store.stands_for.clone()));
            }
            body.notes.push(Note::of(PACKED_FLAGS, store.origin));
            body.bit_stores.push(bit_store);
        }
    }
}

fn read(body: &mut Body, load: Access, store: Access) -> Option<BitStore> {
    let old_bit = body.graph.define(Scalar::Bool);
    let mut reader = Reader {
        graph: &mut body.graph,
        old: load.value,
        old_bit,
        position: None,
        doubts: Vec::new(),
        known: <_>::default(),
    };
    let word = reader.read(store.value).filter(|word| word.others == Others::Old)?;
    let Position { low_bits, is_reversed } = reader.position?;
    let doubts = reader.doubts;
    let outcomes = [false, true].map(|truth| {
        let truth = body.graph.truth(truth);
        body.graph.replace(word.bit, old_bit, truth)
    });
    if has_other_use(body, load, store, outcomes) || is_reversed && body.size_of(&store) > 1 {
        return None;
    }
    let bitmap = read_bitmap(body, store, low_bits)?;
    if body.graph.leaves(doubts.iter().copied()).contains(&load.value) {
        return None;
    }
    body.assumptions.doubts.extend(doubts);
    let classes = &body.roles.first_of_class;
    let origins = body.lp.accesses().map(|access| access.origin);
    let stands_for = origins.filter(|origin| classes.get(origin) == classes.get(&store.origin)).collect();
    Some(BitStore { bitmap, stands_for, when: store.when, outcomes, is_reversed })
}

/// Whether the loop needs the old word for more than the bits that it keeps.
fn has_other_use(body: &Body, load: Access, store: Access, outcomes: [Value; 2]) -> bool {
    let mut uses = Vec::from(outcomes);
    for access in body.lp.accesses() {
        uses.extend([access.address, access.when]);
        if access.is_store && !body.roles.stands_for(store.origin).contains(&access.origin) {
            uses.push(access.value);
        }
    }
    uses.extend(body.lp.carried.iter().map(|carried| carried.next));
    uses.extend(body.lp.exits().map(|exit| exit.when));
    uses.extend(body.lp.calls().flat_map(Call::operands));
    body.graph.leaves(uses).contains(&load.value)
}

/// An episode starts with the first bit of a byte.
fn assume_whole_bytes(body: &mut Body, store: &BitStore) {
    let first = store.bitmap.index.substitute(body.lp.counter, &Poly::default()).materialize(&mut body.graph);
    let within_byte = body.graph.with(Binary::And, first, u8::BITS - 1);
    body.assumptions.lasting.push(body.graph.equals(within_byte, 0));
}

/// Which bit of its word an iteration changes.
#[derive(Clone, Copy, PartialEq)]
struct Position {
    low_bits: Value,
    /// It counts from the highest bit.
    is_reversed: bool,
}

/// An integer, as the bit at the position and all the other bits of the word.
#[derive(Clone, Copy)]
struct Word {
    bit: Value,
    others: Others,
}

#[derive(Clone, Copy, PartialEq)]
enum Others {
    Clear,
    Set,
    Old,
}

impl Others {
    fn combine(self, op: Binary, other: Self) -> Option<Self> {
        match (op, self, other) {
            (Binary::Or | Binary::Xor, Self::Clear, kept) | (Binary::Or | Binary::Xor, kept, Self::Clear) => Some(kept),
            (Binary::And, Self::Set, kept) | (Binary::And, kept, Self::Set) => Some(kept),
            (Binary::And, Self::Clear, _) | (Binary::And, _, Self::Clear) => Some(Self::Clear),
            _ => None,
        }
    }
}

struct Reader<'a> {
    graph: &'a mut Graph,
    old: Value,
    old_bit: Value,
    position: Option<Position>,
    /// The iterations in which a byte that is taken for a `bool` is neither 0 nor 1.
    doubts: Vec<Value>,
    known: FxHashMap<Value, Word>,
}

impl Reader<'_> {
    fn word_type(&self) -> Scalar {
        self.graph.scalar(self.old)
    }

    fn read(&mut self, value: Value) -> Option<Word> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        let word = self.derive(value)?;
        self.known.insert(value, word);
        Some(word)
    }

    fn derive(&mut self, value: Value) -> Option<Word> {
        let Node { op, ty, args } = self.graph[value].clone();
        let all_ones = self.word_type().all_ones();
        if ty.scalar.is_float() || ty.scalar.bits() < self.word_type().bits() {
            return None;
        }
        match op {
            _ if value == self.old => Some(Word { bit: self.old_bit, others: Others::Old }),
            Op::Const(0) => Some(Word { bit: self.graph.truth(false), others: Others::Clear }),
            Op::Const(bits) if bits & all_ones == all_ones => {
                Some(Word { bit: self.graph.truth(true), others: Others::Set })
            }
            Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, _) => self.read(args[0]),
            Op::Select => {
                let yes = self.read(args[1])?;
                let no = self.read(args[2]).filter(|no| no.others == yes.others)?;
                Some(Word { bit: self.graph.select(args[0], yes.bit, no.bit), ..yes })
            }
            Op::Binary(op, _) if op.is_logic() => {
                let left = self.read(args[0])?;
                let right = self.read(args[1])?;
                let others = left.others.combine(op, right.others)?;
                Some(Word { bit: self.graph.binary(op, left.bit, right.bit), others })
            }
            Op::Binary(Binary::Shl, _) => {
                let bit = self.as_flag(args[0])?;
                self.move_to(args[1], false)?;
                Some(Word { bit, others: Others::Clear })
            }
            Op::Binary(Binary::LShr, _) if self.graph.bits_of(args[0]) == Some(all_ones / 2 + 1) => {
                self.move_to(args[1], true)?;
                Some(Word { bit: self.graph.truth(true), others: Others::Clear })
            }
            // LLVM's spelling of `~(1 << position)`.
            Op::Math(Math::FunnelLeft) if args[0] == args[1] && self.graph.signed_of(args[0]) == Some(-2) => {
                // A rotation ignores the high bits of its distance, so LLVM drops the mask.
                let last = ty.scalar.bits() - 1;
                let distance = self.graph.with(Binary::And, args[2], last);
                self.move_to(if ty.scalar == self.word_type() { distance } else { args[2] }, false)?;
                Some(Word { bit: self.graph.truth(false), others: Others::Set })
            }
            _ => None,
        }
    }

    /// Whether a value that can only be 0 or 1 is 1.
    fn as_flag(&mut self, value: Value) -> Option<Value> {
        let (narrow, _) = uncast(self.graph, value);
        let top = i64::from(self.graph.scalar(narrow).bits() - 1);
        let is_flag = self.graph.choices(value).is_some_and(|choices| choices.iter().all(|&bits| bits <= 1))
            || self.graph.as_with(narrow, Binary::And).is_some_and(|(_, mask)| mask == 1)
            || self.graph.as_with(narrow, Binary::LShr).is_some_and(|(_, distance)| distance == top);
        let is_loaded_byte = self.graph.scalar(narrow) == Scalar::I8 && matches!(self.graph[narrow].op, Op::Defined(_));
        if is_loaded_byte {
            let one = self.graph.constant_like(narrow, 1);
            self.doubts.push(self.graph.compare(Compare::UnsignedLess, one, narrow));
            return Some(self.graph.nonzero(narrow));
        }
        is_flag.then(|| self.graph.nonzero(value))
    }

    /// `Some` if a shift by this distance agrees with the others on the position.
    fn move_to(&mut self, distance: Value, from_the_top: bool) -> Option<()> {
        let last = i64::from(self.word_type().bits() - 1);
        let (distance, _) = uncast(self.graph, distance);
        let mirrored = self.mirrored(distance, last);
        let position =
            Position { low_bits: mirrored.unwrap_or(distance), is_reversed: from_the_top != mirrored.is_some() };
        (*self.position.get_or_insert(position) == position).then_some(())
    }

    /// `i & last`, if the distance is `last` less that.
    fn mirrored(&mut self, distance: Value, last: i64) -> Option<Value> {
        if let Some((low_bits, _)) = self.graph.as_with(distance, Binary::Xor).filter(|&(_, flipped)| flipped == last) {
            return Some(low_bits);
        }
        let (inverted, _) = self.graph.as_with(distance, Binary::And).filter(|&(_, mask)| mask == last)?;
        let index = self.graph.as_not(inverted)?;
        Some(self.graph.with(Binary::And, index, last))
    }
}
