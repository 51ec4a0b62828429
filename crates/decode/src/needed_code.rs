//! Which of a process's code objects its traces need. That takes no disassembler.

use std::collections::BTreeSet;

use att_model::{Disassembly, Pc, Record};
use att_rocm::Mapping;

use crate::decoder::{follow_waves, is_of_newer_chip};
use crate::placement::Placement;
use crate::{RawDispatch, RawProcess};

/// Serves no code, and notes what it is asked for: where each wave began, and where each jump led.
#[derive(Default)]
struct Asked(BTreeSet<Pc>);

impl Disassembly for Asked {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        self.0.insert(pc);
        None
    }
}

impl RawProcess {
    /// The ids of the code objects in which the waves of a dispatch's trace ran, and that of its kernel.
    /// `None` if that cannot be told. The process's files must be unpacked.
    pub fn needed_code(&self, dispatch: &RawDispatch) -> Option<BTreeSet<u64>> {
        let (mut asked, mut entries) = (Asked::default(), BTreeSet::new());
        for file in dispatch.traces.iter().filter(|file| !file.missing) {
            let trace = Mapping::open(&file.path).ok().filter(|trace| !is_of_newer_chip(trace))?;
            // The bundle names the kernels of these too.
            let note_entries = |record: Record<'_>| match record {
                Record::Occupancy(waves) | Record::EarlierOccupancy(waves) => {
                    entries.extend(waves.iter().map(|wave| wave.pc))
                }
                Record::Dispatch(launch) => _ = entries.insert(launch.entry),
                _ => {}
            };
            follow_waves(&trace, &mut asked, note_entries).ok()?;
        }
        let (code, placement) = (self.code(), Placement::new(&self.loads, dispatch));
        let mut needed =
            BTreeSet::from_iter(crate::kernel::identify(dispatch, &code, &placement).code_object);
        let pcs = asked.0.into_iter().filter(|&pc| pc != Pc::NULL);
        needed.extend(pcs.map(|pc| placement.place(pc, &code).code_object));
        // Id 0 stands for an absolute address.
        if needed.contains(&0) {
            needed.extend(self.without_address(dispatch));
        }
        needed.extend(entries.into_iter().map(|pc| placement.place(pc, &code).code_object));
        needed.remove(&0);
        Some(needed)
    }

    /// Any of these may hold an address that nothing explains, as `--load-address` can say later.
    pub(crate) fn without_address(&self, dispatch: &RawDispatch) -> Vec<u64> {
        let announced: BTreeSet<_> = dispatch.announced_loads().iter().map(|load| load.id).collect();
        let ids = self.code_objects.keys().copied();
        ids.filter(|id| !self.loads.contains_key(id) && !announced.contains(id)).collect()
    }
}
