"""Times torchvision's training step for BenchmarkClassifier."""

import torch
from harness import RATE, folder, job, prepare, standardize, train
from torchvision.models import get_model

model = prepare(get_model(job["Backbone"], num_classes=job["Classes"]))
pixels = torch.frombuffer(bytearray((folder / "pixels").read_bytes()), dtype=torch.uint8)
pixels = pixels.view(job["Batch"], 3, job["Height"], job["Width"])
labels = torch.arange(job["Batch"]) % job["Classes"]
train(
    torch.optim.AdamW(model.parameters(), RATE, weight_decay=0.01, fused=True),
    lambda: torch.nn.functional.cross_entropy(model(standardize(pixels)), labels),
)
