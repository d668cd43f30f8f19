"""The stand-ins refuse faulty requests, and the official clients can read their streams."""

import anthropic
import httpx
import openai
import pytest

from tests.support.asking import HELLO, ask, results_of
from tests.support.services import KEY, Say

SAY = Say("Looking.", "Hm.", [("python", {"code": "1"})])


def drop_the_result(body, conversation):
    conversation[-1] = conversation[0]


def add_a_field(body, conversation):
    body["made_up"] = 1


def add_a_nested_field(body, conversation):
    conversation[1]["made_up"] = 1


def drop_the_schema(body, conversation):
    body["tools"] = [{"type": "function"}]


@pytest.mark.parametrize("spoil", [drop_the_result, add_a_field, add_a_nested_field, drop_the_schema])
def test_a_spoilt_request_is_refused(stand_in, spoil):
    stand_in.will(SAY, SAY)
    reply = ask()
    ask(HELLO, reply, *results_of(reply))
    good = stand_in.attempts[-1]
    body = good.json
    spoil(body, stand_in.conversation(body))
    headers = {name: value for name, value in good.headers.items() if name != "Content-Length"}
    assert httpx.post(stand_in.url + good.path, json=body, headers=headers).status_code == 400


def test_the_official_openai_client_reads_the_responses_stream(start):
    stand_in = start("openai")
    stand_in.will(SAY)
    with openai.OpenAI().responses.stream(model="m", input=[], store=False) as stream:
        response = stream.get_final_response()
    assert (response.output_text, response.output[-1].arguments) == ("Looking.", '{"code": "1"}')


def test_the_official_openai_client_reads_the_chat_stream(start):
    stand_in = start("openai-compatible")
    stand_in.will(SAY)
    client = openai.OpenAI(base_url=f"{stand_in.url}/v1", api_key=KEY)
    with client.chat.completions.stream(model="m", messages=[{"role": "user", "content": "Hi"}]) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.content, message.tool_calls[0].function.arguments) == ("Looking.", '{"code": "1"}')


def test_the_official_anthropic_client_reads_the_messages_stream(start):
    start("anthropic").will(SAY)
    messages = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
    request = {"model": "m", "max_tokens": 99, "messages": messages, "thinking": {"type": "adaptive"}}
    with anthropic.Anthropic().messages.stream(**request) as stream:
        _, text, call = stream.get_final_message().content
    assert (text.text, call.input) == ("Looking.", {"code": "1"})
