"""Rendering a conversation with a model's own chat template, which is untrusted code."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from localcode_jupyter.conversation import AssistantMessage, Message, ToolResult, ToolSpec, UserMessage
from localcode_jupyter.engine.chat.dialects import dialect_of
from localcode_jupyter.errors import ModelError
from localcode_jupyter.settings import Effort

type Turn = dict[str, Any]

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
TOOL_LESSON = """You can call these functions:
{tools}

To call one, write:
<tool_call>
{{"name": "its name", "arguments": {{"key": "value"}}}}
</tool_call>"""


@dataclass(frozen=True)
class Chat:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    effort: Effort = "high"
    thinks: bool = True


class ChatTemplate:
    def __init__(self, source: str, bos: str = "", eos: str = "") -> None:
        self.source = source or CHATML
        self.dialect = dialect_of(self.source)
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters.update(tojson=_to_json, from_json=json.loads)
        # A date in the prompt would void the saved context every midnight.
        environment.globals.update(raise_exception=_refuse, strftime_now=lambda _: "unknown")
        environment.globals.update(bos_token=bos, eos_token=eos)
        try:
            self._template = environment.from_string(re.sub(r"{%-? *(end)?generation *-?%}", "", self.source))
        except TemplateError as error:
            raise _unusable(error) from error
        self._takes_system = self._renders_system_text()

    def turns(self, chat: Chat) -> list[Turn]:
        """The conversation in the shape that templates expect."""
        system = chat.system
        turns = [self._turn(message) for message in chat.messages]
        if not self.dialect.knows_tools:
            turns = list(map(_as_plain_text, turns))
            if chat.tools:
                listed = "\n".join(_to_json(asdict(tool)) for tool in chat.tools)
                system = f"{system}\n\n{TOOL_LESSON.format(tools=listed)}".lstrip()
        if not self.dialect.calls.parallel:
            turns = list(_one_call_at_a_time(turns))
        if system:
            turns.insert(0, {"role": "system" if self._takes_system else "user", "content": system})
        return turns if self.dialect.knows_tools else list(_alternating(turns))

    def variables(self, chat: Chat) -> dict[str, Any]:
        variables: dict[str, Any] = {"messages": self.turns(chat), "enable_thinking": chat.thinks}
        if chat.tools and self.dialect.knows_tools:
            variables["tools"] = [{"type": "function", "function": asdict(tool)} for tool in chat.tools]
        if chat.effort in self.dialect.efforts:
            variables["reasoning_effort"] = self.dialect.efforts[chat.effort]
        return variables

    def render(self, variables: dict[str, Any]) -> str:
        try:
            return self._template.render(variables, add_generation_prompt=True)
        except (TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise _unusable(error) from error

    def _turn(self, message: Message) -> Turn:
        match message:
            case UserMessage():
                return {"role": "user", "content": message.content}
            case ToolResult():
                return {"role": "tool", "content": message.text, "tool_call_id": message.call_id}
            case AssistantMessage():
                return self._reply(message)

    def _reply(self, message: AssistantMessage) -> Turn:
        text, thinking = message.text, message.thinking
        if message.calls and not self.dialect.text_beside_calls:
            text, thinking = "", thinking or text
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.parsed_arguments},
            }
            for call in message.calls
        ]
        turn = {"role": "assistant", "content": text, "reasoning_content": thinking}
        return turn | {key: value for key, value in (("thinking", thinking), ("tool_calls", calls)) if value}

    def _renders_system_text(self) -> bool:
        turns = [{"role": "system", "content": "§"}, {"role": "user", "content": "?"}]
        try:
            return "§" in self.render({"messages": turns})
        except ModelError:
            return False


def _as_plain_text(turn: Turn) -> Turn:
    if turn["role"] == "tool":
        return {"role": "user", "content": f"<tool_response>\n{turn['content']}\n</tool_response>"}
    calls = (
        f"<tool_call>\n{_to_json(call['function'])}\n</tool_call>" for call in turn.get("tool_calls", [])
    )
    return {"role": turn["role"], "content": "\n".join(filter(None, [turn["content"], *calls]))}


def _alternating(turns: list[Turn]) -> Iterator[Turn]:
    for role, same in groupby(turns, lambda turn: turn["role"]):
        yield {"role": role, "content": "\n\n".join(turn["content"] for turn in same)}


def _one_call_at_a_time(turns: list[Turn]) -> Iterator[Turn]:
    later_calls: dict[str, Turn] = {}
    for turn in turns:
        if call := later_calls.pop(turn.get("tool_call_id", ""), None):
            yield {"role": "assistant", "content": "", "tool_calls": [call]}
        later_calls |= {call["id"]: call for call in turn.get("tool_calls", [])[1:]}
        yield turn | {"tool_calls": turn["tool_calls"][:1]} if "tool_calls" in turn else turn


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


def _unusable(error: Exception) -> ModelError:
    reason = str(error).rstrip(".")
    return ModelError(f"The model's chat template failed: {reason}. Try /new, or another model with /model.")
