"""Trains one small CNN on CIFAR-10N, plainly and self-paced, in PyTorch and in spl's own loop.

The folder holds train.csv, with the columns file and worse_label, and the test images in test/CLASS. It needs Go.
"""

import argparse
import base64
import csv
import json
import math
import subprocess
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from scipy import stats
from torch import Tensor, nn

import selfpaced

ROWS, BATCH, STEPS, RATE = 5000, 50, 3000, 0.002
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])

Data = tuple[Tensor, Tensor]  # uint8 images of (N, H, W, 3), and their labels


def read(files: list[Path], labels: list[int]) -> Data:
    return torch.tensor(np.stack([Image.open(file).convert("RGB") for file in files])), torch.tensor(labels)


def network() -> nn.Module:
    layers = []
    for inputs, outputs, stride in (3, 24, 2), (24, 48, 2), (48, 64, 2), (64, 128, 1):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, 10))
    return model.to(memory_format=torch.channels_last)


def augmented(padded: Tensor, ids: Tensor) -> Tensor:
    """Moves each image by up to 4 pixels, and mirrors half of them."""
    rows, columns = torch.randint(9, (2, len(ids), 1)) + torch.arange(32)
    columns = torch.where(torch.rand(len(ids), 1) < 0.5, columns, columns.flip(1))
    return padded[ids[:, None, None], rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)


def in_pytorch(train: Data, test: Data, seed: int, paced: bool) -> float:
    torch.manual_seed(seed)
    padded, model = F.pad((train[0] / 255 - MEAN) / DEVIATION, (0, 0, 4, 4, 4, 4)), network()
    optimizer = torch.optim.AdamW(model.parameters(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / (STEPS / 10)) * (1 + math.cos(math.pi * step / STEPS)) / 2
    )
    weights = selfpaced.Weights(ROWS, classes=10)
    for _ in range(STEPS * BATCH // ROWS):
        for ids in torch.randperm(ROWS).split(BATCH):
            logits, labels = model(augmented(padded, ids)), train[1][ids]
            loss = weights.cross_entropy(logits, labels, ids) if paced else F.cross_entropy(logits, labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    with torch.no_grad():
        images = ((test[0] / 255 - MEAN) / DEVIATION).permute(0, 3, 1, 2)
        return (
            (torch.cat([model.eval()(some).argmax(1) for some in images.split(200)]) == test[1]).double().mean().item()
        )


def in_own_loop(train: Data, test: Data, seed: int, paced: bool) -> float:
    job: dict = {"Recipe": {"steps": STEPS, "batch": BATCH, "rate": RATE, "seed": seed, "validations": 1}}
    if not paced:
        job["Recipe"]["regularizer"] = "none"
    for name, (images, labels) in ("Train", train), ("Test", test):
        pixels = base64.b64encode(images.permute(0, 3, 1, 2).numpy().tobytes()).decode()
        job[name] = {
            "Height": 32,
            "Width": 32,
            "Channels": 3,
            "Classes": 10,
            "Pixels": pixels,
            "Labels": labels.tolist(),
        }
    go = ["go", "run", "./testdata/own"]
    return float(subprocess.check_output(go, cwd=Path(__file__).parent, input=json.dumps(job), text=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=4)
    arguments = parser.parse_args()
    with (arguments.folder / "train.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[:ROWS]
    train = read([arguments.folder / row["file"] for row in rows], [int(row["worse_label"]) for row in rows])
    classes, files = sorted(arguments.folder.glob("test/*")), sorted(arguments.folder.glob("test/*/*"))
    test = read(files, [classes.index(file.parent) for file in files])
    for loop in in_pytorch, in_own_loop:
        seeds = range(1, arguments.seeds + 1)
        plain, paced = 100 * np.array([[loop(train, test, seed, paced) for seed in seeds] for paced in (False, True)])
        margin = stats.sem(paced - plain) * stats.t.ppf(0.975, len(seeds) - 1)
        gain = f"{(paced - plain).mean():+.1f} ± {margin:.1f}"
        print(f"{loop.__name__}: plain {plain.mean():.1f}%, self-paced {paced.mean():.1f}%, gain {gain}", flush=True)
