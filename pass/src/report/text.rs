//! Finds a loop in the source: the place for its remark, and the extent by which `lanejam profile` tells whose a
//! sample is.

use itertools::Itertools;
use lanejam_formats::{Extent, Place};

use crate::llvm::debug::Location;
use crate::llvm::host::{Host, Loop};

/// clang marks where a loop starts. For flang and rustc, that is where the test stands that repeats it.
pub fn location(host: Host, lp: Loop) -> Option<Location> {
    if let Some(marked) = lp.marked_location() {
        return Some(marked.in_user_code());
    }
    let frames = own_frames(host, lp)?;
    let call = frames.first()?.call();
    let test = lp.ends().and_then(|(_, latch)| latch.terminator().location());
    let test = test.and_then(|test| test.frames().find(|frame| frame.call() == call && frame.place().is_some()));
    test.or_else(|| frames.into_iter().filter(|frame| frame.place().is_some()).min_by_key(|frame| frame.place()))
}

pub fn extent(host: Host, lp: Loop, start: Option<&Place>) -> Option<Extent> {
    let places = own_frames(host, lp)?.into_iter().filter_map(Location::place).collect_vec();
    let beside_start = places.iter().find(|place| start.is_some_and(|start| start.file == place.file));
    let file = beside_start.or(places.first())?.file.clone();
    let positions = places.iter().filter(|place| place.file == file).map(|place| (place.line, place.column));
    let (first, last) = positions.minmax().into_option()?;
    Some(Extent { file, first, last })
}

/// Where each instruction stands in the innermost function that holds them all and does not loop for its caller. Code
/// that was inlined into that function stands at its call.
fn own_frames(host: Host, lp: Loop) -> Option<Vec<Location>> {
    let instructions = host.blocks(lp).into_iter().flat_map(|block| block.instructions());
    let locations = instructions.filter_map(|instruction| instruction.location()).unique();
    let locations = locations.filter(|location| location.place().is_some()).collect_vec();

    let in_call = |call: Option<Location>| -> Option<Vec<Location>> {
        locations.iter().map(|location| location.frames().find(|frame| frame.call() == call)).collect()
    };
    let candidates = locations.first()?.frames().filter(|&frame| !loops_for_caller(frame, &locations));
    candidates.map(Location::call).find_map(in_call)
}

/// A loop in a standard library stands for its call. So does one in a crate that runs its caller's closure, as
/// `Zip::for_each` does. Any other loop of a crate keeps its own place, since one call may hold many.
fn loops_for_caller(frame: Location, locations: &[Location]) -> bool {
    let Some(call) = frame.call() else { return false };
    if !frame.is_in_library() {
        return false;
    }
    if frame.is_in_standard_library() {
        return true;
    }
    let callers = call.frames().filter(|caller| !caller.is_in_standard_library());
    let callers_files = callers.map(Location::file).filter(|file| *file != frame.file()).collect_vec();
    let mut inlined = locations.iter().flat_map(|location| location.frames().take_while(|&inner| inner != call));
    inlined.any(|inner| callers_files.contains(&inner.file()))
}
