import itertools
import json
from typing import ClassVar

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from tests.support.services.base import StandIn, conform, fresh, halves, require
from tests.support.web import json_reply


def _error(code, message, error_type=None):
    return {"error": {"code": code, "message": message, "metadata": {"error_type": error_type}}}


def _without(mapping, keys):
    return {key: value for key, value in mapping.items() if key not in keys}


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


class ChatStandIn(StandIn):
    named_events = False
    own_fields = ()
    own_message_fields = ()
    failures: ClassVar = {
        "no credit": (402, _error(402, "Insufficient credits.")),
        "rate limit": (429, _error(429, "Rate limit exceeded.")),
        "overloaded": (529, _error(529, "The provider is overloaded.")),
        "overflow": (400, _error(400, "The input is too large.", "context_length_exceeded")),
    }
    stream_error: ClassVar = {**_error(502, "Provider disconnected"), "choices": [{"finish_reason": "error"}]}

    def error(self, status, message):
        return _error(status, message)

    def conversation(self, body):
        return body["messages"]

    def check(self, body, headers):
        messages = [_without(message, self.own_message_fields) for message in body["messages"]]
        conform(CompletionCreateParamsStreaming, _without(body, self.own_fields) | {"messages": messages})
        roles = [message["role"] for message in messages]
        require(("user", "user") not in itertools.pairwise(roles), "Conversation roles must alternate.")
        waiting = []
        for message in [*messages, {"role": "end"}]:
            if message["role"] == "tool":
                require(
                    waiting and message["tool_call_id"] == waiting.pop(0), "A tool message answers no call."
                )
                continue
            require(not waiting, "A message with 'tool_calls' must be followed by tool messages.")
            calls = message.get("tool_calls", [])
            require(
                all(_is_object(call["function"]["arguments"]) for call in calls), "Invalid JSON in a call."
            )
            waiting = [call["id"] for call in calls]

    def events(self, say, body):
        ids = [self.call_id(name) for name, _ in say.calls]
        deltas = [{"role": "assistant", "content": ""}, *self.reasoning(say.thinking, ids)]
        deltas += [{"content": part} for part in halves(say.text)]
        pieces = [halves(json.dumps(arguments)) for _, arguments in say.calls]
        for index, (name, _) in enumerate(say.calls):
            function = {"name": name, "arguments": pieces[index][0]}
            deltas.append(
                {"tool_calls": [{"index": index, "id": ids[index], "type": "function", "function": function}]}
            )
        for index, (_, rest) in enumerate(pieces):  # Parallel calls may interleave.
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
        reason = "length" if say.ending == "length" else "tool_calls" if say.calls else "stop"
        end = [
            self._chunk({}, reason),
            *(self._chunk() | {"usage": usage} for usage in self.usage(body)),
            "[DONE]",
        ]
        return [self._chunk(delta) for delta in deltas], end

    def usage(self, body):
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        return [usage | {"prompt_tokens_details": {"cached_tokens": 60}}]

    def call_id(self, name):
        return fresh("call_")

    def _chunk(self, delta=None, reason=None):
        def chunk(delta):
            choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": reason}]
            return {
                "id": "1",
                "object": "chat.completion.chunk",
                "created": 0,
                "model": self.model,
                "choices": choices,
            }

        if self.checks:
            conform(ChatCompletionChunk, chunk(delta and _without(delta, self.own_message_fields)))
        return chunk(delta)


class VllmStandIn(ChatStandIn):
    provider = "openai-compatible"
    base = "/v1"
    route = "/v1/chat/completions"
    model = "Qwen/Qwen3.8-27B"
    own_message_fields = ("reasoning",)
    failures: ClassVar = ChatStandIn.failures | {
        "overflow": (
            400,
            {"object": "error", "message": "This model's maximum context length is 262144 tokens."},
        )
    }

    def __init__(self):
        super().__init__()
        self.efforts = {"none", "low", "medium", "high", "max"}
        self.sees_images = True
        self.routes["/v1/models"] = json_reply({"data": [{"id": self.model, "max_model_len": 262_144}]})

    def check(self, body, headers):
        super().check(body, headers)
        effort = body.get("reasoning_effort")
        require(effort in {None, *self.efforts}, f"Unexpected reasoning effort {effort}.")
        require(
            self.sees_images or "image_url" not in json.dumps(body), f"{self.model} is not a multimodal model"
        )

    def reasoning(self, thinking, call_ids):
        return [{"reasoning": part} for part in halves(thinking)]

    def usage(self, body):
        return super().usage(body) if body.get("stream_options", {}).get("include_usage") else []

    def call_id(self, name):
        return fresh(f"functions.{name}:")  # As Kimi's parser makes them; Anthropic refuses such ids.


class OpenRouterStandIn(ChatStandIn):
    provider = "openrouter"
    base = "/api/v1"
    route = "/api/v1/chat/completions"
    models_route = "/api/v1/models"
    model = "~anthropic/claude-sonnet-latest"
    own_fields = ("reasoning", "cache_control", "session_id")
    own_message_fields = ("reasoning", "reasoning_details")

    def __init__(self):
        super().__init__()
        self.efforts = {"low", "medium", "high", "max"}
        self._signed = []
        self._details_by_call = {}
        self.routes[self.models_route] = lambda visit: json_reply({"data": self._entries()})
        self.routes["/api/v1/key"] = json_reply({"data": {"limit": 10, "limit_remaining": 7.5, "usage": 2.5}})
        self.routes["/api/v1/credits"] = json_reply(_error(403, "Only management keys can do this."), 403)

    def check(self, body, headers):
        super().check(body, headers)
        effort = body.get("reasoning", {}).get("effort")
        require(effort in {None, "none", *self.efforts}, f"Unsupported reasoning effort {effort}.")
        for message in body["messages"]:
            details = message.get("reasoning_details")
            require(details is None or details in self._signed, "Invalid signature in a thinking block.")
        last = next((message for message in reversed(body["messages"]) if message["role"] != "tool"), {})
        for call in last.get("tool_calls", []):
            expected = self._details_by_call.get(call["id"])
            require(last.get("reasoning_details") == expected, "Expected the reasoning before the tool call.")

    def reasoning(self, thinking, call_ids):
        if not thinking:
            return []
        block = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        signature = {"signature": fresh("signed-")}
        sealed = {
            "type": "reasoning.encrypted",
            "data": fresh("sealed-"),
            "format": block["format"],
            "index": 1,
        }
        self._signed.append([block | {"text": thinking} | signature, sealed])
        self._details_by_call |= dict.fromkeys(call_ids, self._signed[-1])
        deltas = [
            {"reasoning": part, "reasoning_details": [block | {"text": part}]} for part in halves(thinking)
        ]
        return [*deltas, {"reasoning_details": [block | signature]}, {"reasoning_details": [sealed]}]

    def usage(self, body):
        return [usage | {"cost": 0.0042} for usage in super().usage(body)]

    def _entries(self):
        capable = {
            "id": self.model,
            "context_length": 1_000_000,
            "top_provider": {"context_length": 1_000_000, "max_completion_tokens": 128_000},
            "architecture": {"input_modalities": ["text", "image"]},
            "supported_parameters": ["tools", "reasoning"],
            "reasoning": {"supported_efforts": sorted(self.efforts), "mandatory": False},
        }
        plain = {
            "id": "small/plain",
            "context_length": 8192,
            "top_provider": {"context_length": None, "max_completion_tokens": None},
            "architecture": {"input_modalities": ["text"]},
            "supported_parameters": ["temperature"],
        }
        return [capable, plain]


class CloudComputeStandIn(OpenRouterStandIn):
    provider = "cloud-compute"
    base = "/v1/openrouter"
    route = "/v1/openrouter/chat/completions"
    models_route = "/v1/models"

    def __init__(self):
        super().__init__()
        self.routes["/v1/account"] = json_reply({"availableMicroUsd": 12_340_000})
