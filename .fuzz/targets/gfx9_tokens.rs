//! The gfx9 token parser, with stitching.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut trace = input.to_vec();
    if let [first, second, ..] = &mut trace[..] {
        (*first, *second) = (0x11, 0x80 | *second & 0x60);
    }
    att_fuzz::decode(&trace);
});
