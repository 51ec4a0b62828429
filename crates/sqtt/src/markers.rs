//! What the profiler writes into the trace through USERDATA_2: code-object loads and two settings.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use att_model::{CodeObjectLoad, Event, Pc};

use crate::bits::{Bits, Halves};
use crate::queue::Queue;

/// The register's address.
pub(crate) const USERDATA_2: u32 = 0xC342;
/// Other runtimes use the register too, so nothing counts before this word.
pub(crate) const MAGIC: u32 = u32::from_le_bytes(*b"\0ROC");
pub(crate) const OPCODE_CODE_OBJECT: u32 = 4;
pub(crate) const OPCODE_SETTING: u32 = 6;
pub(crate) const SETTING_KILOHERTZ: u32 = 0;
pub(crate) const SETTING_COUNTER_INTERVAL: u32 = 1;

/// The parts in which a code object is announced.
pub(crate) mod part {
    /// Acts on the parts before it.
    pub const TAIL: u32 = 0;
    pub const SIZE_LOW: u32 = 1;
    pub const ADDRESS_LOW: u32 = 2;
    pub const ADDRESS_HIGH: u32 = 3;
    pub const SIZE_HIGH: u32 = 4;
    pub const ID_LOW: u32 = 5;
    pub const ID_HIGH: u32 = 6;
    /// The one number that no payload follows.
    pub const NONE: u32 = 7;
}

/// A word that the decoder must act on.
pub(crate) enum Marker {
    /// A load or an unload, still without its time and flags.
    Event(Event),
    CounterInterval(u32),
}

#[derive(Debug, Default)]
enum Expecting {
    #[default]
    Magic,
    Header,
    Part(u32),
}

/// The parts of a queue's announcement so far.
#[derive(Debug, Clone, Copy, Default)]
struct Announcement {
    id: Halves,
    address: Halves,
    size: Halves,
}

/// Disjoint address ranges, by their start.
#[derive(Debug, Default)]
struct Ranges(BTreeMap<u64, CodeObjectLoad>);

impl Ranges {
    fn containing(&self, address: u64) -> Option<CodeObjectLoad> {
        let (start, load) = self.0.range(..=address).next_back()?;
        (address - start < load.size).then_some(*load)
    }

    fn locate(&self, address: u64) -> Pc {
        self.containing(address).map_or(Pc::new(0, address), |load| Pc::new(load.id, address - load.address))
    }

    fn remove(&mut self, address: u64) {
        if let Some(load) = self.containing(address) {
            self.0.remove(&load.address);
        }
    }

    /// Evicts whatever the new range overlaps.
    fn insert(&mut self, load: CodeObjectLoad) {
        let Some(extent) = load.size.checked_sub(1) else { return };
        self.remove(load.address);
        self.0.extract_if(load.address..=load.address.saturating_add(extent), |_, _| true).for_each(drop);
        self.0.insert(load.address, load);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Markers {
    expecting: Expecting,
    announced: [Announcement; Queue::COUNT],
    /// Load addresses by id. An evicted object stays here until it is unloaded.
    active: BTreeMap<u64, u64>,
    live: Ranges,
    /// The objects that were loaded before the trace began.
    preloaded: Ranges,
    loads: Vec<CodeObjectLoad>,
    /// Of the constant-rate clock, in Hz; 0 if not given.
    pub realtime_frequency: u64,
}

impl Markers {
    /// Whether the trace has shown that it speaks this protocol.
    pub fn enabled(&self) -> bool {
        !matches!(self.expecting, Expecting::Magic)
    }

    /// Takes the next word written to the register.
    pub fn write(&mut self, queue: Queue, word: u32) -> Option<Marker> {
        match self.expecting {
            Expecting::Magic if word == MAGIC => self.expecting = Expecting::Header,
            Expecting::Magic => {}
            Expecting::Header => match (word.dword(0..=7), word.dword(8..=11), word.dword(12..=31)) {
                (OPCODE_CODE_OBJECT, part, 0) if part != part::NONE => self.expecting = Expecting::Part(part),
                (OPCODE_SETTING, SETTING_KILOHERTZ, rate) => self.realtime_frequency = u64::from(rate) * 1000,
                (OPCODE_SETTING, SETTING_COUNTER_INTERVAL, cycles) => {
                    return Some(Marker::CounterInterval(cycles));
                }
                _ => {}
            },
            Expecting::Part(part) => {
                self.expecting = Expecting::Header;
                let announced = &mut self.announced[queue.index()];
                match part {
                    part::TAIL => return self.load_or_unload(queue, word).map(Marker::Event),
                    part::SIZE_LOW => announced.size.low = word,
                    part::SIZE_HIGH => announced.size.high = word,
                    part::ADDRESS_LOW => announced.address.low = word,
                    part::ADDRESS_HIGH => announced.address.high = word,
                    part::ID_LOW => announced.id.low = word,
                    part::ID_HIGH => announced.id.high = word,
                    _ => {}
                }
            }
        }
        None
    }

    fn load_or_unload(&mut self, queue: Queue, tail: u32) -> Option<Event> {
        let announced = self.announced[queue.index()];
        // A small id comes in the tail itself.
        let id = match tail.field(2..=31) {
            0 => announced.id.value(),
            small => small,
        };
        let (unloads, is_preloaded) = (tail.flag(0), tail.flag(1));
        let kind = match self.active.entry(id) {
            Entry::Occupied(entry) if unloads => {
                self.live.remove(entry.remove());
                Event::CODE_OBJECT_UNLOAD
            }
            Entry::Vacant(entry) if !unloads => {
                let load =
                    CodeObjectLoad { id, address: announced.address.value(), size: announced.size.value() };
                entry.insert(load.address);
                self.live.insert(load);
                if is_preloaded {
                    self.preloaded.insert(load);
                }
                self.loads.push(load);
                Event::CODE_OBJECT_LOAD
            }
            _ => return None,
        };
        let payload = id.field(0..=31);
        Some(Event { kind, me_id: queue.me, pipe_id: queue.pipe, payload, ..Event::default() })
    }

    /// The PC of an address among the objects that are loaded now.
    pub fn locate(&self, address: u64) -> Pc {
        self.live.locate(address)
    }

    /// A second try for a PC that is still absolute: a preloaded object's marker can follow its first waves.
    pub fn relocate(&self, pc: &mut Pc) {
        if pc.code_object == 0 {
            *pc = self.preloaded.locate(pc.address);
        }
    }

    pub fn into_loads(self) -> Vec<CodeObjectLoad> {
        self.loads
    }
}
