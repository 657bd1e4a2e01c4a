//! Invents inputs: a plain one that guards are likely to accept, and changes that push it towards their edges.

use std::rc::Rc;

use super::dice::Dice;
use super::interpreter::{Machine, PAGE};
use super::symbols::{Role, Symbol, Symbols};
use crate::ir::form::Origin;
use crate::ir::types::Scalar;

/// Arrays start this far apart, which no invented index bridges.
const ARENA: u64 = 1 << 36;
/// The bytes from one row to the next, where rows lie behind pointers.
const ROW: u64 = 1 << 12;
/// A loop that ends on its data gets every kind of element after this many, so that it does end.
const ELEMENTS_BEFORE_CHAOS: u32 = 1200;

/// How the elements of an array are distributed.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Small,
    Positive,
    Negative,
    Flags,
    MostlyZero,
    Wide,
    /// Offsets into another array, a few elements apart.
    Rising,
    /// Mostly the constants that the loop compares with.
    Landmarks,
}

const STYLES: [Style; 9] = [
    Style::Small,
    Style::Small,
    Style::Positive,
    Style::Positive,
    Style::Negative,
    Style::Flags,
    Style::MostlyZero,
    Style::Wide,
    Style::Landmarks,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Plain,
    /// Counts are up to this many times as large, so that a loop runs in several episodes.
    Longer(i64),
    /// The floats that the loop starts from are NaNs, infinities and the like.
    Odd,
}

/// What has been chosen for one symbol.
#[derive(Clone, Copy)]
struct Choice {
    /// The value of a fixed symbol, or the first row of a table of pointers.
    bits: u64,
    style: Style,
}

/// One input: a choice for every symbol. Elements are made up as they are first read.
#[derive(Clone)]
pub struct Contents {
    symbols: Rc<Symbols>,
    choices: Vec<Choice>,
    seed: u64,
    flavour: Flavour,
    /// The share of elements that are NaNs, landmarks or the ends of their type.
    percent_odd: u64,
    invented: u32,
}

impl Contents {
    pub fn new(symbols: &Rc<Symbols>, flavour: Flavour, dice: &mut Dice) -> Self {
        let mut contents = Self {
            symbols: Rc::clone(symbols),
            choices: Vec::new(),
            seed: dice.bits(),
            flavour,
            percent_odd: dice.pick(&[0, 1, 1, 5]),
            invented: 0,
        };
        for symbol in &symbols.all {
            let choice = contents.plain_choice(symbol, dice);
            contents.choices.push(choice);
        }
        contents
    }

    fn plain_choice(&self, symbol: &Symbol, dice: &mut Dice) -> Choice {
        let style = match symbol.role {
            Role::Bound if dice.percent(50) => Style::Rising,
            Role::Stride | Role::Offset => dice.pick(&[Style::Positive, Style::Positive, Style::Rising]),
            _ => dice.pick(&STYLES),
        };
        let own_arena = (self.choices.len() as u64 + 1) * ARENA + PAGE - 16 * dice.below(64);
        let number = match symbol.role {
            _ if symbol.versioned.is_some() && dice.percent(90) => symbol.versioned.unwrap_or(1) as i64,
            Role::Pointer => own_arena as i64,
            Role::PointerBound => self.pointer_bound(dice).unwrap_or(own_arena) as i64,
            Role::Bound => self.bound(dice),
            Role::Stride => dice.between(40, 90) * dice.pick(&[1, 8, 8, 8 * 100]),
            Role::Period => (1 << dice.between(6, 8)) - dice.between(0, 1),
            Role::Limit if dice.percent(70) => 1 << dice.between(9, 22),
            Role::Offset => dice.between(0, 8) * dice.pick(&[1, 1, 8]),
            Role::Data if self.flavour == Flavour::Odd && symbol.scalar.is_float() => {
                self.odd_element(symbol.scalar, dice) as i64
            }
            Role::Limit | Role::Data => self.element(symbol.scalar, style, dice) as i64,
        };
        Choice { bits: within_range(symbol, number as u64, dice), style }
    }

    /// Either end of a range of indexes. Deeper nests get shorter loops, since their counts multiply.
    fn bound(&self, dice: &mut Dice) -> i64 {
        let longest = match self.symbols.depth {
            1 => dice.pick(&[3, 80, 150, 150, 400]),
            2 => dice.pick(&[3, 12, 24, 40, 72]),
            _ => dice.pick(&[3, 6, 12, 20, 40]),
        };
        if let Flavour::Longer(factor) = self.flavour
            && dice.percent(70)
        {
            return factor * if self.symbols.depth == 1 { dice.between(130, 140) } else { longest };
        }
        dice.between(longest / 2, longest) - i64::from(longest == 3)
    }

    /// A whole number of elements from an earlier pointer of the same kind, for any usual size of element.
    fn pointer_bound(&self, dice: &mut Dice) -> Option<u64> {
        let earlier =
            self.symbols.all.iter().zip(&self.choices).filter(|(symbol, _)| symbol.role == Role::PointerBound);
        let earlier: Vec<u64> = earlier.map(|(_, choice)| choice.bits).collect();
        if earlier.is_empty() || dice.percent(25) {
            return None;
        }
        let bytes = self.bound(dice) * dice.pick(&[1, 4, 8, 8, 24, 48]) * dice.pick(&[1, -1]);
        Some(dice.pick(&earlier).wrapping_add_signed(bytes))
    }

    /// Changes one symbol to a value of the kind that faults hide behind.
    pub fn push_to_an_edge(&mut self, dice: &mut Dice) {
        if !self.symbols.neighbours.is_empty() && dice.percent(50) {
            let (first, second) = dice.pick(&self.symbols.neighbours);
            let reach = 1 << dice.between(0, 8);
            let bytes = dice.between(-reach, reach) * dice.pick(&[1, 4, 4, 8, 8]);
            self.choices[second].bits = self.choices[first].bits.wrapping_add_signed(bytes);
            return;
        }
        if self.choices.is_empty() {
            return;
        }
        let at = dice.below(self.choices.len() as u64) as usize;
        let symbol = &self.symbols.all[at];
        let bits = match symbol.role {
            Role::Pointer | Role::PointerBound if dice.percent(40) => 0,
            Role::Pointer | Role::PointerBound => return,
            Role::Bound if dice.percent(10) => dice.pick(&[128, 256]) + dice.below(3) - 1,
            Role::Bound => self.choices[at].bits.wrapping_add_signed(dice.between(-2, 2)),
            Role::Stride if dice.percent(30) => self.bound(dice) as u64,
            Role::Stride => dice.between(-4, 17) as u64,
            Role::Period | Role::Limit => self.bound(dice) as u64,
            Role::Offset if dice.percent(80) => dice.between(-20, 70) as u64,
            Role::Offset | Role::Data => self.odd_element(symbol.scalar, dice),
        };
        self.choices[at].bits = within_range(symbol, bits, dice);
    }

    pub fn machine(&self, fuel: u64) -> Machine {
        let mut machine = Machine::default();
        for &(number, at) in &self.symbols.inputs {
            machine.inputs.resize(machine.inputs.len().max(number as usize + 1), 0);
            machine.inputs[number as usize] = self.choices[at].bits;
        }
        for (number, bytes) in &self.symbols.tables {
            if let Some(input) = machine.inputs.get_mut(*number as usize) {
                let elements: Vec<_> = bytes.iter().map(|&byte| Some(byte.into())).collect();
                *input = machine.memory.place(Scalar::I8, &elements, 0);
            }
        }
        machine.contents = Some(self.clone());
        machine.fuel = fuel;
        machine
    }

    /// What the load at `origin` finds at an address that nothing has read or written.
    pub(super) fn invent(&mut self, address: u64, scalar: Scalar, origin: Option<Origin>) -> u64 {
        let dice = &mut Dice(self.seed ^ address);
        let Some(&at) = origin.and_then(|origin| self.symbols.loads.get(&origin)) else {
            return self.element(scalar, Style::Small, dice);
        };
        let symbol = &self.symbols.all[at];
        let Choice { bits, style } = self.choices[at];
        let index = address % (1 << 20) / u64::from(scalar.bytes());
        self.invented += 1;
        match symbol.role {
            _ if symbol.is_fixed => bits,
            // Some tables have the same row twice.
            Role::Pointer | Role::PointerBound if style == Style::Flags => bits.wrapping_add(dice.below(16) * ROW),
            Role::Pointer | Role::PointerBound => bits.wrapping_add(index * ROW + 16 * dice.below(4)),
            _ if style == Style::Rising => 4 * index + dice.below(5),
            Role::Stride | Role::Offset => self.element(scalar, style, dice),
            _ if self.symbols.depth == 1 && self.invented > ELEMENTS_BEFORE_CHAOS => {
                self.element(scalar, dice.pick(&STYLES), dice)
            }
            _ if dice.percent(self.percent_odd) => self.odd_element(scalar, dice),
            _ => self.element(scalar, style, dice),
        }
    }

    fn element(&self, scalar: Scalar, style: Style, dice: &mut Dice) -> u64 {
        let number = match style {
            Style::Landmarks if dice.percent(60) => return self.landmark(scalar, dice),
            Style::Wide if !scalar.is_float() => return dice.bits(),
            Style::Wide => dice.between(-1 << 20, 1 << 20),
            Style::Small | Style::Landmarks => dice.between(-20, 20),
            Style::Positive | Style::Rising => dice.between(1, 30),
            Style::Negative => dice.between(-30, -1),
            Style::Flags => dice.between(0, 1),
            Style::MostlyZero => dice.between(1, 30) * i64::from(dice.percent(8)),
        };
        // Sevenths are not exact, so that every rounding shows.
        if scalar.is_float() { scalar.float_bits(number as f64 / 7.0) } else { number as u64 }
    }

    /// Bytes are often widened before they are compared, so an integer takes the constants of any width.
    fn landmark(&self, scalar: Scalar, dice: &mut Dice) -> u64 {
        let compared_as = if scalar.is_float() || dice.percent(70) { scalar } else { Scalar::I32 };
        match self.symbols.landmarks.get(&compared_as).filter(|landmarks| !landmarks.is_empty()) {
            Some(landmarks) => dice.pick(landmarks).wrapping_add_signed(dice.pick(&[0, 0, 0, 1, -1])),
            None => 0,
        }
    }

    fn odd_element(&self, scalar: Scalar, dice: &mut Dice) -> u64 {
        let sign = 1 << (scalar.bits() - 1);
        if dice.percent(30) {
            return self.landmark(scalar, dice);
        }
        if !scalar.is_float() {
            return dice.pick(&[sign, 0u64]).wrapping_add_signed(dice.pick(&[0, -1, -1, -2, -60]));
        }
        let infinity = scalar.float_bits(f64::INFINITY);
        let signalling_nan = infinity + 0x123;
        dice.pick(&[
            scalar.float_bits(f64::NAN),
            signalling_nan,
            signalling_nan,
            signalling_nan,
            sign,
            0,
            infinity,
            infinity | sign,
            1,
        ])
    }
}

/// The bits, or a value near the end of the symbol's range if they lie beyond it.
fn within_range(symbol: &Symbol, bits: u64, dice: &mut Dice) -> u64 {
    let bits = bits & symbol.scalar.all_ones();
    let Some((low, high)) = symbol.range else { return bits };
    let number = i128::from(symbol.scalar.signed(bits));
    let slack = i128::from(dice.below(3)).min(high - low);
    let inside = if number < low {
        low + slack
    } else if number > high {
        high - slack
    } else {
        number
    };
    inside as u64 & symbol.scalar.all_ones()
}
