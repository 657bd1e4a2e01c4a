//! Memory that lies between inaccessible pages.

use std::io;
use std::os::fd::AsRawFd;
use std::ptr;

use serde::{Deserialize, Serialize};

pub const CAPACITY: usize = 4 << 20;

/// The end of an array that touches an inaccessible page.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edge {
    Start,
    End,
}

/// The same pages mapped twice, so that making an array read-only takes no system call.
/// The mappings last as long as the worker process.
pub struct Guarded {
    writable: *mut u8,
    read_only: *mut u8,
}

impl Guarded {
    pub fn new() -> io::Result<Guarded> {
        let file = memfd::MemfdOptions::new().create("array").map_err(io::Error::other)?.into_file();
        file.set_len(CAPACITY as u64)?;
        let view = |protection| {
            let reserve = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: the kernel picks unused addresses.
            let span = mapped(unsafe { libc::mmap(ptr::null_mut(), 3 * CAPACITY, libc::PROT_NONE, reserve, -1, 0) })?;
            let (middle, share) = (span.wrapping_add(CAPACITY).cast(), libc::MAP_SHARED | libc::MAP_FIXED);
            // SAFETY: this replaces only the middle third of the span reserved above.
            mapped(unsafe { libc::mmap(middle, CAPACITY, protection, share, file.as_raw_fd(), 0) })
        };
        Ok(Guarded { writable: view(libc::PROT_READ | libc::PROT_WRITE)?, read_only: view(libc::PROT_READ)? })
    }

    /// The `length` bytes at this edge.
    pub fn bytes(&mut self, length: usize, edge: Edge) -> &mut [u8] {
        assert!(length <= CAPACITY);
        // SAFETY: the range lies in the mapping, and no kernel runs while `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.address(length, edge, true), length) }
    }

    pub fn address(&self, length: usize, edge: Edge, writable: bool) -> *mut u8 {
        let view = if writable { self.writable } else { self.read_only };
        view.wrapping_add(if edge == Edge::End { CAPACITY - length } else { 0 })
    }
}

fn mapped(address: *mut libc::c_void) -> io::Result<*mut u8> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address.cast()) }
}
