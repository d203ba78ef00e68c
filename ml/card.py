"""A model folder's `model.json`, and the engine that runs what the folder holds."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from ml.arrays import Values
from ml.catalogue import Method, method_of
from ml.engines import GRAPH_FILE, Engine, OnnxEngine, require_torch
from ml.errors import InputError
from ml.kinds import NETWORK_KINDS

SHIPPED = Path(__file__).with_name("weights")
CARD_FILE = "model.json"


@dataclass(frozen=True)
class Rule:
    threshold: float  # The chance above which a pixel belongs to an instance.
    weights: list[float]  # Of a logistic regression on `evidence`, which gives the confidence.
    min_confidence: float

    def __post_init__(self) -> None:
        if not (
            0 < self.threshold < 1 and 0 <= self.min_confidence <= 1 and np.isfinite(self.weights).sum() == 3
        ):
            raise ValueError("a rule needs a threshold and a confidence from 0 to 1, and three weights")

    def confidence(self, evidence: Values) -> Values:
        return np.asarray(1 / (1 + np.exp(-evidence @ self.weights)))


@dataclass(frozen=True)
class Card:
    network: str
    version: str
    rules: dict[str, Rule] = field(default_factory=dict)  # For each kind that it finds.
    task: str = ""  # The network's first, unless given.
    whole: bool = False  # It looks for cracks in the whole picture, shrunken, as it learnt to from boxes.
    frame_threshold: float | None = None  # Pavement: the chance of cracks that one window must reach.
    settings: dict[str, float] = field(default_factory=dict)  # A filter's.

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", self.task or self.method.tasks[0])
        if self.task not in self.method.tasks:
            raise ValueError(f"{self.network} is not a network for {self.task}")
        if strange := set(self.rules) - {kind.slug for kind in NETWORK_KINDS.get(self.task, ())}:
            raise ValueError(f"a model of {self.task} cannot find {min(strange)}")

    @property
    def method(self) -> Method:
        return method_of(self.network)

    @classmethod
    def read(cls, folder: Path, *tasks: str) -> "Card":
        """It must be for one of `tasks`, if any are given."""
        try:
            fields = json.loads((folder / CARD_FILE).read_text(encoding="utf-8"))
            rules = {kind: Rule(**rule) for kind, rule in fields.pop("rules", {}).items()}
            card = cls(**fields, rules=rules)
        except (OSError, ValueError, AttributeError, TypeError, RecursionError) as error:
            raise InputError(f"{folder} is not a model folder: {error}") from error
        if tasks and card.task not in tasks:
            raise InputError(f"{folder} holds a model of {card.task}, not of {' or '.join(tasks)}.")
        return card

    def write(self, folder: Path) -> None:
        fields = {name: value for name, value in asdict(self).items() if value}
        (folder / CARD_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")

    def engine(self, folder: Path, device: str | None, threads: int | None = None) -> Engine:
        """With a `device`, or with no graph, the network runs on PyTorch. Otherwise on ONNX Runtime."""
        if device is None and (folder / GRAPH_FILE).exists():
            return OnnxEngine(folder, threads)
        require_torch(device or "cpu")
        from ml.torch_engine import TorchEngine

        return TorchEngine.load(folder, self, device or "cpu")
