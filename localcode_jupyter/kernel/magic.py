"""Running a `%%agent` cell: which notebook it is in, who can be asked, and where the turn is shown."""

import sys
from dataclasses import replace
from functools import cache
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from localcode_jupyter.agent.ask import parse_ask
from localcode_jupyter.agent.commands import dispatch
from localcode_jupyter.agent.placement import nth_message_id
from localcode_jupyter.agent.session import Session
from localcode_jupyter.errors import SettingError, Stopped
from localcode_jupyter.events import Answer, Event, Question
from localcode_jupyter.kernel.cell_view import CellView
from localcode_jupyter.kernel.location import notebook_path
from localcode_jupyter.kernel.namespace import LiveNamespace
from localcode_jupyter.kernel.notebook_place import NotebookPlace, owner_of_cells
from localcode_jupyter.kernel.panel.attach import FrontEnd, front_end, show_chat
from localcode_jupyter.kernel.saved_notebook import SavedNotebook
from localcode_jupyter.kernel.terminal_view import TerminalView
from localcode_jupyter.kernel.typed_answers import ask_by_typing


class Magic:
    """It is the session's `User`."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._kernel: Any = getattr(shell, "kernel", None)
        self._view = CellView(self._offer_answer_now) if self._kernel else TerminalView()
        self._place = place = NotebookPlace(shell, owner_of_cells, notebook_path(shell))
        self._saved = SavedNotebook(place.path)
        self._front: FrontEnd | None = None
        self._running = False
        self._last_header: object = None
        self._earlier_in_cell = 0
        self.session = Session(place.folder, LiveNamespace(shell), self._saved, self, place.owner, {})

    def run(self, text: str) -> None:
        if self._running:
            raise SettingError("The agent's own code cannot send it a message.")
        request = self._kernel.get_parent() if self._kernel else {}
        cell_id = str(request.get("metadata", {}).get("cellId") or "")
        ask = replace(parse_ask(text), cell_id=self._message_id(request, cell_id), at_prompt=not self._kernel)
        self._follow_front_end()
        self._running = True
        try:
            if ask.text == "/chat":
                show_chat(self._shell)
            else:
                dispatch(self.session, ask, self._shell.user_ns)
        except KeyboardInterrupt:
            raise Stopped("Stopped. %agent /resume goes on from here.") from None
        finally:
            self._running = False
            self._view.settle()
            if self._front:
                self._front.turn_ended(self.session, cell_id)

    def show(self, event: Event) -> None:
        self._view.show(event)

    def ask(self, question: Question) -> Answer | None:
        if not (self._kernel._allow_stdin if self._kernel else sys.stdin.isatty()):
            return None
        self._view.present(question)
        return (self._front and self._front.ask_in_cell(question)) or ask_by_typing(question)

    def _follow_front_end(self) -> None:
        self._front = front_end(self._shell)
        self.session.notebook = self._front.notebook if self._front else self._saved
        if self._front and (path := self._front.notebook_path()) and path != self._place.path:
            self._saved = SavedNotebook(path)
            self._place.move(self.session, path)

    def _offer_answer_now(self, thinking: bool) -> None:
        if self._front:
            self._front.offer_answer_now(self.session.answer_now if thinking else None)

    def _message_id(self, request: dict[str, Any], cell_id: str) -> str:
        header = request.get("header")
        self._earlier_in_cell = self._earlier_in_cell + 1 if header == self._last_header else 0
        self._last_header = header
        return nth_message_id(cell_id, self._earlier_in_cell)


@cache
def magic_for(shell: InteractiveShell) -> Magic:
    return Magic(shell)
