"""What is particular to OpenAI, Anthropic and OpenRouter."""

import json

import pytest

from localcode_jupyter.errors import SettingError
from localcode_jupyter.keys import ADDRESS_VARIABLES
from localcode_jupyter.providers import accounts
from localcode_jupyter.settings import load_settings
from tests.support.asking import HELLO, ask, load, provider
from tests.support.services import Say
from tests.support.web import json_reply


@pytest.mark.parametrize(
    ("name", "host"),
    [
        ("openai", "api.openai.com"),
        ("anthropic", "api.anthropic.com"),
        ("openrouter", "openrouter.ai"),
        ("cloud-compute", "api.getlocalcode.app"),
    ],
)
def test_a_named_service_ignores_a_leftover_base_url(name, host):
    assert provider(provider=name, base_url="http://localhost:8000/v1").remote_host == host


@pytest.mark.parametrize("name", ADDRESS_VARIABLES)
def test_a_missing_key_names_the_cure(name, site, monkeypatch):
    monkeypatch.setenv(ADDRESS_VARIABLES[name], site.url)
    with pytest.raises(SettingError, match=r"no key.*/login.*_API_KEY"):
        load(provider=name)
    assert not site.visits


@pytest.mark.parametrize("name", ["anthropic", "openrouter", "cloud-compute"])
def test_a_mistyped_model_gets_the_nearest_names(start, name):
    model = start(name).model
    with pytest.raises(SettingError, match=f"has no model.*{model}"):
        load(model=model[1:])


def test_the_model_list_holds_chat_models(stand_in):
    names = accounts.list_models(load_settings())
    assert names[0] == stand_in.model
    assert "text-embedding-3-large" not in names


def test_balances(start):
    start("cloud-compute")
    assert accounts.account(load_settings()).balance == "$12.34"
    router = start("openrouter")
    assert accounts.account(load_settings()).balance == "$7.50 left of this key's limit"
    router.routes["/api/v1/credits"] = json_reply({"data": {"total_credits": 20, "total_usage": 20.5}})
    assert accounts.account(load_settings()).balance == "-$0.50"


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("openai", {"prompt_cache_key": "t1", "store": False}),
        ("anthropic", {"cache_control": {"type": "ephemeral"}}),
        ("openrouter", {"session_id": "t1", "cache_control": {"type": "ephemeral"}}),
    ],
)
def test_prompt_caching_is_asked_for(start, name, fields):
    stand_in = start(name)
    stand_in.will(Say("Hi."))
    ask(thread_id="t1")
    assert fields.items() <= stand_in.accepted[-1].items()


def test_openrouter_tells_what_a_model_cannot_do(start):
    stand_in = start("openrouter")
    stand_in.will(Say("Hi."))
    model = load(model="small/plain:nitro")[-1]
    assert (model.context_window, model.calls_tools, model.sees_images) == (8192, False, False)
    ask(settings={"model": "small/plain:nitro"})
    assert not {"reasoning", "cache_control"} & set(stand_in.accepted[-1])


def test_openai_goes_on_without_summaries_where_they_are_not_allowed(start):
    stand_in = start("openai")
    refusal = {"message": "Your organization must be verified.", "param": "reasoning.summary"}
    stand_in.will(json_reply({"error": refusal}, 400), Say("Hi.", "Unseen."))
    assert (ask().thinking, stand_in.accepted[-1]["reasoning"]) == ("", {"effort": "high"})


def test_an_older_claude_gets_a_thinking_budget(start):
    stand_in = start("anthropic")
    stand_in.thinking, stand_in.efforts = {"enabled", "disabled"}, set()
    stand_in.will(Say("Hi.", "Hm."))
    assert ask().thinking == "Hm."
    assert stand_in.accepted[-1]["thinking"] == {"type": "enabled", "budget_tokens": 16_384}


def thoughts_in(body):
    return [word for word in ("Old.", "New.") if word in json.dumps(body)]


def test_claude_keeps_only_the_thinking_that_followed_a_new_system_prompt(start):
    stand_in = start("anthropic")
    stand_in.will(Say("One.", "Old."), Say("Two.", "New."), Say("Three."))
    history = [HELLO, ask(), HELLO]
    ask(*history, ask(*history, system="Changed."), HELLO, system="Changed.")
    assert [thoughts_in(body) for body in stand_in.accepted] == [[], [], ["New."]]
    assert not stand_in.rejections


def test_thinking_that_is_refused_anyway_is_dropped_once(start):
    stand_in = start("anthropic")
    stand_in.will(Say("One.", "Old."), Say("Two.", "New."), Say("Three."))
    history = [HELLO, ask(), HELLO]
    stand_in.account = "second"
    ask(*history, ask(*history), HELLO)
    assert thoughts_in(stand_in.accepted[-1]) == ["New."]
    assert len(stand_in.rejections) == 1
