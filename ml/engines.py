"""The two ways to run a network: ONNX Runtime on the CPU, and PyTorch on any device."""

import os
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.errors import InputError

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.safetensors"  # The graph refers to it, so the weights are stored once.
INT8_FILE = "model.int8.onnx"  # ONNX Runtime prefers it, where a model has one.


class Engine(Protocol):
    def logits(self, pixels: Rgb) -> Plane:
        """(h, w, 3) levels, with h and w multiples of 32, to (outputs, h, w) float32 logits."""


class OnnxEngine:
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or available_cores()
        # Idle threads would otherwise spin, and take the cores from decoding and measuring.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It keeps a buffer for every tile shape that it meets.
        self._is_int8 = (folder / INT8_FILE).exists()
        graph = folder / (INT8_FILE if self._is_int8 else GRAPH_FILE)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def logits(self, pixels: Rgb) -> Plane:
        if self._is_int8:
            batch = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)[None]
        else:
            batch = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
        return np.asarray(self._session.run(None, {"pixels": batch})[0][0])


class TorchEngine:
    def __init__(self, folder: Path, network: str, device: str) -> None:
        require_torch(device)
        from safetensors.torch import load_file

        from ml.networks import build

        self._device = device
        self._network = build(network)
        self._network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        self._network.eval().to(device)

    def logits(self, pixels: Rgb) -> Plane:
        import torch

        with torch.inference_mode():
            batch = torch.from_numpy(pixels).to(self._device)[None].permute(0, 3, 1, 2).float()
            return np.asarray(self._network(batch)[0].contiguous().cpu())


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
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
