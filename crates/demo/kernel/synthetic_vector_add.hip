// sum = a + b for arrays of floats, on gfx942. It does little but move them.

typedef float float4 __attribute__((ext_vector_type(4)));

constexpr unsigned THREADS = 256, TRIPS = 4;

extern "C" __attribute__((global, amdgpu_flat_work_group_size(THREADS, THREADS)))
void synthetic_vector_add(const float4* __restrict a, const float4* __restrict b, float4* __restrict sum) {
    unsigned i = __builtin_amdgcn_workgroup_id_x() * THREADS * TRIPS + __builtin_amdgcn_workitem_id_x();
#pragma nounroll
    for (unsigned trip = 0; trip < TRIPS; trip++, i += THREADS) {
        float4 left = a[i];
        float4 right = b[i];
        sum[i] = left + right;
    }
}
