//! Runs the target that `FUZZ_TARGET` names.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<att_fuzz::Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    att_fuzz::TARGETS.iter().find(|(name, _)| *name == wanted).expect("a target of that name").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
