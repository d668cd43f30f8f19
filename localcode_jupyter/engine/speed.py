"""How fast models run here: the averages from real use, and the plot of a timing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from localcode_jupyter.engine.models.sources import SHARD
from localcode_jupyter.events import Output
from localcode_jupyter.files import write_atomically
from localcode_jupyter.home import home_folder

_KEPT_SHARE = 0.95
"""Of the totals, each time that a reply is added, so that the averages follow the machine."""


@dataclass
class Work:
    read_tokens: float = 0
    read_seconds: float = 0
    written_tokens: float = 0
    written_seconds: float = 0

    def add(self, tokens: int, seconds: float, *, reading: bool) -> None:
        if reading:
            self.read_tokens += tokens
            self.read_seconds += seconds
        else:
            self.written_tokens += tokens
            self.written_seconds += seconds


@dataclass(frozen=True)
class Speed:
    """Tokens a second, or None where none was timed."""

    prompt_processing: float | None
    token_generation: float | None


@dataclass(frozen=True)
class SpeedPoint:
    """Tokens a second, with no drafting, once the context holds `context` tokens."""

    context: int
    prompt_processing: float
    token_generation: float


_TOTALS = TypeAdapter(dict[str, Work])


def model_name(path: Path) -> str:
    return Path(SHARD.sub("", path.name)).stem


def average_speed(path: Path) -> Speed:
    work = _read_totals().get(model_name(path), Work())
    return Speed(_rate(work.read_tokens, work.read_seconds), _rate(work.written_tokens, work.written_seconds))


def record_work(path: Path, work: Work) -> None:
    totals = _read_totals()
    earlier = astuple(totals.get(model_name(path), Work()))
    totals[model_name(path)] = Work(
        *(_KEPT_SHARE * old + new for old, new in zip(earlier, astuple(work), strict=True))
    )
    with suppress(OSError):
        write_atomically(home_folder() / "speeds.json", _TOTALS.dump_json(totals))


def speed_plot(points: Sequence[SpeedPoint]) -> Output:
    """Each rate against the context's length. One is above the other, to be legible in the side bar."""
    reading = {point.context: point.prompt_processing for point in points}
    writing = {point.context: point.token_generation for point in points}
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="360" height="380" viewBox="0 0 360 380" '
        'font-family="sans-serif" font-size="12" fill="#333" text-anchor="middle">'
        '<rect width="360" height="380" fill="#fff"/>'
        f"{_chart(0, 'Prompt Processing', '#2a78d6', reading)}"
        f"{_chart(190, 'Token Generation', '#d9662a', writing)}</svg>"
    )
    data = {"image/svg+xml": svg, "text/plain": "<Model Speed plot>"}
    return {"output_type": "display_data", "data": data, "metadata": {}}


def _chart(top: int, title: str, colour: str, rates: dict[int, float]) -> str:
    step = 280 / max(len(rates) - 1, 1)
    places = [
        (40 + index * step, 145 - 90 * rate / max(rates.values()))
        for index, rate in enumerate(rates.values())
    ]
    marks = (
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'
        f'<text x="{x:.0f}" y="{y - 10:.0f}">{rate:,.{0 if rate >= 100 else 1}f}</text>'
        f'<text x="{x:.0f}" y="161">{context:,}</text>'
        for (x, y), (context, rate) in zip(places, rates.items(), strict=True)
    )
    line = " ".join(f"{x:.0f},{y:.0f}" for x, y in places)
    return (
        f'<g transform="translate(0 {top})">'
        f'<text x="180" y="22" font-size="14" font-weight="bold">{title} (tokens a second)</text>'
        '<path d="M20 145H340" stroke="#999"/><text x="180" y="178" fill="#666">tokens in the context</text>'
        f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>{"".join(marks)}</g>'
    )


def _rate(tokens: float, seconds: float) -> float | None:
    return tokens / seconds if seconds else None


def _read_totals() -> dict[str, Work]:
    try:
        return _TOTALS.validate_json((home_folder() / "speeds.json").read_bytes())
    except OSError, ValidationError:
        return {}
