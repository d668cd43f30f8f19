"""The tool on the saved file, as in front ends with no link. tests/browser has it on the live notebook."""

import json

import pytest
from nbformat import v4

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.events import ToolOutput
from localcode_jupyter.kernel.saved_notebook import SavedNotebook
from localcode_jupyter.masking import MASK
from localcode_jupyter.tools.cells import NotebookTool
from tests.support.scripted import call

LONG_ID = "3f2a9c1e-0000-4000-8000-000000000000"


@pytest.fixture
def path(folder):
    printed = [v4.new_output("stream", text="one\ntwo\n")]
    cells = [
        v4.new_code_cell("x = 1\ny = 2", id=LONG_ID, execution_count=3, outputs=printed),
        v4.new_markdown_cell("# Notes", id="notes"),
        v4.new_code_cell("a = 1", id="a", execution_count=1),
        v4.new_code_cell("%%agent\nHello", id="asks", execution_count=1),
    ]
    path = folder / "analysis.ipynb"
    path.write_text(v4.writes(v4.new_notebook(cells=cells)))
    return path


@pytest.fixture
def use(session, service, path):
    session.notebook = SavedNotebook(path)

    def use(action, cell="", **arguments):
        service.say(call("notebook", action=action, cell=cell, **arguments), "Done.")
        session.send(Ask("Go", auto=True))
        return service.last("tool")

    return use


def test_the_schema_is_short():
    spec = NotebookTool.spec()
    assert len(json.dumps([spec.description, spec.parameters], separators=(",", ":"))) < 550


@pytest.mark.parametrize("name", [LONG_ID, "3f2a9c1e", "[3]", "In [3]", 3])
def test_a_cell_is_found_by_id_or_count(use, name):
    assert use("read", name) == "x = 1\ny = 2\n\nIts output:\none\ntwo"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"action": "read"}, "3f2a9c1e [3] code: x = 1 (+1 lines)\nnotes markdown: # Notes"),
        ({"action": "read", "cell": "[1]"}, "fits several cells"),
        ({"action": "read", "cell": "[9]"}, "There is no cell [9]. The cells are:\n3f2a9c1e"),
        ({"action": "delete"}, "Say which cell"),
        ({"action": "edit", "cell": "a"}, "needs source"),
        ({"action": "edit", "cell": "a", "source": f"a = '{MASK}'"}, "stands in for a secret"),
        ({"action": "run", "cell": "notes"}, "no Python to run"),
        ({"action": "run", "cell": "asks"}, "no Python to run"),
    ],
)
def test_what_the_model_is_told(use, arguments, told):
    assert told in use(**arguments)


def test_a_change_is_proposed_and_the_file_is_left_alone(use, session, path):
    before = path.read_bytes()
    assert "by hand" in use("edit", "a", source="a = 2")
    assert session.user.shown(ToolOutput)[0].output["data"]["text/plain"] == "a = 2"
    assert (path.read_bytes(), session.undoable) == (before, [])


def test_a_cell_that_changed_since_it_was_read_is_shown_and_not_edited(use, path):
    use("read", "3f2a9c1e")
    path.write_text(path.read_text().replace("y = 2", "y = 'mine'"))
    assert use("edit", "3f2a9c1e", source="x = 5").endswith("It is now:\nx = 1\ny = 'mine'")
    assert "by hand" in use("edit", "3f2a9c1e", source="x = 5\ny = 'mine'")


def test_a_saved_cell_can_be_run(use, shell):
    use("run", "a")
    assert shell.user_ns["a"] == 1


def test_cells_of_an_older_file_keep_their_names(path):
    old = {"nbformat": 4, "nbformat_minor": 2, "metadata": {}}
    path.write_text(
        json.dumps({**old, "cells": [{"cell_type": "raw", "metadata": {}, "source": ["a\n", "b"]}]})
    )
    assert [(cell.id, cell.source) for cell in SavedNotebook(path).cells()] == [("cell1", "a\nb")]


@pytest.mark.parametrize(
    "text",
    ["", "{", "[]", '{"cells": 3}', '{"cells": [{}], "metadata": {}}', pytest.param("[" * 10**5, id="deep")],
)
def test_a_damaged_file_has_no_cells(path, text):
    path.write_text(text)
    assert SavedNotebook(path).cells() == []
