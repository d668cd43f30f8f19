import errno
import fcntl
import multiprocessing
import os
import random
import signal

import pytest

from localcode_jupyter import locks
from localcode_jupyter.errors import StoreError
from localcode_jupyter.project.memory import (
    PROJECT,
    USER,
    load_memory,
    read_entries,
    store_for,
    update_entries,
)
from tests.support.projects import WAYS_TO_SAVE, link, never_asked, no, opened, put


@pytest.fixture
def project(folder):
    return opened(folder)


def add(project, store, entry):
    update_entries(project, store, lambda entries: [*entries, entry])


def in_processes(work, count):
    processes = [multiprocessing.get_context("fork").Process(target=work, args=(n,)) for n in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_memory_belongs_to_its_project(project, tmp_path):
    add(project, USER, "Likes tea.")
    add(project, PROJECT, "Reports in euros.")
    text = load_memory(project, never_asked).text
    assert text == "About the user:\n- Likes tea.\n\nAbout this project:\n- Reports in euros."
    (tmp_path / "other").mkdir()
    assert load_memory(opened(tmp_path / "other"), never_asked).text == ""


@pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_entries_are_the_same_however_the_file_was_saved(project, saved):
    path = put(project.state / "USER.md", saved("§\nLikes café.\n\n §\n\n§\nSee § 4,\ntwice.\n"))
    add(project, USER, "New.")
    assert path.read_bytes().decode() == "Likes café.\n§\nSee § 4,\ntwice.\n§\nNew.\n"


def test_any_entries_survive_any_way_of_saving(project):
    chance = random.Random(3)
    words = ["é", "日本", "🙂", "§§", "a §", "§ b", "---", "- x", "\\n", "one\ntwo", "one\n\n  two"]
    for _ in range(200):
        entries = [
            " ".join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(chance.randint(0, 6))
        ]
        put(project.state / "MEMORY.md", chance.choice(list(WAYS_TO_SAVE.values()))("\n§\n".join(entries)))
        assert read_entries(project, PROJECT) == entries


@pytest.mark.parametrize(("store", "limit"), [(USER, 1375), (PROJECT, 2200)])
def test_a_write_past_the_limit_is_refused_with_the_entries(project, store, limit):
    add(project, store, "é" * (limit - 4))
    with pytest.raises(StoreError, match="é" * (limit - 4)):
        add(project, store, "ab")
    add(project, store, "a")
    assert not load_memory(project, never_asked).problems


def test_a_file_edited_past_its_limit_loses_nothing_and_can_be_shortened(project):
    entries = [f"{n} {'x' * 500}." for n in range(5)]
    path = put(project.state / "USER.md", "\n§\n".join(entries))
    memory = load_memory(project, never_asked)
    assert [entry in memory.text for entry in entries] == [True, True, False, False, False]
    assert "USER.md" in memory.problems[0] and "1,375" in memory.problems[0] and "left out" in memory.text
    with pytest.raises(StoreError):
        add(project, USER, "More.")
    assert path.read_text() == "\n§\n".join(entries)
    update_entries(project, USER, lambda entries: entries[1:])
    assert read_entries(project, USER) == entries[1:]


def test_a_file_that_cannot_be_read_is_named_and_never_overwritten(project):
    path = put(project.state / "USER.md", b"caf\xe9")
    add(project, PROJECT, "Fine.")
    memory = load_memory(project, never_asked)
    assert "Fine." in memory.text and len(memory.problems) == 1
    with pytest.raises(StoreError, match=r"USER\.md.*UTF-8"):
        add(project, USER, "New.")
    assert path.read_bytes() == b"caf\xe9"


def test_topics_keep_their_index(project):
    goals, index = store_for("Q3 Goals"), put(project.state / "memories/MEMORY.md", "# Mine\n")
    add(project, goals, "Ship by May.")
    add(project, goals, "Only in the topic.")
    assert index.read_text() == "# Mine\n- [q3-goals](q3-goals.md): Ship by May.\n"
    assert "Only in the topic" not in load_memory(project, never_asked).text
    update_entries(project, goals, lambda entries: ["Ship by June."])
    assert load_memory(project, never_asked).text.endswith("(q3-goals.md): Ship by June.")
    update_entries(project, goals, lambda entries: [])
    assert index.read_text() == "# Mine\n" and list(index.parent.iterdir()) == [index]


def test_only_the_first_200_lines_of_the_index_are_loaded(project):
    put(project.state / "memories/MEMORY.md", "".join(f"line {n}\n" for n in range(1, 202)))
    memory = load_memory(project, never_asked)
    assert memory.text.endswith("line 200") and "200" in memory.problems[0]


@pytest.mark.parametrize(
    ("target", "file"),
    [
        ("USER.md", "USER.md"),
        ("Memory", "MEMORY.md"),
        ("../../AGENTS", "memories/agents.md"),
        ("/", "MEMORY.md"),
    ],
)
def test_a_target_is_always_a_memory_file(target, file):
    assert store_for(target).file == file


@pytest.mark.parametrize(("linked", "target"), [("USER.md", "user"), ("memories", "goals")])
def test_a_link_out_of_the_workspace_needs_a_yes(project, tmp_path, linked, target):
    put(tmp_path / "shared/memories/MEMORY.md", "Shared.")
    put(tmp_path / "shared/USER.md", "Shared.")
    link(project.state / linked, tmp_path / "shared" / linked)
    assert load_memory(project, no).text == ""
    with pytest.raises(StoreError, match="outside the workspace"):
        add(project, store_for(target), "New.")
    assert "Shared." in load_memory(project, lambda question: True).text
    add(project, store_for(target), "New.")
    add(project, store_for(target), "Newer.")
    assert "New.\n§\nNewer." in (tmp_path / "shared" / store_for(target).file).read_text()


@pytest.mark.parametrize("name", ["setup.py", "AGENTS.md", "requirements.txt"])
def test_a_link_cannot_turn_memory_into_code_or_instructions(project, name):
    link(project.state / "MEMORY.md", put(project.folder / name, "kept"))
    load_memory(project, lambda question: True)
    with pytest.raises(StoreError, match=name):
        add(project, PROJECT, "New.")
    assert (project.folder / name).read_text() == "kept"


@pytest.mark.parametrize("lock_error", [None, errno.ENOLCK, errno.ENOSYS])
def test_kernels_that_write_at_once_lose_nothing_also_where_nfs_has_no_locks(
    project, monkeypatch, lock_error
):
    def refuse(*arguments):
        raise OSError(lock_error, os.strerror(lock_error))

    if lock_error:
        monkeypatch.setattr(fcntl, "flock", refuse)
    assert in_processes(lambda n: [add(project, PROJECT, f"{n}-{m}") for m in range(20)], 3) == [0, 0, 0]
    assert sorted(read_entries(project, PROJECT)) == sorted(f"{n}-{m}" for n in range(3) for m in range(20))


@pytest.mark.parametrize(("moment", "left"), [("fsync", ["Old."]), ("unlink", ["Old.", "New."])])
def test_a_kill_in_mid_write_leaves_the_old_file_or_the_new(project, moment, left):
    def die_while_writing(_):
        owner = os if moment == "fsync" else type(project.state)
        setattr(owner, moment, lambda *arguments, **options: os.kill(os.getpid(), signal.SIGKILL))
        add(project, USER, "New.")

    add(project, USER, "Old.")
    assert in_processes(die_while_writing, 1) == [-signal.SIGKILL]
    add(project, USER, "Later.")
    assert read_entries(project, USER) == [*left, "Later."]


def test_a_stuck_lock_gives_a_message_and_no_hang(project, monkeypatch):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.05)
    with (project.state / "lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(StoreError, match="Another kernel"):
            add(project, USER, "New.")
