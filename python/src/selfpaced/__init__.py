"""Self-paced learning for PyTorch and scikit-learn: a client of the program spl, which it bundles.

    weights = selfpaced.Weights(len(dataset), classes=10)
    loss = weights.cross_entropy(logits, labels, ids)  # in place of F.cross_entropy
    weights.findings()  # the labels that look wrong

Weights needs PyTorch, Regressor and fit need scikit-learn, and the module models needs torchvision and safetensors.
"""

import importlib
from typing import TYPE_CHECKING

from selfpaced._dataset import WithIds
from selfpaced._findings import Finding
from selfpaced._program import ProgramDiedError
from selfpaced._sampler import BatchSampler

if TYPE_CHECKING:
    from selfpaced._regressor import Regressor, fit
    from selfpaced._weights import Weights

__all__ = ["BatchSampler", "Finding", "ProgramDiedError", "Regressor", "Weights", "WithIds", "fit"]

_LAZY = {"Regressor": "_regressor", "Weights": "_weights", "fit": "_regressor"}


def __getattr__(name: str) -> object:
    """Imports an extra only once it is used."""
    if name == "models":
        return importlib.import_module(f"{__name__}.models")
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
