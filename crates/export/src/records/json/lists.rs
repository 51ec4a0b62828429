//! The long lists of a JSON file, which grow side by side on disk.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use att_formats::OutputSet;

use crate::records::domain::Domain;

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
                let mut file = spool.into_inner()?;
                file.rewind()?;
                io::copy(&mut file, out)?;
            }
            out.write_all(b"]")?;
        }
        Ok(())
    }
}
