"""Keeping secrets out of the conversation."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from localcode_jupyter.keys import known_keys
from localcode_jupyter.text import encodable

MASK = "[secret hidden]"

# These are too likely to be ordinary words or numbers, which would then vanish everywhere.
_TOO_COMMON = re.compile(r"(?s).{0,5}|[A-Za-z]{6,7}|\d{6,7}")
_WORD = re.compile(r"[^\W\d_]{1,15}|<\S*>|\[\w+\]")
_SECRET_WORD = (
    r"(?i:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|secret|access|private|auth)[_-]?key)"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD}|(?i:[_-](?:pwd?|pass)))_?\d*$")
_ASSIGNED = rf"{_SECRET_WORD}['\"]?\]?(?:: ?str)?[ \t]*[:=][ \t]*"
_BARE = r"""[^\s'"()\[\]{},;&]"""
_LONGEST_NAME = 100
_PATTERNS = [
    # `<eos>`, `{name}` and `$NAME` are markers or references, not values.
    re.compile(rf"""{_ASSIGNED}(['"])(?![<\[{{$])(?P<secret>(?:(?!\1).){{6,}})\1"""),
    # The second branch passes over a long run that is no value, which every name in it would scan again.
    re.compile(
        rf"(?m){_ASSIGNED}(?![$<])"
        rf"(?:(?P<bare>{_BARE}{{6,}})(?=[ \t]*\r?$|[&;]| +#)|{_BARE}+(?={_BARE}{{{_LONGEST_NAME}}}))"
    ),
    re.compile(r"://[^\s/:@]*:(?![{$\[])(?P<secret>[^\s/]{1,256})@"),
    re.compile(r"(?i:authorization)['\"]?: *['\"]?(?:Bearer|Basic) (?P<secret>[\w.~+/=-]{8,})"),
    re.compile(r"PRIVATE KEY-----\s(?P<secret>[\w\s+/=:,]{40,})"),
]
_CODE = re.compile(rf"[A-Za-z_]+(?:\.[A-Za-z_]+)+|[A-Za-z_]*{_SECRET_WORD}[A-Za-z_]*")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_secret(name: str, value: str) -> bool:
    """A `token` is as often a word of a text, which would then vanish everywhere."""
    is_word = name.lower().rstrip("_0123456789").endswith("token") and _WORD.fullmatch(value)
    return is_secret_name(name) and not is_word


def known_secrets(others: Iterable[str] = ()) -> list[str]:
    """Our keys, secrets in the environment, and `others`; longest first, as one may hold another."""
    environment = (os.environ[name] for name in os.environ if is_secret_name(name))
    secrets = {*known_keys(), *environment, *others}
    return sorted((secret for secret in secrets if not _TOO_COMMON.fullmatch(secret)), key=len, reverse=True)


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def hide_within(value: Any, secrets: Sequence[str]) -> Any:
    """In every text of a JSON value."""
    if isinstance(value, dict) and secrets:
        return {key: hide_within(part, secrets) for key, part in value.items()}
    if isinstance(value, list) and secrets:
        return [hide_within(part, secrets) for part in value]
    return hide(value, secrets) if isinstance(value, str) else value


def mask(text: str, others: Iterable[str] = ()) -> str:
    """Hide known secrets, values under secret-looking names and passwords in URLs."""
    text = encodable(hide(text, known_secrets(others)))
    for pattern in _PATTERNS:
        text = pattern.sub(_hide_match, text)
    return text


def _is_value(bare: str | None) -> bool:
    """`self.token = token` holds none."""
    return bare is not None and (len(bare) > _LONGEST_NAME or not _CODE.fullmatch(bare))


def _hide_match(match: re.Match[str]) -> str:
    group = "bare" if "bare" in match.re.groupindex else "secret"
    if group == "bare" and not _is_value(match[group]):
        return match[0]
    return (
        match.string[match.start() : match.start(group)] + MASK + match.string[match.end(group) : match.end()]
    )
