"""The `mcp` tool: one way to the tools of every MCP server, so that the prompt never grows with them."""

import asyncio
import json
from contextlib import suppress
from typing import Any, ClassVar

from pydantic import Field, field_validator
from pydantic_core import from_json

from localcode_jupyter.errors import NobodyToAsk, ToolError
from localcode_jupyter.events import YES_OR_NO, Question
from localcode_jupyter.masking import mask
from localcode_jupyter.project.trust import accept_content, content_accepted
from localcode_jupyter.providers import background
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench
from localcode_jupyter.tools.mcp_config import Configuration, Server, read_configuration
lazy from localcode_jupyter.project.locate import Project
lazy from localcode_jupyter.settings import Settings
lazy from localcode_jupyter.tools.mcp_client import call_tool, list_tools
lazy from localcode_jupyter.tools.mcp_text import describe, outcome_of, summarise


class Mcp(Tool):
    """Call a tool of the user's MCP servers. Give nothing to list all tools, or only server for schemas."""

    name: ClassVar[str] = "mcp"
    server: str = ""
    tool: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict)

    @field_validator("arguments", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """Models often write a nested object as a string."""
        if isinstance(value, str):
            with suppress(ValueError):
                return from_json(value or "{}")  # With the same limit on nesting as other arguments.
        return {} if value is None else value

    @classmethod
    def available(cls, project: Project, settings: Settings) -> bool:
        configuration = read_configuration(project)
        return bool(configuration.servers or configuration.problems)

    def plan(self, bench: Workbench) -> Action:
        configuration = read_configuration(bench.project)
        if configuration.servers and not (self.server or self.tool):
            targets = "\n".join(_target(server) for server in configuration.servers.values())
            intent = Intent(Access.MCP, "List the tools of all MCP servers", targets)
            return Action(intent, lambda: _list_all(configuration, bench))
        server = self._chosen(configuration)
        if self.tool:
            arguments = json.dumps(self.arguments, indent=2, ensure_ascii=False)
            intent = Intent(Access.MCP, f"Call {self.tool} on {server.name}", arguments, "json")
        else:
            intent = Intent(Access.MCP, f"List the tools of {server.name}", _target(server))
        return Action(intent, lambda: self._use(server, bench))

    def _chosen(self, configuration: Configuration) -> Server:
        servers = configuration.servers
        name = self.server or (next(iter(servers)) if len(servers) == 1 else "")
        if name not in servers:
            choice = f"Set server to one of: {', '.join(servers)}." if servers else "There is no MCP server."
            raise ToolError(" ".join([choice, *configuration.problems]))
        return servers[name]

    def _use(self, server: Server, bench: Workbench) -> Outcome:
        if not _is_accepted(server, bench):
            raise ToolError(_declined(server))
        tools = {tool.name: tool for tool in background.run(list_tools(server, bench.project), bench.stop)}
        if not self.tool:
            return Outcome("\n\n".join(map(describe, tools.values())), f"{len(tools)} tools")
        if self.tool not in tools:
            raise ToolError(f"{server.name} has no tool {self.tool!r}. It has:\n{summarise(tools.values())}")
        result = background.run(call_tool(server, bench.project, self.tool, self.arguments), bench.stop)
        return outcome_of(result, tools[self.tool])


def _list_all(configuration: Configuration, bench: Workbench) -> Outcome:
    servers = configuration.servers.values()
    from_project = next((server for server in servers if server.to_accept), None)
    accepted = from_project is None or _is_accepted(from_project, bench)
    problems = list(configuration.problems)

    async def section(server: Server) -> str:
        try:
            if server.to_accept and not accepted:
                raise ToolError(_declined(server))
            return f"Server {server.name}:\n{summarise(await list_tools(server, bench.project))}"
        except ToolError as error:
            problems.append(str(error))
            return ""

    async def all_sections() -> list[str]:
        return list(filter(None, await asyncio.gather(*map(section, servers))))

    sections = background.run(all_sections(), bench.stop)
    remark = " ".join(problem.partition("\n")[0] for problem in sorted(problems))
    return Outcome("\n\n".join(sections + sorted(problems)), remark, is_error=not sections)


def _is_accepted(server: Server, bench: Workbench) -> bool:
    """A project's file needs a yes to its exact text, in every permission mode."""
    if not server.to_accept or content_accepted(server.file, server.to_accept):
        return True
    title = f"Use the MCP servers in {server.file}? Its commands will run with your rights."
    answer = bench.user.ask(Question(title, YES_OR_NO, server.to_accept, "json"))
    if answer is None:
        raise NobodyToAsk(
            f"{server.file} has not been accepted, and nobody can be asked here. "
            "Accept it once in a notebook, or copy its servers to mcp.json in ~/.localc."
        )
    if answer.key == "y":
        accept_content(server.file, server.to_accept)
    return answer.key == "y"


def _declined(server: Server) -> str:
    return f"The user did not accept {server.file}, so {server.name} was not started."


def _target(server: Server) -> str:
    return mask(f"{server.name}: {server.definition.target}")
