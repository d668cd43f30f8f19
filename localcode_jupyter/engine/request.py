"""A request in the OpenAI Responses format, with the fields that the host adds to it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from localcode_jupyter.conversation import (
    AssistantMessage,
    Message,
    ProviderState,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from localcode_jupyter.engine.chat.template import Chat
from localcode_jupyter.engine.options import HostOptions
from localcode_jupyter.settings import Effort

_EFFORTS: dict[str, Effort] = {
    "minimal": "low",
    "low": "low",
    "medium": "medium",
    "high": "high",
    "xhigh": "max",
    "max": "max",
}


def _joined(content: Any) -> Any:
    if not isinstance(content, list):
        return "" if content is None else content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("the on-device model reads only text")
    return "\n".join(part["text"] for part in content)


type Text = Annotated[str, BeforeValidator(_joined)]


class _Item(BaseModel):
    type: Literal["message", "reasoning", "function_call", "function_call_output"] = "message"
    role: Literal["user", "assistant", "system", "developer"] = "assistant"
    content: Text = ""
    encrypted_content: str | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = "{}"
    output: Text = ""


class _Tool(BaseModel):
    type: Literal["function"]
    name: str = Field(pattern=r"^[\w.:-]+$")
    description: str | None = None
    parameters: dict[str, Any] | None = None


class _NamedTool(BaseModel):
    type: Literal["function"]
    name: str


class _Reasoning(BaseModel):
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None


class _Format(BaseModel):
    type: Literal["text"] = "text"


class _TextOptions(BaseModel):
    format: _Format | None = None


class HostRequest(BaseModel):
    localcode: HostOptions
    input: list[_Item] = Field(default_factory=list)
    instructions: str | None = None
    tools: list[_Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | _NamedTool = "auto"
    reasoning: _Reasoning | None = None
    max_output_tokens: int | None = Field(default=None, gt=0)
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    seed: int | None = Field(default=None, ge=0)
    stream: bool | None = None
    text: _TextOptions | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_items(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        if body.get("previous_response_id") or body.get("conversation"):
            raise ValueError("nothing is stored here, so send the whole conversation as `input`")
        text = body.get("input")
        return body | {"input": [{"role": "user", "content": text}]} if isinstance(text, str) else body

    @model_validator(mode="after")
    def _can_be_met(self) -> HostRequest:
        if self.must_call and not self._offered_tools():
            raise ValueError("`tool_choice` asks for a tool that is not in `tools`")
        return self

    @property
    def thinking_budget(self) -> int:
        return 0 if self.reasoning and self.reasoning.effort == "none" else self.localcode.thinking_budget

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    def chat(self) -> Chat:
        orders = [
            self.instructions,
            *(item.content for item in self.input if item.role in ("system", "developer")),
        ]
        effort = _EFFORTS.get((self.reasoning and self.reasoning.effort) or "", self.localcode.effort)
        system = "\n\n".join(filter(None, orders))
        return Chat(
            system, list(_messages(self.input)), self._offered_tools(), effort, self.thinking_budget > 0
        )

    def _offered_tools(self) -> list[ToolSpec]:
        choice = self.tool_choice
        return [
            ToolSpec(
                tool.name, tool.description or "", tool.parameters or {"type": "object", "properties": {}}
            )
            for tool in self.tools or []
            if (choice.name == tool.name if isinstance(choice, _NamedTool) else choice != "none")
        ]


def _messages(items: list[_Item]) -> Iterator[Message]:
    """The items of one reply come one after another: reasoning, text and calls."""
    reply: AssistantMessage | None = None
    for item in items:
        is_reply = item.role == "assistant" and item.type != "function_call_output"
        if reply and (not is_reply or (item.type == "reasoning" and (reply.text or reply.calls))):
            yield reply
            reply = None
        if is_reply:
            reply = _with_item(reply or AssistantMessage(), item)
        elif item.type == "function_call_output":
            yield ToolResult(item.call_id, "", item.output)
        elif item.role == "user":
            yield UserMessage(item.content)
    if reply:
        yield reply


def _with_item(reply: AssistantMessage, item: _Item) -> AssistantMessage:
    if item.type == "reasoning":
        state = ProviderState("", item.encrypted_content) if item.encrypted_content else None
        return replace(reply, thinking=reply.thinking + item.content, state=state)
    if item.type == "function_call":
        return replace(reply, calls=(*reply.calls, ToolCall(item.name, item.arguments, item.call_id)))
    return replace(reply, text=f"{reply.text}\n\n{item.content}" if reply.text else item.content)
