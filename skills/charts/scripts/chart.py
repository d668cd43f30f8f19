"""A labelled chart of a table, shown and saved."""

import io
import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from localcode_jupyter.kit.pictures import show_picture
from localcode_jupyter.kit.results import PathLike, one_of, output_file, save

from .kinds import KINDS, STYLE, Plot

DPI = 150


def draw_chart(
    table: object,
    kind: str = "bar",
    x: str | None = None,
    y: str | None = None,
    *,
    how: str = "sum",
    by: str | None = None,
    title: str = "",
    save_as: PathLike = "",
) -> None:
    one_of(kind, KINDS, "kind of chart")
    plot = Plot.of(table, x, y, how, by)
    with matplotlib.rc_context(STYLE):
        figure = Figure()  # Not pyplot's, which would join the user's own figures.
        axes = figure.subplots()
        summary = KINDS[kind](axes, plot)
        axes.set_title(title or axes.get_title())
        path = output_file(save_as or _named_after(axes.get_title()), (".png", ".svg", ".pdf", ".jpg"))
        save(path, _rendered(figure, path.suffix[1:].lower()))
        show_picture(_rendered(figure, "png"))
    print(f"Saved the chart as {path}. {summary}")


def _named_after(title: str) -> Path:
    return Path("outputs", "-".join(re.findall(r"\w+", title.lower()))[:60] or "chart").with_suffix(".png")


def _rendered(figure: Figure, form: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=form, dpi=DPI)
    return picture.getvalue()
