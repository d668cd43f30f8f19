"""Ten turns of the real agent over two threads and a restart, then the same requests to llama-server."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.engine import contenders
from benchmarks.engine.inputs import ORDERS, WORK
from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.conversation import Request
from localcode_jupyter.engine.launch import stop_host
from localcode_jupyter.errors import TurnFailed
from localcode_jupyter.events import Answer, Question, ReplyEvent, TextDelta
from localcode_jupyter.providers.on_device import OnDevice
from tests.support.session import fresh_shell, new_session

TYPING_SECONDS = 10
THREADS = "AAABBABAAB"
RESTART_BEFORE = 6


def rows(weights: Path) -> Iterator[tuple[str, str, str]]:
    halves, own_wait = [], 0.0
    for turns in (range(RESTART_BEFORE), range(RESTART_BEFORE, len(WORK))):
        halves.append([])
        own_wait += _work(turns, halves[-1])
    peer_wait = 0.0
    for requests in halves:
        # Its start and its loading of the model are not counted against it.
        with contenders.server(weights, contenders.BEST_FOR_WRITING) as ask:
            peer_wait += sum(ask(request).total for request in requests)
    yield (
        f"Ten turns ({sum(map(len, halves))} requests), two threads, one restart",
        "half the wait on llama-server's best",
        f"{own_wait / peer_wait:.2f}: {own_wait:.0f} s against {peer_wait:.0f} s",
    )


def _work(turns: range, requests: list[Request]) -> float:
    """Seconds from sending each message to the end of its turn, the running of code included."""
    real_stream, shell, waited = OnDevice.stream, fresh_shell(), 0.0

    def recording(provider: OnDevice, request: Request) -> Generator[ReplyEvent]:
        requests.append(replace(request, max_tokens=1))
        with closing(real_stream(provider, request)) as events:
            for event in events:
                # The peer is to write no more tokens than were written here.
                requests[-1] = replace(
                    request, max_tokens=requests[-1].max_tokens + isinstance(event, TextDelta)
                )
                yield event

    shell.run_cell(ORDERS)
    sessions = {name: new_session(Path.cwd(), owner=f"{name}.ipynb", shell=shell) for name in set(THREADS)}
    with patch.object(OnDevice, "stream", recording):
        for turn in turns:
            session = sessions[THREADS[turn]]
            session.user.ask = _allow_only_python
            session.read_ahead()
            time.sleep(TYPING_SECONDS)
            began = time.perf_counter()
            with suppress(TurnFailed):
                session.send(Ask(WORK[turn]))
            waited += time.perf_counter() - began
            session.read_ahead()
    stop_host()
    return waited


def _allow_only_python(question: Question) -> Answer:
    return Answer("y" if question.language == "python" else "n")
