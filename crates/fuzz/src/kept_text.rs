//! The text that a capture keeps, through all that reads an instruction: the stitcher, the bundle's writer and
//! the report. The input is the file's JSON, which is laid beside the demo's trace.

use std::fs::{self, File};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use att_capture::layout::DISASSEMBLY;
use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, RawCapture};
use att_input::Input;
use att_report::{Format, Request};
use flate2::Compression;
use flate2::write::GzEncoder;

/// Each file of the demo's capture, by its name. Modelling it takes longer than reading it.
static CAPTURE: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let folder = crate::support::scratch();
    att_demo::write_capture(folder.path(), att_demo::Variant::Slow).unwrap();
    let files = fs::read_dir(&folder).unwrap().map(Result::unwrap).filter(|file| file.path().is_file());
    files.map(|file| (file.file_name().into(), fs::read(file.path()).unwrap())).collect()
});

pub fn run(input: &[u8]) {
    let root = crate::support::scratch();
    let file = root.path().join(DISASSEMBLY);
    let mut gzip = GzEncoder::new(File::create(&file).unwrap(), Compression::none());
    gzip.write_all(input).and_then(|()| gzip.finish()).unwrap();
    if att_rocm::KeptText::read(&file).is_err() {
        return;
    }
    for (name, contents) in CAPTURE.iter() {
        fs::write(root.path().join(name), contents).unwrap();
    }

    let options =
        DecodeOptions { decoder: DecoderChoice::Builtin, jobs: NonZeroUsize::new(1), ..Default::default() };
    let explanation = Input::open(root.path(), &options)
        .and_then(|input| att_analysis::explain(&input.run()?, &Default::default(), &Default::default()));
    if let Ok(explanation) = explanation {
        let text = Request::new(Format::Text, &["all".to_owned()], None).text(&explanation);
        assert!(!text.contains(|character: char| character.is_control() && character != '\n'));
    }

    let capture = RawCapture::find(root.path()).expect("a trace is there");
    let Ok(decoded) = att_decode::decode(&capture, None, &options) else { return };
    for dispatch in decoded.dispatches.iter().filter(|dispatch| !dispatch.failed) {
        let listing = fs::read(dispatch.folder.join("code.json")).unwrap();
        serde_json::from_slice::<serde::de::IgnoredAny>(&listing).expect("the listing is JSON");
    }
}
