"""`localcode serve`, with the official client."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict

import httpx
import openai
import pytest
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from localcode_jupyter.engine.launch import host_status
from localcode_jupyter.settings import save_setting
from tests.support.engine import READ, prose
from tests.support.models import smollm2_135m
from tests.support.random_model import random_model
from tests.support.scripted_host import PAUSE, ScriptedHost
from tests.support.waiting import wait_for

TOOLS = [{"type": "function", **asdict(READ)}]


@contextmanager
def served(model, token=""):
    save_setting("model", str(model))
    command = [sys.executable, "-c", "from localcode_jupyter.engine.serve import serve; serve(0)"]
    environment = os.environ | {"LOCALCODE_SERVE_TOKEN": token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address, key = re.search(r"http\S+", process.stdout.readline())[0], process.stdout.readline()
            assert not token or token not in key
            yield openai.OpenAI(base_url=address, api_key=token or key.split()[-1], max_retries=0)
        finally:
            process.terminate()


def test_a_real_model_gives_plain_and_streamed_replies_and_calls_a_function():
    question = {"model": "any", "input": "What is the capital of France?", "max_output_tokens": 20}
    with served(smollm2_135m()) as client:
        assert [model.id for model in client.models.list()] == ["smollm2-135m"]
        cold = client.responses.create(**question)
        plain = client.responses.create(**question)  # Like the next, it is cached, and so rounds alike.
        with client.responses.stream(**question) as stream:
            deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
            streamed = stream.get_final_response()
        cut = client.responses.create(**question | {"max_output_tokens": 2})
        tool = {"type": "function", "name": "weather", "description": "Get the weather in a city."}
        called = client.responses.create(
            **question | {"max_output_tokens": 80}, tools=[tool], tool_choice="required"
        )

    assert "Paris" in cold.output_text
    assert "Paris" in plain.output_text
    assert "".join(deltas) == streamed.output_text == plain.output_text
    assert streamed.usage.input_tokens_details.cached_tokens == plain.usage.input_tokens - 1
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert (called.output[0].type, called.output[0].name) == ("function_call", "weather")


def test_reasoning_and_a_round_of_tools_with_every_event_valid(tmp_path):
    call = "<tool_call>\n<function=read>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>"
    with ScriptedHost(tmp_path) as host, served(random_model(), "secret") as client:
        host.after("Read it", f"Hm.\n</think>\n\nReading.\n{call}")
        host.after("CONTENT", "So.\n</think>\n\nIt says hello.")
        host.after("Ponder", f"{PAUSE}</think>\n\nEnough.")
        items = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Read it"}]
        with client.responses.with_streaming_response.create(
            model="m", input=items, tools=TOOLS, stream=True
        ) as raw:
            lines = [line.removeprefix("data: ") for line in raw.iter_lines() if line.startswith("data: ")]
        events = [TypeAdapter(ResponseStreamEvent).validate_json(line) for line in lines]
        reasoning, message, called = events[-1].response.output
        result = {"type": "function_call_output", "call_id": called.call_id, "output": "CONTENT"}
        final = client.responses.create(
            model="m", input=[*items, reasoning, message, called, result], tools=TOOLS
        )

        save_setting("thinking_budget", 0)
        host.after("Quick", "At once.")
        unthinking = client.responses.create(model="m", input="Quick")
        save_setting("thinking_budget", 131_072)
        with client.responses.create(model="m", input="Ponder", stream=True) as stream:
            next(event for event in stream if event.type == "response.reasoning_text.delta")
        wait_for(lambda: host_status().jobs == 0, seconds=10)

    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert (reasoning.content[0].text, message.content[0].text) == ("Hm.", "Reading.")
    assert (called.name, json.loads(called.arguments)) == ("read", {"limit": 5})
    assert final.output_text == "It says hello."
    assert [item.type for item in unthinking.output] == ["message"]


def test_it_refuses_strangers_and_bad_requests_and_lets_no_client_name_a_file(tmp_path):
    with (
        served(random_model(), "secret") as client,
        httpx.Client(base_url=str(client.base_url), trust_env=False) as raw,
    ):
        key = {"Authorization": "Bearer secret"}
        refused = [
            {},
            {"Authorization": "Bearer wrong"},
            key | {"Host": "foreign.example"},
            key | {"Origin": "https://foreign.example"},
            key | {"Origin": "null"},
        ]
        assert [raw.get("models", headers=each).status_code for each in refused] == [401, 401, 403, 403, 403]
        assert [raw.post("responses", headers=each).status_code for each in refused] == [
            401,
            401,
            403,
            403,
            403,
        ]
        assert raw.post("stop", headers=key).status_code == 404
        assert raw.post("responses", headers=key, content="[").status_code == 400

        picture = [{"role": "user", "content": [{"type": "input_image", "image_url": "data:,"}]}]
        for fields, words in [
            ({"input": picture}, "reads only text"),
            ({"input": "Hi", "previous_response_id": "resp_1"}, "nothing is stored"),
            ({"input": "Hi", "tools": [{"type": "web_search"}]}, "function"),
            ({"input": "Hi", "tool_choice": "required"}, "not in `tools`"),
            ({"input": prose(1700)}, "do not fit its window"),
        ]:
            with pytest.raises(openai.BadRequestError, match=words) as refusal:
                client.responses.create(model="m", **fields)
        assert refusal.value.code == "context_length_exceeded"

        named = {
            "localcode": {
                "weights": "other.gguf",
                "cache_file": str(tmp_path / "written"),
                "cache_limit": 10**9,
            }
        }
        assert client.responses.create(model="m", input="Hi", max_output_tokens=4, extra_body=named).output
        assert not (tmp_path / "written").exists()
