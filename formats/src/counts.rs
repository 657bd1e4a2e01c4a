//! The file in which a program built with `count=FILE` counts which code ran.
//!
//! The plugin appends a slot of zeros for each loop that it transforms. The program maps the file and adds to it in
//! place, so all its threads and processes count together, and nothing has to be saved when one of them ends.

use std::fs::OpenOptions;
use std::io::{self, Seek, Write};
use std::path::Path;

use serde::Serialize;

/// One cache line, with a little-endian `u64` for each [`Way`].
pub const SLOT_BYTES: u64 = 64;
pub const COUNT_BYTES: u64 = 8;

/// What became of one entry into a transformed loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Vector,
    TooShort,
    /// Arrays overlapped, or another guard failed.
    FailedGuard,
    LostRace,
    OldCpu,
}

impl Way {
    pub const ALL: [Self; 5] = [Self::Vector, Self::TooShort, Self::FailedGuard, Self::LostRace, Self::OldCpu];

    /// Its count, given the file's contents.
    pub fn read(self, file: &[u8], slot: u64) -> Option<u64> {
        let bytes = file.get((slot * SLOT_BYTES + self as u64 * COUNT_BYTES) as usize..)?.first_chunk()?;
        Some(u64::from_le_bytes(*bytes))
    }
}

/// Appends a slot and returns its number. Parallel compilers may share the file.
pub fn add_slot(path: &Path) -> io::Result<u64> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    file.write_all(&[0; SLOT_BYTES as usize])?;
    let slots = file.stream_position()? / SLOT_BYTES;
    slots.checked_sub(1).ok_or_else(|| io::Error::other("it does not keep what is written to it"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_device_is_no_file_of_counts() {
        assert!(super::add_slot("/dev/null".as_ref()).is_err());
    }
}
