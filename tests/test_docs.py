import re
from pathlib import Path

import pytest

from localcode_jupyter.agent.ask import FLAGS
from localcode_jupyter.agent.commands import COMMANDS
from localcode_jupyter.settings import Settings, parse_setting

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def rows(page, start):
    lines = (ROOT / "docs" / page).read_text().splitlines()
    return [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith(f"| `{start}")
    ]


def test_the_commands_and_flags_are_the_real_ones():
    assert rows("magics.md", "/") == [[f"`{each.usage}`", each.summary] for each in COMMANDS.values()]
    assert rows("magics.md", "--") == [[f"`{flag}`", meaning] for flag, meaning in FLAGS.items()]


def test_the_settings_their_defaults_and_their_values_are_the_real_ones():
    documented = {key.strip("`"): rest for key, *rest in rows("settings.md", "")}
    assert list(documented) == list(Settings.model_fields)
    for key, (default, takes, _) in documented.items():
        real = getattr(Settings(), key)
        assert (
            parse_setting(key, default.strip("`")) == real if default.startswith("`") else real in ("", None)
        )
        for value in re.findall(r"`(.+?)`", takes) if takes.startswith("`") else []:
            parse_setting(key, value)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
