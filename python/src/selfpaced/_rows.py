"""What the steps say of their samples, kept on the device until it is reported."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from selfpaced._program import Array

# The id of a row that only fills a rank's share up, and the label that F.cross_entropy skips.
PADDING, IGNORED = -1, -100
# A logit of −inf masks a class. This one does too, and differences from it stay finite.
_MASKED = -1e30
# So many tensors are joined into one, as each takes at least 512 bytes of a GPU.
_JOIN = 256


class Rows(NamedTuple):
    """A row for each sample, in tensors of their own: the caller may go on to overwrite those that it gave."""

    ints: Tensor
    floats: Tensor


class Layout(NamedTuple):
    """The protocol's arrays that the columns of Rows make up, with their widths, and the names of any terms."""

    ints: dict[str, int]
    floats: dict[str, int]
    terms: list[str] | None = None


@dataclass
class Whole:
    """A batch that comes in pieces."""

    weight: Tensor
    given: Tensor  # the weight of the pieces so far
    pieces: list[Rows] = field(default_factory=list)


def _join(parts: Sequence[Rows]) -> Rows:
    return Rows(torch.cat([part.ints for part in parts]), torch.cat([part.floats for part in parts]))


def _columns(rows: Sequence[Tensor], widths: dict[str, int]) -> dict[str, Array]:
    matrix = np.concatenate([part.cpu().numpy() for part in rows])
    return dict(zip(widths, np.hsplit(matrix, np.cumsum(list(widths.values()))[:-1]), strict=True))


@dataclass
class Pending:
    """The rows of the steps since the last report."""

    layout: Layout
    steps: list[int] = field(default_factory=list)  # the rows of each
    joined: list[Rows] = field(default_factory=list)
    loose: list[Rows] = field(default_factory=list)
    misnamed: Tensor | bool = False  # whether accumulate was given other ids than its calls

    def add(self, step: Sequence[Rows]) -> None:
        if len(self.loose) >= _JOIN:
            self.joined, self.loose = [*self.joined, _join(self.loose)], []
        self.steps.append(sum(part.ints.shape[0] for part in step))
        self.loose += step

    def arrays(self) -> dict[str, Array]:
        """Waits for the device, and returns the arrays of a report."""
        if self.misnamed:
            message = "accumulate needs just the ids of the calls inside, less any whose label is −100"
            warnings.warn(f"a loss was scaled wrongly: {message}", RuntimeWarning, stacklevel=2)
        parts = [*self.joined, _join(self.loose)]
        ints = _columns([part.ints.int() for part in parts], self.layout.ints)
        floats = _columns([part.floats.float() for part in parts], self.layout.floats)
        ids = ints["ids"][:, 0]
        kept = ids != PADDING
        if "labels" in ints:
            kept &= ints["labels"][:, 0] != IGNORED
            floats = {name: np.maximum(values, _MASKED) for name, values in floats.items()}
        finite = np.logical_and.reduce([np.isfinite(values).all(1) for values in floats.values()])
        if len(overflowed := ids[kept & ~finite]):
            # Half precision overflows now and then, and the optimizer's scaler skips those steps too.
            message = f"{len(overflowed)} outputs were not finite and are left out, first that of id {overflowed[0]}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        kept &= finite
        counts = np.diff(np.concatenate([[0], np.cumsum(kept)])[np.cumsum([0, *self.steps])])
        arrays = ints | floats if kept.all() else {name: values[kept] for name, values in (ints | floats).items()}
        return arrays | {"ids_counts": counts[counts > 0]}
