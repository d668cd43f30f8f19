import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.masking import MASK
from localcode_jupyter.project.memory import PROJECT, USER, read_entries, store_for
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools.memory import MemoryTool
from tests.support.projects import bench_in, put, run

EUROS, CHARTS = "The team reports in euros.", "The team likes white charts."


@pytest.fixture
def bench(folder):
    bench = bench_in(folder, secrets=["held-in-a-variable"])
    put(bench.project.state / "MEMORY.md", f"{EUROS}\n§\n{CHARTS}\n")
    return bench


def test_it_is_absent_when_memory_is_off(bench):
    assert MemoryTool.available(bench.project, Settings())
    assert not MemoryTool.available(bench.project, Settings(memory=False))


@pytest.mark.parametrize("target", ["user", "goals"])
def test_a_write_is_shown_but_its_text_is_not_saved_in_the_notebook(bench, target):
    action = MemoryTool(action="add", target=target, content="Likes tea.").plan(bench)
    assert action.intent.detail == "+ Likes tea." and not read_entries(bench.project, store_for(target))
    assert "tea" not in action.intent.title + action.run().remark
    assert read_entries(bench.project, store_for(target)) == ["Likes tea."]


def test_adding_twice_is_harmless(bench):
    run(MemoryTool(action="add", content=" the team REPORTS in euros\r\n§\r\nNew.\n§\nnew"), bench)
    assert read_entries(bench.project, PROJECT) == [EUROS, CHARTS, "New."]


@pytest.mark.parametrize(
    "arguments",
    [
        {"old": "EUROS"},
        {"old": f"- {EUROS}"},
        {"content": "report in euros"},
        {"content": "we report in euros"},
        {"content": f"Forget that {EUROS}"},
        {"old": "euros", "target": "user"},
        {"old": "euros", "content": "charts"},
    ],
)
def test_an_entry_is_found_wherever_the_intent_is_plain(bench, arguments):
    run(MemoryTool(action="remove", **arguments), bench)
    assert read_entries(bench.project, PROJECT) == [CHARTS]


def test_a_replaced_entry_keeps_its_place(bench):
    action = MemoryTool(action="replace", old="euros", content="Reports in yen.").plan(bench)
    assert action.intent.detail == f"- {EUROS}\n+ Reports in yen."
    run(MemoryTool(action="add", content="From another kernel."), bench)
    action.run()
    assert read_entries(bench.project, PROJECT) == ["Reports in yen.", CHARTS, "From another kernel."]


@pytest.mark.parametrize(
    "arguments",
    [
        {"action": "remove"},
        {"action": "remove", "old": "team"},
        {"action": "remove", "old": "The team reports in yen."},
        {"action": "remove", "old": "port"},
        {"action": "remove", "old": "yen", "target": "user"},
        {"action": "replace", "content": "New."},
        {"action": "add", "content": "x" * 2200},
    ],
)
def test_a_refusal_lists_the_entries_after_its_first_line(bench, arguments):
    with pytest.raises(ToolError) as refusal:
        run(MemoryTool(**arguments), bench)
    assert f"- {EUROS}\n- {CHARTS}" in str(refusal.value).partition("\n")[2]
    assert read_entries(bench.project, PROJECT) == [EUROS, CHARTS]


@pytest.mark.parametrize(
    "content",
    [f"Key: {MASK}", "postgres://me:hunter22@db/x", "password = 'hunter22'", "Use held-in-a-variable"],
)
def test_secrets_are_not_saved(bench, content):
    with pytest.raises(ToolError, match="secret"):
        run(MemoryTool(action="add", target="user", content=content), bench)
    assert not read_entries(bench.project, USER)
