//! Which disassembler is taken, and what is said when there is none.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_testkit::{project_root, scratch, shared_or_skip};

use crate::decode::{UI, assert_same_bundles, decode, demo, files};
use crate::support::Run;

fn llvm_at_hand() -> PathBuf {
    let mut places = att_rocm::disassembler_places(None).into_iter().flat_map(|(_, files)| files);
    places.find(|path| path.to_string_lossy().contains("libLLVM")).expect("the toolchain has an LLVM")
}

/// Makes `rocm/lib/libamd_comgr.so.3`, which knows only `chip`.
fn install_comgr(rocm: &Path, chip: &str) {
    let llvm = llvm_at_hand();
    fs::create_dir(rocm.join("lib")).unwrap();
    Command::new("cc")
        .args([
            "-shared",
            "-fPIC",
            &format!("-DCHIP={chip:?}"),
            &format!("-DLLVM={llvm:?}"),
            "-Isys/abi",
            "tests/decode/comgr.c",
            "-ldl",
            "-o",
        ])
        .arg(rocm.join("lib/libamd_comgr.so.3"))
        .current_dir(project_root())
        .succeeds();
}

#[test]
fn comgr_comes_before_llvm_unless_it_is_too_old_for_the_chip() {
    let listings = ["gfx942", "gfx90a"].map(|known_chip| {
        let (rocm, raw) = (scratch(), demo());
        install_comgr(rocm.path(), known_chip);
        decode(raw.path()).env("ROCM_PATH", rocm.path()).succeeds();
        fs::read_to_string(raw.path().join(UI).join("code.json")).unwrap()
    });
    assert!(listings[0].contains(r#""s_endpgm // comgr""#));
    assert_eq!(listings[0].replace(" // comgr", ""), listings[1]);
}

#[test]
fn an_llvm_that_is_too_old_is_never_loaded_and_nothing_is_written() {
    let (folder, raw) = (scratch(), demo());
    let (old, before) = (folder.path().join("libLLVM-15.so.1"), files(raw.path()));
    fs::write(&old, "loading this would fail with another message").unwrap();
    let error =
        &decode(raw.path()).arg("--json").env("ATT_LAUNCH_DISASSEMBLER", &old).exits(1).json()["error"];
    assert_eq!(error["code"], "no_disassembler");
    assert!(error["message"].as_str().unwrap().contains("LLVM 15 is too old for gfx942"), "{error}");
    let hint = error["hint"].as_str().unwrap();
    assert!(hint.starts_with("unset ATT_LAUNCH_DISASSEMBLER"), "{hint}");
    assert!(hint.ends_with(&att_rocm::install_command(Some("gfx942"))), "{hint}");
    assert_eq!(files(raw.path()), before);
}

#[test]
fn llvm_21_gives_the_same_bundle_for_a_tensile_gemm() {
    let capture = shared_or_skip!().capture("gfx942-mi300_gemmv2");
    let (folder, usual, with_21) = (scratch(), capture.raw_copy(), capture.raw_copy());
    let stand_in = folder.path().join("libLLVM.so.21.1");
    Command::new("cc")
        .args([
            "-shared",
            "-fPIC",
            &format!("-DLLVM={:?}", llvm_at_hand()),
            "tests/decode/llvm21.c",
            "-ldl",
            "-o",
        ])
        .arg(&stand_in)
        .current_dir(project_root())
        .succeeds();
    decode(usual.path()).args(capture.load_address_flags()).succeeds();
    let mut command = decode(with_21.path());
    command.args(capture.load_address_flags()).arg("--json").env("ATT_LAUNCH_DISASSEMBLER", &stand_in);
    let result = command.succeeds().json();
    for engine in result["dispatches"][0]["engines"].as_array().unwrap() {
        assert_eq!(engine["without_pc"], 0);
    }
    assert_same_bundles(usual.path(), with_21.path());
}
