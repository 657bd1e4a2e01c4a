//! Objects of bytes that may be poison. One run leaves a footprint, to which a later run can be confined.

use std::ops::Range;

use lanejam_plan::ir::types::Scalar;
use rustc_hash::FxHashSet;

use super::{Fault, Lane};

pub const PAGE: u64 = 4096;

#[derive(Clone, Default)]
struct Footprint {
    /// From the first byte that was read or written to the last.
    span: Option<Range<u64>>,
    pages: FxHashSet<u64>,
    written: Vec<bool>,
}

#[derive(Clone)]
struct Object {
    start: u64,
    bytes: Vec<Option<u8>>,
    footprint: Footprint,
    is_confined: bool,
}

#[derive(Clone, Default)]
pub struct Memory {
    objects: Vec<Object>,
}

impl Object {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn touch(&mut self, bytes: Range<u64>) -> Result<Range<usize>, Fault> {
        let (footprint, pages) = (&mut self.footprint, bytes.start / PAGE..=(bytes.end - 1) / PAGE);
        let span = footprint.span.clone().map_or(bytes.clone(), |s| s.start.min(bytes.start)..s.end.max(bytes.end));
        if !self.is_confined {
            footprint.span = Some(span);
            footprint.pages.extend(pages);
        } else if footprint.span != Some(span) {
            return Err(Fault::NewLoad(bytes.start));
        } else if pages.into_iter().any(|page| !footprint.pages.contains(&page)) {
            return Err(Fault::NewPage(bytes.start));
        }
        Ok((bytes.start - self.start) as usize..(bytes.end - self.start) as usize)
    }
}

impl Memory {
    /// A new object full of poison, which starts this far into a page that has no other object near it.
    pub fn allocate(&mut self, size: u64, into_page: u64) -> u64 {
        let start = self.objects.last().map_or(1 << 40, Object::end).next_multiple_of(PAGE) + PAGE + into_page % PAGE;
        let footprint = Footprint { written: vec![false; size as usize], ..Footprint::default() };
        self.objects.push(Object { start, bytes: vec![None; size as usize], footprint, is_confined: false });
        start
    }

    /// Like [`Self::allocate`], with contents that leave no footprint.
    pub fn place(&mut self, scalar: Scalar, elements: &[Lane], into_page: u64) -> u64 {
        let start = self.allocate(elements.len() as u64 * u64::from(scalar.bytes()), into_page);
        let bytes = elements.iter().flat_map(|&element| bytes_of(scalar, element));
        self.objects.last_mut().expect("it has just been added").bytes = bytes.collect();
        start
    }

    /// From now on, only what has been touched in `other` may be touched here.
    pub fn confine_to(&mut self, other: &Self) {
        for (object, model) in self.objects.iter_mut().zip(&other.objects) {
            (object.footprint, object.is_confined) = (model.footprint.clone(), true);
        }
    }

    /// The first address at which `other` differs from a byte here that is not poison.
    pub fn difference(&self, other: &Self) -> Option<u64> {
        self.objects.iter().zip(&other.objects).find_map(|(own, theirs)| {
            let at = own.bytes.iter().zip(&theirs.bytes).position(|(a, b)| a.is_some() && a != b)?;
            Some(own.start + at as u64)
        })
    }

    fn holding(&mut self, address: u64, scalar: Scalar) -> Result<(&mut Object, Range<u64>), Fault> {
        let bytes = address..address.saturating_add(scalar.bytes().into());
        let object = self.objects.iter_mut().find(|object| object.start <= address && bytes.end <= object.end());
        Ok((object.ok_or(Fault::OutsideObject(address))?, bytes))
    }

    pub fn load(&mut self, address: u64, scalar: Scalar) -> Result<Lane, Fault> {
        let (object, bytes) = self.holding(address, scalar)?;
        let offsets = object.touch(bytes)?;
        Ok(object.bytes[offsets].iter().rev().try_fold(0, |bits, &byte| Some(bits << 8 | u64::from(byte?))))
    }

    /// What lies in a readable page but may not be loaded is poison.
    pub fn load_within_page(&mut self, address: u64, scalar: Scalar) -> Result<Lane, Fault> {
        let is_readable = |page| {
            self.objects.iter().any(|object| match object.is_confined {
                true => object.footprint.pages.contains(&page),
                false => !object.bytes.is_empty() && (object.start / PAGE..=(object.end() - 1) / PAGE).contains(&page),
            })
        };
        if !is_readable(address / PAGE) || !is_readable((address + u64::from(scalar.bytes()) - 1) / PAGE) {
            return Err(Fault::NewPage(address));
        }
        Ok(self.load(address, scalar).ok().flatten())
    }

    pub fn store(&mut self, address: u64, scalar: Scalar, value: Lane) -> Result<(), Fault> {
        let (object, bytes) = self.holding(address, scalar)?;
        let offsets = object.touch(bytes).map_err(|_| Fault::NewStore(address))?;
        let written = &mut object.footprint.written[offsets.clone()];
        if object.is_confined && written.contains(&false) {
            return Err(Fault::NewStore(address));
        }
        written.fill(true);
        object.bytes[offsets].iter_mut().zip(bytes_of(scalar, value)).for_each(|(cell, byte)| *cell = byte);
        Ok(())
    }
}

fn bytes_of(scalar: Scalar, value: Lane) -> impl Iterator<Item = Option<u8>> {
    (0..scalar.bytes()).map(move |at| value.map(|bits| (bits >> (8 * at)) as u8))
}
