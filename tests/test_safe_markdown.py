import random
import re

import pytest
from markdown_it import MarkdownIt

from localcode_jupyter.markup import DOLLAR, code_block, escape, plain
from localcode_jupyter.safe_markdown import safe_markdown

BROWSER = MarkdownIt("commonmark", {"html": True}).enable("table")
BROWSER.validateLink = lambda url: True


def active_parts(markdown):
    page = BROWSER.render(markdown)
    return re.findall(r"<script|<iframe|<img src=\"(?:\w+:|//)|href=\"javascript|<b on", page)


@pytest.mark.parametrize(
    "text",
    [
        "**Bold**, `df.head()` and [a link](https://example.org).",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "So $x^2$ and\n$$\n\\frac{a}{b}\n$$",
        "Run:\n\n```python\nprint('<b>$5</b>')\n```",
        "![Revenue](outputs/chart.png)",
    ],
)
def test_ordinary_markdown_is_unchanged(text):
    assert safe_markdown(text) == text


def test_prices_maths_and_skill_names_each_stay_what_they_are():
    assert (
        safe_markdown("$5 to $9, $x^2$ and $weekly-report")
        == f"{DOLLAR}5 to {DOLLAR}9, $x^2$ and {DOLLAR}weekly-report"
    )
    assert safe_markdown(r"\(a < b\)") == r"$a \lt{} b$"


def test_an_unfinished_block_is_closed():
    assert safe_markdown("```python\nx = 1") == "```python\nx = 1\n```"


def test_no_mixture_of_syntax_lets_a_script_or_a_remote_image_through():
    pieces = [
        *"`|$!a[]\\\n",
        "``",
        "```",
        "~~~",
        "|---|",
        "$$",
        "\\(",
        "\\)",
        "![r]",
        "\n\n",
        "    ",
        "> ",
        "- ",
    ]
    pieces += ["<script>x</script>", "<javascript:x>", "<b onclick=x>", "[r]: https://e.example/a"]
    pieces += [
        "![a](https://e.example/a)",
        "![a](//e.example/a)",
        "[a](https://e.example)",
        "[a](javascript:x)",
    ]
    chance = random.Random(0)
    for _ in range(4000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 10)))
        for safe in (safe_markdown(text), escape(text), code_block(text)):
            assert not active_parts(safe), text
        assert plain(escape(text)) == " ".join(text.split())


def test_code_cannot_hide_part_of_itself():
    assert code_block("a\x1b[2K\u202eb\rc") == "```\na\\x1b[2K\\u202eb\\rc\n```"
