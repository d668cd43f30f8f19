import os
import stat

import pytest

from localcode_jupyter import keys
from localcode_jupyter.errors import ModelError, SettingError
from localcode_jupyter.providers import accounts
from localcode_jupyter.settings import Settings, load_settings, save_setting
from tests.support.asking import ask, load
from tests.support.services import KEY, Say


@pytest.fixture
def keyless(stand_in, monkeypatch):
    monkeypatch.delenv(keys.KEY_VARIABLES[stand_in.provider])
    return stand_in


def test_a_saved_key_is_used_masked_private_and_can_be_forgotten(keyless):
    said = accounts.login(keyless.provider, KEY, load_settings())
    keyless.will(Say("Hi."))
    assert ask().text == "Hi."
    assert KEY not in said
    assert keys.known_keys() == [KEY]
    assert os.name == "nt" or stat.S_IMODE(keys.key_file().stat().st_mode) == 0o600
    accounts.logout(keyless.provider)
    assert not accounts.has_key(keyless.provider, load_settings())
    assert KEY not in keys.key_file().read_text()


def test_a_rejected_key_does_not_replace_a_good_one(keyless):
    accounts.login(keyless.provider, KEY, load_settings())
    with pytest.raises(SettingError, match="rejected"):
        accounts.login(keyless.provider, "sk-mistyped", load_settings())
    assert keys.known_keys() == [KEY]


def test_a_saved_key_does_not_follow_a_changed_address(keyless, site, monkeypatch):
    accounts.login(keyless.provider, KEY, load_settings())
    monkeypatch.setenv(keys.ADDRESS_VARIABLES.get(keyless.provider, "LOCALCODE_BASE_URL"), site.url)
    with pytest.raises((SettingError, ModelError)):
        ask()
    assert not any(KEY in str(visit.headers) for visit in site.visits)


def test_the_variable_does_not_follow_a_changed_base_url(start, site, monkeypatch):
    stand_in = start("openai-compatible")
    monkeypatch.delenv("LOCALCODE_BASE_URL")
    save_setting("base_url", stand_in.url)
    assert load()[-1].name == stand_in.model
    save_setting("base_url", site.url)
    with pytest.raises(ModelError):
        load()
    assert "Authorization" not in site.visits[0].headers
    assert KEY not in keys.key_file().read_text()


@pytest.mark.parametrize(
    "pasted", ["k-1\n", "  k-1 ", '"k-1"', "Bearer k-1", "\u200bk-1\u00a0", "KAGI_API_KEY=k-1"]
)
def test_a_key_works_as_people_paste_it(pasted):
    accounts.login("kagi", pasted, Settings())
    assert (keys.key_for("kagi", Settings()), keys.key_for("brave", Settings())) == ("k-1", "")


@pytest.mark.parametrize("pasted", ["", "secret\nwords", "secret…"])
def test_what_cannot_be_a_key_is_refused_and_not_shown(pasted):
    with pytest.raises(SettingError, match="not a key") as raised:
        accounts.login("kagi", pasted, Settings())
    assert "secret" not in str(raised.value)


def test_a_quoted_variable_is_masked_as_it_is_sent(monkeypatch):
    monkeypatch.setenv("KAGI_API_KEY", '"k-12345678"\r')
    assert keys.key_for("kagi", Settings()) in keys.known_keys()


def test_login_says_when_the_variable_wins(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "from-variable")
    assert "BRAVE_API_KEY is set" in accounts.login("brave", "typed", Settings())


def test_a_broken_key_file_is_named_and_never_quoted_or_overwritten(home):
    home.mkdir()
    keys.key_file().write_text('{"keys": "sk-secret"')
    with pytest.raises(SettingError, match=r"keys\.json") as raised:
        accounts.login("kagi", "new", Settings())
    assert "sk-secret" not in str(raised.value)
    assert "sk-secret" in keys.key_file().read_text()
    assert keys.known_keys() == []
