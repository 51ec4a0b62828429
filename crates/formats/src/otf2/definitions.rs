//! The file of definitions: the clock, and the names that events give by number.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use super::chunks::{ChunkedFile, HEADER_BYTES, UNDEFINED, push_integer};
use crate::TextIds;

const CLOCK: u8 = 5;
const STRING: u8 = 10;
const ATTRIBUTE: u8 = 11;
const SYSTEM_NODE: u8 = 12;
const LOCATION_GROUP: u8 = 13;
const LOCATION: u8 = 14;
const REGION: u8 = 15;

/// The type of an attribute that holds a string's id.
pub const STRING_TYPE: u8 = 11;
/// The id of the one attribute.
pub const CATEGORY: u64 = 0;

/// A string must fit in a chunk.
const LONGEST_STRING: usize = 128 << 10;

/// A process, or a device that one uses.
#[derive(Debug, Clone, Copy)]
pub struct GroupId {
    id: u64,
    node: u64,
    is_device: bool,
}

impl GroupId {
    /// The type of a group, and equally that of its locations.
    fn kind(self) -> u8 {
        if self.is_device { 2 } else { 1 }
    }
}

/// What a span is, by which viewers colour and filter it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A stretch that the user named.
    Annotation,
    /// A call, or work on a device.
    Function,
    /// A copy.
    Transfer,
    /// Memory that was allocated or freed.
    Allocation,
}

impl Role {
    /// OTF2's role and paradigm.
    fn bytes(self) -> [u8; 2] {
        const USER: u8 = 1;
        const HIP: u8 = 23;
        match self {
            Self::Annotation => [1, USER],
            Self::Function => [1, HIP],
            Self::Transfer => [30, HIP],
            Self::Allocation => [35, HIP],
        }
    }
}

/// One field of a definition.
#[derive(Clone, Copy)]
enum Field<'a> {
    Integer(u64),
    Bytes(&'a [u8]),
}

use Field::{Bytes, Integer};

const NONE: Field<'_> = Bytes(&[UNDEFINED]);

/// Definitions that are being written, each before its first use.
#[derive(Debug)]
pub struct Definitions {
    file: ChunkedFile,
    pub count: u64,
    strings: TextIds,
    regions: TextIds,
    nodes: TextIds,
    groups: u64,
    /// The last region's role and name, kept for its room.
    region_key: String,
}

impl Definitions {
    pub fn new(path: PathBuf) -> io::Result<Self> {
        let (strings, regions, nodes, region_key) = Default::default();
        let file = ChunkedFile::new(path);
        let mut definitions = Self { file, count: 1, strings, regions, nodes, groups: 0, region_key };
        // Readers expect the clock first. Its times are filled in at the end.
        definitions.file.add(&clock(&(0..0)))?;
        let (empty, category) = (definitions.string("")?, definitions.string("category")?);
        definitions
            .add(ATTRIBUTE, &[Integer(CATEGORY), Integer(category), Bytes(&[STRING_TYPE]), Integer(empty)])?;
        Ok(definitions)
    }

    pub fn string(&mut self, text: &str) -> io::Result<u64> {
        let (id, is_new) = self.strings.id(text);
        if is_new {
            self.add(STRING, &[Integer(id), Bytes(&terminated(text))])?;
        }
        Ok(id)
    }

    pub fn process(&mut self, host: &str, name: &str) -> io::Result<GroupId> {
        let (node, is_new) = self.nodes.id(host);
        if node == 0 && is_new {
            let machine = Integer(self.string("machine")?);
            self.add(SYSTEM_NODE, &[Integer(0), machine, machine, NONE])?;
        }
        // Node 0 is the root of the system tree.
        let node = node + 1;
        if is_new {
            let (host, class) = (self.string(host)?, self.string("node")?);
            self.add(SYSTEM_NODE, &[Integer(node), Integer(host), Integer(class), Integer(0)])?;
        }
        self.group(GroupId { id: self.groups, node, is_device: false }, name, NONE)
    }

    pub fn device(&mut self, process: GroupId, name: &str) -> io::Result<GroupId> {
        self.group(GroupId { id: self.groups, is_device: true, ..process }, name, Integer(process.id))
    }

    fn group(&mut self, group: GroupId, name: &str, creator: Field<'_>) -> io::Result<GroupId> {
        let name = Integer(self.string(name)?);
        self.add(
            LOCATION_GROUP,
            &[Integer(group.id), name, Bytes(&[group.kind()]), Integer(group.node), creator],
        )?;
        self.groups += 1;
        Ok(group)
    }

    pub fn location(&mut self, id: u64, name: &str, group: GroupId, events: u64) -> io::Result<()> {
        let name = Integer(self.string(name)?);
        self.add(LOCATION, &[Integer(id), name, Bytes(&[group.kind()]), Integer(events), Integer(group.id)])
    }

    pub fn region(&mut self, name: &str, role: Role) -> io::Result<u64> {
        self.region_key.clear();
        self.region_key.push(char::from(role as u8));
        self.region_key.push_str(name);
        let (id, is_new) = self.regions.id(&self.region_key);
        if is_new {
            let (name, empty, zero) = (Integer(self.string(name)?), Integer(self.string("")?), Integer(0));
            let (old_type, file, line, flags) = (Bytes(&[0]), empty, zero, zero);
            let role = role.bytes();
            self.add(
                REGION,
                &[Integer(id), name, empty, old_type, file, line, line, name, Bytes(&role), flags],
            )?;
        }
        Ok(id)
    }

    /// `time` holds every event.
    pub fn finish(&mut self, time: &Range<u64>) -> io::Result<()> {
        self.file.finish()?;
        self.file.write_at(&clock(time), HEADER_BYTES)
    }

    fn add(&mut self, kind: u8, fields: &[Field<'_>]) -> io::Result<()> {
        self.count += 1;
        self.file.add(&definition(kind, fields))
    }
}

fn definition(kind: u8, fields: &[Field<'_>]) -> Vec<u8> {
    let mut body = Vec::new();
    for field in fields {
        match *field {
            Integer(value) => push_integer(&mut body, value),
            Bytes(bytes) => body.extend(bytes),
        }
    }
    match u8::try_from(body.len()) {
        Ok(length) if length < u8::MAX => [&[kind, length], &body[..]].concat(),
        _ => [&[kind, u8::MAX], &(body.len() as u64).to_le_bytes()[..], &body].concat(),
    }
}

/// Its length does not depend on the times, so one can replace another.
fn clock(time: &Range<u64>) -> Vec<u8> {
    let [first, length] = [time.start, time.end - time.start].map(u64::to_le_bytes);
    let whole = Bytes(&[8]);
    definition(CLOCK, &[Integer(1_000_000_000), whole, Bytes(&first), whole, Bytes(&length), NONE])
}

/// Text as a C string.
pub fn terminated(text: &str) -> Vec<u8> {
    let text = &text[..text.floor_char_boundary(LONGEST_STRING)];
    text.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]).collect()
}
