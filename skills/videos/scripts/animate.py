"""A line chart that draws itself."""

import io
from collections.abc import Iterator

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from localcode_jupyter.kit.results import PathLike, output_file

from ...charts.scripts.kinds import STYLE, Plot, line
from .ffmpeg import FORMATS, encode_frames

FPS = 15
HELD = 0.2
"""The share of the video in which the finished chart stands still."""


def animate_chart(
    table: object,
    target: PathLike,
    x: str | None = None,
    y: str | None = None,
    *,
    how: str = "sum",
    by: str | None = None,
    title: str = "",
    seconds: float = 5,
) -> None:
    path = output_file(target, FORMATS)
    with matplotlib.rc_context(STYLE):
        figure = Figure(dpi=120)
        axes = figure.subplots()
        line(axes, Plot.of(table, x, y, how, by))
        axes.set_title(title or axes.get_title())
        encode_frames(_frames(figure, axes, max(2, round(seconds * FPS))), path, FPS)


def _frames(figure: Figure, axes: Axes, count: int) -> Iterator[Image.Image]:
    """The axes are drawn once. Each frame uncovers more of the lines."""
    whole = _drawn(figure)
    figure.set_layout_engine("none")
    for each in axes.lines:
        each.set_visible(False)
    frame, box = _drawn(figure), axes.get_window_extent()
    for share in np.linspace(0, 1 / (1 - HELD), count).clip(max=1):
        frame.paste(whole.crop((0, 0, round(box.x0 + share * box.width), whole.height)))
        yield frame


def _drawn(figure: Figure) -> Image.Image:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi="figure")
    return Image.open(png).convert("RGB")
