//! The readers of a bundle's files. The input is a `code.json`, a zero byte, and any other file.

pub fn run(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    att_bundle::fuzzing::read_as_every_file(
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
}
