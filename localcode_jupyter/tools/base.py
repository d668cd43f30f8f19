"""What every tool is made of."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from localcode_jupyter.conversation import Image, ToolSpec
from localcode_jupyter.errors import ToolError
from localcode_jupyter.masking import MASK
lazy from localcode_jupyter.events import Output, User
lazy from localcode_jupyter.project.locate import Project
lazy from localcode_jupyter.project.skills import Skills
lazy from localcode_jupyter.settings import Settings
lazy from localcode_jupyter.tools.namespace import Namespace
lazy from localcode_jupyter.tools.notebook import Notebook


class Access(Enum):
    """The kinds of thing that a user allows. A value completes "The agent wants to ..."."""

    READ = "read the workspace"
    READ_PRIVATE = "read a file that may be private"
    MEMORY = "change its memory"
    EDIT_CELLS = "edit the notebook"
    WRITE = "write a file"
    WRITE_PROTECTED = "write a file that steers the agent or git"
    PYTHON = "run Python"
    SHELL = "run a command"
    SEARCH = "search the web"
    FETCH = "fetch a web address"
    MCP = "use an MCP server"


@dataclass(frozen=True)
class Change:
    """Something that `/undo` can take back. `revert` raises `ToolError` if it has changed since."""

    label: str
    revert: Callable[[], None]


@dataclass(frozen=True)
class Outcome:
    text: str
    """For the model, whole: the loop masks secrets and shortens it."""
    remark: str = ""
    """One line for the user. It is saved in the notebook."""
    is_error: bool = False
    images: tuple[Image, ...] = ()
    changes: tuple[Change, ...] = ()
    effects: tuple[str, ...] = ()
    """Lines for the model that depend on what was there before, so replay does not compare them."""


@dataclass(frozen=True)
class Intent:
    """What a call will do, in the words that the user approves."""

    access: Access
    title: str
    detail: str = ""
    """The exact code, command, address or diff."""
    language: str = ""


@dataclass(frozen=True)
class Action:
    intent: Intent
    run: Callable[[], Outcome]


@dataclass(frozen=True)
class Workbench:
    """What tools act on."""

    project: Project
    settings: Settings
    namespace: Namespace
    notebook: Notebook
    user: User
    skills: Skills
    result_room: int
    """Characters of a result that reach the model uncut."""
    stop: threading.Event
    """Set on Stop. A tool that waits checks it, cleans up and raises `KeyboardInterrupt`."""
    emit: Callable[[Output], None]
    """Show the user an output of the running call. It is saved in the notebook."""
    require: Callable[[Intent], None]
    """Get a further approval in mid-call. Raises if it is refused."""
    replaying: bool = False
    """The call is a recorded one, so what it asks for may be so already."""


class Tool(BaseModel):
    """The fields are the arguments, and the docstring is the description that the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    name: ClassVar[str]

    @classmethod
    def available(cls, project: Project, settings: Settings) -> bool:
        return True

    @classmethod
    def spec(cls) -> ToolSpec:
        schema = cls.model_json_schema()
        parameters = {
            "type": "object",
            "properties": {name: _terse(part) for name, part in schema["properties"].items()},
            "required": schema.get("required", []),
        }
        return ToolSpec(cls.name, " ".join(schema["description"].split()), parameters)

    @abstractmethod
    def plan(self, bench: Workbench) -> Action:
        """Work out what the call would do, changing nothing. Raise `ToolError` if it cannot be done."""


def refuse_mask(text: str) -> None:
    if MASK in text:
        raise ToolError(
            f"{MASK} only stands in for a secret, and using it would lose the real value. "
            "Use the variable or file that holds it, or edit the text around it."
        )


def _terse(schema: dict[str, Any]) -> dict[str, Any]:
    # Every character of a schema is read before the user's first word.
    return {key: value for key, value in schema.items() if key in {"type", "enum", "description", "items"}}
