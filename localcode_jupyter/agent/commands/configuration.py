"""Commands that change settings and keys."""

from typing import Any

from localcode_jupyter.agent.commands.invocation import Invocation
from localcode_jupyter.agent.session import Session
from localcode_jupyter.engine.models.drive import measure_read_speed
from localcode_jupyter.engine.models.naming import resolve_model
from localcode_jupyter.engine.models.store import model_folder
from localcode_jupyter.errors import NobodyToAsk, SettingError
from localcode_jupyter.events import Question
from localcode_jupyter.keys import KEY_VARIABLES
from localcode_jupyter.markup import code, escape, table
from localcode_jupyter.masking import mask
from localcode_jupyter.providers import accounts
from localcode_jupyter.settings import (
    ON_DEVICE_ONLY,
    Settings,
    check_key,
    parse_setting,
    save_setting,
    set_in_environment,
    variable_for,
)

_DEFAULT = "default"


def config(call: Invocation) -> str:
    session = call.session
    key, value = call.split()
    if not key:
        settings = session.settings
        keys = [
            key
            for key in Settings.model_fields
            if settings.provider == "on-device" or key not in ON_DEVICE_ONLY
        ]
        return _table(keys, settings)
    check_key(key)
    if key == "memory" and not value:
        value = "off" if session.settings.memory else "on"
    if not value:
        return _table([key], session.settings)
    if key == "permission_mode" and call.in_cell:  # Run All must not loosen every other notebook.
        session.overrides[key] = parse_setting(key, "ask" if value == _DEFAULT else value)
        return f"{_now(key, session.settings)} This lasts until the kernel ends."
    return change_setting(session, key, value)


def change_setting(session: Session, key: str, text: str) -> str:
    """Check a value, save it for every project, and say what follows. `default` takes it away."""
    value = None if text == _DEFAULT else parse_setting(key, text)
    notes = []
    if value and key == "model" and session.settings.provider == "on-device":
        value = resolve_model(value, session.project.folder).name
    if value and key == "model_folder":
        speed = measure_read_speed(model_folder(Settings(model_folder=value), session.project.folder))
        notes.append(escape(speed.warning or f"It reads at {speed}."))
    save_setting(key, value)
    session.overrides.pop(key, None)
    return " ".join([_now(key, session.settings), *notes])


def login(call: Invocation) -> str:
    settings = call.session.settings
    service, rest = call.split()
    service = service or settings.provider
    if service not in KEY_VARIABLES:
        raise SettingError(f"/login takes the name of a service: {', '.join(KEY_VARIABLES)}.")
    if rest == "forget":
        return escape(accounts.logout(service))
    if rest:
        raise SettingError(
            f"A key typed here stays in the notebook. Delete it, and run /login {service} alone."
        )
    answer = call.session.user.ask(Question(f"Key for {service}", secret=True))
    if answer is None:
        raise NobodyToAsk(f"Nobody can be asked for a key here. Set {KEY_VARIABLES[service]} instead.")
    return escape(accounts.login(service, answer.text, settings)) if answer.text else "No key was saved."


def _table(keys: list[str], settings: Settings) -> str:
    rows = (
        [
            code(key),
            _shown(getattr(settings, key)) + f" (from {code(variable_for(key))})" * set_in_environment(key),
            escape(Settings.model_fields[key].description or ""),
        ]
        for key in keys
    )
    return table(["Setting", "Value", "Takes"], rows)


def _now(key: str, settings: Settings) -> str:
    overridden = f", because {code(variable_for(key))} wins over settings" * set_in_environment(key)
    return f"{code(key)} is {_shown(getattr(settings, key))}{overridden}."


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return code("on" if value else "off")
    return "automatic" if value in ("", None) else code(mask(str(value)))
