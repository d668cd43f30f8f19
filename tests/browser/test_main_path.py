import pytest
from playwright.sync_api import expect

from tests.support.lab import Tab, ipykernel_6
from tests.support.scripted import python


def walk_main_path(tab, model):
    """Ask, approve, see a cell inserted and run, undo; then approve inside a running cell."""
    tab.run_cell(0)
    model.say(python("total = sum(prices)\ntotal"), "The total is **12**.")
    tab.say("Add up the prices")
    expect(tab.panel).to_contain_text("total = sum(prices)")
    expect(tab.button("Allow for this thread")).to_be_visible()
    assert tab.value("total") == "NameError"
    tab.button("Allow once").click()
    tab.wait_for_end("The total is 12.")

    assert "prices" in model.last("user")
    first, _, added = tab.cells()
    assert (first["execution_count"], added["execution_count"]) == (1, 2)
    assert added["source"] == "total = sum(prices)\ntotal"
    assert added["outputs"][0]["data"]["text/plain"] == "12"
    expect(tab.box).to_be_focused()

    tab.button("Undo").click()
    tab.wait_for_end("Took back")
    assert len(tab.cells()) == 2

    model.say(python("doubled = total * 2"), "Doubled.")
    tab.start_cell(1)
    tab.cell(1).get_by_role("button", name="Allow once").click()
    expect(tab.cell(1)).to_contain_text("Doubled.")
    assert tab.value("doubled") == "24"


CELLS = ("prices = [3, 4, 5]", "%%agent\nDouble it")


@pytest.mark.parametrize("version", [7, 6])
def test_main_path_on_ipykernel(tab, start, server, model, version):
    if version == 6:
        server.add_kernel("six", PYTHONPATH=str(ipykernel_6()))
        tab.page.evaluate("() => jupyterapp.serviceManager.kernelspecs.refreshSpecs()")
    start(*CELLS, kernel="six" if version == 6 else "python3")
    assert tab.value("__import__('ipykernel').version_info[0]") == str(version)
    walk_main_path(tab, model)


def test_main_path_in_notebook_7(browser, server, project, model):
    path = f"{project.name}/analysis.ipynb"
    server.write_notebook(path, *CELLS)
    tab = Tab(browser, server, f"/notebooks/{path}")
    assert tab.page.evaluate("() => jupyterapp.name") == "Jupyter Notebook"
    tab.wait_for_kernel(path)
    tab.show_panel()
    walk_main_path(tab, model)
    tab.close()
    server.end_kernels()
