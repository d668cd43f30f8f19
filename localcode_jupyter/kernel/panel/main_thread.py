"""Running the panel's code on the kernel's main thread, in turn with the user's cells.

The kernel becomes its own client and sends itself an ordinary request. So it shows as busy, Interrupt
works, and no browser has to be open.
"""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from queue import Empty
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
lazy from ipykernel import get_connection_file
lazy from jupyter_client.blocking.client import BlockingKernelClient

from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output
from localcode_jupyter.kernel.namespace import LiveNamespace
from localcode_jupyter.tools.namespace import Execution, Surroundings

_jobs: dict[int, Callable[[], None]] = {}


def run_job(number: int) -> None:
    """What the request calls. A job that was stopped while it waited is no longer there."""
    if job := _jobs.pop(number, None):
        job()


class MainThreadNamespace(LiveNamespace):
    """The user's namespace, for a turn that runs on a worker thread."""

    def __init__(
        self, shell: InteractiveShell, stopped: threading.Event, on_wait: Callable[[], None]
    ) -> None:
        super().__init__(shell)
        self._stopped = stopped
        self._on_wait = on_wait
        self._running = False
        self._running_lock = threading.Lock()

    def run(self, code: str, emit: Callable[[Output], None], within: Surroundings = None) -> Execution:
        done: list[Execution] = []

        def job() -> None:
            done.append(self._execute(code, emit, within))

        # A failing cell aborts the requests behind it. This one does not depend on that cell.
        while (reply := self._request(job))["status"] == "aborted":
            pass
        if not done:
            raise ToolError(f"The code could not be run: {reply.get('ename')}: {reply.get('evalue')}")
        return done[0]

    def interrupt(self) -> None:
        """Interrupt the agent's code, and never a cell of the user's."""
        with self._running_lock:
            if not self._running:
                return
            if sys.platform == "win32":
                _thread.interrupt_main()
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _request(self, job: Callable[[], None]) -> dict[str, Any]:
        _jobs[id(job)] = job
        call = f"__import__({__name__!r}, fromlist=['run_job']).run_job({id(job)})"
        request = self._client.execute(call, silent=True, allow_stdin=False, stop_on_error=False)
        while True:
            with contextlib.suppress(Empty):
                reply = self._client.get_shell_msg(timeout=0.2)
                if reply["parent_header"]["msg_id"] == request:
                    return dict(reply["content"])
            if self._stopped.is_set() and _jobs.pop(id(job), None) is job:
                raise KeyboardInterrupt
            if id(job) in _jobs:
                self._on_wait()

    def _execute(self, code: str, emit: Callable[[Output], None], within: Surroundings) -> Execution:
        try:
            with self._running_lock:
                self._running = True
            try:
                if self._stopped.is_set():
                    raise KeyboardInterrupt
                execution = super().run(code, emit, within)
            finally:
                with self._running_lock:
                    self._running = False
        except KeyboardInterrupt:
            return Execution((), interrupted=True)
        return replace(execution, count=self._number(code))

    def _number(self, code: str) -> int:
        """Enter the code in the history, as a cell would be."""
        count = self._shell.execution_count
        if self._shell.history_manager:
            self._shell.history_manager.store_inputs(count, self._shell.transform_cell(code), code)
        self._shell.execution_count += 1
        return count

    @cached_property
    def _client(self) -> Any:
        client = BlockingKernelClient()
        client.load_connection_file(get_connection_file())
        return client
