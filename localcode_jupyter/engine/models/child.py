"""Running a job in a process of its own.

Stop can then end a stalled download or a native call at once, and the kernel holds neither llama.cpp
nor the memory that a conversion takes.
"""

import os
import pickle
import pkgutil
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, Any

import localcode_jupyter
from localcode_jupyter.errors import LocalCodeError, ModelError
from localcode_jupyter.events import Progress

type Report = Callable[[Progress], None]
HEARTBEAT_SECONDS = 0.1


def run_in_child(job: str, label: str, *arguments: object) -> Generator[Progress, None, Any]:
    """Return `job(report, *arguments)`, where `job` is "module:function" in this package."""
    with tempfile.TemporaryFile() as log, _start(log) as child:
        assert child.stdin and child.stdout
        items: queue.SimpleQueue[object] = queue.SimpleQueue()
        reader = threading.Thread(target=_receive, args=(child.stdout, items), daemon=True)
        reader.start()
        try:
            _send(child.stdin, (job, arguments))
            outcome = yield from _relay(items, Progress(label))
        finally:
            child.kill()
            reader.join()
        if isinstance(outcome, EOFError):
            raise _crash(label, log)
    if isinstance(outcome, LocalCodeError):
        raise outcome
    return outcome


def result_of(steps: Generator[Progress, None, Any]) -> Any:
    """Run to the end with nobody watching."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def _start(log: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", __name__],
        # `-m` imports from the working folder first, and a project's files must not run here.
        cwd=Path(localcode_jupyter.__file__).parents[1],
        env={"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
    )


def _relay(items: queue.SimpleQueue[object], latest: Progress) -> Generator[Progress, None, object]:
    while True:
        try:
            item = items.get(timeout=HEARTBEAT_SECONDS)
        except queue.Empty:
            item = latest
        if not isinstance(item, Progress):
            return item
        latest = item
        yield latest


def _receive(pipe: IO[bytes], items: queue.SimpleQueue[object]) -> None:
    try:
        while True:
            items.put(pickle.load(pipe))
    except EOFError, pickle.UnpicklingError:
        items.put(EOFError())


def _send(pipe: IO[bytes], item: object) -> None:
    pipe.write(pickle.dumps(item))
    pipe.flush()


def _crash(label: str, log: IO[bytes]) -> ModelError:
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines()
    cause = lines[-1] if lines else "it was killed, most likely for lack of memory"
    return ModelError(
        f"{label} ended early: {cause}. Try again, or check the installation with `localcode doctor`."
    )


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _serve() -> None:
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)  # Whatever a library prints must stay out of the pipe.
        job, arguments = pickle.load(sys.stdin.buffer)
        from_parent = os.dup(0)
        # On Windows, loading a native library hangs while another thread waits on standard input.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=_exit_with_parent, args=(from_parent,), daemon=True).start()
        function = pkgutil.resolve_name(f"{__package__}.{job}")
        try:
            _send(pipe, function(lambda progress: _send(pipe, progress), *arguments))
        except LocalCodeError as error:
            _send(pipe, error)


if __name__ == "__main__":
    _serve()
