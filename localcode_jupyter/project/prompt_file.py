"""Each model's system prompt, as a file that the user may edit."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.files import write_atomically
from localcode_jupyter.project.documents import Confirm, Reader, reason, tidy
from localcode_jupyter.project.front_matter import read_body, read_fields
from localcode_jupyter.project.locate import Project

_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}(\n*)")
_HEADER = """\
---
# Edit the text below, and keep its placeholders. Delete this file to go back to the default.
model: {model}
default_digest: {digest}
---

"""


@dataclass(frozen=True)
class SystemPrompt:
    template: str
    problems: tuple[str, ...] = ()

    def render(self, values: Mapping[str, str]) -> str:
        """One pass, so that braces in a value stay text. An empty value leaves no gap."""

        def fill(match: re.Match[str]) -> str:
            if match[1] not in values:
                return match[0]
            starts_line = match.start() == 0 or match.string[match.start() - 1] == "\n"
            return "" if starts_line and not values[match[1]] else values[match[1]] + match[2]

        return _PLACEHOLDER.sub(fill, self.template).strip()


def prompt_path(project: Project, model_name: str) -> Path:
    name = re.sub(r"[^A-Za-z0-9.-]+", "_", model_name).strip("_")[-120:]
    return project.state / f"templated_system_prompt_{name}.md"


def load_system_prompt(project: Project, model_name: str, default: str, confirm: Confirm) -> SystemPrompt:
    """The user's edit if there is one. Otherwise the default, which the file is made to follow."""
    reader, path, default = Reader(project, confirm), prompt_path(project, model_name), tidy(default)
    written = reader.read(path) if reader.may_follow(path) else ""
    fields, text = read_fields(written, ("default_digest",)), read_body(written)
    if text and fields.get("default_digest") != _digest(text):
        _check_placeholders(reader, path, text, default)
        return SystemPrompt(text, tuple(reader.problems))
    if _digest(text) != _digest(default) and not reader.problems and not path.is_symlink():
        header = _HEADER.format(model=json.dumps(model_name), digest=_digest(default))
        try:
            write_atomically(path, f"{header}{default}\n")
        except OSError as error:
            reader.note(path, f"could not be saved: {reason(error)}")
    return SystemPrompt(default, tuple(reader.problems))


def _digest(text: str) -> str:
    """An editor that only adds or drops blank lines has made no edit."""
    return hashlib.sha256(re.sub(r"\n+", "\n", text).encode()).hexdigest()[:16]


def _check_placeholders(reader: Reader, path: Path, text: str, default: str) -> None:
    used, known = _placeholders(text), _placeholders(default)
    if missing := known - used:
        reader.note(path, f"lacks {_spelled(missing)}, so the model is not sent what goes there")
    if unknown := used - known:
        reader.note(
            path, f"has {_spelled(unknown)}, which nothing fills. The placeholders are {_spelled(known)}"
        )


def _placeholders(text: str) -> set[str]:
    return {match[1] for match in _PLACEHOLDER.finditer(text)}


def _spelled(names: set[str]) -> str:
    return ", ".join("{{" + name + "}}" for name in sorted(names))
