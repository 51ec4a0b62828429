//! The C API. The examples and the Python package run in `scripts/checks/3-embedding.sh`.

use crate::support::Run;
use crate::tool::stage::{Stage, bundles, traced};

#[test]
fn the_api_keeps_its_header() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/api.c", &["-latt_launch"]);
    for case in
        ["misuse", "too_late", "found_by_symbol", "struct_sizes", "threads", "device_regions", "range_scopes"]
    {
        let run = stage.replay("--").arg(&program).arg(case).env("ROCP_ATT_DECODE", "off").finish();
        assert!(run.status.success(), "{case}: {run:#?}");
    }
}

#[test]
fn a_harness_calls_our_configure_from_its_own() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/own_configure.c", &["-latt_launch", "-rdynamic"]);
    assert_eq!(stage.replay("--").arg(program).succeeds().stdout, "the harness\nthe harness saw 1 trace\n");
    assert_eq!((traced(&stage.journal()), bundles(&stage.root()).len()), (vec![(2, 2)], 1));
}

#[test]
fn the_sdk_can_reach_a_register_library_that_was_loaded_locally() {
    let (stage, source) = (Stage::new(), "tests/tool/programs/local_register.c");
    let register = stage.compile(source, &["-DREGISTER", "-shared", "-fPIC"]);
    std::fs::rename(register, stage.path("librocprofiler-register.so")).unwrap();
    stage.replay("--").arg(stage.compile(source, &["-latt_launch"])).succeeds();
}
