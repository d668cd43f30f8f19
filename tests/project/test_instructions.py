import os

import pytest

from localcode_jupyter.project.instructions import LIMIT_BYTES, instruction_target, load_instructions
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.overview import list_files_now
from tests.support.projects import WAYS_TO_SAVE, link, never_asked, no, put


def load(folder, confirm=never_asked):
    return load_instructions(locate_project(folder), confirm)


def texts(folder, confirm=never_asked):
    return [file.text for file in load(folder, confirm).files]


def test_the_users_file_comes_first(folder, home):
    put(folder / "AGENTS.md", "project")
    put(home / "AGENTS.md", "user")
    assert texts(folder) == ["user", "project"]


def test_the_first_file_that_is_not_empty_wins(folder):
    names = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"]
    for name in names:
        put(folder / name, name)
    for name in names:
        assert texts(folder) == [name]
        put(folder / name, "\ufeff \r\n\n")
    assert texts(folder) == []


def test_folders_above_count_only_inside_a_repository_and_subfolders_never(folder):
    put(folder / "AGENTS.md", "above the repository")
    notebooks = put(folder / "repo/a/b/sub/AGENTS.md", "below").parents[1]
    assert texts(notebooks) == []
    put(folder / "repo/.git", "gitdir: elsewhere")
    assert texts(notebooks) == []
    put(folder / "repo/AGENTS.md", "top")
    assert texts(notebooks) == ["top"]
    put(folder / "repo/a/CLAUDE.md", "nearer")
    assert texts(notebooks) == ["nearer"]


@pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_a_file_reads_the_same_however_it_was_saved(folder, saved):
    put(folder / "AGENTS.md", saved("# Café\n\n- Use €\n  - always\n"))
    assert texts(folder) == ["# Café\n\n- Use €\n  - always"]


@pytest.mark.parametrize("lead", ["", "a", "aa"])
def test_a_long_file_is_cut_at_a_character_and_that_is_said(folder, lead):
    put(folder / "AGENTS.md", lead + "€" * LIMIT_BYTES)
    loaded = load(folder)
    (file,) = loaded.files
    assert file.cut and file.text == lead + "€" * ((LIMIT_BYTES - len(lead)) // 3)
    assert len(loaded.problems) == 1 and "AGENTS.md is over 100 KB" in loaded.problems[0]


def test_a_file_at_the_limit_is_whole(folder):
    put(folder / "AGENTS.md", "a" * LIMIT_BYTES + "\r\n")
    assert not load(folder).files[0].cut


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda path: put(path, "café".encode("cp1252")), "not UTF-8"),
        (lambda path: put(path, "rules".encode("utf-16-le")), "not UTF-8"),
        (lambda path: path.mkdir(), "not an ordinary file"),
        (os.mkfifo, "not an ordinary file"),
        (lambda path: link(path, "gone.md"), "which is missing"),
        (lambda path: link(path, path.name), "symbolic links"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_load(folder, home, spoil, why):
    put(home / "AGENTS.md", "user")
    put(folder / "CLAUDE.md", "next")
    spoil(folder / "AGENTS.md")
    (problem,) = load(folder).problems
    assert problem.startswith("AGENTS.md") and why in problem
    assert texts(folder) == ["user", "next"]


def test_a_link_within_the_workspace_or_of_the_users_own_is_followed(folder, home, tmp_path):
    link(folder / "AGENTS.md", put(folder / "docs/rules.md", "project"))
    link(home / "AGENTS.md", put(tmp_path / "dotfiles/AGENTS.md", "user"))
    assert texts(folder) == ["user", "project"]


@pytest.mark.parametrize("target", ["outside.md", "project/.env"])
def test_any_other_link_asks_once(folder, tmp_path, target):
    link(folder / "AGENTS.md", put(tmp_path / target, "linked"))
    refused = load(folder, no)
    assert not refused.files and target in refused.problems[0]
    assert texts(folder, lambda question: target in question) == ["linked"]
    assert texts(folder) == ["linked"]


def test_a_yes_is_for_one_target(folder, tmp_path):
    path = link(folder / "AGENTS.md", put(tmp_path / "one.md", "one"))
    load(folder, lambda question: True)
    path.unlink()
    link(path, put(tmp_path / "two.md", "two"))
    assert texts(folder, no) == []


def test_init_edits_the_file_in_effect_and_never_the_users(folder, home):
    put(home / "AGENTS.md", "user")
    (folder / ".git").mkdir()
    (folder / "sub").mkdir()
    project = locate_project(folder / "sub")
    assert instruction_target(project) == folder / "sub/AGENTS.md"
    assert put(folder / "CLAUDE.md", "rules") == instruction_target(project)


def test_the_list_of_files_says_which_are_loaded(folder):
    for name in ("CLAUDE.md", ".localc/USER.md", ".localc/memories/goals.md"):
        put(folder / name, "text")
    project = locate_project(folder)
    assert {file.label: file.loaded for file in list_files_now(project, memory=True)} == {
        "Your AGENTS.md": False,
        "CLAUDE.md": True,
        ".localc/USER.md": True,
        ".localc/MEMORY.md": False,
        ".localc/memories/MEMORY.md": False,
        ".localc/memories/goals.md": False,
    }
    assert [file.label for file in list_files_now(project, memory=False) if file.loaded] == ["CLAUDE.md"]
