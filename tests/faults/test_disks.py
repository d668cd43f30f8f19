"""Disks that are full, cannot be written or have no locks, and stores that are damaged or too new."""

import random
import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.errors import LocalCodeError, StoreError
from localcode_jupyter.events import Notice
from localcode_jupyter.keys import key_for, save_key
from localcode_jupyter.settings import load_settings, save_setting
from tests.faults import errand
from tests.faults.moments import pick, seeds, watching
from tests.support.projects import put
from tests.support.scripted import call
from tests.support.session import new_session
from tests.support.workers import KILLED, Workers, obey_file_modes

PAGE = 4096
NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/fcntl.h>

int flock(int file, int operation) { errno = ENOLCK; return -1; }
int fcntl(int file, int command, ...) {
    if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) return flock(file, 0);
    va_list rest;
    va_start(rest, command);
    return syscall(SYS_fcntl, file, command, va_arg(rest, void *));
}
int fcntl64(int, int, ...) __attribute__((alias("fcntl")));
"""


def limit_files_to(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def fill_the_disk_then_free_it(folder, moment):
    session = errand.begin(folder)
    try:
        with watching(errand.SAVING, moment, lambda: limit_files_to(0)):
            session.send(Ask(errand.REQUEST, auto=True))
    except LocalCodeError as error:
        assert str(folder.parent) in str(error)
    finally:
        limit_files_to(resource.RLIM_INFINITY)
    errand.finish(session)


@pytest.mark.parametrize("seed", seeds(0.4))
def test_a_disk_that_fills_at_a_random_moment_is_named_and_the_same_kernel_goes_on(
    folder, model, workers, moments, seed
):
    workers.run(fill_the_disk_then_free_it, folder, pick(moments, f"full {seed}"))
    errand.check(folder, model, seen=model.requests)


def work_without_rights(folder):
    obey_file_modes()
    session = errand.begin(folder)
    answer = session.send(Ask("Take notes", auto=True))
    return (
        answer,
        [notice.text for notice in session.user.shown(Notice)],
        len(errand.begin(folder).thread.turns),
    )


@pytest.mark.parametrize("has_state", [False, True])
def test_in_a_read_only_project_the_agent_works_and_says_what_it_cannot_save(
    folder, home, service, workers, has_state
):
    put(folder / "AGENTS.md", "Report in euros.")
    if has_state:
        put(folder / ".localc/first_time_prompts.txt", "Hello")
    files = [folder, *folder.rglob("*")]
    for path in files:
        path.chmod(0o555)
    service.say(
        call("python", code="6 * 7"),
        call("memory", action="add", content="Likes tea."),
        call("write", path="notes.txt", content="Tea."),
        "Noted.",
    )
    answer, notices, turns = workers.run(work_without_rights, folder)

    assert (answer, turns) == ("Noted.", 1) and "Report in euros." in service.last("system")
    assert [message["content"] for message in service.requests[-1]["messages"][3::2]] == [
        "42",
        "Saved to memory.",
        "Could not write notes.txt: Permission denied. Nothing was changed.",
    ]
    assert [str(home / "projects") in notice for notice in notices] == [True]
    assert {folder, *folder.rglob("*")} == set(files)


def save_settings_and_a_key():
    save_setting("reasoning_effort", "low")
    save_key("openai", load_settings(), "a-key-for-tests")


def chat(folder, number):
    session = errand.begin(folder, owner=f"{number}.ipynb")
    session.send(Ask(f"Kernel {number}", auto=True))


def remember_then_compute(request):
    name, steps = request["messages"][1]["content"].rpartition("\n")[2], len(request["messages"]) // 2 - 1
    script = [call("memory", action="add", content=f"{name} was here"), call("python", code="6 * 7"), "Done."]
    return script[steps]


def check_kernels_at_once(folder, service, workers, count):
    service.otherwise = remember_then_compute
    kernels = [workers.start(chat, folder, number) for number in range(count)]
    assert [kernel.result() for kernel in kernels] == [None] * count
    for number in range(count):
        (turn,) = new_session(folder, owner=f"{number}.ipynb").thread.turns
        assert [result.text for _, result in turn.steps] == ["Saved to memory.", "42"]
    assert errand.traces(folder, "memory") == count
    assert errand.is_sound(folder / ".localc/metadata.sqlite3")


def test_ten_kernels_start_at_once_in_a_new_project(folder, service, workers):
    check_kernels_at_once(folder, service, workers, 10)


def test_a_file_system_without_locks(folder, model, tmp_path):
    library, shared = tmp_path / "no_locks.so", tmp_path / "shared"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NO_LOCKS.encode(), check=True)
    with Workers("tests.faults.warm", environment={"LD_PRELOAD": str(library)}) as workers:
        workers.run(save_settings_and_a_key)
        assert (load_settings().reasoning_effort, key_for("openai", load_settings())) == (
            "low",
            "a-key-for-tests",
        )

        # It dies with the thread claimed and the store open. The system frees neither.
        assert workers.run(errand.run_until, folder, ("store.py:_write_turn", 60)) == KILLED
        assert len(list(tmp_path.rglob("*.held"))) == 2
        workers.run(errand.finish_in_a_new_kernel, folder)
        errand.check(folder, model)
        shared.mkdir()
        check_kernels_at_once(shared, model, workers, 3)


def damaged(content, chance):
    start = chance.randrange(len(content) // PAGE) * PAGE
    filler = chance.choice([bytes(PAGE), chance.randbytes(PAGE), None])
    return content[: start + 100] if filler is None else content[:start] + filler + content[start + PAGE :]


def test_damage_anywhere_in_the_store_costs_one_message_at_most_and_the_file_is_kept(folder, shell, service):
    service.otherwise = "Fine."
    new_session(folder).send(Ask("Hello"))
    store = folder / ".localc/metadata.sqlite3"
    whole, kept = store.read_bytes(), {}
    for seed in range(8):
        store.write_bytes(spoilt := damaged(whole, random.Random(seed)))
        session = new_session(folder)
        try:
            session.send(Ask("Again"))
            told = " ".join(notice.text for notice in session.user.shown(Notice))
        except StoreError as error:
            told = str(error)
            assert session.send(Ask("Again")) == "Fine."
        for aside in set(store.parent.glob("*.damaged-*")) - kept.keys():
            assert aside.name in told
            kept[aside] = spoilt
    assert len(kept) >= 6 and {aside: aside.read_bytes() for aside in kept} == kept


def test_one_damaged_thread_leaves_the_others_usable(folder, shell, service):
    service.otherwise = "Fine."
    new_session(folder, owner="other.ipynb").send(Ask("Hello"))
    new_session(folder).send(Ask("Spoil this"))
    with closing(sqlite3.connect(folder / ".localc/metadata.sqlite3")) as database, database:
        database.execute("UPDATE messages SET body = substr(body, 2) WHERE body LIKE '%Spoil%'")
    session = new_session(folder)
    with pytest.raises(StoreError, match="Use /new"):
        session.send(Ask("Again"))
    session.open(None)
    assert session.send(Ask("Again")) == new_session(folder, owner="other.ipynb").thread.turns[0].answer


def test_a_store_from_a_newer_version_stops_the_turn_before_anything_is_sent(session, folder, service):
    service.say("Fine.")
    session.send(Ask("Hello"))
    with closing(sqlite3.connect(session.store.path)) as database:
        database.execute("PRAGMA user_version = 999")
    before = session.store.path.read_bytes()
    for kernel in (session, new_session(folder)):
        with pytest.raises(StoreError, match=r"newer Local Code.*upgrade"):
            kernel.send(Ask("Again"))
    assert (session.store.path.read_bytes(), len(service.requests)) == (before, 1)
