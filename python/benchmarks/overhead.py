"""Measures what Weights.cross_entropy adds to a training step of 15 ms, beside F.cross_entropy.

Each call is timed between the training steps of a small CNN, which leave the caches as cold as in a real run. The
v-step is timed after a whole epoch, and shared among that epoch's steps. Times are CPU times, the child's included.
It needs Linux.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import nn

import selfpaced

STEP, TIMED_STEPS = 0.015, 150
NETWORK = nn.Sequential(nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.Flatten(), nn.Linear(32 * 30 * 30, 10))
OPTIMIZER = torch.optim.SGD(NETWORK.parameters(), 1e-4)


def cpu_time(child: int) -> float:
    """Returns that of this process and of the child, whose clock is the one that clock_getcpuclockid gives."""
    return time.process_time() + time.clock_gettime(~child << 3 | 2)


def after_other_work(loss: Callable[..., torch.Tensor], logits: torch.Tensor, *others: torch.Tensor) -> float:
    """Returns the time of a loss and its gradient."""
    start = time.process_time()
    while time.process_time() < start + STEP:
        OPTIMIZER.zero_grad()
        F.cross_entropy(NETWORK(torch.randn(8, 3, 32, 32)), torch.arange(8)).backward()
        OPTIMIZER.step()
    start = time.process_time()
    loss(logits.detach().requires_grad_(), *others).backward()
    return time.process_time() - start


def measure(samples: int, classes: int, size: int) -> tuple[float, float]:
    """Returns the seconds added by each call, and by each v-step for each step of its epoch."""
    labels = torch.randint(classes, (samples,))
    noise = torch.randn(4096 + size, classes)
    epoch = torch.randperm(samples).split(size)

    def batch(step: int) -> tuple[torch.Tensor, ...]:
        ids = epoch[step]
        logits = noise[step % 4096 :][: len(ids)].clone()
        logits[torch.arange(len(ids)), (labels[ids] + (ids % 5 == 0)) % classes] += 6  # a fifth are mislabelled
        return logits, labels[ids], ids

    weights = selfpaced.Weights(samples, classes, warm_up=len(epoch))
    for step in range(len(epoch)):
        weights.cross_entropy(*batch(step))
    added = [
        after_other_work(weights.cross_entropy, *batch(step)) - after_other_work(F.cross_entropy, *batch(step)[:2])
        for step in range(TIMED_STEPS)
    ]
    for step in range(TIMED_STEPS, len(epoch) - 1):
        weights.cross_entropy(*batch(step))
    child, before = weights._program._child.pid, weights._v_steps
    start = cpu_time(child)
    weights.cross_entropy(*batch(len(epoch) - 1))
    v_step = cpu_time(child) - start
    assert weights._v_steps == before + 1
    weights.close()
    return statistics.mean(added), v_step / len(epoch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--batch", type=int, default=128)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(1)
    print("samples  each call, µs  v-step, µs a step  of a 15 ms step")
    for samples in 50_000, 1_000_000:
        call, v_step = measure(samples, arguments.classes, arguments.batch)
        print(f"{samples:7}  {call * 1e6:13.0f}  {v_step * 1e6:17.0f}  {(call + v_step) / STEP:15.1%}")
