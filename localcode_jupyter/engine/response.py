"""A reply as the events, and the final object, of the OpenAI Responses format."""

import copy
import itertools
import time
import uuid
from collections.abc import Iterator
from typing import Any

from localcode_jupyter.conversation import ToolCall
from localcode_jupyter.engine.reply import Finished
from localcode_jupyter.engine.request import HostRequest
from localcode_jupyter.engine.speed import model_name
from localcode_jupyter.errors import ContextOverflow, ModelError
from localcode_jupyter.events import TextDelta, ThinkingDelta

type Json = dict[str, Any]


def error_of(error: ModelError) -> Json:
    if isinstance(error, ContextOverflow):
        return {"type": "invalid_request_error", "code": "context_length_exceeded", "message": str(error)}
    return {"type": "server_error", "code": "server_error", "message": str(error)}


class ResponseEncoder:
    def __init__(self, request: HostRequest) -> None:
        self._own_client = bool(request.localcode.ticket)
        self._numbers = itertools.count()
        self._output: list[Json] = []
        self._open: Json | None = None
        self.response: Json = {
            **request.model_dump(include={"instructions", "tool_choice", "max_output_tokens"}),
            "id": _new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": model_name(request.localcode.weights),
            "status": "in_progress",
            "output": self._output,
            "parallel_tool_calls": True,
            "tools": [tool.model_dump() | {"strict": False} for tool in request.tools or []],
        }

    def begin(self) -> Iterator[Json]:
        yield self._event("created", response=self.response)
        yield self._event("in_progress", response=self.response)

    def feed(self, event: object) -> Iterator[Json]:
        match event:
            case ThinkingDelta():
                yield from self._write("reasoning", event.text)
            case TextDelta():
                yield from self._write("message", event.text)
            case Finished():
                yield from self._finish(event)
            case ModelError():
                self.response |= {"status": "failed", "error": error_of(event)}
                yield self._event("failed", response=self.response)

    def _write(self, kind: str, text: str) -> Iterator[Json]:
        if not self._open or self._open["type"] != kind:
            yield from self._close()
            yield from self._begin_text(kind)
        part = self._output[-1]["content"][0]
        part["text"] += text
        yield self._part_event(f"{part['type']}.delta", delta=text, logprobs=[])

    def _begin_text(self, kind: str) -> Iterator[Json]:
        if kind == "reasoning":
            self._open = {"type": kind, "id": _new_id("rs"), "summary": [], "content": []}
            part: Json = {"type": "reasoning_text", "text": ""}
        else:
            self._open = {"type": kind, "id": _new_id("msg"), "role": "assistant", "content": []}
            part = {"type": "output_text", "text": "", "annotations": []}
        yield self._add(self._open)
        self._open["content"].append(part)
        yield self._part_event("content_part.added", part=part)

    def _close(self) -> Iterator[Json]:
        if self._open:
            part, self._open = self._open["content"][0], None
            yield self._part_event(f"{part['type']}.done", text=part["text"], logprobs=[])
            yield self._part_event("content_part.done", part=part)
            yield self._done()

    def _call(self, call: ToolCall) -> Iterator[Json]:
        item = {
            "type": "function_call",
            "id": _new_id("fc"),
            "call_id": call.id,
            "name": call.name,
            "arguments": "",
        }
        yield self._add(item)
        item["arguments"] = call.arguments
        yield self._item_event("function_call_arguments.delta", delta=call.arguments)
        yield self._item_event("function_call_arguments.done", arguments=call.arguments, name=call.name)
        yield self._done()

    def _finish(self, finished: Finished) -> Iterator[Json]:
        yield from self._close()
        for call in finished.message.calls:
            yield from self._call(call)
        usage = finished.usage
        self.response["usage"] = {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": finished.thinking_tokens},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }
        self.response["status"] = "completed"
        if finished.message.truncated:
            self.response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        if self._own_client:
            yield {"type": "localcode.tokens", "note": finished.note}
        yield self._event(self.response["status"], response=self.response)

    def _add(self, item: Json) -> Json:
        item["status"] = "in_progress"
        self._output.append(item)
        return self._event("output_item.added", output_index=len(self._output) - 1, item=item)

    def _done(self) -> Json:
        self._output[-1]["status"] = "completed"
        return self._event("output_item.done", output_index=len(self._output) - 1, item=self._output[-1])

    def _part_event(self, kind: str, **fields: Any) -> Json:
        return self._item_event(kind, content_index=0, **fields)

    def _item_event(self, kind: str, **fields: Any) -> Json:
        return self._event(kind, item_id=self._output[-1]["id"], output_index=len(self._output) - 1, **fields)

    def _event(self, kind: str, **fields: Any) -> Json:
        return {"type": f"response.{kind}", "sequence_number": next(self._numbers), **copy.deepcopy(fields)}


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"
