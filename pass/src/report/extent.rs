//! The text from which a loop's instructions come, by which `lanejam profile` tells whose a sample is.

use itertools::Itertools;
use lanejam_formats::Extent;

use crate::llvm::debug::Location;
use crate::llvm::host::{Host, Loop};

/// The text is in the innermost of the user's functions that holds all the instructions. Code that was inlined into
/// that function counts as its call.
pub fn of(host: Host, lp: Loop) -> Option<Extent> {
    let instructions = host.blocks(lp).into_iter().flat_map(|block| block.instructions());
    let locations = instructions.filter_map(|instruction| instruction.location()).unique();
    let locations = locations.filter(|location| location.place().is_some()).collect_vec();

    let in_call = |call: Option<Location>| -> Option<Vec<Location>> {
        locations.iter().map(|location| location.frames().find(|frame| frame.call() == call)).collect()
    };
    let candidates = locations.first()?.frames().filter(|frame| !frame.is_in_library() || frame.call().is_none());
    let frames = candidates.map(Location::call).find_map(in_call)?;

    let places = frames.into_iter().filter_map(Location::place).collect_vec();
    let own_file = lp.place().map(|place| place.file).filter(|file| places.iter().any(|place| place.file == *file));
    let file = own_file.unwrap_or(places.first()?.file.clone());
    let positions = places.iter().filter(|place| place.file == file).map(|place| (place.line, place.column));
    let (first, last) = positions.minmax().into_option()?;
    Some(Extent { file, first, last })
}
