"""Halving a graph's first layer, which with the next is a third of its work, with no more training.

Pictures of concrete excite far fewer patterns than it has channels. So the next layer reads half of
them, and its weights are fitted by least squares to give the answers that it gave before.
"""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
import onnxruntime
import scipy.linalg
import torch
from torch.nn import functional

from ml.arrays import Plane, Values

SAMPLE_EVERY = 37  # Of the pixels.
RIDGE = 1e-6


def thin(model: ir.Model, batches: Sequence[Plane]) -> None:
    """`batches` are typical inputs. The graph's batch norms must have been folded away."""
    stem, reader, *_ = (node for node in model.graph if node.op_type == "Conv")
    weights, seen = array_of(reader.inputs[1]), _inputs_of(reader, model, batches)
    samples = seen.transpose(0, 2, 3, 1).reshape(-1, seen.shape[1])[::SAMPLE_EVERY]
    use = np.linalg.norm(weights.swapaxes(0, 1).reshape(seen.shape[1], -1), axis=1)
    kept = np.sort(scipy.linalg.qr(samples * use, mode="r", pivoting=True)[1][: len(use) // 2])
    for index in (1, 2):
        set_input(stem, index, array_of(stem.inputs[index])[kept])
    set_input(reader, 1, _refitted(weights, seen, kept))
    for node in model.graph:  # Their stated shapes no longer hold.
        node.outputs[0].shape = None


def array_of(value: ir.Value | None) -> Plane:
    assert value is not None and value.const_value is not None
    return value.const_value.numpy()


def set_input(node: ir.Node, index: int, array: Plane) -> None:
    assert node.graph is not None
    node.graph.initializers.pop(name := f"{node.name}.{index}", None)
    value = ir.val(name, const_value=ir.tensor(np.array(array, order="C")))
    node.replace_input_with(index, value)
    node.graph.register_initializer(value)


def _inputs_of(layer: ir.Node, model: ir.Model, batches: Sequence[Plane]) -> Plane:
    assert layer.inputs[0] is not None
    model.graph.outputs.append(layer.inputs[0])
    session = onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString())
    model.graph.outputs.pop()
    return np.concatenate([session.run(None, {"pixels": batch})[1] for batch in batches])


def _refitted(weights: Plane, seen: Plane, kept: Values) -> Plane:
    """For a 3x3 layer of stride 2."""
    products = torch.zeros(9 * len(kept), 9 * len(kept) + len(weights), dtype=torch.float64)
    for features in torch.from_numpy(seen).split(1):
        answer = functional.conv2d(features, torch.tensor(weights), stride=2, padding=1).flatten(2)[0]
        patches = functional.unfold(features[:, kept.tolist()], 3, padding=1, stride=2)[0]
        products += patches.double() @ torch.cat([patches, answer]).double().T
    own, wanted = products.tensor_split([len(products)], dim=1)
    fitted = torch.linalg.solve(own + RIDGE * own.diag().mean() * torch.eye(len(own)), wanted)
    return fitted.T.reshape(len(weights), len(kept), 3, 3).float().numpy()
