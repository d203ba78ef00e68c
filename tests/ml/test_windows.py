import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from ml import pyramid
from ml.engines import GRID_PX, OnnxEngine
from ml.model import SHIPPED
from ml.windows import cells_above, covering
from tests.pictures import crack_path, cracked, surface


@settings(derandomize=True, deadline=None, max_examples=50)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=30)))
def test_windows_cover_each_wanted_cell_once_and_none_is_too_large(wanted):
    covered = np.zeros(np.multiply(wanted.shape, GRID_PX), np.uint8)
    for window in covering(wanted, margin_px=32, tile_px=256, call_px=3000):
        covered[window] += 1
        assert max(covered[window].shape) <= 256
    assert covered.max() <= 1 and cells_above(covered, 0, GRID_PX)[wanted].all()


def test_the_close_look_is_taken_only_near_a_crack_and_loses_none_of_it(monkeypatch):
    pixels = cracked(1.5, crack_path((30, 40), (960, 700), 1), surface(767, 1023))
    engine, seen = OnnxEngine(SHIPPED / "cracks"), []
    logits = engine.logits
    monkeypatch.setattr(engine, "logits", lambda tile: seen.append(tile.size) or logits(tile))
    quick = pyramid.crack_scores(engine, pixels) > 128
    assert sum(seen) < 0.8 * pixels.size
    monkeypatch.setattr(pyramid, "_worth_a_look", lambda first: cells_above(first, -1, GRID_PX // 2))
    everywhere = pyramid.crack_scores(engine, pixels) > 128
    assert (quick & everywhere).sum() / (quick | everywhere).sum() > 0.9
