import collections
import multiprocessing
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from selfpaced._program import Program, floats, ragged

# The batches that one call fetches, and the fetches whose start is kept: far more than a DataLoader reads ahead.
_FETCH, _KEPT = 256, 64


class BatchSampler:
    """One of spl's samplers, as a DataLoader's batch_sampler: easy examples first, without neglecting rare classes.

    It is one endless stream, drawn with replacement. Each iteration goes on to the end of the next epoch, which has
    as many batches as hold the samples once. Each rank gets its own part of every batch, without communication.

    Args:
        samples: The length of the dataset.
        batch_size: The size of each rank's batch.
        kind: Any that `spl sample` has, such as "diverse", or "balanced", which needs only the classes.
        difficulty: A score for each example, higher for the harder, in any unit.
        classes: Each example's class, or a list of the classes of its objects.
        steps: The number of batches in the whole run, from which gamma and ramp take their defaults.
        seed: Picks the stream. It must be the same on all ranks.
        scaling, alpha, gamma, k, start, ramp, schedule, threshold: As in `spl sample`.
        rank, world_size: By default those of torch.distributed or torchrun.
    """

    def __init__(
        self,
        samples: int,
        batch_size: int,
        kind: str = "diverse",
        *,
        difficulty: ArrayLike | None = None,
        classes: Iterable[ArrayLike] | None = None,
        steps: int | None = None,
        seed: int = 1,
        scaling: str | None = None,
        alpha: float | None = None,
        gamma: float | None = None,
        k: float | None = None,
        start: float | None = None,
        ramp: int | None = None,
        schedule: str | None = None,
        threshold: float | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        found = _place()
        rank, world_size = found[0] if rank is None else rank, found[1] if world_size is None else world_size
        if batch_size < 1 or world_size < 1:
            raise ValueError(f"batch_size is {batch_size} and world_size {world_size}; both must be positive")
        self.batch_size = batch_size
        stream = {"samples": samples, "kind": kind, "seed": seed, "steps": steps}
        shard = {"batch": batch_size * world_size, "worker": rank, "workers": world_size}
        shape = {"scaling": scaling, "alpha": alpha, "gamma": gamma, "k": k, "threshold": threshold}
        classic = {"start": start, "ramp": ramp, "schedule": schedule}
        self._program = Program()
        arrays = ragged("classes", classes)
        self._program.call("sampler.open", stream | shard | shape | classic, difficulty=floats(difficulty), **arrays)
        self._epoch = -(-samples // (batch_size * world_size))
        self._step = 0
        self._states: collections.deque[tuple[int, str]] = collections.deque(maxlen=_KEPT)
        self._next = self._program.call("sampler.save").arrays["state"].tobytes().decode()
        self._ahead = self._fetch(self._next)

    def __len__(self) -> int:
        """The number of batches in an epoch."""
        return self._epoch

    def __iter__(self) -> Iterator[list[int]]:
        for _ in range(self._epoch - self._step % self._epoch):
            if not self._ahead:
                self._ahead = self._fetch(self._next)
            self._step += 1
            yield self._ahead.popleft()

    def _fetch(self, state: str) -> collections.deque[list[int]]:
        """Returns the batches that follow a state, whatever an interrupted call has left the program at."""
        start = self._program.call("sampler.restore", state=np.frombuffer(state.encode(), np.uint8)).results["step"]
        drawn = self._program.call("sampler.next", {"batches": _FETCH}).arrays["ids"]
        self._next = self._program.call("sampler.save").arrays["state"].tobytes().decode()
        self._states.append((int(start), state))
        return collections.deque(drawn.reshape(-1, self.batch_size).tolist())

    def state_dict(self, step: int | None = None) -> dict[str, Any]:
        """Returns the place in the stream after so many batches in all. It is the same on every rank.

        A DataLoader with workers draws ahead of the loop, so give the number of batches that the run has trained on.
        The default is the number drawn.
        """
        if step is None:
            step = self._step
            if step % self._epoch and multiprocessing.active_children():
                message = "DataLoader workers draw ahead of the loop; to resume exactly, give state_dict the step"
                warnings.warn(message, RuntimeWarning, stacklevel=2)
        first = self._states[0][0]
        if not first <= step <= self._step:
            raise ValueError(f"step is {step}; it must lie from {first} to {self._step}, the batches drawn so far")
        start, state = max(kept for kept in self._states if kept[0] <= step)
        return {"state": state, "skip": step - start}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes to a saved place, where the next iteration finishes that epoch.

        The number of ranks may have changed, if batch_size times that number has not.
        """
        skip = state.get("skip")
        if not isinstance(state.get("state"), str) or not isinstance(skip, int) or not 0 <= skip <= _FETCH:
            raise ValueError("this is not the state_dict of a selfpaced.BatchSampler")
        self._ahead = self._fetch(state["state"])
        self._states = collections.deque([self._states[-1]], _KEPT)
        self._step = self._states[0][0] + skip
        for _ in range(skip):
            self._ahead.popleft()

    def close(self) -> None:
        """Ends the child process now, which otherwise ends with this object."""
        self._program.close()


def _place() -> tuple[int, int]:
    """Returns this process's rank, and the number of ranks."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
