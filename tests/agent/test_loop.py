import json
import threading

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.agent.toolbox import TOOLS
from localcode_jupyter.errors import SettingError, TurnFailed
from localcode_jupyter.events import TextDelta, ToolFinished
from localcode_jupyter.masking import MASK
from tests.support.open_notebook import OpenNotebook
from tests.support.scripted import Reply, call, python
from tests.support.session import new_session


def test_code_runs_on_the_users_variables_and_its_output_goes_back(session, shell, service):
    shell.user_ns["prices"] = [3, 4]
    service.say(python("total = sum(prices)\nprint('sum', total)\ntotal * 2"), "It is 7.")
    assert session.send(Ask("Add them", auto=True)) == "It is 7."
    assert shell.user_ns["total"] == 7
    assert service.last("tool") == "sum 7\n14\ntotal: int = 7"


def test_changes_to_a_table_go_to_user_and_model(session, shell, service):
    shell.run_cell("import pandas as pd; df = pd.DataFrame({'a': range(10_000)})")
    service.say(python("df = df.head(8412).assign(b=1)"), "Done.")
    session.send(Ask("Trim it", auto=True))
    change = "df: 10,000 -> 8,412 rows, added column 'b'"
    assert service.last("tool") == change
    assert session.user.shown(ToolFinished)[0].remark == change


def test_a_lazy_import_is_no_variable_and_stays_unloaded(session, shell, service):
    shell.run_cell("lazy import not_installed\nlazy from decimal import Decimal\nrate = 2")
    service.say(
        python("lazy import fractions\nprint(Decimal(rate) / 8, fractions.Fraction(rate, 8))"), "A quarter."
    )
    session.send(Ask("Divide", auto=True))
    assert service.last("user") == "Variables:\nrate: int = 2\n\nDivide"
    assert service.last("tool") == "0.25 1/4"


def test_a_message_carries_only_what_changed(session, shell, service):
    shell.user_ns.update(kept=1, moved=2, dropped=3)
    service.say("One.", "Two.", "Three.")
    session.send(Ask("first"))
    shell.run_cell("moved = 20; del dropped")
    session.send(Ask("second"))
    assert service.last("user") == "Variables:\nmoved: int = 20\nNo longer there: dropped\n\nsecond"
    run_command(session, "/reload")
    session.send(Ask("third"))
    assert "kept: int = 1" in service.last("user")


def test_each_request_extends_the_last(session, shell, service):
    service.say(python("x = 1"), "One.", python("x += 1"), "Two.")
    session.send(Ask("first", auto=True))
    session.send(Ask("second", auto=True))
    for earlier, later in zip(service.requests, service.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]


def test_the_fixed_prompt_stays_under_6000_characters(session, service, home):
    home.mkdir()
    (home / "mcp.json").write_text('{"mcpServers": {"a": {"command": "a"}}}')
    service.say("Hello.")
    session.send(Ask("Hi"))
    request = service.requests[0]
    assert len(request["tools"]) == len(TOOLS)
    assert len(request["messages"][0]["content"]) + len(json.dumps(request["tools"])) <= 6000


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("python", {"source": "1"}, "code: Field required"),
        ("python", {"code": 1}, "code: Input should be a valid string"),
        ("python", '{"code": "1', "Invalid JSON"),
        ("pyhton", {}, "There is no tool 'pyhton'. Use one of: python,"),
    ],
)
def test_bad_arguments_go_back_with_their_cause(session, service, name, arguments, cause):
    service.say(Reply(calls=((name, arguments),)), "Sorry.")
    session.send(Ask("Go", auto=True))
    assert cause in service.last("tool")


def test_a_repeated_call_runs_once_and_ends_the_turn(session, shell, service):
    shell.user_ns["price"] = 1
    service.otherwise = python("price *= 2")
    with pytest.raises(TurnFailed, match="repeating itself"):
        session.send(Ask("Double it", auto=True))
    assert shell.user_ns["price"] == 2


def test_a_turn_ends_after_64_steps_and_can_be_resumed(session, service):
    service.say(*(python(f"print({step})") for step in range(64)), "Finished.")
    with pytest.raises(TurnFailed, match="64 steps"):
        session.send(Ask("Count", auto=True))
    run_command(session, "/resume")
    assert session.thread.turns[0].answer == "Finished."


def test_long_output_is_kept_whole_on_disk(session, service, folder):
    service.say(
        python("for n in range(20_000): print(n)"), call("read", path=".localc/tool_responses"), "Done."
    )
    session.send(Ask("Count", auto=True))
    (saved,) = (folder / ".localc" / "tool_responses").iterdir()
    sent = service.requests[1]["messages"][-1]["content"]
    assert saved.read_text().split() == [str(n) for n in range(20_000)]
    assert (
        sent.startswith("0\n1\n") and "\n19999\n" in sent and f".localc/tool_responses/{saved.name}" in sent
    )
    assert len(sent) < 12_000


def test_secrets_reach_neither_the_model_nor_the_store(session, shell, service, folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-our-own-key-1")
    shell.user_ns.update(db_password="tr0ub4dor-and-3", url="postgres://ann:in-the-url@db/sales")
    service.say(python("print(db_password, url, 'sk-our-' + 'own-key-1')"), python(f"x = '{MASK}'"), "Done.")
    session.send(Ask("Use sk-our-own-key-1", auto=True))
    everything = json.dumps(service.requests) + (folder / ".localc/metadata.sqlite3").read_text("latin-1")
    for secret in ("tr0ub4dor", "in-the-url", "sk-our-own-key-1"):
        assert secret not in everything
    assert "only stands in for a secret" in service.last("tool")


def test_stop_from_another_thread_then_resume(session, service):
    hold = threading.Event()
    service.say(Reply("A long", hold=hold), "A long answer.")
    show = session.user.show
    session.user.show = lambda event: (show(event), isinstance(event, TextDelta) and session.stop())
    with pytest.raises(KeyboardInterrupt):
        session.send(Ask("Talk"))
    hold.set()
    session.user.show = show
    run_command(session, "/resume")
    assert [(turn.status, turn.answer) for turn in session.thread.turns] == [("done", "A long answer.")]


def test_an_interrupted_call_gets_a_result_and_so_do_those_behind_it(session, service):
    calls = (("python", {"code": "raise KeyboardInterrupt"}), ("python", {"code": "print(2)"}))
    service.say(Reply(calls=calls), "Fine.")
    with pytest.raises(KeyboardInterrupt):
        session.send(Ask("Go", auto=True))
    session.send(Ask("Never mind"))
    results = [m["content"] for m in service.requests[-1]["messages"] if m["role"] == "tool"]
    assert results[0].startswith("Outcome unknown") and results[1] == "Not run."


def test_a_message_too_long_for_the_window_leaves_the_thread_usable(session, service):
    with pytest.raises(TurnFailed, match="Put the long part in a variable or a file"):
        session.send(Ask("word " * 40_000))
    service.say("Hello.")
    assert session.send(Ask("Hi")) == "Hello."
    assert len(session.thread.turns) == 1


def test_instructions_too_long_for_the_window_are_cut_and_both_are_told(folder, shell, service):
    service.window = 8192
    (folder / "AGENTS.md").write_text("Rule one comes first. " + "é filler " * 5000)
    service.say("Hello.")
    session = new_session(folder, shell=shell)
    session.send(Ask("Hi"))
    assert "Rule one comes first." in service.last("system") and "The rest was cut" in service.last("system")
    assert any("AGENTS.md is too long" in getattr(event, "text", "") for event in session.user.events)


def test_a_named_skill_goes_with_the_message_and_an_unknown_one_lists_the_nearest(session, service, folder):
    skill = folder / ".agents/skills/weekly-report"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\ndescription: Reports.\n---\nSum by day.")
    with pytest.raises(SettingError, match=r"The nearest: \$weekly-report"):
        session.send(Ask("$weekly-repot", skill="weekly-repot"))
    service.say("Done.")
    session.send(Ask("It cost $5, so run $weekly-report in $HOME"))
    assert "Sum by day." in service.last("user")


def test_the_same_check_after_each_new_edit_is_no_circle(session, service, folder):
    (folder / "sums.py").write_text("a = 1\nb = 1\nc = 1\n")
    for name in "abc":
        service.say(call("edit", path="sums.py", old=f"{name} = 1", new=f"{name} = 2"), python("import sys"))
    service.say("Done.")
    assert session.send(Ask("Double them", auto=True)) == "Done."


def test_output_that_is_only_html_is_sent_as_its_text(session, service):
    service.say(python("from IPython.display import HTML\nHTML('<p>42 <i>rows</i></p>')"), "42.")
    session.send(Ask("Show it", auto=True))
    assert service.last("tool") == "42 *rows*"


def test_a_working_folder_that_was_deleted_gives_way_to_the_project(session, service, shell, folder):
    shell.run_cell("import os, tempfile\nwith tempfile.TemporaryDirectory() as gone: os.chdir(gone)")
    service.say(python("print(os.getcwd())"), "There.")
    session.send(Ask("Where are we?", auto=True))
    assert service.last("tool") == str(folder)


def test_a_word_in_a_variable_called_token_is_no_secret_but_a_short_password_is(session, service, shell):
    shell.run_cell("token = 'customer'; password = 'hunter2'")
    service.say(python("print('customer_id', password)"), "There.")
    session.send(Ask("Count", auto=True))
    assert service.last("tool") == f"customer_id {MASK}"


def test_an_output_that_goes_into_a_cell_keeps_its_secret(session, service, shell):
    shell.run_cell("api_key = 'abcd1234efgh'")
    recorded = []
    session.notebook.record = lambda code, execution, cell_id: recorded.extend(execution.outputs)
    service.say(python("print({'key': api_key})"), "There.")
    session.send(Ask("Show it", auto=True))
    assert [output["text"] for output in recorded] == [f"{{'key': '{MASK}'}}\n"]


def test_an_outline_too_long_for_one_message_is_not_spread_over_the_next(session, service):
    session.notebook = OpenNotebook([f"value_{number} = {number}" for number in range(2000)])
    service.say("Yes.", "Yes.")
    session.send(Ask("One"))
    assert "value_1999" in service.last("user") and "value_0 " not in service.last("user")
    session.send(Ask("Two"))
    assert service.last("user") == "Two"
