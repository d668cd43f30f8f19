"""The panel and a running agent cell, while the kernel, the page or the user is doing something else."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.lab import Tab
from tests.support.scripted import Reply, call, python

SPIN_UNTIL_GO = "import os\nprint('spinning')\nwhile not os.path.exists('go'):\n    pass\nprint('done')"


def printed(cell):
    return "".join(output["text"] for output in cell["outputs"])


def test_a_reply_streams_and_is_approved_while_a_cell_spins_and_the_page_reloads(tab, start, model, project):
    start(f"{SPIN_UNTIL_GO}\nredirected = 'PIP_PYTHON' in os.environ")
    tab.start_cell(0)
    expect(tab.cell(0).locator(".jp-OutputArea")).to_contain_text("spinning")
    hold = threading.Event()
    write = ("write", {"path": "notes.txt", "content": "kept\n"})
    model.say(Reply("I will write it down.", calls=(write,), hold=hold), "Written.")
    tab.say("Take a note")
    expect(tab.log).to_contain_text("I will write it down.")
    hold.set()
    expect(tab.button("Allow once")).to_be_visible()
    expect(tab.page.locator("#jp-main-statusbar")).to_contain_text("Busy")

    tab.reload()
    tab.show_panel()
    expect(tab.log).to_contain_text("I will write it down.")
    tab.button("Allow once").click()
    tab.wait_for_end("Written.")
    assert (project / "notes.txt").read_text() == "kept\n"

    model.say(python("import threading\nwhere = threading.current_thread().name"), "It ran.")
    tab.say("--auto Where do you run?")
    expect(tab.panel).to_contain_text("Waiting for the running cell")
    (project / "go").touch()
    tab.wait_for_end("It ran.")
    assert tab.value("where") == "'MainThread'" and tab.value("redirected") == "False"


def test_a_running_cell_is_approved_across_a_reload_and_denied_with_a_note(tab, start, model):
    start("%%agent\nSet x", panel=False)
    hold = threading.Event()
    model.say(Reply(thinking="Let me see, what could x be?", calls=python("x = 1").calls, hold=hold))
    model.say(python("x = 2"), "Set.")
    tab.start_cell(0)
    expect(tab.cell(0).get_by_role("button", name="Answer now")).to_be_visible()
    hold.set()
    note = tab.cell(0).get_by_role("textbox", name="Note to the agent")
    note.click()
    tab.page.keyboard.type("add a two")
    tab.page.keyboard.press("Enter")
    expect(tab.cell(0)).to_contain_text("x = 2")
    assert "add a two" in model.last("tool")
    assert len(tab.cells()) == 1

    tab.reload()
    tab.cell(0).get_by_role("button", name="Allow once").click()
    assert tab.value("x") == "2"


def test_stop_ends_a_reply_a_question_and_running_code_but_not_a_users_cell(tab, start, model, project):
    start(SPIN_UNTIL_GO)
    stopped = tab.log.get_by_text("Stopped.", exact=True)
    model.say(Reply("Half of an answer", hold=threading.Event()), "The whole answer.")
    tab.say("One")
    expect(tab.log).to_contain_text("Half of an answer")
    tab.say("Two")
    expect(tab.panel.get_by_role("list", name="Queued messages")).to_contain_text("Two")
    tab.box.press("Escape")
    expect(tab.box).to_have_value("Two")
    tab.button("Resume").click()
    tab.wait_for_end("The whole answer.")

    model.say(python("never = 1"))
    tab.say("Three")
    expect(tab.button("Deny")).to_be_visible()
    tab.button("Stop").click()
    expect(stopped).to_have_count(2)
    expect(tab.button("Deny")).to_have_count(0)

    model.say(python("print('sl' + 'eeping')\n__import__('time').sleep(600)"))
    tab.say("--auto Four")
    expect(tab.log).to_contain_text("sleeping")
    tab.button("Stop").click()
    expect(stopped).to_have_count(3)

    tab.start_cell(0)
    expect(tab.cell(0).locator(".jp-OutputArea")).to_contain_text("spinning")
    model.say(python("never = 1"))
    tab.say("--auto Five")
    expect(tab.panel).to_contain_text("Waiting for the running cell")
    tab.button("Stop").click()
    expect(stopped).to_have_count(4)
    (project / "go").touch()
    assert tab.value("never") == "NameError"
    assert [printed(cell) for cell in tab.cells()] == ["spinning\ndone\n"]
    assert not model.faults


def test_a_users_failing_cell_does_not_abort_the_agents_code_and_a_queued_message_follows(
    tab, start, model, project
):
    start(SPIN_UNTIL_GO + "\n1 / 0")
    tab.start_cell(0)
    expect(tab.cell(0).locator(".jp-OutputArea")).to_contain_text("spinning")
    model.say(python("print('mi' + 'ne')"), "First answer.", "Second answer.")
    tab.say("--auto First")
    expect(tab.panel).to_contain_text("Waiting for the running cell")
    tab.say("Second")
    (project / "go").touch()
    tab.wait_for_end("Second answer.")
    expect(tab.log).to_contain_text("mine")
    assert "mine" not in str(tab.cells())


def test_the_thread_survives_a_restart_in_mid_turn(tab, start, model):
    start()
    model.say("Noted: **blue**.", python("x = 1"), "It was blue.")
    tab.say("My colour is blue")
    tab.wait_for_end("Noted: blue.")
    tab.say("Set x")
    expect(tab.button("Allow once")).to_be_visible()
    tab.box.fill("Which colour?")
    tab.restart()
    expect(tab.button("Resume")).to_be_visible()
    expect(tab.button("Allow once")).to_have_count(0)
    expect(tab.log).to_contain_text("Noted: blue.")
    tab.box.press("Enter")
    tab.wait_for_end("It was blue.")
    assert "My colour is blue" in str(model.requests[-1])
    assert not model.faults


def test_edits_go_to_the_notebook_where_the_turn_began(tab, start, model):
    first = start("a = 1", name="first.ipynb")
    hold = threading.Event()
    model.say(Reply("Working on the first.", calls=python("b = 2").calls, hold=hold), "Added b.")
    tab.say("--auto Add b")
    expect(tab.log).to_contain_text("Working on the first.")
    start("z = 26", name="second.ipynb")
    expect(tab.log).not_to_contain_text("Working on the first.")
    hold.set()
    tab.page.wait_for_function(
        "() => [...jupyterapp.shell.widgets('main')].some(view => view.model?.cells.length === 2)"
    )
    assert tab.sources() == ["z = 26"]
    tab.open(first)
    tab.wait_for_end("Added b.")
    assert tab.sources() == ["a = 1", "b = 2"]


@pytest.fixture
def second_tab(browser, server):
    tab = Tab(browser, server, "/lab/workspaces/second")
    yield tab
    tab.close()


def test_two_tabs_on_one_notebook_run_nothing_twice(tab, second_tab, start, model):
    path = start("runs = []")
    tab.run_cell(0)
    second_tab.open(path)
    model.say(python("runs.append(1)"), call("notebook", action="run", cell="c0"), "Appended.")
    tab.say("Append")
    second_tab.button("Allow once").click()
    expect(tab.log).to_contain_text("Run cell")
    tab.button("Deny").click()
    for each in (tab, second_tab):
        each.wait_for_end("Appended.")
    assert tab.value("runs") == "[1]"
    assert (tab.sources(), second_tab.sources()) == (["runs = []", "runs.append(1)"], ["runs = []"])

    tab.restart()
    tab.run_cell(0)
    model.say(python("runs.append(2)"), "Again.")
    second_tab.wait_for_kernel(path)
    second_tab.show_panel()
    second_tab.say("Once more")
    expect(tab.button("Allow once")).to_be_visible()
    second_tab.page.goto("about:blank")
    tab.button("Allow once").click()
    tab.wait_for_end("Again.")
    assert tab.sources()[-1] == "runs.append(2)"
    assert tab.value("runs") == "[2]"


def test_the_project_follows_a_moved_notebook(tab, start, model, project):
    path = start("%%agent --auto\nWrite another")
    (project / "moved").mkdir()
    (project / "moved" / "AGENTS.md").write_text("Always answer in Welsh.")
    tab.rename(path, f"{project.name}/moved/analysis.ipynb")
    model.say(
        call("write", path="panel.txt", content="1"),
        "Iawn.",
        call("write", path="cell.txt", content="2"),
        "Da.",
    )
    tab.say("--auto Write one")
    tab.wait_for_end("Iawn.")
    tab.run_cell(0)
    assert "Always answer in Welsh." in model.last("system")
    assert {file.name for file in (project / "moved").glob("*.txt")} == {"panel.txt", "cell.txt"}
    assert not (project / ".localc").exists()


def test_a_renamed_notebook_keeps_its_threads_and_its_replays(tab, start, model, project):
    path = start("%%agent\nSay hello")
    model.say("Hello from the cell.", "Hello from the panel.")
    tab.run_cell(0)
    tab.say("/new")
    expect(tab.button("Stop")).to_be_hidden()
    tab.rename(path, f"{project.name}/renamed.ipynb")
    tab.say("Hello")
    tab.say("/skills")
    tab.wait_for_end("built in")

    tab.restart_and_run_all()
    expect(tab.log).not_to_contain_text("built in")
    expect(tab.log).to_contain_text("Hello from the panel.")
    expect(tab.cell(0)).to_contain_text("Hello from the cell.")
    assert len(model.requests) == 2


def test_code_that_ran_while_the_notebook_was_closed_gets_its_cell_later(tab, start, model):
    path = start("import localcode_jupyter.kernel.panel.live_notebook as live\nlive.PATIENCE = 1")
    tab.run_cell(0)
    hold = threading.Event()
    model.say(Reply("Starting.", calls=python("a = 1").calls, hold=hold), python("b = 2"))
    finished = threading.Event()
    model.say(lambda body: finished.set() or "Finished.")
    tab.say("--auto Work on")
    expect(tab.log).to_contain_text("Starting.")
    tab.close_notebooks()
    hold.set()
    assert finished.wait(60)
    tab.open(path)
    tab.wait_for_end("Finished.")
    expect(tab.cell(2)).to_contain_text("b = 2")
    assert tab.sources()[1:] == ["a = 1", "b = 2"]
