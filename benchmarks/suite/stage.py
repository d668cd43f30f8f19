"""A scratch project and a fresh shell for one attempt, whose unreviewed code is kept off the network."""

import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell

from benchmarks.suite.tasks import Attempt, Task, load
from localcode_jupyter.conversation import FIGURE_SHOWN
from localcode_jupyter.kernel.recent_error import recent_error
from localcode_jupyter.settings import load_settings
from tests.support.open_notebook import OpenNotebook
from tests.support.session import fresh_shell

TIME_LIMIT_SECONDS = 300
_DEAD_PROXY = "http://127.0.0.1:9"


type System = Callable[[Task, InteractiveShell, OpenNotebook, Attempt], None]


@contextmanager
def attempted(task: Task, system: System) -> Iterator[Attempt]:
    """The scratch folder is the working folder for as long as the context lasts."""
    # The host may still be saving into the folder.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, chdir(scratch):
        yield _attempt(task, system)


def cut_off_network() -> None:
    provider = load_settings()
    if provider.provider in ("on-device", "openai-compatible"):
        os.environ["NO_PROXY"] = urlsplit(provider.base_url).hostname or "localhost"
    else:
        os.environ["NO_PROXY"] = "api.openai.com,api.anthropic.com,openrouter.ai,api.getlocalcode.app"
    os.environ.update(HTTP_PROXY=_DEAD_PROXY, HTTPS_PROXY=_DEAD_PROXY, LOCALCODE_SEARCH_PROVIDER="disabled")


def _attempt(task: Task, system: System) -> Attempt:
    for name, text in task.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    shell, attempt = _shell_for(task), Attempt()
    notebook = OpenNotebook([cell for cell in task.cells if "load(" not in cell])
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(TIME_LIMIT_SECONDS)
    started = time.perf_counter()
    try:
        system(task, shell, notebook, attempt)
    except KeyboardInterrupt:
        if signal.alarm(0):  # Time was left, so a person pressed Ctrl-C.
            raise
        attempt.log.append("out of time")
    signal.alarm(0)
    attempt.seconds = time.perf_counter() - started
    attempt.variables = shell.user_ns
    attempt.drawn = [value for figure in map(plt.figure, plt.get_fignums()) for value in _values_in(figure)]
    attempt.selected_cell = next((cell.source for cell in notebook.cells() if cell.selected), "")
    return attempt


def _shell_for(task: Task) -> InteractiveShell:
    plt.switch_backend("agg")
    plt.close("all")
    plt.show = lambda *_, **__: print(FIGURE_SHOWN)  # As in a notebook, but the figure stays.
    shell = fresh_shell()
    shell.user_ns.update(pd=pd, load=load, **{name: load(name) for name in task.data})
    recent_error.source = recent_error.error = ""
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        for cell in task.cells:
            recent_error.note(shell.run_cell(cell))
    del shell.user_ns["load"]
    return shell


def _values_in(figure: plt.Figure) -> Iterator[float]:
    for axes in figure.axes:
        for line in axes.lines:
            yield from line.get_xydata().flat
        for points in axes.collections:
            yield from np.ma.compressed(points.get_offsets())
        for bars in axes.containers:
            yield from getattr(bars, "datavalues", ())
