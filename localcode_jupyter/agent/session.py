"""One open thread of a project, as the magics or the panel hold it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.compaction import fullness
from localcode_jupyter.agent.knowledge import Knowledge
from localcode_jupyter.agent.permissions import Permissions, confirm
from localcode_jupyter.agent.reading_ahead import read_ahead
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.agent.turn import close_crashed_turns, resume_turn, run_turn
from localcode_jupyter.errors import SettingError
from localcode_jupyter.events import Notice, User
from localcode_jupyter.masking import mask
from localcode_jupyter.project import trust
from localcode_jupyter.project.locate import Project, locate_project
from localcode_jupyter.project.packages import make_importable
from localcode_jupyter.project.state import create_state
from localcode_jupyter.project.threads.records import Thread, Turn
from localcode_jupyter.project.threads.store import ThreadStore, new_thread
from localcode_jupyter.settings import PermissionMode, Settings, load_settings
from localcode_jupyter.tools.base import Access, Change
from localcode_jupyter.tools.namespace import Namespace
from localcode_jupyter.tools.notebook import Notebook


class Session:
    def __init__(
        self,
        folder: Callable[[], Path],
        namespace: Namespace,
        notebook: Notebook,
        user: User,
        owner: str,
        overrides: dict[str, Any],
    ) -> None:
        """It starts on the latest thread of `owner`. `overrides` are settings that last for this kernel."""
        self.namespace = namespace
        self.notebook = notebook
        self.user = user
        self.owner = owner
        self.overrides = overrides
        self.undoable: list[Change] = []
        self.last_turn: Turn | None = None
        self._folder = folder
        self._thread: Thread | None = None
        self._source: Path | None = None
        self._knowledge: Knowledge | None = None
        self._scope: Scope | None = None
        self._chosen = False
        self._reopened = True
        self._told: set[str] = set()
        self._ran: set[int] = set()
        self._granted: defaultdict[str, set[Access]] = defaultdict(set)

    @property
    def settings(self) -> Settings:
        return load_settings(self.overrides)

    @property
    def project(self) -> Project:
        return locate_project(self._folder(), self.settings)

    @property
    def store(self) -> ThreadStore:
        return ThreadStore(trust.usable_path(self.project, "metadata.sqlite3"), self._tell_once)

    @property
    def thread(self) -> Thread:
        store = self.store
        if self._thread is None or self._source != store.path:  # The notebook may have moved.
            latest = store.entries(owner=self.owner, limit=1)
            return self._switch_to(store.load(latest[0].id) if latest else new_thread(self.owner))
        return self._thread

    @property
    def knowledge(self) -> Knowledge:
        project, memory, known = self.project, self.settings.memory, self._knowledge
        if known is None or known.project != project or (known.memory is not None) != memory:
            known = Knowledge(
                project, memory=memory, confirm=partial(confirm, self.user), tell=self._tell_once
            )
        self._knowledge = known
        return known

    def open(self, thread_id: str | None) -> None:
        """Open a stored thread, or with None a new one."""
        self._switch_to(self.store.load(thread_id) if thread_id else new_thread(self.owner))
        self._chosen = True

    def reload(self) -> None:
        self._switch_to(self.store.refreshed(self.thread))

    def send(self, ask: Ask) -> str:
        """Run one turn on this thread of execution, and return the answer."""
        self._check(ask)
        self._prepare_project()
        recorded = self._find_recording(ask)
        with self.claimed(ask.mode) as scope:
            scope.history = self._history(ask, recorded)
            earlier = len(scope.history)
            try:
                run_turn(ask, scope, recorded, reopened=self._reopened)
            finally:
                if len(scope.history) > earlier:
                    self._note_turn(scope)
        return scope.turn.answer

    def resume(self, flags: Ask) -> None:
        with self.claimed(flags.mode) as scope:
            latest = max(scope.history, key=lambda turn: turn.id, default=None)
            if latest is None or latest.status == "done":
                self.user.show(Notice("There is nothing to resume."))
                return
            del scope.history[scope.history.index(latest) + 1 :]
            scope.changes = self.undoable if self.last_turn is latest else []
            self._note_turn(scope)
            resume_turn(scope)

    @contextmanager
    def claimed(self, mode: PermissionMode | None = None) -> Iterator[Scope]:
        """Hold the thread as its one writer."""
        self._prepare_project()
        store = self.store
        self._thread = store.refreshed(self.thread)
        with store.claim(self._thread.id):
            self._thread = store.refreshed(self._thread)
            scope = self.scope(mode)
            close_crashed_turns(self._thread.turns, scope)
            yield scope

    def scope(self, mode: PermissionMode | None = None) -> Scope:
        """For work that `stop` will end."""
        self._scope = self._scope_with(self.knowledge, mode)
        return self._scope

    def stop(self) -> None:
        if self._scope:
            self._scope.stop.set()

    def answer_now(self) -> None:
        if self._scope:
            self._scope.answer_now.set()

    def read_ahead(self) -> None:
        read_ahead(self.settings, self.project, self._scope_with, self._knowledge)

    def fullness(self) -> float | None:
        """The share of the model's input room in use. None until the model has been asked in this thread."""
        scope = self._scope
        return fullness(scope) if scope and scope.thread is self._thread and scope.connection.used else None

    def _scope_with(self, knowledge: Knowledge, mode: PermissionMode | None = None) -> Scope:
        settings, thread = self.settings, self.thread
        return Scope(
            project=knowledge.project,
            settings=settings,
            knowledge=knowledge,
            store=self.store,
            thread=thread,
            history=list(thread.turns),
            namespace=self.namespace,
            notebook=self.notebook,
            user=self.user,
            permissions=Permissions(mode or settings.permission_mode, self.user, self._granted[thread.id]),
        )

    def _switch_to(self, thread: Thread) -> Thread:
        self._thread, self._source = thread, self.store.path
        self._knowledge, self._reopened = None, True
        return thread

    def _note_turn(self, scope: Scope) -> None:
        self.last_turn, self.undoable, self._reopened = scope.turn, scope.changes, False
        self._ran.add(scope.turn.id)

    def _check(self, ask: Ask) -> None:
        if not (ask.text or ask.images):
            raise SettingError("The message is empty. Write one, or try %agent /help.")
        if ask.skill and not self.knowledge.skills.named_in(f"${ask.skill}"):
            self._knowledge = None  # It may have been written since the thread was opened.
            skills = self.knowledge.skills
            if not skills.named_in(f"${ask.skill}"):
                nearest = ", ".join(f"${name}" for name in skills.nearest(ask.skill))
                hint = f"The nearest: {nearest}. " * bool(nearest)
                raise SettingError(f"There is no skill ${ask.skill}. {hint}/skills lists them all.")

    def _prepare_project(self) -> None:
        project = self.project
        create_state(project)
        if project.workspace and project.state == project.private:
            self._tell_once(
                f"This project's .localc cannot be used, so its state is kept in {project.state}."
            )
        if (foreign := trust.needs_trust(project)) and str(project.state) not in self._told:
            self._told.add(str(project.state))
            question = f"{project.state} was not made by you, and these parts of it can run code. Use them?"
            if confirm(self.user, question, "\n".join(foreign)):
                trust.trust(project)
        make_importable(project)

    def _find_recording(self, ask: Ask) -> Turn | None:
        """Find what this cell did last time, and go to the thread where it now belongs."""
        found = None
        if ask.cell_id is not None:
            found = self.store.find_cell(self.owner, ask.cell_id, mask(ask.text), self._ran)
        if found is None:
            if ask.new:
                self._switch_to(new_thread(self.owner))
            return None
        thread_id, turn_id = found
        thread = (
            self.store.refreshed(self.thread) if self.thread.id == thread_id else self.store.load(thread_id)
        )
        recorded = next((turn for turn in thread.turns if turn.id == turn_id), None)
        if ask.new and recorded is not thread.turns[0]:
            self._switch_to(new_thread(self.owner))
        elif thread_id != self.thread.id and (ask.new or not self._chosen):
            self._switch_to(thread)
        return recorded

    def _history(self, ask: Ask, recorded: Turn | None) -> list[Turn]:
        turns = self.thread.turns
        order = (
            {cell.id: index for index, cell in enumerate(self.notebook.cells())} if self.notebook.live else {}
        )
        if ask.cell_id in order:
            return _above(turns, order, ask.cell_id)
        return list(takewhile(lambda turn: recorded is None or turn.id != recorded.id, turns))

    def _tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self.user.show(Notice(text))


def _above(turns: list[Turn], order: dict[str, int], cell_id: str) -> list[Turn]:
    """The turns of the cells above. One that no cell owns, as in a thread from the panel, comes first."""
    places = [(order.get(turn.cell_id, len(order)) if turn.cell_id else -1, turn) for turn in turns]
    return [turn for place, turn in sorted(places, key=lambda pair: pair[0]) if place < order[cell_id]]
