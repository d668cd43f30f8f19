"""Which code lands in a cell, judged on what the real executor returns."""

import pytest

from localcode_jupyter.kernel.namespace import LiveNamespace
from localcode_jupyter.kernel.panel.lasting import lasting_cell, leaves_a_mark

SETUP = """
import os, random
import pandas as pd
df = pd.DataFrame({'a': [1, None]})
items = [1, 2]
class Model:
    def fit(self): return self
    def configure(self): print('configured')
model = Model()
"""


@pytest.fixture
def landed(shell):
    shell.run_cell(SETUP)

    def landed(code):
        execution = LiveNamespace(shell).run(code, lambda output: None)
        cell = lasting_cell(code, execution.outputs)
        return cell if cell and leaves_a_mark(cell, execution.changes) else None

    return landed


@pytest.mark.parametrize(
    "code",
    [
        "df.head()",
        "print(len(df))\ndf.info()",
        "df.groupby('a').size()",
        "[n * 2 for n in items]",
        "missing",
        "print(1)\nmissing",
        "x = missing",
        "x = (",
    ],
)
def test_a_look_stays_in_the_chat(landed, code):
    assert landed(code) is None


@pytest.mark.parametrize(
    "code",
    [
        "x = 1\nx",
        "items = items\nitems",
        "df['b'] = 1\nprint('added')",
        "del items",
        "import math\nmath.pi",
        "df.fillna(0, inplace=True)",
        "items.pop()",
        "model.fit()",
        "model.configure()",
        "random.seed(1)\nrandom.random()",
        "os.chdir('.')",
        "%precision 3",
        "display({'image/png': 'AAAA'}, raw=True)",
    ],
)
def test_a_change_or_a_figure_lands_whole(landed, code):
    assert landed(code).source == code


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        ("\n\nx = 1\ny = (\n  x / 0\n)\nz = 3", "x = 1"),
        (
            "def f(n):\n    return f(n - 1) if n else 1 / 0\nx = 1\nf(9)",
            "def f(n):\n    return f(n - 1) if n else 1 / 0\nx = 1",
        ),
    ],
)
def test_of_failed_code_what_ran_lands(landed, code, kept):
    cell = landed(code)
    assert (cell.source, cell.tags, cell.outputs) == (kept, (), [])


@pytest.mark.parametrize("code", ["for n in (1, 0):\n    x = 1 / n", "x = 1; x / 0"])
def test_failed_code_that_cannot_be_cut_lands_so_that_run_all_goes_on(landed, code):
    cell = landed(code)
    assert (cell.source, cell.tags) == (code, ["raises-exception"])
