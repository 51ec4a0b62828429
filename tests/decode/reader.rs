//! A reader that shares a decoding, as a capture's first finding does.

use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;
use std::sync::Mutex;

use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, RawCapture, Reader};
use att_model::{Wave, WaveSource};
use att_testkit::{TempDir, scratch};

use crate::decode::{assert_same_bundles, three_traces};

fn options() -> DecodeOptions {
    DecodeOptions { decoder: DecoderChoice::Builtin, ..DecodeOptions::default() }
}

fn decode_for(reader: Option<Reader<'_>>, root: &Path) -> TempDir {
    let (capture, output) = (RawCapture::find(root).unwrap(), scratch());
    att_decode::decode_for(reader, &capture, Some(output.path()), &options()).unwrap();
    output
}

fn waves_of(source: &dyn WaveSource, flow: ControlFlow<()>) -> Vec<Wave> {
    let mut waves = Vec::new();
    let visit = &mut |_: &_, wave: &mut Wave| {
        waves.push(wave.clone());
        flow
    };
    source.stream(visit).unwrap();
    waves
}

#[test]
fn it_gets_the_largest_dispatch_and_the_bundles_are_whole_whatever_it_does() {
    let root = three_traces();
    let alone = decode_for(None, root.path());
    let sources = att_decode::sources(&RawCapture::find(root.path()).unwrap(), &options()).unwrap().0;
    for streams in [&[][..], &[Break(())], &[Continue(())], &[Break(()), Continue(())]] {
        let seen = Mutex::new(None);
        let reader = |source: &dyn WaveSource| {
            let waves = Vec::from_iter(streams.iter().map(|&flow| waves_of(source, flow)));
            assert!(seen.lock().unwrap().replace(waves).is_none());
        };
        assert_same_bundles(alone.path(), decode_for(Some(&reader), root.path()).path());
        let expected = streams.iter().map(|&flow| waves_of(&sources[0], flow));
        assert!(seen.into_inner().unwrap().unwrap().into_iter().eq(expected), "{streams:?}");
    }
}
