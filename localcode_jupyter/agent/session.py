"""One open thread of a project, as the magics or the panel hold it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.compaction import fullness
from localcode_jupyter.agent.knowledge import Knowledge
from localcode_jupyter.agent.permissions import Permissions, confirm
from localcode_jupyter.agent.placement import find_recording, history_for, thread_above
from localcode_jupyter.agent.preparing import prepare_project, tell_once
from localcode_jupyter.agent.reading_ahead import read_ahead
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.agent.turn import close_crashed_turns, resume_turn, run_turn
from localcode_jupyter.errors import SettingError
from localcode_jupyter.events import Notice, User
from localcode_jupyter.project.locate import Project, locate_project
from localcode_jupyter.project.threads.records import Thread, Turn
from localcode_jupyter.project.threads.store import ThreadStore, new_thread, store_of
from localcode_jupyter.settings import PermissionMode, Settings, load_settings
from localcode_jupyter.tools.base import Access, Change
from localcode_jupyter.tools.namespace import Namespace
from localcode_jupyter.tools.notebook import Cell, Notebook


@dataclass(frozen=True)
class _Site:
    """Found afresh for each message, since the notebook may move and the settings change."""

    settings: Settings
    project: Project
    store: ThreadStore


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
        self._loaded_from: Path | None = None
        self._knowledge: Knowledge | None = None
        self._scope: Scope | None = None
        self._user_chose_thread = False
        self._reopened = True
        self._told: set[str] = set()
        self._turns_run: set[int] = set()
        self._granted: defaultdict[str, set[Access]] = defaultdict(set)

    @property
    def settings(self) -> Settings:
        return load_settings(self.overrides)

    @property
    def project(self) -> Project:
        return locate_project(self._folder(), self.settings)

    @property
    def store(self) -> ThreadStore:
        return store_of(self.project, self._tell_once)

    @property
    def thread(self) -> Thread:
        return self._thread_in(self.store)

    @property
    def knowledge(self) -> Knowledge:
        return self._knowledge_of(self._site())

    def open(self, thread_id: str | None) -> None:
        """Open a stored thread, or with None a new one."""
        store = self.store
        self._switch_to(store.load(thread_id) if thread_id else new_thread(self.owner), store)
        self._user_chose_thread = True

    def reload(self) -> None:
        store = self.store
        self._switch_to(store.refreshed(self._thread_in(store)), store)

    def send(self, ask: Ask) -> str:
        """Run one turn on this thread of execution, and return the answer."""
        self._check(ask)
        site = self._prepared_site()
        cells = self.notebook.cells() if self.notebook.live and ask.cell_id else []
        recorded = self._go_to_thread_of(ask, cells, site.store)
        with self._claim(site, ask.mode) as scope:
            scope.history = history_for(ask, scope.thread, recorded, cells, self.owner)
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

    def claimed(self, mode: PermissionMode | None = None) -> AbstractContextManager[Scope]:
        """Hold the thread as its one writer."""
        return self._claim(self._prepared_site(), mode)

    def scope(self) -> Scope:
        """For work that `stop` will end."""
        site = self._site()
        self._scope = self._scope_at(site, self._knowledge_of(site))
        return self._scope

    def stop(self) -> None:
        if self._scope:
            self._scope.stop.set()

    def answer_now(self) -> None:
        if self._scope:
            self._scope.answer_now.set()

    def read_ahead(self) -> None:
        site = self._site()
        read_ahead(site.settings, site.project, partial(self._scope_at, site), self._knowledge)

    def fullness(self) -> float | None:
        """The share of the model's input room in use. None until the model has been asked in this thread."""
        scope = self._scope
        return fullness(scope) if scope and scope.thread is self._thread and scope.connection.used else None

    def _site(self) -> _Site:
        settings = self.settings
        project = locate_project(self._folder(), settings)
        return _Site(settings, project, store_of(project, self._tell_once))

    def _prepared_site(self) -> _Site:
        settings = self.settings
        project = locate_project(self._folder(), settings)
        prepare_project(project, self.user, self._told)
        return _Site(settings, project, store_of(project, self._tell_once))

    def _thread_in(self, store: ThreadStore) -> Thread:
        if self._thread is None or self._loaded_from != store.path:  # The notebook may have moved.
            latest = store.entries(owner=self.owner, limit=1)
            return self._switch_to(store.load(latest[0].id) if latest else new_thread(self.owner), store)
        return self._thread

    def _knowledge_of(self, site: _Site) -> Knowledge:
        project, memory, known = site.project, site.settings.memory, self._knowledge
        if known is None or known.project != project or (known.memory is not None) != memory:
            known = Knowledge(
                project, memory=memory, confirm=partial(confirm, self.user), tell=self._tell_once
            )
        self._knowledge = known
        return known

    @contextmanager
    def _claim(self, site: _Site, mode: PermissionMode | None) -> Iterator[Scope]:
        store = site.store
        self._thread = store.refreshed(self._thread_in(store))
        with store.claim(self._thread.id):
            self._thread = store.refreshed(self._thread)
            self._scope = scope = self._scope_at(site, self._knowledge_of(site), mode)
            close_crashed_turns(self._thread.turns, scope)
            yield scope

    def _scope_at(self, site: _Site, knowledge: Knowledge, mode: PermissionMode | None = None) -> Scope:
        settings, thread = site.settings, self._thread_in(site.store)
        return Scope(
            project=site.project,
            settings=settings,
            knowledge=knowledge,
            store=site.store,
            thread=thread,
            history=list(thread.turns),
            namespace=self.namespace,
            notebook=self.notebook,
            user=self.user,
            permissions=Permissions(mode or settings.permission_mode, self.user, self._granted[thread.id]),
        )

    def _switch_to(self, thread: Thread, store: ThreadStore) -> Thread:
        self._thread, self._loaded_from = thread, store.path
        self._knowledge, self._reopened = None, True
        return thread

    def _note_turn(self, scope: Scope) -> None:
        self.last_turn, self.undoable, self._reopened = scope.turn, scope.changes, False
        self._turns_run.add(scope.turn.id)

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

    def _go_to_thread_of(self, ask: Ask, cells: Sequence[Cell], store: ThreadStore) -> Turn | None:
        """Go to the thread where this cell now belongs, and return what the cell did last time."""
        current = self._thread_in(store)
        thread, recorded = find_recording(ask, store, self.owner, current, self._turns_run) or (current, None)
        if ask.new and not (recorded and recorded is thread.turns[0]):
            thread = new_thread(self.owner)
        elif self._user_chose_thread and not ask.new:
            thread = current
        elif not recorded and (above := thread_above(ask, cells, store, self.owner)) and above != current.id:
            thread = store.load(above)
        if thread.id != current.id:
            self._switch_to(thread, store)
        return recorded

    def _tell_once(self, text: str) -> None:
        tell_once(text, self.user, self._told)
