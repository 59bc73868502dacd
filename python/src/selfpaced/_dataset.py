from collections.abc import Mapping
from typing import Any, Protocol


class Indexed(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> object: ...


class WithIds:
    """A map-style dataset whose items also hold their index, by which the weights know them.

    A tuple or list gains it as its last element, a mapping under the key, and anything else becomes (item, id).
    Wrap a Subset after taking it, so that the ids run from 0 to its length.
    """

    def __init__(self, dataset: Indexed, key: str = "ids") -> None:
        self.dataset = dataset
        self.key = key

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:  # noqa: ANN401 - whatever the dataset holds
        item = self.dataset[index]
        index = range(len(self))[index]
        if isinstance(item, Mapping):
            if self.key in item:
                raise ValueError(f"the dataset's items have a {self.key!r} already; give WithIds another key")
            return {**item, self.key: index}
        return (*item, index) if isinstance(item, tuple | list) else (item, index)
