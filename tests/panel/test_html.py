from html.parser import HTMLParser

import pytest

from localcode_jupyter.kernel.panel import html
from localcode_jupyter.kernel.panel.html import StreamedMarkdown, render_code, render_markdown, render_output

DOCUMENT = """# Title

Some *text* with $x^2$.

1. one

2. two
   ```python
   a = 1

   b = 2
   ```

| a | b |
|---|---|
| 1 | 2 |

$$
\\frac{1}{2}
$$

Heading
-------

> quoted\r
> lines

The end.
"""
HOSTILE = [
    "<script>alert(1)</script>",
    "Half an emoji: $\ud83d$",
    "<img src=//example.org/a.png onerror=alert(1)>",
    "![a](https://example.org/a.png)",
    '![a" onclick="alert(1)](https://example.org/"onclick="alert(1))',
    "[a](javascript:alert(1))",
    "<p style='background:url(//example.org)'>a</p><svg><image href=//example.org /></svg>",
    r"$\href{javascript:alert(1)}{x}$ $\text{<img src=//example.org>}$ $\color{red;background:url(//e)}{x}$",
    '```"><script>alert(1)</script>\n<script>\n```',
]


def elements(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


def shown(kind, value):
    return render_output({"output_type": "display_data", "data": {kind: value}, "metadata": {}})


@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_runs_or_loads(text):
    stream = {"output_type": "stream", "name": "stdout", "text": text}
    outputs = [
        shown(kind, text)
        for kind in ("text/html", "text/markdown", "text/latex", "image/png", "image/svg+xml")
    ]
    for tag, attributes in elements("".join([*render_markdown(text), render_output(stream), *outputs])):
        assert tag not in {"script", "svg", "image", "iframe", "style"}
        assert not any(name.startswith("on") or name == "style" for name in attributes)
        assert attributes.get("src", "data:").startswith("data:")
        assert not attributes.get("href", "").startswith("javascript")


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$5 to $9", 0),
        ("$5-$9 and US$3", 0),
        ("Use $weekly-report or $HOME", 0),
        ("$5 to $9, $x^2$ and $weekly-report", 1),
        (r"\(a\) and $$b$$", 2),
        ("\\[\nc\n\\]", 1),
        ("`$x$`", 0),
        (r"$\frac{$ is broken", 0),
    ],
)
def test_only_maths_becomes_maths(text, formulas):
    assert "".join(render_markdown(text)).count("<math") == formulas


@pytest.mark.parametrize("size", [1, 3, 17])
def test_a_stream_ends_as_the_whole_text_would(size):
    streamed = StreamedMarkdown()
    for start in range(0, len(DOCUMENT), size):
        streamed.feed(DOCUMENT[start : start + size])
        streamed.render()
    assert streamed.render() == render_markdown(DOCUMENT)


def test_finished_blocks_are_not_read_again(monkeypatch):
    read, blocks = [], html._blocks
    monkeypatch.setattr(html, "_blocks", lambda text: read.append(len(text)) or blocks(text))
    streamed = StreamedMarkdown()
    for _ in range(200):
        streamed.feed("A paragraph.\n\n")
        streamed.render()
    assert max(read) < 60


def test_code_to_approve_hides_nothing():
    assert "\\u202e" in render_code("x = 1  # \u202e", "python")


def test_a_table_keeps_its_cells_and_a_script_only_output_falls_back_to_text():
    assert "<td>1</td>" in shown(
        "text/html", "<style>td {color: red}</style><table><tr><td>1</td></tr></table>"
    )
    output = {
        "output_type": "display_data",
        "data": {"text/html": "<script>draw()</script>", "text/plain": "Chart"},
    }
    assert "Chart" in render_output(output)
