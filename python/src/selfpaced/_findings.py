import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from selfpaced._program import Array, Program, texts

# The review page shrinks its images, and holds less than this of them.
_MOST_PIXEL_BYTES = 1 << 28

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Finding:
    """A sample that looks wrong.

    Attributes:
        id: Its index in the dataset.
        kind: "label" after cross_entropy, and "loss" after mean.
        score: From 0 to 1. For a label it is the probability that it is wrong, and for a loss 1 less its weight.
        label, suggestion: Its class and the likeliest other, or None for a loss.
    """

    id: int
    kind: str
    score: float
    label: int | None = None
    suggestion: int | None = None


def findings(program: Program) -> list[Finding]:
    found = {name: values.tolist() for name, values in program.call("table.findings").arrays.items()}
    if "labels" not in found:
        return [Finding(i, "loss", score) for i, score in zip(found["ids"], found["scores"], strict=True)]
    rows = zip(found["ids"], found["scores"], found["labels"], found["suggestions"], strict=True)
    return [Finding(i, "label", *rest) for i, *rest in rows]


def review(
    program: Program,
    folder: StrPath,
    files: Iterable[StrPath] | None,
    image: Callable[[int], ArrayLike] | None,
    class_names: Iterable[str] | None,
) -> Path:
    arrays = texts("files", files) | texts("class_names", class_names)
    if image is not None:
        arrays |= _pixels((finding.id for finding in findings(program)), image)
    path = Path(folder).absolute()  # the child has the working directory of its start
    program.call("table.review", {"folder": str(path)}, **arrays)
    return path / "review.html"


def _pixels(ids: Iterable[int], image: Callable[[int], ArrayLike]) -> dict[str, Array]:
    shapes, pixels = [], bytearray()
    for i in ids:
        given = image(i)
        array = np.asarray(given.convert("RGB") if hasattr(given, "convert") else given)  # PIL has palettes too
        if array.dtype != np.uint8 or not (array.ndim == 2 or array.shape[2:] == (3,)):
            raise ValueError(f"image {i} is {array.dtype} of shape {array.shape}; give uint8 of (H, W) or (H, W, 3)")
        shapes.append((i, *array.shape[:2]))
        pixels += np.broadcast_to(np.atleast_3d(array), (*array.shape[:2], 3)).tobytes()
        if len(pixels) >= _MOST_PIXEL_BYTES:
            break
    return {"images": np.array(shapes, np.int64), "pixels": np.frombuffer(pixels, np.uint8)}
