"""Commands about the model."""

from localcode_jupyter.agent.commands.configuration import change_setting
from localcode_jupyter.agent.commands.invocation import Invocation, unquoted
from localcode_jupyter.engine.models.listing import list_models
from localcode_jupyter.markup import code, escape, table
from localcode_jupyter.providers import accounts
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
            "downloaded" if each.installed else "" if each.fits else "too large",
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
    raise NotImplementedError


def cache(call: Invocation) -> str:
    raise NotImplementedError
