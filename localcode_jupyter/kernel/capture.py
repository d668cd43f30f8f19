"""Collecting what code prints and displays, as notebook outputs."""

import base64
import select
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from localcode_jupyter.events import Output

_PAUSE_SECONDS = 0.002
_MOST_PAUSES = 100


class Capture:
    """Methods are replaced on the live streams, so that log handlers which hold those streams are heard."""

    def __init__(self, shell: InteractiveShell, emit: Callable[[Output], None]) -> None:
        self.exit_status = 0
        """That of the last `!command`."""
        self._shell = shell
        self._emit = emit
        self._outputs: list[Output] = []
        self._emitting = threading.local()
        # What earlier cells' threads print is theirs. The kernel's watchers carry child processes' output.
        watchers = {getattr(stream, "watch_fd_thread", None) for stream in (sys.stdout, sys.stderr)}
        self._bystanders = set(threading.enumerate()) - watchers - {threading.current_thread()}

    @property
    def outputs(self) -> tuple[Output, ...]:
        return tuple(
            {**output, "text": "".join(output["text"])} if "text" in output else output
            for output in self._outputs
        )

    @contextmanager
    def installed(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name in ("stdout", "stderr"):
                stream = getattr(sys, name)
                stack.enter_context(replaced(stream, "write", partial(self._write, name, stream.write)))
            publisher = self._shell.display_pub
            stack.enter_context(replaced(publisher, "publish", partial(self._publish, publisher.publish)))
            # It would wipe the whole turn from the cell.
            stack.enter_context(replaced(publisher, "clear_output", lambda wait=False: None))
            stack.enter_context(replaced(self._shell, "system", self._run_command))
            yield
            _wait_for_child_output()

    def add(self, output: Output) -> None:
        last = self._outputs[-1] if self._outputs else {}
        if "text" not in output:
            self._outputs.append(output)
        elif last.get("name") == output["name"]:
            last["text"].append(output["text"])
        else:
            self._outputs.append({**output, "text": [output["text"]]})
        self._emitting.now = True
        try:
            self._emit(output)
        finally:
            self._emitting.now = False

    def _run_command(self, command: str) -> None:
        self._shell.system_piped(command)  # A terminal's own way writes straight to the screen.
        self.exit_status = self._shell.user_ns["_exit_code"]

    def _is_ours(self) -> bool:
        return (
            not getattr(self._emitting, "now", False) and threading.current_thread() not in self._bystanders
        )

    def _write(self, name: str, write: Callable[[str], int], text: str) -> int:
        if not (self._is_ours() and isinstance(text, str) and text):
            return write(text)
        self.add({"output_type": "stream", "name": name, "text": text})
        return len(text)

    def _publish(
        self, publish: Callable[..., None], data: dict[str, Any], metadata: Any = None, **options: Any
    ) -> None:
        # A display that will be updated, such as a progress bar, is the front end's business.
        if self._is_ours() and not (options.get("transient") or {}).get("display_id"):
            self.add(display_output(data, metadata))
        else:
            publish(data, metadata, **options)


def _wait_for_child_output() -> None:
    """The kernel's watchers read it from pipes, in their own time."""
    pipes = [pipe for stream in (sys.stdout, sys.stderr) if (pipe := getattr(stream, "_fid", None))]
    for _ in range(_MOST_PAUSES if pipes else 0):
        drained = not select.select(pipes, [], [], 0)[0]
        time.sleep(_PAUSE_SECONDS)
        if drained:
            return


def display_output(data: dict[str, Any], metadata: dict[str, Any] | None) -> Output:
    encoded = {
        kind: base64.b64encode(value).decode() for kind, value in data.items() if isinstance(value, bytes)
    }
    return {"output_type": "display_data", "data": data | encoded, "metadata": metadata or {}}


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    own = vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if own is None:
            delattr(owner, name)
        else:
            setattr(owner, name, own)
