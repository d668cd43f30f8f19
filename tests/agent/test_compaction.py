import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from tests.support.open_notebook import OpenNotebook
from tests.support.scripted import Reply, python, tokens_in
from tests.support.session import new_session


@pytest.fixture(autouse=True)
def _small_window(service, monkeypatch):
    service.window = 8192
    monkeypatch.setenv("LOCALCODE_MEMORY", "off")


def worker(body):
    last = body["messages"][-1]
    if "Write short notes" in last["content"]:
        return "We counted things."
    if last["role"] == "tool":
        return Reply("That is the count. " * 5, thinking="Let me see. " * 20)
    return python(f"print('line of output ' * 40, {len(body['messages'])})")


def test_300_turns_never_overflow_and_the_transcript_stays_whole(session, service, folder):
    service.otherwise = worker
    session.send(Ask("Always answer in euros.", auto=True))
    for number in range(299):
        session.send(Ask(f"Count batch {number}", auto=True))
    assert not service.faults
    assert max(map(tokens_in, service.requests)) < service.window
    opening = service.requests[-1]["messages"][1]["content"]
    assert "Always answer in euros." in opening and "We counted things." in opening
    stored = new_session(folder).thread
    assert [len(turn.messages) for turn in stored.turns] == [4] * 300
    assert all(turn.messages[2].text.count("line of output") == 40 for turn in stored.turns)


def test_old_tool_output_goes_before_any_turn_is_summarised(session, service):
    for number in range(12):
        service.say(python(f"print('word ' * 350, {number})"), "Done.")
        session.send(Ask(f"Print {number}", auto=True))
    assert session.thread.compactions and not any(each.summarized for each in session.thread.compactions)
    assert "left out" in service.requests[-1]["messages"][3]["content"]


def test_a_long_turn_is_compacted_midway_and_keeps_its_request(session, service):
    steps = [python(f"# {'a long comment ' * 60}\nprint({step})") for step in range(50)]
    service.otherwise = lambda body: (
        "Notes."
        if "Write short notes" in body["messages"][-1]["content"]
        else steps.pop(0)
        if steps
        else "Done."
    )
    assert session.send(Ask("Do all fifty steps", auto=True)) == "Done."
    assert not service.faults and any(each.summarized for each in session.thread.compactions)
    assert service.requests[-1]["messages"][1]["content"].endswith("Do all fifty steps")


def test_a_services_overflow_error_leads_to_compaction(session, service):
    service.otherwise = worker
    for number in range(4):
        session.send(Ask(f"Count batch {number}", auto=True))
    service.window = tokens_in(service.requests[-1])
    assert session.send(Ask("One more", auto=True)).startswith("That is the count.")
    assert service.faults[0]["code"] == "context_length_exceeded"


def test_compact_on_request_keeps_the_variables_in_view(session, shell, service):
    shell.user_ns["rate"] = 5
    service.otherwise = worker
    for number in range(3):
        session.send(Ask(f"Count batch {number}", auto=True))
    run_command(session, "/compact")
    session.send(Ask("Go on", auto=True))
    opening, *rest = (message["content"] for message in service.requests[-2]["messages"][1:])
    assert "rate: int = 5" in opening and "We counted things." in opening
    assert len(rest) == 2 and rest[-1] == "Go on"


def test_the_outline_is_sent_again_once_its_turn_is_summarised(session, service):
    session.notebook = OpenNotebook(["first_cell = 1", "second = 2"])
    service.otherwise = "Yes. " * 200
    for number in range(4):
        session.send(Ask(f"Question {number}"))
    run_command(session, "/compact")
    session.send(Ask("Which cells are there?"))
    assert "first_cell" in service.last("user")
