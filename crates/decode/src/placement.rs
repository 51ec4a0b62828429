//! From an absolute GPU address to a place in a code object.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use att_model::{CodeObjectLoad, Pc};
use att_rocm::ProcessCode;

use crate::RawDispatch;

/// Where the code objects lay during one dispatch.
pub(crate) struct Placement {
    known: Vec<CodeObjectLoad>,
    dispatch: RawDispatch,
    /// Reading these costs a pass over every trace, so it waits for an address that needs them.
    announced: OnceLock<Vec<CodeObjectLoad>>,
}

impl Placement {
    pub fn new(loads: &BTreeMap<u64, CodeObjectLoad>, dispatch: &RawDispatch) -> Self {
        // An address can serve several objects in turn. The kernel's own is the one that ran.
        let own = dispatch.code_object.and_then(|id| loads.get(&id));
        let known = own.into_iter().chain(loads.values().rev()).copied().collect();
        Self { known, dispatch: dispatch.clone(), announced: OnceLock::new() }
    }

    /// Spares the pass, once decoding has listed the markers of all engines.
    pub fn learn(&self, announced: Vec<CodeObjectLoad>) {
        let _ = self.announced.set(announced);
    }

    /// `pc` within its code object, or unchanged if it is there already or in none.
    pub fn place(&self, pc: Pc, code: &ProcessCode) -> Pc {
        if pc.code_object != 0 || pc == Pc::NULL {
            return pc;
        }
        let announced = || self.announced.get_or_init(|| self.dispatch.announced_loads());
        within(&self.known, pc, code).or_else(|| within(announced(), pc, code)).unwrap_or(pc)
    }
}

/// `pc` within the first of `loads` that holds it.
pub(crate) fn within(loads: &[CodeObjectLoad], pc: Pc, code: &ProcessCode) -> Option<Pc> {
    loads.iter().find_map(|load| {
        let offset = pc.address.checked_sub(load.address)?;
        let size = if load.size > 0 { load.size } else { code.object(load.id).ok()?.span() };
        (offset < size).then_some(Pc::new(load.id, offset))
    })
}
