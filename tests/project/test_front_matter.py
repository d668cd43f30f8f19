import random

import pytest
import yaml

from localcode_jupyter.project.front_matter import read_body, read_fields

KEYS = ("name", "description")


def split(text):
    return read_fields(text, KEYS), read_body(text)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("description: Use when: x, or: y", "Use when: x, or: y"),
        ("description: >-\n  Two\n  lines: here", "Two lines: here"),
        ("description: |\n  Two\n\n  # lines", "Two # lines"),
        ("description: >2- # folded\n   Text", "Text"),
        ("description:\n  Below\n  the key", "Below the key"),
        ("description: Wrapped by\nhand", "Wrapped by hand"),
        ("description: Wrapped, see\nhttps://example.org/a", "Wrapped, see https://example.org/a"),
        ("description:\tTab\n\tindented", "Tab indented"),
        ("description:No space", "No space"),
        ("Description : Capital", "Capital"),
        ('"description": "Quoted key"', "Quoted key"),
        ("  description: All indented\n  name: x", "All indented"),
        ('description: "Caf\\u00e9 \\"x\\"" # note', 'Café "x"'),
        ("description: 'It''s fine'", "It's fine"),
        ("description: 'It's fine'", "It's fine"),
        ('description: "Say "hi" in C:\\docs"', 'Say "hi" in C:\\docs'),
        ('description: "Report" builder', '"Report" builder'),
        ('description: "Report" or "summary"', '"Report" or "summary"'),
        ("description: [WIP] {x} tool", "[WIP] {x} tool"),
        ("description: **Bold** & more", "**Bold** & more"),
        ("description: @team `code` !important %x", "@team `code` !important %x"),
        ("description: > 5 rows only", "> 5 rows only"),
        ("description: Fixes issue #12, counts the # of rows", "Fixes issue #12, counts the # of rows"),
        ("description: Text  # a comment\n# another", "Text"),
        ("description: yes", "yes"),
        ("description: 2024-13-45", "2024-13-45"),
        ("description: null", ""),
        ("argument-hint: [a] [b]\ndescription: Kept\ntools: *bad: : yaml", "Kept"),
        ("description: Top\nmetadata:\n  description: Nested", "Top"),
        ("description: Top\nallowed tools: Read", "Top"),
        ("description: A --- B", "A --- B"),
    ],
)
def test_what_other_agents_accept(written, meant):
    fields, body = split(f"---\n{written}\n---\nBody\n---\nMore")
    assert (fields["description"], body) == (meant, "Body\n---\nMore")


def test_text_with_no_front_matter_is_all_body():
    assert split("Title\n---\nname: x\n---\n") == ({}, "Title\n---\nname: x\n---")


WORDS = [
    "use",
    "when:",
    "é",
    "日本語",
    "#1",
    "#",
    "'",
    '"',
    "[a]",
    "{b}",
    "-",
    "---",
    "\\",
    "*",
    "\n",
    "yes",
    ">",
]


@pytest.mark.parametrize("style", [None, "'", '"', "|", ">"])
def test_whatever_yaml_writes_is_read_back(style):
    chance = random.Random(style)
    for _ in range(150):
        values = {key: " ".join(chance.choices(WORDS, k=chance.randint(1, 25))) for key in (*KEYS, "other")}
        unicode = chance.random() < 0.5
        written = yaml.safe_dump(values, default_style=style, width=40, allow_unicode=unicode)
        fields, body = split(f"---\n{written}---\nBody")
        assert (fields, body) == ({key: " ".join(values[key].split()) for key in KEYS}, "Body"), written


def test_no_text_raises():
    chance = random.Random(1)
    pieces = [*WORDS, "\nname:", "\ndescription:", "\t", "\x07", "\\x", "\\ud800", "&a", "!!python/name:os"]
    for _ in range(1500):
        written = "".join(chance.choices(pieces, k=12))
        fields, body = split(f"---\n{written}\n---\nBody")
        assert body.endswith("Body") and all(b"\n" not in value.encode() for value in fields.values())
