"""MCP tools and their results, as a model reads them."""

import base64
import io
import json
from collections.abc import Iterable

from mcp import types

from localcode_jupyter.conversation import Image
from localcode_jupyter.errors import ToolError
from localcode_jupyter.text import clip
from localcode_jupyter.tools.base import Outcome
from localcode_jupyter.tools.formats import load_image


def summarise(tools: Iterable[types.Tool]) -> str:
    return "\n".join(map(_summary, tools)) or "(no tools)"


def describe(tool: types.Tool) -> str:
    schema = json.dumps(tool.input_schema, ensure_ascii=False)
    return f"{tool.name}: {(tool.description or '').strip()}\narguments: {schema}"


def outcome_of(result: types.CallToolResult, tool: types.Tool) -> Outcome:
    parts = [_part(content) for content in result.content]
    text = "\n".join(part for part in parts if isinstance(part, str))
    images = tuple(part for part in parts if isinstance(part, Image))
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    if result.is_error:
        return Outcome(f"{text}\n\n{describe(tool)}", text.partition("\n")[0], is_error=True)
    return Outcome(text, images=images)


def _summary(tool: types.Tool) -> str:
    required = tool.input_schema.get("required") or []
    names = (name if name in required else f"{name}?" for name in tool.input_schema.get("properties") or {})
    return f"- {tool.name}({', '.join(names)}): {clip(' '.join((tool.description or '').split()), 160)}"


def _part(content: types.ContentBlock) -> str | Image:
    match content:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{content.name}: {content.uri}"
        case types.ImageContent():
            try:  # An image that a service refuses would fail every later request of the thread.
                return load_image(io.BytesIO(base64.b64decode(content.data)))[0]
            except ToolError, ValueError:
                return "[An image that could not be read.]"
    return f"[Content of the kind {content.type} is left out.]"
