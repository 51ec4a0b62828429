//! What ROCm brings: installations and GPUs; code objects, their disassembly and their source lines.

mod code;
mod code_reader;
mod disassembler;
mod kept_text;
mod mapping;
mod object;
mod search;
pub mod search_path;
mod system;

pub use code::{CodeFault, CodeFile, Line, ProcessCode};
pub use code_reader::CodeReader;
pub use disassembler::{DisassemblerLibrary, disassembler_places, find_disassembler, install_command};
pub use kept_text::KeptText;
pub use mapping::Mapping;
pub use object::{CodeObject, Function, Marker, wrong as wrong_code_object};
pub use search::{Attempt, Search};
pub use system::*;
