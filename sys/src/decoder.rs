//! AMD's `librocprof-trace-decoder`.

use std::ffi::{c_char, c_void};

use crate::loading::{bindings, function_table};

bindings!("bindings/decoder_bindings.rs");

/// The decoder's status code.
pub type Status = rocprofiler_thread_trace_decoder_status_t;

function_table! {
    /// The decoder's functions. Prefer the handle API: in 0.2.0, `parse_data` aborts on damaged data.
    Decoder
    required {
        get_info_string = rocprof_trace_decoder_get_info_string(
            rocprofiler_thread_trace_decoder_info_t
        ) -> *const c_char;
        get_status_string = rocprof_trace_decoder_get_status_string(Status) -> *const c_char;
    }
    optional {
        parse_data = rocprof_trace_decoder_parse_data(
            rocprof_trace_decoder_se_data_callback_t, rocprof_trace_decoder_trace_callback_t,
            rocprof_trace_decoder_isa_callback_t, *mut c_void
        ) -> Status;
        create_handle = rocprof_trace_decoder_create_handle(*mut rocprof_trace_decoder_handle_t) -> Status;
        destroy_handle = rocprof_trace_decoder_destroy_handle(rocprof_trace_decoder_handle_t) -> Status;
        set_isa_callback = rocprof_trace_decoder_set_isa_callback(
            rocprof_trace_decoder_handle_t, rocprof_trace_decoder_isa_callback_t, *mut c_void
        ) -> Status;
        parse = rocprof_trace_decoder_parse(
            rocprof_trace_decoder_handle_t, *const c_void, u64, rocprof_trace_decoder_trace_callback_t,
            *mut c_void
        ) -> Status;
        get_version = rocprof_trace_decoder_get_version(*mut att_decoder_version_t) -> Status;
    }
}
