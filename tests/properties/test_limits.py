"""Input that is made to blow a parser up is read or refused within a cap on processor time and memory."""

import gzip
import json
import resource

import psutil
import pytest

from localcode_jupyter.agent.ask import parse_ask
from localcode_jupyter.agent.toolbox import read_call
from localcode_jupyter.conversation import ToolCall
from localcode_jupyter.engine.chat.dialects import DIALECTS
from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.masking import MASK, mask
from localcode_jupyter.project.handover import starter_prompts
from localcode_jupyter.project.instructions import load_instructions
from localcode_jupyter.project.memory import load_memory
from localcode_jupyter.project.prompt_file import load_system_prompt
from localcode_jupyter.project.skills import load_skills, skill_message
from localcode_jupyter.project.survey import survey
from localcode_jupyter.safe_markdown import safe_markdown
from localcode_jupyter.settings import load_settings
from localcode_jupyter.syntax import agent_text
from localcode_jupyter.tools.mcp import Mcp
from localcode_jupyter.tools.mcp_config import read_configuration
from localcode_jupyter.tools.read import Read
from localcode_jupyter.tools.web_fetch import WebFetch
from localcode_jupyter.tools.write import Write
from tests.support.projects import bench_in, no, opened, put, run
from tests.support.web import Site, page
from tests.support.workers import Workers

SECONDS, MEMORY = 10, 500 * 10**6
DEEP = "[" * 30_000
DEEP_AND_WHOLE = DEEP + "]" * len(DEEP)
HUGE = 10**10
LAUGHS = "".join(f"\n  - &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(30))
NOTHING_AMISS = "[(), (), (), [], (), [], [], '']"
SKILL = ".agents/skills/a/SKILL.md"


@pytest.fixture(scope="module")
def capped():
    with Workers() as workers:
        yield lambda job, *arguments: workers.run(within_the_caps, job, arguments)


def within_the_caps(job, arguments):
    """What the job gives or the user is told, as text. Past the time, the system kills the process."""
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + MEMORY,) * 2)
    try:
        return str(job(*arguments))
    except LocalCodeError as error:
        return str(error)


def open_project(folder):
    """All that is read of a project unasked."""
    project = opened(folder)
    skills = load_skills(project, no)
    return [
        load_instructions(project, no).problems,
        load_memory(project, no).problems,
        load_system_prompt(project, "m", "Default.", no).problems,
        read_configuration(project).problems,
        skills.problems,
        [skill_message(skill, folder)[:20] for skill in skills.named_in("$a")],
        starter_prompts(project),
        survey(project),
    ]


def use(tool, folder):
    return run(tool, bench_in(folder)).text


def skill(front_matter, body=""):
    return f"---\n{front_matter}\n---\n{body}"


@pytest.mark.parametrize(
    ("name", "start", "told"),
    [
        ("AGENTS.md", "Be brief. " * 50_000, "is over 100 KB"),
        (SKILL, skill("description: A.", "Do it. " * 200_000), "over 1,000,000 characters"),
        (".localc/USER.md", "", "USER.md could not be read: it has over 1,000,000 characters"),
        (".localc/memories/MEMORY.md", "", "over 1,000,000 characters"),
        (".localc/templated_system_prompt_m.md", "", "over 1,000,000 characters"),
        (".localc/first_time_prompts.txt", "", NOTHING_AMISS),
        (".localc/id", "", NOTHING_AMISS),
        (".agents/mcp.json", "", "over 100,000 characters"),
        ("a.ipynb", "", "- a.ipynb"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_of_ten_gigabytes(capped, folder, name, start, told):
    with put(folder / name, start).open("ab") as file:
        file.truncate(HUGE)
    assert told in capped(open_project, folder)


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        (SKILL, skill(f'description: "a": &a0{LAUGHS}'), "Skill $a"),
        (SKILL, skill(f'description: "a": {DEEP}'), "Skill $a"),
        (SKILL, skill("description: A.", "a/" * 100_000 + " a." * 50_000), "Skill $a"),
        (SKILL, "---\n" + "--- a\n" * 100_000, "needs a `description:`"),
        (
            ".localc/templated_system_prompt_m.md",
            skill(f'default_digest: "a": {DEEP * 30}', "{{a}}"),
            "nothing fills",
        ),
        ("AGENTS.md", "a" + "\u0301\u0323" * 200_000, "is over 100 KB"),
        (".localc/MEMORY.md", " " * 400_000 + "a" + "\n§\na" * 100_000, "its limit is 2,200"),
        (".agents/mcp.json", DEEP, "nested too deeply"),
        (".agents/mcp.json", f"// A comment.\n{DEEP}", "nested too deeply"),
        (".agents/mcp.json", f'{{"mcpServers": {{"a": {{"args": {DEEP_AND_WHOLE}}}}}}}', "mcp.json"),
        ("a.ipynb", DEEP, "- a.ipynb"),
        ("a.ipynb", f'{{"cells": {DEEP_AND_WHOLE}}}', "- a.ipynb"),
    ],
    ids=range(12),
)
def test_a_bomb_in_a_project_file(capped, folder, name, text, told):
    put(folder / name, text)
    assert told in capped(open_project, folder)


def test_what_users_really_bring_is_under_the_limits(folder):
    servers = {f"s{n}": {"command": "uvx", "args": ["a-server"] * 20, "env": {"A": "b"}} for n in range(200)}
    put(folder / ".agents/mcp.json", json.dumps({"mcpServers": servers}))
    put(folder / SKILL, skill("description: A.", "A step of the work.\n" * 20_000))
    assert not any(open_project(folder)[:5])


def test_bombs_through_the_tools(capped, folder):
    with put(folder / "huge.ipynb").open("ab") as file:
        file.truncate(HUGE)
    put(folder / "deep.ipynb", DEEP * 100)
    put(folder / "whole.ipynb", f'{{"cells": {DEEP_AND_WHOLE}}}')
    assert "over 200 MB" in capped(use, Read(path="huge.ipynb"), folder)
    assert "nested too deeply" in capped(use, Read(path="deep.ipynb"), folder)
    assert "not a valid notebook" in capped(use, Read(path="whole.ipynb"), folder)
    for deep in (DEEP, DEEP_AND_WHOLE):
        assert "must be a valid notebook" in capped(use, Write(path="new.ipynb", content=deep), folder)
        for arguments in (f'{{"arguments": {{"a": {deep}}}}}', json.dumps({"arguments": f'{{"a": {deep}}}'})):
            assert "Bad arguments" in capped(read_call, ToolCall("mcp", arguments), {"mcp": Mcp})


def test_a_page_that_unpacks_to_gigabytes(capped, folder):
    once = gzip.compress(b"a" * 30_000_000, 1)
    with Site() as site:
        site.routes["/once"] = page(once, "text/plain", headers={"Content-Encoding": "gzip"})
        site.routes["/twice"] = page(gzip.compress(once), headers={"Content-Encoding": "gzip, gzip"})
        assert "Only the first 2 MB" in capped(use, WebFetch(url=f"{site.url}/once"), folder)
        assert "was not asked for" in capped(use, WebFetch(url=f"{site.url}/twice"), folder)


def test_deep_settings_are_named(capped, home):
    put(home / "settings.toml", f"model = {DEEP}")
    assert "Mend or delete it" in capped(load_settings)


def calls_in(text):
    return [call for dialect in DIALECTS for call in dialect.calls.parse(dialect.calls.head + text, [])]


def test_deep_or_endless_arguments_are_no_call(capped):
    for neck in ('a", "arguments": ', "a", "a<|message|>", "a>\n" + "<parameter=b>" * 20_000):
        assert capped(calls_in, neck + DEEP) == "[]"


@pytest.mark.parametrize(
    "source",
    [
        "# A note.\r\n" * 5000 + "x = 1",
        "%agent" + " " * 10**6 + "\nx = 1",
        " \n" * 10**5,
        "$" + "a-" * 10**5 + "(",
    ],
    ids=range(4),
)
def test_no_ordinary_cell_is_held_up(capped, source):
    assert capped(agent_text, source) == "None"


def test_a_line_of_flags(capped):
    assert "text='Go', auto=True" in capped(parse_ask, "--auto " * 5000 + "Go")


@pytest.mark.parametrize("piece", ["token=", "token", "token='", "token: ", "://a:", "PRIVATE KEY----- ."])
def test_masking_reads_any_megabyte_and_still_finds_the_secret(capped, piece):
    text = f"secret={piece * (10**6 // len(piece))}1(\ntoken={piece * 30_000}1\npassword = hunter22"
    assert capped(mask, text).endswith(f"password = {MASK}")


@pytest.mark.parametrize("piece", ["\\[", "\\(", "`", "`a``", "$a ", "$$a\n", "![", "](", "> ", "*a "])
def test_a_reply_that_repeats_an_opening_mark_is_shown(capped, piece):
    assert capped(safe_markdown, f"So {piece * (30_000 // len(piece))}\n\nEnd.").endswith("End.")
