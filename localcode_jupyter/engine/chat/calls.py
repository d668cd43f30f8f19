"""The two shapes that tool calls take. Each has a parser, and a grammar that keeps calls well-formed.

In the fixed texts that describe a syntax, a newline is one that the model may leave out.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from localcode_jupyter.conversation import ToolCall, ToolSpec
from localcode_jupyter.engine.chat import gbnf

_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


@dataclass(frozen=True, kw_only=True)
class _Calls:
    """Between `opening` and `closing`, each call is `head`, a name, a neck, the arguments and `tail`."""

    opener: str
    """The text that shows that calls have begun."""
    opening: str = ""
    head: str
    necks: tuple[str, ...]
    tail: str
    closing: str = ""
    parallel: bool = True

    def parse(self, text: str, tools: Sequence[ToolSpec]) -> list[ToolCall]:
        """The calls that are whole in `text`."""
        schemas = {tool.name: tool.parameters.get("properties", {}) for tool in tools}
        start = re.compile(rf"{_loose(self.head)}([\w.:-]+)(?:{_any_of(self.necks)})")
        tail = re.compile(rf"\s*{_loose(self.tail)}")
        calls, position = [], 0
        while begun := start.search(text, position):
            try:
                arguments, position = self._arguments(text, begun.end(), schemas.get(begun[1], {}))
            except ValueError, RecursionError:
                break
            # A call that was cut off may lack the argument that made it safe.
            if not tail.match(text, position):
                break
            calls.append(ToolCall(begun[1], json.dumps(arguments, ensure_ascii=False)))
        return calls

    def grammar(self, tools: Sequence[ToolSpec]) -> str:
        neck = gbnf.either(map(gbnf.loose, self.necks))
        named = (f"{gbnf.exact(tool.name)} {neck} {self._arguments_rule(tool)}" for tool in tools)
        more = "(call blank)*" if self.parallel else ""
        rules = [
            f"root ::= {gbnf.loose(self.opening)} call blank {more} {gbnf.loose(self.closing)}",
            r'blank ::= "\n"{0,2}',
            f"call ::= {gbnf.loose(self.head)} {gbnf.either(named)} {gbnf.loose(self.tail)}",
        ]
        return "\n".join([*rules, *self._value_rules(), ""])

    def _arguments(self, text: str, position: int, schemas: dict[str, Any]) -> tuple[Any, int]:
        raise NotImplementedError

    def _arguments_rule(self, tool: ToolSpec) -> str:
        raise NotImplementedError

    def _value_rules(self) -> list[str]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class TaggedCalls(_Calls):
    """Each argument is `key_head`, its key, one of `key_necks`, the bare value, and `value_tail`."""

    key_head: str
    key_necks: tuple[str, ...]
    """Where there are two, the first announces a string and the second JSON. Else the schema decides."""
    value_tail: str
    framed: bool = False
    """A newline stands on each side of a value, unless the model forgets it."""

    def _arguments(self, text: str, position: int, schemas: dict[str, Any]) -> tuple[Any, int]:
        key_head, end = _loose(self.key_head), re.escape(self.value_tail)
        if self.framed:  # With no newline before it, the tag may be part of the value: what follows decides.
            end = rf"(?:\n{end}|{end}(?=\s*(?:{key_head}|{_loose(self.tail)})))"
        argument = re.compile(rf"\s*{key_head}([^<>\"\n]+)({_any_of(self.key_necks)})(.*?){end}", re.DOTALL)
        arguments = {}
        while found := argument.match(text, position):
            key, neck, value = found.groups()
            value = value.removeprefix("\n") if self.framed else value
            is_text = neck == self.key_necks[0] if self.key_necks[1:] else _takes_text(schemas.get(key))
            arguments[key] = value if is_text else _typed(value)
            position = found.end()
        return arguments, position

    def _arguments_rule(self, tool: ToolSpec) -> str:
        keys = gbnf.either(map(gbnf.exact, tool.parameters.get("properties", {})))
        neck = gbnf.either(map(gbnf.loose, self.key_necks))
        rule = f'({gbnf.loose(self.key_head)} {keys} {neck} value-0 "\\n"?)*'
        return rule if tool.parameters.get("properties") else ""

    def _value_rules(self) -> list[str]:
        if not self.framed:
            return gbnf.up_to("value", self.value_tail)
        first, *others = gbnf.up_to("value", f"\n{self.value_tail}")
        return [f"{first} | {gbnf.exact(self.value_tail)}", *others]


@dataclass(frozen=True, kw_only=True)
class ObjectCalls(_Calls):
    """The arguments are a JSON object or, given a `quote`, one with bare keys and unescaped strings."""

    quote: str = ""

    def _arguments(self, text: str, position: int, schemas: dict[str, Any]) -> tuple[Any, int]:
        if not self.quote:
            return json.JSONDecoder(strict=False).raw_decode(text, position)
        parts, depth = [], 0
        for part, end in self._as_json(text, position):
            parts.append(part)
            depth += {"{": 1, "}": -1}.get(part, 0)
            if depth == 0:
                return json.loads("".join(parts)), end
        raise ValueError("The arguments do not end.")

    def _as_json(self, text: str, position: int) -> Iterator[tuple[str, int]]:
        quote = re.escape(self.quote)
        for found in re.compile(rf"{quote}(.*?){quote}|([\w-]+)(?=:)|.", re.DOTALL).finditer(text, position):
            yield json.dumps(found[found.lastindex]) if found.lastindex else found[0], found.end()

    def _arguments_rule(self, tool: ToolSpec) -> str:
        return "object"

    def _value_rules(self) -> list[str]:
        if not self.quote:
            return [*gbnf.NESTED_VALUES, gbnf.JSON_STRING, "key ::= string"]
        strings = [f"string ::= {gbnf.exact(self.quote)} quoted-0", *gbnf.up_to("quoted", self.quote)]
        return [*gbnf.NESTED_VALUES, *strings, "key ::= [a-zA-Z0-9_-]+ | string"]


def _loose(fixed: str) -> str:
    return r"\s*".join(map(re.escape, re.split(r"\s+", fixed)))


def _any_of(choices: Sequence[str]) -> str:
    return "|".join(map(_loose, choices))


def _takes_text(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    choices = schema.get("anyOf") or schema.get("oneOf")
    return any(map(_takes_text, choices)) if choices else "string" in schema.get("type", "string")


def _typed(value: str) -> Any:
    try:
        return json.loads(_PYTHON_WORDS.get(value.strip(), value))
    except ValueError, RecursionError:
        return value  # The tool then tells the model what is wrong with it.
