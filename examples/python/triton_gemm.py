"""A Triton GEMM, and a benchmark of it. It needs a GPU, PyTorch and Triton."""

# mypy: disable-error-code="import-not-found, misc"
import torch
import triton
import triton.language as tl

SIZE = 4096
TILE = 128
TILE_K = 32


@triton.jit
def gemm_kernel(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, SIZE: tl.constexpr, TILE: tl.constexpr, TILE_K: tl.constexpr
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, SIZE, TILE_K):
        inner = start + tl.arange(0, TILE_K)
        left = tl.load(a + rows[:, None] * SIZE + inner[None, :])
        right = tl.load(b + inner[:, None] * SIZE + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * SIZE + columns[None, :], total.to(tl.float16))


A, B, C = torch.randn(3, SIZE, SIZE, dtype=torch.float16, device="cuda")


def gemm() -> None:
    gemm_kernel[SIZE // TILE, SIZE // TILE](A, B, C, SIZE, TILE, TILE_K)


if __name__ == "__main__":
    for _ in range(50):
        gemm()
    torch.cuda.synchronize()
