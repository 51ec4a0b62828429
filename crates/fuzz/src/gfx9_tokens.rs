//! The gfx9 token parser, with stitching.

pub fn run(input: &[u8]) {
    let mut trace = input.to_vec();
    if let [first, second, ..] = &mut trace[..] {
        (*first, *second) = (0x11, 0x80 | *second & 0x60);
    }
    crate::support::decode(&trace);
}
