"""What PyTorch's sides of the benchmarks share.

SPL_JOB holds the job, as JSON. The starting weights are written to the job's
folder, for the other side, and the cost to standard output.
"""

import ctypes
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

job = json.loads(os.environ["SPL_JOB"])
folder = Path(job["Folder"])
layout = torch.contiguous_format if job["Setting"] == "contiguous" else torch.channels_last
RATE = 0.001

torch.set_num_threads(job["Threads"])
torch.manual_seed(1)

# By default glibc returns each large tensor to the system, and the next one pays for fresh pages.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)


def prepare(model: nn.Module) -> nn.Module:
    save_file(model.state_dict(), folder / "start.safetensors")
    return model.to(memory_format=layout)


def standardize(pixels: torch.Tensor) -> torch.Tensor:
    mean, deviation = 255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
    return pixels.to(torch.float32, memory_format=layout).sub_(mean).div_(deviation)


def measure(work: Callable[[], float]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    with open("/proc/self/status") as status:
        peak = next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM:"))
    json.dump({"Wall": wall, "CPU": cpu, "Peak": peak, "Result": result}, sys.stdout)


def train(optimizer: torch.optim.Optimizer, batch_loss: Callable[[], torch.Tensor], clip: float = 0) -> None:
    def steps(count: int) -> float:
        for _ in range(count):
            optimizer.zero_grad()
            loss = batch_loss()
            loss.backward()
            if clip:
                nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], clip, foreach=True)
            optimizer.step()
        return loss.item()

    steps(job["Untimed"])
    measure(lambda: steps(job["Timed"]))
