"""Which thread, recording and history an agent cell gets."""

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.agent.placement import nth_message_id
from localcode_jupyter.errors import ToolError
from localcode_jupyter.kernel.panel.keep import keep_as_cells
from localcode_jupyter.tools.notebook import Insert
from tests.support.open_notebook import OpenNotebook
from tests.support.scripted import python
from tests.support.session import new_session


@pytest.fixture(autouse=True)
def _three_agent_cells(session, service):
    session.notebook = OpenNotebook(["%agent one", "%agent two", "%agent three"])
    service.otherwise = "Yes."


def requests_sent(service):
    messages = service.requests[-1]["messages"]
    return [message["content"].split("\n")[-1] for message in messages if message["role"] == "user"]


def sources(session):
    return [cell.source for cell in session.notebook.cells()]


@pytest.mark.parametrize(("first", "is_replayed"), [("Tidy up", True), ("Suggest a chart", False)])
def test_at_a_prompt_a_message_is_replayed_only_after_the_same_one(folder, service, first, is_replayed):
    service.say("Delete it?", python("open('deleted', 'w').close()"), "Deleted.")
    for messages in (["Tidy up", "Go ahead"], [first, "Go ahead"]):
        (folder / "deleted").unlink(missing_ok=True)
        session = new_session(folder, owner="terminal")
        for text in messages:
            session.send(Ask(text, auto=True, cell_id="", at_prompt=True))
    assert (folder / "deleted").exists() == is_replayed


def test_a_new_cell_joins_the_thread_of_the_cell_above(session, service):
    for ask in (Ask("A", cell_id="c1"), Ask("B", cell_id="c2", new=True), Ask("A", cell_id="c1")):
        session.send(ask)
    session.send(Ask("More", cell_id="c3"))
    assert requests_sent(service) == ["B", "More"]


def test_a_thread_from_another_notebook_is_sent_and_its_new_turns_are_replayed(session, service, folder):
    other = new_session(folder, owner="other.ipynb")
    other.send(Ask("Earlier", cell_id="elsewhere"))
    run_command(session, f"/open {other.thread.id}")
    for _ in range(2):
        session.send(Ask("Go on", cell_id="c2"))
    assert requests_sent(service) == [turn.request for turn in session.thread.turns] == ["Earlier", "Go on"]
    assert len(service.requests) == 2


def test_each_message_of_a_cell_has_its_own_turn(session, service):
    for number, text in enumerate(["First", "Second"]):
        session.send(Ask(text, cell_id=nth_message_id("c1", number)))
    session.send(Ask("Below", cell_id="c2"))
    assert requests_sent(service) == ["First", "Second", "Below"]


def test_two_lines_in_a_real_cell_are_both_replayed(kernel, service):
    for _ in range(2):
        assert kernel.run("%agent First\n%agent Second", cell_id="a").ok
    assert requests_sent(service) == ["First", "Second"] and len(service.requests) == 2


def test_a_turn_that_was_kept_as_cells_stays_in_the_history(session, service):
    session.notebook = OpenNotebook(["%agent one"])
    session.send(Ask("one", cell_id="c1"))
    keep_as_cells(session.notebook, "c1", "%agent one", session.last_turn)
    session.notebook.apply("", Insert("code", "%agent again", id="below"))
    session.send(Ask("again", cell_id="below"))
    assert requests_sent(service) == ["one", "again"]


def test_keeping_a_message_among_code_keeps_the_code_and_a_step_whose_command_failed(session, service):
    source, step = "rows = [1, 2]\n%agent one\nprint(total)", "total = 5\n!exit 1"
    session.notebook = OpenNotebook([source])
    service.say(python(step))
    session.send(Ask("one", cell_id="c1", auto=True))
    keep_as_cells(session.notebook, "c1", source, session.last_turn)
    assert sources(session) == ["rows = [1, 2]", "> one\n\nYes.", step, "print(total)"]


def test_a_message_in_a_loop_is_left_as_it_is(session):
    source = "for _ in range(2):\n    %agent one"
    session.notebook = OpenNotebook([source])
    session.send(Ask("one", cell_id="c1"))
    with pytest.raises(ToolError, match="outside any block"):
        keep_as_cells(session.notebook, "c1", source, session.last_turn)
    assert sources(session) == [source]
