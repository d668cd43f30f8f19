"""Making a model's Markdown safe to show and save: no HTML, no remote images, and prices stay prices.

Jupyter trusts a kernel's output, and its maths pass runs before its Markdown parser. So nothing here
relies on the two agreeing with ours about where code ends: risky text is written as entities.
"""

import re
from functools import cache

from markdown_it import MarkdownIt

from localcode_jupyter.markup import DOLLAR, code_block, entities

_NEARBY = r"(?!//)[\w./#%-]+"
# The bounds keep a model that repeats an opening mark from taking time by the square of its reply.
_INLINE = re.compile(
    rf"""(?P<code>(?P<ticks>`{{1,16}})(?!`)(?P<inner>[^\n]{{1,1000}}?)(?<!`)(?P=ticks)(?!`))
    | (?P<maths>\$\$(?:[^$`\n]|\n(?!\s*\n))+\$\$ | (?<!\w)\$(?![\s$])[^$`\n]+(?<![\s\\(])\$(?!\w))
    | \\\((?P<inline_maths>[^$`\n]{{1,1000}}?)\\\)
    | \\\[(?P<display_maths>(?:[^$`\n]|\n(?!\s*\n)){{1,1000}}?)\\\]
    | (?P<dollar>\\?\$)
    | (?P<kept>!\[[\w .,-]*\]\({_NEARBY}\) | \]\((?=https?://|mailto:|{_NEARBY}\)) | \\[!#*+.>_|-])
    | (?P<image>!(?=\[))
    | (?P<link>\][(:])
    | (?P<risky>[<`\\] | ~(?=~~))""",
    re.VERBOSE,
)
_ACTIVE = re.compile(r"[<$]|\]\s*[(\[:]|!\[|\\[\\b]")


def safe_markdown(text: str) -> str:
    lines = re.split(r"\r\n?|\n", text)
    blocks, done = [], 0
    for token in _parser().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            start, end = token.map
            blocks += [_prose("\n".join(lines[done:start])), _fenced(token.content, token.info)]
            done = end
    blocks.append(_prose("\n".join(lines[done:])))
    return "\n\n".join(block.strip("\n") for block in blocks if block.strip())


def _fenced(content: str, info: str) -> str:
    language = re.sub(r"(?s)\W.*", "", info.strip())
    # A diagram can load images. The block goes to the margin, where every parser sees it alike.
    return code_block(content, "text" if language == "mermaid" else language)


def _prose(text: str) -> str:
    return _INLINE.sub(_inline, text)


def _inline(match: re.Match[str]) -> str:
    if match["code"]:
        return (
            f"<code>{entities(match['inner'].strip())}</code>" if _ACTIVE.search(match["inner"]) else match[0]
        )
    if match["maths"]:
        return _maths(match[0])
    if formula := match["inline_maths"] or match["display_maths"]:
        fence = "$" if match["inline_maths"] else "$$"
        return _maths(f"{fence}{formula.strip()}{fence}")
    if match["link"]:
        return "]" + entities(match[0][1])
    return DOLLAR if match["dollar"] else match[0] if match["kept"] else entities(match[0])


def _maths(formula: str) -> str:
    if re.search(
        r"\\(?:href|style|class|cssId|data|require|unicode|def|let|(?:re)?newcommand|mmlToken)", formula
    ):
        return f"<code>{entities(formula)}</code>"
    # TeX ignores these spaces, and they spoil an image or link for a parser that sees no maths here.
    return re.sub(r"!(?=\[)|\](?=[(:])", r"\g<0> ", formula).replace("<", r"\lt{}")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).disable("inline")
