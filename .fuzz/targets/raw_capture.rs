//! A whole decode, without code. The input is a `results.json`, a zero byte, and a trace.

#![no_main]

use std::fs;
use std::num::NonZeroUsize;

use att_capture::options::DecoderChoice;
use att_pipeline::{DecodeOptions, RawCapture};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let root = att_fuzz::scratch();
    let names = ["1_results.json", "1_2_shader_engine_0_3.att"];
    for (name, contents) in names.iter().zip(input.splitn(2, |&byte| byte == 0)) {
        fs::write(root.path().join(name), contents).unwrap();
    }
    let Ok(capture) = RawCapture::find(root.path()) else { return };
    let options =
        DecodeOptions { decoder: DecoderChoice::Builtin, jobs: NonZeroUsize::new(1), ..Default::default() };
    let decoded = att_pipeline::decode(&capture, None, &options).expect("damage is no error");
    for file in decoded.dispatches.iter().flat_map(|dispatch| fs::read_dir(&dispatch.folder).unwrap()) {
        let text = fs::read(file.unwrap().path()).unwrap();
        serde_json::from_slice::<serde::de::IgnoredAny>(&text).expect("each file of a bundle is JSON");
    }
});
