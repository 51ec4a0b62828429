jobs:
  - &first
    advanced_thread_trace: yes
    kernel_exclude_regex: fill|copy
    kernel_iteration_range: [1, [3-4]]
    att_simd_select: 0x3
    att_buffer_size: 96M
    att_gpu_index: 0,1
    att_perfcounters: [SQ_WAVES, 'SQ_INSTS_VALU:3']
  - <<: *first
    att_consecutive_kernels: 2
    output_directory: "out"
