//! The code objects that are loaded, with their ids and addresses.

use std::collections::{BTreeMap, HashMap, HashSet};

use att_replay_plan::CodeObject;

use crate::capture::plan;

/// Where objects go that have no recorded address: below any address that a GPU runtime uses.
const FIRST_FREE_ADDRESS: u64 = 0x10_0000_0000;

/// One code object on one GPU.
#[derive(Clone, Copy)]
pub struct Loaded {
    pub object: &'static CodeObject,
    pub gpu: usize,
    pub id: u64,
    pub address: u64,
    pub first_kernel_id: u64,
}

#[derive(Default)]
pub struct Loader {
    /// By position in the order of all loads.
    pub loaded: BTreeMap<u64, Loaded>,
    /// The latest load of each of the plan's objects on each GPU.
    pub positions: HashMap<(usize, usize), u64>,
    /// The plan's objects whose recorded id has been given out.
    ids_given: HashSet<usize>,
    pub loads: u64,
    new_ids: u64,
    bytes_placed: u64,
    kernels: u64,
}

impl Loader {
    /// The id of a symbol of one of the plan's objects, if that is loaded on the GPU.
    pub fn kernel_id(&self, (object, symbol): (usize, usize), gpu: usize) -> Option<u64> {
        Some(self.loaded.get(self.positions.get(&(object, gpu))?)?.first_kernel_id + symbol as u64)
    }

    /// The id of one of the plan's objects, if that is loaded on the GPU.
    pub fn object_id(&self, object: usize, gpu: usize) -> Option<u64> {
        Some(self.loaded.get(self.positions.get(&(object, gpu))?)?.id)
    }

    pub fn add(&mut self, index: usize, gpu: usize, may_be_traced: bool) {
        let object = &plan().code_objects[index];
        // The recordings name one id and one address, so those go to a GPU that will play them.
        let as_recorded = may_be_traced && self.ids_given.insert(index);
        let id = object.id.filter(|_| as_recorded).unwrap_or_else(|| {
            self.new_ids += 1;
            plan().highest_code_object_id.wrapping_add(self.new_ids)
        });
        let address = object.address.filter(|_| as_recorded).unwrap_or_else(|| {
            let address = FIRST_FREE_ADDRESS + self.bytes_placed;
            self.bytes_placed += object.size.min(u32::MAX.into()).next_multiple_of(0x1_0000);
            address
        });
        self.loaded
            .insert(self.loads, Loaded { object, gpu, id, address, first_kernel_id: self.kernels + 1 });
        self.positions.insert((index, gpu), self.loads);
        self.loads += 1;
        self.kernels += object.symbols.len() as u64;
    }
}
