"""Stands in for triton_gemm.py under `att-launch replay`: it launches the recording's first kernel."""

import ctypes
import os

_gpu = ctypes.CDLL(os.environ["ATT_REPLAY_LIBRARY"])


def gemm() -> None:
    _gpu.att_replay_launch(0, 0)
