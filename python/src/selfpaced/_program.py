"""The child process `spl serve`, and the protocol that it speaks."""

import contextlib
import json
import os
import subprocess
import threading
import weakref
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

VERSION = 1

Array = NDArray[Any]


class ProgramDiedError(RuntimeError):
    """The program spl has ended, and what it held is gone. Go on from the last state_dict."""


class Reply(NamedTuple):
    results: dict[str, float]
    arrays: dict[str, Array]


class Program:
    """One child, which ends with this object, or with this process however that ends."""

    def __init__(self) -> None:
        path = os.environ.get("SELFPACED_PROGRAM") or Path(__file__).with_name("spl.exe" if os.name == "nt" else "spl")
        # In a session of its own it outlasts Ctrl-C, after which one may still want to save a checkpoint.
        # Without buffers, a forked process has no half-written request to flush.
        self._child = subprocess.Popen(
            [path, "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._owner = os.getpid()
        self._turn = threading.Lock()
        self.close = weakref.finalize(self, _end, self._child, self._owner)

    def call(self, name: str, settings: Mapping[str, object] | None = None, **arrays: Array | None) -> Reply:
        """Returns the reply, or raises its error as a ValueError. Whatever is None is left out."""
        if os.getpid() != self._owner:
            raise RuntimeError("use a selfpaced object in the process that made it, and not in a DataLoader worker")
        if not self.close.alive:
            raise RuntimeError("this selfpaced object has been closed")
        sent = {key: np.ascontiguousarray(a, a.dtype.newbyteorder("<")) for key, a in arrays.items() if a is not None}
        header = {
            "version": VERSION,
            "call": name,
            "settings": {key: value for key, value in (settings or {}).items() if value is not None},
            "arrays": [{"name": key, "type": a.dtype.name, "bytes": a.nbytes} for key, a in sent.items()],
        }
        line = json.dumps(header, allow_nan=False, default=_number).encode() + b"\n"
        # Ctrl-C interrupts only the main thread, so the exchange always ends whole, and the next finds its own reply.
        future: Future[Reply] = Future()
        parts = [memoryview(line), *(a.reshape(-1).view(np.uint8).data for a in sent.values())]
        threading.Thread(target=self._exchange, args=(parts, future), daemon=True).start()
        return future.result()

    def _exchange(self, parts: list[memoryview], future: Future[Reply]) -> None:
        with self._turn:
            try:
                for part in parts:
                    _write(cast(IO[bytes], self._child.stdin), part)
                future.set_result(_read(cast(IO[bytes], self._child.stdout)))
            except (OSError, EOFError):
                status = self._child.wait()
                how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
                future.set_exception(ProgramDiedError(f"the program spl (process {self._child.pid}) {how}"))
            except Exception as error:
                future.set_exception(error)


def _number(value: object) -> object:
    """Lets a NumPy or PyTorch scalar stand in the settings."""
    if not hasattr(value, "item"):
        raise TypeError(f"{value!r} cannot be a setting")
    return value.item()


def _write(pipe: IO[bytes], rest: memoryview) -> None:
    while rest:
        rest = rest[pipe.write(rest) :]


def _read(pipe: IO[bytes]) -> Reply:
    # Nothing follows a reply, so a buffer that lasts for one loses nothing.
    with open(pipe.fileno(), "rb", closefd=False) as buffered:
        line = buffered.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        header = json.loads(line)
        if "error" in header:
            raise ValueError(header["error"])
        reply = Reply(header.get("results", {}), {})
        for array in header.get("arrays", []):
            data = bytearray(array["bytes"])
            if buffered.readinto(data) < len(data):
                raise EOFError
            reply.arrays[array["name"]] = np.frombuffer(data, np.dtype(array["type"]).newbyteorder("<"))
        return reply


def _end(child: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:  # and not a forked DataLoader worker
        with contextlib.suppress(OSError), child:
            child.kill()


def _plain(values: Any) -> Any:  # noqa: ANN401
    """Returns a tensor as lists, since NumPy refuses one that has a gradient, is on a GPU or is of bfloat16."""
    return values.tolist() if hasattr(values, "requires_grad") else values


def floats(values: ArrayLike | None) -> Array | None:
    return None if values is None else np.asarray(_plain(values), np.float64)


def numbered(labels: ArrayLike) -> Array:
    """Returns each label's place among the distinct ones."""
    return np.unique(np.asarray(_plain(labels)), return_inverse=True)[1]


def ragged(name: str, lists: Iterable[ArrayLike] | None) -> dict[str, Array]:
    """Returns the protocol's arrays for a class, or a list of them, for each sample. A class is a number or a name."""
    if lists is None:
        return {}
    items = lists.tolist() if hasattr(lists, "tolist") else lists
    rows = [[item] if isinstance(item, int) else np.ravel(_plain(item)).tolist() for item in items]
    values = np.array([value for row in rows for value in row] or np.zeros(0, np.int64))
    if values.dtype.kind in "bU":
        values = numbered(values)
    return {name: values, f"{name}_counts": np.array([len(row) for row in rows], np.int64)}


def texts(name: str, values: Iterable[str | os.PathLike[str]] | None) -> dict[str, Array]:
    if values is None:
        return {}
    encoded = [os.fsencode(value) for value in values]
    counts = np.array([len(text) for text in encoded], np.int64)
    return {name: np.frombuffer(b"".join(encoded), np.uint8), f"{name}_counts": counts}
