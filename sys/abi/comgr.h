/* The disassembler of AMD's code object manager (libamd_comgr 2 and 3), under its own names. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef enum amd_comgr_status_t { AMD_COMGR_STATUS_SUCCESS = 0 } amd_comgr_status_t;
typedef struct amd_comgr_disassembly_info_t { uint64_t handle; } amd_comgr_disassembly_info_t;

typedef uint64_t (*att_comgr_read_t)(uint64_t from, char* to, uint64_t size, void* data);
typedef void (*att_comgr_print_t)(const char* text, void* data);
typedef void (*att_comgr_annotate_t)(uint64_t address, void* data);

void amd_comgr_get_version(size_t* major, size_t* minor);
amd_comgr_status_t amd_comgr_create_disassembly_info(
    const char* isa, att_comgr_read_t read, att_comgr_print_t print, att_comgr_annotate_t annotate,
    amd_comgr_disassembly_info_t* info);
amd_comgr_status_t amd_comgr_disassemble_instruction(
    amd_comgr_disassembly_info_t info, uint64_t address, void* data, uint64_t* size);
amd_comgr_status_t amd_comgr_destroy_disassembly_info(amd_comgr_disassembly_info_t info);
