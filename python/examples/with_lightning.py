"""Trains with Lightning on generated points, of which 30% have a wrong label. Lines marked + are selfpaced's."""

from typing import Any

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

import selfpaced  # +


class Classifier(lightning.LightningModule):
    def __init__(self, samples: int) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.Linear(50, 256), nn.ReLU(), nn.Linear(256, 5))
        self.weights = selfpaced.Weights(samples, classes=5)  # +

    def training_step(self, batch: list[Tensor]) -> Tensor:
        x, labels, ids = batch  # + ids
        return self.weights.cross_entropy(self.network(x), labels, ids)  # + in place of F.cross_entropy

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.05, momentum=0.9)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:  # +
        checkpoint["weights"] = self.weights.state_dict()  # +

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:  # +
        self.weights.load_state_dict(checkpoint["weights"])  # +


if __name__ == "__main__":
    torch.manual_seed(1)
    centres = 0.6 * torch.randn(5, 50)
    truth, test_truth = torch.randint(5, (2000,)), torch.randint(5, (2000,))
    points, test_points = centres[truth] + torch.randn(2000, 50), centres[test_truth] + torch.randn(2000, 50)
    noisy = torch.where(torch.rand(2000) < 0.3, (truth + torch.randint(1, 5, (2000,))) % 5, truth)
    dataset = selfpaced.WithIds(TensorDataset(points, noisy))  # + WithIds

    model = Classifier(len(dataset))
    trainer = lightning.Trainer(max_epochs=40, devices=1, logger=False, enable_progress_bar=False)
    trainer.fit(model, DataLoader(dataset, batch_size=100, shuffle=True))

    print(f"test accuracy: {(model.network(test_points).argmax(1) == test_truth).float().mean():.3f}")
    flagged = [finding.id for finding in model.weights.findings() if finding.score >= 0.5]  # +
    print(f"flagged: {len(flagged)}, of which wrong: {(noisy != truth)[flagged].sum()}")  # +
