"""The tools that the model is offered, and reading a call into one."""

from functools import cache

from pydantic import ValidationError

from localcode_jupyter.conversation import ToolCall, ToolSpec
from localcode_jupyter.errors import ToolError
from localcode_jupyter.project.locate import Project
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools.base import Tool
from localcode_jupyter.tools.cells import NotebookTool
from localcode_jupyter.tools.edit import Edit
from localcode_jupyter.tools.mcp import Mcp
from localcode_jupyter.tools.memory import MemoryTool
from localcode_jupyter.tools.python import Python
from localcode_jupyter.tools.read import Read
from localcode_jupyter.tools.shell import Shell
from localcode_jupyter.tools.web_fetch import WebFetch
from localcode_jupyter.tools.web_search import WebSearch
from localcode_jupyter.tools.write import Write

TOOLS: tuple[type[Tool], ...] = (
    Python,
    NotebookTool,
    Read,
    Write,
    Edit,
    Shell,
    MemoryTool,
    WebSearch,
    WebFetch,
    Mcp,
)


def available_tools(project: Project, settings: Settings) -> dict[str, type[Tool]]:
    return {tool.name: tool for tool in TOOLS if tool.available(project, settings)}


@cache
def spec_of(tool: type[Tool]) -> ToolSpec:
    return tool.spec()


def read_call(call: ToolCall, tools: dict[str, type[Tool]]) -> Tool:
    if call.name not in tools:
        raise ToolError(f"There is no tool {call.name!r}. Use one of: {', '.join(tools)}.")
    tool = tools[call.name]
    try:
        return tool.model_validate_json(call.arguments.strip() or "{}")
    except ValidationError as error:
        faults = [": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()]
        raise ToolError(
            f"Bad arguments for {call.name}({', '.join(tool.model_fields)}). {'; '.join(faults)}."
        ) from None
