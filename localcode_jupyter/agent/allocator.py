"""Fitting the parts of a prompt to the model's window.

The fixed text, the tools and the user's own words are never cut. The other parts are served in the
order below, each up to its share of the input room, until their group's share is spent.
"""

from collections.abc import Callable, Mapping

from localcode_jupyter.text import estimate_tokens

type Fit = Callable[[int], str]
"""Gives a part's text in about so many characters."""

_SHARES = {
    # In the system prompt
    "instructions": 0.25,
    "memory": 0.15,
    "skill list": 0.10,
    # With a message
    "named skills": 0.30,
    "folder": 0.02,
    "error": 0.06,
    "variables": 0.15,
    "notebook": 0.06,
}
_GROUP_SHARE = 0.38
_RESULT_SHARE = 0.12
_LONGEST_RESULT = 24_000
_MOST_CHARACTERS_A_TOKEN = 4


def allocate(parts: Mapping[str, Fit], input_room: int, *, spent: int = 0) -> dict[str, str]:
    left = int(input_room * _GROUP_SHARE) - spent
    texts = {}
    for name, share in _SHARES.items():
        if name in parts:
            texts[name] = fit_tokens(parts[name], min(left, int(input_room * share)))
            left -= estimate_tokens(texts[name])
    return texts


def fit_tokens(fit: Fit, tokens: int) -> str:
    limit = max(tokens, 0) * _MOST_CHARACTERS_A_TOKEN
    text = fit(limit)
    while limit and (size := estimate_tokens(text)) > tokens:
        limit = min(limit - 1, len(text) * tokens // size)
        text = fit(limit)
    return text


def result_room(input_room: int) -> int:
    """Characters of one tool result. Output is dense: reckon two and a half to a token."""
    return min(int(input_room * _RESULT_SHARE * 2.5), _LONGEST_RESULT)
