"""Saving a network: one weights file that both PyTorch and ONNX Runtime read."""

import hashlib
import logging
import warnings
from pathlib import Path

import onnx_ir
import onnx_ir.passes.common
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from ml.engines import GRAPH_FILE, GRID_PX, INT8_FILE, WEIGHTS_FILE


def export(network: nn.Module, folder: Path, *, graph: bool = True) -> str:
    """Write the weights, with the `graph` that ONNX Runtime needs, and return a digest of the weights.

    Kernels are stored as float16, which halves the file; both engines widen them when they load.
    """
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    (folder / INT8_FILE).unlink(missing_ok=True)  # An earlier run's would be preferred.
    if graph:
        _write_graph(network, folder)
    else:
        state = network.state_dict().items()
        save_file(
            {name: each.half() if each.ndim == 4 else each for name, each in state}, folder / WEIGHTS_FILE
        )
    with (folder / WEIGHTS_FILE).open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()[:8]


def _write_graph(network: nn.Module, folder: Path) -> None:
    cells = {axis: GRID_PX * torch.export.Dim(name, min=1) for axis, name in ((2, "rows"), (3, "columns"))}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (torch.zeros(1, 3, 4 * GRID_PX, 6 * GRID_PX),),
            input_names=["pixels"],
            dynamic_shapes=[cells],
            optimize=False,  # Folding the batch norms would leave weights that cannot be trained on.
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)  # Stack traces hold local paths.
    for node in graph:
        # The exporter computes a zero bias for convolutions that have none, and that stops ONNX
        # Runtime from fusing them, which makes the network three times slower.
        if (
            node.op_type == "Conv"
            and len(node.inputs) > 2
            and (bias := node.inputs[2])
            and not bias.is_initializer()
        ):
            node.resize_inputs(2)
    onnx_ir.passes.common.RemoveUnusedNodesPass()(program.model)
    for name, weights in network.state_dict().items():
        if weights.ndim == 4:
            _store_as_float16(graph, name, weights)
    onnx_ir.save_safetensors(program.model, folder / GRAPH_FILE, size_threshold_bytes=0)


def _store_as_float16(graph: onnx_ir.Graph, name: str, weights: Tensor) -> None:
    wide = graph.initializers.pop(name)
    narrow = onnx_ir.val(name, const_value=onnx_ir.tensor(weights.half().numpy(), name=name))
    cast = onnx_ir.node("Cast", [narrow], {"to": onnx_ir.DataType.FLOAT})
    cast.outputs[0].name = f"{name}.float"
    wide.replace_all_uses_with(cast.outputs[0])
    graph.register_initializer(narrow)
    graph.insert_before(graph.node(0), cast)
