"""A service's models, account and key, for the commands and the Settings tab."""

import os

from localcode_jupyter.errors import ModelError, SettingError
from localcode_jupyter.keys import KEY_VARIABLES, clean_key, forget_key, key_for, save_key
from localcode_jupyter.providers import background
from localcode_jupyter.providers.faults import Refused
from localcode_jupyter.providers.registry import SERVICES
from localcode_jupyter.providers.served import Account, ServedModel
from localcode_jupyter.settings import Settings


def list_models(settings: Settings) -> list[str]:
    provider = SERVICES[settings.provider](settings)
    with provider.service.readable():
        return [entry["id"] for entry in background.run(provider.listing())]


def account(settings: Settings) -> Account:
    return _account(SERVICES[settings.provider](settings))


def has_key(service: str, settings: Settings) -> bool:
    try:
        return bool(key_for(service, settings))
    except SettingError:
        return False


def login(service: str, key: str, settings: Settings) -> str:
    """Save a key unless its service rejects it, and say what happened."""
    _check_name(service)
    key = clean_key(key)
    outcome = _try_key(SERVICES[service](settings, key)) if service in SERVICES else ""
    save_key(service, settings, key)
    if key_for(service, settings) != key:
        outcome += f" {KEY_VARIABLES[service]} is set, and wins until you unset it."
    return f"Saved the key for {service}.{outcome}"


def logout(service: str) -> str:
    _check_name(service)
    outcome = f"Forgot the key for {service}." if forget_key(service) else f"No key was saved for {service}."
    variable = KEY_VARIABLES[service]
    return f"{outcome} {variable} is still set." if os.environ.get(variable) else outcome


def _try_key(provider: ServedModel) -> str:
    try:
        balance = _account(provider).balance
    except ModelError as error:
        if isinstance(error, Refused) and error.fault.status == 401:
            raise SettingError(f"{provider.service.name} rejected that key, so it was not saved.") from None
        return f" It could not be checked. {error}"
    return f" Balance: {balance}." if balance else ""


def _account(provider: ServedModel) -> Account:
    with provider.service.readable():
        return background.run(provider.account())


def _check_name(service: str) -> None:
    if service not in KEY_VARIABLES:
        raise SettingError(f"{service} takes no key. Name one of: {', '.join(KEY_VARIABLES)}.")
