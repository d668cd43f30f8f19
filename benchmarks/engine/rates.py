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


def measure(asks: dict[str, Ask]) -> dict[str, list[float]]:
    """Each request goes to all in turn, since a shared machine's speed drifts from minute to minute."""
    cold = [
        Request(reference_text(1700, part), [UserMessage("Sum it up.")], max_tokens=1) for part in (1, 2, 3)
    ]
    cells = [f"```python\n{cell}\n```\n{order}" for order, cell in REWRITES]
    rewrites, free_texts = (
        [Request(cold[-1].system, [UserMessage(text)], max_tokens=limit) for text in texts]
        for texts, limit in ((cells, 200), (FREE_TEXTS, 64))
    )
    rates: dict[str, list[float]] = {name: [] for name in asks}
    for requests, rate in ((cold, "reading_rate"), (rewrites, "writing_rate"), (free_texts, "writing_rate")):
        rounds = [{name: getattr(ask(request), rate) for name, ask in asks.items()} for request in requests]
        for name in asks:
            rates[name].append(harmonic_mean([each[name] for each in rounds]))
    return rates


def rows(weights: Path) -> Iterator[tuple[str, str, str]]:
    with ExitStack() as stack:
        rates = measure({name: stack.enter_context(start(weights)) for name, start in CONTENDERS.items()})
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
