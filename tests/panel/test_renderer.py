"""What a turn's events put on the panel's screen."""

from types import SimpleNamespace

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.conversation import AssistantMessage, Usage
from localcode_jupyter.events import Notice, Progress, TextDelta, ThinkingDelta
from localcode_jupyter.kernel.panel.facts import model_label, usage_of
from localcode_jupyter.kernel.panel.renderer import Renderer
from localcode_jupyter.kernel.panel.screen import PAGE, Screen
from localcode_jupyter.providers.replies import CALLING, THINKING
from localcode_jupyter.settings import Settings


@pytest.fixture
def screen():
    return Screen(SimpleNamespace(send=lambda message: None), thinking=False, progress=None)


def play(screen, *events):
    renderer = Renderer(screen, print)
    for event in events:
        renderer.show(event)
    return screen.page_before(PAGE)


def test_thinking_goes_on_through_a_silence(screen):
    (thought,) = play(screen, ThinkingDelta("Hm."), THINKING)
    assert (thought["state"], screen.status["thinking"]) == ("running", True)


@pytest.mark.parametrize(("event", "label"), [(CALLING, CALLING.label), (TextDelta("So"), "Writing")])
def test_thinking_ends_when_a_call_or_the_answer_begins(screen, event, label):
    thought, *_ = play(screen, ThinkingDelta("Hm."), event)
    assert thought["title"].startswith("Thought for")
    assert screen.status == {"thinking": False, "progress": {"label": label, "fraction": None}}


def test_a_side_jobs_thinking_is_only_a_status(screen):
    assert play(screen, Progress("Compacting the conversation"), THINKING) == []
    assert not screen.status["thinking"]


def test_a_notice_names_commands_as_they_are_typed_here(screen):
    (notice,) = play(screen, Notice("Use `%agent /model <b>`."))
    assert notice["parts"] == ["Use <code>/model &lt;b&gt;</code>."]


def test_a_threads_tokens_and_cost_add_up(session, service):
    service.say("Hello.")
    session.send(Ask("Hi"))
    before = usage_of(session)
    session.thread.turns[0].messages += [AssistantMessage("More.", usage=Usage(100, 0, 7, 0.25))] * 2
    after = usage_of(session)
    assert [after[name] - before[name] for name in ("read", "written", "cost")] == [200, 14, 0.5]


def test_the_model_that_a_first_run_chose_is_named(home, folder):
    assert model_label(Settings(), folder) == "on-device"
    (stored := home / "models/unsloth/Qwen3.5-2B-GGUF").mkdir(parents=True)
    (stored / "Qwen3.5-2B-Q4_K_M.gguf").touch()
    assert model_label(Settings(), folder) == "qwen3.5-2b"
