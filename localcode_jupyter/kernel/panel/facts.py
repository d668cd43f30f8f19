"""What stands under the message box: the model, and how much of it the thread has used."""

from contextlib import suppress
from pathlib import Path

from localcode_jupyter.agent.session import Session
from localcode_jupyter.engine.models.choice import settled_model
from localcode_jupyter.errors import ModelError
from localcode_jupyter.kernel.panel.link import Message
from localcode_jupyter.settings import Settings


def model_label(settings: Settings, project_folder: Path) -> str:
    name = settings.model
    if settings.provider == "on-device":
        with suppress(ModelError):  # The next message names what is wrong with the setting.
            name = model.name if (model := settled_model(settings, project_folder)) else ""
    return Path(name).name or settings.provider


def usage_of(session: Session) -> Message:
    usage = session.thread.usage
    return {
        "fullness": session.fullness() or 0,
        "read": usage.input_tokens,
        "written": usage.output_tokens,
        "cost": usage.cost_usd,
    }
