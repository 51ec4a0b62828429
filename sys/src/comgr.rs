//! The disassembler of `libamd_comgr`.

use std::ffi::{c_char, c_void};

use crate::loading::{bindings, function_table};

bindings!("bindings/comgr_bindings.rs");

/// comgr's status code.
pub type Status = amd_comgr_status_t;

function_table! {
    /// comgr's functions.
    Comgr
    required {
        get_version = amd_comgr_get_version(*mut usize, *mut usize);
        create_disassembly_info = amd_comgr_create_disassembly_info(
            *const c_char, att_comgr_read_t, att_comgr_print_t, att_comgr_annotate_t,
            *mut amd_comgr_disassembly_info_t
        ) -> Status;
        disassemble_instruction = amd_comgr_disassemble_instruction(
            amd_comgr_disassembly_info_t, u64, *mut c_void, *mut u64
        ) -> Status;
        destroy_disassembly_info = amd_comgr_destroy_disassembly_info(amd_comgr_disassembly_info_t) -> Status;
    }
    optional {}
}
