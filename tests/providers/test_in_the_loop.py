"""Every service provider under the agent's real loop."""

import json
import logging
import threading

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.errors import ModelError
from localcode_jupyter.keys import KEY_VARIABLES
from localcode_jupyter.providers import accounts
from localcode_jupyter.settings import load_settings
from tests.support.asking import picture
from tests.support.kernel import Kernel
from tests.support.services import KEY, STAND_INS, Fail, Say
from tests.support.session import new_session
from tests.support.web import json_reply


@pytest.fixture
def session(folder, shell):
    return new_session(folder, shell=shell)


def python(*codes, **fields):
    return Say("Running.", "I need code.", [("python", {"code": code}) for code in codes], **fields)


def test_a_broken_stream_runs_no_tool_twice(stand_in, session, shell):
    shell.user_ns["runs"] = []
    stand_in.will(python("runs.append(1)", ending="cut"), python("runs.append(1)"))
    stand_in.will(Say("Half of", ending="error"), Say("Once."))
    assert session.send(Ask("Count", auto=True)) == "Once."
    assert shell.user_ns["runs"] == [1]


def test_stop_in_a_call_and_in_a_reply_then_a_new_message(stand_in, session, shell):
    stand_in.will(
        python("raise KeyboardInterrupt", "ran = True"), python("ran = True", ending="hold"), Say("Here.")
    )
    with pytest.raises(KeyboardInterrupt):
        session.send(Ask("Do two things", auto=True))
    threading.Thread(target=lambda: stand_in.holding.wait(30) and session.stop(), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        session.send(Ask("Do another", auto=True))
    assert stand_in.client_left.wait(30)
    assert session.send(Ask("Are you there?")) == "Here."
    assert "ran" not in shell.user_ns
    assert not stand_in.rejections


def test_one_thread_goes_through_every_provider_and_a_restart(start, folder):
    for number, name in enumerate([*STAND_INS, "anthropic"]):
        stand_in = start(name)
        stand_in.will(python(f"print({number} * 1111)", "pass"), Say(f"Answer {number}.", "Done."))
        ask = Ask(f"Question {number}", auto=True, images=(picture(),))
        assert new_session(folder).send(ask) == f"Answer {number}."
        assert not stand_in.rejections
    assert all(f"Answer {earlier}." in json.dumps(stand_in.accepted[-1]) for earlier in range(number))


def test_overflow_is_met_with_compaction(stand_in, session):
    for number in range(3):
        stand_in.will(python(f"print('{number} row\\n' * 200)"), Say("A long answer. " * 50, "So."))
        session.send(Ask(f"Question {number}", auto=True))
    stand_in.will(Fail("overflow"), *[Say("Shorter now.")] * 3)
    assert session.send(Ask("One more")) == "Shorter now."
    assert len(stand_in.attempts[-1].content) < len(stand_in.attempts[6].content)
    assert not stand_in.rejections


def test_a_compacted_thread_is_accepted(stand_in, session):
    for number in range(2):
        stand_in.will(python("print(1)"), Say("A long answer. " * 50, "So."))
        session.send(Ask(f"Question {number}", auto=True))
    stand_in.will(Say("The summary."), python("print(2)"), Say("Done."))
    run_command(session, "/compact")
    assert session.send(Ask("Go on", auto=True)) == "Done."
    assert "The summary." in json.dumps(stand_in.accepted[-1])
    assert not stand_in.rejections


def files_with_the_key(root):
    return [path.name for path in root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("saved", [False, True], ids=["from the variable", "from login"])
def test_the_key_shows_nowhere(stand_in, session, home, tmp_path, monkeypatch, caplog, saved):
    caplog.set_level(logging.DEBUG)
    if saved:
        monkeypatch.delenv(KEY_VARIABLES[stand_in.provider])
        accounts.login(stand_in.provider, KEY, load_settings())
    calls = [
        ("shell", {"command": f"env; cat {home}/keys.json"}),
        ("python", {"code": "from localcode_jupyter.keys import *\nheld = known_keys()\nprint(held * 9000)"}),
        ("python", {"code": "raise ValueError(held)"}),
        ("read", {"path": str(home / "keys.json")}),
    ]
    stand_in.will(Say(calls=calls), json_refusal(f"The key {KEY} may not do this."))
    with pytest.raises(ModelError) as raised:
        session.send(Ask(f"My key is {KEY}", auto=True))
    for place in (stand_in.accepted, session.user.events, raised.value, caplog.text):
        assert KEY not in str(place)
    assert files_with_the_key(tmp_path) == (["keys.json"] if saved else [])


def json_refusal(message):
    return json_reply({"error": {"message": message}}, 403)


def test_a_key_typed_at_login_reaches_no_output_of_a_real_kernel(start, folder, tmp_path, monkeypatch):
    stand_in = start("anthropic")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    stand_in.will(Say(calls=[("shell", {"command": "env; cat ~/.localc/keys.json"})]), Say("Done."))
    with Kernel(folder) as kernel:
        cells = [kernel.run("%agent /login", answers=[KEY]), kernel.run("%agent --auto Look around")]
    assert all(cell.ok for cell in cells), [cell.error for cell in cells]
    assert "Done." in cells[1].text
    assert KEY not in str(cells)
    assert files_with_the_key(tmp_path) == ["keys.json"]
