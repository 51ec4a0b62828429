//! Listings to stitch against.

use std::collections::HashMap;

use att_model::{Disassembly, Pc};

/// The text and size of each readable instruction.
#[derive(Debug, Clone, Default)]
pub struct Listing(pub HashMap<Pc, (String, u32)>);

impl Disassembly for Listing {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        self.0.get(&pc).map(|(text, size)| (text.as_str(), *size))
    }
}
