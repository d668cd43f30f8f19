"""Pieces of llama.cpp's grammar notation."""

from collections.abc import Iterable

JSON_STRING = r'string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""'
NESTED_VALUES = (
    'value ::= object | array | string | number | "true" | "false" | "null"',
    'object ::= "{" gap (key ":" gap value gap ("," gap key ":" gap value gap)*)? "}"',
    'array ::= "[" gap (value gap ("," gap value gap)*)? "]"',
    'number ::= "-"? ("0" | [1-9] [0-9]{0,18}) ("." [0-9]{1,18})? ([eE] [-+]? [0-9]{1,2})?',
    r'gap ::= (" " | "\n" [ \t]{0,16})?',
)
"""These leave `key` and `string` to be defined."""


def exact(text: str) -> str:
    return f'"{_escaped(text)}"'


def loose(text: str) -> str:
    """`text`, with or without each of its newlines."""
    return ' "\\n"? '.join(map(exact, text.split("\n")))


def either(choices: Iterable[str]) -> str:
    return f"({' | '.join(choices)})"


def up_to(name: str, end: str) -> list[str]:
    """Rules by which `name-0` is any text through the first `end`. Rule n has seen n letters of it."""
    rules = []
    for seen in range(len(end)):
        steps = {letter: _overlap(end[:seen] + letter, end) for letter in dict.fromkeys(end)}
        onward = {letter: state for letter, state in steps.items() if state}
        choices = [
            exact(letter) if state == len(end) else f"{exact(letter)} {name}-{state}"
            for letter, state in onward.items()
        ]
        rules.append(f"{name}-{seen} ::= {' | '.join(choices)} | [^{_escaped(onward)}] {name}-0")
    return rules


def _overlap(text: str, end: str) -> int:
    return max(size for size in range(len(text) + 1) if text.endswith(end[:size]))


def _escaped(letters: Iterable[str]) -> str:
    return "".join(letter if letter.isalnum() else f"\\U{ord(letter):08x}" for letter in letters)
