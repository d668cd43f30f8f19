import hashlib
import json
import re
from typing import ClassVar

from anthropic.types import ModelInfo, RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming

from tests.support.services.base import StandIn, conform, fresh, halves, require
from tests.support.web import json_reply


def _error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_1"}


def _flags(names, supported):
    return {name: {"supported": name in supported} for name in names}


class AnthropicStandIn(StandIn):
    provider = "anthropic"
    base = ""
    route = "/v1/messages"
    model = "claude-sonnet-5-6"
    failures: ClassVar = {
        "no credit": (402, _error("billing_error", "Your credit balance is too low.")),
        "rate limit": (429, _error("rate_limit_error", "Too many tokens a minute.")),
        "overloaded": (529, _error("overloaded_error", "Overloaded")),
        "overflow": (400, _error("invalid_request_error", "prompt is too long: 1000213 tokens > 1000000")),
    }
    stream_error = _error("overloaded_error", "Overloaded")

    def __init__(self):
        super().__init__()
        self.efforts = {"low", "medium", "high", "xhigh", "max"}
        self.thinking = {"adaptive", "disabled"}
        self.account = "first"
        self.routes[f"/v1/models/{self.model}"] = lambda visit: json_reply(self._entry())
        self.routes["/v1/models"] = lambda visit: json_reply({"data": [self._entry()], "has_more": False})

    def error(self, status, message):
        return _error("authentication_error" if status == 401 else "invalid_request_error", message)

    def conversation(self, body):
        return body["messages"]

    def check(self, body, headers):
        require(headers["anthropic-version"] == "2026-10-21", "anthropic-version: header is required")
        conform(MessageCreateParamsStreaming, body)
        require(body["max_tokens"] <= 128_000, "max_tokens: too large")
        self._check_thinking(body)
        turns = body["messages"]
        roles = [turn["role"] for turn in turns]
        require(
            roles == ["user", "assistant"] * (len(turns) // 2) + ["user"],
            "roles must alternate, ending in user",
        )
        asked, all_ids = [], []
        for at, turn in enumerate(turns):
            blocks = turn["content"]
            require(blocks, "messages must have non-empty content")
            answered = [block.get("tool_use_id") for block in blocks if block["type"] == "tool_result"]
            first = [block.get("tool_use_id") for block in blocks[: len(asked)]]
            require(answered == first == asked, "tool_use ids were found without tool_result blocks after")
            asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
            all_ids += asked
            for block in blocks:
                self._check_block(block, body, turns[:at])
        require(len(set(all_ids)) == len(all_ids), "tool_use ids must be unique")
        require(
            all(re.fullmatch(r"[a-zA-Z0-9_-]+", id) for id in all_ids), "tool_use.id should match pattern"
        )

    def _check_thinking(self, body):
        effort = body.get("output_config", {}).get("effort")
        require(effort in {None, *self.efforts}, f"This model does not support effort level '{effort}'.")
        if thinking := body.get("thinking"):
            require(thinking["type"] in self.thinking, f"{thinking['type']} thinking is not supported")
            if thinking["type"] == "enabled":
                require(
                    1024 <= thinking["budget_tokens"] < body["max_tokens"], "budget_tokens is out of range"
                )

    def _check_block(self, block, body, before):
        for part in [block, *block.get("content", [])]:
            require(part["type"] != "text" or part["text"].strip(), "text content blocks must be non-empty")
        if block["type"] == "thinking":
            signature = self._sign(block["thinking"], body, before)
            require(
                block["signature"] == signature, "The thinking block is bound to a different conversation."
            )

    def _sign(self, thinking, body, before):
        bound = [self.account, thinking, body["model"], body.get("system"), body.get("tools"), before]
        return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()

    def events(self, say, body):
        usage = {"input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60}
        message = {"id": fresh("msg_"), "type": "message", "role": "assistant", "model": body["model"]}
        message |= {"content": [], "usage": usage | {"output_tokens": 1}}
        start = [{"type": "message_start", "message": message}]
        for index, (block, deltas) in enumerate(self._blocks(say, body)):
            start += [
                {"type": "content_block_start", "index": index, "content_block": block},
                *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
                {"type": "content_block_stop", "index": index},
            ]
        reason = "max_tokens" if say.ending == "length" else "tool_use" if say.calls else "end_turn"
        usage = {"output_tokens": 20, "input_tokens": None}
        end = [
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]
        for event in start + end if self.checks else []:
            conform(RawMessageStreamEvent, event)
        return [start[0], {"type": "ping"}, *start[1:]], end

    def _blocks(self, say, body):
        if say.thinking:
            hidden = (
                body["thinking"]["type"] == "adaptive" and body["thinking"].get("display") != "summarized"
            )
            shown = "" if hidden else say.thinking
            deltas = [{"type": "thinking_delta", "thinking": part} for part in halves(shown)]
            deltas.append({"type": "signature_delta", "signature": self._sign(shown, body, body["messages"])})
            yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
        if say.text:
            yield (
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": part} for part in halves(say.text)],
            )
        for name, arguments in say.calls:
            parts = halves(json.dumps(arguments)) if arguments else [""]
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
            yield {"type": "tool_use", "id": fresh("toolu_"), "name": name, "input": {}}, deltas

    def _entry(self):
        effort = _flags(("low", "medium", "high", "xhigh", "max"), self.efforts)
        thinking = _flags(("adaptive", "between_tools", "disabled", "enabled"), self.thinking)
        entry = {"id": self.model, "type": "model", "display_name": "Claude", "lifecycle": "active"}
        entry |= {"created_at": "2026-11-01T00:00:00Z", "max_input_tokens": 1_000_000, "max_tokens": 128_000}
        return conform(ModelInfo, entry) | {
            "capabilities": {
                "image_input": {"supported": True},
                "effort": {"supported": bool(self.efforts), **effort},
                "thinking": {"supported": bool(self.thinking), "types": thinking},
            }
        }
