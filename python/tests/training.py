"""A small run with a sampler and weights, for the tests to start alone or under torchrun, and to kill."""

import argparse
import os
import signal
from pathlib import Path

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, TensorDataset

import selfpaced

parser = argparse.ArgumentParser()
parser.add_argument("out", type=Path)
parser.add_argument("--kill-at", type=int)
parser.add_argument("--workers", type=int, default=0)


def run(out, kill_at=None, workers=0):
    torch.set_num_threads(1)
    torch.manual_seed(1)
    rank, ranks = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    truth = torch.randint(3, (200,))
    x = 3 * torch.eye(3, 8)[truth] + torch.randn(200, 8)
    labels = torch.where(torch.rand(200) < 0.3, torch.randint(3, (200,)), truth)
    network = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Tanh(), torch.nn.Linear(16, 3))
    model = torch.nn.parallel.DistributedDataParallel(network) if ranks > 1 else network
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    weights = selfpaced.Weights(200, classes=3, warm_up=25)
    sampler = selfpaced.BatchSampler(200, 20 // ranks, difficulty=x.norm(dim=1), classes=labels, steps=80)
    parts, step, checkpoint = [network, optimizer, weights, sampler], 0, out.with_suffix(".checkpoint")
    if checkpoint.exists():
        step, states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    loader = DataLoader(selfpaced.WithIds(TensorDataset(x, labels)), batch_sampler=sampler, num_workers=workers)
    while step < 80:
        for inputs, targets, ids in loader:
            optimizer.zero_grad()
            weights.cross_entropy(model(inputs), targets, ids).backward()
            optimizer.step()
            step += 1
            if kill_at and step % 7 == 0:  # between v-steps, and inside an epoch
                torch.save((step, [*(part.state_dict() for part in parts[:3]), sampler.state_dict(step)]), checkpoint)
            if step == kill_at:
                print(weights._program._child.pid, sampler._program._child.pid, flush=True)
                os.kill(os.getpid(), signal.SIGKILL)
    result = {"weights": weights.values(), **network.state_dict()}
    if rank == ranks - 1:  # one rank may ask without the others
        result["scores"] = torch.tensor([finding.score for finding in weights.findings()[:20]])
        torch.save(result, out)
    return result


def uneven_batches():
    """Returns the losses and weights of batches that the ranks share unequally, in two pieces each."""
    rank, ranks = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    losses = torch.arange(1, 31) ** 2 / 100
    weights, means = selfpaced.Weights(30, warm_up=3, regularizer="linear", cutoff=2, max_batch=10), []
    for step in range(9):
        whole = torch.arange(step % 3, 30, 3)
        ids = whole if ranks == 1 else whole.tensor_split([step])[rank]
        with weights.accumulate(ids):
            means.append(sum(weights.mean(losses[piece], piece) for piece in ids.tensor_split(2)))
    means = torch.stack(means)
    if ranks > 1:
        dist.all_reduce(means)
    return {"means": means / ranks, "weights": weights.values()}


if __name__ == "__main__":
    arguments = parser.parse_args()
    if "RANK" in os.environ:
        dist.init_process_group("gloo")
        torch.save(uneven_batches(), arguments.out.with_suffix(f".{dist.get_rank()}"))
    run(**vars(arguments))
    if dist.is_initialized():
        dist.barrier()
        dist.destroy_process_group()
