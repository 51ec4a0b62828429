//! The unpacker of zip and tar archives, plain or compressed.

use std::fs;

use att_formats::archive::{Limits, Unpacker};

pub fn run(input: &[u8]) {
    let parent = crate::support::scratch();
    let folder = parent.path().join("inside");
    fs::create_dir(&folder).unwrap();
    let _ = Unpacker::new(Limits { bytes: 16 << 20, members: 200 })
        .archive_from(std::io::Cursor::new(input), &folder);
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1, "a member got out of the folder");
}
