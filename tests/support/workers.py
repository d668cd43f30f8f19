"""Processes that cost milliseconds: each is forked from one that has done its imports and has no threads."""

import ctypes
import itertools
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

from localcode_jupyter.engine.launch import HOST_VARIABLES
from tests.support.waiting import wait_for

KILLED = "killed"


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return bool(process) and process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def obey_file_modes():
    """root may write anywhere, until it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


class Worker:
    def __init__(self, pid, outcome):
        self.process, self._outcome = None, outcome
        with suppress(psutil.NoSuchProcess):  # It may have ended already.
            self.process = psutil.Process(pid)

    def result(self):
        """What the job returned, or `KILLED`."""
        wait_for(lambda: not (self.process and self.process.is_running()))
        if not self._outcome.exists():
            return KILLED
        failure, value = pickle.loads(self._outcome.read_bytes())
        assert not failure, failure
        return value


class Workers:
    def __init__(self, *preloaded, environment=None):
        self._folder = tempfile.TemporaryDirectory()
        self._numbers = itertools.count()
        self._parent = subprocess.Popen(
            [sys.executable, "-m", __name__, *preloaded],
            cwd=Path(__file__).parents[2],
            env=os.environ | HOST_VARIABLES | {"HOME": self._folder.name} | (environment or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in psutil.Process(self._parent.pid).children():
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        self._parent.communicate()
        self._folder.cleanup()

    def start(self, job, *arguments):
        """Run a module's function, with the environment that the test has now."""
        outcome = Path(self._folder.name, str(next(self._numbers)))
        pickle.dump((job, arguments, dict(os.environ), outcome), self._parent.stdin)
        self._parent.stdin.flush()
        return Worker(int(self._parent.stdout.readline()), outcome)

    def run(self, job, *arguments):
        return self.start(job, *arguments).result()


def _work(job, arguments, environment, outcome):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.environ.clear()
    os.environ.update(environment)
    try:
        outcome.write_bytes(pickle.dumps(("", job(*arguments))))
    except BaseException:  # noqa: BLE001 - the test raises it
        outcome.write_bytes(pickle.dumps((traceback.format_exc(), None)))


def _serve(preloaded):
    for module in preloaded:
        __import__(module)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # No dead worker lingers, holding its id.
    while sys.stdin.buffer.peek():
        request = pickle.load(sys.stdin.buffer)
        if (pid := os.fork()) == 0:
            try:
                _work(*request)
            finally:
                os._exit(0)
        print(pid, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1:])
