//! A whole decode, without code. The input is a `results.json`, a zero byte, and a trace.

use std::fs;
use std::num::NonZeroUsize;

use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, RawCapture};

pub fn run(input: &[u8]) {
    let Some(zero) = input.iter().position(|&byte| byte == 0) else { return };
    let root = crate::support::scratch();
    fs::write(root.path().join("1_results.json"), &input[..zero]).unwrap();
    fs::write(root.path().join("1_2_shader_engine_0_3.att"), &input[zero + 1..]).unwrap();
    let capture = RawCapture::find(root.path()).expect("a trace is there");
    let options =
        DecodeOptions { decoder: DecoderChoice::Builtin, jobs: NonZeroUsize::new(1), ..Default::default() };
    let decoded = att_decode::decode(&capture, None, &options).expect("damage is no error");
    let written = decoded.dispatches.iter().filter(|dispatch| !dispatch.failed);
    for file in written.flat_map(|dispatch| fs::read_dir(&dispatch.folder).unwrap()) {
        let text = fs::read(file.unwrap().path()).unwrap();
        serde_json::from_slice::<serde::de::IgnoredAny>(&text).expect("each file of a bundle is JSON");
    }
}
