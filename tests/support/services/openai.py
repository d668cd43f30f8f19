import json
from typing import ClassVar

from openai.types import Model
from openai.types.responses import ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from tests.support.services.base import StandIn, conform, fresh, halves, require
from tests.support.web import json_reply


def _error(message, kind, code):
    return {"error": {"message": message, "type": kind, "code": code, "param": None}}


class OpenAIStandIn(StandIn):
    provider = "openai"
    base = "/v1"
    route = "/v1/responses"
    model = "gpt-6.2-sol"
    failures: ClassVar = {
        "no credit": (
            429,
            _error("You exceeded your current quota.", "insufficient_quota", "insufficient_quota"),
        ),
        "rate limit": (429, _error("Rate limit reached.", "tokens", "rate_limit_exceeded")),
        "overloaded": (503, _error("The engine is overloaded.", "server_error", None)),
        "overflow": (
            400,
            _error("Your input is too large.", "invalid_request_error", "context_length_exceeded"),
        ),
    }
    stream_error: ClassVar = {"type": "error", "code": "server_error", "message": "Try again.", "param": None}

    def __init__(self):
        super().__init__()
        self.efforts = {"low", "medium", "high", "xhigh", "max"}
        self._replies = []
        models = [
            conform(Model, {"id": name, "object": "model", "created": created, "owned_by": "openai"})
            for created, name in enumerate(["gpt-6-luna", "text-embedding-3-large", self.model])
        ]
        self.routes["/v1/models"] = json_reply({"object": "list", "data": models})

    def error(self, status, message):
        return _error(message, "invalid_request_error", "invalid_api_key" if status == 401 else None)

    def conversation(self, body):
        return body["input"]

    def check(self, body, headers):
        conform(ResponseCreateParamsStreaming, body)
        require(body.get("store") is False, "This organisation may not store responses.")
        require(not {"temperature", "top_p"} & set(body), "Unsupported parameter: 'temperature'.")
        effort = body.get("reasoning", {}).get("effort")
        require(effort in {None, *self.efforts}, f"Unsupported value for 'reasoning.effort': '{effort}'.")
        require(not any(tool["strict"] for tool in body.get("tools", [])), "Invalid schema for strict mode.")
        items = body["input"]
        calls, outputs = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(calls == outputs, "No tool output found for function call.")
        require(len(set(calls)) == len(calls), "Duplicate call_id.")
        for at, item in enumerate(items):
            if "id" in item:
                reply = next((reply for reply in self._replies if item in reply), None)
                require(reply, "invalid_encrypted_content: the item could not be verified.")
                start = at - reply.index(item)
                require(items[start : start + len(reply)] == reply, "An item lacks its 'reasoning' item.")

    def events(self, say, body):
        response = {
            "id": fresh("resp_"),
            "object": "response",
            "created_at": 0,
            "model": body["model"],
            "output": [],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
        }
        parts = [_reasoning(say.thinking, body)] if say.thinking else []
        parts += [_message(say.text, "commentary" if say.calls else "final_answer")] if say.text else []
        parts += [_call(name, json.dumps(arguments)) for name, arguments in say.calls]
        events = [{"type": "response.created", "response": response}]
        for index, (item, begun, deltas) in enumerate(parts):
            events += [
                {"type": "response.output_item.added", "output_index": index, "item": item | begun},
                *({**delta, "item_id": item["id"], "output_index": index} for delta in deltas),
                {"type": "response.output_item.done", "output_index": index, "item": item},
            ]
        self._replies.append([item for item, _, _ in parts])
        events.append(_ending(say, response | {"output": self._replies[-1]}))
        events = [event | {"sequence_number": number} for number, event in enumerate(events)]
        for event in events if self.checks else []:
            conform(ResponseStreamEvent, event)
        return events[:-1], events[-1:]


def _reasoning(thinking, body):
    shown = thinking if body.get("reasoning", {}).get("summary") else ""
    summary = [{"type": "summary_text", "text": shown}] if shown else []
    item = {
        "type": "reasoning",
        "id": fresh("rs_"),
        "summary": summary,
        "encrypted_content": fresh("sealed-"),
    }
    delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
    return (
        item,
        {"summary": [], "encrypted_content": "seal"},
        [delta | {"delta": part} for part in halves(shown)],
    )


def _message(text, phase):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {
        "type": "message",
        "id": fresh("msg_"),
        "role": "assistant",
        "status": "completed",
        "phase": phase,
    }
    deltas = [{"type": "response.content_part.added", "content_index": 0, "part": part | {"text": ""}}]
    delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
    deltas += [delta | {"delta": piece} for piece in halves(text)]
    return item | {"content": [part]}, {"content": [], "status": "in_progress"}, deltas


def _call(name, arguments):
    item = {"type": "function_call", "id": fresh("fc_"), "call_id": fresh("call_"), "name": name}
    deltas = [{"type": "response.function_call_arguments.delta", "delta": part} for part in halves(arguments)]
    return item | {"arguments": arguments}, {"arguments": ""}, deltas


def _ending(say, response):
    response["usage"] = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 120,
    }
    if say.ending == "length":
        cut = {"incomplete_details": {"reason": "max_output_tokens"}}
        return {"type": "response.incomplete", "response": response | cut}
    return {"type": "response.completed", "response": response}
