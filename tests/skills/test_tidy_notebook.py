import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import tidy_notebook


def tidied(folder, *sources, **options):
    cells = [(new_markdown_cell if source.startswith("# ") else new_code_cell)(source) for source in sources]
    nbformat.write(new_notebook(cells=cells), "work.ipynb")
    before = (folder / "work.ipynb").read_bytes()
    tidy_notebook("work.ipynb", **options)
    assert (folder / "work.ipynb").read_bytes() == before
    return nbformat.read("work-tidy.ipynb", 4).cells


def test_cells_move_up_until_the_notebook_runs(folder, capsys):
    sources = ["# Title", "print(root)", "", "$weekly-report", "root = math.sqrt(n)", "n = 9", "import math"]
    cells = tidied(folder, *sources)
    assert [cell.source for cell in cells] == [sources[index] for index in (0, 6, 5, 4, 1, 3)]
    assert cells[4].outputs[0].text == "3.0\n"
    assert "It runs from top to bottom" in capsys.readouterr().out


def test_a_cell_that_still_fails_is_named(folder, capsys):
    tidied(folder, "x = 1", "print(gone)")
    assert "still fails, at the cell `print(gone)`: NameError" in capsys.readouterr().out


def test_an_order_that_works_is_kept_and_so_is_an_earlier_copy(folder):
    sources = [
        "def f():\n    return later",
        "[n for n in range(2)]",
        "x = 1",
        "x += 1",
        "later = n = x",
        "x = 5",
    ]
    assert [cell.source for cell in tidied(folder, *sources, run=False)] == sources
    tidy_notebook("work.ipynb", run=False)
    assert (folder / "work-tidy-2.ipynb").exists()


def test_what_is_no_notebook(folder):
    (folder / "data.csv").write_text("a,b")
    with pytest.raises(ToolError, match="not a notebook"):
        tidy_notebook("data.csv")
