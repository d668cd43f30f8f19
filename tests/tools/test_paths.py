import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.tools.base import Access
from localcode_jupyter.tools.paths import readable, writable
from tests.support.projects import bench_in, link, put, put_skill


@pytest.mark.parametrize("judge", [readable, writable])
@pytest.mark.parametrize(
    "path", ["../a", "../project2/a", "~/a", "out/a", "dangling", "$report/../../../../a"]
)
def test_outside_the_workspace_is_refused(folder, tmp_path, judge, path):
    link(folder / "out", tmp_path)
    link(folder / "dangling", tmp_path / "new")
    put_skill(folder, "report")
    with pytest.raises(ToolError, match="outside the workspace"):
        judge(bench_in(folder, permission_mode="auto"), path)


def test_paths_start_at_the_project_and_reach_the_whole_workspace(folder, tmp_path, monkeypatch):
    put(folder / ".git/HEAD")
    (folder / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path)
    target = writable(bench_in(folder / "notebooks"), "../data/a.csv")
    assert (target.path, target.access) == (folder / "data/a.csv", Access.WRITE)


@pytest.mark.parametrize("judge", [readable, writable])
def test_homes_files_are_refused_even_inside_the_workspace(folder, monkeypatch, judge):
    monkeypatch.setenv("LOCALCODE_HOME", str(folder / "config"))
    with pytest.raises(ToolError, match="never reach"):
        judge(bench_in(folder), "config/settings.toml")


def test_with_no_workspace_every_file_asks_but_for_our_own_output(home):
    bench = bench_in(home.parent)
    assert readable(bench, "a.csv").access is Access.READ_PRIVATE
    assert writable(bench, "a.csv").access is Access.WRITE_PROTECTED
    assert readable(bench, f"{bench.project.state}/tool_responses/a.txt").access is Access.READ
    with pytest.raises(ToolError, match="never reach"):
        readable(bench, f"{bench.project.state}/tool_responses/../../../settings.toml")


def test_a_skill_outside_the_workspace_is_read_only(folder, home, tmp_path):
    skill = put_skill(home.parent, "report")
    link(skill / "out", put(tmp_path / "private.txt"))
    bench = bench_in(folder)
    assert readable(bench, f"{skill}/SKILL.md").access is Access.READ
    for judge, name in ((writable, "SKILL.md"), (readable, "out")):
        with pytest.raises(ToolError, match="outside"):
            judge(bench, f"{skill}/{name}")


SECRETS = (
    ".env .ENV.local prod.env a/.netrc .localc/.ssh/config id_rsa a.pem .git/config alias "
    "credentials.json me_accessKeys.csv passwords.csv"
)
HARMLESS = ".env.example id_rsa.pub tokenizer.json tokens.csv secrets.py environment.yml keys.md"


@pytest.mark.parametrize("path", [*SECRETS.split(), *HARMLESS.split()])
def test_reading_a_likely_secret_asks(folder, path):
    link(folder / "alias", put(folder / ".env"))
    expected = Access.READ_PRIVATE if path in SECRETS.split() else Access.READ
    assert readable(bench_in(folder), path).access is expected


PROTECTED = (
    ".git/hooks/pre-commit a/.GIT/config .localc/MEMORY.md .agents/mcp.json AGENTS.md a/claude.md "
    "AGENTS.override.md .env docs/rules.md tools/report/run.py"
)


@pytest.mark.parametrize("path", PROTECTED.split())
def test_what_steers_the_agent_or_git_is_protected_under_any_name(folder, path):
    link(folder / "CLAUDE.md", put(folder / "docs/rules.md"))
    link(
        folder / ".agents/skills/report",
        put(folder / "tools/report/SKILL.md", "---\ndescription: x\n---").parent,
    )
    assert writable(bench_in(folder), path).access is Access.WRITE_PROTECTED


@pytest.mark.parametrize("path", [".localc/USER.md", ".localc/memories/goals.md"])
def test_with_memory_off_its_files_are_not_read(folder, path):
    assert readable(bench_in(folder), path).access is Access.READ
    with pytest.raises(ToolError, match="Memory is off"):
        readable(bench_in(folder, memory=False), path)
