// C = A * B^T for row-major half-precision A (M x K) and B (N x K), on gfx942.
// Built twice: as it is, and with -DPREFETCH, which is the whole fix.

#define DEVICE __attribute__((device, always_inline)) inline

typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef _Float16 half8 __attribute__((ext_vector_type(8)));
typedef float float16 __attribute__((ext_vector_type(16)));

constexpr int N = 4096, K = 1024;
constexpr int TILE_M = 64, TILE_N = 128, TILE_K = 64;
constexpr int THREADS = 256;
constexpr int CHUNKS = TILE_K / 8;               // half8 in a row of a tile
constexpr int ROWS_PER_PASS = THREADS / CHUNKS;  // rows that one load of every thread covers

// A tile in LDS. The extra chunk spreads the rows over the banks.
template <int ROWS> using Tile = half8[ROWS][CHUNKS + 1];

// One thread's share of a tile, in registers.
template <int ROWS> struct Share {
    half8 chunk[ROWS / ROWS_PER_PASS];
};

template <int ROWS> DEVICE Share<ROWS> load_tile(const half8* rows, int k, int thread) {
    Share<ROWS> share;
    for (int pass = 0; pass < ROWS / ROWS_PER_PASS; pass++) {
        int row = pass * ROWS_PER_PASS + thread / CHUNKS;
        share.chunk[pass] = rows[(row * K + k) / 8u + thread % CHUNKS];
    }
    return share;
}

template <int ROWS> DEVICE void store_tile(Tile<ROWS>& tile, const Share<ROWS>& share, int thread) {
    for (int pass = 0; pass < ROWS / ROWS_PER_PASS; pass++)
        tile[pass * ROWS_PER_PASS + thread / CHUNKS][thread % CHUNKS] = share.chunk[pass];
}

DEVICE void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

// Each of the four waves owns 32 x 64 of the tile of C.
DEVICE void multiply(float16 (&sum)[2], Tile<TILE_M>& a, Tile<TILE_N>& b, int wave, int lane) {
    for (int step = 0; step < CHUNKS; step += 2) {
        half8 left = a[wave / 2 * 32 + lane % 32][step + lane / 32];
        for (int half = 0; half < 2; half++) {
            half8 right = b[wave % 2 * 64 + half * 32 + lane % 32][step + lane / 32];
            sum[half] = __builtin_amdgcn_mfma_f32_32x32x8f16(left.lo, right.lo, sum[half], 0, 0, 0);
            sum[half] = __builtin_amdgcn_mfma_f32_32x32x8f16(left.hi, right.hi, sum[half], 0, 0, 0);
        }
    }
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(THREADS, THREADS)))
void synthetic_gemm(const half8* __restrict a, const half8* __restrict b, float* __restrict c) {
    __attribute__((shared)) Tile<TILE_M> tile_a;
    __attribute__((shared)) Tile<TILE_N> tile_b;
    int thread = __builtin_amdgcn_workitem_id_x(), wave = thread / 64, lane = thread % 64;
    unsigned top = __builtin_amdgcn_workgroup_id_y() * TILE_M;
    unsigned left = __builtin_amdgcn_workgroup_id_x() * TILE_N;
    a += top * (K / 8);
    b += left * (K / 8);
    float16 sum[2] = {};

#ifdef PREFETCH
    auto share_a = load_tile<TILE_M>(a, 0, thread);
    auto share_b = load_tile<TILE_N>(b, 0, thread);
#endif
#pragma nounroll
    for (unsigned k = 0; k < K; k += TILE_K) {
#ifndef PREFETCH
        // Slow: the very next lines need these loads, so nothing hides their latency.
        auto share_a = load_tile<TILE_M>(a, k, thread);
        auto share_b = load_tile<TILE_N>(b, k, thread);
#endif
        store_tile<TILE_M>(tile_a, share_a, thread);
        store_tile<TILE_N>(tile_b, share_b, thread);
        barrier();
#ifdef PREFETCH
        // Tuned: the next tile arrives while this one is multiplied.
        share_a = load_tile<TILE_M>(a, (k + TILE_K) % K, thread);
        share_b = load_tile<TILE_N>(b, (k + TILE_K) % K, thread);
        __builtin_amdgcn_sched_barrier(0);
#endif
        multiply(sum, tile_a, tile_b, wave, lane);
        barrier();
    }

    c += (top + wave / 2 * 32 + lane / 32 * 4) * N + left + wave % 2 * 64 + lane % 32;
    for (int half = 0; half < 2; half++)
        for (int i = 0; i < 16; i++)
            c[(i / 4 * 8 + i % 4) * N + half * 32] = sum[half][i];
}
