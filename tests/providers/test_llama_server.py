"""`openai-compatible` against a real llama-server."""

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.conversation import UserMessage
from localcode_jupyter.errors import ContextOverflow
from localcode_jupyter.events import ToolFinished
from tests.support.asking import ask, load
from tests.support.llama_server import llama_server
from tests.support.models import smollm2_1_7b
from tests.support.session import new_session

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def address():
    with llama_server(smollm2_1_7b(), 4096, setup="params.sampling.temp = 0") as address:
        yield address


@pytest.fixture(autouse=True)
def chosen(address, monkeypatch):
    monkeypatch.setenv("LOCALCODE_PROVIDER", "openai-compatible")
    monkeypatch.setenv("LOCALCODE_BASE_URL", address)
    monkeypatch.setenv("LOCALCODE_SEARCH_PROVIDER", "disabled")


def test_the_server_describes_its_model():
    model = load()[-1]
    assert (model.context_window, model.calls_tools, model.sees_images) == (4096, False, False)


def test_its_overflow_is_recognised():
    with pytest.raises(ContextOverflow):
        ask(UserMessage("word " * 5000), tools=[])


def test_the_agent_answers_by_running_code_on_a_live_table(folder, shell):
    shell.run_cell("import pandas as pd\norders = pd.DataFrame({'amount': range(17, 517)})")
    session = new_session(folder, shell=shell)
    answer = session.send(Ask("What is the sum of the amount column of orders?", auto=True))
    assert any("133250" in event.result.text for event in session.user.shown(ToolFinished))
    assert "133250" in answer.replace(",", "")
