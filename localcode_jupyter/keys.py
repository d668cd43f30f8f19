"""The addresses and keys of model and search services. A key goes only to the host that it was given for."""

import os
import re
import string
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from pydantic import BaseModel

from localcode_jupyter.errors import SettingError
from localcode_jupyter.files import read_text, write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.locks import locked
from localcode_jupyter.settings import Settings, set_in_environment
from localcode_jupyter.text import digest

KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "cloud-compute": "LOCAL_CODE_API_KEY",
    "openai-compatible": "LOCALCODE_API_KEY",
    "kagi": "KAGI_API_KEY",
    "brave": "BRAVE_API_KEY",
}

ADDRESSES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "openrouter": "https://openrouter.ai/api/v1",
    "cloud-compute": "https://api.getlocalcode.app/v1/openrouter",
    "kagi": "https://kagi.com/api/v1/search",
    "brave": "https://api.search.brave.com/res/v1/web/search",
}

# Whoever sets one of these has a gateway's key in the key variable, which must not go to the usual host.
ADDRESS_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "openrouter": "OPENROUTER_BASE_URL",
    "cloud-compute": "LOCAL_CODE_BASE_URL",
}


class _KeyFile(BaseModel):
    keys: dict[str, dict[str, str]] = {}
    """By service, then by origin."""
    first_used_at: dict[str, str] = {}
    """The origin for each value that LOCALCODE_API_KEY has had, by its digest."""


def key_file() -> Path:
    return home_folder() / "keys.json"


def known_keys() -> list[str]:
    """Every key that we hold, for masking."""
    keys = [_unwrapped(os.environ.get(variable, "")) for variable in KEY_VARIABLES.values()]
    with suppress(SettingError):  # Whatever needs one of those keys reports the broken file.
        keys += [*by_origin.values() for by_origin in _read().keys.values()]
    return list(filter(None, keys))


def address_of(service: str, settings: Settings) -> str:
    if service != "openai-compatible":
        variable = ADDRESS_VARIABLES.get(service, "")
        return _checked(os.environ.get(variable, "").strip() or ADDRESSES[service], variable)
    if not settings.base_url:
        raise SettingError(
            "openai-compatible needs the server's address, such as: /config base_url http://localhost:11434/v1"
        )
    parts = urlsplit(_checked(settings.base_url, "base_url"))
    path = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
    return urlunsplit(parts._replace(path=path))


def key_for(service: str, settings: Settings) -> str:
    """The key to send to the service's present address, or nothing. The variable wins."""
    origin = _origin(address_of(service, settings))
    variable = KEY_VARIABLES[service]
    key = os.environ.get(variable, "").strip()
    if key and _variable_applies(service, key, origin):
        return clean_key(key, variable)
    return _read().keys.get(service, {}).get(origin, "")


def save_key(service: str, settings: Settings, key: str) -> None:
    origin = _origin(address_of(service, settings))
    with _editing() as stored:
        stored.keys.setdefault(service, {})[origin] = clean_key(key)


def forget_key(service: str) -> bool:
    """Delete the service's stored keys, and say whether it had any."""
    with _editing() as stored:
        return bool(stored.keys.pop(service, None))


def clean_key(key: str, source: str = "That") -> str:
    key = _unwrapped(key)
    if not key or not all("!" <= character <= "~" for character in key):
        raise SettingError(f"{source} is not a key: a key is one word of ASCII characters. Copy it again.")
    return key


def _unwrapped(key: str) -> str:
    """A key as people paste it, less what came along."""
    key = re.sub(r"^\s*(Bearer |(export )?\w+_API_KEY=)", "", key)
    return key.strip(string.whitespace + "'\"\u00a0\u200b\ufeff")


def _variable_applies(service: str, key: str, origin: str) -> bool:
    if service != "openai-compatible" or set_in_environment("base_url"):
        return True
    # /config can change base_url under a key that stays in the environment.
    if digest(key) not in _read().first_used_at:
        with _editing() as stored:
            stored.first_used_at.setdefault(digest(key), origin)
    return _read().first_used_at[digest(key)] == origin


def _checked(address: str, source: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and address.isprintable():
            return address
    raise SettingError(f"{source} is not an address. Use one like https://host:8000/v1.")


def _origin(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def _read() -> _KeyFile:
    try:
        return _KeyFile.model_validate_json(read_text(key_file()))
    except FileNotFoundError:
        return _KeyFile()
    except OSError, ValueError:
        # The cause is left out, since it quotes the file.
        raise SettingError(f"Could not read {key_file()}. Delete it, and /login again.") from None


@contextmanager
def _editing() -> Iterator[_KeyFile]:
    try:
        with locked(ensure_home() / "keys.lock"):
            stored = _read()
            yield stored
            write_atomically(key_file(), stored.model_dump_json(indent=2), mode=0o600)
    except OSError as error:
        raise SettingError(f"Could not save {key_file()}: {error.strerror}.") from error
