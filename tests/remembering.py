"""Many tests send the same few pictures. The real work on one is done once, and its result used again.

Only what depends on its arguments alone is remembered, and only for jobs that the `work` fixture does.
"""

import copy
import hashlib
import pickle
from functools import wraps

from inspection.tracking import examining, landmarks
from ml.analysis import Analyser
from ml.tracking import registering

_results = {}


def remembered(function, *, is_method=False):
    @wraps(function)
    def call(*arguments):
        owner, rest = arguments[:is_method], arguments[is_method:]
        key = function, owner, hashlib.blake2b(pickle.dumps(rest)).digest()
        if key not in _results:
            _results[key] = function(*arguments)
        return copy.deepcopy(_results[key])

    return call


def remember_work(monkeypatch):
    monkeypatch.setattr(Analyser, "analyse", remembered(Analyser.analyse, is_method=True))
    for module, name in ((landmarks, "describe"), (registering, "register"), (examining, "examine")):
        monkeypatch.setattr(module, name, remembered(getattr(module, name)))
