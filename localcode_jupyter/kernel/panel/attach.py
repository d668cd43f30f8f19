"""Where the browser comes into the kernel, and what that gives the magics.

The extension runs `attach` in every Python kernel, so the agent is imported only when it is first needed.
"""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy from IPython.core.interactiveshell import InteractiveShell

from localcode_jupyter.errors import SettingError, ToolError
from localcode_jupyter.kernel.extension import load_ipython_extension
from localcode_jupyter.kernel.location import existing_notebook, notebook_path
from localcode_jupyter.kernel.panel.link import Link, Message
from localcode_jupyter.kernel.panel.questions import Questions
lazy from localcode_jupyter.agent.session import Session
lazy from localcode_jupyter.events import Answer, Question
lazy from localcode_jupyter.kernel.notebook_place import follow_rename
lazy from localcode_jupyter.kernel.panel.keep import keep_as_cells, keep_on_request
lazy from localcode_jupyter.kernel.panel.live_notebook import LiveNotebook
lazy from localcode_jupyter.kernel.panel.methods import panel_methods
lazy from localcode_jupyter.kernel.panel.widget import display_chat


def attach(shell: InteractiveShell, path: str) -> None:
    load_ipython_extension(shell)
    link = _front_end_of(shell).link
    # Known at once, since the next request may already be an agent cell.
    link.greet(_request(shell)["header"]["session"], path)
    link.send({"event": "attached"})


def front_end(shell: InteractiveShell) -> FrontEnd | None:
    """The browser that ran the current cell, if it has the extension."""
    if not hasattr(shell, "kernel") or shell not in _front_ends:
        return None
    front = _front_ends[shell]
    return front if front.follow(_request(shell)) else None


def show_chat(shell: InteractiveShell) -> None:
    if not hasattr(shell, "kernel"):
        raise SettingError("The chat panel needs a notebook. Here, use %agent and %%agent.")
    display_chat(_front_end_of(shell).link)


class FrontEnd:
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell
        self.link = Link(shell.kernel, self._find_method)  # type: ignore[attr-defined]
        self.questions = Questions()
        self._request: Message = {}
        self._prompt: Message = {"cell": "", "question": None, "thinking": False}
        self._answer_now: Callable[[], None] | None = None
        self._notebook: LiveNotebook | None = None
        self._panel: dict[str, Callable[..., Any]] = {}
        self._opening_panel = threading.Lock()

    @property
    def notebook(self) -> LiveNotebook:
        self._notebook = self._notebook or LiveNotebook(self.link)
        return self._notebook

    def follow(self, request: Message) -> bool:
        """Turn to the tab and cell that a request came from, if they are linked."""
        tab = request.get("header", {}).get("session", "")
        if not self.link.tabs_like(tab):
            return False
        if request["header"] != self._request.get("header"):
            self._request = request
            self.notebook.begin(tab, request["metadata"].get("cellId", ""))
        return True

    def notebook_path(self, tab: str = "") -> Path | None:
        """The browser's name for it follows a move, but means nothing to a kernel on another machine."""
        tabs = self.link.tabs_like(tab := tab or self.notebook.tab) or [tab]
        return existing_notebook(Path(self.link.paths.get(tabs[0], "")).expanduser()) or notebook_path(
            self.shell
        )

    def ask_in_cell(self, question: Question) -> Answer | None:
        if not self.notebook.answers():
            return None
        return self.questions.ask(question, lambda shown: self._show_in_cell(question=shown))

    def offer_answer_now(self, answer_now: Callable[[], None] | None) -> None:
        if answer_now != self._answer_now:
            self._answer_now = answer_now
            self._show_in_cell(thinking=answer_now is not None)

    def turn_ended(self, session: Session, cell_id: str) -> None:
        """A turn that edited the notebook becomes cells, so that no later run repeats its edits."""
        self.offer_answer_now(None)
        if self.notebook.edited and session.last_turn:
            with contextlib.suppress(ToolError):  # The user has changed or deleted the cell meanwhile.
                source = self._request["content"]["code"]
                session.undoable.append(keep_as_cells(self.notebook, cell_id, source, session.last_turn))

    def _show_in_cell(self, **change: Any) -> None:
        self._prompt = {**self._prompt, "cell": self.notebook.agent_cell, **change}
        self.link.send({"event": "prompt", **self._prompt})

    def _find_method(self, name: str) -> Callable[..., Any]:
        own: dict[str, Callable[..., Any]] = {
            "hello": self._hello,
            "goodbye": self.link.forget,
            "answer": self.questions.answer,
            "answer_now_in_cell": lambda tab: self._answer_now and self._answer_now(),
            "keep": self._keep,
        }
        if name in own:
            return own[name]
        with self._opening_panel:
            self._panel = self._panel or panel_methods(self)
        return self._panel[name]

    def _hello(self, tab: str, path: str) -> Message:
        before = self.link.paths.get(tab)
        self.link.greet(tab, path)
        news = before != path  # The notebook moved, or another tab restarted the kernel.
        if news and before and (now := self.notebook_path(tab)):
            follow_rename(self.shell, Path(before).expanduser(), now)
        return {"prompt": self._prompt, "news": news}

    def _keep(self, tab: str, cell: str) -> None:
        keep_on_request(self, tab, cell)


_front_ends: dict[InteractiveShell, FrontEnd] = {}


def _front_end_of(shell: InteractiveShell) -> FrontEnd:
    if shell not in _front_ends:
        _front_ends[shell] = FrontEnd(shell)
    return _front_ends[shell]


def _request(shell: Any) -> Message:
    return dict(shell.kernel.get_parent("shell"))
