/* A stand-in for comgr's disassembler that knows one chip, CHIP, and leans on the libLLVM at LLVM.
 * Like the real one, it asks for more bytes than an instruction has and prints a leading tab. */
#include <dlfcn.h>
#include <string.h>

#include "comgr.h"

static att_comgr_read_t read_code;
static att_comgr_print_t print_text;
static size_t (*disassemble)(void*, char*, uint64_t, uint64_t, char*, size_t);

void amd_comgr_get_version(size_t* major, size_t* minor) { *major = 3, *minor = 0; }

amd_comgr_status_t amd_comgr_create_disassembly_info(const char* isa, att_comgr_read_t read, att_comgr_print_t print,
                                                     att_comgr_annotate_t annotate, amd_comgr_disassembly_info_t* info) {
  if (strcmp(isa, "amdgcn-amd-amdhsa--" CHIP) != 0 || !read || !print || !annotate) return 2;
  void* llvm = dlopen(LLVM, RTLD_NOW);
  const char* steps[] = {"LLVMInitializeAMDGPUTargetInfo", "LLVMInitializeAMDGPUTargetMC", "LLVMInitializeAMDGPUDisassembler"};
  for (int step = 0; step < 3; step++) ((void (*)(void))dlsym(llvm, steps[step]))();
  void* (*create)(const char*, const char*, void*, int, void*, void*) = dlsym(llvm, "LLVMCreateDisasmCPU");
  read_code = read, print_text = print, disassemble = dlsym(llvm, "LLVMDisasmInstruction");
  info->handle = (uint64_t)create("amdgcn-amd-amdhsa", CHIP, 0, 0, 0, 0);
  return 0;
}

amd_comgr_status_t amd_comgr_disassemble_instruction(amd_comgr_disassembly_info_t info, uint64_t address, void* data,
                                                     uint64_t* size) {
  char code[20], text[256];
  *size = disassemble((void*)info.handle, code, read_code(address, code, sizeof code, data), address, text, sizeof text - 16);
  if (*size == 0) return 1;
  print_text(strcat(text, strstr(text, "s_endpgm") ? " // comgr " : " "), data);
  return 0;
}

amd_comgr_status_t amd_comgr_destroy_disassembly_info(amd_comgr_disassembly_info_t info) { return info.handle == 0; }
