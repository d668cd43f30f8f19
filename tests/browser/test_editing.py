"""The agent changes the open notebook, and the notebook still runs from the top."""

import nbformat
from playwright.sync_api import expect

from tests.support.scripted import call, python


def notebook(action, cell="", **arguments):
    return call("notebook", action=action, cell=cell, **arguments)


def test_an_unsaved_cell_is_read_edited_run_and_taken_back(tab, start, model):
    large = (
        "print('old'); display({'text/x-data': 'a🙂'.ljust(99) * 110_000, 'text/plain': '11 MB'}, raw=True)"
    )
    start("rate = 1", large)
    tab.type_in_cell(0, "rate = 2\nrate * 10")
    tab.run_cell(1)
    model.say(notebook("read", "c0"), notebook("edit", "c0", source="rate = 3\nrate * 10"))
    model.say(notebook("delete", "[1]"), notebook("run", "c0"), "Changed.")
    tab.say("Raise the rate")
    expect(tab.panel.locator(".lc-t-gd")).to_have_text("-rate = 2")
    expect(tab.panel.locator(".lc-t-gi")).to_have_text("+rate = 3")
    assert model.last("tool") == "rate = 2\nrate * 10"
    tab.button("Allow for this thread").click()
    expect(tab.log).to_contain_text("Run cell c0")
    tab.button("Allow once").click()
    tab.wait_for_end("Changed.")
    assert tab.sources() == ["rate = 3\nrate * 10"]
    expect(tab.cell(0).locator(".jp-OutputArea")).to_contain_text("30")

    tab.say("/undo")
    tab.wait_for_end("Took back: Edit cell c0")
    assert tab.sources() == ["rate = 2\nrate * 10", large]
    printed, shown = tab.cells()[1]["outputs"]
    assert (printed["text"], shown["data"]["text/x-data"] == "a🙂".ljust(99) * 110_000) == ("old\n", True)


def test_a_stale_edit_is_refused_and_undo_stops_at_the_users_change(tab, start, model):
    start("a = 1", "b = 1")
    model.say(notebook("edit", "c0", source="a = 2"), "I left it.")
    tab.say("Change a")
    expect(tab.button("Allow once")).to_be_visible()
    tab.type_in_cell(0, "a = 'mine'")
    tab.button("Allow once").click()
    tab.wait_for_end("I left it.")
    assert "changed since" in model.last("tool")
    assert tab.sources() == ["a = 'mine'", "b = 1"]

    model.say(notebook("edit", "c1", source="b = 2"), "Edited b.")
    tab.say("Change b")
    expect(tab.button("Allow once")).to_be_visible()
    tab.page.evaluate("() => shown().content.moveCell(1, 0)")
    tab.button("Allow once").click()
    tab.wait_for_end("Edited b.")
    assert tab.sources() == ["b = 2", "a = 'mine'"]

    tab.type_in_cell(0, "b = 22")
    tab.say("/undo")
    tab.wait_for_end("Stopped at")
    assert tab.sources() == ["b = 22", "a = 'mine'"]

    tab.page.evaluate("() => shown().model.cells.get(0).setMetadata('editable', false)")
    model.say(notebook("read", "c1"), notebook("delete", "c1"), "It is locked.")
    tab.say("--auto Delete b")
    tab.wait_for_end("It is locked.")
    assert "locked that cell" in model.last("tool")
    assert len(tab.cells()) == 2


def test_restart_and_run_all_rebuilds_the_work_with_no_model_and_no_duplicate(tab, start, model, project):
    start("numbers = [1, 2, 3]", "%%agent --auto\nAdd a cell that squares them", "")
    tab.run_cell(0)
    model.say(
        python("offset = 10\nprint('set')"),
        notebook("insert", source="squares = [n * n + offset for n in numbers]"),
    )
    model.say(lambda body: notebook("run", model.last("tool").split()[-1].strip(".")))
    model.say(python("top = max(squares)"), "Added, for $5.")
    tab.run_cell(1)
    expect(tab.cell(1)).to_contain_text("Added, for $5.")
    assert tab.cells()[2]["outputs"][0]["text"] == "set\n"

    model.say(python("len(numbers)"), python("import math\nroot = math.isqrt(top)\nroot.nope"))
    model.say(python("numbers.append(math.factorial(root))"), "Done.")
    tab.say("--auto Go on")
    tab.wait_for_end("Done.")
    sources = tab.sources()
    assert sources[2:] == [
        "offset = 10\nprint('set')",
        "squares = [n * n + offset for n in numbers]",
        "top = max(squares)",
        "import math\nroot = math.isqrt(top)",
        "numbers.append(math.factorial(root))",
        "",
    ]
    state = "numbers, squares, top, root"
    assert tab.value(state) == "([1, 2, 3, 24], [11, 14, 19], 19, 4)"

    requests = len(model.requests)
    tab.restart_and_run_all()
    assert tab.value(state) == "([1, 2, 3, 24], [11, 14, 19], 19, 4)"
    assert (tab.sources(), len(model.requests)) == (sources, requests)
    tab.command("docmanager:save")
    nbformat.validate(nbformat.read(project / "analysis.ipynb", 4))


def test_agent_cells_take_history_from_above_and_can_be_kept_as_cells(tab, start, model):
    start("%%agent --auto --to said\nFirst question", "%%agent\nSecond question", "%agent /undo", panel=False)
    model.say("Second answer.", python("x = 6\nx * 7"), python("y = 1\n1 / 0"), "First answer.")
    tab.run_cell(1)
    tab.run_cell(0)
    assert "Second question" not in str(model.requests[-1])

    tab.restart()
    tab.run_cell(0)
    tab.cell(0).get_by_role("button", name="Keep as cells").click()
    expect(tab.cell(0).locator("blockquote")).to_have_text("First question")
    assert tab.sources()[:4] == [
        "> First question\n\nFirst answer.",
        "x = 6\nx * 7",
        "y = 1",
        "said = 'First answer.'",
    ]
    assert tab.cells()[1]["outputs"][0]["data"]["text/plain"] == "42"

    tab.start_cell(5)
    tab.notebook.get_by_role("button", name="Yes").click()
    expect(tab.cell(2)).to_contain_text("Took back")
    assert tab.sources()[0] == "%%agent --auto --to said\nFirst question"

    tab.notebook.get_by_role("button", name="Add the cell").click()
    assert tab.sources()[0] == "%load_ext localcode"
    expect(tab.notebook.get_by_role("button", name="Add the cell")).to_have_count(0)
    tab.run_cell(0)
    assert tab.cells()[0]["outputs"] == []


def test_fix_sends_the_cell_and_its_error(tab, start, model):
    start("total = summ([1, 2])", panel=False)
    tab.start_cell(0)
    model.say(notebook("edit", "c0", source="total = sum([1, 2])"), notebook("run", "c0"), "Fixed the typo.")
    tab.cell(0).get_by_role("button", name="Fix").click()
    tab.button("Allow once").click()
    expect(tab.log).to_contain_text("Run cell")
    tab.button("Allow once").click()
    tab.wait_for_end("Fixed the typo.")
    assert "name 'summ' is not defined" in model.last("user")
    assert tab.value("total") == "3"
    expect(tab.cell(0).get_by_role("button", name="Fix")).to_have_count(0)
