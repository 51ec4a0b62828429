//! The bundles of real captures equal rocprofv3's, byte for byte.

use std::collections::BTreeMap;
use std::fs;

use att_testkit::{Capture, scratch, shared_or_skip};
use sha2::{Digest, Sha256};

use crate::decode::{bundle_files, decode};
use crate::support::Run;

/// The one difference that these captures show: rocprofv3 leaves a kernel with preloaded arguments
/// unnamed. Each has the name that we write, and the text that rocprofv3 has in its place.
const NAMED_KERNELS: [(&str, &str, &str); 3] = [
    ("gfx950-triton_gemm_before", "_gemm_afp4_wfp4_kernel", "4 / 0x1800"),
    ("gfx950-triton_gemm_after", "_gemm_afp4_wfp4_kernel", "4 / 0x1800"),
    ("gfx950-wave_perf", "gemm_prefetch", "3 / 0x1700"),
];

/// The captures that AMD's decoder cannot follow either.
const OUT_OF_STEP: [&str; 2] = ["gfx1100-ops", "gfx1201-wavesync"];

fn checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn check(capture: &Capture) {
    let output = scratch();
    let mut command = decode(&capture.folder);
    command
        .args(["--keep-absolute-pcs", "--json", "--output"])
        .arg(output.path())
        .args(capture.load_address_flags());
    let counters = capture.facts["counter_names"].as_array().unwrap();
    let finished = command
        .args(counters.iter().map(|name| format!("--counter-names={}", name.as_str().unwrap())))
        .succeeds();
    assert_eq!(
        finished.stderr.is_empty(),
        !OUT_OF_STEP.contains(&&*capture.name),
        "{}: {}",
        capture.name,
        finished.stderr
    );

    let sums = fs::read_to_string(capture.folder.join("expected/bundle.sha256")).unwrap();
    let expected: BTreeMap<_, _> =
        sums.lines().map(|line| line.split_once("  ").unwrap()).map(|(sum, name)| (name, sum)).collect();
    let written = bundle_files(output.path());
    assert_eq!(written.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>(), "{}", capture.name);
    for (name, path) in &written {
        let mut bytes = fs::read(path).unwrap();
        if let Some((_, ours, theirs)) =
            NAMED_KERNELS.iter().find(|(of, ..)| *of == capture.name && name.ends_with("occupancy.json"))
        {
            assert_ne!(
                checksum(&bytes),
                expected[name.as_str()],
                "{}: the kernel is not named",
                capture.name
            );
            bytes = String::from_utf8(bytes).unwrap().replace(ours, theirs).into_bytes();
        }
        assert_eq!(checksum(&bytes), expected[name.as_str()], "{}: {name}", capture.name);
    }

    let result = finished.json();
    for (ours, known) in
        result["dispatches"].as_array().unwrap().iter().zip(capture.facts["dispatches"].as_array().unwrap())
    {
        assert_eq!(ours["mangled_kernel"], known["kernel_name"], "{}", capture.name);
        for (ours, known) in
            ours["engines"].as_array().unwrap().iter().zip(known["shader_engines"].as_array().unwrap())
        {
            assert_eq!(ours["instructions"], known["instructions"], "{}", capture.name);
        }
    }
}

fn check_all(prefixes: &[&str]) {
    let captures = shared_or_skip!().captures();
    assert!(captures.iter().all(|capture| {
        ["gfx9", "gfx10", "gfx11", "gfx12"].iter().any(|prefix| capture.name.starts_with(prefix))
    }));
    let chosen: Vec<_> = captures
        .iter()
        .filter(|capture| prefixes.iter().any(|prefix| capture.name.starts_with(prefix)))
        .collect();
    assert!(!chosen.is_empty());
    chosen.into_iter().for_each(check);
}

#[test]
fn cdna_bundles_equal_rocprofv3s() {
    check_all(&["gfx9"]);
}

#[test]
fn rdna_2_and_3_bundles_equal_rocprofv3s() {
    check_all(&["gfx10", "gfx11"]);
}

#[test]
fn rdna_4_bundles_equal_rocprofv3s() {
    check_all(&["gfx12"]);
}
