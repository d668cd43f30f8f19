"""The panel's conversation. Its turns run one at a time on a worker thread, so cells can run meanwhile."""

import itertools
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from localcode_jupyter.agent.ask import parse_ask
from localcode_jupyter.agent.commands import dispatch, is_command
from localcode_jupyter.agent.session import Session
from localcode_jupyter.conversation import Image
from localcode_jupyter.events import Answer, Event, Notice, Progress, Question, Replied, ToolFinished
from localcode_jupyter.kernel.magic import magic_for
from localcode_jupyter.kernel.notebook_place import NotebookPlace, owner_of_panel
from localcode_jupyter.kernel.panel.facts import model_label, usage_of
from localcode_jupyter.kernel.panel.items import Item, Remark, stored_items
from localcode_jupyter.kernel.panel.link import Message, describe
from localcode_jupyter.kernel.panel.live_notebook import LiveNotebook
from localcode_jupyter.kernel.panel.main_thread import MainThreadNamespace
from localcode_jupyter.kernel.panel.renderer import Renderer
from localcode_jupyter.kernel.panel.screen import Screen
from localcode_jupyter.kernel.saved_notebook import SavedNotebook
from localcode_jupyter.masking import mask
from localcode_jupyter.text import clip
lazy from localcode_jupyter.kernel.panel.attach import FrontEnd

_AT_REST: Message = {"busy": False, "thinking": False, "progress": None, "question": None, "queue": []}
_NO_THREAD = {"thread": "", "title": "", "resumable": False, "undoable": False}
_FIX_BUTTON = re.compile(r"\A/fix [0-9a-f-]{8,}\Z")  # The cell's id means nothing to a reader.


@dataclass(frozen=True)
class _Waiting:
    id: int
    tab: str
    text: str
    images: list[Message]


class Chat:
    def __init__(self, front: FrontEnd) -> None:
        self.screen = Screen(front.link, **_AT_REST, **_NO_THREAD, mode="ask", model="", usage=None)
        self._front = front
        self._tab = ""
        self._place = place = NotebookPlace(front.shell, owner_of_panel)
        self._queue: list[_Waiting] = []
        self._numbers = itertools.count()
        self._queue_lock = threading.Lock()
        self._stopped = threading.Event()
        self._renderer = Renderer(self.screen, self._open_file)
        self._notebook = LiveNotebook(front.link)
        waiting = Progress("Waiting for the running cell")
        self._namespace = MainThreadNamespace(front.shell, self._stopped, lambda: self.show(waiting))
        overrides = magic_for(front.shell).session.overrides
        self.session = Session(place.folder, self._namespace, self._notebook, self, place.owner, overrides)

    def show(self, event: Event) -> None:
        if self._stopped.is_set():
            self.session.stop()  # Stop may have come before the turn was there to be stopped.
        self._renderer.show(event)
        if isinstance(event, Replied | ToolFinished):
            self.screen.set(usage=usage_of(self.session))

    def ask(self, question: Question) -> Answer | None:
        if (card := self._renderer.card) and card.text == question.detail:
            question = replace(question, detail="")  # It is on the card just above.
        return self._front.questions.ask(
            question, lambda shown: self.screen.set(question=shown), self._stopped.is_set
        )

    def open(self, tab: str) -> None:
        try:
            self.refresh(first=lambda: self._turn_to(tab))
        finally:
            self.screen.send_latest_page(tab)
        self._notebook.add_owed_cells()

    def send(self, tab: str, text: str, images: list[Message]) -> None:
        with self._queue_lock:
            waiting = _Waiting(next(self._numbers), tab, text, images)
            if self.screen.status["busy"]:
                self._set_queue([*self._queue, waiting])
                return
            self.screen.set(busy=True)
        threading.Thread(target=self._work, args=[waiting], name="localcode-turn", daemon=True).start()

    def unqueue(self, tab: str, id: int | None = None) -> list[Message]:
        """Hand one waiting message, or all of them, back to the box."""
        with self._queue_lock:
            taken = [waiting for waiting in self._queue if id in (None, waiting.id)]
            self._set_queue([waiting for waiting in self._queue if waiting not in taken])
        return [{"text": waiting.text, "images": waiting.images} for waiting in taken]

    def stop(self, tab: str) -> list[Message]:
        unsent = self.unqueue(tab)
        with self._queue_lock:
            if self.screen.status["busy"]:
                self._stopped.set()
                self.session.stop()
                self._namespace.interrupt()
        return unsent

    def typing(self, tab: str) -> None:
        self.refresh(first=self.session.read_ahead)

    def refresh(self, first: Callable[[], None] = lambda: None) -> None:
        """Catch up with the session. In mid-turn its thread is the worker's, so `first` is dropped."""
        with self._queue_lock:
            if self.screen.status["busy"]:
                self._show_settings()
            else:
                first()
                self._show_session()

    def _show_settings(self) -> None:
        settings = self.session.settings
        self.screen.set(mode=settings.permission_mode, model=model_label(settings, self._place.folder()))

    def _show_session(self) -> None:
        """A command, a move or a deletion may have changed which thread is open."""
        self._show_settings()
        session, thread = self.session, self.session.thread
        status = {
            "thread": thread.id,
            "title": thread.title,
            "resumable": bool(thread.turns) and thread.turns[-1].status != "done",
            "undoable": bool(session.undoable) and session.last_turn in thread.turns[-1:],
            "usage": usage_of(session),
        }
        if thread.id == self.screen.status["thread"]:
            self.screen.set(**status)
        else:
            self.screen.replace_all((*stored_items(turn) for turn in thread.turns), **status)

    def _work(self, waiting: _Waiting | None) -> None:
        while waiting:
            try:
                self._take(waiting)
            except KeyboardInterrupt:
                self.show(Notice("Stopped."))
            except Exception as error:  # noqa: BLE001 - Unhandled, it would be printed into somebody's cell.
                self.screen.add(Remark("error", mask(describe(error))))
            waiting = self._next()

    def _take(self, waiting: _Waiting) -> None:
        images = tuple(Image(**image) for image in waiting.images)
        self._turn_to(waiting.tab)
        self._show_session()
        self.screen.add(Item("user", _FIX_BUTTON.sub("/fix", waiting.text.strip()), images))
        ask = replace(parse_ask(waiting.text), images=images)
        # A thread that is not stored yet may get another id on its way there, and is still the one on screen.
        stays = not self.session.thread.turns and not ask.text.startswith(("/new", "/open"))
        if not (self.screen.status["title"] or is_command(ask.text)):
            self.screen.set(title=clip(ask.text, 80))
        try:
            dispatch(self.session, ask, self._front.shell.user_ns)
        finally:
            self._renderer.end()
            if stays:
                self.screen.set(thread=self.session.thread.id)
            self._show_session()

    def _next(self) -> _Waiting | None:
        with self._queue_lock:
            self._stopped.clear()
            waiting = next(iter(self._queue), None)
            self._set_queue(self._queue[1:])
            self.screen.set(busy=waiting is not None)
            return waiting

    def _set_queue(self, queue: list[_Waiting]) -> None:
        self._queue = queue
        self.screen.set(queue=[{"id": waiting.id, "text": waiting.text} for waiting in queue])

    def _turn_to(self, tab: str) -> None:
        self._tab = tab
        self._notebook.begin(tab)
        path = self._front.notebook_path(tab)
        self.session.notebook = self._notebook if self._notebook.live else SavedNotebook(path)
        self._place.move(self.session, path)

    def _open_file(self, path: Path) -> None:
        self._front.link.send({"event": "open_file", "to": self._tab, "path": str(path)})
