"""A real llama-server, from the xllamacpp wheel, in a process of its own."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager

_PROGRAM = """
import os, sys
import psutil, xllamacpp

params = xllamacpp.CommonParams()
params.model.path = sys.argv[1]
params.n_ctx = int(sys.argv[2])
params.n_parallel = 1
params.port = 0
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = psutil.cpu_count(logical=False)
exec(sys.argv[3])
server = xllamacpp.Server(params)
print("address", server.listening_address, flush=True)
sys.stdin.read()
os._exit(0)
"""


@contextmanager
def llama_server(model_file, context_window=8192, setup=""):
    """Yields the address, without `/v1`. `setup` is Python that changes `params`."""
    command = [sys.executable, "-c", _PROGRAM, str(model_file), str(context_window), setup]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stderr=log, **pipes) as server:
        try:
            address = next((line.split()[1] for line in server.stdout if line.startswith("address ")), None)
            log.seek(0)
            assert address, log.read()
            yield address
        finally:
            server.kill()
