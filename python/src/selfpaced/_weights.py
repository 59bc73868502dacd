import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
import torch.nn.functional as F
from numpy.typing import ArrayLike
from torch import Tensor

from selfpaced import _findings
from selfpaced._findings import Finding, StrPath
from selfpaced._program import Array, Program, Reply, floats, numbered, ragged
from selfpaced._ranks import Ranks
from selfpaced._rows import IGNORED, Layout, Pending, Rows, Whole

Integers = Tensor | Array | Sequence[int]

# Up to so many classes, it is quicker to keep all the logits than to pick the largest.
_FEW_CLASSES = 32
_TINY = torch.finfo(torch.float32).tiny


class Weights:
    """A self-paced weight for each sample of a training set, kept by the table that `spl train` uses.

    Call cross_entropy or mean once for each training step. Every weight is 1 during the warm-up. Then a v-step sets
    them anew, by default once an epoch. Until one is due, a call only gathers on the device what the model has said.
    Under torch.no_grad, as in validation, a call is no step: it returns the plain mean, and notes nothing.

    Args:
        samples: Their number. A sample is known by its id, from 0 to samples − 1.
        classes: Their number, for cross_entropy.
        steps: The length of the run, if known. The warm-up then takes at most half of it.
        warm_up, every: The steps before the first v-step, and from one to the next.
        regularizer: The name of one, such as "hard", "linear" or "mixture"; gamma is its own setting.
        cutoff: In place of the default rule, admit the losses up to this. A label's loss is −ln P(it is right).
        share: In place of the default rule, admit a share of the samples that grows to this.
        groups: A label for each sample, such as its class or source. Each group gets some weight (SPLD).
        diversity: The strength of that, in units of the loss. By default it follows the pace.
        curriculum: A score for each sample, lowest for those to learn first (SPCL).
        judged: For a loss in terms, the names of those that can make a sample stand out. The default is all.
        objects: For a detector's terms, the classes of each image's objects, so that no crowd counts as a fault.
        distributed: The process group that shares the table. True is all ranks, if torch.distributed is in use.
        max_batch: In a group, the most samples that one rank gives at once. The default is twice the first batch.
    """

    def __init__(
        self,
        samples: int,
        classes: int | None = None,
        *,
        steps: int | None = None,
        warm_up: int | None = None,
        every: int | None = None,
        regularizer: str | None = None,
        gamma: float | None = None,
        cutoff: float | None = None,
        share: float | None = None,
        groups: ArrayLike | None = None,
        diversity: float | None = None,
        curriculum: ArrayLike | None = None,
        judged: Sequence[str] | None = None,
        objects: Iterable[ArrayLike] | None = None,
        distributed: "bool | dist.ProcessGroup" = True,
        max_batch: int | None = None,
    ) -> None:
        schedule = {"samples": samples, "classes": classes, "steps": steps, "warm_up": warm_up, "every": every}
        rule = {"regularizer": regularizer, "gamma": gamma, "cutoff": cutoff, "share": share}
        self._settings: dict[str, Any] = schedule | rule | {"diversity": diversity, "judged": judged}
        for name in "steps", "warm_up", "every", "cutoff", "share":
            if self._settings[name] == 0:  # which the protocol would take for the default
                raise ValueError(f"{name} is 0; it must be positive, or None for the default")
        self._arrays = {"curriculum": floats(curriculum), **ragged("objects", objects)}
        if groups is not None:
            self._arrays["groups"] = numbered(groups)
        self._distributed, self._max_batch = distributed, max_batch
        self._open()

    def _open(self) -> None:
        self._program = Program()
        self._ranks: Ranks | None = None
        self._pending: Pending | None = None
        self._whole: Whole | None = None  # in accumulate
        self._values = torch.empty(0)
        self._v_steps = -1.0
        self._follow(self._program.call("table.open", self._settings, **self._arrays))

    def cross_entropy(self, logits: Tensor, labels: Integers, ids: Integers, *, label_smoothing: float = 0.0) -> Tensor:
        """Returns the weighted mean of a batch's cross-entropies, and notes its logits.

        The logits have a row for each id, and the labels a class. As in PyTorch, a label of −100 is skipped.
        """
        classes = self._settings["classes"]
        if classes is None:
            raise ValueError("cross_entropy needs the number of classes: Weights(samples, classes=...)")
        labels = _integers("labels", labels).to(logits.device)
        if not torch.is_grad_enabled():
            return F.cross_entropy(logits, labels, label_smoothing=label_smoothing)
        index, weights = self._look_up(ids, logits.device)
        count = index.shape[0]
        if logits.shape != (count, classes) or labels.shape != (count,):
            raise ValueError(
                f"for {count} ids the logits must have the shape ({count}, {classes}), and the labels a class"
                f" for each; they have {tuple(logits.shape)} and {tuple(labels.shape)}"
            )
        losses = F.cross_entropy(logits, labels, reduction="none", label_smoothing=label_smoothing)
        ints, scores = torch.stack((index, labels), 1), logits.detach()
        if classes <= _FEW_CLASSES:
            rows, layout = Rows(ints, scores.clone()), Layout({"ids": 1, "labels": 1}, {"logits": classes})
        else:
            rows, layout = _in_short(ints, scores.float(), self._top)
        return self._step(losses, weights.masked_fill_(labels == IGNORED, 0), rows, layout)

    def mean(self, losses: Tensor | Mapping[str, Tensor], ids: Integers) -> Tensor:
        """Returns the weighted mean of a loss for each id, of any kind that is not negative, and notes them.

        A mapping holds named terms. The loss is their sum, and each is judged against its own spread.
        """
        names = sorted(losses) if isinstance(losses, Mapping) else None
        terms = {name: losses[name] for name in sorted(losses)} if isinstance(losses, Mapping) else {"losses": losses}
        shapes = {name: tuple(term.shape) for name, term in terms.items()}
        if set(shapes.values()) != {(len(ids),)}:
            raise ValueError(f"there must be one loss for each of the {len(ids)} ids, but the shapes are {shapes}")
        columns = torch.stack(list(terms.values()), 1)
        if not torch.is_grad_enabled():
            return columns.sum(1).mean()
        index, weights = self._look_up(ids, columns.device)
        layout = Layout({"ids": 1}, {"terms" if names else "losses": len(terms)}, names)
        return self._step(columns.sum(1), weights, Rows(index.unsqueeze(1).clone(), columns.detach()), layout)

    @contextlib.contextmanager
    def accumulate(self, ids: Integers) -> Iterator[None]:
        """Makes one step of the calls inside, whose ids together are these. Leave out any whose label is −100.

        Their results add up to the loss of the whole batch, so do not divide them by their number.
        """
        if self._whole is not None:
            raise RuntimeError("accumulate cannot be nested")
        ranks, device = self._find_ranks(), self._values.device
        if ranks and device.type == "cpu" and "gloo" not in ranks.backend:  # no step has told the device yet
            device = torch.device("cuda")
        total = self._look_up(ids, device)[1].sum()
        self._whole = whole = Whole(ranks.sum(total) if ranks else total, torch.zeros_like(total))
        try:
            yield
        finally:
            self._whole = None
        if self._pending and whole.pieces:
            self._pending.misnamed = ~whole.given.isclose(whole.weight, rtol=1e-4) | self._pending.misnamed
            self._add(self._pending, whole.pieces)

    def values(self) -> Tensor:
        """Returns each id's weight, from 0 to 1, as the last v-step left it."""
        self._report()
        return self._values.to("cpu", copy=True)

    def findings(self) -> list[Finding]:
        """Returns the samples that look wrong, the surest first. From a score of 0.5, one is more likely wrong."""
        self._report()
        return _findings.findings(self._program)

    def review(
        self,
        folder: StrPath,
        *,
        files: Iterable[StrPath] | None = None,
        image: Callable[[int], ArrayLike] | None = None,
        class_names: Iterable[str] | None = None,
    ) -> Path:
        """Writes a classifier's findings.csv and review.html, and returns the page's path.

        The page shows either the files, one for each id, or what image returns for an id: a PIL image or uint8 pixels.
        """
        self._report()
        paths = None if files is None else (Path(file).absolute() for file in files)
        return _findings.review(self._program, folder, paths, image, class_names)

    def state_dict(self) -> dict[str, Tensor]:
        """Returns all that the table has gathered. It is the same on every rank, and any one may save it alone."""
        self._report()
        return {"table": torch.from_numpy(self._program.call("table.save").arrays["state"])}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """Goes on from a state_dict, made with the same arguments by any number of ranks. Load it on each."""
        if not isinstance(state.get("table"), Tensor):
            raise ValueError("this is not the state_dict of a selfpaced.Weights")
        reply = self._program.call("table.restore", state=state["table"].cpu().numpy())
        self._pending, self._v_steps = None, -1
        self._follow(reply)

    def close(self) -> None:
        """Ends the child process now, which otherwise ends with this object."""
        self._program.close()

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Lets a copy, as in a module that is pickled, have a child of its own."""
        given = ("_settings", "_arrays", "_distributed", "_max_batch")
        return {name: getattr(self, name) for name in given}, self.state_dict()

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Tensor]]) -> None:
        vars(self).update(state[0])
        self._open()
        self.load_state_dict(state[1])

    def _look_up(self, ids: Integers, device: torch.device) -> tuple[Tensor, Tensor]:
        """Returns the ids and their weights, on the device."""
        index = _integers("ids", ids)
        if self._values.device != device:
            self._values = self._values.to(device)
        if index.device != device:
            if index.is_cpu:  # a GPU would only assert, later and without the id
                self._check(index)
            index = index.to(device, non_blocking=index.is_cpu)
        try:
            return index, self._values.index_select(0, index)
        except (IndexError, RuntimeError):
            self._check(index)
            raise

    def _check(self, index: Tensor) -> None:
        samples = len(self._values)
        for i in index[(index < 0) | (index >= samples)].tolist():
            raise ValueError(f"id {i} is not in the table, whose ids run from 0 to {samples - 1}") from None

    def _find_ranks(self) -> Ranks | None:
        """Looks at each step, since a framework may start the group after the weights are made."""
        if self._ranks is None and self._distributed is not False and dist.is_available() and dist.is_initialized():
            self._ranks = Ranks(None if self._distributed is True else self._distributed, self._max_batch)
        return self._ranks

    def _step(self, losses: Tensor, weights: Tensor, rows: Rows, layout: Layout) -> Tensor:
        if self._pending is None:  # the table has yet to accept this kind, so a mistake shows at once
            self._pending, self._due = Pending(layout), 1
        if layout != self._pending.layout:
            had, has = (given.terms or next(iter(given.floats)) for given in (self._pending.layout, layout))
            raise ValueError(f"this step gives {has}, and the last gave {had}; one table takes one kind")
        if ranks := self._find_ranks():
            rows, total = ranks.gather(rows, weights)
        else:
            total = weights.sum()
        if self._whole is None:
            self._add(self._pending, [rows])
        else:
            self._whole.given += total.to(self._whole.given.device)
            self._whole.pieces.append(rows)
            total = self._whole.weight
        if ranks:
            total = total / ranks.size  # DistributedDataParallel averages the gradients
        # To divide the weights first keeps the gradient finite where they are all 0.
        shares = weights.div_(total.clamp_min(_TINY))
        return losses.dot(shares) if losses.dtype == shares.dtype else (losses * shares).sum()

    def _add(self, pending: Pending, step: list[Rows]) -> None:
        pending.add(step)
        if len(pending.steps) >= self._due:
            self._report()

    def _report(self) -> None:
        """Sends the steps gathered. If the table refuses them, it stays as it was, and they are dropped."""
        if (pending := self._pending) and pending.steps:
            self._pending = None
            self._follow(self._program.call("table.report", {"terms": pending.layout.terms}, **pending.arrays()))
            self._pending = Pending(pending.layout)

    def _follow(self, reply: Reply) -> None:
        self._due, self._top = int(reply.results["due"]), int(reply.results["top"])
        if reply.results["v_steps"] != self._v_steps:
            weights = torch.from_numpy(self._program.call("table.weights").arrays["weights"])
            self._values, self._v_steps = weights.to(self._values.device), reply.results["v_steps"]


def _integers(name: str, values: Integers) -> Tensor:
    """Returns them as int64. In a narrower type they would wrap round: 156 of uint8 equals −100."""
    if isinstance(values, np.ndarray):
        values = values.tolist()  # PyTorch takes no array that is reversed or read-only
    tensor = values if isinstance(values, Tensor) else torch.as_tensor(values)
    if tensor.ndim != 1 or ((tensor.is_floating_point() or tensor.dtype == torch.bool) and len(tensor) > 0):
        raise ValueError(f"the {name} must be a list of integers, not {tensor.dtype} of shape {tuple(tensor.shape)}")
    return tensor if tensor.dtype == torch.int64 else tensor.long()


def _in_short(ids_and_labels: Tensor, logits: Tensor, top: int) -> tuple[Rows, Layout]:
    """Returns all that the table needs of many logits."""
    largest, classes = logits.topk(top)
    own = logits.gather(1, ids_and_labels[:, 1:].clamp_min(0))
    rows = Rows(torch.cat((ids_and_labels, classes), 1), torch.cat((largest, own, logits.logsumexp(1, True)), 1))
    floats = {"top_logits": top, "label_logits": 1, "log_sum_exps": 1}
    return rows, Layout({"ids": 1, "labels": 1, "top_classes": top}, floats)
