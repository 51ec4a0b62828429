//! The token parser of gfx10, gfx11 and gfx12, with stitching.

pub fn run(input: &[u8]) {
    let mut trace = input.to_vec();
    if let [first, second, ..] = &mut trace[..] {
        (*first, *second) = (0x11 | *first & 0x80, *second & 0xE3);
    }
    crate::support::decode(&trace);
}
