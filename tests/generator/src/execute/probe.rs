//! The host's side of `probe.h`: supplies an array's values as the probe reaches them, and so learns its size.

use std::ffi::c_void;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::fill::Filler;
use super::guarded::{CAPACITY, Edge, Guarded};
use crate::scalar::Type;
use crate::signature::Signature;

/// An array starts in the middle of its memory, because subscripts may be negative.
const ORIGIN: isize = CAPACITY as isize / 2;

pub type Observer = extern "C" fn(*mut c_void, usize, usize, usize, bool) -> bool;

/// All that one call of a kernel is given.
#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub scalars: Vec<i64>,
    /// One for each array; that of an array which lives in another's is empty.
    pub regions: Vec<Region>,
    pub arrays: Vec<Location>,
}

/// The bytes from the first that the source touches to the last.
#[derive(Serialize, Deserialize)]
pub struct Region {
    pub ty: Type,
    pub bytes: Vec<u8>,
    pub written: bool,
}

/// Where an array's element 0 lies, which need not be inside the region.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Location {
    pub region: usize,
    pub offset: isize,
}

impl Inputs {
    /// The argument table, given the address of each region.
    pub fn table(&self, address: impl Fn(usize) -> *mut u8) -> Vec<i64> {
        table(&self.scalars, &self.arrays, address)
    }
}

fn table(scalars: &[i64], arrays: &[Location], address: impl Fn(usize) -> *mut u8) -> Vec<i64> {
    let arrays = arrays.iter().map(|array| address(array.region).wrapping_offset(array.offset) as i64);
    scalars.iter().copied().chain(arrays).collect()
}

struct Growing {
    ty: Type,
    filler: Filler,
    touched: Range<usize>,
    written: bool,
}

pub struct Survey<'a> {
    scalars: &'a [i64],
    arrays: Vec<Location>,
    regions: Vec<Growing>,
    /// What the probe works on.
    memory: &'a mut [Guarded],
    /// The same before any write.
    pristine: &'a mut [Vec<u8>],
}

impl<'a> Survey<'a> {
    pub fn new(signature: &Signature, case: &'a Case, memory: &'a mut [Guarded], pristine: &'a mut [Vec<u8>]) -> Self {
        let mut arrays: Vec<_> =
            (0..signature.arrays.len()).map(|region| Location { region, offset: ORIGIN }).collect();
        if let Some(overlap) = case.overlap {
            arrays[overlap.guest] = Location { region: overlap.host, offset: ORIGIN + overlap.shift };
        }
        let regions = signature.arrays.iter().enumerate().map(|(number, &array)| Growing {
            ty: array.ty,
            filler: Filler::new(case, number, array),
            touched: 0..0,
            written: false,
        });
        Survey { scalars: &case.scalars, arrays, regions: regions.collect(), memory, pristine }
    }

    pub fn table(&self) -> Vec<i64> {
        table(self.scalars, &self.arrays, |region| self.memory[region].address(CAPACITY, Edge::Start, true))
    }

    /// The [`Observer`] whose context is a survey.
    pub extern "C" fn observe(context: *mut c_void, array: usize, address: usize, size: usize, writes: bool) -> bool {
        // SAFETY: the worker passes a survey that nothing else uses while the probe runs.
        let survey = unsafe { &mut *context.cast::<Survey>() };
        survey.touch(array, address, size, writes)
    }

    fn touch(&mut self, array: usize, address: usize, size: usize, writes: bool) -> bool {
        let number = self.arrays[array].region;
        let (region, memory) = (&mut self.regions[number], &mut self.memory[number]);
        let offset = address.wrapping_sub(memory.address(CAPACITY, Edge::Start, true) as usize);
        if offset > CAPACITY - size {
            return false;
        }
        region.written |= writes;
        if region.touched.start <= offset && offset + size <= region.touched.end {
            return true;
        }
        // Whole elements keep the region aligned wherever it is placed.
        let unit = region.ty.bytes();
        let (start, end) = (offset - offset % unit, (offset + size).next_multiple_of(unit));
        let old = if region.touched.is_empty() { start..start } else { region.touched.clone() };
        region.touched = start.min(old.start)..end.max(old.end);
        for new in [region.touched.start..old.start, old.end..region.touched.end] {
            let values = &mut self.pristine[number][new.clone()];
            region.filler.fill(values);
            memory.bytes(CAPACITY, Edge::Start)[new].copy_from_slice(values);
        }
        true
    }

    /// The inputs, and what the probe left in each region.
    pub fn finish(mut self) -> (Inputs, Vec<Vec<u8>>) {
        for array in &mut self.arrays {
            let touched = &self.regions[array.region].touched;
            array.offset -= if touched.is_empty() { ORIGIN } else { touched.start as isize };
        }
        let buffers = self.pristine.iter().zip(self.memory);
        let regions = self.regions.into_iter().zip(buffers).map(|(region, (pristine, memory))| {
            let Growing { ty, touched, written, .. } = region;
            let result = memory.bytes(CAPACITY, Edge::Start)[touched.clone()].to_vec();
            (Region { ty, bytes: pristine[touched].to_vec(), written }, result)
        });
        let (regions, results) = regions.unzip();
        (Inputs { scalars: self.scalars.to_vec(), regions, arrays: self.arrays }, results)
    }
}
