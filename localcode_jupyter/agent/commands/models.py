"""Commands about the model."""

from localcode_jupyter.agent.commands.configuration import change_setting
from localcode_jupyter.agent.commands.invocation import Invocation, unquoted
from localcode_jupyter.agent.connection import stoppable
from localcode_jupyter.agent.prompt import CACHE_FILE
from localcode_jupyter.engine.cache import cache_contents, clear_cache
from localcode_jupyter.engine.models.fetch import installed_model
from localcode_jupyter.engine.models.listing import list_models
from localcode_jupyter.engine.models.sources import size_text
from localcode_jupyter.engine.speed import Speed, SpeedPoint, average_speed, speed_plot
from localcode_jupyter.errors import SettingError
from localcode_jupyter.events import Shown
from localcode_jupyter.markup import code, escape, table
from localcode_jupyter.project import trust
from localcode_jupyter.providers import accounts
from localcode_jupyter.providers.on_device import OnDevice
from localcode_jupyter.settings import Settings


def model(call: Invocation) -> str:
    session = call.session
    if call.argument:
        return change_setting(session, "model", unquoted(call.argument))
    settings = session.settings
    if settings.provider != "on-device":
        return _served_models(settings)
    rows = (
        [
            code(each.name) + " (in use)" * each.current,
            escape(each.size),
            each.state,
            escape(each.about),
        ]
        for each in list_models(settings, session.project.folder)
    )
    return table(["Model", "Size", "On this machine", "About"], rows)


def _served_models(settings: Settings) -> str:
    account = accounts.account(settings)
    heading = ", ".join(
        filter(None, [settings.provider, account.name, account.balance and f"balance {account.balance}"])
    )
    names = (code(name) + " (in use)" * (name == settings.model) for name in accounts.list_models(settings))
    return f"**{escape(heading)}**\n\n{', '.join(names)}"


def speed(call: Invocation) -> str:
    session = call.session
    settings, folder = session.settings, session.project.folder
    if settings.provider != "on-device":
        raise SettingError("/speed times the on-device model. Choose it with /config provider on-device.")
    points = []
    for event in stoppable(OnDevice(settings, folder, session.user).measure_speed(), session.scope().stop):
        if isinstance(event, SpeedPoint):
            points.append(event)
        else:
            session.user.show(event)
    session.user.show(Shown(speed_plot(points)))
    rows = [_speed_row(f"At {point.context:,} tokens", point) for point in points]
    if weights := installed_model(settings, folder):
        rows.append(_speed_row("Avg. Speed, in real use", average_speed(weights)))
    return table(["Tokens a second", "Prompt Processing", "Token Generation"], rows)


def _speed_row(label: str, speed: Speed | SpeedPoint) -> list[str]:
    rates = (speed.prompt_processing, speed.token_generation)
    return [label, *(f"{rate:,.1f}" if rate else "not yet timed" for rate in rates)]


def cache(call: Invocation) -> str:
    path = trust.usable_path(call.session.project, CACHE_FILE)
    if call.argument == "clear":
        return f"Cleared the saved context, and freed {size_text(clear_cache(path))}. Threads are untouched."
    if call.argument:
        raise SettingError("Use /cache, or /cache clear.")
    rows = [[escape(each.model), f"{each.tokens:,}", size_text(each.size)] for each in cache_contents(path)]
    limit = f"The limit is {call.session.settings.cache_limit_gb:g} GB."
    return f"{table(['Model', 'Tokens', 'Size'], rows)}\n\n{limit}" if rows else "No context is saved here."
