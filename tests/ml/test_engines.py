import shutil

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
