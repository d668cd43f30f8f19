import json
import threading

import nbformat
import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.errors import SettingError
from localcode_jupyter.events import Answer, Aside, OpenFile, Report
from localcode_jupyter.keys import known_keys
from localcode_jupyter.settings import settings_file
from tests.support.scripted import Reply, call, python
from tests.support.session import new_session

IN_CELL = Ask("", cell_id="")


def report(session, line, origin=None):
    run_command(session, line, origin)
    return session.user.shown(Report)[-1].markdown


def test_threads_can_be_listed_searched_opened_renamed_and_deleted(session, service, folder):
    service.otherwise = "Fine."
    session.send(Ask("About <b>refunds</b>"))
    first = session.thread.id
    run_command(session, "/new")
    session.send(Ask("About taxes"))
    listed = report(session, "/threads refunds")
    assert first in listed and "taxes" not in listed and "<b>" not in listed

    later = new_session(folder, "n", "y")
    assert later.thread.title == "About taxes"
    run_command(later, f"/open {first}")
    later.send(Ask("And then?"))
    assert "refunds" in json.dumps(service.requests[-1]) and "taxes" not in json.dumps(service.requests[-1])
    run_command(later, f"/threads rename {first} Returns")
    assert report(later, f"/threads delete {first}") == "Nothing was deleted."
    assert "Returns" in report(later, "/threads")
    run_command(later, f"/threads delete {first}")
    assert first not in report(later, "/threads") and later.thread.turns == []


def test_looking_around_writes_nothing_in_the_project(session, folder):
    for line in ("/help", "/threads", "/skills", "/memory", "/config", "/new", "/reload"):
        assert report(session, line)
    assert not list(folder.iterdir())


def test_export(session, service, folder):
    (folder / "notes.txt").write_text("file contents")
    service.say(
        Reply("Let me see.", (("python", {"code": "print(6 * 7)"}),), "a thought"),
        call("read", path="notes.txt"),
        "42.",
    )
    session.send(Ask("What is it?", auto=True))
    run_command(session, "/export out.md")
    run_command(session, "/export 'my thread.ipynb'")
    page = (folder / "out.md").read_text()
    assert "```python\nprint(6 * 7)\n```\n\n```text\n42\n```" in page
    assert "a thought" not in page and "file contents" not in page
    notebook = nbformat.read(folder / "my thread.ipynb", 4)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells if cell.cell_type == "code"] == ["print(6 * 7)"]
    assert "left as it is" in report(session, "/export out.md")


def test_context_shows_the_prompt_but_keeps_memory_and_files_out_of_a_notebook(session, service, folder):
    (folder / "notes.txt").write_text("file contents")
    service.say(
        call("memory", action="add", content="We use euros."), call("read", path="notes.txt"), "Done."
    )
    session.send(Ask("Go"))
    run_command(session, "/reload")
    whole, in_cell = report(session, "/context"), report(session, "/context", IN_CELL)
    for private in ("We use euros.", "file contents"):
        assert private in whole and private not in in_cell
    assert "You are Local Code" in in_cell


def test_undo_stops_at_what_the_user_changed_and_says_what_it_cannot_take_back(session, service, folder):
    service.say(
        call("write", path="a.txt", content="a"),
        call("write", path="b.txt", content="b"),
        python("x = 1"),
        "Done.",
    )
    session.send(Ask("Go", auto=True))
    (folder / "a.txt").write_text("mine")
    assert report(session, "/undo", IN_CELL) == "Nothing was taken back."
    said = report(session, "/undo")
    assert not (folder / "b.txt").exists() and (folder / "a.txt").read_text() == "mine"
    assert "Stopped at" in said and "variables" in said


def test_init_studies_the_project_and_edits_the_file_in_effect(session, service, folder, home):
    (folder / "orders.csv").write_text("date,amount\n2026-01-01,5\n")
    (folder / "secrets").mkdir()
    (folder / "secrets/logins.csv").write_text("hidden,header\n")
    service.say(call("write", path="AGENTS.md", content="Orders."), "Written.", "Improved.")
    session.user.answers = [Answer("y")]
    run_command(session, "/init amounts are in cents")
    sent = service.last("user")
    assert (
        "orders.csv: date,amount" in sent and "amounts are in cents" in sent and "hidden,header" not in sent
    )
    assert (folder / "AGENTS.md").read_text() == "Orders." and len(session.user.questions) == 1
    (folder / "AGENTS.md").rename(folder / "CLAUDE.md")
    run_command(session, "/init")
    assert "Read CLAUDE.md, then improve it" in service.last("user")


def test_skills_names_what_was_shadowed_or_not_loaded(session, folder, home):
    for root, name, text in (
        (folder, "report", "---\ndescription: Ours.\n---"),
        (home.parent, "report", "---\ndescription: Mine.\n---"),
        (folder, "broken", "No front matter."),
    ):
        (root / ".agents/skills" / name).mkdir(parents=True)
        (root / ".agents/skills" / name / "SKILL.md").write_text(text)
    said = report(session, "/skills")
    assert (
        "Ours." in said
        and "is shadowed by `.agents/skills/report`" in said
        and "broken/SKILL.md was not loaded" in said
    )


def test_memory_is_kept_by_an_open_thread_and_can_be_switched_off(session, service, folder):
    service.say(call("memory", action="add", content="We use euros."), *["Fine."] * 4)
    session.send(Ask("Remember"))
    session.send(Ask("Same thread"))
    assert "euros" not in service.last("system")
    session.send(Ask("New thread", new=True))
    assert "euros" in service.last("system") and "`.localc/MEMORY.md` | loaded" in report(session, "/memory")
    run_command(session, "/memory .localc/MEMORY.md")
    assert session.user.shown(OpenFile) == [OpenFile(folder / ".localc/MEMORY.md")]
    assert report(session, "/config memory") == "`memory` is `off`."
    session.send(Ask("Off"))
    assert "euros" not in service.last("system") and '"memory"' not in json.dumps(
        service.requests[-1]["tools"]
    )
    assert (folder / ".localc/MEMORY.md").read_text() == "We use euros.\n"


def test_every_tenth_turn_reviews_memory_beside_the_conversation(session, service, folder):
    hold, reviewed = threading.Event(), threading.Event()
    saving = Reply(
        calls=(("memory", {"action": "add", "content": "We use euros."}), ("python", {"code": "x = 1"})),
        hold=hold,
    )
    service.otherwise = lambda body: saving if "Look back" in body["messages"][-1]["content"] else "Fine."
    show = session.user.show
    session.user.show = lambda event: (
        show(event),
        "Reviewed" in getattr(event, "text", "") and reviewed.set(),
    )
    for number in range(11):
        session.send(Ask(f"Message {number}", auto=True))
    assert [aside.text for aside in session.user.shown(Aside)] == ["Reviewing Memory..."]
    hold.set()
    assert reviewed.wait(30)
    assert session.user.shown(Aside)[-1].text == "Reviewed memory. Saved to MEMORY.md."
    assert (folder / ".localc/MEMORY.md").read_text() == "We use euros.\n"
    assert [len(turn.messages) for turn in session.thread.turns] == [
        2
    ] * 11 and session.namespace.names() == []


def test_config_mends_a_bad_stored_value_and_says_when_the_environment_wins(session, home):
    home.mkdir()
    settings_file().write_text("reasoning_effort = 'most'")
    assert report(session, "/config reasoning_effort max") == "`reasoning_effort` is `max`."
    assert report(session, "/config reasoning_effort default") == "`reasoning_effort` is `high`."
    assert "`LOCALCODE_MODEL` wins" in report(session, "/model other")
    assert "thinking_budget" not in report(session, "/config")


def test_login_never_shows_the_key(session):
    session.user.answers = [Answer(text="kagi-key-123456")]
    assert "123456" not in report(session, "/login kagi")
    assert session.user.questions[0].secret and known_keys() == ["kagi-key-123456"]
    with pytest.raises(SettingError, match="stays in the notebook"):
        run_command(session, "/login kagi kagi-key-123456")
    run_command(session, "/login kagi forget")
    assert known_keys() == []
