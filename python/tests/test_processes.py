import copy
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import training

import selfpaced
from selfpaced._program import Program


def running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


def assert_ends(*pids):
    deadline = time.monotonic() + 30
    while any(map(running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    out = tmp_path_factory.mktemp("alone") / "result"
    assert 10 < (training.run(out)["weights"] < 0.5).sum() < 100
    return torch.load(out)


def test_two_ranks_end_like_one_process_with_twice_the_batch(alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    environment["PYTHONWARNINGS"] = "error::RuntimeWarning"
    command = [*torchrun, "--local-addr=127.0.0.1", f"--master-port={port}", training.__file__, tmp_path / "result"]
    subprocess.run(command, check=True, env=environment, timeout=300)
    torch.testing.assert_close(torch.load(tmp_path / "result"), alone, atol=1e-4, rtol=0)
    for rank in "01":
        torch.testing.assert_close(torch.load(tmp_path / f"result.{rank}"), training.uneven_batches())


def test_a_killed_run_leaves_no_child_and_resumes_exactly(alone, tmp_path):
    command = [sys.executable, training.__file__, tmp_path / "result", "--workers=2", "--kill-at=45"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as killed:
        children = killed.stdout.readline().split()
    assert killed.returncode == -signal.SIGKILL
    assert len(children) == 2
    assert_ends(*children)
    training.run(tmp_path / "result", workers=1)
    torch.testing.assert_close(torch.load(tmp_path / "result"), alone, atol=0, rtol=0)


def test_a_child_that_dies_is_a_clear_exception():
    weights = selfpaced.Weights(10)
    os.kill(weights._program._child.pid, signal.SIGKILL)
    for _ in range(2):
        with pytest.raises(selfpaced.ProgramDiedError, match="killed by signal 9"):
            weights.mean(torch.ones(2), [0, 1])


def test_a_child_ends_with_its_object():
    weights, sampler = selfpaced.Weights(10), selfpaced.BatchSampler(10, 2, "uniform")
    children = weights._program._child.pid, sampler._program._child.pid
    assert all(map(running, children))
    sampler.close()
    del weights
    gc.collect()
    assert_ends(*children)


def test_a_forked_worker_cannot_disturb_the_child():
    weights = selfpaced.Weights(4)
    loader = torch.utils.data.DataLoader(
        range(4), num_workers=1, multiprocessing_context="fork", collate_fn=lambda _: weights.findings()
    )
    with pytest.raises(RuntimeError, match="not in a DataLoader worker"):
        list(loader)
    assert weights.mean(torch.ones(2), [0, 1]) == 1


def test_a_call_after_ctrl_c_gets_its_own_reply():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    program = Program()
    os.kill(program._child.pid, signal.SIGSTOP)
    threading.Timer(0.5, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        program.call("table.open", {"samples": 3})
    os.kill(program._child.pid, signal.SIGCONT)
    np.testing.assert_array_equal(program.call("table.weights").arrays["weights"], [1, 1, 1])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda weights: pickle.loads(pickle.dumps(weights))])
def test_a_copy_has_the_table_and_a_child_of_its_own(duplicate):
    weights = selfpaced.Weights(3, warm_up=1, cutoff=1)
    weights.mean(torch.tensor([0.0, 2, 0]), [0, 1, 2])
    twin = duplicate(weights)
    weights.close()
    assert twin.values().tolist() == [1, 0, 1]


def test_the_wheel_runs_the_example_in_a_fresh_environment_without_go(tmp_path):
    """SELFPACED_WHEEL spares the build. PyTorch is borrowed from this environment, as it takes a gigabyte."""
    root = Path(__file__).parents[1]
    pip = [sys.executable, "-m", "pip", "-q"]
    if not (wheel := os.environ.get("SELFPACED_WHEEL")):
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, root], check=True)
        (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", "--no-index", wheel], check=True)
    (packages,) = tmp_path.glob("env/lib/python*.*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(torch.__file__).parents[1]))
    script = (root / "examples/plain_loop.py").read_text() + "print(weights._program._child.args[0])"
    bare = {"PATH": str(python.parent), "OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([python, "-c", script], cwd=tmp_path, env=bare, text=True).splitlines()
    assert float(output[0].removeprefix("test accuracy:")) > 0.9
    assert Path(output[-1]).parent == packages / "selfpaced"
