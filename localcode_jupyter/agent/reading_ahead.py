"""Letting the on-device model read a thread while the user is still writing."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from localcode_jupyter.agent.knowledge import Knowledge
from localcode_jupyter.agent.prompt import build_request
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.engine.models.fetch import installed_model
from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.events import Event, Question
from localcode_jupyter.project.locate import Project
from localcode_jupyter.settings import Settings


class _Nobody:
    def show(self, event: Event) -> None:
        pass

    def ask(self, question: Question) -> None:
        return None


def read_ahead(
    settings: Settings,
    project: Project,
    scope_with: Callable[[Knowledge], Scope],
    knowledge: Knowledge | None,
) -> None:
    """Never downloads, asks or tells: a fault will come up again with the real message."""
    if settings.provider != "on-device":
        return
    with suppress(LocalCodeError):
        if installed_model(settings, project.folder):
            unasked = (
                knowledge.silent()
                if knowledge and knowledge.project == project
                else Knowledge(project, memory=settings.memory)
            )
            scope = replace(scope_with(unasked), user=_Nobody())
            threading.Thread(target=_read, args=(scope,), name="localcode-read-ahead", daemon=True).start()


def _read(scope: Scope) -> None:
    with suppress(LocalCodeError):
        scope.connection.read_ahead(build_request(scope))
