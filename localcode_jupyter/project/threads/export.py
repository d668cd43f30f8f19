"""A thread as a Markdown page or as a notebook. Thinking, memory and files that were read stay out."""

from collections.abc import Iterator
from typing import Any

lazy from nbformat import v4

from localcode_jupyter.conversation import ToolCall, ToolResult
from localcode_jupyter.markup import code_block, escape
from localcode_jupyter.project.threads.records import Thread
from localcode_jupyter.safe_markdown import safe_markdown

type _Step = tuple[ToolCall, ToolResult]


def as_markdown(thread: Thread) -> str:
    blocks = []
    for part in _parts(thread):
        if isinstance(part, str):
            blocks.append(part)
        else:
            blocks += [
                code_block(part[0].parsed_arguments["code"], "python"),
                code_block(part[1].text, "text"),
            ]
    return "\n\n".join(blocks) + "\n"


def as_notebook(thread: Thread) -> str:
    cells = [
        v4.new_markdown_cell(part) if isinstance(part, str) else _code_cell(*part) for part in _parts(thread)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return str(v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})))


def _code_cell(call: ToolCall, result: ToolResult) -> Any:
    outputs = [v4.new_output("stream", text=result.text)]
    outputs += [v4.new_output("display_data", {image.media_type: image.base64}) for image in result.images]
    tags = {"tags": ["raises-exception"]} if result.is_error else {}
    return v4.new_code_cell(call.parsed_arguments["code"], outputs=outputs, metadata=tags)


def _parts(thread: Thread) -> Iterator[str | _Step]:
    """Markdown, or Python that ran."""
    yield f"# {escape(thread.title)}"
    for turn in thread.turns:
        steps = iter(turn.steps)
        for message in turn.messages:
            if message.role == "tool":
                yield _step(*next(steps))
            elif message.text.strip():
                yield f"**{'You' if message.role == 'user' else 'Agent'}**\n\n{safe_markdown(message.text)}"


def _step(call: ToolCall, result: ToolResult) -> str | _Step:
    arguments = call.parsed_arguments
    if not result.ran:
        return f"*{escape(call.name)}: {escape(result.text)}*"
    if call.name == "python" and isinstance(arguments.get("code"), str):
        return call, result
    if call.name == "shell":
        return code_block(f"$ {arguments.get('command')}\n{result.text}", "console")
    subject = next((arguments[key] for key in ("path", "url", "query", "action") if key in arguments), "")
    return f"*{escape(f'{call.name} {subject}')}*"
