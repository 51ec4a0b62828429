/* The AMDGPU disassembler in LLVM's C API, under LLVM's names. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef void* LLVMDisasmContextRef;
typedef int (*LLVMOpInfoCallback)(
    void* info, uint64_t pc, uint64_t offset, uint64_t operand_size, uint64_t size, int tag_type, void* tag);
typedef const char* (*LLVMSymbolLookupCallback)(
    void* info, uint64_t value, uint64_t* reference_type, uint64_t pc, const char** name);

/* From LLVM 16. */
void LLVMGetVersion(unsigned* major, unsigned* minor, unsigned* patch);

void LLVMInitializeAMDGPUTargetInfo(void);
void LLVMInitializeAMDGPUTargetMC(void);
void LLVMInitializeAMDGPUDisassembler(void);

LLVMDisasmContextRef LLVMCreateDisasmCPU(
    const char* triple, const char* cpu, void* info, int tag_type, LLVMOpInfoCallback on_operand,
    LLVMSymbolLookupCallback on_symbol);
size_t LLVMDisasmInstruction(
    LLVMDisasmContextRef context, uint8_t* bytes, uint64_t size, uint64_t pc, char* text, size_t text_size);
void LLVMDisasmDispose(LLVMDisasmContextRef context);
