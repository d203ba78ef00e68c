"""Halving the work of a graph's 3x3 convolutions, which is most of its work, with no more training.

Pictures of concrete excite far fewer patterns than those layers have inputs. So each reads half as
many, and its weights are fitted by least squares to give the answers that it gave before.
"""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
import onnxruntime
import scipy.linalg
import torch
from torch.nn import functional

from ml.arrays import Plane

SAMPLE_EVERY = 7  # Of the pixels.
RIDGE = 1e-6


def thin(model: ir.Model, batches: Sequence[Plane]) -> None:
    """`batches` are typical inputs. The graph's batch norms must have been folded away."""
    graph = model.graph
    stem, *layers = (
        node
        for node in graph
        if node.op_type == "Conv"
        and node.attributes.get_int("group", 1) == 1
        and array_of(node.inputs[1]).shape[2] == 3
    )
    for layer, seen in zip(layers, _inputs_of(layers, model, batches), strict=True):
        weights = array_of(layer.inputs[1])
        samples = seen.transpose(0, 2, 3, 1).reshape(-1, seen.shape[1])[::SAMPLE_EVERY].astype(np.float64)
        half = seen.shape[1] // 2
        if layer is layers[0]:  # It alone reads the stem, which can then leave the other channels out.
            use = np.linalg.norm(weights.swapaxes(0, 1).reshape(seen.shape[1], -1), axis=1)
            kept = np.sort(scipy.linalg.qr(samples * use, mode="r", pivoting=True)[1][:half])
            for index in (1, 2):
                set_input(stem, index, array_of(stem.inputs[index])[kept])
            mix = np.eye(seen.shape[1], dtype=np.float32)[kept]
        else:
            mix = _best_mix(samples, weights, half)
            mixer = ir.node(
                "Conv", [layer.inputs[0], None], {"kernel_shape": [1, 1]}, name=f"{layer.name}.mix"
            )
            graph.insert_before(layer, mixer)
            set_input(mixer, 1, mix[..., None, None])
            layer.replace_input_with(0, mixer.outputs[0])
        set_input(layer, 1, _refitted(layer, weights, seen, mix))
    for node in graph:  # Their stated shapes no longer hold.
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


def _inputs_of(layers: list[ir.Node], model: ir.Model, batches: Sequence[Plane]) -> list[Plane]:
    model.graph.outputs.extend(layer.inputs[0] for layer in layers if layer.inputs[0])
    session = onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString())
    for _ in layers:
        model.graph.outputs.pop()
    answers = [session.run(None, {"pixels": batch})[1:] for batch in batches]
    return [np.concatenate(each) for each in zip(*answers, strict=True)]


def _best_mix(samples: Plane, weights: Plane, count: int) -> Plane:
    """The `count` sums of the channels that most move the layer's answer, each of unit spread."""
    powers, axes = np.linalg.eigh(samples.T @ samples / len(samples))
    spreads = np.sqrt(powers.clip(RIDGE * powers.max()))
    taps = weights.transpose(0, 2, 3, 1).reshape(-1, len(axes))
    directions = np.linalg.svd(taps @ (axes * spreads), full_matrices=False)[2][:count]
    return np.asarray(directions @ (axes / spreads).T, np.float32)


def _refitted(layer: ir.Node, weights: Plane, seen: Plane, mix: Plane) -> Plane:
    stride = layer.attributes.get_ints("strides", [1])[0]
    products = torch.zeros(9 * len(mix), 9 * len(mix) + len(weights), dtype=torch.float64)
    for features in torch.from_numpy(seen).split(1):
        answer = functional.conv2d(features, torch.tensor(weights), stride=stride, padding=1).flatten(2)[0]
        mixed = functional.conv2d(features, torch.tensor(mix)[..., None, None])
        patches = functional.unfold(mixed, 3, padding=1, stride=stride)[0]
        products += patches.double() @ torch.cat([patches, answer]).double().T
    own, wanted = products.tensor_split([len(products)], dim=1)
    fitted = torch.linalg.solve(own + RIDGE * own.diag().mean() * torch.eye(len(own)), wanted)
    return fitted.T.reshape(len(weights), len(mix), 3, 3).float().numpy()
