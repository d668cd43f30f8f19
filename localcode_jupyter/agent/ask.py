"""A message as the user gives it, and the syntax of a cell that holds one."""

import keyword
import re
from dataclasses import dataclass, replace
from typing import Any

from localcode_jupyter.conversation import Image
from localcode_jupyter.errors import SettingError
from localcode_jupyter.settings import PermissionMode
from localcode_jupyter.syntax import SKILL_NAME, agent_text

FLAGS = {
    "--auto": "No approvals for this message.",
    "--plan": "Read only.",
    "--new": "Start a new thread.",
    "--again": "Ask the model even where a replay is possible.",
    "--to NAME": "Also put the answer's text in a variable.",
}
_FLAG = re.compile(r"[ \t]*--(?:to(?:=|[ \t]+)(?P<to>\S+)|(?P<switch>[A-Za-z][\w-]*))(?=\s|$)")


@dataclass(frozen=True)
class Ask:
    text: str
    auto: bool = False
    plan: bool = False
    new: bool = False
    again: bool = False
    to: str = ""
    skill: str = ""
    """The name that the message starts with, which must then exist."""
    images: tuple[Image, ...] = ()
    cell_id: str | None = None
    """None outside a cell, and empty in a cell whose front end sends no id."""
    at_prompt: bool = False
    """It was typed in a terminal."""

    @property
    def mode(self) -> PermissionMode | None:
        return "auto" if self.auto else "plan" if self.plan else None


def parse_ask(text: str) -> Ask:
    """Take flags from the start of the first line, and from after a leading `$skill`."""
    ask, text = _take_flags(Ask(""), text)
    if named := SKILL_NAME.match(text.lstrip(" \t")):
        ask, rest = _take_flags(replace(ask, skill=named[1]), named.string[named.end() :])
        text = named[0] + rest
    if ask.auto and ask.plan:
        raise SettingError("--auto and --plan contradict each other. Keep one.")
    return replace(ask, text=text.lstrip(" \t").lstrip("\r\n").rstrip())


def is_agent_cell(source: str) -> bool:
    return agent_text(source) is not None or source.strip().startswith("%load_ext localcode")


def _take_flags(ask: Ask, text: str) -> tuple[Ask, str]:
    while flag := _FLAG.match(text):
        if name := flag["to"]:
            if not name.isidentifier() or keyword.iskeyword(name):
                raise SettingError(f"--to needs the name of a variable, and {name!r} is not one.")
            ask = replace(ask, to=name)
        elif f"--{flag['switch']}" in FLAGS:
            switch: dict[str, Any] = {flag["switch"]: True}
            ask = replace(ask, **switch)
        else:
            raise SettingError(f"--{flag['switch']} is not a flag. Use {', '.join(FLAGS)}.")
        text = text[flag.end() :]
    return ask, text
