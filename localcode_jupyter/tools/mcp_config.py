"""The MCP servers that home's and the project's `mcp.json` name."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
lazy import json5  # Editors allow comments and trailing commas in this file.

from localcode_jupyter.errors import ToolError
from localcode_jupyter.home import home_folder
from localcode_jupyter.project.documents import read_document, reason
from localcode_jupyter.project.locate import Project
from localcode_jupyter.text import parse_json

_LONGEST_FILE = 100_000
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Definition:
        if bool(self.command) == bool(self.url) and not self.disabled:
            raise ValueError("it needs either a command or a url")
        return self

    @property
    def target(self) -> str:
        return self.url or shlex.join([self.command, *self.args])

    def expanded(self) -> Definition:
        return Definition.model_validate(_expand(self.model_dump()))


@dataclass(frozen=True)
class Server:
    name: str
    definition: Definition
    file: Path
    to_accept: str = ""
    """The text of a project's file, as it was when this definition was read from it."""


@dataclass
class Configuration:
    servers: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_configuration(project: Project) -> Configuration:
    """Home comes last and wins, so that no project can stand in for a server of the user's."""
    configuration = Configuration()
    _add_file(configuration, project.folder / ".agents" / "mcp.json", from_project=True)
    _add_file(configuration, home_folder() / "mcp.json", from_project=False)
    return configuration


def _add_file(configuration: Configuration, file: Path, *, from_project: bool) -> None:
    try:
        text = read_document(file, _LONGEST_FILE)
        entries = _entries(text)
    except FileNotFoundError, NotADirectoryError:
        return
    except (OSError, ValueError) as error:
        cause = (
            reason(error)
            if isinstance(error, OSError | UnicodeError)
            else str(error).replace("<string>:", "line ")
        )
        configuration.problems.append(f"{file} could not be read: {cause}.")
        return
    for name, entry in entries.items():
        try:
            definition = Definition.model_validate(entry)
        except ValidationError as error:
            faults = "; ".join(": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
            configuration.problems.append(f"The server {name} in {file} is not valid: {faults}.")
            continue
        configuration.servers[name] = Server(name, definition, file, text if from_project else "")
        if definition.disabled:
            del configuration.servers[name]


@lru_cache
def _entries(text: str) -> dict[str, Any]:
    match _parsed(text):
        case {"mcpServers": dict(entries)} | {"servers": dict(entries)}:
            return entries
        case dict(document) if not document:
            return {}
    raise ValueError('it must look like {"mcpServers": {"name": {"command": "..."}}}')


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return parse_json(text)  # Hundreds of times quicker, and most files need no more.
    try:
        return json5.loads(text.strip() or "{}")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _expand(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expand(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_expand(part) for part in value]
    return _VARIABLE.sub(_value_of, value) if isinstance(value, str) else value


def _value_of(variable: re.Match[str]) -> str:
    name, default = variable.groups()
    if name not in os.environ and default is None:
        raise ToolError(f"mcp.json uses the variable {name}, which is not set in this kernel.")
    return os.environ.get(name) or default or ""
