"""All that one turn works with."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

from localcode_jupyter.agent.connection import Connection
from localcode_jupyter.agent.knowledge import Knowledge
from localcode_jupyter.agent.permissions import Permissions
from localcode_jupyter.agent.toolbox import available_tools
from localcode_jupyter.events import User
from localcode_jupyter.masking import mask
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.threads.records import Thread, Turn
from localcode_jupyter.project.threads.store import ThreadStore
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools.base import Change, Tool
from localcode_jupyter.tools.namespace import Namespace
from localcode_jupyter.tools.notebook import Notebook


@dataclass
class Scope:
    project: Project
    settings: Settings
    knowledge: Knowledge
    store: ThreadStore
    thread: Thread
    history: list[Turn]
    """The turns that the model is sent, ending with this one once it has begun."""
    namespace: Namespace
    notebook: Notebook
    user: User
    permissions: Permissions
    stop: threading.Event = field(default_factory=threading.Event)
    answer_now: threading.Event = field(default_factory=threading.Event)
    changes: list[Change] = field(default_factory=list)

    @property
    def turn(self) -> Turn:
        return self.history[-1]

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.settings, self.project, self.user, self.stop)

    @cached_property
    def tools(self) -> dict[str, type[Tool]]:
        return available_tools(self.project, self.settings)

    def mask(self, text: str) -> str:
        return mask(text, self.namespace.secrets())
