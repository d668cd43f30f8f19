import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.errors import NobodyToAsk
from localcode_jupyter.events import Answer
from localcode_jupyter.settings import load_settings, save_setting
from tests.support.scripted import call, python

CALLS = {
    "read": call("read", path="notes.txt"),
    "read a secret": call("read", path=".env"),
    "memory": call("memory", action="add", target="project", content="We use euros."),
    "write": call("write", path="new.txt", content="x"),
    "edit": call("edit", path="notes.txt", old="old", new="new"),
    "write instructions": call("write", path="AGENTS.md", content="x"),
    "python": python("x = 1"),
    "shell": call("shell", command="echo hello"),
}
FREE = {
    "plan": {"read"},
    "ask": {"read", "memory"},
    "edit": {"read", "memory", "write", "edit"},
    "auto": set(CALLS),
}


@pytest.mark.parametrize("mode", FREE)
def test_each_mode_allows_what_it_says(session, service, folder, mode):
    (folder / "notes.txt").write_text("old")
    (folder / ".env").write_text("A=1")
    save_setting("permission_mode", mode)
    ran, asked = set(), set()
    for name, reply in CALLS.items():
        session.user.answers, session.user.questions = [Answer("n")], []
        service.say(reply, "Done.")
        session.send(Ask(name))
        ran |= {name} if not session.last_turn.steps[0][1].is_error else set()
        asked |= {name} if session.user.questions else set()
    assert ran == FREE[mode]
    assert asked == (set() if mode == "plan" else set(CALLS) - FREE[mode])
    assert (folder / "AGENTS.md").exists() == (mode == "auto")


def test_the_question_shows_the_exact_code_and_a_note_goes_to_the_model(session, shell, service):
    session.user.answers = [Answer("n", "use the median")]
    service.say(python("x = 1\ny = 2"), "Very well.")
    session.send(Ask("Go"))
    assert session.user.questions[0].detail == "x = 1\ny = 2"
    assert "use the median" in service.last("tool")
    assert "x" not in shell.user_ns


def test_allowing_for_the_thread_covers_one_kind_in_one_thread(session, service):
    session.user.answers = [Answer("a"), Answer("y"), Answer("y")]
    service.say(python("1"), python("2"), call("shell", command="true"), "Done.", python("3"), "Done.")
    session.send(Ask("Go"))
    session.send(Ask("Again", new=True))
    assert [question.detail for question in session.user.questions] == ["1", "true", "3"]


def test_with_nobody_to_ask_the_turn_fails_at_once(session, shell, service):
    service.say(python("x = 1"))
    with pytest.raises(NobodyToAsk, match="--auto"):
        session.send(Ask("Go"))
    assert "x" not in shell.user_ns and len(service.requests) == 1


def test_a_mode_set_in_a_cell_lasts_for_that_kernel_only(session):
    run_command(session, "/config permission_mode auto", Ask("", cell_id=""))
    assert session.settings.permission_mode == "auto"
    assert load_settings().permission_mode == "ask"


def test_a_remote_host_needs_one_yes_for_each_project(session, service, monkeypatch):
    monkeypatch.delenv("LOCALCODE_PROVIDER")
    save_setting("provider", "openai-compatible")
    monkeypatch.setattr("localcode_jupyter.providers.served.ServedModel.remote_host", "models.example")
    with pytest.raises(NobodyToAsk, match="Nothing was sent"):
        session.send(Ask("Hi"))
    assert not service.requests
    session.user.answers = [Answer("y")]
    service.say("Hello.", "Hello again.")
    session.send(Ask("Hi"))
    session.send(Ask("Hi", new=True))
    assert len(session.user.questions) == 2 and "models.example" in session.user.questions[1].title
