/* A stand-in for LLVM 21 that leans on the libLLVM at LLVM. Like the real one, it gives nothing for a
 * v_cmpx_*_e64 whose destination is not exec. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

static void* real(const char* name) { return dlsym(dlopen(LLVM, RTLD_NOW), name); }

#define FORWARD(name) void name(void) { ((void (*)(void))real(#name))(); }
FORWARD(LLVMInitializeAMDGPUTargetInfo)
FORWARD(LLVMInitializeAMDGPUTargetMC)
FORWARD(LLVMInitializeAMDGPUDisassembler)

void* LLVMCreateDisasmCPU(const char* triple, const char* chip) {
  void* (*create)(const char*, const char*, void*, int, void*, void*) = real(__func__);
  return create(triple, chip, 0, 0, 0, 0);
}

void LLVMDisasmDispose(void* context) { ((void (*)(void*))real(__func__))(context); }

size_t LLVMDisasmInstruction(void* context, uint8_t* code, uint64_t length, uint64_t pc, char* text, size_t room) {
  size_t (*disassemble)(void*, uint8_t*, uint64_t, uint64_t, char*, size_t) = real(__func__);
  size_t size = disassemble(context, code, length, pc, text, room);
  return size && strstr(text, "v_cmpx_") && strstr(text, "_e64") && code[0] != 0x7E ? 0 : size;
}
