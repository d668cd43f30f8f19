"""What every service provider must do, against a strict stand-in of its service."""

import itertools
import json
import threading
from dataclasses import replace

import pytest

from localcode_jupyter.conversation import AssistantMessage, Image, ToolCall, ToolResult, UserMessage
from localcode_jupyter.errors import ContextOverflow, ModelError
from localcode_jupyter.events import Progress, Retracted, TextDelta, ThinkingDelta
from localcode_jupyter.keys import KEY_VARIABLES
from localcode_jupyter.providers.replies import CALLING
from tests.support.asking import HELLO, ask, load, picture, provider, results_of, stream
from tests.support.services import STAND_INS, Fail, Say
from tests.support.web import HOLD, json_reply, redirect

TEXT = "Zoë paid 5 € \u2028for 🍕.\r\n\ndata: [DONE]"
CALLS = [("python", {"code": "print('é')"}), ("python", {"code": "df.shape"})]


def joined(events, kind):
    return "".join(event.text for event in events if isinstance(event, kind))


def calls_of(reply):
    return [(call.name, call.parsed_arguments) for call in reply.calls]


def test_connecting_sends_nothing(stand_in):
    assert provider().remote_host is None
    assert not stand_in.visits


def test_the_model_is_described_once_for_all_turns(stand_in):
    model = load()[-1]
    visits = len(stand_in.visits)
    assert load() == [model]
    assert len(stand_in.visits) == visits
    assert model.name == stand_in.model
    assert model.input_room > 200_000
    assert load(context_window=8192)[-1].input_room == 6144


def test_text_and_thinking_stream_and_usage_is_counted(stand_in):
    stand_in.will(Say(TEXT, thinking="Let me see."))
    *events, replied = stream()
    reply = replied.message
    assert joined(events, TextDelta) == reply.text == TEXT
    assert joined(events, ThinkingDelta) == reply.thinking == "Let me see."
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (100, 60, 20)
    assert reply.usage.cost_usd == (0.0042 if stand_in.provider in ("openrouter", "cloud-compute") else None)
    assert not reply.truncated


def test_parallel_calls_go_round_with_their_reasoning(stand_in):
    stand_in.will(Say("I'll look.", "Two checks.", CALLS), Say("Done."))
    reply = ask()
    assert calls_of(reply) == CALLS
    assert ask(HELLO, reply, *results_of(reply)).text == "Done."
    sent = json.dumps(stand_in.accepted[-1])
    assert all(part in sent for part in ("Two checks.", "I'll look.", "df.shape", "result 0", "result 1"))
    assert not stand_in.rejections


def test_the_user_is_told_when_thinking_gives_way_to_a_call(stand_in):
    stand_in.will(Say(thinking="One check.", calls=CALLS[:1]))
    *events, _ = stream()
    assert joined(events[: events.index(CALLING)], ThinkingDelta) == "One check."


def test_images_reach_the_model_from_the_user_and_from_tools(stand_in):
    stand_in.will(Say(calls=CALLS), Say("Red."))
    question = UserMessage("What colour?", images=(picture(),))
    reply = ask(question)
    ask(question, reply, *results_of(reply, images=(picture(),)))
    assert json.dumps(stand_in.accepted[-1]).count(picture().base64) == 3


def test_one_refused_image_spoils_neither_the_thread_nor_later_images(stand_in):
    stand_in.will(json_reply(stand_in.error(400, "Could not process image"), 400), Say("No."), Say("Red."))
    broken = UserMessage("Look", images=(Image("image/png", "YnJva2Vu"),))
    ask(broken, ask(broken), UserMessage("And now?", images=(picture(),)))
    sent = json.dumps(stand_in.accepted[-1])
    assert "YnJva2Vu" not in sent
    assert picture().base64 in sent


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 1000])
def test_a_stream_may_be_split_at_any_byte(stand_in, piece):
    stand_in.will(Say(TEXT, "Hm… 🤔", CALLS[:1], piece=piece))
    reply = ask()
    assert (reply.text, reply.thinking, calls_of(reply)) == (TEXT, "Hm… 🤔", CALLS[:1])


@pytest.mark.parametrize("ending", ["cut", "closed", "error"])
def test_a_broken_stream_is_retracted_and_asked_again(stand_in, ending):
    stand_in.will(Say("Wrong.", calls=CALLS, ending=ending), Say("Right.", calls=CALLS[:1]))
    *events, replied = stream()
    assert joined(events[events.index(Retracted()) :], TextDelta) == replied.message.text == "Right."
    assert calls_of(replied.message) == CALLS[:1]


def test_a_stream_that_keeps_breaking_fails(stand_in):
    stand_in.will(*[Say("Part", ending="cut")] * 4)
    with pytest.raises(ModelError, match="broke"):
        ask()
    assert not stand_in.script


def test_a_reply_at_its_limit_is_marked_and_can_be_followed(stand_in):
    stand_in.will(Say(thinking="On and on", ending="length"), Say("Short."))
    reply = ask()
    assert reply.truncated
    assert ask(HELLO, reply, UserMessage("Go on")).text == "Short."
    assert not stand_in.rejections


def test_a_bad_key_is_not_retried_or_shown(stand_in, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLES[stand_in.provider], "sk-wrong-0123456789")
    with pytest.raises(ModelError, match=r"401.*/login") as raised:
        ask()
    assert "sk-wrong" not in str(raised.value)
    assert len(stand_in.visits) == 1


def test_no_credit_is_not_retried(stand_in):
    stand_in.will(Fail("no credit"))
    with pytest.raises(ModelError, match="Add credit"):
        ask()
    assert len(stand_in.attempts) == 1


@pytest.mark.parametrize("kind", ["rate limit", "overloaded"])
def test_a_busy_service_is_asked_again(stand_in, kind):
    stand_in.will(Fail(kind), Fail(kind), Say("Now."))
    *events, replied = stream()
    assert replied.message.text == "Now."
    assert Retracted() not in events


def test_the_wait_that_a_service_asks_for_is_shown_and_kept(stand_in):
    stand_in.will(Fail("rate limit", {"Retry-After": "90"}))
    events = stream()
    assert next(event for event in events if "again" in event.label).label.endswith("Trying again in 90 s")
    events.close()
    assert len(stand_in.attempts) == 1


@pytest.mark.parametrize("headers", [{"x-should-retry": "false"}, {"Retry-After": "3600"}])
def test_a_service_can_forbid_a_retry(stand_in, headers):
    stand_in.will(Fail("overloaded", headers))
    with pytest.raises(ModelError, match="answered 5"):
        ask()
    assert len(stand_in.attempts) == 1


def test_overflow_has_its_own_error(stand_in):
    stand_in.will(Fail("overflow"))
    with pytest.raises(ContextOverflow):
        ask()


@pytest.mark.parametrize(
    "step", [HOLD, Say("So far", ending="hold")], ids=["before the reply", "in mid-reply"]
)
def test_closing_drops_the_connection_and_the_next_message_works(stand_in, step):
    stand_in.will(step, Say("Fresh."))
    events = stream()
    next(event for event in events if isinstance(event, Progress) and stand_in.holding.is_set())
    events.close()
    assert stand_in.client_left.wait(30)
    assert ask(HELLO, UserMessage("Something else")).text == "Fresh."


def test_an_untidy_history_is_accepted(stand_in):
    stand_in.will(Say("Fine."))
    calls = (ToolCall("python", '{"code": "cut sho', "a.b:0"), ToolCall("python", '{"code": NaN}', "x" * 90))
    ask(
        UserMessage("A file named \udcff"),
        AssistantMessage(" \n", calls=calls),
        *(ToolResult(call.id, call.name, "", is_error=True) for call in calls),
        UserMessage("Stopped; now this"),
        AssistantMessage(),
        UserMessage("And this"),
    )
    assert not stand_in.rejections


@pytest.mark.parametrize("then", STAND_INS)
def test_a_thread_changes_provider_and_comes_back(stand_in, start, then):
    history = [HELLO]
    for name in (stand_in.provider, then, stand_in.provider):
        start(name).will(Say("Looking.", f"Thought of {name}", CALLS))
        reply = ask(*history)
        history += [reply, *results_of(reply)]
        assert not start(name).rejections
    assert json.dumps(stand_in.accepted[-1]).count("df.shape") == 2


def test_a_shortened_history_is_accepted(stand_in):
    stand_in.will(Say("One.", "First.", CALLS), Say("Two.", "Second."), Say("Three."))
    first = ask()
    results = results_of(first)
    second = ask(HELLO, first, *results)
    ask(HELLO, first, *(replace(result, text="(dropped)") for result in results), second, HELLO)
    assert not stand_in.rejections


def test_each_request_begins_with_the_bytes_of_the_last(stand_in):
    history = []
    for turn in range(3):
        stand_in.will(Say("Looking.", "Hm.", CALLS), Say(TEXT, "So."))
        history.append(UserMessage(f"Question {turn}"))
        history.append(reply := ask(*history, thread_id="t1"))
        history += results_of(reply)
        history.append(ask(*history, thread_id="t1"))
    assert all(stand_in.only_adds(*pair) for pair in itertools.pairwise(stand_in.attempts))
    assert len({visit.client_port for visit in stand_in.visits}) == 1


def effort_in(body):
    return body.get("reasoning_effort") or (body.get("output_config") or body.get("reasoning") or {}).get(
        "effort"
    )


@pytest.mark.parametrize("effort", ["low", "medium", "high", "max"])
def test_reasoning_effort_is_sent(stand_in, effort):
    stand_in.will(Say("Yes."))
    ask(settings={"reasoning_effort": effort})
    assert effort_in(stand_in.accepted[-1]) == effort


@pytest.mark.parametrize(
    ("offered", "sent"), [({"low", "high"}, "high"), ({"low", "medium", "xhigh"}, "xhigh"), (set(), None)]
)
def test_max_becomes_the_nearest_level_and_is_learnt_once(stand_in, offered, sent):
    stand_in.efforts = offered
    stand_in.will(Say("Yes."), Say("Yes."))
    ask(settings={"reasoning_effort": "max"})
    stand_in.rejections.clear()
    ask(settings={"reasoning_effort": "max"})
    assert [effort_in(body) for body in stand_in.accepted] == [sent, sent]
    assert not stand_in.rejections


def test_a_side_job_thinks_as_little_as_the_model_can(stand_in):
    stand_in.will(Say("A summary."))
    ask(background=True, max_tokens=300, tools=[])
    body = stand_in.accepted[-1]
    if stand_in.provider == "openai":  # It cannot stop, so thinking must not eat the answer's tokens.
        assert (effort_in(body), body["max_output_tokens"]) == ("low", 128_000)
    else:
        assert effort_in(body) == "none" or body["thinking"] == {"type": "disabled"}
        assert body["max_tokens"] == 300


def test_answer_now_asks_again_with_the_least_thinking(stand_in):
    stand_in.will(Say(thinking="On and on", ending="hold"), Say("Short."))
    answer_now, events = threading.Event(), []
    for event in stream(answer_now=answer_now):
        events.append(event)
        if isinstance(event, ThinkingDelta):
            answer_now.set()
    assert joined(events[events.index(Retracted()) :], TextDelta) == events[-1].message.text == "Short."
    body = stand_in.accepted[-1]
    assert effort_in(body) in ("none", "low") or body["thinking"] == {"type": "disabled"}


def test_no_redirect_is_followed(stand_in, site):
    stand_in.will(redirect(f"{site.url}/elsewhere", 307))
    with pytest.raises(ModelError, match="follows no redirect"):
        ask()
    assert not site.visits
