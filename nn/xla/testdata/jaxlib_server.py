"""Serves the requests of jaxlib_test.go from XLA's CPU back end."""
import itertools
import json
import os
import sys

# The programs are small, so compiling costs far more than running. XLA's own
# passes still run: this spares only the tuning of machine code.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true --xla_cpu_parallel_codegen_split_count=1"

import jax
import numpy as np
from jax.extend import backend

jax.config.update("jax_platforms", "cpu")
cpu = backend.get_backend("cpu")
objects, numbers = {}, itertools.count()


def serve(do, ids, shape, payload):
    """Returns the objects that a request makes, and the bytes that it reads."""
    if do == "compile":
        return [cpu.compile_and_load(payload.decode(), cpu.devices()[:1])], b""
    if do == "upload":
        # The copy is XLA's own, so that it can be donated.
        return [jax.device_put(np.frombuffer(payload, np.float32).reshape(shape), may_alias=False)], b""
    if do == "start":
        return objects[ids[0]].execute([objects[i] for i in ids[1:]]), b""
    if do == "download":
        return [], np.array(objects[ids[0]]).reshape(shape).tobytes()
    del objects[ids[0]]
    return [], b""


for line in sys.stdin.buffer:
    request = json.loads(line)
    payload = sys.stdin.buffer.read(request["Bytes"])
    try:
        made, data = serve(request["Do"], request["IDs"], request["Shape"] or [], payload)
        reply = {"IDs": [next(numbers) for _ in made]}
        objects.update(zip(reply["IDs"], made))
    except Exception as error:
        reply, data = {"Error": f"{type(error).__name__}: {error}"}, b""
    sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n" + data)
    sys.stdout.buffer.flush()
