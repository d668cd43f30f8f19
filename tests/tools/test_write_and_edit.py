import errno
import os
import random
from dataclasses import replace

import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.masking import MASK
from localcode_jupyter.tools.base import Access
from localcode_jupyter.tools.edit import Edit
from localcode_jupyter.tools.write import Write
from tests.support.projects import bench_in, link, put, run


@pytest.fixture
def bench(folder):
    return bench_in(folder)


def test_planning_writes_nothing_and_undo_removes_what_was_made(folder, bench):
    action = Write(path="out/deep/a.txt", content="one\n").plan(bench)
    assert (action.intent.title, action.intent.detail) == ("Create out/deep/a.txt", "@@ line 1 @@\n+one")
    assert not (folder / "out").exists()
    (change,) = action.run().changes
    assert (folder / "out/deep/a.txt").read_text() == "one\n"
    change.revert()
    assert not (folder / "out").exists()


def test_a_write_keeps_line_ends_mark_mode_and_link(folder, bench):
    path = put(folder / "a.sh", "\ufeffone\r\n")
    path.chmod(0o751)
    link(folder / "alias", path)
    (change,) = run(Write(path="alias", content="café\ntwo\n"), bench).changes
    assert path.read_bytes().decode() == "\ufeffcafé\r\ntwo\r\n"
    assert path.stat().st_mode & 0o777 == 0o751 and (folder / "alias").is_symlink()
    change.revert()
    assert path.read_bytes().decode() == "\ufeffone\r\n"


def test_the_result_is_the_same_whatever_was_there(bench):
    outcomes = [run(Write(path="a", content=content), bench) for content in ("one", "one", "two")]
    assert len({outcome.text for outcome in outcomes}) == 1 and not outcomes[1].changes


@pytest.mark.parametrize("existed", [True, False])
def test_a_file_that_changed_while_the_diff_waited_is_kept(folder, bench, existed):
    if existed:
        put(folder / "a", "old")
    action = Write(path="a", content="agent's").plan(bench)
    put(folder / "a", "new")
    with pytest.raises(ToolError, match="changed while"):
        action.run()
    assert (folder / "a").read_text() == "new"


def test_a_folder_that_became_a_link_while_the_diff_waited_is_not_followed(folder, tmp_path, bench):
    action = Write(path="out/a", content="x").plan(bench)
    link(folder / "out", tmp_path)
    with pytest.raises(ToolError, match="changed while"):
        action.run()


def test_undo_stops_at_the_users_change(folder, bench):
    (change,) = run(Write(path="a", content="agent's"), bench).changes
    put(folder / "a", "user's")
    with pytest.raises(ToolError, match="has changed"):
        change.revert()
    assert (folder / "a").read_text() == "user's"


def test_a_full_disk_leaves_the_old_file(folder, bench, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    put(folder / "data/a", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space left"):
        run(Write(path="data/a", content="new"), bench)
    assert [path.read_text() for path in (folder / "data").iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("tool", "why"),
    [
        (Write(path="a.txt", content=f"key = {MASK}"), "real value"),
        (Edit(path="a.txt", old="one", new=MASK), "real value"),
        (Write(path="open.ipynb", content="{}"), "notebook tool"),
        (Edit(path="open.ipynb", old="{}", new="[]"), "notebook tool"),
        (Write(path="new.ipynb", content="print(1)"), "valid notebook"),
        (Write(path="latin.csv", content="x"), "not UTF-8"),
        (Write(path=".", content="x"), "a folder"),
        (Write(path="new/", content="x"), "a folder"),
        (Edit(path="b.txt", old="a", new="b"), "no file"),
        (Edit(path="a.txt", old="", new="b"), "is empty"),
        (Edit(path="a.txt", old="three", new="b"), "not in a.txt"),
        (Edit(path="a.txt", old="two", new="b"), r"more than once.*lines 2, 3"),
        (Edit(path="a.txt", old="xx", new="b"), "more than once"),
    ],
)
def test_a_refusal_names_its_cause(folder, bench, tool, why):
    put(folder / "a.txt", "one\ntwo\ntwo\nxxx")
    put(folder / "open.ipynb", "{}")
    put(folder / "latin.csv", b"caf\xe9")
    with pytest.raises(ToolError, match=why):
        tool.plan(bench)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"),
        ("a\nb\r\nc\nd\r\ne\n", "b\nc", "x", "a\nx\nd\r\ne\n"),
        ("a  \nb\n", "a\nb", "x", "x\n"),
        ("f(*a)", "(*a)", r"\1 \g<0>", r"f\1 \g<0>"),
        ("", "", "first", "first"),
    ],
)
def test_an_edit_changes_only_what_it_names(folder, bench, before, old, new, after):
    path = put(folder / "a", before)
    run(Edit(path="a", old=old, new=new), bench)
    assert path.read_bytes().decode() == after


@pytest.mark.parametrize("new", ["two\nthree\n", "2\n", "tw", ""])
def test_a_replayed_edit_is_made_once(folder, bench, new):
    path, edit = put(folder / "a", "one\r\ntwo\r\n"), Edit(path="a", old="two\n", new=new)
    outcomes = [run(edit, replace(bench, replaying=True)) for _ in range(3)]
    assert path.read_text() == f"one\n{new}" and len({outcome.text for outcome in outcomes}) == 1


def test_an_edit_asks_before_it_looks_into_a_secret(folder):
    put(folder / ".env", "A=1")
    asked = []
    with pytest.raises(ToolError, match="not in"):
        Edit(path=".env", old="A=2", new="").plan(bench_in(folder, require=asked.append))
    assert [intent.access for intent in asked] == [Access.READ_PRIVATE]


def test_the_diff_of_a_long_file_shows_just_the_change(folder, bench):
    put(folder / "a", "".join(f"{n}\n" for n in range(1, 50_000)))
    diff = Edit(path="a", old="\n25000\n", new="\nx\n").plan(bench).intent.detail
    assert diff == "@@ line 24997 @@\n 24997\n 24998\n 24999\n-25000\n+x\n 25001\n 25002\n 25003"


def test_the_diff_is_exactly_what_is_written(folder, bench):
    chance = random.Random(5)
    for _ in range(200):
        old = [f"{letter}\n" for letter in chance.choices("abcdef", k=chance.randint(0, 40))]
        new = [chance.choice(["", "x\n", line * 2]) if chance.random() < 0.1 else line for line in old]
        put(folder / "a", "".join(old))
        patched, position = [], 0
        for line in Write(path="a", content="".join(new)).plan(bench).intent.detail.splitlines():
            if line.startswith("@@"):
                start = int(line.split()[2]) - 1
                patched, position = patched + old[position:start], start
            else:
                patched += [f"{line[1:]}\n"] * (line[0] != "-")
                position += line[0] != "+"
        assert "".join(patched + old[position:]) == "".join(new)
