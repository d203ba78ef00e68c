import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ml.analysis import Analyser
from ml.engines import INT8_FILE, OnnxEngine, require_torch
from ml.errors import InputError
from ml.model import SHIPPED, Card
from tests.pictures import as_photo, cracked


@pytest.mark.parametrize("network", ["cracks", "areas"])
def test_both_engines_compute_the_same_network(torch, tmp_path, network):
    folder = shutil.copytree(SHIPPED / network, tmp_path / network, ignore=shutil.ignore_patterns(INT8_FILE))
    onnx, pytorch = OnnxEngine(folder), Card.read(folder).engine(folder, "cpu")
    np.testing.assert_allclose(onnx.logits(cracked()), pytorch.logits(cracked()), atol=1e-3)


def test_both_engines_as_shipped_give_the_same_findings(torch, analyser):
    photo = as_photo(cracked())
    onnx, pytorch = analyser.analyse(photo), Analyser("cpu").analyse(photo)
    assert (onnx.mask & pytorch.mask).sum() / (onnx.mask | pytorch.mask).sum() > 0.9
    (first,), (second,) = onnx.findings, pytorch.findings
    assert first.mean_width_px == pytest.approx(second.mean_width_px, abs=0.05)
    assert first.length_px == pytest.approx(second.length_px, rel=0.02)


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta"])
def test_a_device_that_is_not_there_is_named(torch, device):
    with pytest.raises(InputError, match=device):
        require_torch(device)


@pytest.fixture
def device(torch):
    return "cuda" if torch.cuda.is_available() else "cpu"


def tiles_of(pixels):
    return [pixels[top : top + 100, :130] for top in range(0, 400, 50)] + [pixels[:64, :64]]


def test_a_batch_that_runs_out_of_memory_is_halved_and_loses_no_tile(torch, device):
    engine, tiles, sizes = (
        Card.read(SHIPPED / "cracks").engine(SHIPPED / "cracks", device),
        tiles_of(cracked()),
        [],
    )
    whole = dict(engine.each(tiles))

    def fits_two(network, inputs):
        sizes.append(len(inputs[0]))
        if len(inputs[0]) > 2:
            raise torch.OutOfMemoryError

    engine._network.register_forward_pre_hook(fits_two)
    halved = dict(engine.each(tiles))
    assert sizes[0] >= 8 and sizes[1:4] == [4, 2, 2]
    for index, tile in enumerate(tiles):
        assert halved[index].shape == (1, *tile.shape[:2])
        np.testing.assert_allclose(halved[index], whole[index], atol=0.05)


def test_threads_that_share_the_networks_get_their_own_findings(device):
    analyser = Analyser(device)
    photos = [as_photo(cracked(width_px)) for width_px in (2, 4, 7)]
    with ThreadPoolExecutor(3) as pool:
        together = [result.findings for result in pool.map(analyser.analyse, photos)]
    assert together == [analyser.analyse(photo).findings for photo in photos]


@pytest.mark.parametrize("location", ["../model.safetensors", str(SHIPPED / "areas" / "model.safetensors")])
def test_a_graph_cannot_read_weights_from_outside_its_folder(torch, tmp_path, location):
    import onnx

    folder = shutil.copytree(SHIPPED / "areas", tmp_path / "areas")
    shutil.copy(folder / "model.safetensors", tmp_path)
    graph = onnx.load(folder / "model.onnx", load_external_data=False)
    for entry in (entry for weights in graph.graph.initializer for entry in weights.external_data):
        entry.value = location if entry.key == "location" else entry.value
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    with pytest.raises(InputError, match="cannot be loaded"):
        OnnxEngine(folder)
