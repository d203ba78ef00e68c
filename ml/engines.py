"""Running a network: ONNX Runtime on the CPU, or PyTorch on any device. Engines may be shared by threads."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.errors import InputError

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.safetensors"  # The graph refers to it, so the weights are stored once.
INT8_FILE = "model.int8.onnx"  # ONNX Runtime prefers it, where a model has one.
GRID_PX = 32  # The networks halve their input at most five times.

_jobs_at_once = 1


class Engine(ABC):
    call_px = 3000  # One more tile takes as long as this many more pixels.

    @abstractmethod
    def logits(self, pixels: Rgb) -> Plane:
        """(h, w, 3) levels, with h and w multiples of `GRID_PX`, to (outputs, h, w) float32 logits."""

    def each(self, tiles: Sequence[Rgb]) -> Iterator[tuple[int, Plane]]:
        """The index and the logits of each tile, in any order. Tiles may be of any size."""
        for index, tile in enumerate(tiles):
            height, width = tile.shape[:2]
            yield index, self.logits(padded(tile, GRID_PX))[:, :height, :width]


class OnnxEngine(Engine):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or cores_for_a_job()
        # Idle threads would otherwise spin, and take the cores from decoding and measuring.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It keeps a buffer for every tile shape that it meets.
        self._is_int8 = (folder / INT8_FILE).exists()
        graph = folder / (INT8_FILE if self._is_int8 else GRAPH_FILE)
        try:  # It refuses a graph whose weights lie outside the graph's own folder.
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower class.
            raise InputError(f"{graph.name} cannot be loaded: {error}") from error

    def logits(self, pixels: Rgb) -> Plane:
        if self._is_int8:
            batch = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)[None]
        else:
            batch = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
        return np.asarray(self._session.run(None, {"pixels": batch})[0][0])


def padded(pixels: Rgb, grid_px: int) -> Rgb:
    below, beside = (-side % grid_px for side in pixels.shape[:2])
    return (
        cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REFLECT_101) if below or beside else pixels
    )


def require_torch(device: str = "cpu") -> None:
    """Say what is missing, rather than fall back to something slower than was asked for."""
    try:
        import torch
    except ImportError as error:
        raise InputError('This needs PyTorch: install Soffit with pip install ".[torch]".') from error
    try:
        chosen = torch.device(device)
    except RuntimeError as error:
        raise InputError(f"{device!r} is not a device. Use cpu, cuda or cuda:N.") from error
    if chosen.type not in ("cpu", "cuda"):
        raise InputError(f"{device!r} is not supported. Use cpu, cuda or cuda:N.")
    if chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no CUDA device {device!r} on this machine.")


def available_cores() -> int:
    """Those that this process may run on, and no more than its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, cv2.getNumberOfCPUs()))


def share_cores(jobs: int) -> None:
    """Call before loading a model, if this many jobs will run at once. They then share the threads."""
    global _jobs_at_once
    _jobs_at_once = jobs
    cv2.setNumThreads(cores_for_a_job())


def cores_for_a_job() -> int:
    return max(1, available_cores() // _jobs_at_once)
