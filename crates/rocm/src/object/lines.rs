//! Source lines with their inline chains, from DWARF.
//!
//! This uses gimli directly because the viewer matches paths as text, and rocprofv3's are not
//! joined to the compilation folder as addr2line's are.

use std::ops::Range;
use std::path::PathBuf;

use gimli::{AttributeValue, DebugInfoOffset, EndianSlice, LittleEndian, UnitRef};
use rustc_hash::FxHashMap;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// A file index of the unit, and a line.
type Position = (u64, u64);

/// The compilation units of a code object, each read when its code is first asked for.
#[derive(Debug, Default)]
pub(super) struct SourceLines {
    ranges: Vec<(Range<u64>, usize)>,
    units: FxHashMap<usize, UnitLines>,
}

#[derive(Debug, Default)]
struct UnitLines {
    folder: Option<PathBuf>,
    files: FxHashMap<u64, String>,
    /// The MD5 of each file for which the compiler gave one, by path.
    digests: FxHashMap<String, [u8; 16]>,
    /// By address.
    rows: Vec<(Range<u64>, Position)>,
    calls: Vec<InlinedCall>,
    outermost: Vec<(Range<u64>, usize)>,
}

#[derive(Debug)]
struct InlinedCall {
    site: Position,
    /// The calls that were inlined into this one, by address.
    inner: Vec<(Range<u64>, usize)>,
}

/// The last entry that starts at or before `address`, if it holds that address.
fn covering<T>(entries: &[(Range<u64>, T)], address: u64) -> Option<&(Range<u64>, T)> {
    entries[..entries.partition_point(|entry| entry.0.start <= address)]
        .last()
        .filter(|entry| entry.0.contains(&address))
}

/// `section` gives the code object's section of a name, or nothing.
fn dwarf<'a>(section: impl Fn(&str) -> &'a [u8]) -> gimli::Result<gimli::Dwarf<Bytes<'a>>> {
    gimli::Dwarf::load(|id| Ok(EndianSlice::new(section(id.name()), LittleEndian)))
}

impl SourceLines {
    /// Damaged debug information gives the lines that could be read.
    pub fn index<'a>(section: impl Fn(&str) -> &'a [u8]) -> Self {
        let mut ranges = Vec::new();
        let _ = dwarf(section).and_then(|dwarf| {
            let mut headers = dwarf.units();
            while let Some(header) = headers.next()? {
                let offset = header.offset().0;
                let mut covered = dwarf.unit_ranges(&dwarf.unit(header)?)?;
                while let Some(range) = covered.next()? {
                    ranges.push((range.begin..range.end, offset));
                }
            }
            Ok(())
        });
        ranges.sort_by_key(|(range, _)| range.start);
        Self { ranges, units: FxHashMap::default() }
    }

    pub fn comment<'a>(&mut self, section: impl Fn(&str) -> &'a [u8], address: u64) -> String {
        let Some(&(_, offset)) = covering(&self.ranges, address) else { return String::new() };
        let unit = self.units.entry(offset).or_insert_with(|| {
            let mut lines = UnitLines::default();
            let _ = dwarf(section).and_then(|dwarf| {
                let unit = dwarf.unit(dwarf.debug_info.header_from_offset(DebugInfoOffset(offset))?)?;
                lines.read_rows(unit.unit_ref(&dwarf))?;
                lines.read_calls(unit.unit_ref(&dwarf))
            });
            lines.sort();
            lines
        });
        unit.comment(address)
    }

    pub fn digests(&self, path: &str) -> Vec<[u8; 16]> {
        self.units.values().filter_map(|unit| unit.digests.get(path).copied()).collect()
    }

    pub fn compilation_folders(&self) -> Vec<PathBuf> {
        self.units.values().filter_map(|unit| unit.folder.clone()).collect()
    }
}

impl UnitLines {
    fn comment(&self, address: u64) -> String {
        let Some((row, position)) = covering(&self.rows, address) else { return String::new() };
        let (mut chain, mut level) = (Vec::new(), &self.outermost);
        while let Some(&(_, call)) = covering(level, row.start) {
            chain.push(self.calls[call].site);
            level = &self.calls[call].inner;
        }
        let frames = [*position].into_iter().chain(chain.into_iter().rev()).filter_map(|(file, line)| {
            let path = self.files.get(&file)?;
            Some(if line == 0 { format!("{path}:?") } else { format!("{path}:{line}") })
        });
        frames.collect::<Vec<_>>().join(" -> ")
    }

    fn read_rows(&mut self, unit: UnitRef<'_, Bytes<'_>>) -> gimli::Result<()> {
        self.folder = unit.comp_dir.map(|folder| folder.to_string_lossy().into_owned().into());
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let header = program.header();
        for index in 0..=header.file_names().len() as u64 {
            let Some(file) = header.file(index) else { continue };
            let name = unit.attr_string(file.path_name())?.to_string_lossy().into_owned();
            let folder = file.directory(header).map(|folder| unit.attr_string(folder)).transpose()?;
            let folder = folder.filter(|folder| !folder.is_empty() && !name.starts_with('/'));
            let path =
                folder.map_or_else(|| name.clone(), |folder| format!("{}/{name}", folder.to_string_lossy()));
            if header.file_has_md5() && *file.md5() != [0; 16] {
                self.digests.insert(path.clone(), *file.md5());
            }
            self.files.insert(index, path);
        }
        let (mut rows, mut open) = (program.rows(), None::<(u64, Position)>);
        while let Some((_, row)) = rows.next_row()? {
            // Of several rows at one address, the last counts.
            if let Some((start, position)) = open.filter(|(start, _)| *start < row.address()) {
                self.rows.push((start..row.address(), position));
            }
            open = (!row.end_sequence())
                .then(|| (row.address(), (row.file_index(), row.line().map_or(0, u64::from))));
        }
        Ok(())
    }

    fn read_calls(&mut self, unit: UnitRef<'_, Bytes<'_>>) -> gimli::Result<()> {
        let (mut entries, mut enclosing) = (unit.entries(), Vec::<(isize, usize)>::new());
        while let Some(entry) = entries.next_dfs()? {
            while enclosing.pop_if(|(depth, _)| *depth >= entry.depth()).is_some() {}
            if entry.tag() != gimli::DW_TAG_inlined_subroutine {
                continue;
            }
            let number = |name| match entry.attr_value(name) {
                Some(AttributeValue::FileIndex(index)) => index,
                value => value.and_then(|value| value.udata_value()).unwrap_or(0),
            };
            let call = self.calls.len();
            self.calls.push(InlinedCall {
                site: (number(gimli::DW_AT_call_file), number(gimli::DW_AT_call_line)),
                inner: Vec::new(),
            });
            let level =
                enclosing.last().map_or(&mut self.outermost, |&(_, outer)| &mut self.calls[outer].inner);
            let mut ranges = unit.die_ranges(entry)?;
            while let Some(range) = ranges.next()? {
                level.extend((range.begin < range.end).then_some((range.begin..range.end, call)));
            }
            enclosing.push((entry.depth(), call));
        }
        Ok(())
    }

    fn sort(&mut self) {
        self.rows.sort_by_key(|(range, _)| range.start);
        for level in self.calls.iter_mut().map(|call| &mut call.inner).chain([&mut self.outermost]) {
            level.sort_by_key(|(range, _)| range.start);
        }
    }
}
