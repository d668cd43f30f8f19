"""Editing `mcp.json`, and trying its servers with the product's own client."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

from localcode_jupyter.errors import ToolError
from localcode_jupyter.files import read_text
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.kit.place import current_project
from localcode_jupyter.kit.results import save
from localcode_jupyter.masking import mask
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.trust import content_accepted
from localcode_jupyter.providers import background
from localcode_jupyter.tools.mcp_client import list_tools
from localcode_jupyter.tools.mcp_config import Definition, Server, read_configuration


def add_mcp_server(
    name: str,
    command_or_address: str,
    *,
    env: dict[str, str] | None = None,
    headers: dict[str, str] | None = None,
    everywhere: bool = False,
) -> None:
    """A server is saved only once it has answered."""
    project = current_project()
    file = ensure_home() / "mcp.json" if everywhere else _files(project)[0]
    entry = _entry(command_or_address, env, headers)
    if not everywhere and mask(text := json.dumps(entry)) != text:
        raise ToolError("A project's mcp.json is shared, so write its secret as ${VARIABLE}.")
    for other in _files(project):
        if _entries(_read(other)).get(name, entry) != entry:
            raise ToolError(f"{other} has another server named {name}. Remove it first, or use a new name.")
    tools = _tools(Server(name, Definition.model_validate(entry), file), project)
    document = _read(file)
    _entries(document)[name] = entry
    _write(file, document)
    print(f"Added {name} to {project.label(file)}. Its tools: {tools}.")


def remove_mcp_server(name: str) -> None:
    project = current_project()
    documents = {file: _read(file) for file in _files(project)}
    holders = [file for file, document in documents.items() if name in _entries(document)]
    if not holders:
        names = [*_entries(document) for document in documents.values()]
        raise ToolError(f"There is no MCP server {name!r}. There are: {', '.join(names) or 'none'}.")
    for file in holders:
        del _entries(documents[file])[name]
        _write(file, documents[file])
        print(f"Removed {name} from {project.label(file)}.")


def check_mcp_servers() -> None:
    project = current_project()
    configuration = read_configuration(project)
    lines = [f"{name}: {_state(server, project)}" for name, server in configuration.servers.items()]
    print("\n".join(lines + configuration.problems) or "There are no MCP servers.")


def _state(server: Server, project: Project) -> str:
    if server.to_accept and not content_accepted(server.file, server.to_accept):
        return "not started, since the user has not accepted its file. The mcp tool will ask them."
    try:
        return f"works. Its tools: {_tools(server, project)}."
    except ToolError as error:
        return str(error)


def _tools(server: Server, project: Project) -> str:
    return ", ".join(tool.name for tool in background.run(list_tools(server, project))) or "none"


def _entry(target: str, env: dict[str, str] | None, headers: dict[str, str] | None) -> dict[str, Any]:
    entry: dict[str, Any]
    if target.startswith(("http://", "https://")):
        entry = {
            "type": "sse" if target.rstrip("/").endswith("/sse") else "",
            "url": target,
            "headers": headers,
        }
    else:
        words = (
            [word.strip('"') for word in shlex.split(target, posix=False)]
            if os.name == "nt"
            else shlex.split(target)
        )
        if not words:
            raise ToolError("Give the command that starts the server, or its address.")
        entry = {"command": words[0], "args": words[1:], "env": env}
    return {key: value for key, value in entry.items() if value}


def _files(project: Project) -> tuple[Path, Path]:
    return project.folder / ".agents" / "mcp.json", home_folder() / "mcp.json"


def _read(file: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(file).strip() or "{}")
        if isinstance(document, dict) and isinstance(_entries(document), dict):
            return document
        raise ValueError("it holds no table of servers")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ToolError(
            f"{file} could not be read, and was left as it is: {error}. Mend it first."
        ) from error


def _entries(document: dict[str, Any]) -> Any:
    return document.setdefault(
        "servers" if "servers" in document and "mcpServers" not in document else "mcpServers", {}
    )


def _write(file: Path, document: dict[str, Any]) -> None:
    save(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
