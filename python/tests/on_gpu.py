"""Tests that need CUDA. pytest runs them only if it is given this file by name."""

import contextlib

import pytest
import torch
import torch.distributed as dist

import selfpaced

SAMPLES, CLASSES, BATCH = 600, 5, 50


@contextlib.contextmanager
def no_waiting():
    """Makes it an error for the host to wait for the GPU."""
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def batches(device, dtype=torch.float32):
    """Yields ten epochs of logits, labels and ids. A fifth of the labels are wrong, and the ids are on the host."""
    generator = torch.Generator().manual_seed(1)
    truth = torch.randint(CLASSES, (SAMPLES,), generator=generator)
    labels = (truth + (torch.arange(SAMPLES) % 5 == 0)) % CLASSES
    for _ in range(10):
        for ids in torch.randperm(SAMPLES, generator=generator).split(BATCH):
            logits = 4 * torch.eye(CLASSES)[truth[ids]] + torch.randn(BATCH, CLASSES, generator=generator)
            yield logits.to(device, dtype).requires_grad_(), labels[ids].to(device), ids


def follow(device, dtype=torch.float32, **settings):
    weights, gradients = selfpaced.Weights(SAMPLES, CLASSES, warm_up=24, **settings), []
    for logits, labels, ids in batches(device, dtype):
        with weights.accumulate(ids):
            weights.cross_entropy(logits, labels, ids).backward()
        gradients.append(logits.grad.cpu())
    assert 100 < (weights.values() < 0.5).sum() < 140
    return weights.values(), torch.stack(gradients)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_weights_and_gradients_are_the_cpus(dtype):
    tolerance = 1e-4 if dtype == torch.float32 else 0.02
    torch.testing.assert_close(follow("cuda", dtype), follow("cpu", dtype), atol=tolerance, rtol=0)


def test_nccl_changes_nothing(tmp_path):
    alone = follow("cuda")
    dist.init_process_group("nccl", store=dist.FileStore(str(tmp_path / "store"), 1), rank=0, world_size=1)
    try:
        torch.testing.assert_close(follow("cuda", distributed=dist.group.WORLD), alone, atol=1e-4, rtol=0)
    finally:
        dist.destroy_process_group()


def test_a_step_does_not_wait_for_the_gpu():
    weights = selfpaced.Weights(SAMPLES, CLASSES, warm_up=24)
    first, *others = list(batches("cuda"))[:20]
    weights.cross_entropy(*first)
    with no_waiting():
        for batch in others:
            weights.cross_entropy(*batch).backward()
    with no_waiting(), pytest.raises(RuntimeError, match="synchronizing"):
        weights.values()
