import os
import shutil
import stat
import subprocess
import sys

import pytest

from localcode_jupyter.errors import SettingError, StoreError
from localcode_jupyter.project import trust
from localcode_jupyter.project.handover import demo_video, starter_prompt, starter_prompts
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.state import create_state, known_projects
from localcode_jupyter.settings import Settings
from tests.support.projects import WAYS_TO_SAVE, git, link, opened, put


def test_a_plain_folder_is_its_own_workspace_and_locating_writes_nothing(folder, home):
    project = locate_project(folder)
    assert (project.folder, project.workspace, project.state) == (folder, folder, folder / ".localc")
    assert not home.exists() and not list(folder.iterdir())


def test_the_outermost_marked_folder_is_the_workspace(folder):
    (folder / ".agents").mkdir()
    (folder / "repo/.git").mkdir(parents=True)
    (folder / "repo/deep").mkdir()
    assert locate_project(folder / "repo/deep").workspace == folder


def test_a_marked_folder_of_another_user_is_not(folder, monkeypatch):
    (folder / ".git").mkdir()
    (folder / "mine").mkdir()
    monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    assert locate_project(folder / "mine").workspace == folder / "mine"


def test_the_users_folder_and_those_above_it_are_never_the_workspace(home):
    for marked in (home.parent, home.parent.parent):
        (marked / ".git").mkdir()
    (home.parent / "work").mkdir()
    assert locate_project(home.parent / "work").workspace == home.parent / "work"


def test_the_workspace_setting_counts_only_if_it_holds_the_project(folder):
    (folder / "a").mkdir()
    assert locate_project(folder / "a", Settings(workspace=str(folder))).workspace == folder
    assert locate_project(folder, Settings(workspace=str(folder / "a"))).workspace == folder


def test_the_variable_overrides_the_notebooks_folder(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALCODE_PROJECT", str(link(tmp_path / "alias", folder)))
    assert locate_project(tmp_path).folder == folder
    monkeypatch.setenv("LOCALCODE_PROJECT", str(tmp_path / "typo"))
    with pytest.raises(SettingError, match=r"LOCALCODE_PROJECT.*typo"):
        locate_project(tmp_path)


@pytest.mark.parametrize("levels", [0, 1])
def test_a_notebook_at_or_above_the_users_folder_has_no_workspace(home, levels):
    project = opened(home.parents[levels])
    assert project.workspace is None
    assert project.state.parent == home / "projects"
    assert trust.usable(project, "python")


def test_a_project_that_cannot_be_written_keeps_its_state_in_home(folder, home, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)  # root may write anywhere.
    assert opened(folder).state.parent == home / "projects"
    assert not list(folder.iterdir())


@pytest.mark.parametrize("name", ["", "tool_responses", ".gitignore", "lock", "id"])
def test_a_link_in_place_of_our_files_is_not_followed(folder, home, tmp_path, name):
    (tmp_path / "elsewhere").mkdir()
    link(folder / ".localc" / name, tmp_path / "elsewhere")
    assert opened(folder).state.parent == home / "projects"
    assert not list((tmp_path / "elsewhere").iterdir())


def test_the_state_is_private_and_git_sees_only_the_hand_over_files(folder):
    git(folder, "init")
    state = opened(folder).state
    for name in ("first_time_prompts.txt", "project_demo.mp4", "USER.md", ".ssh/id_rsa", "python/a.py"):
        put(state / name)
    listed = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=folder, text=True)
    assert listed.split() == ["??", ".localc/first_time_prompts.txt", "??", ".localc/project_demo.mp4"]
    assert stat.S_IMODE(state.stat().st_mode) == 0o700


def test_a_state_that_cannot_be_made_is_named(folder, home):
    put(home / "projects")
    with pytest.raises(StoreError, match="projects"):
        create_state(locate_project(folder))


def test_known_projects_are_those_still_there(folder):
    for name in ("a", "b"):
        (folder / name).mkdir()
        opened(folder / name)
    shutil.rmtree(folder / "a")
    assert known_projects() == [folder / "b"]


def test_what_we_made_is_trusted(folder):
    project = opened(folder)
    put(project.state / "python/a.py")
    assert trust.usable(project, "python") and not trust.needs_trust(project)


@pytest.mark.parametrize("name", trust.CODE_BEARING)
def test_what_came_with_a_project_is_unused_until_accepted(folder, home, name):
    put(folder / ".localc" / name, "x")
    project = opened(folder)
    assert trust.needs_trust(project) == [name]
    assert trust.usable_path(project, name).is_relative_to(home)
    trust.trust(project)
    assert trust.usable_path(project, name) == project.state / name


def test_a_clone_with_only_hand_over_files_needs_no_question(folder):
    put(folder / ".localc/first_time_prompts.txt", "Hello")
    assert trust.is_trusted(opened(folder))


def test_trust_goes_with_a_move(folder, tmp_path):
    put(opened(folder).state / "python/a.py")
    assert trust.is_trusted(opened(folder.rename(tmp_path / "moved")))


def test_trust_goes_neither_with_a_copy_nor_to_a_new_folder_at_the_same_path(folder, tmp_path):
    put(opened(folder).state / "python/a.py")
    assert not trust.is_trusted(opened(shutil.copytree(folder, tmp_path / "copy")))
    shutil.rmtree(folder / ".localc")
    put(folder / ".localc/python/other.py")
    assert not trust.is_trusted(opened(folder))


@pytest.mark.parametrize("index", ["--index-version=2", "--index-version=4", "--split-index"])
def test_files_that_git_tracks_are_never_used(folder, index):
    git(folder, "init")
    (folder / "sub").mkdir()
    project = opened(folder / "sub")
    for name in ("first_time_prompts.txt", "python/a.py", "metadata.sqlite3-wal"):
        put(project.state / name)
    git(folder, "add", "-f", "sub/.localc")
    git(folder, "update-index", index)
    assert [name for name in trust.CODE_BEARING if not trust.usable(project, name)] == [
        "python",
        "metadata.sqlite3",
    ]


def test_a_file_that_a_pull_brings_to_a_worktree_is_noticed(folder, tmp_path):
    git(folder, "init", "--separate-git-dir", tmp_path / "git")
    project = opened(folder)
    git(folder, "add", "-f", put(project.state / "first_time_prompts.txt"))
    assert trust.usable(project, ".curlrc")
    git(folder, "add", "-f", put(project.state / ".CurlRC"))
    assert not trust.usable(project, ".curlrc")


def test_a_linked_database_is_not_used(folder, tmp_path):
    project = opened(folder)
    link(project.state / "metadata.sqlite3", tmp_path / "other.sqlite3")
    assert not trust.usable(project, "metadata.sqlite3")


def test_records_belong_to_one_project_kind_and_value(folder, tmp_path):
    project, other = locate_project(folder), locate_project(tmp_path)
    trust.record(project, "host", "a")
    asked = [(project, "host", "a"), (project, "host", "b"), (project, "code", "a"), (other, "host", "a")]
    assert [trust.is_recorded(*each) for each in asked] == [True, False, False, False]


def test_a_file_is_accepted_by_its_content(folder):
    trust.accept_content(folder / "mcp.json", "{}")
    assert trust.content_accepted(folder / "mcp.json", "{}")
    assert not trust.content_accepted(folder / "mcp.json", '{"a": 1}')


def test_finding_a_projects_packages_imports_nothing_heavy():
    code = "import sys, localcode_jupyter.project.packages; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "filelock", "yaml", "tomlkit"} & set(loaded)


@pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_starter_prompts(folder, saved):
    put(folder / ".localc/first_time_prompts.txt", saved("Plot café sales\n§\nRead § 4\nof the law\n§\n"))
    project = locate_project(folder)
    assert starter_prompts(project) == ["Plot café sales", "Read § 4\nof the law"]
    assert {starter_prompt(project) for _ in range(60)} == set(starter_prompts(project))


def test_hand_over_files_are_optional_and_never_come_from_outside(folder, tmp_path):
    project = locate_project(folder)
    assert (starter_prompt(project), demo_video(project)) == ("", None)
    link(folder / ".localc/first_time_prompts.txt", put(tmp_path / "diary.txt", "private"))
    video = link(folder / ".localc/project_demo.mp4", tmp_path / "diary.txt")
    assert (starter_prompt(project), demo_video(project)) == ("", None)
    video.unlink()
    assert put(video, b"video") == demo_video(project)
