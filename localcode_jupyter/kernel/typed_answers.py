"""Asking a question through `input()`, where there are no buttons."""

import getpass
import re

from IPython.core.error import StdinNotImplementedError

from localcode_jupyter.events import Answer, Question
from localcode_jupyter.markup import visible


def ask_by_typing(question: Question) -> Answer | None:
    title = visible(question.title)
    try:
        if not question.options:
            return Answer(text=(getpass.getpass if question.secret else input)(f"{title}: ").strip())
        choices = [f"[{option.key}] {visible(option.label)}" for option in question.options]
        separator = "\n" if len("".join(choices)) > 60 else "  "
        prompt = f"{title}\n{separator.join(choices)}{separator}> "
        while (answer := _understood(input(prompt).strip(), question)) is None:
            prompt = f"Type one of: {', '.join(option.key for option in question.options)} > "
    except StdinNotImplementedError, EOFError:
        return None
    return answer


def _understood(typed: str, question: Question) -> Answer | None:
    """Only a bare key is a yes: "a smaller sample, please" must not allow everything."""
    keys = {option.key for option in question.options}
    key = {"yes": "y", "no": "n"}.get(typed.lower(), typed.lower()) or question.default
    if key in keys:
        return Answer(key)
    if "n" in keys and typed:
        return Answer("n", re.sub(r"(?i)^no?\b[\s,.:]*", "", typed))
    return None
