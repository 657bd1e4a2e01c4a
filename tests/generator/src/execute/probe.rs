//! The host's side of `probe.h`: supplies an array's values as the probe reaches them, and so learns its size.

use std::collections::HashSet;
use std::ffi::c_void;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::case::{Case, Overlap};
use super::fill::Filler;
use super::guarded::{CAPACITY, Edge, Guarded};
use super::rows;
use crate::scalar::Type;
use crate::signature::{Signature, Storage};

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
    /// For a region of pointers, the array that they point into.
    pub pointee: Option<usize>,
}

/// Where an array's element 0 lies, which need not be inside the region.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Location {
    pub region: usize,
    pub offset: isize,
    pub is_null: bool,
}

impl Location {
    pub fn address(self, region: *mut u8) -> i64 {
        if self.is_null { 0 } else { region.wrapping_offset(self.offset) as i64 }
    }
}

struct Growing<'a> {
    /// A floating-point type if any of the region's arrays has one.
    ty: Type,
    pointee: Option<usize>,
    filler: Filler<'a>,
    touched: Range<usize>,
    written: bool,
}

/// Memory that an array of integers shares with one of floats. C lets a store change its type.
struct Retyped {
    region: usize,
    floats: usize,
    /// The offsets that hold a float by now. The others hold integers.
    stored: HashSet<usize>,
}

impl Retyped {
    fn allows(&mut self, array: usize, offset: usize, writes: bool) -> bool {
        let is_float = array == self.floats;
        if writes && is_float {
            self.stored.insert(offset);
        }
        self.stored.contains(&offset) == is_float
    }
}

pub struct Survey<'a> {
    scalars: &'a [i64],
    arrays: Vec<Location>,
    /// The address that the probe gets for each array.
    origins: Vec<i64>,
    regions: Vec<Growing<'a>>,
    retyped: Option<Retyped>,
    /// What the probe works on.
    memory: &'a mut [Guarded],
    /// The same before any write.
    pristine: &'a mut [Vec<u8>],
}

impl<'a> Survey<'a> {
    pub fn new(
        signature: &'a Signature,
        case: &'a Case,
        memory: &'a mut [Guarded],
        pristine: &'a mut [Vec<u8>],
    ) -> Self {
        let mut arrays = Vec::new();
        let mut regions = Vec::new();
        for (region, array) in signature.arrays.iter().enumerate() {
            let is_null = array.storage == Storage::Optional && case.omits_optional;
            arrays.push(Location { region, offset: ORIGIN, is_null });
            let filler = Filler::new(signature, case, region);
            regions.push(Growing { ty: array.ty, pointee: array.pointee(), filler, touched: 0..0, written: false });
        }
        let mut retyped = None;
        if let Some(Overlap { host, guest, shift }) = case.overlap {
            arrays[guest] = Location { region: host, offset: ORIGIN + shift, is_null: false };
            if regions[guest].ty.is_float() && !regions[host].ty.is_float() {
                regions[host].ty = regions[guest].ty;
                retyped = Some(Retyped { region: host, floats: guest, stored: HashSet::new() });
            }
        }
        let origin = |array: &Location| array.address(memory[array.region].address(CAPACITY, Edge::Start, true));
        let origins = arrays.iter().map(origin).collect();
        Survey { scalars: &case.scalars, arrays, origins, regions, retyped, memory, pristine }
    }

    pub fn table(&self) -> Vec<i64> {
        [self.scalars, &self.origins].concat()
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
        if let Some(retyped) = &mut self.retyped
            && retyped.region == number
            && !retyped.allows(array, offset, writes)
        {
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
            region.filler.fill(new.start as isize - ORIGIN, values);
            let live = &mut memory.bytes(CAPACITY, Edge::Start)[new];
            live.copy_from_slice(values);
            if let Some(pointee) = region.pointee {
                rows::to_pointers(live, self.origins[pointee]);
            }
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
            let Growing { ty, pointee, touched, written, .. } = region;
            let mut result = memory.bytes(CAPACITY, Edge::Start)[touched.clone()].to_vec();
            if let Some(pointee) = pointee {
                rows::to_offsets(&mut result, self.origins[pointee]);
            }
            (Region { ty, bytes: pristine[touched].to_vec(), written, pointee }, result)
        });
        let (regions, results) = regions.unzip();
        (Inputs { scalars: self.scalars.to_vec(), regions, arrays: self.arrays }, results)
    }
}
