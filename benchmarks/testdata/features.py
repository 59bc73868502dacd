"""Times torchvision's features of JPEG files for BenchmarkFeatures."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import torch
from harness import folder, job, measure, prepare, standardize
from torchvision.io import decode_jpeg, read_file
from torchvision.models import get_model
from torchvision.transforms.v2.functional import resize

warnings.simplefilter("ignore", DeprecationWarning)  # of TorchScript
torch.set_grad_enabled(False)
model = prepare(get_model(job["Backbone"])).eval()
model.fc = torch.nn.Identity()
if job["Setting"] in ("frozen", "optimized"):
    model = torch.jit.freeze(torch.jit.script(model))
if job["Setting"] == "optimized":
    model = torch.jit.optimize_for_inference(model)


def read(path: Path) -> torch.Tensor:
    return resize(decode_jpeg(read_file(str(path))), [job["Height"], job["Width"]])


def mean_feature(paths: list[Path]) -> float:
    with ThreadPoolExecutor(job["Threads"]) as readers:
        rows = [model(standardize(torch.stack(list(readers.map(read, some))))) for some in batched(paths, job["Batch"])]
    return torch.cat(rows).mean().item()


files = sorted(folder.glob("photos/*/*.jpg"))
mean_feature(files[: 2 * job["Batch"]])  # TorchScript optimizes during its first two runs
measure(lambda: mean_feature(files[: job["Timed"]]))
