import torch
import torch.distributed as dist
from torch import Tensor

from selfpaced._rows import PADDING, Rows


class Ranks:
    """The processes that train one model.

    Each step's rows go to all of them, and each keeps the whole table. So a step takes one collective call, which
    stays on the device, and any rank can save the table or list its findings without the others.
    """

    def __init__(self, group: "dist.ProcessGroup | None", most_rows: int | None) -> None:
        self.size: int = dist.get_world_size(group)
        self.backend = str(dist.get_backend(group))
        self._group = group
        self._most_rows = most_rows

    def gather(self, rows: Rows, weights: Tensor) -> tuple[Rows, Tensor]:
        """Returns all ranks' rows with some padding, and the sum of their weights."""
        floats = torch.cat([weights.unsqueeze(1), rows.floats.float()], 1).view(torch.int32)  # to send them as one
        ints, floats = self._gather(torch.cat([rows.ints.int(), floats], 1)).tensor_split([rows.ints.shape[1]], 1)
        floats = floats.view(torch.float32)
        return Rows(ints, floats[:, 1:]), floats[:, 0].nansum()  # padding has the bits of a NaN

    def _gather(self, rows: Tensor) -> Tensor:
        """Returns the rows in the order of the batch that a sampler dealt out to the ranks."""
        if self._most_rows is None:
            # The ranks need one shape, and to ask for each other's sizes at every step would wait for the device.
            largest = rows.new_tensor(len(rows))
            dist.all_reduce(largest, dist.ReduceOp.MAX, self._group)
            self._most_rows = 2 * int(largest)
        if len(rows) > self._most_rows:
            raise ValueError(f"this batch has {len(rows)} samples, over the {self._most_rows} allowed; set max_batch")
        padded = torch.constant_pad_nd(rows, (0, 0, 0, self._most_rows - len(rows)), PADDING)
        gathered = rows.new_empty((self.size, *padded.shape))
        dist.all_gather(list(gathered), padded, self._group)
        return gathered.transpose(0, 1).flatten(0, 1)

    def sum(self, value: Tensor) -> Tensor:
        dist.all_reduce(value, group=self._group)
        return value
