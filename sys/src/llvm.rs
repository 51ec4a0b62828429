//! The AMDGPU disassembler of `libLLVM`.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::loading::{bindings, function_table};

bindings!("bindings/llvm_bindings.rs");

function_table! {
    /// LLVM's functions. A library built without the AMDGPU target fails to open.
    Llvm
    required {
        initialize_target_info = LLVMInitializeAMDGPUTargetInfo();
        initialize_target_mc = LLVMInitializeAMDGPUTargetMC();
        initialize_disassembler = LLVMInitializeAMDGPUDisassembler();
        create_disasm_cpu = LLVMCreateDisasmCPU(
            *const c_char, *const c_char, *mut c_void, c_int, LLVMOpInfoCallback, LLVMSymbolLookupCallback
        ) -> LLVMDisasmContextRef;
        disasm_instruction = LLVMDisasmInstruction(
            LLVMDisasmContextRef, *mut u8, u64, u64, *mut c_char, usize
        ) -> usize;
        disasm_dispose = LLVMDisasmDispose(LLVMDisasmContextRef);
    }
    optional {
        get_version = LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    }
}
