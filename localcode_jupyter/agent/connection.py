"""One turn's link to the model: made on first use, with consent, and stoppable at any moment."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property

from localcode_jupyter.agent.permissions import confirm
from localcode_jupyter.agent.size import calibrate, request_size
from localcode_jupyter.conversation import AssistantMessage, Model, Request
from localcode_jupyter.errors import ModelError, NobodyToAsk
from localcode_jupyter.events import Progress, Replied, User
from localcode_jupyter.project import trust
from localcode_jupyter.project.locate import Project
from localcode_jupyter.providers.base import Provider
from localcode_jupyter.providers.fenced import Fenced, without_tools
from localcode_jupyter.providers.registry import connect
from localcode_jupyter.settings import Settings, set_in_environment, variable_for

_STOP_CHECK_SECONDS = 0.05


class Connection:
    def __init__(self, settings: Settings, project: Project, user: User, stop: threading.Event) -> None:
        self._settings = settings
        self._project = project
        self._user = user
        self._stop = stop

    @property
    def used(self) -> bool:
        return "model" in vars(self)

    @cached_property
    def model(self) -> Model:
        for item in stoppable(self._provider.load(), self._stop):
            if isinstance(item, Model):
                return item
            self._user.show(item)
        raise ModelError("The provider named no model.")

    def reply(self, request: Request, watcher: User | None = None) -> AssistantMessage:
        """`watcher` sees the reply stream; that of a side job sees only its progress."""
        for event in stoppable(self._speaker().stream(request), self._stop):
            if isinstance(event, Replied):
                calibrate(self.as_sent(request), self.model, event.message.usage)
                return event.message
            if watcher and (isinstance(event, Progress) or not request.background):
                watcher.show(event)
        raise ModelError("The model's reply ended early. Send the message again.")

    def as_sent(self, request: Request) -> Request:
        return request if self.model.calls_tools else without_tools(request)

    def size(self, request: Request) -> int:
        return request_size(self.as_sent(request), self.model)

    def read_ahead(self, request: Request) -> None:
        self._speaker().read_ahead(request)

    def _speaker(self) -> Provider:
        return self._provider if self.model.calls_tools else Fenced(self._provider)

    @cached_property
    def _provider(self) -> Provider:
        provider = connect(self._settings, self._project.folder, self._user)
        if provider.remote_host and not set_in_environment("provider"):
            self._get_consent(provider.remote_host)
        return provider

    def _get_consent(self, host: str) -> None:
        if trust.is_recorded(self._project, "host", host):
            return
        question = (
            f"Send this project's conversations to {host}? They hold your messages, summaries and sample "
            "values of variables, cells, instructions, skills, memory, and what the agent reads or prints."
        )
        if not confirm(self._user, question):
            raise NobodyToAsk(
                f"Nothing was sent: this project has no yes to use {host}. Say yes when asked, set "
                f"{variable_for('provider')}={self._settings.provider}, or use /config provider on-device."
            )
        trust.record(self._project, "host", host)


def stoppable[Item](source: Generator[Item], stop: threading.Event) -> Iterator[Item]:
    """Drive `source` from a side thread, so that Stop never waits on a socket."""
    items: queue.SimpleQueue[tuple[Item] | Exception | None] = queue.SimpleQueue()
    abandoned = threading.Event()
    threading.Thread(
        target=_pump, args=(source, items, abandoned), name="localcode-model", daemon=True
    ).start()
    try:
        while not stop.is_set():
            try:
                item = items.get(timeout=_STOP_CHECK_SECONDS)
            except queue.Empty:
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item[0]
        raise KeyboardInterrupt
    finally:
        abandoned.set()


def _pump[Item](
    source: Generator[Item],
    items: queue.SimpleQueue[tuple[Item] | Exception | None],
    abandoned: threading.Event,
) -> None:
    try:
        with closing(source):
            for item in source:
                if abandoned.is_set():
                    break
                items.put((item,))
    except Exception as error:  # noqa: BLE001 - raised again on the turn's thread
        items.put(error)
    finally:
        items.put(None)
