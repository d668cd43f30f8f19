"""Turning replies, code and outputs into HTML that runs no script and loads nothing from anywhere."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from localcode_jupyter.events import Output
from localcode_jupyter.markup import visible
from localcode_jupyter.text import clip_middle, encodable, without_colours
from localcode_jupyter.tools.outputs import text_of

LONGEST_TEXT = 20_000
LONGEST_TABLE = 300_000
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_MATH_TAGS = """math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot
    mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_MATH_ATTRIBUTES = """accent columnalign display displaystyle fence form linethickness mathvariant
    movablelimits stretchy"""
_OUTPUT_TAGS = nh3.ALLOWED_TAGS - {"img", "map", "area"}


def render_markdown(text: str) -> list[str]:
    """One piece for each top-level block."""
    return [html for _, html in _blocks(text)]


class StreamedMarkdown:
    """Renders a growing text without reading its finished blocks again."""

    def __init__(self) -> None:
        self._finished: list[str] = []
        self._rest = ""

    def feed(self, text: str) -> None:
        self._rest += text

    def render(self) -> list[str]:
        blocks = _blocks(self._rest)
        # The last block may yet turn out to continue the one before it, as "2" does once it is "2. ".
        if len(blocks) > 2:
            self._finished += [html for _, html in blocks[:-2]]
            self._rest = re.split(r"\r\n?|\n", self._rest, maxsplit=blocks[-2][0])[-1]
        return self._finished + [html for _, html in blocks[-2:]]


@lru_cache(maxsize=64)
def render_code(code: str, language: str) -> str:
    code = visible(code)
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
        body = highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="lc-t-"))
    except ClassNotFound:
        body = escape(code)
    return f'<div class="lc-code"><pre><code>{body.rstrip()}</code></pre></div>'


def render_text(text: str, style: str = "") -> str:
    plain = without_colours(text).rstrip()
    return f'<pre class="lc-text {style}">{escape(plain)}</pre>'


def render_picture(media_type: str, data: str, description: str = "Figure") -> str:
    source = escape(f"data:{media_type};base64,{data}")
    return f'<img class="lc-picture" alt="{escape(description)}" src="{source}">'


def render_output(output: Output) -> str:
    if "data" not in output:
        text = clip_middle(text_of([output]), LONGEST_TEXT)
        return render_text(text, "" if output.get("name") == "stdout" else "lc-stderr")
    data = {kind: encodable(value) for kind, value in output["data"].items() if isinstance(value, str)}
    for kind in PICTURES:
        if kind in data:
            return render_picture(kind, data[kind])
    if "image/svg+xml" in data:  # As an image, an SVG can neither run nor fetch.
        return render_picture("image/svg+xml", base64.b64encode(data["image/svg+xml"].encode()).decode())
    if rich := _render_rich(data):
        return f'<div class="lc-rich">{rich}</div>'
    return render_text(clip_middle(data.get("text/plain", "This can be seen only in a cell."), LONGEST_TEXT))


def _render_rich(data: dict[str, str]) -> str:
    html = data.get("text/html", "")
    if len(html) < LONGEST_TABLE and nh3.clean(html, tags=set()).strip():
        return nh3.clean(html, tags=_OUTPUT_TAGS, url_schemes={"http", "https", "mailto"})
    if "text/latex" in data:
        return _render_math(data["text/latex"].strip().strip("$"), "block")
    return "".join(render_markdown(data.get("text/markdown", "")))


def _blocks(text: str) -> list[tuple[int, str]]:
    """Each top-level block's first line and HTML."""
    parser = _parser()
    blocks: list[tuple[int, str]] = []
    tokens: list[Token] = []
    for token in parser.parse(text):
        tokens.append(token)
        if token.level == 0 and token.nesting <= 0:
            first_line = tokens[0].map[0] if tokens[0].map else 0
            blocks.append((first_line, parser.renderer.render(tokens, parser.options, {}).strip()))
            tokens = []
    return blocks


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # Without spaces inside or digits outside, so that "$5 to $9" and "$weekly-report" are not maths.
    parser.use(
        dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True, allow_labels=False
    )
    parser.use(texmath_plugin, delimiters="brackets")
    rules: dict[str, Callable[[Token], str]] = {
        "fence": lambda token: render_code(token.content, token.info.strip().partition(" ")[0]),
        "code_block": lambda token: render_code(token.content, ""),
        "image": _image_as_link,
        "math_inline": lambda token: _render_math(token.content, "inline"),
        "math_inline_double": lambda token: _render_math(token.content, "block"),
        "math_block": lambda token: _render_math(token.content, "block"),
        "math_block_eqno": lambda token: _render_math(token.content, "block"),
        "table_open": lambda token: '<div class="lc-rich"><table>',
        "table_close": lambda token: "</table></div>",
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, _for_one_token(rule))
    return parser


def _for_one_token(rule: Callable[[Token], str]) -> Callable[..., str]:
    def render(renderer: Any, tokens: Sequence[Token], index: int, *context: Any) -> str:
        return rule(tokens[index])

    return render


def _image_as_link(token: Token) -> str:
    # Fetching an address that the model wrote would hand its host whatever the model put into it.
    address = str(token.attrs["src"])
    return f'<a href="{escape(address)}">{escape(token.content or address)}</a>'


def _render_math(tex: str, display: str) -> str:
    try:
        mathml = convert(encodable(tex), display=display)
    except Exception:  # noqa: BLE001 - The converter's errors for bad TeX share no base class.
        return f"<code>{escape(tex)}</code>"
    return nh3.clean(mathml, tags=set(_MATH_TAGS.split()), attributes={"*": set(_MATH_ATTRIBUTES.split())})
