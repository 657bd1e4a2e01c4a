//! From sampled addresses to functions and source lines.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use addr2line::Loader;
use lanejam_formats::Place;
use object::{Object, ObjectSegment, ObjectSymbol, SymbolKind};

use super::sampler::{Address, Time};
use crate::records::Paths;

/// How far back to look for a line, from an instruction that the optimizer left without one.
const LONGEST_GAP: u64 = 256;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Code {
    /// The name of the program or library.
    pub binary: String,
    pub symbol: Option<String>,
    /// The instruction's own place, and then each call through which it was inlined. Empty without line tables.
    pub places: Vec<Place>,
}

/// The sampled files must still be in place.
pub fn resolve(times: HashMap<Address, Time>, paths: &mut Paths) -> Vec<(Code, Time)> {
    let mut by_file = HashMap::<_, Vec<_>>::new();
    for (address, time) in times {
        by_file.entry(address.file).or_default().push((address.offset, time));
    }
    let mut resolved = Vec::new();
    for (path, times) in by_file {
        let contents = fs::read(&path).unwrap_or_default();
        let binary = Binary::open(&path, &contents);
        for (offset, time) in times {
            let mut code = binary.as_ref().and_then(|binary| binary.code_at(offset)).unwrap_or_default();
            code.binary = path.file_name().map_or("code outside any file".into(), |name| name.display().to_string());
            for place in &mut code.places {
                paths.shorten(&mut place.file);
            }
            resolved.push((code, time));
        }
    }
    resolved
}

struct Binary<'a> {
    elf: object::File<'a>,
    /// In the order of their addresses.
    functions: Vec<Function>,
    lines: Option<Loader>,
}

struct Function {
    addresses: Range<u64>,
    symbol: String,
}

impl<'a> Binary<'a> {
    fn open(path: &Path, contents: &'a [u8]) -> Option<Self> {
        let elf = object::File::parse(contents).ok()?;
        let mut functions = Vec::new();
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            if symbol.kind() == SymbolKind::Text
                && symbol.size() > 0
                && let Ok(name) = symbol.name()
            {
                let addresses = symbol.address()..symbol.address() + symbol.size();
                functions.push(Function { addresses, symbol: name.to_owned() });
            }
        }
        functions.sort_by_key(|function| function.addresses.start);
        Some(Self { elf, functions, lines: Loader::new(path).ok() })
    }

    fn code_at(&self, offset: u64) -> Option<Code> {
        let address = self.elf.segments().find_map(|segment| {
            let (start, size) = segment.file_range();
            (start..start + size).contains(&offset).then(|| segment.address() + (offset - start))
        })?;
        let before = &self.functions[..self.functions.partition_point(|function| function.addresses.start <= address)];
        let function = before.last().filter(|function| function.addresses.contains(&address));
        let earliest =
            function.map_or(address, |function| function.addresses.start.max(address.saturating_sub(LONGEST_GAP)));
        Some(Code {
            binary: String::new(),
            symbol: function.map(|function| function.symbol.clone()),
            places: (earliest..=address).rev().find_map(|address| self.places_at(address)).unwrap_or_default(),
        })
    }

    fn places_at(&self, address: u64) -> Option<Vec<Place>> {
        let mut frames = self.lines.as_ref()?.find_frames(address).ok()?;
        let mut places = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let location = frame.location?;
            let line = location.line.filter(|&line| line > 0)?;
            places.push(Place { file: location.file?.to_owned(), line, column: location.column.unwrap_or_default() });
        }
        Some(places).filter(|places| !places.is_empty())
    }
}
