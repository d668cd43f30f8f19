"""The `key: value` lines at the top of a Markdown file.

People write these for tools that forgive more than YAML does, such as `description: Use when: x`.
So each key is read apart from the others, and only one quoted value at a time is left to YAML,
which so never meets the anchors or the nesting that could blow it up.
"""

import re
import textwrap
from contextlib import suppress

lazy import yaml

from localcode_jupyter.project.documents import tidy

_BLOCK = re.compile(r"\s*-{3,}[^\S\n]*\n(.*?)^-{3,}[^\S\n]*$", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""^["']?([\w-]+(?: [\w-]+)?)["']?[ \t]*:(?!//)""", re.MULTILINE)
_ONE_QUOTED = re.compile(r"""("(?:[^"\\]|\\[\s\S])*"|'(?:[^']|'')*')(?:\s*#.*)?""")


def read_fields(text: str, keys: tuple[str, ...]) -> dict[str, str]:
    """The values of those `keys` that it has, each as one line."""
    block = _BLOCK.match(text)
    lines = re.sub(r"(?m)^(#.*|\.{3})$", "", tidy(block[1])) if block else ""
    _, *pieces = _KEY.split(textwrap.dedent(lines))
    written = {key.lower(): value for key, value in zip(pieces[::2], pieces[1::2], strict=True)}
    return {key: " ".join(_value(written[key]).split()) for key in keys if key in written}


def read_body(text: str) -> str:
    block = _BLOCK.match(text)
    return tidy(text[block.end() :] if block else text)


def _value(written: str) -> str:
    written = written.strip()
    if block := re.match(r"[|>][-+\d]{0,2}(?:[ \t]+#.*)?(?:\n|$)", written):
        return written[block.end() :]
    if written.startswith(("'", '"')):
        return _unquote(written)
    # YAML would also end the text at "issue #12" or "the # of rows".
    return re.sub(r"(?m)(?:^|[ \t])[ \t]# .*", "", written) if written not in {"~", "null"} else ""


def _unquote(written: str) -> str:
    if quoted := _ONE_QUOTED.fullmatch(written):
        with suppress(yaml.YAMLError):
            return str(yaml.load(quoted[1], getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    # 'It's fine' has quotes around it, and "This" or "that" has none.
    quote, inside = written[0], written[1:-1]
    is_wrapped = written.endswith(quote) and not re.match(rf"[^{quote}]*\S{quote}\s", inside)
    return inside if is_wrapped else written
