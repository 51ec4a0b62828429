//! The long lists of a JSON file, which grow side by side on disk.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use att_formats::OutputSet;
use rustix::fs::{FallocateFlags, fallocate};

use crate::records::domain::Domain;

/// A list gives its room back in pieces of this size.
const PIECE_BYTES: u64 = 32 << 20;

/// A list whose length grows with the run's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    Trace(Domain),
    Counters,
    Spm,
    DeviceCounters,
    HostTrap,
    Stochastic,
    Messages,
    Renames,
    Instructions,
    Comments,
}

impl List {
    fn key(self) -> &'static str {
        match self {
            Self::Trace(domain) => domain.key(),
            Self::Counters => "counter_collection",
            Self::Spm => "spm_counter_collection",
            Self::DeviceCounters => "device_counter_collection",
            Self::HostTrap => "pc_sample_host_trap",
            Self::Stochastic => "pc_sample_stochastic",
            Self::Messages => "marker_api",
            Self::Renames => "external",
            Self::Instructions => "pc_sample_instructions",
            Self::Comments => "pc_sample_comments",
        }
    }
}

/// The lists that have elements.
pub struct Lists<'a> {
    output: &'a OutputSet,
    spools: BTreeMap<List, BufWriter<File>>,
}

impl<'a> Lists<'a> {
    pub fn new(output: &'a OutputSet) -> Self {
        Self { output, spools: BTreeMap::new() }
    }

    /// Where to write a list's next element.
    pub fn next(&mut self, list: List) -> io::Result<&mut BufWriter<File>> {
        match self.spools.entry(list) {
            Entry::Vacant(place) => Ok(place.insert(BufWriter::with_capacity(1 << 16, self.output.spool()?))),
            Entry::Occupied(spool) => {
                let spool = spool.into_mut();
                spool.write_all(b",\n").map(|()| spool)
            }
        }
    }

    pub fn has(&self, list: List) -> bool {
        self.spools.contains_key(&list)
    }

    /// Writes those lists as members of an object.
    pub fn write(&mut self, lists: &[List], out: &mut impl Write) -> io::Result<()> {
        for (position, list) in lists.iter().enumerate() {
            write!(out, "{}\"{}\":[", if position == 0 { "" } else { ",\n" }, list.key())?;
            if let Some(spool) = self.spools.remove(list) {
                drain(spool.into_inner()?, out)?;
            }
            out.write_all(b"]")?;
        }
        Ok(())
    }
}

/// Copies a list and frees it meanwhile, so that neither the disk nor its cache holds gigabytes twice.
fn drain(mut spool: File, out: &mut impl Write) -> io::Result<()> {
    spool.rewind()?;
    let mut start = 0;
    while io::copy(&mut (&spool).take(PIECE_BYTES), out)? == PIECE_BYTES {
        // On a file system without holes, the room comes back at the end.
        let _ = fallocate(&spool, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, start, PIECE_BYTES);
        start += PIECE_BYTES;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_several_pieces_comes_out_whole() {
        let bytes = b"1234567".repeat(PIECE_BYTES as usize * 2 / 7 + 100);
        let (mut spool, mut copy) = (tempfile::tempfile().unwrap(), Vec::new());
        spool.write_all(&bytes).unwrap();
        drain(spool, &mut copy).unwrap();
        assert!(copy == bytes);
    }
}
