"""The agent's loop through the real host, Qwen 3.5's real template and its parser, on a hybrid."""

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.engine.chat.dialects import QWEN
from localcode_jupyter.engine.launch import host_status
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Replied, TextDelta, ThinkingDelta
from tests.support.kernel import Kernel
from tests.support.random_model import random_model
from tests.support.scripted_host import END, PAUSE, ScriptedHost
from tests.support.session import new_session
from tests.support.waiting import wait_for


def python_call(code):
    return (
        f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>\n</tool_call>"
    )


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALCODE_MODEL", str(random_model()))
    monkeypatch.setenv("LOCALCODE_PERMISSION_MODE", "auto")
    with ScriptedHost(tmp_path) as host:
        host.after(
            "Add one",
            "It needs code.\n</think>\n\nAdding.\n\n" + python_call("runs.append(1)\nprint(6 * 707)"),
        )
        host.after("4242", "That worked.\n</think>\n\nIt is added 🙂")
        host.after("Thanks", "Nothing to do.\n</think>\n\nAny time.")
        yield host


def shown(session, kind):
    return "".join(event.text for event in session.user.shown(kind))


def rest():
    wait_for(lambda: host_status().jobs == 0)


def test_a_turn_thinks_calls_and_answers_and_never_goes_back_before_the_last_message(host, folder, shell):
    shell.user_ns["runs"] = []
    session = new_session(folder, shell=shell)

    assert session.send(Ask("Add one")) == "It is added 🙂"

    assert shell.user_ns["runs"] == [1]
    assert shown(session, ThinkingDelta) == "It needs code.That worked."
    assert shown(session, TextDelta) == "Adding.It is added 🙂"
    first, second = (event.message.usage for event in session.user.shown(Replied))
    assert second.cached_tokens == first.input_tokens + first.output_tokens
    host.take_read_text()

    assert session.send(Ask("Thanks")) == "Any time."

    read = host.take_read_text()
    assert "Add one" not in read
    assert "It needs code" not in read


def test_after_reading_ahead_and_a_restart_of_everything_only_the_new_message_is_read(host, folder, shell):
    shell.user_ns["runs"] = []
    session = new_session(folder, shell=shell)
    session.send(Ask("Add one"))
    host.take_read_text()
    session.read_ahead()
    wait_for(lambda: host.take_read_text().endswith("<|im_start|>user\n"))
    host.__exit__()
    host.start()

    assert new_session(folder).send(Ask("Thanks")) == "Any time."

    read = host.take_read_text()
    assert "<|im_start|>user" not in read
    assert "Thanks" in read


def test_thinking_is_wrapped_up_on_answer_now_and_when_the_model_would_end_inside_it(host, folder, shell):
    host.after("Ponder", f"Let me see{PAUSE}</think>\n\nForty-two.")
    session = new_session(folder, shell=shell)
    show = session.user.show
    session.user.show = lambda event: (
        show(event),
        "well" in shown(session, ThinkingDelta) and session.answer_now(),
    )

    assert session.send(Ask("Ponder")) == "Forty-two."
    assert session.user.shown(Replied)[0].message.usage.output_tokens < 200
    assert shown(session, ThinkingDelta).endswith(f"well{QWEN.wrap_up}")

    host.after("Muse", f"It is seven.{END}</think>\n\nSeven.")
    assert new_session(folder).send(Ask("Muse", new=True)) == "Seven."


def test_a_killed_host_is_named_and_resume_goes_on_with_the_thinking_and_runs_no_tool_twice(
    host, folder, shell
):
    host.after("4242", f"Now the hard part{PAUSE}")
    shell.user_ns["runs"] = []
    session = new_session(folder, shell=shell)
    show = session.user.show
    session.user.show = lambda event: (
        show(event),
        shown(session, ThinkingDelta).count("well") > 80 and host.kill(),
    )

    with pytest.raises(ModelError, match=r"ended in mid-reply.*/resume"):
        session.send(Ask("Add one"))
    host.start()
    session = new_session(folder, shell=shell)
    host.after("4242", f"This is only written by a reply that starts again{PAUSE}</think>\n\nResumed.")
    show = session.user.show
    session.user.show = lambda event: (
        show(event),
        "well" in shown(session, ThinkingDelta) and session.answer_now(),
    )
    session.resume(Ask(""))

    assert shown(session, ThinkingDelta).startswith("Now the hard part well well")
    assert shown(session, TextDelta) == "Resumed."
    assert shell.user_ns["runs"] == [1]


def test_in_a_real_kernel_interrupt_and_restart_spare_the_host_and_resume_finishes(host, folder):
    host.after("4242", f"Now the hard part{PAUSE}")
    with Kernel(folder) as kernel:
        kernel.run("runs = []")
        read = []

        def interrupt_while_it_thinks(run):
            read.append(host.take_read_text())
            return "hard part well well" in "".join(read) and not kernel.interrupt()

        assert not kernel.run("%agent Add one", watch=interrupt_while_it_thinks).ok
        rest()
        assert kernel.value("runs") == [1]
        assert not kernel.value("'llama_cpp' in __import__('sys').modules")
    host.after("4242", "</think>\n\nResumed.")

    with Kernel(folder) as kernel:
        kernel.run("runs = []")
        resumed = kernel.run("%agent /resume")
        assert "Resumed." in resumed.text, resumed.error
        assert kernel.value("runs") == []
    assert host_status().pid == host.process.pid
