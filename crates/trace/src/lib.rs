//! Code objects, disassembly and source lines; the two decoders behind one interface.
