"""Trains a perceptron on generated points, of which 30% have a wrong label. Lines marked + are selfpaced's."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import selfpaced  # +

torch.manual_seed(1)
centres = 0.6 * torch.randn(5, 50)
truth, test_truth = torch.randint(5, (2000,)), torch.randint(5, (2000,))
points, test_points = centres[truth] + torch.randn(2000, 50), centres[test_truth] + torch.randn(2000, 50)
noisy = torch.where(torch.rand(2000) < 0.3, (truth + torch.randint(1, 5, (2000,))) % 5, truth)
dataset = TensorDataset(points, noisy)

model = nn.Sequential(nn.Linear(50, 256), nn.ReLU(), nn.Linear(256, 5))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
weights = selfpaced.Weights(len(dataset), classes=5)  # +
loader = DataLoader(selfpaced.WithIds(dataset), batch_size=100, shuffle=True)  # + WithIds
for _ in range(40):
    for x, labels, ids in loader:  # + ids
        loss = weights.cross_entropy(model(x), labels, ids)  # + in place of F.cross_entropy
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

print(f"test accuracy: {(model(test_points).argmax(1) == test_truth).float().mean():.3f}")
flagged = [finding.id for finding in weights.findings() if finding.score >= 0.5]  # +
print(f"flagged: {len(flagged)}, of which wrong: {(noisy != truth)[flagged].sum()}")  # +
