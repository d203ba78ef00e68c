"""An 8-bit copy of the crack network, which a CPU runs about twice as fast."""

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
from onnxruntime import quantization

from ml.arrays import Plane, Rgb
from ml.engines import GRAPH_FILE, INT8_FILE

MID_GREY = 115  # The input's zero point, and so what the first convolution pads with.


def quantise(folder: Path, crops: Iterable[Rgb]) -> None:
    """Write the 8-bit graph beside the float one. `crops` show the range of each layer's values."""
    model = ir.load(folder / GRAPH_FILE)
    ir.external_data.load_to_model(model)
    onnxscript.optimizer.optimize(model, input_size_limit=2**24, output_size_limit=2**24)
    _absorb_normalisation(model.graph)
    input_range = {"scale": np.array(1, np.float32), "zero_point": np.array(MID_GREY, np.uint8)}
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        ir.save(model, Path(scratch, GRAPH_FILE))
        logging.disable(logging.WARNING)  # It advises an optimisation that is done above.
        quantization.quantize_static(
            Path(scratch, GRAPH_FILE),
            folder / INT8_FILE,
            _Crops(crops),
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
    ir.save(model, folder / INT8_FILE)


class _Crops(quantization.CalibrationDataReader):
    def __init__(self, crops: Iterable[Rgb]) -> None:
        self._crops = iter(crops)

    def get_next(self) -> dict[str, Plane] | None:
        if (crop := next(self._crops, None)) is None:
            return None
        rgba = cv2.cvtColor(crop, cv2.COLOR_RGB2RGBA).astype(np.float32)
        return {"pixels": rgba.transpose(2, 0, 1)[None] - MID_GREY}


def _absorb_normalisation(graph: ir.Graph) -> None:
    """Fold it into the first convolution, and add an unused fourth channel.

    ONNX Runtime's fast 8-bit kernel needs channels in fours; with three it is five times slower.
    """
    subtract, divide, stem = (
        next(node for node in graph if node.op_type == op) for op in ("Sub", "Div", "Conv")
    )
    mean, spread, weights, bias = map(_array, (subtract.inputs[1], divide.inputs[1], *stem.inputs[1:]))
    weights = weights / spread
    bias = bias + (weights * (MID_GREY - mean)).sum(axis=(1, 2, 3))
    for index, array in enumerate((np.pad(weights, ((0, 0), (0, 1), (0, 0), (0, 0))), bias), 1):
        value = ir.val(f"stem.{index}", const_value=ir.tensor(array))
        graph.register_initializer(value)
        stem.replace_input_with(index, value)
    pixels = graph.inputs[0]
    pixels.shape = ir.Shape([1, 4, "height", "width"])
    stem.replace_input_with(0, pixels)
    graph.remove([subtract, divide], safe=True)
    for value in [value for value in graph.initializers.values() if not value.uses()]:
        del graph.initializers[str(value.name)]


def _take_bytes(graph: ir.Graph) -> None:
    """Make the input the photo's own interleaved bytes, which is how the 8-bit kernels want them."""
    pixels = graph.inputs[0]
    (quantiser,) = pixels.consumers()
    pixels.dtype, pixels.shape = ir.DataType.UINT8, ir.Shape([1, "height", "width", 4])
    planes = ir.node("Transpose", [pixels], {"perm": [0, 3, 1, 2]})
    graph.insert_before(quantiser, planes)
    quantiser.outputs[0].replace_all_uses_with(planes.outputs[0])
    graph.remove(quantiser, safe=True)


def _array(value: ir.Value | None) -> Plane:
    assert value is not None and value.const_value is not None
    return value.const_value.numpy()
