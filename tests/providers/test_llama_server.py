"""`openai-compatible` against a real llama-server."""

import httpx
import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.conversation import AssistantMessage, Request, ToolCall, UserMessage
from localcode_jupyter.errors import ContextOverflow
from localcode_jupyter.events import ToolFinished
from tests.support.asking import HELLO, PYTHON, ask, load, provider, results_of
from tests.support.llama_server import llama_server
from tests.support.models import smollm2_1_7b, smollm2_135m
from tests.support.session import new_session
from tests.support.templates import real_template


@pytest.fixture(autouse=True)
def chosen(monkeypatch):
    monkeypatch.setenv("LOCALCODE_PROVIDER", "openai-compatible")
    monkeypatch.setenv("LOCALCODE_SEARCH_PROVIDER", "disabled")


@pytest.fixture(scope="module")
def qwen_address():
    setup = f"params.chat_template = {real_template('Qwen3.5-4B')!r}"
    with llama_server(smollm2_135m(), 2048, setup) as address:
        yield address


@pytest.fixture
def with_qwens_template(qwen_address, monkeypatch):
    monkeypatch.setenv("LOCALCODE_BASE_URL", qwen_address)
    return qwen_address


def test_the_server_describes_its_model(with_qwens_template):
    model = load()[-1]
    assert (model.context_window, model.calls_tools, model.sees_images) == (2048, True, False)


def test_its_overflow_is_recognised(with_qwens_template):
    with pytest.raises(ContextOverflow):
        ask(UserMessage("word " * 3000))


def test_calls_and_results_reach_the_prompt_even_after_broken_json(with_qwens_template):
    reply = AssistantMessage(calls=(ToolCall("python", '{"code": "df.shape"}'), ToolCall("python", '{"co')))
    body = provider().body(Request("Be brief.", [HELLO, reply, *results_of(reply)], [PYTHON]))
    prompt = httpx.post(f"{with_qwens_template}/apply-template", json=body).json()["prompt"]
    assert "<function=python>\n<parameter=code>\ndf.shape\n</parameter>" in prompt
    assert "<tool_response>\nresult 1\n</tool_response>" in prompt


@pytest.mark.real_model
def test_the_agent_answers_by_running_code_on_a_live_table(folder, shell, monkeypatch):
    shell.run_cell("import pandas as pd\norders = pd.DataFrame({'amount': range(17, 517)})")
    session = new_session(folder, shell=shell)
    with llama_server(smollm2_1_7b(), setup="params.sampling.temp = 0") as address:
        monkeypatch.setenv("LOCALCODE_BASE_URL", address)
        answer = session.send(Ask("What is the sum of the amount column of orders?", auto=True))
        assert not load()[-1].calls_tools
    assert any("133250" in event.result.text for event in session.user.shown(ToolFinished))
    assert "133250" in answer.replace(",", "")
