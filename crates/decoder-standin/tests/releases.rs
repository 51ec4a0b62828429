//! The stand-in looks like the release that it poses as.

use std::ffi::c_void;
use std::mem::take;

use att_decoder_standin::{Release, install};
use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Launch, Location};
use att_sys::decoder::{Decoder, Status};

struct Parse<'a> {
    trace: &'a [u8],
    record_types: Vec<u32>,
}

unsafe extern "C" fn next_bytes(bytes: *mut *mut u8, size: *mut u64, parse: *mut c_void) -> u64 {
    // SAFETY: the library passes its own variables, and the test's `Parse`.
    unsafe {
        let trace = take(&mut (*parse.cast::<Parse>()).trace);
        (*bytes, *size) = (trace.as_ptr().cast_mut(), trace.len() as u64);
        *size
    }
}

unsafe extern "C" fn on_records(kind: u32, _: *mut c_void, _: u64, parse: *mut c_void) -> Status {
    // SAFETY: the library passes the test's `Parse`.
    unsafe { (*parse.cast::<Parse>()).record_types.push(kind) };
    0
}

#[test]
fn each_release_has_its_exports_and_record_types() {
    let mut encoder = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, 0);
    let at = Location::default();
    let trace = encoder.dispatch(&Launch::default()).wave_start(at, 0).wave_end(at).finish();
    for (release, expected) in [(Release::V0_1_6, [0, 5, 3, 1]), (Release::V0_2_0, [0, 10, 3, 1])] {
        let folder = att_testkit::scratch();
        let mut parse = Parse { trace: &trace, record_types: Vec::new() };
        // SAFETY: the library is the stand-in, and the callbacks take a `Parse`.
        let (decoder, status) = unsafe {
            let decoder = Decoder::open(install(folder.path(), release)).unwrap();
            (
                decoder,
                decoder.parse_data.unwrap()(
                    Some(next_bytes),
                    Some(on_records),
                    None,
                    (&raw mut parse).cast(),
                ),
            )
        };
        assert_eq!((status, parse.record_types), (0, expected.to_vec()));
        let handle_api = [decoder.create_handle.is_some(), decoder.parse.is_some()];
        assert_eq!(handle_api, [release == Release::V0_2_0; 2]);
    }
}
