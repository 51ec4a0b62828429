//! The token parser of gfx10, gfx11 and gfx12, with stitching.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut trace = input.to_vec();
    if let [first, second, ..] = &mut trace[..] {
        (*first, *second) = (0x11 | *first & 0x80, *second & 0xE3);
    }
    att_fuzz::decode(&trace);
});
