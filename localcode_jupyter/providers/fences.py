"""Reading and writing calls as fenced blocks.

A `python` block is a call of the python tool. One that holds only `tools.NAME(...)` lines, with
literal arguments, calls those tools: small models write Python far better than JSON.
"""

import ast
import json
import re
import textwrap
from collections.abc import Sequence

from localcode_jupyter.conversation import ToolCall, ToolSpec
from localcode_jupyter.markup import fence_for

_OPENING = re.compile(r"(`{3,})[ \t]*(python3?|py|ipython)[ \t]*\r?\n", re.IGNORECASE)
_MAYBE_OPENING = re.compile(r"`+[ \t]*\w{0,7}[ \t\r]*\Z")


class FenceReader:
    """Finds the first block in a stream, however it is split."""

    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._tools = {tool.name: list(tool.parameters["properties"]) for tool in tools}
        self._text = ""
        self._passed = 0
        self._opening: re.Match[str] | None = None
        self._closing: re.Match[str] | None = None

    @property
    def finished(self) -> bool:
        return self._closing is not None

    def feed(self, text: str) -> str:
        """Returns the prose that is now sure to be prose."""
        self._text += text
        self._opening = self._opening or _OPENING.search(self._text, self._passed)
        if self._opening:
            self._closing = self._find_closing(self._opening, r"[ \t]*\r?\n")
        doubt = self._opening or _MAYBE_OPENING.search(self._text, self._passed)
        start, self._passed = self._passed, doubt.start() if doubt else len(self._text)
        return self._text[start : self._passed]

    def flush(self, *, whole: bool) -> tuple[str, tuple[ToolCall, ...]]:
        """The prose and the calls. Code that was cut off, so that the reply is not `whole`, never runs."""
        if self._opening is None:
            return self._text, ()
        closing = self._closing or self._find_closing(self._opening, r"\s*\Z")
        code = textwrap.dedent(self._text[self._opening.end() : closing.start() if closing else None]).strip(
            "\r\n"
        )
        if not (closing or whole) or not code.strip():
            return self._text, ()
        return self._text[: self._opening.start()].rstrip(), self._calls(code)

    def _find_closing(self, opening: re.Match[str], ending: str) -> re.Match[str] | None:
        return re.compile(rf"(?m)^[ \t]*{opening[1]}`*{ending}").search(self._text, opening.end())

    def _calls(self, code: str) -> tuple[ToolCall, ...]:
        try:
            calls = tuple(self._tool_call(statement) for statement in ast.parse(code).body)
        except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
            calls = ()
        return calls or (ToolCall("python", json.dumps({"code": code}, ensure_ascii=False)),)

    def _tool_call(self, statement: ast.stmt) -> ToolCall:
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), [ast.Call() as inner])):
                return self._tool_call(ast.Expr(inner))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("tools"), name), values, keywords)):
                names = [*self._tools.get(name, []), *(f"argument {n + 1}" for n in range(len(values)))]
                given = [*zip(names, values, strict=False), *((word.arg, word.value) for word in keywords)]
                return ToolCall(name, json.dumps({key: ast.literal_eval(value) for key, value in given}))
        raise ValueError("not a call of a tool")


def write_block(call: ToolCall) -> str:
    arguments = call.parsed_arguments
    if call.name == "python":
        code = str(arguments.get("code", ""))
    else:
        listed = ", ".join(f"{key}={_literal(value)}" for key, value in arguments.items())
        code = f"tools.{call.name}({listed})"
    fence = fence_for(code)
    return f"{fence}python\n{code}\n{fence}"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
