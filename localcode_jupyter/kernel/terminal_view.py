"""Showing a turn in terminal IPython."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from localcode_jupyter import events
from localcode_jupyter.errors import SettingError
from localcode_jupyter.markup import plain, visible
from localcode_jupyter.text import clip
from localcode_jupyter.tools.outputs import text_of

_ERASE_LINE = "\r\x1b[K"


class TerminalView:
    def __init__(self) -> None:
        self._in_line = self._has_status = self._streamed = False
        self._detail = ""

    def show(self, event: events.Event) -> None:
        match event:
            case events.TextDelta(text):
                self._write(visible(text))
                self._streamed = True
            case events.ThinkingDelta():
                self._status("Thinking…")
            case events.Progress(label, fraction):
                self._status(label if fraction is None else f"{fraction:.0%} {label}")
            case events.Replied(message):
                self._line("" if self._streamed else message.text)
                self._streamed = False
            case events.ToolStarted(title=title, detail=detail):
                self._detail = detail
                self._line("\n│ ".join([f"┌ {title}", *visible(detail).splitlines()]))
            case events.ToolOutput(_, output) | events.Shown(output):
                self._write(output["text"] if "text" in output else text_of([output]) + "\n")
            case events.ToolFinished(_, remark):
                self._line(f"└ {remark}")
            case events.Notice(text) | events.Aside(_, text):
                self._line(text)
            case events.Report(markdown):
                self._line(plain(markdown))
            case events.OpenFile(path):
                _edit(path)

    def present(self, question: events.Question) -> None:
        self._line("" if question.detail == self._detail else question.detail)

    def settle(self) -> None:
        self._line("")
        self._streamed = False

    def _status(self, text: str) -> None:
        if sys.stdout.isatty() and not self._in_line:
            self._write(clip(visible(text), shutil.get_terminal_size().columns - 1))
            self._in_line, self._has_status = False, True

    def _line(self, text: str) -> None:
        self._write("\n" * self._in_line + (f"{visible(text).rstrip()}\n" if text.strip() else ""))

    def _write(self, text: str) -> None:
        print(_ERASE_LINE * self._has_status + text, end="", flush=True)
        self._has_status = False
        if text:
            self._in_line = not text.endswith("\n")


def _edit(path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        raise SettingError(f"Set VISUAL or EDITOR to open files from here. The file is {path}.")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        subprocess.run([*shlex.split(editor, posix=os.name == "posix"), str(path)], check=False)
    except OSError as error:
        raise SettingError(f"Could not open {path} with {editor}: {error.strerror}.") from error
