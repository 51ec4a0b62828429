//! Code objects, disassembly and source lines; the two decoders behind one interface.

mod chip;
mod code;
mod decoder;
mod disassembler;
mod mapping;
mod object;
mod search;

pub use chip::{gfxip, known_chips};
pub use code::{CodeFault, CodeFile, CodeReader, Line, ProcessCode};
pub use decoder::{
    Decoder, DecoderLibrary, Failure, Isolation, NoCode, Outcome, decoder_places, find_decoder,
    is_of_newer_chip,
};
pub use disassembler::{DisassemblerLibrary, disassembler_places, find_disassembler};
pub use mapping::Mapping;
pub use object::{CodeObject, Function, Marker, wrong as wrong_code_object};
pub use search::{Attempt, Search};
