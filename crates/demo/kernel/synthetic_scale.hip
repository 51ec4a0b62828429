// Scales a short vector of floats, on gfx942. It is over almost as soon as it has started.

constexpr unsigned THREADS = 256;

extern "C" __attribute__((global, amdgpu_flat_work_group_size(THREADS, THREADS)))
void synthetic_scale(float* values, float factor) {
    unsigned i = __builtin_amdgcn_workgroup_id_x() * THREADS + __builtin_amdgcn_workitem_id_x();
    values[i] *= factor;
}
