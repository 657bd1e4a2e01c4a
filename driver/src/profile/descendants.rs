//! Follows a process and all that it starts.

use std::collections::BTreeMap;
use std::{fs, io};

use procfs::process::Process;

pub struct Descendants {
    root: i32,
    /// Whether each process that existed at the last look is one of them.
    known: BTreeMap<i32, bool>,
}

impl Descendants {
    pub fn of(root: i32) -> Self {
        Self { root, known: BTreeMap::new() }
    }

    /// Those that exist now, with the root. A process stays one of them when its parent ends.
    pub fn now(&mut self) -> io::Result<Vec<Process>> {
        let mut known = BTreeMap::new();
        for entry in fs::read_dir("/proc")? {
            if let Some(id) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) {
                known.insert(id, self.includes(id));
            }
        }
        self.known = known;
        let ids = self.known.iter().filter(|(_, is_included)| **is_included);
        Ok(ids.filter_map(|(&id, _)| Process::new(id).ok()).collect())
    }

    fn includes(&self, id: i32) -> bool {
        if let Some(&is_included) = self.known.get(&id) {
            return is_included;
        }
        let stat = || Process::new(id)?.stat();
        id == self.root || stat().is_ok_and(|stat| self.includes(stat.ppid))
    }
}
