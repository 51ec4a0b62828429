//! Captures that keep the text of their instructions, read where there is no disassembler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use att_capture::layout::{DISASSEMBLY, process_folders};
use att_rocm::KeptText;
use att_testkit::{scratch, shared_or_skip};

use crate::bundle::{Demo, Root, entry, on, tree, without_disassembler};
use crate::support::{BINARY, Run, att_launch, isolate, patch};

type Machine = fn(&str, &Path, &str) -> Command;

const SAMPLING: &str = "--pc-sampling-beta-enabled --pc-sampling-method host_trap --pc-sampling-interval 10";

/// All that these commands print and write. `PATH` stands for the capture.
fn results(machine: Machine, path: &Path, commands: &[&str], flags: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let folder = scratch();
    for (number, command) in commands.iter().enumerate() {
        let (name, own) = command.split_once(' ').unwrap();
        let mut launch =
            machine(name, path, &format!("{own} {flags}").replace("PATH", path.to_str().unwrap()));
        let printed = launch.current_dir(&folder).succeeds().stdout;
        let printed = printed.replace(folder.path().canonicalize().unwrap().to_str().unwrap(), "");
        fs::write(folder.path().join(number.to_string()), printed).unwrap();
    }
    tree(folder.path())
}

const READERS: [&str; 5] = [
    "report --json",
    "diff PATH --json",
    "view -o page.html",
    "export -o trace.pftrace",
    "decode -o bundles",
];

/// Its results by the kept text alone are those by a disassembler alone.
#[track_caller]
fn assert_needs_no_disassembler(root: &Path, text_file: &Path, commands: &[&str]) {
    let by_text = results(without_disassembler, root, commands, "");
    fs::remove_file(text_file).unwrap();
    assert!(by_text == results(on, root, commands, ""));
}

/// The same for an archive that `package` gives the text. The root stays as it is.
#[track_caller]
fn assert_package_adds_the_text(root: &Path, packing: &str, commands: &[&str], flags: &str) {
    let (place, before) = (scratch(), tree(root));
    let archive = place.path().join("packed.tar.zst");
    let packed = without_disassembler("package", root, packing).arg("--archive").arg(&archive).succeeds();
    assert!(!packing.contains("--raw") || packed.stderr.contains("needs a disassembler"), "{packed:?}");
    let by_disassembler = results(on, &archive, commands, flags);
    att_testkit::entries(place.path()).iter().for_each(|file| fs::remove_file(file).unwrap());
    on("package", root, packing).arg("--archive").arg(&archive).succeeds();
    assert!(by_disassembler == results(without_disassembler, &archive, commands, flags));
    assert!(before == tree(root));
}

fn text_file(root: &Path) -> PathBuf {
    process_folders(root).unwrap()[0].join(DISASSEMBLY)
}

/// A root that the tool wrote by itself.
fn injected(demo: &Demo, flags: &str) -> PathBuf {
    let root = demo.outer.path().join("injected");
    let mut env = att_launch(["env", "--output"]);
    let exports = env.arg(&root).args(flags.split_whitespace()).succeeds().stdout;
    let script = format!("{exports}exec \"$0\" replay \"$1\"");
    isolate(&mut Command::new("sh")).args(["-c", &script, BINARY]).arg(&demo.root).succeeds();
    root
}

#[test]
fn a_launchers_root_and_an_older_captures_archive_read_the_same_without_a_disassembler() {
    let demo = Demo::raw();
    let root = Root::capture("", &demo.root, "");
    assert_needs_no_disassembler(&root.path, &text_file(&root.path), &READERS);
    assert_package_adds_the_text(&root.path, "--raw", &READERS, "");
}

#[test]
fn an_injected_tool_keeps_the_text_of_traces_and_samples_however_it_decodes() {
    for mode in ["auto", "in-process", "off"] {
        for service in ["", SAMPLING] {
            let demo = Demo::raw();
            // The log is on, as it once made the tool panic at exit.
            let root = injected(&demo, &format!("--decode {mode} --log debug {service}"));
            // With decoding off, the application's exit waits only so long for it.
            for _ in (0..600).take_while(|_| !text_file(&root).exists()) {
                std::thread::sleep(Duration::from_millis(100));
            }
            assert_needs_no_disassembler(&root, &text_file(&root), &READERS[..1]);
        }
    }
}

#[test]
fn samples_keep_their_text_under_the_launcher_and_get_it_when_packed() {
    let demo = Demo::raw();
    let root = Root::capture(SAMPLING, &demo.root, "");
    assert!(without_disassembler("report", &root.path, "").succeeds().stdout.contains("s_waitcnt"));
    assert_needs_no_disassembler(&root.path, &text_file(&root.path), &READERS[..3]);
    assert_package_adds_the_text(&root.path, "", &READERS[..1], "");
}

#[test]
fn real_raw_captures_get_their_text_also_where_only_the_reader_knows_the_load_address() {
    let shared = shared_or_skip!();
    // The last has bytes that are no instruction, so its sidecar has a problem that names files of the archive.
    for name in ["gfx942-aster_load", "gfx1201-navi4_setpc", "gfx1100-ops"] {
        let capture = shared.capture(name);
        let (raw, flags) = (capture.raw_copy(), capture.load_address_flags().join(" "));
        let commands = [READERS[0], READERS[4]];
        assert_package_adds_the_text(raw.path(), "--raw --allow-invalid", &commands, &flags);
    }
}

#[test]
fn the_demo_runs_on_a_bare_machine_and_its_text_is_the_disassemblers() {
    for flags in ["", "--tuned"] {
        let place = scratch();
        let root = place.path().join("demo");
        let mut demo = att_launch(["demo", "--output"]);
        demo.arg(&root).args(flags.split_whitespace()).env("ATT_LAUNCH_DISASSEMBLER", "/no/libLLVM.so");
        assert!(!demo.succeeds().stderr.contains("disassemble"));
        assert_needs_no_disassembler(&root, &text_file(&root), &READERS[4..]);
    }
}

#[test]
fn text_that_is_stale_or_damaged_is_never_shown() {
    let demo = Demo::decoded();
    let (file, code) = (demo.root.join(DISASSEMBLY), entry(&demo.root, ".out"));
    let decode = |machine: Machine| {
        let output = scratch();
        let ended = machine("decode", &demo.root, "--output").arg(output.path()).finish();
        let listing =
            fs::read_to_string(output.path().join(demo.ui().file_name().unwrap()).join("code.json"));
        listing.map_err(|_| ended.stderr)
    };
    let listing = decode(without_disassembler).unwrap();

    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 1]).unwrap();
    assert_eq!(decode(on).unwrap(), listing);
    assert!(decode(without_disassembler).unwrap_err().contains(DISASSEMBLY));
    assert!(on("validate", &demo.root, "").succeeds().stdout.contains(DISASSEMBLY));
    // The bundle has its own text.
    without_disassembler("report", &demo.root, "").succeeds();
    on("decode", &demo.root, "--force").succeeds();
    assert_eq!(KeptText::read(&file).unwrap().to_bytes().unwrap(), whole);

    // `s_mov_b32 s1, 0` becomes `s_mov_b32 s1, 7`.
    patch(&code, &[0x80, 0, 0x81, 0xBE], &[0x87, 0, 0x81, 0xBE]);
    assert_eq!(decode(on).unwrap(), listing.replace("s_mov_b32 s1, 0\"", "s_mov_b32 s1, 7\""));
    assert!(decode(without_disassembler).unwrap_err().contains("can disassemble gfx942"));
}
