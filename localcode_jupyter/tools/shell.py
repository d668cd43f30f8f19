"""Run a command in the project's folder."""

import codecs
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output
from localcode_jupyter.project.environment import child_environment
from localcode_jupyter.project.packages import make_importable
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench, refuse_mask
from localcode_jupyter.tools.outputs import text_of
from localcode_jupyter.tools.tether import tethered

TIME_LIMIT_SECONDS = 600
OUTPUT_LIMIT = 10_000_000

_SHOWN_HEAD, _SHOWN_TAIL = 20_000, 2000
_BATCH_SECONDS = 0.05
_GRACE_SECONDS = 0.3
# Nobody can type into the command, and the kernel's Matplotlib back end works only in a kernel.
_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "MPLBACKEND": "agg",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
}


class Shell(Tool):
    """Run a shell command in the project's folder, for up to 10 minutes."""

    name = "shell"
    command: str

    def plan(self, bench: Workbench) -> Action:
        refuse_mask(self.command)
        if not self.command.strip() or "\0" in self.command:
            raise ToolError("`command` must be a shell command, such as: ls data")
        return Action(Intent(Access.SHELL, "Shell", self.command, "bash"), lambda: self._run(bench))

    def _run(self, bench: Workbench) -> Outcome:
        environment, view = child_environment(bench.project) | _UNATTENDED, _View(bench)
        with tethered(self.command, bench.project.folder, environment) as process:
            command = _Running(process)
            try:
                ending = command.watch(view, bench.stop)
            except BaseException:
                command.end()
                raise
            finally:
                view.finish()
                make_importable(bench.project)
        text = "\n".join(filter(None, [text_of([_stream(view.text)]), ending]))
        return Outcome(text, ending, is_error=bool(ending))


class _View:
    """Keeps all of the output, and shows the user as much as a notebook should hold."""

    def __init__(self, bench: Workbench) -> None:
        self.text = ""
        self._shown = 0
        self._emit = bench.emit
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def feed(self, data: bytes) -> None:
        self.text += self._decoder.decode(data)
        # Whole lines only, or a secret could be split and escape its mask.
        self._show_to(max(self.text.rfind(end, self._shown, _SHOWN_HEAD) for end in "\r\n") + 1)

    def finish(self) -> None:
        if len(self.text) > _SHOWN_HEAD + _SHOWN_TAIL:
            tail = self.text.find("\n", len(self.text) - _SHOWN_TAIL) + 1 or len(self.text)
            self._emit(_stream(f"[… {tail - self._shown:,} characters not shown …]\n"))
            self._shown = tail
        self._show_to(len(self.text))

    def _show_to(self, end: int) -> None:
        if end > self._shown:
            start, self._shown = self._shown, end
            self._emit(_stream(self.text[start:end]))


class _Running:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._chunks: list[bytes] = []
        self._size = 0
        self._reader = threading.Thread(target=self._read, name="localcode-shell", daemon=True)
        self._reader.start()

    def watch(self, view: _View, stop: threading.Event) -> str:
        """Wait for the end. Returns what went wrong, if anything did."""
        deadline = time.monotonic() + TIME_LIMIT_SECONDS
        while not self._has_exited(_BATCH_SECONDS):
            view.feed(self._take())
            if stop.is_set():
                raise KeyboardInterrupt
            if time.monotonic() > deadline or self._size > OUTPUT_LIMIT:
                self.end()
                break
        self._reader.join(_GRACE_SECONDS)  # A job left in the background keeps the pipe open.
        view.feed(self._take())
        if self._size > OUTPUT_LIMIT:
            return f"Stopped after {OUTPUT_LIMIT:,} bytes of output. Send it to a file."
        if time.monotonic() > deadline:
            return f"Stopped at the time limit of {TIME_LIMIT_SECONDS} seconds."
        return f"Exit code {self._process.returncode}." if self._process.returncode else ""

    def end(self) -> None:
        """Ask the whole process group to end, and then make it."""
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._process.pid)], capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):
                try:
                    os.killpg(self._process.pid, signal.SIGTERM)
                    self._reader.join(_GRACE_SECONDS)
                finally:  # Also on a second Stop.
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._has_exited(_GRACE_SECONDS)

    def _has_exited(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while chunk := pipe.read(65536):
                if self._size <= OUTPUT_LIMIT:  # The rest is drained, so that no writer blocks.
                    self._chunks.append(chunk)
                    self._size += len(chunk)

    def _take(self) -> bytes:
        chunks = self._chunks[:]
        del self._chunks[: len(chunks)]
        return b"".join(chunks)


def _stream(text: str) -> Output:
    return {"output_type": "stream", "name": "stdout", "text": text}
