//! Packing and unpacking, and archives made to do harm.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_formats::archive::{
    Compression, Content, Destination, Limits, Packed, Unpacker, checksum_path, is_archive, list_members,
    verify_checksum,
};
use att_model::Result;
use proptest::prelude::*;
use tar::{EntryType, Header};
use tempfile::{TempDir, tempdir};

const LIMITS: Limits = Limits { bytes: 1 << 20, members: 20 };

fn sample_root(parent: &Path) -> PathBuf {
    let root = parent.canonicalize().unwrap().join("root");
    fs::create_dir_all(root.join("ui")).unwrap();
    fs::write(root.join("ui").join("long".repeat(40)), "text").unwrap();
    fs::write(root.join("trace.att"), [&[7; 100][..], &[0; 262_044]].concat()).unwrap();
    symlink(root.join("trace.att"), root.join("ui/link")).unwrap();
    root
}

fn pack(root: &Path, archive: &Path) -> Result<Packed> {
    let compression = Compression::for_name(archive).unwrap();
    Destination::new(root, archive, compression)?.pack(&list_members(root, &|_| true)?, &|_| ())
}

/// Unpacks into `inner` of a new folder, so that an escape would show beside it.
fn unpack(bytes: &[u8]) -> (TempDir, Result<()>) {
    let outer = tempdir().unwrap();
    fs::create_dir(outer.path().join("inner")).unwrap();
    let outcome =
        Unpacker::new(LIMITS).archive_from(std::io::Cursor::new(bytes), &outer.path().join("inner"));
    assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 1, "something escaped");
    (outer, outcome)
}

/// A member with no contents, whatever size it states, and with names that the tar crate would not write.
fn member(kind: EntryType, name: &str, target: &str, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn refusal(bytes: &[u8]) -> String {
    unpack(bytes).1.unwrap_err().code
}

#[test]
fn an_archive_depends_only_on_names_and_contents_and_unpacks_to_them() {
    for name in ["a.tar.gz", "a.tar.zst"] {
        let [first, second] = [tempdir().unwrap(), tempdir().unwrap()];
        let root = sample_root(first.path());
        let packed = pack(&root, &first.path().join(name)).unwrap();
        let other = sample_root(second.path());
        fs::File::open(other.join("trace.att")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(pack(&other, &second.path().join("new/folder").join(name)).unwrap().sha256, packed.sha256);

        assert!(is_archive(&packed.archive) && !is_archive(&root.join("trace.att")));
        let (outer, outcome) = unpack(&fs::read(&packed.archive).unwrap());
        outcome.unwrap();
        for file in ["trace.att", "ui/link", &format!("ui/{}", "long".repeat(40))] {
            let copy = outer.path().join("inner/root").join(file);
            assert!(fs::read(copy).unwrap() == fs::read(root.join(file)).unwrap(), "{file}");
        }
    }
}

#[test]
fn sha256sum_takes_the_checksum_file_whatever_the_name() {
    let folder = tempdir().unwrap();
    let root = sample_root(folder.path());
    for name in ["a b.tar.gz", "a\\b\nc.tar.gz"] {
        let archive = pack(&root, &folder.path().join(name)).unwrap().archive;
        let check =
            || Command::new("sha256sum").arg("-c").arg(checksum_path(&archive)).current_dir(&folder).output();
        assert!(check().unwrap().status.success(), "{name}");
        assert_eq!(verify_checksum(&archive), Ok(true));
        fs::OpenOptions::new().append(true).open(&archive).unwrap().write_all(b"x").unwrap();
        assert!(!check().unwrap().status.success());
        assert_eq!(verify_checksum(&archive).unwrap_err().code, "checksum_mismatch");
    }
}

#[test]
fn nothing_is_overwritten_even_if_it_appears_meanwhile() {
    for taken in ["a.tar.gz", "a.tar.gz.sha256"] {
        let folder = tempdir().unwrap();
        let (root, archive) = (sample_root(folder.path()), folder.path().join("a.tar.gz"));
        let destination = Destination::new(&root, &archive, Compression::Gzip).unwrap();
        fs::write(folder.path().join(taken), "mine").unwrap();
        assert_eq!(destination.pack(&[], &|_| ()).unwrap_err().code, "archive_exists");
        assert_eq!(pack(&root, &archive).unwrap_err().code, "archive_exists");
        assert_eq!(fs::read_to_string(folder.path().join(taken)).unwrap(), "mine");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "only the root and that file");
    }
}

#[test]
fn the_archive_cannot_lie_in_the_root_by_any_way() {
    let folder = tempdir().unwrap();
    let root = sample_root(folder.path());
    symlink(&root, folder.path().join("alias")).unwrap();
    for place in ["root/a.tgz", "root/new/a.tgz", "alias/new/a.tgz", "root/../root/a.tgz"] {
        assert_eq!(
            pack(&root, &folder.path().join(place)).unwrap_err().code,
            "archive_inside_root",
            "{place}"
        );
    }
}

#[test]
fn a_file_that_changes_fails_the_packing_and_leaves_nothing() {
    let folder = tempdir().unwrap();
    let root = sample_root(folder.path());
    let members = list_members(&root, &|_| true).unwrap();
    fs::write(root.join("trace.att"), "shorter").unwrap();
    let destination = Destination::new(&root, &folder.path().join("a.tgz"), Compression::Gzip).unwrap();
    assert!(destination.pack(&members, &|_| ()).unwrap_err().message.contains("changed"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn the_draft_of_a_killed_run_goes_but_not_one_in_use() {
    let folder = tempdir().unwrap();
    let (running, _in_use) = att_model::partial_file(folder.path()).unwrap();
    let killed = att_model::partial_file(folder.path()).unwrap().0.keep().unwrap().1;
    pack(&sample_root(folder.path()), &folder.path().join("a.tgz")).unwrap();
    assert_eq!([killed.exists(), running.path().exists()], [false, true]);
}

#[test]
fn links_that_lead_out_are_not_packed() {
    let folder = tempdir().unwrap();
    let root = sample_root(folder.path());
    fs::write(folder.path().join("private"), "x").unwrap();
    symlink("../private", root.join("a")).unwrap();
    symlink("nowhere", root.join("b")).unwrap();
    let members = list_members(&root, &|_| true).unwrap();
    assert_eq!([&members[0].content, &members[1].content], [&Content::Foreign; 2]);
}

#[test]
fn members_that_escape_are_refused() {
    use EntryType::{Char, Directory, Fifo, Link, Regular, Symlink};
    for (kind, name, target) in [
        (Regular, "../out", ""),
        (Regular, "a/../../out", ""),
        (Regular, "/att-launch-no-such-folder/out", ""),
        (Directory, "../out", ""),
        (Symlink, "a/link", "../.."),
        (Symlink, "link", "/att-launch-no-such-folder"),
        (Link, "link", "../out"),
        (Fifo, "pipe", ""),
        (Char, "device", ""),
    ] {
        assert_eq!(refusal(&member(kind, name, target, 0)), "archive_unsafe", "{name} {target}");
    }
}

#[test]
fn a_chain_of_links_that_each_look_harmless_leads_nowhere() {
    let chain = [
        member(EntryType::Symlink, "a/up", "..", 0),
        member(EntryType::Symlink, "a/up/further", "..", 0),
        member(EntryType::Regular, "a/up/further/out", "", 0),
    ];
    let (outer, outcome) = unpack(&chain.concat());
    outcome.unwrap();
    assert!(outer.path().join("inner/a/up").symlink_metadata().unwrap().is_dir());
}

#[test]
fn limits_hold_for_sizes_counts_links_and_names() {
    assert_eq!(refusal(&member(EntryType::Regular, "huge", "", 1 << 60)), "archive_too_large");
    assert_eq!(refusal(&member(EntryType::Regular, "empty", "", 0).repeat(21)), "archive_too_large");
    assert_eq!(refusal(&member(EntryType::Regular, &"a/".repeat(30), "", 0)), "archive_too_large");
    let file = [member(EntryType::Regular, "file", "", 600 << 10), vec![0; 600 << 10]].concat();
    assert_eq!(refusal(&[file, member(EntryType::Link, "again", "file", 0)].concat()), "archive_too_large");

    let name = [member(EntryType::GNULongName, "x", "", 1 << 40), vec![b'a'; 2 << 20]].concat();
    assert!(unpack(&name).1.unwrap_err().message.contains("over 1 MiB of headers"));

    let folder = tempdir().unwrap();
    let packed = folder.path().join("a.att.zst");
    fs::write(&packed, zstd::encode_all(&vec![0; 600 << 10][..], 1).unwrap()).unwrap();
    let mut unpacker = Unpacker::new(LIMITS);
    unpacker.compressed_file(&packed, &folder.path().join("a.att")).unwrap();
    assert_eq!(
        unpacker.compressed_file(&packed, &folder.path().join("b.att")).unwrap_err().code,
        "archive_too_large"
    );
}

#[test]
fn other_formats_are_named() {
    assert!(unpack(b"BZh91AY...").1.unwrap_err().message.contains("bzip2"));
    let mut sparse = tar::Builder::new(Vec::new());
    sparse.append_pax_extensions([("GNU.sparse.major", &b"1"[..])]).unwrap();
    sparse.get_mut().extend(member(EntryType::Regular, "holes", "", 0));
    assert!(unpack(&sparse.into_inner().unwrap()).1.unwrap_err().message.contains("sparse"));
    assert_eq!(refusal(b""), "archive_invalid");
    assert_eq!(refusal(&[b'x'; 2000]), "archive_invalid");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(16)
    })]

    #[test]
    fn an_archive_cut_anywhere_is_refused(zstd: bool, place: prop::sample::Index) {
        let folder = tempdir()?;
        let archive = folder.path().join(if zstd { "a.tar.zst" } else { "a.tar.gz" });
        let bytes = fs::read(pack(&sample_root(folder.path()), &archive)?.archive)?;
        prop_assert_eq!(refusal(&bytes[..place.index(bytes.len())]), "archive_invalid");
        prop_assert_eq!(refusal(&bytes[..bytes.len() - 1]), "archive_invalid");
    }
}
