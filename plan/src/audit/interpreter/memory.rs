//! Bytes that may be poison. The source's run leaves a footprint, to which the program's run is confined.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, Lane};
use crate::ir::types::{Scalar, low_bits};

pub const PAGE: u64 = 4096;
const LINE: u64 = 64;
const WORD: usize = size_of::<u64>();
/// No object lies outside these addresses, so an access near null or across the end of memory is undefined.
const ADDRESSES: Range<u64> = 1 << 20..1 << 47;
/// Objects that are placed, and a program's buffers, lie above everything that is invented.
const FIRST_OBJECT: u64 = 1 << 46;

/// Each mask has a bit for each byte.
#[derive(Clone, Copy)]
struct Bytes {
    /// With room to take a whole word from the last byte on.
    values: [u8; LINE as usize + WORD],
    poison: u64,
}

#[derive(Clone)]
struct Line {
    now: Bytes,
    /// As they were before the source ran.
    first: Bytes,
    exists: u64,
    touched: u64,
    written: u64,
}

#[derive(Clone, Default)]
pub struct Memory {
    lines: Vec<Line>,
    /// Where in `lines` each line number is.
    places: FxHashMap<u64, usize>,
    /// The end of the last object that was placed.
    end: Option<u64>,
    /// Once the memory is confined, the pages that the source touched.
    pages: Option<FxHashSet<u64>>,
}

/// The bytes of one element that lie in one line.
struct Piece {
    line: u64,
    within: Range<usize>,
    mask: u64,
    /// How many of the element's bytes come before these.
    skipped: usize,
}

impl Piece {
    /// Its bits in the word that starts where it does.
    fn bits(&self) -> u64 {
        low_bits(8 * self.within.len() as u32)
    }
}

/// Widens each of the low bits to a byte.
fn bits_of_bytes(mask: u64) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| if mask >> byte & 1 == 1 { u8::MAX } else { 0 }))
}

fn pieces(address: u64, scalar: Scalar) -> Result<impl Iterator<Item = Piece>, Fault> {
    if !ADDRESSES.contains(&address) {
        return Err(Fault::OutsideObject(address));
    }
    let size = scalar.bytes() as usize;
    let start = (address % LINE) as usize;
    let head = size.min(LINE as usize - start);
    let piece = move |line, start: usize, count: usize, skipped| Piece {
        line,
        within: start..start + count,
        mask: low_bits(count as u32) << start,
        skipped,
    };
    let tail = (head < size).then(|| piece(address / LINE + 1, 0, size - head, head));
    Ok(std::iter::once(piece(address / LINE, start, head, 0)).chain(tail))
}

impl Bytes {
    fn word(&self, at: usize) -> u64 {
        u64::from_le_bytes(*self.values[at..].first_chunk().expect("a line is padded"))
    }

    fn read(&self, piece: &Piece) -> Lane {
        let bits = self.word(piece.within.start) & piece.bits();
        (self.poison & piece.mask == 0).then_some(bits << (8 * piece.skipped))
    }

    /// Writes those bytes of the piece that are in `mask`.
    fn write(&mut self, piece: &Piece, mask: u64, value: Lane) {
        let Some(bits) = value else {
            self.poison |= mask;
            return;
        };
        self.poison &= !mask;
        let start = piece.within.start;
        let changed = if mask == piece.mask { piece.bits() } else { bits_of_bytes(mask >> start) };
        let word = self.word(start) & !changed | bits >> (8 * piece.skipped) & changed;
        self.values[start..start + WORD].copy_from_slice(&word.to_le_bytes());
    }
}

impl Line {
    /// Gives contents to the bytes of the piece that have none.
    fn fill(&mut self, piece: &Piece, value: Lane) {
        let missing = piece.mask & !self.exists;
        self.first.write(piece, missing, value);
        self.now.write(piece, missing, value);
        self.exists |= missing;
    }

    fn write(&mut self, piece: &Piece, value: Lane) {
        self.now.write(piece, piece.mask, value);
        self.exists |= piece.mask;
        self.touched |= piece.mask;
        self.written |= piece.mask;
    }
}

impl Memory {
    fn line(&mut self, number: u64) -> &mut Line {
        let place = *self.places.entry(number).or_insert(self.lines.len());
        if place == self.lines.len() {
            let junk = Bytes { values: [0xa7; LINE as usize + WORD], poison: 0 };
            self.lines.push(Line { now: junk, first: junk, exists: 0, touched: 0, written: 0 });
        }
        &mut self.lines[place]
    }

    fn next_object(&mut self, size: u64, into_page: u64) -> u64 {
        let start = self.end.unwrap_or(FIRST_OBJECT).next_multiple_of(PAGE) + PAGE + into_page % PAGE;
        self.end = Some(start + size);
        start
    }

    /// A new array, which starts this far into a page that has no other object near it.
    pub fn place(&mut self, scalar: Scalar, elements: &[Lane], into_page: u64) -> u64 {
        let size = u64::from(scalar.bytes());
        let start = self.next_object(elements.len() as u64 * size, into_page);
        for (&element, address) in elements.iter().zip((start..).step_by(size as usize)) {
            for piece in pieces(address, scalar).expect("objects have valid addresses") {
                self.line(piece.line).fill(&piece, element);
            }
        }
        start
    }

    /// A program's own memory: a table with these contents, or else a buffer full of poison.
    pub(super) fn allocate(&mut self, size: u64, table: Option<&[u8]>) -> u64 {
        let start = self.next_object(size, 0);
        for offset in (0..size).step_by(LINE as usize) {
            let count = (size - offset).min(LINE) as usize;
            let line = self.line((start + offset) / LINE);
            line.exists = low_bits(count as u32);
            line.touched = line.exists;
            match table {
                Some(table) => line.now.values[..count].copy_from_slice(&table[offset as usize..][..count]),
                None => {
                    line.now.poison = u64::MAX;
                    line.written = line.exists;
                }
            }
        }
        if let Some(pages) = &mut self.pages {
            pages.extend(start / PAGE..(start + size).div_ceil(PAGE));
        }
        start
    }

    /// The memory as it was at first, in which only what has been touched may be touched again.
    pub(super) fn rewound(&self) -> Self {
        let mut rewound = self.clone();
        for line in &mut rewound.lines {
            line.now = line.first;
        }
        let touched = self.places.iter().filter(|&(_, &place)| self.lines[place].touched != 0);
        rewound.pages = Some(touched.map(|(number, _)| number * LINE / PAGE).collect());
        rewound
    }

    /// The lowest address at which a rewound copy differs from a byte here that is not poison.
    pub fn difference(&self, rewound: &Self) -> Option<u64> {
        let differences = self.places.iter().filter_map(|(number, &place)| {
            let own = &self.lines[place].now;
            let theirs = &rewound.lines[place].now;
            if own.values == theirs.values && own.poison == theirs.poison {
                return None;
            }
            let differs = |&at: &usize| {
                own.poison >> at & 1 == 0 && (theirs.poison >> at & 1 == 1 || own.values[at] != theirs.values[at])
            };
            Some(number * LINE + (0..LINE as usize).find(differs)? as u64)
        });
        differences.min()
    }

    /// Counts an element as touched, since the source is known to be able to read it.
    pub(super) fn permit(&mut self, address: u64, scalar: Scalar) -> Result<(), Fault> {
        for piece in pieces(address, scalar)? {
            self.line(piece.line).touched |= piece.mask;
        }
        Ok(())
    }

    /// Whether touched bytes lie close by on both sides, as they do around the unused fields of a record.
    fn is_in_gap(&self, piece: &Piece) -> bool {
        let touched = |number| self.places.get(&number).map_or(0, |&place| self.lines[place].touched);
        let here = touched(piece.line);
        let has_below = here & low_bits(piece.within.start as u32) != 0 || touched(piece.line - 1) >> 32 != 0;
        let has_above = here & !low_bits(piece.within.end as u32) != 0 || touched(piece.line + 1) << 32 != 0;
        has_below && has_above
    }

    pub fn load(&mut self, address: u64, scalar: Scalar) -> Result<Lane, Fault> {
        let is_confined = self.pages.is_some();
        let mut loaded = Some(0);
        for piece in pieces(address, scalar)? {
            let line = self.line(piece.line);
            loaded = loaded.zip(line.now.read(&piece)).map(|(low, high)| low | high);
            if !is_confined {
                if line.exists & piece.mask != piece.mask {
                    return Err(Fault::OutsideObject(address));
                }
                line.touched |= piece.mask;
            } else if line.touched & piece.mask != piece.mask {
                if !self.is_in_gap(&piece) {
                    return Err(Fault::NewLoad(address));
                }
                self.check_page(piece.line * LINE)?;
            }
        }
        Ok(loaded)
    }

    /// A load that gives contents to bytes which have none yet.
    pub(super) fn load_or_fill(
        &mut self,
        address: u64,
        scalar: Scalar,
        mut invent: impl FnMut() -> u64,
    ) -> Result<Lane, Fault> {
        let mut invented = None;
        let mut loaded = Some(0);
        for piece in pieces(address, scalar)? {
            let line = self.line(piece.line);
            if line.exists & piece.mask != piece.mask {
                line.fill(&piece, Some(*invented.get_or_insert_with(&mut invent)));
            }
            line.touched |= piece.mask;
            loaded = loaded.zip(line.now.read(&piece)).map(|(low, high)| low | high);
        }
        Ok(loaded)
    }

    fn check_page(&self, address: u64) -> Result<(), Fault> {
        let page = address / PAGE;
        let is_readable = match &self.pages {
            Some(pages) => pages.contains(&page),
            None => {
                let mut lines = (page * PAGE / LINE..(page + 1) * PAGE / LINE).filter_map(|at| self.places.get(&at));
                lines.any(|&place| self.lines[place].exists != 0)
            }
        };
        if is_readable { Ok(()) } else { Err(Fault::NewPage(address)) }
    }

    /// What lies in a readable page but may not be loaded is poison.
    pub(super) fn load_within_page(&mut self, address: u64, scalar: Scalar) -> Result<Lane, Fault> {
        self.check_page(address)?;
        self.check_page(address.wrapping_add(u64::from(scalar.bytes()) - 1))?;
        Ok(self.load(address, scalar).ok().flatten())
    }

    pub fn store(&mut self, address: u64, scalar: Scalar, value: Lane) -> Result<(), Fault> {
        let is_confined = self.pages.is_some();
        for piece in pieces(address, scalar)? {
            let line = self.line(piece.line);
            if is_confined && line.written & piece.mask != piece.mask {
                return Err(Fault::NewStore(address));
            }
            if line.exists & piece.mask != piece.mask {
                return Err(Fault::OutsideObject(address));
            }
            line.write(&piece, value);
        }
        Ok(())
    }

    /// A store that brings its bytes into existence.
    pub(super) fn store_anywhere(&mut self, address: u64, scalar: Scalar, value: Lane) -> Result<(), Fault> {
        for piece in pieces(address, scalar)? {
            self.line(piece.line).write(&piece, value);
        }
        Ok(())
    }
}
