"""The Settings view's rows, made from the one table of settings."""

from collections.abc import Iterator
from typing import Any

from localcode_jupyter.agent.commands.configuration import change_setting
from localcode_jupyter.engine.models.fetch import installed_model
from localcode_jupyter.engine.models.listing import list_models
from localcode_jupyter.engine.models.store import model_folder
from localcode_jupyter.engine.speed import Speed, average_speed
from localcode_jupyter.errors import SettingError
from localcode_jupyter.kernel.panel.chat import Chat
from localcode_jupyter.kernel.panel.link import Message
from localcode_jupyter.keys import KEY_VARIABLES
from localcode_jupyter.markup import plain
from localcode_jupyter.providers import accounts
from localcode_jupyter.settings import (
    ON_DEVICE_ONLY,
    Settings,
    parse_setting,
    set_in_environment,
    variable_for,
)

_NAMES = {
    "on-device": "On Device",
    "cloud-compute": "Cloud Compute",
    "openrouter": "OpenRouter",
    "openai-compatible": "OpenAI-Compatible API",
    "openai": "OpenAI",
    "duckduckgo": "DuckDuckGo",
}
_HINTS = {
    "work_attitude": "Deterministic picks the likeliest words of an answer; Creative samples them.",
    "memory": "Notes that the agent keeps about you and each project.",
    "permission_mode": "Plan only reads. Edit also changes cells and files unasked. Auto never asks.",
}
_KEY_OF = "key:"


class SettingsView:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._session = chat.session
        self._remarks: dict[str, str] = {}
        """What came of changing a row, such as a drive's speed."""

    def page(self, tab: str) -> Message:
        settings = self._session.settings
        speeds = self._speeds(settings) if settings.provider == "on-device" else None
        return {"rows": list(self._rows(settings)), "speeds": speeds}

    def change(self, tab: str, key: str, value: str | bool) -> None:
        text = str(value).strip()
        if key.startswith(_KEY_OF):
            service = key.removeprefix(_KEY_OF)
            settings = self._session.settings
            self._remarks[key] = accounts.login(service, text, settings) if text else accounts.logout(service)
            return
        report = change_setting(self._session, key, text or "default")
        if key == "model_folder":
            self._remarks[key] = plain(report.rpartition("`.")[2]).strip() if text else ""
        self._chat.refresh()

    def set_mode(self, tab: str, mode: str) -> None:
        """For this kernel only, so that one notebook's Auto does not loosen every other."""
        if set_in_environment("permission_mode"):
            raise SettingError(f"{variable_for('permission_mode')} is set, and wins over this choice.")
        self._session.overrides["permission_mode"] = parse_setting("permission_mode", mode)
        self._chat.refresh()

    def account(self, tab: str) -> str:
        settings = self._session.settings
        if settings.provider == "on-device":
            return "The model runs on this machine."
        account = accounts.account(settings)
        return " · ".join(filter(None, [account.name, account.balance and f"Balance: {account.balance}"]))

    def models(self, tab: str) -> list[Message]:
        settings = self._session.settings
        if settings.provider != "on-device":
            return [{"value": name, "label": ""} for name in accounts.list_models(settings)]
        return [
            {"value": model.name, "label": ", ".join(filter(None, [model.size, model.state]))}
            for model in list_models(settings, self._session.project.folder)
        ]

    def _rows(self, settings: Settings) -> Iterator[Message]:
        hidden = {"base_url"} if settings.provider != "openai-compatible" else set()
        if settings.provider != "on-device":
            hidden |= ON_DEVICE_ONLY
        for key, schema in Settings.model_json_schema()["properties"].items():
            if key not in hidden:
                yield self._row(key, schema, settings)
            if (
                key in ("provider", "search_provider")
                and (service := getattr(settings, key)) in KEY_VARIABLES
            ):
                yield self._key_row(service, settings)

    def _row(self, key: str, schema: dict[str, Any], settings: Settings) -> Message:
        value, locked = getattr(settings, key), set_in_environment(key)
        hint = self._remarks.get(key) or _HINTS.get(key, "")
        default = (
            str(model_folder(Settings(), self._session.project.folder))
            if key == "model_folder"
            else "Automatic"
        )
        return {
            "key": key,
            "label": schema["title"],
            "value": "" if value is None else value,
            "hint": f"Set by {variable_for(key)}." if locked else hint,
            "placeholder": default,
            "locked": locked,
            **_control(schema),
        }

    def _key_row(self, service: str, settings: Settings) -> Message:
        """The key itself never goes to the browser."""
        key, present = _KEY_OF + service, accounts.has_key(service, settings)
        return {
            "key": key,
            "label": f"{_name(service)} Key",
            "kind": "secret",
            "value": "",
            "removable": present,
            "hint": self._remarks.get(key, ""),
            "placeholder": "Saved" if present else "Paste a key",
        }

    def _speeds(self, settings: Settings) -> dict[str, str]:
        model = installed_model(settings, self._session.project.folder)
        speed = average_speed(model) if model else Speed(None, None)
        rates = {"Prompt Processing": speed.prompt_processing, "Token Generation": speed.token_generation}
        return {name: f"{rate:,.1f} tokens/s" if rate else "No use yet" for name, rate in rates.items()}


def _control(schema: dict[str, Any]) -> Message:
    if "enum" in schema:
        return {
            "kind": "choice",
            "choices": [{"value": value, "label": _name(value)} for value in schema["enum"]],
        }
    if "multipleOf" in schema:
        return {
            "kind": "slider",
            "range": {"min": schema["minimum"], "max": schema["maximum"], "step": schema["multipleOf"]},
        }
    return {"kind": "toggle" if schema.get("type") == "boolean" else "text"}


def _name(value: str) -> str:
    return _NAMES.get(value, value.capitalize())
