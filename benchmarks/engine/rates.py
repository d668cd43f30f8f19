"""Reading a cold prompt, rewriting a cell and writing free text, in tokens a second."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from statistics import harmonic_mean

from benchmarks.engine import contenders
from benchmarks.engine.contenders import Ask
from benchmarks.engine.inputs import FREE_TEXTS, REWRITES, reference_text
from localcode_jupyter.conversation import Request, UserMessage
from localcode_jupyter.markup import table

OURS, LLAMA, PLAIN = "Local Code", "`Llama` on all cores", "llama-server as it comes"
DRAFTING = "llama-server with n-gram drafting"
WRITING, READING = "llama-server, best flags for writing", "llama-server, best flags for reading"
CONTENDERS: dict[str, Callable[[Path], AbstractContextManager[Ask]]] = {
    OURS: contenders.ours,
    LLAMA: contenders.llama,
    PLAIN: contenders.server,
    DRAFTING: partial(contenders.server, setup=contenders.DRAFTING),
    WRITING: partial(contenders.server, setup=contenders.BEST_FOR_WRITING),
    READING: partial(contenders.server, setup=contenders.BEST_FOR_READING),
}
COLD = [Request(reference_text(1700, part), [UserMessage("Sum it up.")], max_tokens=1) for part in (1, 2, 3)]
CELLS = [f"```python\n{cell}\n```\n{order}" for order, cell in REWRITES]
READ = COLD, "reading_rate"
REWRITE, WRITE = (
    ([Request(COLD[-1].system, [UserMessage(text)], max_tokens=limit) for text in texts], "writing_rate")
    for texts, limit in ((CELLS, 200), (FREE_TEXTS, 64))
)


def measure(weights: Path, names: list[str], *works: tuple[list[Request], str]) -> dict[str, list[float]]:
    """Each request goes to all in turn, since a shared machine's speed drifts from minute to minute."""
    rates: dict[str, list[float]] = {name: [] for name in names}
    with ExitStack() as stack:
        asks = {name: stack.enter_context(CONTENDERS[name](weights)) for name in names}
        for requests, rate in works:
            rounds = [{name: getattr(asks[name](request), rate) for name in names} for request in requests]
            for name in names:
                rates[name].append(harmonic_mean([each[name] for each in rounds]))
    return rates


def hybrid_rows(weights: Path) -> Iterator[tuple[str, str, str]]:
    """Random weights say nothing that could be drafted, so only reading and plain writing are compared."""
    rates = measure(weights, [OURS, LLAMA, PLAIN], READ, WRITE)
    for work, (own, *peers) in zip(
        ("Reading a cold prompt", "Free text"), zip(*rates.values(), strict=True), strict=True
    ):
        figures = f"{own:.1f} tokens a second; `Llama` {peers[0]:.1f}, llama-server {peers[1]:.1f}"
        yield f"Hybrid: {work}", "0.97 of the best peer", f"{own / max(peers):.2f}: {figures}"


def rows(weights: Path) -> Iterator[tuple[str, str, str]]:
    rates = measure(weights, list(CONTENDERS), READ, REWRITE, WRITE)
    lines = ([name, *(f"{rate:.1f}" for rate in each)] for name, each in rates.items())
    print(
        table(["Tokens a second", "Reading a cold prompt", "Rewriting a cell", "Free text"], lines),
        "\n",
        flush=True,
    )
    reading, rewriting, free = (
        {name: rates[OURS][column] / each[column] for name, each in rates.items() if name != OURS}
        for column in range(3)
    )
    yield (
        "Rewriting a cell",
        "3 times `Llama`, twice llama-server with drafting, ahead of its best flags",
        f"{rewriting[LLAMA]:.2f}, {rewriting[DRAFTING]:.2f} and "
        f"{min(rewriting[WRITING], rewriting[READING]):.2f} times",
    )
    for work, ratios in (("Free text", free), ("Reading a cold prompt", reading)):
        best = min(ratios, key=ratios.__getitem__)
        yield work, "0.97 of the best peer", f"{ratios[best]:.2f} of {best}"
