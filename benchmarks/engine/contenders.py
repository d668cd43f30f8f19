"""The engines that are compared. Each answers a request greedily, and is timed from outside."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
lazy from llama_cpp import Llama

from localcode_jupyter.conversation import Request, UserMessage
from localcode_jupyter.engine.launch import stop_host
from localcode_jupyter.engine.models.machine import usable_cores
from localcode_jupyter.events import Replied, TextDelta, ThinkingDelta
from localcode_jupyter.providers.on_device import OnDevice
from localcode_jupyter.settings import Settings
from tests.support.llama_server import llama_server
from tests.support.user import RecordingUser

NO_REPACKING = "params.no_extra_bufts = True"
NO_FLASH_ATTENTION = "params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED"
DRAFTING = (
    "params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]"
)
EAGER_DRAFTS = "params.speculative.ngram_simple.size_n = 6; params.speculative.ngram_simple.size_m = 15"
BEST_FOR_WRITING = "\n".join([NO_FLASH_ATTENTION, DRAFTING, EAGER_DRAFTS])
BEST_FOR_READING = "\n".join([NO_REPACKING, DRAFTING, EAGER_DRAFTS])


@dataclass(frozen=True)
class Timing:
    first_token: float
    total: float
    prompt_tokens: int
    tokens: int

    @property
    def reading_rate(self) -> float:
        return self.prompt_tokens / self.first_token

    @property
    def writing_rate(self) -> float:
        return (self.tokens - 1) / (self.total - self.first_token)


type Ask = Callable[[Request], Timing]
type Pieces = Iterator[tuple[int, int] | None]
"""None for each piece of text, and last the numbers of tokens in the prompt and in the reply."""


def timed(pieces: Pieces) -> Timing:
    began, first, counts = time.perf_counter(), 0.0, (0, 0)
    for piece in pieces:
        first = first or time.perf_counter() - began
        counts = piece or counts
    return Timing(first, time.perf_counter() - began, *counts)


def provider_for(weights: Path) -> OnDevice:
    return OnDevice(Settings(model=str(weights), thinking_budget=0), Path.cwd(), RecordingUser())


def our_pieces(provider: OnDevice, request: Request) -> Pieces:
    list(provider.load())
    for event in provider.stream(request):
        if isinstance(event, TextDelta | ThinkingDelta):
            yield None
        elif isinstance(event, Replied) and event.message.usage:
            yield event.message.usage.input_tokens, event.message.usage.output_tokens


@contextmanager
def ours(weights: Path) -> Iterator[Ask]:
    try:
        yield _warmed(lambda request: timed(our_pieces(provider_for(weights), request)))
    finally:
        stop_host()


@contextmanager
def llama(weights: Path) -> Iterator[Ask]:
    def pieces(request: Request) -> Pieces:
        prompt_tokens = 0
        for _ in model.create_chat_completion(**_chat(request)):
            prompt_tokens = prompt_tokens or model.n_tokens
            yield None
        yield prompt_tokens, model.n_tokens - prompt_tokens + 1

    cores = usable_cores()
    with closing(
        Llama(str(weights), n_ctx=8192, n_threads=cores, n_threads_batch=cores, verbose=False)
    ) as model:
        yield _warmed(lambda request: timed(pieces(request)))


@contextmanager
def server(weights: Path, setup: str = "") -> Iterator[Ask]:
    def pieces(request: Request) -> Pieces:
        body = _chat(request) | {"stream_options": {"include_usage": True}}
        with client.stream("POST", f"{address}/v1/chat/completions", json=body) as response:
            for line in response.raise_for_status().iter_lines():
                chunk = json.loads(line[6:]) if line.startswith("data: {") else {}
                if usage := chunk.get("usage"):
                    yield usage["prompt_tokens"], usage["completion_tokens"]
                elif any(
                    any(map(each["delta"].get, ("content", "reasoning_content")))
                    for each in chunk.get("choices", [])
                ):
                    yield None

    # llama-server may close a connection just as it is used again.
    client = httpx.Client(timeout=None, trust_env=False, headers={"Connection": "close"})
    with llama_server(weights, setup=setup) as address, client:
        yield _warmed(lambda request: timed(pieces(request)))


def _warmed(ask: Ask) -> Ask:
    ask(Request("Warm up.", [UserMessage("Hello")], max_tokens=2))
    return ask


def _chat(request: Request) -> dict[str, object]:
    turns = [
        {"role": each.role, "content": each.content if isinstance(each, UserMessage) else each.text}
        for each in request.messages
    ]
    messages = [{"role": "system", "content": request.system}, *turns]
    return {"messages": messages, "max_tokens": request.max_tokens, "temperature": 0, "stream": True}
