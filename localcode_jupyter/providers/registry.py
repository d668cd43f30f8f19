"""From the settings to a provider."""

from pathlib import Path

from localcode_jupyter.events import User
from localcode_jupyter.providers.anthropic import Anthropic
from localcode_jupyter.providers.base import Provider
from localcode_jupyter.providers.openai import OpenAI
from localcode_jupyter.providers.openai_compatible import OpenAICompatible
from localcode_jupyter.providers.openrouter import CloudCompute, OpenRouter
from localcode_jupyter.providers.served import ServedModel
from localcode_jupyter.settings import Settings
lazy from localcode_jupyter.providers.on_device import OnDevice

_KINDS: tuple[type[ServedModel], ...] = (CloudCompute, OpenRouter, OpenAICompatible, OpenAI, Anthropic)
SERVICES = {kind.name: kind for kind in _KINDS}


def connect(settings: Settings, project_folder: Path, user: User) -> Provider:
    """Makes no request, so the caller can read `remote_host` and ask first."""
    if settings.provider == "on-device":
        return OnDevice(settings, project_folder, user)
    return SERVICES[settings.provider](settings)
