"""The one table of settings. `/config`, the Settings tab and the docs' check all read it."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from tomlkit.exceptions import TOMLKitError

from localcode_jupyter.errors import SettingError
from localcode_jupyter.files import read_text, write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.locks import locked

ProviderName = Literal["on-device", "cloud-compute", "openrouter", "openai-compatible", "openai", "anthropic"]
Effort = Literal["low", "medium", "high", "max"]
Attitude = Literal["deterministic", "creative"]
SearchProvider = Literal["duckduckgo", "sogou", "kagi", "brave", "disabled"]
PermissionMode = Literal["plan", "ask", "edit", "auto"]

ON_DEVICE_ONLY = frozenset({"model_folder", "thinking_budget", "work_attitude", "cache_limit_gb"})


class Settings(BaseModel):
    """A description lists the valid values. An empty text means that the product decides."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, protected_namespaces=())

    provider: ProviderName = Field(
        default="on-device",
        title="Where Models Run",
        description="on-device, cloud-compute, openrouter, openai-compatible, openai or anthropic",
    )
    model: str = Field(
        default="",
        title="Model",
        description="a catalogue name, a hub file, a GGUF file, a safetensors folder or a service's id",
    )
    model_folder: str = Field(default="", title="Model Folder", description="a folder")
    reasoning_effort: Effort = Field(
        default="high", title="Reasoning Effort", description="low, medium, high or max"
    )
    thinking_budget: int = Field(
        default=131_072,
        ge=0,
        le=262_144,
        multiple_of=256,
        title="Thinking Budget",
        description="0 to 262144 in steps of 256",
    )
    search_provider: SearchProvider = Field(
        default="duckduckgo",
        title="Search Provider",
        description="duckduckgo, sogou, kagi, brave or disabled",
    )
    work_attitude: Attitude = Field(
        default="deterministic", title="Work Attitude", description="deterministic or creative"
    )
    memory: bool = Field(default=True, title="Memory", description="on or off")
    permission_mode: PermissionMode = Field(
        default="ask", title="Permission Mode", description="plan, ask, edit or auto"
    )
    workspace: str = Field(default="", title="Workspace", description="a folder")
    base_url: str = Field(
        default="",
        pattern=r"^(https?://[^\s/]+\S*)?$",
        title="Base URL",
        description="an address that starts with http:// or https://",
    )
    context_window: int | None = Field(
        default=None, ge=2048, title="Context Window", description="a number of tokens, 2048 or more"
    )
    cache_limit_gb: float = Field(
        default=10, ge=0, allow_inf_nan=False, title="Cache Limit (GB)", description="a number, 0 or more"
    )


def settings_file() -> Path:
    return home_folder() / "settings.toml"


def variable_for(key: str) -> str:
    return f"LOCALCODE_{key.upper()}"


def set_in_environment(key: str) -> bool:
    return bool(os.environ.get(variable_for(key)))


def load_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """The file, then this kernel's `overrides`, then the environment, which wins."""
    stored = _read_document().unwrap()
    models = stored.pop("models", {})
    given = {key: (value, str(settings_file())) for key, value in stored.items()}
    given |= {key: (value, "this kernel") for key, value in (overrides or {}).items()}
    for key in filter(set_in_environment, Settings.model_fields):
        given[key] = (os.environ[variable_for(key)], variable_for(key))
    values = {key: parse_setting(key, value, source) for key, (value, source) in given.items()}
    if "model" not in values:
        remembered = models.get(values.get("provider", "on-device"), "")
        values["model"] = parse_setting("model", remembered, str(settings_file()))
    return Settings(**values)


def check_key(key: str, place: str = "") -> None:
    if key not in Settings.model_fields:
        nearest = difflib.get_close_matches(key, Settings.model_fields) or Settings.model_fields
        raise SettingError(f"There is no setting {key!r}{place}. Use one of: {', '.join(nearest)}.")


def parse_setting(key: str, value: Any, source: str = "") -> Any:
    place = f" (in {source})" if source else ""
    check_key(key, place)
    try:
        return getattr(Settings.model_validate({key: value}), key)
    except ValidationError:
        valid = Settings.model_fields[key].description
        raise SettingError(f"{key} cannot be {value!r}{place}. Use {valid}.") from None


def save_setting(key: str, value: Any) -> None:
    """Store one value, keeping the file's comments. None goes back to the default."""
    if value is not None:
        value = parse_setting(key, value)
    try:
        with locked(ensure_home() / "settings.lock"):
            document = _read_document()
            table: Any = document
            if key == "model":  # Each provider remembers its own.
                document.pop("model", None)
                table = document.setdefault("models", tomlkit.table())
                key = os.environ.get(variable_for("provider")) or document.get("provider", "on-device")
            if value is None:
                table.pop(key, None)
            else:
                table[key] = value
            write_atomically(settings_file(), tomlkit.dumps(document), mode=0o600)
    except OSError as error:
        raise SettingError(f"Could not save {settings_file()}: {error.strerror}.") from error


def _read_document() -> tomlkit.TOMLDocument:
    try:
        document = tomlkit.parse(read_text(settings_file()))
    except FileNotFoundError:
        return tomlkit.document()
    except (OSError, UnicodeError, TOMLKitError) as error:
        raise SettingError(f"Could not read {settings_file()}: {error}. Mend or delete it.") from error
    if not isinstance(document.get("models", {}), dict):
        raise SettingError(f"`models` in {settings_file()} must be a table of provider = model lines.")
    return document
