"""A thinned, 8-bit copy of the crack network, which a CPU runs much faster."""

import logging
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import onnx_ir as ir
import onnxscript.optimizer
from onnx_ir.passes.common import RemoveUnusedNodesPass
from onnxruntime import quantization

from ml.arrays import Plane, Rgb
from ml.engines import GRAPH_FILE, INT8_FILE, OnnxEngine
from ml.training.thinning import array_of, set_input, thin

CRACK_LIKE_LOGIT = -2
MID_GREY = 115  # The input's zero point, and so what the first convolution pads with.


def quantise(folder: Path, crops: Iterable[Rgb]) -> None:
    """Write the 8-bit graph beside the float one. `crops` show the range of each layer's values."""
    crops = list(crops)
    (folder / INT8_FILE).unlink(missing_ok=True)
    wanted, model = _logits(folder, crops), ir.load(folder / GRAPH_FILE)
    ir.external_data.load_to_model(model)
    onnxscript.optimizer.optimize(model, input_size_limit=2**24, output_size_limit=2**24)
    _absorb_normalisation(model.graph)
    rgba = (cv2.cvtColor(crop, cv2.COLOR_RGB2RGBA).astype(np.float32) for crop in crops)
    batches = [each.transpose(2, 0, 1)[None] - MID_GREY for each in rgba]
    RemoveUnusedNodesPass()(model)
    thin(model, batches)
    RemoveUnusedNodesPass()(model)
    input_range = {"scale": np.array(1, np.float32), "zero_point": np.array(MID_GREY, np.uint8)}
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        ir.save(model, Path(scratch, GRAPH_FILE))
        logging.disable(logging.WARNING)  # It advises an optimisation that is done above.
        quantization.quantize_static(
            Path(scratch, GRAPH_FILE),
            folder / INT8_FILE,
            _Batches(batches),
            op_types_to_quantize=["Add", "Conv", "Relu", "Resize"],
            per_channel=True,
            reduce_range=True,  # Full-range weights overflow on x86 processors without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            # Ranges that reach the rarest values leave too few steps for a faint hairline.
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={"CalibPercentile": 99.99, "TensorQuantOverrides": {"pixels": [input_range]}},
        )
        logging.disable(logging.NOTSET)
    model = ir.load(folder / INT8_FILE)
    _take_bytes(model.graph)
    _enlarge_by_copying(model.graph)
    RemoveUnusedNodesPass()(model)
    ir.save(model, folder / INT8_FILE)
    _restore_logits(model.graph, wanted, _logits(folder, crops))
    ir.save(model, folder / INT8_FILE)


def _logits(folder: Path, crops: list[Rgb]) -> Plane:
    return np.stack(list(map(OnnxEngine(folder).logits, crops)))


def _restore_logits(graph: ir.Graph, wanted: Plane, given: Plane) -> None:
    """Clipping weakens a crack's logits. Give them back their mean and their spread."""
    counted = wanted + given > 2 * CRACK_LIKE_LOGIT
    if np.count_nonzero(counted) < 1000:
        return
    wanted, given = wanted[counted], given[counted]
    last = [node for node in graph if node.op_type == "DequantizeLinear"][-1]
    gain = wanted.std() / given.std()
    step = gain * array_of(last.inputs[1])
    zero = array_of(last.inputs[2]) - (wanted.mean() - gain * given.mean()) / step
    set_input(last, 1, np.array(step, np.float32))
    set_input(last, 2, np.array(zero.round().clip(0, 255), np.uint8))


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Plane]) -> None:
        self._feeds = ({"pixels": batch} for batch in batches)

    def get_next(self) -> dict[str, Plane] | None:
        return next(self._feeds, None)


def _absorb_normalisation(graph: ir.Graph) -> None:
    """Fold it into the first convolution, and add an unused fourth channel.

    ONNX Runtime's fast 8-bit kernel needs channels in fours; with three it is five times slower.
    """
    subtract, divide, stem = (
        next(node for node in graph if node.op_type == op) for op in ("Sub", "Div", "Conv")
    )
    mean, spread, weights, bias = map(array_of, (subtract.inputs[1], divide.inputs[1], *stem.inputs[1:]))
    weights = weights / spread
    bias = bias + (weights * (MID_GREY - mean)).sum(axis=(1, 2, 3))
    set_input(stem, 1, np.pad(weights, ((0, 0), (0, 1), (0, 0), (0, 0))))
    set_input(stem, 2, bias)
    pixels = graph.inputs[0]
    pixels.shape = ir.Shape([1, 4, "height", "width"])
    stem.replace_input_with(0, pixels)
    graph.remove([subtract, divide], safe=True)


def _take_bytes(graph: ir.Graph) -> None:
    """Make the input the photo's own interleaved bytes, which is how the 8-bit kernels want them."""
    pixels = graph.inputs[0]
    (quantiser,) = pixels.consumers()
    pixels.dtype, pixels.shape = ir.DataType.UINT8, ir.Shape([1, "height", "width", 4])
    planes = ir.node("Transpose", [pixels], {"perm": [0, 3, 1, 2]})
    graph.insert_before(quantiser, planes)
    quantiser.outputs[0].replace_all_uses_with(planes.outputs[0])
    graph.remove(quantiser, safe=True)


def _enlarge_by_copying(graph: ir.Graph) -> None:
    """ONNX Runtime doubles an 8-bit picture a byte at a time. Joining it to itself copies whole pixels."""
    for resize in [node for node in graph if node.op_type == "Resize"]:
        (widen,), (narrow,) = resize.predecessors(), resize.successors()
        layer = widen
        while layer.op_type != "Conv":
            layer = layer.predecessors()[0]
        channels = len(array_of(layer.predecessors()[1].inputs[0]))
        tape = ir.tape.Tape()
        value = tape.op("Transpose", widen.inputs[:1], {"perm": [0, 2, 3, 1]})
        for axis, shapes in ((3, [[1, 0, -1, channels], [-1, 1, 0, 0]]), (1, [[1, -1, 0, 0]])):
            value = tape.op("Concat", [value, value], {"axis": axis})
            for shape in shapes:
                value = tape.op("Reshape", [value, tape.op("Constant", [], {"value_ints": shape})])
        value = tape.op("Transpose", [value], {"perm": [0, 3, 1, 2]})
        graph.insert_before(resize, tape.nodes)
        narrow.outputs[0].replace_all_uses_with(value)
