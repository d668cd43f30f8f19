"""The small ways in which self-hosted servers differ."""

import json
import logging
import socket

import pytest

from localcode_jupyter.conversation import AssistantMessage, ToolCall, ToolResult, UserMessage
from localcode_jupyter.errors import ModelError, SettingError
from localcode_jupyter.events import Notice, TextDelta
from localcode_jupyter.providers import transport
from tests.support.asking import HELLO, ask, load, picture, provider, results_of, stream
from tests.support.services import Say
from tests.support.web import HOLD, Reply, json_reply, page

ROUTE = "/v1/chat/completions"


@pytest.fixture
def server(site, monkeypatch):
    monkeypatch.setenv("LOCALCODE_PROVIDER", "openai-compatible")
    monkeypatch.setenv("LOCALCODE_BASE_URL", site.url)
    site.routes["/v1/models"] = json_reply({"data": [{"id": "qwen"}]})
    return site


def sends(*deltas, after=()):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "stop"}]
    chunks = [f"data: {json.dumps({'choices': [choice]})}\n\n".encode() for choice in choices]
    return Reply([*chunks, *after], headers={"Content-Type": "text/event-stream"})


def whole_call(code, **fields):
    return {
        "tool_calls": [{"function": {"name": "python", "arguments": json.dumps({"code": code})}, **fields}]
    }


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_address_works_as_people_paste_it(server, monkeypatch, ending):
    monkeypatch.setenv("LOCALCODE_BASE_URL", server.url + ending)
    server.routes[ROUTE] = sends({"content": "Hi."})
    assert ask().text == "Hi."
    assert "Authorization" not in server.visits[-1].headers


@pytest.mark.parametrize("address", ["", "http://host:port/v1", "http://[::1/v1", "http://ho\u200bst/v1"])
def test_a_missing_or_bad_address_is_named(address):
    with pytest.raises(SettingError, match="base_url"):
        provider(provider="openai-compatible", base_url=address)


@pytest.mark.parametrize(
    ("host", "remote"),
    [("localhost", None), ("[::1]", None), ("0.0.0.0", None), ("localhost.example", "localhost.example")],
)
def test_only_this_machine_is_local(host, remote):
    assert provider(provider="openai-compatible", base_url=f"http://{host}:8000").remote_host == remote


def test_proxy_variables_do_not_divert_loopback(server, monkeypatch):
    transport._shared_client.cache_clear()
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    server.routes[ROUTE] = sends({"content": "Direct."})
    assert ask().text == "Direct."
    assert not any(visit.proxied for visit in server.visits)


def test_requests_are_not_logged_into_the_users_cells(server, caplog):
    caplog.set_level(logging.INFO)
    load()
    assert not caplog.records


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"Could not reach 127\.0\.0\.1.*Start the server"):
            load(provider="openai-compatible", base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.parametrize("route", ["/v1/models", ROUTE])
@pytest.mark.parametrize(
    "answer",
    [
        page("<html>Sign in</html>"),
        json_reply([1]),
        page("data: {oops\n\n", "text/event-stream"),
        page(f"data: {'[' * 10**5}\n\n", "text/event-stream"),
    ],
)
def test_something_that_is_no_model_service_gets_a_message(server, route, answer):
    server.routes[route] = answer
    with pytest.raises(ModelError, match="could not be read"):
        ask()


def test_one_of_several_models_must_be_chosen(server):
    server.routes["/v1/models"] = json_reply({"data": [{"id": "a"}, {"id": "b"}, {"id": "nomic-embed"}]})
    with pytest.raises(SettingError, match=r"/model NAME. It has: a, b\.$"):
        load()


def test_an_unknown_window_is_said_once(server):
    del server.routes["/v1/models"]
    notice, model = [item for item in load(model="unlisted") if not hasattr(item, "label")]
    assert isinstance(notice, Notice)
    assert "context_window" in notice.text
    assert load(model="unlisted") == [model]


def test_llama_server_tells_its_window_and_effort_levels(server):
    caps = {"supports_tool_calls": True, "reasoning_effort_levels": ["low", "medium", "xhigh"]}
    server.routes["/props"] = json_reply(
        {"default_generation_settings": {"n_ctx": 4096}, "chat_template_caps": caps}
    )
    server.routes[ROUTE] = sends({"content": "Hi."})
    ask()
    assert (load()[-1].context_window, server.visits[-1].json["reasoning_effort"]) == (4096, "xhigh")


def test_ollama_tells_the_window_of_the_loaded_model(server):
    def load_model(visit):
        server.routes["/api/ps"] = json_reply({"models": [{"name": "qwen:latest", "context_length": 4096}]})
        return json_reply({"done": True})

    server.routes |= {"/api/show": json_reply({"capabilities": ["completion"]}), "/api/generate": load_model}
    model = load()[-1]
    assert (model.context_window, model.calls_tools, model.sees_images) == (4096, False, False)


def test_lm_studio_tells_its_window(server):
    server.routes["/props"] = server.routes["/api/show"] = json_reply({"error": "Unexpected endpoint"})
    server.routes["/api/v0/models"] = json_reply(
        {"data": [{"id": "qwen", "type": "vlm", "loaded_context_length": 9000}]}
    )
    model = load()[-1]
    assert (model.context_window, model.sees_images) == (9000, True)


@pytest.mark.parametrize("fields", [{}, {"index": 0}, {"index": 0, "id": ""}, {"id": "call_0"}])
def test_whole_calls_with_no_usable_index_or_id_stay_apart(server, fields):
    server.routes[ROUTE] = sends(whole_call("a", **fields), whole_call("b", **fields))
    earlier = AssistantMessage(calls=(ToolCall("python", "{}", "call_0"),))
    reply = ask(HELLO, earlier, ToolResult("call_0", "python", "1"))
    assert [call.parsed_arguments["code"] for call in reply.calls] == ["a", "b"]
    assert len({"call_0", *(call.id for call in reply.calls)}) == 3


@pytest.mark.parametrize("fields", [{"index": 0}, {"index": 0, "id": "c"}])
def test_a_name_that_is_repeated_in_each_piece_is_one_call(server, fields):
    pieces = [{"function": {"name": "python", "arguments": part}, **fields} for part in ('{"code":', '"a"}')]
    server.routes[ROUTE] = sends(*({"tool_calls": [piece]} for piece in pieces))
    assert [(call.name, call.arguments) for call in ask().calls] == [("python", '{"code":"a"}')]


@pytest.mark.parametrize("name", ["reasoning", "reasoning_content"])
def test_reasoning_goes_back_under_the_name_that_it_came_by(server, name):
    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    server.routes[ROUTE] = sends({name: "Hm.", "content": ""}, whole_call("a", **signed))
    reply = ask()
    ask(HELLO, reply, *results_of(reply))
    sent = server.visits[-1].json["messages"][2]
    assert sent[name] == "Hm."
    assert signed.items() <= sent["tool_calls"][0].items()


@pytest.mark.parametrize("size", [1, 2, 5, 999])
def test_thinking_and_calls_that_the_server_did_not_parse(server, size):
    call = '<tool_call>\n{"name": "python", "arguments": {"code": "d = {1: {}}"}}\n</tool_call>'
    argument = "<parameter=code>\nd = {1: {}}\n</parameter>"
    tagged = f"<tool_call>\n<function=python>\n{argument}\n</function>\n</tool_call>"
    text = f"\n<think>Is a < b?</think>\n\nLet me <b>see</b>.\n{call}\n{tagged}"
    server.routes[ROUTE] = sends(*({"content": text[at : at + size]} for at in range(0, len(text), size)))
    *events, replied = stream()
    assert (replied.message.thinking, replied.message.text) == ("Is a < b?", "Let me <b>see</b>.")
    assert [call.parsed_arguments for call in replied.message.calls] == [{"code": "d = {1: {}}"}] * 2
    assert not any("think" in event.text for event in events if isinstance(event, TextDelta))


def test_thinking_that_the_template_opened(server):
    server.routes[ROUTE] = sends({"content": "Hm.\n</think>\n\nYes."})
    reply = ask()
    assert (reply.thinking, reply.text) == ("Hm.", "Yes.")


@pytest.mark.parametrize(
    "text",
    [
        "<th",
        "Strip <think> and </think> tags.",
        "It ends so:\n```\n</think>\n```",
        'Qwen writes <tool_call>{"name": "python", "arguments": {}}</tool_call> to call it.',
        '<tool_call>{"name": "other", "arguments": {}}</tool_call>',
        "<tool_call><function=python><parameter=code>1</function></tool_call>",
    ],
)
def test_text_about_tags_stays_text(server, text):
    server.routes[ROUTE] = sends({"content": text})
    assert ask() == AssistantMessage(text)


def test_a_stream_that_stays_open_after_its_end(server):
    server.routes[ROUTE] = sends({"content": "Hi."}, after=[b"data: [DONE]\n\n", HOLD])
    assert ask().text == "Hi."


def test_a_stream_may_end_with_no_finish_reason(server):
    chunks = 'data: {"choices": [{"delta": {"content": "<"}}]}\n\ndata: [DONE]\n\n'
    server.routes[ROUTE] = page(chunks, "text/event-stream")
    assert ask().text == "<"


def test_a_blind_model_is_told_of_the_image_that_it_refused(start):
    stand_in = start("openai-compatible")
    stand_in.sees_images = False
    stand_in.will(Say("I cannot."))
    ask(UserMessage("Look", images=(picture(),)))
    assert "An image is left out" in stand_in.accepted[-1]["messages"][-1]["content"]
    assert not load()[-1].sees_images


def test_fields_that_a_strict_server_refuses_are_left_out(start):
    stand_in = start("openai-compatible")
    stand_in.will(
        json_reply({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]}, 422),
        json_reply({"error": {"message": "Use 'max_completion_tokens' instead."}}, 400),
        Say("Hi."),
    )
    ask(background=True, max_tokens=50)
    assert stand_in.accepted[-1]["max_completion_tokens"] == 50
    assert not {"stream_options", "max_tokens"} & set(stand_in.accepted[-1])
