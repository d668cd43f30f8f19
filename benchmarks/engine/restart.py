"""What saved context is worth after a restart, and what a turn writes to keep it."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil

from benchmarks.engine import rates
from benchmarks.engine.contenders import our_pieces, provider_for, timed
from benchmarks.engine.inputs import reference_text
from localcode_jupyter.conversation import AssistantMessage, Request, UserMessage
from localcode_jupyter.engine.launch import host_status, running_host, stop_host
from tests.support.random_model import QWEN_3_5_2B, random_model


def rows(weights: Path, characters: int = 17_000, kind: str = "") -> Iterator[tuple[str, str, str]]:
    history = [UserMessage(reference_text(characters)), AssistantMessage("I have read it.")]
    cache = Path(f"{weights.stem}.sqlite3")
    requests = [
        Request(
            "Be brief.", [*history, UserMessage(f"Is it about {subject}?")], max_tokens=1, cache_file=cache
        )
        for subject in ("Python", "Rust", "cooking", "types")
    ]
    timings = []
    for request in requests:
        stop_host()
        timings.append(timed(our_pieces(provider_for(weights), request)))
    cold, restored = timings[0], median(each.first_token for each in timings[1:])
    yield (
        f"{kind}First token of a {cold.prompt_tokens:,}-token thread, host stopped",
        "20 times sooner than reading it again",
        f"{cold.first_token / restored:.1f} times: {restored:.1f} s against {cold.first_token:.0f} s",
    )
    written = _written_by_turns(weights, requests[-1], cold.prompt_tokens)
    yield (
        f"{kind}Bytes written for a turn",
        "in proportion to its new tokens" + ", plus a checkpoint" * bool(kind),
        written,
    )
    stop_host()


def hybrid_rows(_: Path) -> Iterator[tuple[str, str, str]]:
    weights = random_model(QWEN_3_5_2B)
    yield from rows(weights, 8_000, "Hybrid: ")
    yield from rates.hybrid_rows(weights)


def _written_by_turns(weights: Path, request: Request, tokens: int) -> str:
    host, results = psutil.Process(running_host().pid), []
    for characters in (200, 1000):
        before = _bytes_written_at_rest(host)
        turn = [AssistantMessage("Yes."), UserMessage(reference_text(characters, 5))]
        request = replace(request, messages=[*request.messages, *turn])
        grown = timed(our_pieces(provider_for(weights), request)).prompt_tokens
        results.append(f"{(_bytes_written_at_rest(host) - before) / 1e6:.0f} MB for {grown - tokens} tokens")
        tokens = grown
    return "; ".join(results)


def _bytes_written_at_rest(host: psutil.Process) -> int:
    while (status := host_status()) and status.jobs:
        time.sleep(0.1)
    time.sleep(2)
    return int(host.io_counters().write_chars)
